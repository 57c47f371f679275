/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_DAEMON_HTTP_HTTP_H
#define CYC_DAEMON_HTTP_HTTP_H

#include "base/file.h"
#include "daemon/fleet.h"

#include <microhttpd.h>
#include <semaphore.h>

/* Each connection has a thread, so a route may wait. */
struct cyc_server {
	struct cyc_fleet *fleet;
	struct MHD_Daemon *daemon;
	atomic_uint connections;
	atomic_uint long_requests;
	atomic_size_t body_bytes;
	sem_t replays;
};

struct cyc_route;

/* One request. */
struct cyc_exchange {
	struct cyc_server *server;
	struct MHD_Connection *connection;
	const struct cyc_route *route;
	struct cyc_board *board; /* that the path names */
	struct cyc_file body;
	size_t body_capacity;
	bool is_long;
};

struct cyc_route {
	const char *method;
	const char *path; /* after /api/v1/boards/NAME, if of_board */
	enum MHD_Result (*answer)(struct cyc_exchange *exchange);
	const char *parameters; /* each between spaces; NULL lets any pass */
	size_t max_body;
	bool of_board;
	bool is_public; /* it tells nothing of a board, so it needs no token */
	bool is_long;
	bool is_open_locally; /* without a token_file, any user of the host may ask */
};

/* http.c */

/* If address has port 0, it is given the one that was chosen. */
int cyc_server_start(struct cyc_fleet *fleet, struct cyc_address *address, struct cyc_server **server,
		     struct cyc_error *err);

/* Stop the fleet first, which ends the long requests. */
void cyc_server_stop(struct cyc_server *server);

/* access.c: 0, or the HTTP status with which to refuse. route is NULL for an unknown path. */
unsigned cyc_access_check(const struct cyc_exchange *exchange, const struct cyc_route *route,
			  struct cyc_error *err);

/* reply.c */

/* Both give "" for what is absent. */
const char *cyc_exchange_header(const struct cyc_exchange *exchange, const char *name);
const char *cyc_exchange_parameter(const struct cyc_exchange *exchange, const char *name);

/* Whether the client of a struct cyc_exchange has hung up. */
bool cyc_exchange_gone(void *exchange);

/* Takes response, which may be NULL. */
enum MHD_Result cyc_reply(struct cyc_exchange *exchange, unsigned code, const char *media_type,
			  struct MHD_Response *response);
enum MHD_Result cyc_reply_error(struct cyc_exchange *exchange, unsigned code, const char *format, ...)
	CYC_PRINTF(3, 4);

/* With the HTTP status that fits err->status. */
enum MHD_Result cyc_reply_failure(struct cyc_exchange *exchange, const struct cyc_error *err);

/* 200, with what write puts out; or its failure. */
enum MHD_Result cyc_reply_written(struct cyc_exchange *exchange, const char *media_type,
				  int (*write)(void *context, FILE *out, struct cyc_error *err),
				  void *context);

/* range.c */
struct cyc_range;
int cyc_exchange_range(const struct cyc_exchange *exchange, struct cyc_range *range, struct cyc_error *err);

/* route_state.c, route_result.c and route_ticket.c. Each ends with { 0 }. */
extern const struct cyc_route cyc_state_routes[];
extern const struct cyc_route cyc_result_routes[];
extern const struct cyc_route cyc_ticket_routes[];

#endif
