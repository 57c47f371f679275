/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/calls.h"

#include "trace/exceptions.h"

static void drop(const struct cyc_trace_pair *pair, enum cyc_drop_cause cause)
{
	pair->client.drop(pair->client.context, cause);
}

void cyc_trace_pair_settle(struct cyc_trace_pair *pair)
{
	if (pair->has_call)
		pair->client.call(pair->client.context, &pair->call);
	pair->has_call = false;
}

void cyc_trace_pair_forget(struct cyc_trace_pair *pair)
{
	cyc_trace_pair_settle(pair);
	pair->depth = 0;
	pair->overlapped = false;
}

static void take_entry(struct cyc_trace_pair *pair, const struct cyc_trace_event *event)
{
	cyc_trace_pair_settle(pair);
	pair->overlapped = !pair->nests && pair->depth;
	/* A region that was left by another way must not stay open for ever. */
	if (pair->is_region && pair->depth) {
		drop(pair, CYC_DROP_UNPAIRED);
		pair->depth = 0;
	}
	if (pair->depth == CYC_TRACE_MAX_DEPTH)
		drop(pair, CYC_DROP_UNPAIRED);
	else
		pair->depth++;
	pair->top = (pair->top + 1) % CYC_TRACE_MAX_DEPTH;
	pair->open[pair->top] = cyc_open_call_begin(event, pair->sees_exceptions);
}

static void take_exit(struct cyc_trace_pair *pair, const struct cyc_trace_event *event, size_t exit)
{
	const struct cyc_open_call *call = &pair->open[pair->top];

	/* Without an entry of its own, it shows that an unseen call was open all along. */
	if (!pair->depth && pair->has_call && !pair->nests && !pair->is_region) {
		pair->has_call = false;
		drop(pair, CYC_DROP_UNPAIRED);
	}
	cyc_trace_pair_settle(pair);
	if (!pair->depth)
		return;
	pair->depth--;
	pair->top = (pair->top + CYC_TRACE_MAX_DEPTH - 1) % CYC_TRACE_MAX_DEPTH;
	if (pair->overlapped) {
		drop(pair, CYC_DROP_UNPAIRED);
	} else if (!call->is_exact || !event->is_exact) {
		drop(pair, CYC_DROP_OVERFLOW);
	} else {
		pair->has_call = true;
		pair->call = cyc_open_call_end(call, event, exit);
		pair->call.knows_stolen &= pair->sees_exceptions;
	}
}

void cyc_trace_pair_take(struct cyc_trace_pair *pair, const struct cyc_trace_event *event)
{
	const uint8_t role = event->kind == CYC_ITM_MATCH && event->source < CYC_TRACE_COMPARATORS
				     ? pair->roles[event->source]
				     : CYC_TRACE_UNUSED;
	const bool is_exception = event->kind == CYC_ITM_EXCEPTION;
	const bool switches = role == CYC_TRACE_SWITCH ||
			      (pair->ends_at_switch && is_exception && event->value == CYC_EXCEPTION_PENDSV);

	if (event->after_gap || switches) {
		for (size_t i = 0; i < pair->depth; i++)
			drop(pair, event->after_gap ? event->gap_cause : CYC_DROP_UNPAIRED);
		cyc_trace_pair_forget(pair);
	}
	for (size_t i = 0; is_exception && i < pair->depth; i++)
		cyc_open_call_take_exception(
			&pair->open[(pair->top + CYC_TRACE_MAX_DEPTH - i) % CYC_TRACE_MAX_DEPTH], event);
	if (role == CYC_TRACE_ENTRY && !event->is_sound)
		drop(pair, event->gap_cause);
	else if (role == CYC_TRACE_ENTRY)
		take_entry(pair, event);
	else if (role >= CYC_TRACE_FIRST_EXIT)
		take_exit(pair, event, role - CYC_TRACE_FIRST_EXIT);
}

uint64_t cyc_trace_pair_oldest_start(const struct cyc_trace_pair *pair)
{
	const size_t oldest = (pair->top + CYC_TRACE_MAX_DEPTH + 1 - pair->depth) % CYC_TRACE_MAX_DEPTH;

	return pair->depth ? pair->open[oldest].time : UINT64_MAX;
}
