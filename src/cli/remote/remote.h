/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_CLI_REMOTE_REMOTE_H
#define CYC_CLI_REMOTE_REMOTE_H

#include "cli/cli.h"
#include "cli/members.h"

#include <stdint.h>

/* A daemon, as the options and the environment name it. Zero-initialise it. */
struct cyc_remote {
	const char *url;
	const char *board;
	const char *token_file;
	bool has_wait;
	uint64_t wait_ns;

	/* Filled by cyc_remote_prepare(). */
	char base[1024];
	char token[520];
	char board_path[96];
};

/* remote.c */

/* Their settings are a struct cyc_remote. The second is for a command about no single board. */
extern const struct cyc_option cyc_remote_options[];
extern const struct cyc_option cyc_remote_daemon_options[];

bool cyc_remote_wanted(const struct cyc_remote *remote);

/* Reads the token. With for_board, it asks for the daemon's only board if none is named. */
int cyc_remote_prepare(struct cyc_remote *remote, bool for_board, struct cyc_error *err);

/* Lets the options above stand before the command: moves the command, argv[1], in front of them. */
void cyc_remote_reorder(int argc, char **argv);

struct cyc_route_text {
	char text[384];
};

/* The path of a board's route, with --wait for one that queues. */
struct cyc_route_text cyc_remote_route(const struct cyc_remote *remote, bool queues, const char *format, ...)
	CYC_PRINTF(3, 4);

/* Prints what a queued or a notice line has to say. */
void cyc_remote_show(const json_t *line);

/* The failure in the last line of a job or a lease, or 0. */
int cyc_remote_outcome(const json_t *line, struct cyc_error *err);

/* remote_http.c */

struct cyc_remote_request {
	const char *method;
	const char *path;
	const void *body; /* it must outlive the call */
	size_t size;
};

/* answer may be NULL; else the caller frees it. */
int cyc_remote_ask(const struct cyc_remote *remote, struct cyc_remote_request request, json_t **answer,
		   struct cyc_error *err);

/* A request whose answer comes as lines of JSON. To close it ends the job or the lease. */
struct cyc_remote_call;

int cyc_remote_call_open(const struct cyc_remote *remote, struct cyc_remote_request request,
			 struct cyc_remote_call **call, struct cyc_error *err);
void cyc_remote_call_close(struct cyc_remote_call *call);

/* Waits a moment; line is NULL if none came, else the caller frees it. The end of the answer is a failure. */
int cyc_remote_call_next(struct cyc_remote_call *call, json_t **line, struct cyc_error *err);

/* job.c: in place of running the job or the survey here. The session's image, if any, is open. */
struct cyc_session;
int cyc_remote_run(struct cyc_session *session, struct cyc_error *err);
int cyc_remote_survey(struct cyc_session *session, json_t **survey, struct cyc_error *err);

#endif
