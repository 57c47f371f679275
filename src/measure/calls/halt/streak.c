/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/halt/streak.h"

#include "base/array.h"
#include "target/comparators.h"
#include "target/control.h"

/* A streak that breaks keeps the core halted while the guards in flight run out, so after a short one the
 * next must be earned with twice as many like calls. */
#define FIRST_PATIENCE 2U
#define MAX_DOUBLINGS 9U
#define WORTHWHILE_CALLS 16

void cyc_streak_queue_counters(struct cyc_streak *streak, struct cyc_batch *batch)
{
	streak->cyccnt = cyc_batch_read(batch, DWT_CYCCNT);
	streak->exccnt = cyc_batch_read(batch, DWT_EXCCNT);
}

void cyc_streak_queue_arguments(struct cyc_streak *streak, struct cyc_batch *batch)
{
	for (uint32_t i = 0; i < CYC_HALT_ARGUMENTS; i++)
		streak->arguments[i] =
			cyc_control_queue_quick_register(batch, (enum cyc_core_register)(CYC_REG_R0 + i));
}

void cyc_streak_take_counters(struct cyc_streak *streak, struct cyc_moment moment)
{
	streak->entry.cyccnt = *streak->cyccnt;
	streak->entry.exccnt = *streak->exccnt;
	streak->entry_moment = moment;
}

/* The counter has moved since the last call's end, so it was not turned off inside that call. */
static void close_last_call(struct cyc_streak *streak)
{
	struct cyc_halt_trip *trip = streak->trip;

	if (trip->ran_through && trip->end.cyccnt == streak->entry.cyccnt) {
		cyc_halt_drop(streak->halt, CYC_DROP_COUNTER_CHANGED);
		streak->calls_left = 0;
	} else if (trip->ran_through) {
		cyc_halt_close_passed(streak->halt, trip);
	}
	trip->ran_through = false;
}

/* The core has been let into a call. */
int cyc_streak_take_start(struct cyc_streak *streak, struct cyc_error *err)
{
	struct cyc_halt *halt = streak->halt;

	if (streak->calls_started++) {
		const struct cyc_halt_stop before = halt->stop;

		halt->stop = streak->entry;
		cyc_halt_count_halted_time(halt, &before, streak->entry_moment);
		halt->quiet_since_ns = halt->stop_ns;
		close_last_call(streak);
		cyc_halt_take_cycles(halt, streak->entry.cyccnt, streak->entry_moment);
		cyc_control_count_passed_halt(streak->target);

		const int status = cyc_halt_open(halt, streak->first.site, false, err);

		if (status)
			return status;
	}
	halt->call.resumes = 1;
	halt->call.has_arguments = true;
	for (size_t i = 0; i < CYC_HALT_ARGUMENTS; i++)
		halt->call.arguments[i] = *streak->arguments[i];
	return 0;
}

void cyc_streak_take_pass(struct cyc_streak *streak)
{
	streak->trip->ran_through = true;
	streak->trip->end.halted = true;
	cyc_control_count_passed_halt(streak->target);
}

bool cyc_streak_wants_call(const struct cyc_streak *streak)
{
	return !streak->broken && streak->calls_left &&
	       (!streak->calls_started || cyc_clock_now() < streak->deadline_ns);
}

/* The failure hides how far the core got, so each call that may have started counts as dropped. The last is
 * left open, for the job to drop. */
static void count_lost_calls(struct cyc_streak *streak)
{
	for (uint64_t i = CYC_MAX(streak->calls_started, 1); i < streak->starts_sent; i++) {
		cyc_halt_drop(streak->halt, CYC_DROP_LINK);
		streak->halt->call = streak->first;
		cyc_control_count_passed_halt(streak->target);
		cyc_control_count_passed_halt(streak->target);
	}
}

bool cyc_halt_can_streak(const struct cyc_halt *halt, const struct cyc_halt_trip *trip)
{
	const struct cyc_target *target = halt->job.target;
	const struct cyc_halt_site *site = halt->call.site;

	/* Through OpenOCD, one call takes up a whole step. */
	return trip->motion == CYC_HALT_RESUME && trip->runs_through && trip->reads_arguments &&
	       halt->like_calls >= FIRST_PATIENCE << site->short_streaks && !site->entry_is_loop &&
	       !site->may_miss_end && !target->link->info.is_indirect &&
	       (target->link->info.waits_on_probe || trip->trusts_quiet) &&
	       !cyc_target_sleep_spoils_reads(target);
}

int cyc_halt_run_streak(struct cyc_halt *halt, struct cyc_halt_trip *trip, uint64_t deadline_ns,
			struct cyc_error *err)
{
	struct cyc_halt_site *site = halt->call.site;
	struct cyc_streak streak = {
		.halt = halt,
		.target = halt->job.target,
		.trip = trip,
		.first = halt->call,
		.entry_lr = halt->stop.lr,
		.deadline_ns = deadline_ns,
		/* The core must stay at the end of the last. */
		.calls_left = halt->job.request.count - site->calls - 1,
		.entry = halt->stop,
	};
	struct cyc_batch batch = { 0 };

	cyc_halt_queue_traps(halt, &batch, trip);
	cyc_control_queue_forget_stops(&batch);
	*trip = (struct cyc_halt_trip){ .trap_count = 1 };
	halt->stop_is_expected = false;

	const int status = streak.target->link->info.waits_on_probe
				   ? cyc_streak_stream(&streak, &batch, err)
				   : cyc_streak_run_serially(&streak, &batch, err);

	if (status)
		count_lost_calls(&streak);
	trip->traps[0] = halt->call.site && !trip->ran_through ? streak.first.end : site->site.from;
	trip->motion = streak.broken ? CYC_HALT_WAIT : CYC_HALT_LOOK;
	if (streak.broken) {
		cyc_breakpoints_doubt(streak.target);
		halt->like_calls = 0;
		site->short_streaks = streak.calls_started < WORTHWHILE_CALLS
					      ? CYC_MIN(site->short_streaks + 1, MAX_DOUBLINGS)
					      : 0;
	}
	return status;
}
