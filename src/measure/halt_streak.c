/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The halt method's streaks: calls that keep coming from one place are timed without asking the host where
 * each returns to. Guards make the core stay at the first stop that is not the expected one, so no call is
 * passed over, and the job goes on from there one trip at a time.
 *
 * A call counts once DFSR has shown, after its end, breakpoints and nothing else: that rules out a reset
 * and a write to the counter. The PC is not read at an entry, since a breakpoint that is not ours would stop
 * the core again at once, and show at the return. */
#include "measure/halt.h"

#include "base/array.h"
#include "target/comparators.h"
#include "target/control.h"

#include <string.h>

/* A streak that breaks keeps the core halted while the guards in flight run out, so after a short one the
 * next must be earned with twice as many like calls. */
#define FIRST_PATIENCE 2U
#define MAX_DOUBLINGS 9U
#define WORTHWHILE_CALLS 16

/* Where the probe can wait, a call is four batches, each of which fills a 64-byte packet. Each but the third
 * begins with a guard on what the one before left in DCRDR. No more than four are in flight, so none can act
 * twice on one value. */
enum leg {
	LEG_ENTRY,
	LEG_START,
	LEG_END,
	LEG_ONWARD,
	LEGS,
};

struct streak {
	struct cyc_halt *halt;
	struct cyc_target *target;
	struct cyc_halt_trip *trip; /* holds the end of a call until the next stop has vouched for it */
	struct cyc_halt_call first;
	uint64_t deadline_ns;
	uint64_t calls_left;
	uint64_t calls_started;
	bool broken;

	struct cyc_batch batches[LEGS];
	struct cyc_moment moments[LEGS];
	const uint32_t *cyccnt, *exccnt, *icsr, *arguments[CYC_HALT_ARGUMENTS], *end_cyccnt, *end_exccnt;
	size_t passed_at; /* the accesses of its batch that take the core past the return address */

	struct cyc_halt_stop entry;
	struct cyc_moment entry_moment;
};

static uint32_t link_register(const struct streak *streak)
{
	return streak->first.end | 1;
}

static void queue_counters(struct streak *streak, struct cyc_batch *batch)
{
	streak->cyccnt = cyc_batch_read(batch, DWT_CYCCNT);
	streak->exccnt = cyc_batch_read(batch, DWT_EXCCNT);
}

static void queue_pending(struct streak *streak, struct cyc_batch *batch)
{
	/* It matters only for a call that is long enough for EXCCNT to come round. */
	const bool matters = !streak->first.masked && streak->first.site->slowest > DWT_EXCCNT_MASK;

	streak->icsr = matters ? cyc_batch_read(batch, ICSR) : &streak->entry.icsr;
}

static void queue_arguments(struct streak *streak, struct cyc_batch *batch)
{
	for (uint32_t i = 0; i < CYC_HALT_ARGUMENTS; i++)
		streak->arguments[i] =
			cyc_control_queue_quick_register(batch, (enum cyc_core_register)(CYC_REG_R0 + i));
}

static void take_counters(struct streak *streak, struct cyc_moment moment)
{
	streak->entry.cyccnt = *streak->cyccnt;
	streak->entry.exccnt = *streak->exccnt;
	streak->entry_moment = moment;
}

/* The counter has moved since the last call's end, so it was not turned off inside that call. */
static void close_last_call(struct streak *streak)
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
static int take_start(struct streak *streak, struct cyc_error *err)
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

static void take_pass(struct streak *streak)
{
	streak->trip->ran_through = true;
	streak->trip->end.halted = true;
	cyc_control_count_passed_halt(streak->target);
}

static bool wants_call(const struct streak *streak)
{
	return !streak->broken && streak->calls_left &&
	       (!streak->calls_started || cyc_clock_now() < streak->deadline_ns);
}

/* At an entry, DFSR is cleared in whichever packet has the room: masking takes one write more in the last
 * leg, and needs no ICSR in the first. */
static void queue_leg(struct streak *streak, enum leg leg, struct cyc_batch *batch)
{
	const struct cyc_halt_call *call = &streak->first;

	if (leg == LEG_ENTRY) {
		cyc_control_queue_guard(batch, link_register(streak));
		if (call->masked)
			cyc_control_queue_forget_breakpoint(batch);
		queue_counters(streak, batch);
		queue_pending(streak, batch);
		cyc_breakpoints_queue(streak->target, batch, &call->end, 1);
		cyc_control_queue_select(batch, CYC_REG_SP);
	} else if (leg == LEG_START) {
		cyc_control_queue_guard(batch, call->end_sp);
		queue_arguments(streak, batch);
		cyc_control_queue_unguard(batch, call->end);
		cyc_control_queue_resume(streak->target, batch, call->masked);
	} else if (leg == LEG_END) {
		cyc_control_queue_wait_for_breakpoint(batch);
		cyc_control_queue_forget_breakpoint(batch);
		streak->end_cyccnt = cyc_batch_read(batch, DWT_CYCCNT);
		streak->end_exccnt = cyc_batch_read(batch, DWT_EXCCNT);
		cyc_control_queue_select(batch, CYC_REG_SP);
		cyc_control_queue_guard(batch, call->end_sp);
		cyc_control_queue_select(batch, CYC_REG_PC);
	} else {
		cyc_control_queue_guard(batch, call->end);
		cyc_breakpoints_queue(streak->target, batch, &call->site->site.from, 1);
		cyc_control_queue_resume(streak->target, batch, false);
		streak->passed_at = batch->access_count;
		cyc_control_queue_wait_for_breakpoint(batch);
		if (!call->masked)
			cyc_control_queue_forget_breakpoint(batch);
		cyc_control_queue_select(batch, CYC_REG_LR);
	}
}

static int take_leg(struct streak *streak, enum leg leg, struct cyc_error *err)
{
	const struct cyc_batch *batch = &streak->batches[leg];
	struct cyc_halt_trip *trip = streak->trip;

	if (leg == LEG_ONWARD && cyc_batch_got_to(batch, streak->passed_at))
		take_pass(streak);
	streak->broken = batch->unmet;
	if (streak->broken)
		return 0;
	if (leg == LEG_ENTRY && streak->calls_started) {
		take_counters(streak, streak->moments[leg]);
		streak->entry.icsr = *streak->icsr;
	} else if (leg == LEG_START) {
		return take_start(streak, err);
	} else if (leg == LEG_END) {
		trip->end = (struct cyc_halt_stop){ .pc = streak->first.end,
						    .sp = streak->first.end_sp,
						    .cyccnt = *streak->end_cyccnt,
						    .exccnt = *streak->end_exccnt };
		trip->end_moment = streak->moments[leg];
	}
	return 0;
}

/* False if the link has failed. */
static bool send_leg(struct streak *streak, size_t number)
{
	const enum leg leg = (enum leg)(number % LEGS);
	struct cyc_batch *batch = &streak->batches[leg];

	streak->calls_left -= leg == LEG_ENTRY;
	if (number) {
		cyc_batch_clear(batch);
		queue_leg(streak, leg, batch);
	} else {
		/* The first entry is known. This guard gives the probe the mask, for which the other legs
		 * have no room. */
		cyc_control_queue_select(batch, CYC_REG_SP);
		cyc_control_queue_guard(batch, streak->first.end_sp);
	}
	streak->moments[leg].after_ns = cyc_clock_now();
	cyc_link_submit(streak->target->link, batch);
	return !batch->failed;
}

static int run_legs(struct streak *streak, struct cyc_error *err)
{
	struct cyc_link *link = streak->target->link;
	const size_t depth = CYC_MIN(link->info.depth, LEGS);
	bool failed = false;
	int status = 0;

	for (size_t sent = 0, taken = 0;; taken++) {
		struct cyc_error later;

		while (!failed && sent - taken < depth &&
		       (sent % LEGS ? !streak->broken : wants_call(streak)))
			failed = !send_leg(streak, sent++);
		if (taken == sent)
			return status;

		const enum leg leg = (enum leg)(taken % LEGS);
		const int outcome = cyc_link_collect(link, &streak->batches[leg], status ? &later : err);

		streak->moments[leg].before_ns = cyc_clock_now();
		if (!status)
			status = outcome || streak->broken ? outcome : take_leg(streak, leg, err);
		failed |= status != 0;
	}
}

/* Where each wait costs a round trip, a call takes two: the stack pointer at its end is checked afterwards,
 * since no exception has come. A third guards LR, unless the image has no other call of the function. */
static int run_whole_call(struct streak *streak, struct cyc_error *err)
{
	const struct cyc_halt_call *call = &streak->first;
	struct cyc_target *target = streak->target;
	struct cyc_batch *batch = streak->batches;
	const uint32_t expected_lr = link_register(streak);
	const uint32_t exccnt = streak->entry.exccnt;
	const bool has_one_caller = call->site->only_return == call->end;

	streak->calls_left--;
	if (streak->calls_started)
		cyc_batch_clear(batch);
	if (!has_one_caller) {
		cyc_control_queue_select(batch, CYC_REG_LR);
		cyc_control_queue_guard(batch, expected_lr);
	}
	queue_pending(streak, batch);
	cyc_breakpoints_queue(target, batch, &call->end, 1);
	queue_arguments(streak, batch);

	const uint32_t *sp = cyc_control_queue_quick_register(batch, CYC_REG_SP);
	const uint32_t *lr =
		has_one_caller ? cyc_control_queue_quick_register(batch, CYC_REG_LR) : &expected_lr;

	cyc_control_queue_resume(target, batch, call->masked);

	const size_t started_at = batch->access_count;

	cyc_control_queue_wait(batch);
	cyc_batch_wait(batch, DWT_EXCCNT, DWT_EXCCNT_MASK, exccnt & DWT_EXCCNT_MASK);
	streak->end_cyccnt = cyc_batch_read(batch, DWT_CYCCNT);
	cyc_breakpoints_queue(target, batch, &call->site->site.from, 1);

	const uint32_t *end_sp = cyc_control_queue_quick_register(batch, CYC_REG_SP);
	const uint32_t *end_pc = cyc_control_queue_quick_register(batch, CYC_REG_PC);

	cyc_control_queue_resume(target, batch, false);
	streak->passed_at = batch->access_count;

	/* While the core is on its way, this read costs no time. */
	const uint32_t *dfsr = cyc_batch_read(batch, DFSR);

	cyc_control_queue_wait(batch);
	queue_counters(streak, batch);

	struct cyc_moment moment = { .after_ns = cyc_clock_now() };
	int status = cyc_link_run(target->link, batch, err);

	moment.before_ns = cyc_clock_now();
	streak->broken = batch->unmet;
	if (status || !cyc_batch_got_to(batch, started_at))
		return status;
	streak->entry.icsr = *streak->icsr;
	streak->entry.sp = *sp;
	streak->entry.lr = *lr;
	status = take_start(streak, err);
	if (*lr != expected_lr) {
		/* Something else stopped the core; or code outside the image calls it too, and this call's
		 * return was not trapped. */
		call->site->only_return = 0;
		cyc_halt_drop(streak->halt, CYC_DROP_UNPAIRED);
		streak->halt->stop_is_expected = streak->broken = true;
	}
	if (!cyc_batch_got_to(batch, streak->passed_at))
		return status;
	streak->trip->end = (struct cyc_halt_stop){
		.pc = *end_pc, .sp = *end_sp, .cyccnt = *streak->end_cyccnt, .exccnt = exccnt
	};
	streak->trip->end_moment = moment;
	streak->broken |= *dfsr != DFSR_BKPT || *end_pc != call->end || *end_sp != *sp;
	take_pass(streak);
	take_counters(streak, moment);
	return status;
}

bool cyc_halt_can_streak(const struct cyc_halt *halt, const struct cyc_halt_trip *trip)
{
	const struct cyc_target *target = halt->job.target;
	const struct cyc_halt_site *site = halt->call.site;

	/* Through OpenOCD, which has no speed of ours, one call takes up a whole step. */
	return trip->motion == CYC_HALT_RESUME && trip->runs_through && trip->reads_arguments &&
	       halt->like_calls >= FIRST_PATIENCE << site->short_streaks && !site->entry_is_loop &&
	       !site->may_miss_end && target->link->info.speed_hz &&
	       (target->link->info.waits_on_probe || trip->trusts_quiet) &&
	       !cyc_target_sleep_spoils_reads(target);
}

int cyc_halt_run_streak(struct cyc_halt *halt, struct cyc_halt_trip *trip, uint64_t deadline_ns,
			struct cyc_error *err)
{
	struct cyc_halt_site *site = halt->call.site;
	struct streak streak = {
		.halt = halt,
		.target = halt->job.target,
		.trip = trip,
		.first = halt->call,
		.deadline_ns = deadline_ns,
		/* The core must stay at the end of the last. */
		.calls_left = halt->job.request.count - site->calls - 1,
		.entry = halt->stop,
	};
	int status;

	cyc_halt_queue_traps(halt, streak.batches, trip);
	cyc_control_queue_forget_stops(streak.batches);
	*trip = (struct cyc_halt_trip){ .trap_count = 1 };
	halt->stop_is_expected = false;
	if (streak.target->link->info.waits_on_probe) {
		status = run_legs(&streak, err);
	} else {
		do
			status = run_whole_call(&streak, err);
		while (!status && wants_call(&streak));
		trip->entry_was_assumed = streak.calls_started > 1;
	}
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
