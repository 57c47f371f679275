/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_HALT_HALT_H
#define CYC_MEASURE_CALLS_HALT_HALT_H

/* The halt method: stop at a call's start and at its end, and subtract the counter, which stands still in a
 * halt. It joins the stop loop to the tracker. `measure` and `irq` each give it sites, and take figures from
 * it. */

#include "firmware/tasks.h"
#include "job/ops.h"
#include "measure/calls/figure.h"
#include "measure/calls/halt/waits.h"

/* More than the steps of a calibration can pass. */
#define CYC_HALT_UNREPORTED 24

struct cyc_halt_sink {
	void (*call)(void *context, const struct cyc_open_call *call, struct cyc_call figure);
	void (*drop)(void *context, uint32_t id, enum cyc_drop_cause cause);
	void *context;
	/* Optional, and only for a core that is halted there: at a call's start, and at its end. The second
	 * gets a first figure, and returns true to have the call reported before the core moves on. */
	int (*start)(void *context, struct cyc_open_call *call, struct cyc_error *err);
	bool (*end)(void *context, struct cyc_open_call *call, struct cyc_call figure);
};

/* Sees more of a held call than its ends. take gets each stop after the tracker, and plan may add traps to
 * each move, make it a step, or give it a pass. */
struct cyc_halt_observer {
	int (*take)(void *context, const struct cyc_stop *stop, struct cyc_error *err);
	void (*plan)(void *context, struct cyc_move *move);
	void *context;
};

/* Calls that were passed in a row, from one place. After enough of them they are timed several at once. */
struct cyc_like_calls {
	uint32_t count;
	uint32_t short_runs; /* each doubles how many it takes */
};

struct cyc_halt {
	/* The job sets these before the start; of each site, code.site and what follows it. */
	struct cyc_job *job;
	struct cyc_halt_sink sink;
	struct cyc_halt_observer observer; /* may be empty */
	struct cyc_halt_sites sites;
	struct cyc_tasks *tasks; /* may be NULL */
	bool drops_waits;

	/* The job may read these. */
	struct cyc_stops stops;
	struct cyc_tracker tracker;
	bool awaits_reset;
	bool counts_secure;
	uint64_t progress_ns; /* when a call last began or ended, moved on by the halts of a long one */
	uint64_t stop_ns;

	struct cyc_plan plan;
	struct cyc_waits waits;
	struct cyc_returned_call unreported[CYC_HALT_UNREPORTED]; /* while the overhead is being found */
	size_t unreported_count;
	struct cyc_like_calls like;
	uint32_t last_task;
	bool watchdogs_frozen;
	uint64_t resets;
	uint32_t resets_in_a_row; /* each soon after a stop, and without a whole call */
	uint32_t unwanted_stops;  /* in a row, in a handler that several interrupts share */
};

/* Checks the sites against the core, and claims it. */
int cyc_halt_start(struct cyc_halt *halt, struct cyc_error *err);

/* One move of the core, or several like calls up to the deadline. */
int cyc_halt_advance(struct cyc_halt *halt, uint64_t deadline_ns, struct cyc_error *err);

/* Whether a site still wants a call, or has one open. */
bool cyc_halt_is_busy(const struct cyc_halt *halt);

/* The link has failed. */
void cyc_halt_interrupt(struct cyc_halt *halt);

/* Reports the calls that have returned. Those still open are left in the tracker. */
void cyc_halt_finish(struct cyc_halt *halt);

#endif
