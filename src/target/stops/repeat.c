/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An entry is awaited as a breakpoint and nothing else in DFSR, which rules out a reset, a watchpoint and a
 * request to halt, there and in the call before. The PC is not read at an entry, since a breakpoint that is
 * not ours would stop the core again at once, and show at the return. */
#include "target/stops/repeat.h"

#include "base/array.h"
#include "base/clock.h"
#include "target/comparators.h"
#include "target/control.h"

/* Through a probe that can wait, a call is four batches, each of which fills a 64-byte packet. Each but the
 * third begins with a guard on what the one before left in DCRDR. No more than four are in flight, so none
 * can act twice on one value. */
enum leg {
	LEG_ENTRY,
	LEG_START,
	LEG_END,
	LEG_ONWARD,
	LEGS,
};

struct run {
	struct cyc_stops *stops;
	struct cyc_target *target;
	struct cyc_repeat *repeat;
	struct cyc_stop first;
	uint64_t calls_sent;
	uint64_t starts_sent;
	bool is_in_call;

	struct cyc_batch batches[LEGS];
	struct cyc_moment moments[LEGS];
	struct cyc_passed_stop entry, end;
	/* Where the results will be, and how many accesses of their batch take the core past each stop. */
	const uint32_t *entry_cyccnt, *exccnt, *end_cyccnt, *end_exccnt, *arguments[CYC_STOP_ARGUMENTS];
	const uint32_t *lr, *sp, *end_sp, *end_pc;
	size_t started_at, passed_at;
};

static bool wants_call(const struct run *run)
{
	return !run->repeat->broken && run->calls_sent < run->repeat->calls &&
	       (!run->repeat->calls_started || cyc_clock_now() < run->repeat->deadline_ns);
}

static void queue_arguments(struct run *run, struct cyc_batch *batch)
{
	for (uint32_t i = 0; i < CYC_STOP_ARGUMENTS; i++)
		run->arguments[i] =
			cyc_control_queue_quick_register(batch, (enum cyc_core_register)(CYC_REG_R0 + i));
}

static void take_entry_counters(struct run *run, struct cyc_moment moment)
{
	run->entry.reading = (struct cyc_counter_reading){ .value = *run->entry_cyccnt, .moment = moment };
	run->entry.exccnt = run->target->core.has_exception_counter ? *run->exccnt : 0;
}

/* The core has been let into a call. That vouches for the end of the one before. */
static int take_start(struct run *run, struct cyc_error *err)
{
	struct cyc_stops *stops = run->stops;
	int status = 0;

	if (run->repeat->calls_started++) {
		/* If the counter has not moved since, it was turned off inside that call. */
		if (stops->passed.reading.value == run->entry.reading.value) {
			stops->passed.stop.loss = run->entry.stop.loss = CYC_LOSS_COUNTER;
			run->repeat->calls = 0;
		}
		status = cyc_stops_report_passed(stops, false, err);
		stops->passed = run->entry;
		cyc_control_count_passed_halt(run->target);
		if (!status)
			status = cyc_stops_report_passed(stops, true, err);
	}
	stops->next = (struct cyc_stop){
		.masked = true, .span = { .resumes = 1 }, .has_arguments = true, .loss = run->entry.stop.loss
	};
	for (size_t i = 0; i < CYC_STOP_ARGUMENTS; i++)
		stops->next.arguments[i] = *run->arguments[i];
	run->is_in_call = true;
	return status;
}

/* And out of it. */
static void take_pass(struct run *run)
{
	run->stops->passed = run->end;
	run->stops->passed.is_held = true;
	run->is_in_call = false;
	cyc_control_count_passed_halt(run->target);
}

static void queue_leg(struct run *run, enum leg leg, struct cyc_batch *batch)
{
	const uint32_t end = run->repeat->end;

	if (leg == LEG_ENTRY) {
		cyc_control_queue_guard(batch, run->first.lr);
		cyc_control_queue_forget_breakpoint(batch);
		run->entry_cyccnt = cyc_batch_read(batch, DWT_CYCCNT);
		run->exccnt = cyc_batch_read(batch, DWT_EXCCNT);
		cyc_breakpoints_queue(run->target, batch, &end, 1);
		cyc_control_queue_select(batch, CYC_REG_SP);
	} else if (leg == LEG_START) {
		cyc_control_queue_guard(batch, run->first.sp);
		queue_arguments(run, batch);
		cyc_control_queue_unguard(batch, end);
		cyc_control_queue_resume(run->target, batch, true);
	} else if (leg == LEG_END) {
		cyc_control_queue_wait_for_breakpoint(batch);
		cyc_control_queue_forget_breakpoint(batch);
		run->end_cyccnt = cyc_batch_read(batch, DWT_CYCCNT);
		run->end_exccnt = cyc_batch_read(batch, DWT_EXCCNT);
		cyc_control_queue_select(batch, CYC_REG_SP);
		cyc_control_queue_guard(batch, run->first.sp);
		cyc_control_queue_select(batch, CYC_REG_PC);
	} else {
		cyc_control_queue_guard(batch, end);
		cyc_breakpoints_queue(run->target, batch, &run->first.pc, 1);
		cyc_control_queue_resume(run->target, batch, false);
		run->passed_at = batch->access_count;
		cyc_control_queue_wait_for_breakpoint(batch);
		cyc_control_queue_select(batch, CYC_REG_LR);
	}
}

static void take_end_counters(struct run *run, struct cyc_moment moment)
{
	run->end.reading = (struct cyc_counter_reading){ .value = *run->end_cyccnt, .moment = moment };
	run->end.exccnt = run->target->core.has_exception_counter ? *run->end_exccnt : 0;
}

static int take_leg(struct run *run, enum leg leg, struct cyc_error *err)
{
	const struct cyc_batch *batch = &run->batches[leg];

	if (leg == LEG_ONWARD && cyc_batch_got_to(batch, run->passed_at))
		take_pass(run);
	run->repeat->broken = batch->unmet;
	if (run->repeat->broken)
		return 0;
	if (leg == LEG_ENTRY && run->repeat->calls_started)
		take_entry_counters(run, run->moments[leg]);
	else if (leg == LEG_END)
		take_end_counters(run, run->moments[leg]);
	return leg == LEG_START ? take_start(run, err) : 0;
}

/* False if the link has failed. */
static bool send_leg(struct run *run, size_t number)
{
	const enum leg leg = (enum leg)(number % LEGS);
	struct cyc_batch *batch = &run->batches[leg];

	run->calls_sent += leg == LEG_ENTRY;
	run->starts_sent += leg == LEG_START;
	if (number) {
		cyc_batch_clear(batch);
		queue_leg(run, leg, batch);
	} else {
		/* The first entry is known. This guard gives the probe the mask, for which the other legs
		 * have no room. */
		cyc_control_queue_select(batch, CYC_REG_SP);
		cyc_control_queue_guard(batch, run->first.sp);
	}
	run->moments[leg].after_ns = cyc_clock_now();
	cyc_link_submit(run->target->link, batch);
	return !batch->failed;
}

static int stream(struct run *run, struct cyc_error *err)
{
	struct cyc_link *link = run->target->link;
	const size_t depth = CYC_MIN(link->info.depth, LEGS);
	bool failed = false;
	int status = 0;

	for (size_t sent = 0, taken = 0;; taken++) {
		struct cyc_error later;

		while (!failed && sent - taken < depth &&
		       (sent % LEGS ? !run->repeat->broken : wants_call(run)))
			failed = !send_leg(run, sent++);
		if (taken == sent)
			return status;

		const enum leg leg = (enum leg)(taken % LEGS);
		const int outcome = cyc_link_collect(link, &run->batches[leg], status ? &later : err);

		run->moments[leg].before_ns = cyc_clock_now();
		if (!status)
			status = outcome || run->repeat->broken ? outcome : take_leg(run, leg, err);
		failed |= status != 0;
	}
}

/* Where each wait costs a round trip, a call takes two: the stack pointer at its end is checked afterwards. A
 * third guards lr, unless the image has no other call of the function. */
static void queue_call(struct run *run, struct cyc_batch *batch)
{
	struct cyc_target *target = run->target;

	if (!run->repeat->has_one_caller) {
		cyc_control_queue_select(batch, CYC_REG_LR);
		cyc_control_queue_guard(batch, run->first.lr);
	}
	cyc_breakpoints_queue(target, batch, &run->repeat->end, 1);
	queue_arguments(run, batch);
	run->sp = cyc_control_queue_quick_register(batch, CYC_REG_SP);
	run->lr = run->repeat->has_one_caller ? cyc_control_queue_quick_register(batch, CYC_REG_LR)
					      : &run->first.lr;
	cyc_control_queue_resume(target, batch, true);
	run->started_at = batch->access_count;

	cyc_control_queue_wait(batch);
	run->end_cyccnt = cyc_batch_read(batch, DWT_CYCCNT);
	run->end_exccnt = cyc_batch_read(batch, DWT_EXCCNT);
	cyc_control_queue_forget_breakpoint(batch);
	cyc_breakpoints_queue(target, batch, &run->first.pc, 1);
	run->end_sp = cyc_control_queue_quick_register(batch, CYC_REG_SP);
	run->end_pc = cyc_control_queue_quick_register(batch, CYC_REG_PC);
	cyc_control_queue_resume(target, batch, false);
	run->passed_at = batch->access_count;

	cyc_control_queue_wait_for_breakpoint(batch);
	run->entry_cyccnt = cyc_batch_read(batch, DWT_CYCCNT);
	run->exccnt = cyc_batch_read(batch, DWT_EXCCNT);
}

static int take_call(struct run *run, const struct cyc_batch *batch, struct cyc_moment moment,
		     struct cyc_error *err)
{
	struct cyc_repeat *repeat = run->repeat;

	repeat->broken = batch->unmet;
	if (!cyc_batch_got_to(batch, run->started_at))
		return 0;
	run->entry.stop.sp = *run->sp;
	run->entry.stop.lr = *run->lr;

	const int status = take_start(run, err);

	/* Code outside the image calls it too, and this call's return was not trapped. */
	if (*run->lr != run->first.lr) {
		run->stops->next.loss = CYC_LOSS_TRACK;
		repeat->has_one_caller = false;
		repeat->broken = true;
	}
	if (!status && cyc_batch_got_to(batch, run->passed_at)) {
		run->end.stop.pc = *run->end_pc;
		run->end.stop.sp = *run->end_sp;
		repeat->broken |= *run->end_pc != repeat->end || *run->end_sp != *run->sp;
		take_end_counters(run, moment);
		take_pass(run);
		take_entry_counters(run, moment);
	}
	return status;
}

static int run_serially(struct run *run, struct cyc_error *err)
{
	struct cyc_batch *batch = run->batches;
	int status = 0;

	for (; !status && wants_call(run); cyc_batch_clear(batch)) {
		struct cyc_moment moment = { .after_ns = cyc_clock_now() };

		run->starts_sent = ++run->calls_sent;
		queue_call(run, batch);
		status = cyc_link_run(run->target->link, batch, err);
		moment.before_ns = cyc_clock_now();
		if (!status)
			status = take_call(run, batch, moment, err);
	}
	return status;
}

/* Through OpenOCD, one call takes as long as a job may work at a time. */
bool cyc_stops_can_repeat(const struct cyc_stops *stops)
{
	return stops->stop.halted && stops->can_pass && stops->counter.kind == CYC_COUNTER_CYCCNT &&
	       !stops->target->link->info.is_indirect && !cyc_target_sleep_spoils_reads(stops->target);
}

int cyc_stops_repeat(struct cyc_stops *stops, struct cyc_repeat *repeat, struct cyc_error *err)
{
	struct run run = { .stops = stops, .target = stops->target, .repeat = repeat, .first = stops->stop };
	struct cyc_move move = { .traps = {
					 .addresses = { repeat->end }, .count = 1, .guards_counter = true } };

	run.entry.stop = (struct cyc_stop){ .halted = true,
					    .passed = true,
					    .pc = run.first.pc,
					    .sp = run.first.sp,
					    .lr = run.first.lr,
					    .special = run.first.special,
					    .icsr = cyc_stop_exception(&run.first),
					    .word = run.first.word };
	run.end.stop = run.entry.stop;
	run.end.stop.pc = repeat->end;
	cyc_traps_queue(&stops->traps, run.batches, &move.traps);
	cyc_control_queue_forget_stops(run.batches);

	const int status =
		run.target->link->info.waits_on_probe ? stream(&run, err) : run_serially(&run, err);

	/* A failure hides how far the core got. */
	if (status) {
		repeat->calls_lost =
			run.starts_sent - CYC_MIN(run.starts_sent, CYC_MAX(repeat->calls_started, 1));
		run.target->halts += 2 * repeat->calls_lost;
		return status;
	}
	if (repeat->broken)
		cyc_breakpoints_doubt(run.target);
	/* Some of the writes that were queued did not run. */
	run.target->state.masked = repeat->calls_started ? run.is_in_call : run.first.masked;
	stops->stop.halted = false;
	move.traps.addresses[0] = run.is_in_call ? repeat->end : run.first.pc;
	return cyc_stops_move(stops, &move, err);
}
