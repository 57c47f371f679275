/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_HALT_STREAK_H
#define CYC_MEASURE_CALLS_HALT_STREAK_H

/* The halt method's streaks: calls that keep coming from one place are timed without asking the host where
 * each returns to. Guards make the core stay at the first stop that is not the expected one, so no call is
 * passed over, and the job goes on from there one trip at a time.
 *
 * An entry is awaited as a breakpoint and nothing else in DFSR, which rules out a reset, a watchpoint and a
 * request to halt, there and in the call before. The PC is not read at an entry, since a breakpoint that is
 * not ours would stop the core again at once, and show at the return.
 *
 * Shared by halt_streak.c (what comes of the stops) and the two ways to get them. */

#include "measure/calls/halt/halt.h"

struct cyc_streak {
	struct cyc_halt *halt;
	struct cyc_target *target;
	struct cyc_halt_trip *trip; /* holds the end of a call until the next stop has vouched for it */
	struct cyc_halt_call first;
	uint32_t entry_lr;
	uint64_t deadline_ns;
	uint64_t calls_left;
	uint64_t starts_sent;
	uint64_t calls_started;
	bool broken;

	const uint32_t *cyccnt, *exccnt, *arguments[CYC_HALT_ARGUMENTS];
	struct cyc_halt_stop entry;
	struct cyc_moment entry_moment;
};

/* halt_streak.c */
bool cyc_streak_wants_call(const struct cyc_streak *streak);
/* These are for an entry. */
void cyc_streak_queue_counters(struct cyc_streak *streak, struct cyc_batch *batch);
void cyc_streak_queue_arguments(struct cyc_streak *streak, struct cyc_batch *batch);
void cyc_streak_take_counters(struct cyc_streak *streak, struct cyc_moment moment);
/* The core has been let into a call, from streak->entry; and out of it, from streak->trip->end. */
int cyc_streak_take_start(struct cyc_streak *streak, struct cyc_error *err);
void cyc_streak_take_pass(struct cyc_streak *streak);

/* Each begins with what is in the batch, at the entry of the first call. */
/* halt_streak_stream.c: for a probe that can wait. */
int cyc_streak_stream(struct cyc_streak *streak, const struct cyc_batch *batch, struct cyc_error *err);
/* halt_streak_serial.c: for one that cannot. */
int cyc_streak_run_serially(struct cyc_streak *streak, struct cyc_batch *batch, struct cyc_error *err);

#endif
