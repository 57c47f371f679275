/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_WATCH_PLAN_H
#define CYC_MEASURE_CALLS_WATCH_PLAN_H

#include "firmware/vectors.h"
#include "image/code/ends.h"
#include "image/code/frame.h"
#include "image/site.h"
#include "trace/open_call.h"

#define CYC_WATCH_MAX_HAZARDS (1 + CYC_MAX_LANDMARKS)

/* What shows that a call begins and ends. */
enum cyc_watch_kind {
	CYC_WATCH_BY_PC,        /* comparators on its entry and its exits */
	CYC_WATCH_BY_FRAME,     /* comparators on its stack frames */
	CYC_WATCH_BY_EXCEPTION, /* the exception trace */
};

/* An event that ends a call, and the cycles of the call that lie outside the two events. */
struct cyc_watch_exit {
	uint32_t address;
	uint32_t least_cycles, usual_cycles, most_cycles;
	bool is_lost; /* as in struct cyc_end */
	bool is_used; /* a call has been seen to end there */
};

/* Where the firmware does something that spoils an open call. */
struct cyc_watch_hazard {
	uint32_t address;
	bool is_sleep;    /* else a task switch */
	bool is_variable; /* a write to that address, and not the instruction at it */
};

/* Where comparators must sit to see the calls of a site begin and end, without a halt. */
struct cyc_watch_plan {
	enum cyc_watch_kind kind;
	uint32_t entry;
	struct cyc_watch_exit exits[CYC_MAX_ENDS];
	size_t exit_count;
	size_t watched_exits; /* the first so many have comparators */
	bool is_partial;      /* as in struct cyc_ends */
	bool has_strays;
	bool ends_at_pendsv; /* the exception trace shows the task switches */
	struct cyc_watch_hazard hazards[CYC_WATCH_MAX_HAZARDS];
	size_t hazard_count;
	struct cyc_frame_layout frame;
};

struct cyc_watch_means {
	enum cyc_method method; /* poll or trace */
	size_t comparators;
	const struct cyc_vectors *vectors;
	uint32_t core; /* its number, for kernels that run on several */
	bool traces_exceptions;
	bool traces_frames; /* in place of the PC */
	bool is_dual_issue;
	bool sleep_may_stop_counter;
	bool must_guard_counter; /* the firmware may write it, so the plan leaves a comparator for that */
};

/* Fails with CYC_UNSUPPORTED and the reason where no figure could be trusted. image may be NULL. */
int cyc_watch_plan_make(struct cyc_image *image, const struct cyc_site *site,
			const struct cyc_watch_means *means, struct cyc_watch_plan *plan,
			struct cyc_error *err);

/* Whether exits that have no comparator could take those of exits that no call has used; the second does so.
 */
bool cyc_watch_plan_can_rotate(const struct cyc_watch_plan *plan);
void cyc_watch_plan_rotate(struct cyc_watch_plan *plan);

/* Adds what the exit leaves out. The event has its own time too, if that is known. */
struct cyc_call_event cyc_watch_figure(const struct cyc_watch_exit *exit, const struct cyc_paired_call *call);

#endif
