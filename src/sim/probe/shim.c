/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Preloaded into COMMAND: it stands in for the kernel's usbfs. umockdev, which supplies sysfs and udev, can
 * carry these ioctls too, but only a thousand a second. */

/* These would rename or inline the functions that are defined here. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS

#include "sim/probe/protocol.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/usbdevice_fs.h>
#include <poll.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>

#define MAX_FDS 4096
#define SETUP_BYTES 8
#define BUS_FOLDER "/dev/bus/usb/001/"

/* Declares next, the definition that a function here hides. */
#define NEXT(name)                                                                                           \
	static __typeof__(name) *_Atomic next;                                                               \
	if (!next)                                                                                           \
	next = __extension__(__typeof__(name) *) dlsym(RTLD_NEXT, #name)

/* An open device node. Its descriptor is the socket to the board. */
struct node {
	_Atomic uint64_t session; /* 0 for any other descriptor */
	_Atomic uint64_t reaped;
	unsigned board;
};

static struct node nodes[MAX_FDS];

static struct node *node_of(int fd)
{
	return fd >= 0 && fd < MAX_FDS && nodes[fd].session ? &nodes[fd] : NULL;
}

static int fail(int number)
{
	errno = number;
	return -1;
}

/* Connects and asks. Returns the socket, with the reply in message; or -1 with errno set. */
static int ask(unsigned board, struct sim_message *message)
{
	const char *rig = getenv(SIM_RIG_VARIABLE);
	int fd = rig ? sim_socket_connect(rig, board) : -1;

	if (fd < 0)
		return fail(ENODEV);
	if (fd >= MAX_FDS)
		message->status = -EMFILE;
	else if (sim_socket_send(fd, *message, NULL, 0, 0) < 0 ||
		 sim_socket_receive(fd, message, NULL, 0, 0) < 0)
		message->status = -ENODEV;
	if (!message->status)
		return fd;
	close(fd);
	return fail(-message->status);
}

static bool is_node(const char *path)
{
	return !strncmp(path, BUS_FOLDER, strlen(BUS_FOLDER));
}

static int open_node(const char *path)
{
	struct sim_message message = { .type = SIM_OPEN, .id = strtoul(path + strlen(BUS_FOLDER), NULL, 10) };
	unsigned board = (unsigned)(message.id - SIM_FIRST_ADDRESS) % SIM_ADDRESS_STRIDE;
	int fd = message.id < SIM_FIRST_ADDRESS ? fail(EACCES) : ask(board, &message);

	if (fd >= 0) {
		nodes[fd].board = board;
		nodes[fd].reaped = 0;
		nodes[fd].session = message.id;
	}
	return fd;
}

static mode_t mode_of(int flags, va_list arguments)
{
	return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones
int open(const char *path, int flags, ...)
{
	va_list arguments;

	NEXT(open);
	va_start(arguments, flags);
	mode_t mode = mode_of(flags, arguments);
	va_end(arguments);
	return is_node(path) ? open_node(path) : next(path, flags, mode);
}

int open64(const char *path, int flags, ...)
{
	va_list arguments;

	NEXT(open64);
	va_start(arguments, flags);
	mode_t mode = mode_of(flags, arguments);
	va_end(arguments);
	return is_node(path) ? open_node(path) : next(path, flags, mode);
}

/* What fortified callers use. */
int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);
int __poll_chk(struct pollfd *fds, nfds_t count, int timeout, size_t size);

int __open_2(const char *path, int flags)
{
	return open(path, flags, 0);
}

int __open64_2(const char *path, int flags)
{
	return open64(path, flags, 0);
}

int close(int fd)
{
	NEXT(close);
	if (node_of(fd))
		nodes[fd].session = 0;
	return next(fd);
}

/* usbfs is writable when it has a completion, and in error when unplugged; the socket is readable, or
 * hung up. The unusual pair of events marks the entries that have to be turned back. */
static void turn_to_sockets(struct pollfd *fds, nfds_t count)
{
	for (nfds_t i = 0; i < count; i++)
		if (node_of(fds[i].fd) && fds[i].events == POLLOUT)
			fds[i].events = POLLRDNORM | POLLRDHUP;
}

static int turn_back(struct pollfd *fds, nfds_t count, int ready)
{
	for (nfds_t i = 0; i < count; i++) {
		if (fds[i].events != (POLLRDNORM | POLLRDHUP))
			continue;
		fds[i].events = POLLOUT;
		if (fds[i].revents & (POLLHUP | POLLRDHUP | POLLERR))
			fds[i].revents = POLLERR | POLLHUP;
		else if (fds[i].revents & POLLRDNORM)
			fds[i].revents = POLLOUT;
	}
	return ready;
}

int poll(struct pollfd *fds, nfds_t count, int timeout)
{
	NEXT(poll);
	turn_to_sockets(fds, count);
	return turn_back(fds, count, next(fds, count, timeout));
}

int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask)
{
	NEXT(ppoll);
	turn_to_sockets(fds, count);
	return turn_back(fds, count, next(fds, count, timeout, mask));
}

int __poll_chk(struct pollfd *fds, nfds_t count, int timeout, size_t size)
{
	return count > size / sizeof(*fds) ? fail(EFAULT) : poll(fds, count, timeout);
}

static int tell(int fd, struct sim_message message, const void *payload, size_t size)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	message.time = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
	message.reaped = nodes[fd].reaped;
	return sim_socket_send(fd, message, payload, size, 0) < 0 ? fail(ENODEV) : 0;
}

static int submit(int fd, struct usbdevfs_urb *urb)
{
	struct sim_message message = { .type = SIM_SUBMIT,
				       .id = (uintptr_t)urb,
				       .endpoint = urb->endpoint,
				       .length = (uint32_t)urb->buffer_length };
	size_t size = urb->endpoint & 0x80 ? 0 : message.length;

	if (urb->type == USBDEVFS_URB_TYPE_CONTROL) {
		message.endpoint = 0;
		size = SETUP_BYTES;
	}
	if (urb->type == USBDEVFS_URB_TYPE_ISO || urb->buffer_length < 0 || size > message.length)
		return fail(EINVAL);
	if (size > SIM_MAX_PAYLOAD)
		return fail(ENOMEM);
	return tell(fd, message, urb->buffer, size);
}

static int reap(int fd, struct usbdevfs_urb **result, int flags)
{
	struct sim_message message;
	uint8_t payload[SIM_MAX_PAYLOAD];
	ssize_t size = sim_socket_receive(fd, &message, payload, sizeof(payload), flags);

	if (size < 0)
		return -1;

	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	struct usbdevfs_urb *urb = (struct usbdevfs_urb *)(uintptr_t)message.id;

	if (size)
		memcpy((uint8_t *)urb->buffer + (urb->type == USBDEVFS_URB_TYPE_CONTROL ? SETUP_BYTES : 0),
		       payload, (size_t)size);
	urb->status = message.status;
	urb->actual_length = (int)message.length;
	nodes[fd].reaped++;
	*result = urb;
	return 0;
}

static int claim(const struct node *node, unsigned interface)
{
	struct sim_message message = { .type = SIM_CLAIM, .id = node->session };
	int fd = interface ? fail(ENOENT) : ask(node->board, &message);

	return fd < 0 ? -1 : close(fd);
}

static int control_node(int fd, unsigned request, void *argument)
{
	switch (request) {
	case USBDEVFS_SUBMITURB:
		return submit(fd, argument);
	case USBDEVFS_REAPURBNDELAY:
		return reap(fd, argument, MSG_DONTWAIT);
	case USBDEVFS_REAPURB:
		return reap(fd, argument, 0);
	case USBDEVFS_DISCARDURB:
		return tell(fd, (struct sim_message){ .type = SIM_DISCARD, .id = (uintptr_t)argument }, NULL,
			    0);
	case USBDEVFS_CLAIMINTERFACE:
	case USBDEVFS_DISCONNECT_CLAIM:
		return claim(&nodes[fd], *(unsigned *)argument);
	case USBDEVFS_RELEASEINTERFACE:
		return tell(fd, (struct sim_message){ .type = SIM_RELEASE }, NULL, 0);
	case USBDEVFS_RESET:
		return tell(fd, (struct sim_message){ .type = SIM_RESET }, NULL, 0);
	case USBDEVFS_GET_CAPABILITIES:
		*(uint32_t *)argument = USBDEVFS_CAP_NO_PACKET_SIZE_LIM | USBDEVFS_CAP_BULK_SCATTER_GATHER |
					USBDEVFS_CAP_REAP_AFTER_DISCONNECT;
		return 0;
	case USBDEVFS_GETDRIVER:
	case USBDEVFS_IOCTL:
		return fail(ENODATA);
	case USBDEVFS_SETCONFIGURATION:
	case USBDEVFS_SETINTERFACE:
	case USBDEVFS_CLEAR_HALT:
		return 0;
	default:
		return fail(ENOTTY);
	}
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;

	NEXT(ioctl);
	va_start(arguments, request);
	void *argument = va_arg(arguments, void *);
	va_end(arguments);
	return node_of(fd) && _IOC_TYPE(request) == 'U' ? control_node(fd, (unsigned)request, argument)
							: next(fd, request, argument);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
