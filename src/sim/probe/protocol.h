/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_PROBE_PROTOCOL_H
#define CYC_SIM_PROBE_PROTOCOL_H

/* How the shim and `cyccnt-sim --control` talk to a board: datagrams over a Unix socket of the board's. */

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* The variable that names the folder of the sockets. */
#define SIM_RIG_VARIABLE "CYCCNT_SIM"
#define SIM_MAX_PAYLOAD 65536U

/* A probe's USB address is FIRST + its board's index + a multiple of STRIDE that changes at each plugging. */
#define SIM_FIRST_ADDRESS 2U
#define SIM_ADDRESS_STRIDE 32U

enum sim_message_type {
	SIM_OPEN,  /* id: the USB address. The reply's id names the session. The socket stays open */
	SIM_CLAIM, /* id: the session. It comes on a socket of its own, so the reply is no completion */
	SIM_RELEASE,
	SIM_RESET,  /* of the USB device */
	SIM_SUBMIT, /* id: the URB. The reply is its completion */
	SIM_DISCARD,
	SIM_CONTROL, /* the payload is the verb; replies carry text until the socket closes */
};

/* A payload may follow. */
struct sim_message {
	uint32_t type;
	int32_t status; /* 0 or a negative errno */
	uint64_t id;
	uint64_t time;   /* when it was sent, on the monotonic clock */
	uint64_t reaped; /* the completions that the session has collected so far */
	uint32_t endpoint;
	uint32_t length; /* of the transfer */
};

/* Returns 0, or -1 with errno set. */
static inline int sim_socket_address(struct sockaddr_un *address, const char *rig, unsigned board)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	if ((size_t)snprintf(address->sun_path, sizeof(address->sun_path), "%s/board-%u", rig, board) <
	    sizeof(address->sun_path))
		return 0;
	errno = ENAMETOOLONG;
	return -1;
}

/* Returns the socket, or -1. */
static inline int sim_socket_connect(const char *rig, unsigned board)
{
	struct sockaddr_un address;
	int fd = sim_socket_address(&address, rig, board) ? -1
							  : socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof(address))) {
		close(fd);
		return -1;
	}
	return fd;
}

static inline ssize_t sim_socket_send(int fd, struct sim_message message, const void *payload, size_t size,
				      int flags)
{
	union {
		const void *given;
		void *base;
	} data = { payload };
	struct iovec parts[] = { { &message, sizeof(message) }, { data.base, size } };
	ssize_t sent;

	do
		sent = sendmsg(fd, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 },
			       flags | MSG_NOSIGNAL);
	while (sent < 0 && errno == EINTR);
	return sent;
}

/* Returns the size of the payload, or -1 with errno set: EAGAIN, or ENODEV when the other end has gone. */
static inline ssize_t sim_socket_receive(int fd, struct sim_message *message, void *payload, size_t size,
					 int flags)
{
	struct iovec parts[] = { { message, sizeof(*message) }, { payload, size } };
	ssize_t got;

	do
		got = recvmsg(fd, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 }, flags);
	while (got < 0 && errno == EINTR);
	if (got >= (ssize_t)sizeof(*message))
		return got - (ssize_t)sizeof(*message);
	if (got >= 0 || errno != EAGAIN)
		errno = ENODEV;
	return -1;
}

#endif
