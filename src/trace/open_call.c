/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/open_call.h"

#include "base/array.h"
#include "trace/exceptions.h"

/* No packet dates the start of an entry or the end of a return. The most is for FPU state and a slow stack.
 */
static const struct cyc_stolen entry_and_return = { 12, 22, 112 };
static const struct cyc_stolen tail_chain = { 0, 6, 24 };

struct cyc_stolen cyc_stolen_by(uint64_t cycles, uint64_t handlers)
{
	return (struct cyc_stolen){ cycles + handlers * tail_chain.least,
				    cycles + handlers * entry_and_return.usual,
				    cycles + handlers * entry_and_return.most };
}

struct cyc_open_call cyc_open_call_begin(const struct cyc_trace_event *event, bool sees_exceptions)
{
	return (struct cyc_open_call){ .time = event->time,
				       .slack = event->slack,
				       .is_exact = event->is_exact,
				       .knows_stolen = sees_exceptions };
}

static void steal(struct cyc_open_call *call, struct cyc_stolen cycles)
{
	call->stolen.least += cycles.least;
	call->stolen.usual += cycles.usual;
	call->stolen.most += cycles.most;
}

void cyc_open_call_take_exception(struct cyc_open_call *call, const struct cyc_trace_event *event)
{
	const bool after_exit = call->after_exit;

	call->after_exit = event->source == CYC_ITM_EXIT;
	/* The call asked for its SVC handler, so that is its own time. */
	if (event->source == CYC_ITM_RETURN_TO || (event->value == CYC_EXCEPTION_SVCALL && !call->depth))
		return;
	call->is_interrupted = true;
	/* After PendSV other tasks may run, and no packet tells when this one is back. */
	call->knows_stolen &= event->value != CYC_EXCEPTION_PENDSV;
	if (event->source == CYC_ITM_ENTER && !call->depth++) {
		call->handler_start = event->time;
		call->knows_stolen &= event->is_exact;
		steal(call, after_exit ? tail_chain : entry_and_return);
	} else if (event->source == CYC_ITM_EXIT && call->depth <= 1) {
		const uint64_t cycles = event->time - call->handler_start;

		call->knows_stolen &= call->depth && event->is_exact;
		call->depth = 0;
		steal(call, (struct cyc_stolen){ cycles, cycles, cycles });
	} else if (event->source == CYC_ITM_EXIT) {
		call->depth--;
	}
}

struct cyc_paired_call cyc_open_call_end(const struct cyc_open_call *call,
					 const struct cyc_trace_event *event, size_t exit)
{
	const uint64_t cycles = event->time - call->time;
	const uint64_t slack = event->slack - call->slack;
	struct cyc_paired_call paired = { .exit = exit,
					  .low = cycles - CYC_MIN(slack, cycles),
					  .high = cycles,
					  .at = call->time,
					  .is_interrupted = call->is_interrupted,
					  .knows_stolen = call->knows_stolen && !call->depth,
					  .stolen = call->stolen };

	paired.stolen.least -= CYC_MIN(slack, paired.stolen.least);
	return paired;
}
