/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A streak through a probe that can wait. A call is four batches, each of which fills a 64-byte packet. Each
 * but the third begins with a guard on what the one before left in DCRDR. No more than four are in flight, so
 * none can act twice on one value. */
#include "measure/calls/halt/streak.h"

#include "base/array.h"
#include "target/comparators.h"
#include "target/control.h"

enum leg {
	LEG_ENTRY,
	LEG_START,
	LEG_END,
	LEG_ONWARD,
	LEGS,
};

struct stream {
	struct cyc_streak *streak;
	struct cyc_batch batches[LEGS];
	struct cyc_moment moments[LEGS];
	const uint32_t *icsr, *end_cyccnt, *end_exccnt;
	size_t passed_at; /* the accesses of the last leg that take the core past the return address */
};

/* At an entry, DFSR is cleared in whichever packet has the room: masking takes one write more in the last
 * leg, and needs no ICSR in the first. */
static void queue_leg(struct stream *stream, enum leg leg, struct cyc_batch *batch)
{
	struct cyc_streak *streak = stream->streak;
	const struct cyc_halt_call *call = &streak->first;

	if (leg == LEG_ENTRY) {
		cyc_control_queue_guard(batch, streak->entry_lr);
		if (call->masked)
			cyc_control_queue_forget_breakpoint(batch);
		else
			stream->icsr = cyc_batch_read(batch, ICSR);
		cyc_streak_queue_counters(streak, batch);
		cyc_breakpoints_queue(streak->target, batch, &call->end, 1);
		cyc_control_queue_select(batch, CYC_REG_SP);
	} else if (leg == LEG_START) {
		cyc_control_queue_guard(batch, call->end_sp);
		cyc_streak_queue_arguments(streak, batch);
		cyc_control_queue_unguard(batch, call->end);
		cyc_control_queue_resume(streak->target, batch, call->masked);
	} else if (leg == LEG_END) {
		cyc_control_queue_wait_for_breakpoint(batch);
		cyc_control_queue_forget_breakpoint(batch);
		stream->end_cyccnt = cyc_batch_read(batch, DWT_CYCCNT);
		stream->end_exccnt = cyc_batch_read(batch, DWT_EXCCNT);
		cyc_control_queue_select(batch, CYC_REG_SP);
		cyc_control_queue_guard(batch, call->end_sp);
		cyc_control_queue_select(batch, CYC_REG_PC);
	} else {
		cyc_control_queue_guard(batch, call->end);
		cyc_breakpoints_queue(streak->target, batch, &call->site->site.from, 1);
		cyc_control_queue_resume(streak->target, batch, false);
		stream->passed_at = batch->access_count;
		cyc_control_queue_wait_for_breakpoint(batch);
		if (!call->masked)
			cyc_control_queue_forget_breakpoint(batch);
		cyc_control_queue_select(batch, CYC_REG_LR);
	}
}

static int take_leg(struct stream *stream, enum leg leg, struct cyc_error *err)
{
	struct cyc_streak *streak = stream->streak;
	const struct cyc_batch *batch = &stream->batches[leg];
	struct cyc_halt_trip *trip = streak->trip;

	if (leg == LEG_ONWARD && cyc_batch_got_to(batch, stream->passed_at))
		cyc_streak_take_pass(streak);
	streak->broken = batch->unmet;
	if (streak->broken)
		return 0;
	if (leg == LEG_ENTRY && streak->calls_started) {
		cyc_streak_take_counters(streak, stream->moments[leg]);
		streak->entry.icsr = stream->icsr ? *stream->icsr : 0;
	} else if (leg == LEG_START) {
		return cyc_streak_take_start(streak, err);
	} else if (leg == LEG_END) {
		trip->end = (struct cyc_halt_stop){ .pc = streak->first.end,
						    .sp = streak->first.end_sp,
						    .cyccnt = *stream->end_cyccnt,
						    .exccnt = *stream->end_exccnt };
		trip->end_moment = stream->moments[leg];
	}
	return 0;
}

/* False if the link has failed. */
static bool send_leg(struct stream *stream, size_t number)
{
	struct cyc_streak *streak = stream->streak;
	const enum leg leg = (enum leg)(number % LEGS);
	struct cyc_batch *batch = &stream->batches[leg];

	streak->calls_left -= leg == LEG_ENTRY;
	streak->starts_sent += leg == LEG_START;
	if (number) {
		cyc_batch_clear(batch);
		queue_leg(stream, leg, batch);
	} else {
		/* The first entry is known. This guard gives the probe the mask, for which the other legs
		 * have no room. */
		cyc_control_queue_select(batch, CYC_REG_SP);
		cyc_control_queue_guard(batch, streak->first.end_sp);
	}
	stream->moments[leg].after_ns = cyc_clock_now();
	cyc_link_submit(streak->target->link, batch);
	return !batch->failed;
}

int cyc_streak_stream(struct cyc_streak *streak, const struct cyc_batch *batch, struct cyc_error *err)
{
	struct stream stream = { .streak = streak, .batches = { *batch } };
	struct cyc_link *link = streak->target->link;
	const size_t depth = CYC_MIN(link->info.depth, LEGS);
	bool failed = false;
	int status = 0;

	for (size_t sent = 0, taken = 0;; taken++) {
		struct cyc_error later;

		while (!failed && sent - taken < depth &&
		       (sent % LEGS ? !streak->broken : cyc_streak_wants_call(streak)))
			failed = !send_leg(&stream, sent++);
		if (taken == sent)
			return status;

		const enum leg leg = (enum leg)(taken % LEGS);
		const int outcome = cyc_link_collect(link, &stream.batches[leg], status ? &later : err);

		stream.moments[leg].before_ns = cyc_clock_now();
		if (!status)
			status = outcome || streak->broken ? outcome : take_leg(&stream, leg, err);
		failed |= status != 0;
	}
}
