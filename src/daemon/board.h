/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_DAEMON_BOARD_H
#define CYC_DAEMON_BOARD_H

#include "base/file.h"
#include "daemon/figures.h"

#include <jansson.h>
#include <pthread.h>
#include <stdatomic.h>

/* Where a board's worker and the HTTP threads meet. The lock is never held across the link, the disk or the
 * network, so nothing that befalls a board holds up a reader. */

#define CYC_TICKET_ID_SIZE 33

enum cyc_ticket_kind {
	CYC_TICKET_INFO,
	CYC_TICKET_JOB,
	CYC_TICKET_LEASE,
};

/* A client's place in a board's queue. */
struct cyc_ticket {
	/* Fixed before it is queued. */
	enum cyc_ticket_kind kind;
	char id[CYC_TICKET_ID_SIZE];
	char lease[CYC_TICKET_ID_SIZE]; /* the lease that a job may run under, or empty */
	json_t *body;                   /* holds the request's strings */
	struct cyc_request request;
	struct cyc_image *image; /* in place of the board's, or NULL */
	bool as_recording;
	uint64_t give_up_ns; /* if it is still queued then */

	atomic_bool stop;
	char *result; /* the worker's: a JSON report on one line, which the last line will hold; or NULL */

	/* Under the board's lock. */
	struct cyc_ticket *next;
	bool running;
	bool ended;
	bool abandoned;
	size_t told_ahead;
	char *said; /* lines of JSON that the client has not yet taken */
	size_t said_size;
};

/* Adds up the running sampler's slices for one reader. */
struct cyc_tap {
	struct cyc_tap *next;
	struct cyc_image *image; /* the worker's: a reader may only copy its bytes */
	struct cyc_map pcs;
	struct cyc_slice_event sum;
	uint64_t clock_hz;
};

struct cyc_board {
	/* These never change. */
	char name[CYC_MAX_BOARD_NAME + 1];
	char *history_path;
	char *upload_path;
	pthread_t thread;

	atomic_uint references;
	atomic_bool stopping;
	atomic_uint_least64_t retention_ns;
	atomic_uint_least64_t alive_ns; /* when the worker last came round */

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct cyc_board_config *config;      /* the newest */
	struct cyc_board_config *config_used; /* the worker's, which it may read without the lock */
	struct cyc_figures figures;
	struct cyc_ticket *tickets; /* in order of arrival, until they end */
	struct cyc_tap *taps;
	struct cyc_image *upload; /* read and ready, until the worker takes it */
};

/* board.c */

/* Takes config, even if it fails, and starts a thread that runs worker(board). */
int cyc_board_start(struct cyc_board_config *config, const char *data_dir, uint64_t retention_ns,
		    void *(*worker)(void *board), struct cyc_board **board, struct cyc_error *err);

/* Takes config. The worker changes over between two jobs or leases. Says whether it differs. */
bool cyc_board_configure(struct cyc_board *board, struct cyc_board_config *config);

/* The first returns at once; the second waits until the probe is free. */
void cyc_board_stop(struct cyc_board *board);
void cyc_board_join(struct cyc_board *board);

struct cyc_board *cyc_board_ref(struct cyc_board *board);
void cyc_board_unref(struct cyc_board *board);

void cyc_board_figures(struct cyc_board *board, struct cyc_figures *figures);

/* Takes image, which may be NULL, and gives the caller the one that was waiting, or NULL. */
struct cyc_image *cyc_board_swap_upload(struct cyc_board *board, struct cyc_image *image);

/* With the lock held. False at the deadline. */
bool cyc_board_wait(struct cyc_board *board, uint64_t deadline_ns);

/* tap.c */

/* Gathers the samples of the next duration_ns into a result of the caller's own. */
int cyc_board_profile(struct cyc_board *board, uint64_t duration_ns, bool (*gone)(void *), void *context,
		      struct cyc_result **result, struct cyc_error *err);

/* With the lock held. */
void cyc_board_feed_taps(struct cyc_board *board, struct cyc_image *image,
			 const struct cyc_slice_event *slice);

/* ticket.c: the client's side. */

int cyc_ticket_new(enum cyc_ticket_kind kind, struct cyc_ticket **ticket, struct cyc_error *err);
void cyc_ticket_free(struct cyc_ticket *ticket);

/* CYC_BUSY if the queue is full, CYC_UNSUPPORTED if the board does not allow the request. Once it has
 * succeeded, cyc_ticket_leave() takes the place of cyc_ticket_free(). */
int cyc_ticket_queue(struct cyc_board *board, struct cyc_ticket *ticket, struct cyc_error *err);

/* Waits until the deadline for something to pass on; free() it. Sets ended once there can be no more. */
char *cyc_ticket_listen(struct cyc_board *board, struct cyc_ticket *ticket, uint64_t deadline_ns,
			bool *ended);
void cyc_ticket_leave(struct cyc_board *board, struct cyc_ticket *ticket);

/* Ends a job early, or a lease. With an empty id, the lease that is running. False if there is none. */
bool cyc_ticket_cancel(struct cyc_board *board, bool is_lease, const char *id);

/* job_body.c: fills in the ticket's kind, request and image. */
int cyc_ticket_read_job(struct cyc_ticket *ticket, const struct cyc_file *body, struct cyc_error *err);

/* ticket.c: the worker's side. */

/* The oldest that waits, or with lease the oldest under that lease; NULL if none comes by the deadline. */
struct cyc_ticket *cyc_ticket_take(struct cyc_board *board, const char *lease, uint64_t deadline_ns);

/* Both take line, which may be NULL. After the second the ticket is no longer the worker's. */
void cyc_ticket_say(struct cyc_board *board, struct cyc_ticket *ticket, json_t *line);
void cyc_ticket_end(struct cyc_board *board, struct cyc_ticket *ticket, json_t *line);

/* The last line of an answer; err is read only if status is negative. */
json_t *cyc_ticket_outcome(int status, const struct cyc_error *err);

int cyc_request_permitted(const struct cyc_request *request, const struct cyc_board_config *config,
			  struct cyc_error *err);

/* worker.c: the board's thread. */
void *cyc_worker_main(void *board);

#endif
