/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A streak through a probe for which each wait costs a round trip. A call takes two: the stack pointer at its
 * end is checked afterwards, since no exception has come. A third guards LR, unless the image has no other
 * call of the function. */
#include "measure/calls/halt/streak.h"

#include "target/comparators.h"
#include "target/control.h"

/* Where a batch's results will be, and how many of its accesses take the core past each stop. */
struct reads {
	const uint32_t *icsr, *sp, *lr, *end_cyccnt, *end_sp, *end_pc;
	size_t started_at, passed_at;
};

static void queue_start(struct cyc_streak *streak, struct cyc_batch *batch, struct reads *reads)
{
	const struct cyc_halt_call *call = &streak->first;
	const bool has_one_caller = call->site->only_return == call->end;

	if (!has_one_caller) {
		cyc_control_queue_select(batch, CYC_REG_LR);
		cyc_control_queue_guard(batch, streak->entry_lr);
	}
	/* What is pending matters only for a function that is long enough for EXCCNT to come round. */
	if (!call->masked && call->site->slowest > DWT_EXCCNT_MASK)
		reads->icsr = cyc_batch_read(batch, ICSR);
	cyc_breakpoints_queue(streak->target, batch, &call->end, 1);
	cyc_streak_queue_arguments(streak, batch);
	reads->sp = cyc_control_queue_quick_register(batch, CYC_REG_SP);
	reads->lr = has_one_caller ? cyc_control_queue_quick_register(batch, CYC_REG_LR) : &streak->entry_lr;
	cyc_control_queue_resume(streak->target, batch, call->masked);
	reads->started_at = batch->access_count;
}

static void queue_pass(struct cyc_streak *streak, struct cyc_batch *batch, struct reads *reads)
{
	cyc_control_queue_wait(batch);
	cyc_batch_wait(batch, DWT_EXCCNT, DWT_EXCCNT_MASK, streak->entry.exccnt & DWT_EXCCNT_MASK);
	reads->end_cyccnt = cyc_batch_read(batch, DWT_CYCCNT);
	cyc_control_queue_forget_breakpoint(batch);
	cyc_breakpoints_queue(streak->target, batch, &streak->first.site->site.from, 1);
	reads->end_sp = cyc_control_queue_quick_register(batch, CYC_REG_SP);
	reads->end_pc = cyc_control_queue_quick_register(batch, CYC_REG_PC);
	cyc_control_queue_resume(streak->target, batch, false);
	reads->passed_at = batch->access_count;
	cyc_control_queue_wait_for_breakpoint(batch);
	cyc_streak_queue_counters(streak, batch);
}

static int take_start(struct cyc_streak *streak, const struct reads *reads, struct cyc_error *err)
{
	streak->entry.icsr = reads->icsr ? *reads->icsr : 0;
	streak->entry.sp = *reads->sp;
	streak->entry.lr = *reads->lr;

	const int status = cyc_streak_take_start(streak, err);

	/* Code outside the image calls it too, and this call's return was not trapped. */
	if (*reads->lr != streak->entry_lr) {
		streak->first.site->only_return = 0;
		cyc_halt_drop(streak->halt, CYC_DROP_UNPAIRED);
		streak->halt->stop_is_expected = streak->broken = true;
	}
	return status;
}

static void take_pass(struct cyc_streak *streak, const struct reads *reads, struct cyc_moment moment)
{
	streak->trip->end = (struct cyc_halt_stop){ .pc = *reads->end_pc,
						    .sp = *reads->end_sp,
						    .cyccnt = *reads->end_cyccnt,
						    .exccnt = streak->entry.exccnt };
	streak->trip->end_moment = moment;
	streak->broken |= *reads->end_pc != streak->first.end || *reads->end_sp != *reads->sp;
	cyc_streak_take_pass(streak);
	cyc_streak_take_counters(streak, moment);
}

int cyc_streak_run_serially(struct cyc_streak *streak, struct cyc_batch *batch, struct cyc_error *err)
{
	int status = 0;

	for (; !status && cyc_streak_wants_call(streak); cyc_batch_clear(batch)) {
		struct reads reads = { 0 };
		struct cyc_moment moment = { .after_ns = cyc_clock_now() };

		streak->calls_left--;
		streak->starts_sent++;
		queue_start(streak, batch, &reads);
		queue_pass(streak, batch, &reads);
		status = cyc_link_run(streak->target->link, batch, err);
		moment.before_ns = cyc_clock_now();
		streak->broken = batch->unmet;
		if (!status && cyc_batch_got_to(batch, reads.started_at))
			status = take_start(streak, &reads, err);
		if (!status && cyc_batch_got_to(batch, reads.passed_at))
			take_pass(streak, &reads, moment);
	}
	return status;
}
