/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/tracker.h"

#include <string.h>

#define RETURNED CYC_DROP_CAUSE_COUNT
/* How far the caller can move its stack pointer before a watchpoint stops the core. */
#define LATE_SP_RANGE 256
/* How far below an open call a stack pointer may be, and still belong to the same task. */
#define TASK_STACK_RANGE 4096
#define MAX_SINGLE_STEPS 2000
#define FIRST_MASKABLE_EXCEPTION 14

static void finish(struct cyc_tracker *tracker, size_t index, enum cyc_drop_cause cause)
{
	const struct cyc_open_call call = tracker->calls[index];

	memmove(&tracker->calls[index], &tracker->calls[index + 1],
		(--tracker->count - index) * sizeof(call));
	tracker->finish(tracker->context, &call, cause);
}

void cyc_tracker_drop_all(struct cyc_tracker *tracker, enum cyc_drop_cause cause)
{
	while (tracker->count)
		finish(tracker, tracker->count - 1, cause);
}

enum cyc_drop_cause cyc_drop_cause_of(enum cyc_stop_loss loss)
{
	static const enum cyc_drop_cause causes[] = {
		[CYC_LOSS_RESET] = CYC_DROP_RESET,        [CYC_LOSS_COUNTER] = CYC_DROP_COUNTER_CHANGED,
		[CYC_LOSS_STALL] = CYC_DROP_HOST_STALLED, [CYC_LOSS_LINK] = CYC_DROP_LINK,
		[CYC_LOSS_TRACK] = CYC_DROP_UNPAIRED,
	};

	return causes[loss];
}

static void pause_call(const struct cyc_tracker *tracker, struct cyc_open_call *call)
{
	call->state = CYC_CALL_PAUSED;
	call->pause_pc = tracker->last.pc;
	call->pause_sp = tracker->last.sp;
}

/* False if a held call has run with interrupts on, so that its own time is lost. */
static bool add_time(const struct cyc_tracker *tracker, struct cyc_open_call *call,
		     const struct cyc_stop *stop)
{
	if (stop->has_arguments && !call->elapsed.resumes) {
		call->has_arguments = true;
		memcpy(call->arguments, stop->arguments, sizeof(call->arguments));
	}
	call->began_with_step |= stop->stepped && !call->elapsed.resumes;
	cyc_span_add(&call->elapsed, stop->span);
	cyc_span_add(&call->elapsed, stop->aside);
	if (call->state == CYC_CALL_HELD && stop->preempted)
		pause_call(tracker, call);
	if (call->state == CYC_CALL_FREE) {
		call->interrupted |= stop->took_exception || stop->preempted ||
				     (stop->span.resumes && !stop->masked &&
				      cyc_stop_would_be_interrupted(&tracker->last));
		call->slept |= stop->slept;
	} else if (call->state == CYC_CALL_HELD) {
		cyc_span_add(&call->own, stop->span);
		/* An NMI, or a fault. */
		call->interrupted |= stop->took_exception && !call->site->may_svc && !call->exception &&
				     call->pairing != CYC_PAIR_ANY;
		return stop->masked;
	}
	return true;
}

static bool is_paired(const struct cyc_open_call *call, const struct cyc_stop *stop, uint32_t frame,
		      bool late)
{
	if (call->pairing == CYC_PAIR_ANY)
		return true;
	if (call->pairing == CYC_PAIR_BY_EXCEPTION)
		return cyc_stop_exception(stop) == call->exception;
	return late ? stop->sp + frame - call->end_sp + LATE_SP_RANGE <= 2 * LATE_SP_RANGE
		    : stop->sp + frame == call->end_sp;
}

static bool is_at(struct cyc_open_call *call, const struct cyc_stop *stop, uint32_t end, uint32_t frame)
{
	call->late_end = cyc_stop_is_late_for(stop, end);
	return (call->late_end || stop->pc == end) && is_paired(call, stop, frame, call->late_end);
}

static bool is_at_end(struct cyc_open_call *call, const struct cyc_stop *stop)
{
	const struct cyc_call_site *site = call->site;

	for (size_t i = 0; i < site->site.ends.count; i++) {
		if (is_at(call, stop, site->site.ends.addresses[i], site->end_frames[i]))
			return true;
	}
	if (site->site.leaves_caller)
		return stop->pc == call->end && stop->sp == call->return_sp;
	return !site->site.ends.count && call->pairing != CYC_PAIR_SWITCH && is_at(call, stop, call->end, 0);
}

/* With interrupts held off, only a fault, an NMI or an SVC can take the core deeper. */
static bool has_left_handler(const struct cyc_open_call *call, const struct cyc_stop *stop)
{
	const uint32_t exception = cyc_stop_exception(stop);

	return call->is_handler && call->state == CYC_CALL_HELD && exception != call->exception &&
	       (!exception || exception >= FIRST_MASKABLE_EXCEPTION);
}

/* True if the stop finishes the call, for *cause. */
static bool judge(struct cyc_open_call *call, const struct cyc_stop *stop, enum cyc_drop_cause *cause)
{
	const struct cyc_call_site *site = call->site;
	const bool was_at_exit = call->at_exit;
	const bool is_outside = site->function && !cyc_function_holds(site->function, stop->pc);

	call->at_exit = cyc_call_site_is_exit(site, stop->pc) && cyc_stop_exception(stop) == call->exception;
	*cause = RETURNED;
	if (is_at_end(call, stop))
		return true;
	call->late_end = false;
	if (has_left_handler(call, stop)) {
		*cause = call->pairing == CYC_PAIR_SWITCH && (was_at_exit || call->single_steps)
				 ? RETURNED
				 : CYC_DROP_UNPAIRED;
		return true;
	}
	if (call->pairing == CYC_PAIR_SWITCH) {
		/* That exit was a tail call. */
		call->single_steps |= was_at_exit && is_outside;
		*cause = CYC_DROP_UNPAIRED;
		return call->own.resumes > MAX_SINGLE_STEPS || call->state == CYC_CALL_FREE;
	}
	/* It has begun again at the same depth, or a region's function has returned. */
	*cause = CYC_DROP_NOT_RETURNED;
	return (site->may_miss_end && stop->pc == call->start && stop->sp == call->start_sp) ||
	       (site->site.kind == CYC_SITE_REGION && was_at_exit && is_outside && !stop->preempted);
}

/* The same for a paused call. Only a region that ends in another context can end meanwhile. */
static bool judge_paused(struct cyc_open_call *call, const struct cyc_stop *stop, enum cyc_drop_cause *cause)
{
	if (!stop->masked && stop->pc == call->pause_pc && stop->sp == call->pause_sp) {
		call->state = CYC_CALL_HELD;
		return false;
	}
	if (call->pairing != CYC_PAIR_ANY || !is_at_end(call, stop))
		return false;
	call->release = CYC_RELEASE_WAIT;
	call->held_off = call->own.cycles;
	*cause = RETURNED;
	return true;
}

void cyc_tracker_take(struct cyc_tracker *tracker, const struct cyc_stop *stop)
{
	const bool has_moved =
		stop->span.resumes || stop->span.cycles || stop->pc != tracker->last.pc || !stop->halted;

	if (stop->loss)
		cyc_tracker_drop_all(tracker, cyc_drop_cause_of(stop->loss));
	for (size_t i = tracker->count; has_moved && i-- > 0;) {
		struct cyc_open_call *call = &tracker->calls[i];
		enum cyc_drop_cause cause = CYC_DROP_FOREIGN_STOP;

		if (!add_time(tracker, call, stop) ||
		    (stop->halted &&
		     (call->state == CYC_CALL_PAUSED ? judge_paused : judge)(call, stop, &cause)))
			finish(tracker, i, cause);
	}
	if (stop->halted)
		tracker->last = *stop;
}

static bool is_same_task(const struct cyc_open_call *outer, const struct cyc_open_call *inner)
{
	if (outer->exception != inner->exception || outer->on_process_stack != inner->on_process_stack)
		return false;
	return !outer->on_process_stack ||
	       (outer->task == inner->task && outer->start_sp - inner->start_sp < TASK_STACK_RANGE);
}

bool cyc_tracker_is_inside(const struct cyc_tracker *tracker, const struct cyc_open_call *candidate)
{
	for (const struct cyc_open_call *call = tracker->calls; call < tracker->calls + tracker->count;
	     call++) {
		if (call->id != candidate->id)
			continue;
		if (call->state == CYC_CALL_HELD || call->start_sp == candidate->start_sp ||
		    (call->pairing == CYC_PAIR_ANY) ||
		    (call->site->may_recurse && is_same_task(call, candidate)))
			return true;
	}
	return false;
}

struct cyc_open_call *cyc_tracker_open(struct cyc_tracker *tracker, const struct cyc_open_call *call)
{
	struct cyc_open_call *opened = &tracker->calls[tracker->count++];

	*opened = *call;
	opened->state = call->release ? CYC_CALL_FREE : CYC_CALL_HELD;
	opened->at_exit = cyc_call_site_is_exit(call->site, tracker->last.pc);
	return opened;
}

struct cyc_open_call *cyc_tracker_top(struct cyc_tracker *tracker, enum cyc_call_state state)
{
	for (size_t i = tracker->count; i-- > 0;) {
		if (tracker->calls[i].state == state)
			return &tracker->calls[i];
	}
	return NULL;
}

void cyc_tracker_pause(struct cyc_tracker *tracker)
{
	for (struct cyc_open_call *call = tracker->calls; call < tracker->calls + tracker->count; call++) {
		if (call->state == CYC_CALL_HELD)
			pause_call(tracker, call);
	}
}

void cyc_tracker_release(struct cyc_tracker *tracker, enum cyc_release release, uint64_t held_off)
{
	const bool is_request = release == CYC_RELEASE_SWITCH || release == CYC_RELEASE_REQUEST;

	for (struct cyc_open_call *call = tracker->calls; call < tracker->calls + tracker->count; call++) {
		if (call->state != CYC_CALL_HELD ||
		    (is_request && call->exception && call->pairing != CYC_PAIR_ANY))
			continue;
		call->state = CYC_CALL_FREE;
		call->release = call->release ? call->release : release;
		call->held_off = CYC_MIN(call->held_off + held_off, call->own.cycles);
		/* Handlers have run in its pauses. */
		call->interrupted |= call->elapsed.resumes != call->own.resumes;
	}
}

bool cyc_tracker_hold_again(const struct cyc_tracker *tracker, struct cyc_open_call *call)
{
	const bool has_waited = call->release == CYC_RELEASE_WAIT || call->release == CYC_RELEASE_SWITCH ||
				(call->release == CYC_RELEASE_REQUEST && call->interrupted);

	/* What it has requested may be yet to come. */
	if (!has_waited || cyc_stop_is_critical(&tracker->last) || tracker->last.icsr & ICSR_PENDSVSET)
		return false;
	call->state = CYC_CALL_HELD;
	call->release = CYC_RELEASE_WAIT;
	call->spin_head = 0;
	return true;
}
