/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_DAEMON_WORKER_H
#define CYC_DAEMON_WORKER_H

#include "daemon/board.h"
#include "daemon/firmware.h"
#include "daemon/history.h"
#include "measure/choose.h"

/* What only a board's own thread touches. */

/* An event that waits until the firmware is known to be the same still. */
struct cyc_held {
	struct cyc_event event; /* at_ns is on the host's clock */
	/* Copies of what the event points to. */
	struct cyc_map pcs;
	struct cyc_call_details details;
	char *text;
};

/* The functions of the `measure` key, one at a time, and the interrupts of the `irq` key. */
struct cyc_turns {
	struct cyc_job *job;
	uint64_t start_ns;
	uint32_t index; /* whose turn it is, or was last */
	uint64_t retry_ns[CYC_MAX_SITES];
	uint8_t misses[CYC_MAX_SITES];  /* how often its turn is doubled */
	uint64_t rest_ns;               /* until then the sampler has the link */
	bool is_alone;                  /* the job has the link to itself */
	bool is_unknown[CYC_MAX_SITES]; /* the firmware has no such interrupt */
	enum cyc_method method;
	uint64_t due_ns; /* when the turn should have ended, or 0 */
	bool has_calls;
	struct cyc_error complaint; /* the job's own word on why it has no figure */
};

/* What a board does between jobs and leases. */
struct cyc_background {
	bool active;
	struct cyc_image *image; /* that names what is sampled now, or NULL */
	struct cyc_job *sampler;
	uint64_t sampler_start_ns;
	struct cyc_turns turns;
	struct cyc_gauge_sources gauges;
	CYC_ARRAY(struct cyc_held) held;
	uint64_t check_ns;
	uint64_t failing_since_ns;
};

struct cyc_worker {
	struct cyc_board *board;
	const struct cyc_board_config *config;
	struct cyc_probe_options probe; /* the configured ones, narrowed to the probe that they first found */
	struct cyc_target *target;
	struct cyc_firmware firmware;
	struct cyc_history history;
	struct cyc_labels labels;
	struct cyc_background background;

	bool must_choose; /* the firmware may have changed since it was last compared whole */
	uint64_t chosen_at_resets;
	uint64_t counted_resets;
	uint64_t counted_halts;
	uint64_t clock_hz;

	bool in_outage;
	uint64_t retry_ns;
	uint64_t back_off_ns;
};

/* worker_state.c */

/* Does nothing if the target is open. */
int cyc_worker_attach(struct cyc_worker *worker, struct cyc_error *err);
void cyc_worker_detach(struct cyc_worker *worker);

/* error may be NULL. */
void cyc_worker_set_state(struct cyc_worker *worker, enum cyc_board_state state, const char *error);

/* Sets one of the figures' texts of trouble, and logs when it begins and ends. text is NULL for none. */
void cyc_worker_set_trouble(struct cyc_worker *worker, char *field, const char *text, const char *begins,
			    const char *ends);

/* Publishes the target's state and tends the history; call it between any two steps. */
void cyc_worker_tick(struct cyc_worker *worker);

/* Whether an image may decide which of the target's memory is shown. A client's own could name any word. */
bool cyc_worker_trusts(const struct cyc_worker *worker, const struct cyc_image *image);

/* Makes firmware.current true, if anything casts doubt on it. */
int cyc_worker_identify(struct cyc_worker *worker, struct cyc_error *err);

/* background.c: a failure means that the board is lost. */

int cyc_background_step(struct cyc_worker *worker, struct cyc_error *err);

/* With keep, what is held is checked and stored; without, it is dropped. */
void cyc_background_stop(struct cyc_worker *worker, bool keep);

/* Lets go of the probe, logs the start of an outage, and plans the next try. */
void cyc_worker_lose(struct cyc_worker *worker, const struct cyc_error *why);

/* sampling.c */

/* at_ns counts from start_ns. */
int cyc_background_hold(struct cyc_worker *worker, const struct cyc_event *event, uint64_t start_ns,
			struct cyc_error *err);
int cyc_background_start_sampler(struct cyc_worker *worker, struct cyc_error *err);
void cyc_background_stop_sampler(struct cyc_worker *worker);

/* turns.c */

int cyc_turns_step(struct cyc_worker *worker, struct cyc_error *err);
void cyc_turns_stop(struct cyc_worker *worker);

/* serve.c: runs a job, or lends the probe, to the ticket's end. */
void cyc_serve_ticket(struct cyc_worker *worker, struct cyc_ticket *ticket);

#endif
