/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The server: it admits a request, gathers its body, and hands it to its route. */
#include "daemon/http/http.h"

#include "base/text.h"
#include "base/units.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BOARDS_PATH "/api/v1/boards/"
/* Room in which connections past the limit are told so. Past that they are closed unread. */
#define SPARE_CONNECTIONS 64
#define PARTING_NS CYC_NS_PER_S

/* Sets known if the path exists, whatever the method. */
static const struct cyc_route *find_route(const char *method, const char *path, bool of_board, bool *known)
{
	static const struct cyc_route *const tables[] = { cyc_state_routes, cyc_result_routes,
							  cyc_ticket_routes };

	for (size_t i = 0; i < CYC_COUNT(tables); i++) {
		for (const struct cyc_route *route = tables[i]; route->method; route++) {
			if (route->of_board != of_board || strcmp(route->path, path) != 0)
				continue;
			*known = true;
			if (strcmp(route->method, strcmp(method, "HEAD") == 0 ? "GET" : method) == 0)
				return route;
		}
	}
	return NULL;
}

struct parameter_check {
	const char *known;
	const char *unknown;
};

static enum MHD_Result check_parameter(void *context, enum MHD_ValueKind kind, const char *key,
				       const char *value)
{
	struct parameter_check *check = context;
	char word[32];

	(void)kind;
	(void)value;
	snprintf(word, sizeof(word), " %.28s ", key);
	if (*key && !strstr(check->known, word))
		check->unknown = key;
	return MHD_YES;
}

static unsigned check_request(struct cyc_exchange *exchange, struct cyc_error *err)
{
	const struct cyc_route *route = exchange->route;
	const char *length = cyc_exchange_header(exchange, "Content-Length");
	struct parameter_check check = { .known = route->parameters };
	uint64_t size = 0;

	if (check.known)
		MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, check_parameter,
					  &check);
	if (check.unknown) {
		cyc_error_set(err, CYC_INVALID, "unknown parameter '%.60s'; this route takes:%s",
			      check.unknown, *check.known ? check.known : " none");
		return MHD_HTTP_BAD_REQUEST;
	}
	/* An answer cannot be sent in the middle of a body, so its size must be known beforehand. */
	if (*cyc_exchange_header(exchange, "Transfer-Encoding")) {
		cyc_error_set(err, CYC_INVALID, "a body needs a Content-Length");
		return MHD_HTTP_LENGTH_REQUIRED;
	}
	if (*length && cyc_parse_integer(length, 0, route->max_body, &size, err)) {
		if (route->max_body >> 20)
			cyc_error_set(err, CYC_INVALID, "what was sent is larger than the limit of %u MiB",
				      (unsigned)(route->max_body >> 20));
		else
			cyc_error_set(err, CYC_INVALID, "this route takes a body of %s bytes at most",
				      cyc_format_count(route->max_body).text);
		return MHD_HTTP_CONTENT_TOO_LARGE;
	}
	exchange->body_capacity = (size_t)size;
	exchange->is_long = route->is_long;

	const size_t body_bytes =
		atomic_fetch_add(&exchange->server->body_bytes, (size_t)size) + (size_t)size;
	const unsigned long_requests =
		atomic_fetch_add(&exchange->server->long_requests, route->is_long) + route->is_long;

	if ((size && body_bytes > CYC_MAX_BODIES_BYTES) ||
	    (route->is_long && long_requests > CYC_MAX_LONG_REQUESTS)) {
		cyc_error_set(err, CYC_BUSY,
			      "the daemon has too many jobs, leases, profiles or uploads at once");
		return MHD_HTTP_SERVICE_UNAVAILABLE;
	}
	exchange->body.bytes = malloc(exchange->body_capacity + 1);
	if (exchange->body.bytes)
		return 0;
	cyc_error_set(err, CYC_SYSTEM, "out of memory");
	return MHD_HTTP_INTERNAL_SERVER_ERROR;
}

/* 0, or the HTTP status with which to refuse. */
static unsigned admit(struct cyc_exchange *exchange, const char *method, const char *url,
		      struct cyc_error *err)
{
	const bool of_board = strncmp(url, BOARDS_PATH, strlen(BOARDS_PATH)) == 0;
	const char *name = of_board ? url + strlen(BOARDS_PATH) : "";
	const size_t length = strcspn(name, "/");
	char board[CYC_MAX_BOARD_NAME + 2];
	bool known = false;

	if (exchange->server->connections > CYC_MAX_CONNECTIONS) {
		cyc_error_set(err, CYC_BUSY, "the daemon has %d connections already", CYC_MAX_CONNECTIONS);
		return MHD_HTTP_SERVICE_UNAVAILABLE;
	}
	exchange->route = find_route(method, of_board ? name + length : url, of_board, &known);

	const unsigned refusal = cyc_access_check(exchange, exchange->route, err);

	if (refusal)
		return refusal;
	if (!exchange->route) {
		cyc_error_set(err, CYC_INVALID, "there is no route %.10s %.200s", method, url);
		return known ? MHD_HTTP_METHOD_NOT_ALLOWED : MHD_HTTP_NOT_FOUND;
	}
	cyc_text_copy(board, CYC_MIN(length + 1, sizeof(board)), name);
	if (of_board && cyc_fleet_find(exchange->server->fleet, board, &exchange->board, err))
		return MHD_HTTP_NOT_FOUND;
	return check_request(exchange, err);
}

static enum MHD_Result handle(void *server, struct MHD_Connection *connection, const char *url,
			      const char *method, const char *version, const char *data, size_t *size,
			      void **state)
{
	struct cyc_exchange *exchange = *state;

	(void)version;
	if (!exchange) {
		struct cyc_error err;

		*state = exchange = calloc(1, sizeof(*exchange));
		if (!exchange)
			return MHD_NO;
		exchange->server = server;
		exchange->connection = connection;

		const unsigned refusal = admit(exchange, method, url, &err);

		return refusal ? cyc_reply_error(exchange, refusal, "%s", err.message) : MHD_YES;
	}
	if (!exchange->body.bytes || *size > exchange->body_capacity - exchange->body.size)
		return MHD_NO;
	if (!*size) {
		exchange->body.bytes[exchange->body.size] = '\0';
		return exchange->route->answer(exchange);
	}
	memcpy(exchange->body.bytes + exchange->body.size, data, *size);
	exchange->body.size += *size;
	*size = 0;
	return MHD_YES;
}

static void complete(void *context, struct MHD_Connection *connection, void **state,
		     enum MHD_RequestTerminationCode why)
{
	struct cyc_exchange *exchange = *state;

	(void)context;
	(void)connection;
	(void)why;
	if (!exchange)
		return;
	exchange->server->body_bytes -= exchange->body_capacity;
	exchange->server->long_requests -= exchange->is_long;
	cyc_board_unref(exchange->board);
	free(exchange->body.bytes);
	free(exchange);
	*state = NULL;
}

static void count_connection(void *context, struct MHD_Connection *connection, void **state,
			     enum MHD_ConnectionNotificationCode code)
{
	struct cyc_server *server = context;

	(void)connection;
	(void)state;
	if (code == MHD_CONNECTION_NOTIFY_STARTED)
		server->connections++;
	else
		server->connections--;
}

static enum MHD_Result has_room(void *server, const struct sockaddr *address, socklen_t size)
{
	(void)address;
	(void)size;
	return ((struct cyc_server *)server)->connections < CYC_MAX_CONNECTIONS + SPARE_CONNECTIONS ? MHD_YES
												    : MHD_NO;
}

static int listen_on(struct cyc_address *address, int *fd, struct cyc_error *err)
{
	socklen_t size = address->any.sa_family == AF_INET6 ? sizeof(address->v6) : sizeof(address->v4);
	/* Connections inherit it, so a client whose host vanishes loses its job or lease too. */
	const unsigned unanswered_ms = CYC_IDLE_SECONDS * 1000;
	const int on = 1;

	*fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (*fd >= 0 && setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) == 0 &&
	    bind(*fd, &address->any, size) == 0 && listen(*fd, SOMAXCONN) == 0 &&
	    getsockname(*fd, &address->any, &size) == 0) {
		setsockopt(*fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &unanswered_ms, sizeof(unanswered_ms));
		return 0;
	}
	cyc_error_set(err, CYC_SYSTEM, "cannot listen on %s: %s", cyc_address_format(address).text,
		      strerror(errno));
	if (*fd >= 0)
		close(*fd);
	return CYC_SYSTEM;
}

int cyc_server_start(struct cyc_fleet *fleet, struct cyc_address *address, struct cyc_server **server,
		     struct cyc_error *err)
{
	struct cyc_server *made = calloc(1, sizeof(*made));
	int fd;
	const int status = made ? listen_on(address, &fd, err) : cyc_fail_memory(err);

	if (status) {
		free(made);
		return status;
	}
	made->fleet = fleet;
	sem_init(&made->replays, 0, CYC_MAX_REPLAYS);
	/* clang-format off */
	made->daemon = MHD_start_daemon(
		MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, has_room, made,
		handle, made,
		MHD_OPTION_LISTEN_SOCKET, fd,
		MHD_OPTION_CONNECTION_LIMIT, 2U * CYC_MAX_CONNECTIONS,
		MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)CYC_IDLE_SECONDS,
		MHD_OPTION_NOTIFY_COMPLETED, complete, NULL,
		MHD_OPTION_NOTIFY_CONNECTION, count_connection, made,
		MHD_OPTION_END);
	/* clang-format on */
	if (!made->daemon) {
		cyc_server_stop(made);
		return cyc_fail(err, CYC_SYSTEM, "cannot start the HTTP server");
	}
	*server = made;
	return 0;
}

void cyc_server_stop(struct cyc_server *server)
{
	const uint64_t end_ns = cyc_clock_now() + PARTING_NS;

	if (!server)
		return;
	/* Clients get what their jobs had found. */
	while (server->long_requests && cyc_clock_now() < end_ns)
		cyc_clock_sleep_until(cyc_clock_now() + 10 * CYC_NS_PER_MS);
	if (server->daemon)
		MHD_stop_daemon(server->daemon);
	sem_destroy(&server->replays);
	free(server);
}
