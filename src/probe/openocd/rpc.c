/* SPDX-License-Identifier: GPL-2.0-or-later */
/* OpenOCD's Tcl server: messages that end with the byte 1A, each wait bounded. */
#include "probe/openocd/link.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define DEFAULT_HOST "127.0.0.1"
#define DEFAULT_PORT 6666
#define DIGITS "0123456789"

#define END_OF_MESSAGE '\x1a'
#define ANSWER "cyccnt "
#define NOTIFICATION "type target_"
#define TRACE NOTIFICATION "trace data "

/* Errors look like results, so the answer begins with catch's code. OpenOCD copies a result to its log and to
 * every telnet and gdb client, so the log is silenced until its event loop or our next script comes round. */
#define SCRIPT_HEAD "apply {{} {catch {eval $::_cyccnt_log}; set answer \"" ANSWER "[catch {apply {{} {"
#define SCRIPT_TAIL                                                                                          \
	"}}} result] $result\"; set ::_cyccnt_log \"unset ::_cyccnt_log; debug_level [lindex [debug_level] " \
	"end]\"; "                                                                                           \
	"after 0 {catch {eval $::_cyccnt_log}}; debug_level -2; set answer}}\x1a"

int cyc_openocd_parse_address(const char *text, struct cyc_openocd_address *address, struct cyc_error *err)
{
	const bool bracketed = text[0] == '[' && strchr(text, ']');
	const size_t length =
		text[strspn(text, DIGITS)] ? strcspn(text + bracketed, bracketed ? "]" : ":") : 0;
	const char *rest = text + length + (bracketed ? 2 : 0);
	const char *port = rest + (*rest == ':');
	uint64_t number = DEFAULT_PORT;

	if (length >= sizeof(address->host) || (bracketed && *rest && *rest != ':') ||
	    port[strspn(port, DIGITS)] ||
	    (*rest && cyc_parse_integer(port + strspn(port, "0"), 1, UINT16_MAX, &number, err)))
		return cyc_fail(err, CYC_INVALID,
				"'%s' is not OpenOCD's HOST:PORT, such as localhost:6666 or [::1]:6666",
				text);
	*address = (struct cyc_openocd_address){ .host = DEFAULT_HOST, .port = (uint16_t)number };
	if (length)
		cyc_text_copy(address->host, length + 1, text + bracketed);
	return 0;
}

static int command_socket(const struct cyc_openocd_rpc *rpc)
{
	return rpc->child.pid ? rpc->child.input : rpc->socket;
}

/* False at the deadline. It looks at least once, so a host that was suspended still finds its answer. */
static bool await(struct cyc_openocd_rpc *rpc, short events, uint64_t deadline_ns)
{
	for (;;) {
		const uint64_t now = cyc_clock_now();
		const uint64_t left_ns = deadline_ns > now ? deadline_ns - now : 0;
		struct pollfd fds[] = {
			{ .fd = events == POLLOUT ? command_socket(rpc) : rpc->socket, .events = events },
			{ .fd = rpc->child.pid ? rpc->child.output : -1, .events = POLLIN },
		};

		poll(fds, CYC_COUNT(fds), (int)((left_ns + CYC_NS_PER_MS - 1) / CYC_NS_PER_MS));
		if (fds[1].revents)
			cyc_openocd_child_listen(&rpc->child);
		if (fds[0].revents || !left_ns)
			return fds[0].revents != 0;
	}
}

/* Returns an errno. */
static int connect_to(struct cyc_openocd_rpc *rpc, const struct addrinfo *address)
{
	const int on = 1;
	int error = 0;
	socklen_t size = sizeof(error);

	rpc->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (rpc->socket < 0)
		return errno;
	setsockopt(rpc->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	if (connect(rpc->socket, address->ai_addr, address->ai_addrlen) && errno != EINPROGRESS)
		error = errno;
	else if (!await(rpc, POLLOUT, cyc_clock_now() + CYC_OPENOCD_TIMEOUT_NS))
		error = ETIMEDOUT;
	else
		getsockopt(rpc->socket, SOL_SOCKET, SO_ERROR, &error, &size);
	if (error) {
		close(rpc->socket);
		rpc->socket = -1;
	}
	return error;
}

/* In numbers, so that one OpenOCD has one journal under all its names. */
static void name_peer(struct cyc_openocd_rpc *rpc, const struct addrinfo *address, uint16_t port)
{
	char host[64] = "";

	getnameinfo(address->ai_addr, address->ai_addrlen, host, sizeof(host), NULL, 0, NI_NUMERICHOST);
	snprintf(rpc->peer, sizeof(rpc->peer), strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
}

int cyc_openocd_connect(struct cyc_openocd_rpc *rpc, const struct cyc_openocd_address *address,
			struct cyc_error *err)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	struct addrinfo *found;
	char port[8];

	snprintf(port, sizeof(port), "%u", address->port);

	int error = getaddrinfo(address->host, port, &hints, &found);

	if (error)
		return cyc_fail(err, CYC_NO_PROBE, "cannot find OpenOCD's host '%s': %s", address->host,
				gai_strerror(error));
	for (const struct addrinfo *next = found; next && rpc->socket < 0; next = next->ai_next) {
		name_peer(rpc, next, address->port);
		error = connect_to(rpc, next);
	}
	freeaddrinfo(found);
	if (error)
		return cyc_fail(err, CYC_NO_PROBE,
				"no OpenOCD answers at %s (%s); start it with its Tcl port on, or let cyccnt "
				"start one with -f BOARD.cfg",
				rpc->peer, strerror(error));
	return 0;
}

static int fail_lost(struct cyc_openocd_rpc *rpc, const char *what, struct cyc_error *err)
{
	rpc->lost = true;
	if (rpc->child.pid)
		return cyc_fail(err, CYC_NO_PROBE, "OpenOCD %s", what);
	return cyc_fail(err, CYC_NO_PROBE, "the OpenOCD at %s %s", rpc->peer, what);
}

static int fail_silent(struct cyc_openocd_rpc *rpc, struct cyc_error *err)
{
	return fail_lost(rpc, "does not answer; it may be hung, or busy for another client", err);
}

static int fail_ended(struct cyc_openocd_rpc *rpc, struct cyc_error *err)
{
	return fail_lost(rpc, rpc->child.pid ? "has ended" : "has closed the connection; start it again",
			 err);
}

static int send_script(struct cyc_openocd_rpc *rpc, const char *script, uint64_t deadline_ns,
		       struct cyc_error *err)
{
	char message[sizeof(SCRIPT_HEAD SCRIPT_TAIL) + CYC_OPENOCD_MAX_SCRIPT];
	const size_t size = (size_t)snprintf(message, sizeof(message), SCRIPT_HEAD "%s" SCRIPT_TAIL, script);

	if (size >= sizeof(message))
		return cyc_fail(err, CYC_UNSUPPORTED, "a script is too long for OpenOCD; this is a bug");
	for (size_t sent = 0; sent < size;) {
		const ssize_t count = send(command_socket(rpc), message + sent, size - sent, MSG_NOSIGNAL);

		if (count >= 0)
			sent += (size_t)count;
		else if (errno != EAGAIN && errno != EINTR)
			return fail_ended(rpc, err);
		else if (!await(rpc, POLLOUT, deadline_ns))
			return fail_silent(rpc, err);
	}
	return 0;
}

static int nibble(char digit)
{
	if (digit >= '0' && digit <= '9')
		return digit - '0';
	return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

static void take_trace(struct cyc_openocd_rpc *rpc, const char *hex)
{
	for (; nibble(hex[0]) >= 0 && nibble(hex[1]) >= 0 && rpc->trace_size < sizeof(rpc->trace); hex += 2)
		rpc->trace[rpc->trace_size++] = (uint8_t)(16 * nibble(hex[0]) + nibble(hex[1]));
	rpc->trace_lost |= strcmp(hex, "\r\n") != 0;
}

/* Whether size bytes of text begin with the prefix, or may come to. */
static bool may_begin(const char *text, size_t size, const char *prefix)
{
	return memcmp(text, prefix, CYC_MIN(size, strlen(prefix))) == 0;
}

/* Goes through the messages that have come, up to the first answer; *answer stays NULL without one. */
static int take_messages(struct cyc_openocd_rpc *rpc, char **answer, struct cyc_error *err)
{
	while (!*answer) {
		char *message = rpc->input + rpc->input_taken;
		const size_t size = rpc->input_size - rpc->input_taken;
		char *end = memchr(message, END_OF_MESSAGE, size);

		if (size == sizeof(rpc->input) && !end)
			return fail_lost(rpc, "has sent an answer that does not end", err);
		if (!may_begin(message, size, ANSWER) && !may_begin(message, size, NOTIFICATION))
			return fail_lost(rpc,
					 "does not answer as its Tcl port does; that is 6666 by default, not "
					 "telnet's 4444 or gdb's 3333",
					 err);
		if (!end)
			break;
		*end = '\0';
		rpc->input_taken += (size_t)(end - message) + 1;
		if (strncmp(message, TRACE, strlen(TRACE)) == 0)
			take_trace(rpc, message + strlen(TRACE));
		else if (strncmp(message, ANSWER, strlen(ANSWER)) == 0)
			*answer = message + strlen(ANSWER);
	}
	return 0;
}

static int receive(struct cyc_openocd_rpc *rpc, char **answer, struct cyc_error *err)
{
	rpc->input_size -= rpc->input_taken;
	memmove(rpc->input, rpc->input + rpc->input_taken, rpc->input_size);
	rpc->input_taken = 0;

	const ssize_t count =
		recv(rpc->socket, rpc->input + rpc->input_size, sizeof(rpc->input) - rpc->input_size, 0);

	if (!count || (count < 0 && errno != EAGAIN && errno != EINTR))
		return fail_ended(rpc, err);
	rpc->input_size += (size_t)CYC_MAX(count, 0);
	return take_messages(rpc, answer, err);
}

int cyc_openocd_call(struct cyc_openocd_rpc *rpc, const char *script, uint64_t timeout_ns, char **result,
		     struct cyc_error *err)
{
	const uint64_t deadline_ns = cyc_clock_now() + timeout_ns;
	char *answer = NULL;
	int status = rpc->lost ? fail_lost(rpc, "was lost", err) : send_script(rpc, script, deadline_ns, err);

	while (!status && !answer) {
		const bool late = cyc_clock_now() > deadline_ns;

		if (await(rpc, POLLIN, deadline_ns))
			status = receive(rpc, &answer, err);
		if (!status && !answer && late)
			status = fail_silent(rpc, err);
	}
	if (status)
		return status;
	if (strncmp(answer, "0 ", 2) != 0)
		return cyc_fail(err, CYC_UNSUPPORTED, "OpenOCD refused a command%s%.200s",
				answer[strspn(answer, "- " DIGITS)] ? ": " : "",
				cyc_text_clean(answer + strspn(answer, "- " DIGITS)));
	*result = answer + 2;
	return 0;
}

int cyc_openocd_listen(struct cyc_openocd_rpc *rpc, struct cyc_error *err)
{
	char *answer = NULL;
	int status = rpc->lost ? fail_lost(rpc, "was lost", err) : take_messages(rpc, &answer, err);

	while (!status && !answer && rpc->trace_size < CYC_LINK_SWO_CHUNK && await(rpc, POLLIN, 0))
		status = receive(rpc, &answer, err);
	return answer ? fail_lost(rpc, "answers unasked", err) : status;
}
