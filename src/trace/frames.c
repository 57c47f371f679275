/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/frames.h"

static void drop(const struct cyc_frame_pair *pair, struct cyc_frame_slot *slot, enum cyc_drop_cause cause)
{
	if (slot->is_open)
		pair->client.drop(pair->client.context, cause);
	slot->is_open = false;
}

static void take_push(struct cyc_frame_pair *pair, struct cyc_frame_slot *slot,
		      const struct cyc_trace_event *event)
{
	/* A core that reports every word of a push shows one call on several comparators. */
	if (event->is_exact && event->time < pair->push_end)
		return;
	drop(pair, slot, CYC_DROP_UNPAIRED);
	slot->pushes++;
	slot->is_open = true;
	slot->call = cyc_open_call_begin(event, pair->sees_exceptions);
	pair->push_end = event->is_exact ? event->time + pair->layout->registers + 1 : 0;
}

static void take_pop(struct cyc_frame_pair *pair, struct cyc_frame_slot *slot,
		     const struct cyc_trace_event *event, size_t pop)
{
	struct cyc_paired_call call = cyc_open_call_end(&slot->call, event, pop);

	if (!slot->call.is_exact || !event->is_exact)
		drop(pair, slot, CYC_DROP_OVERFLOW);
	if (!slot->is_open)
		return;
	slot->is_open = false;
	slot->calls++;
	call.knows_stolen &= pair->sees_exceptions;
	pair->client.call(pair->client.context, &call);
}

void cyc_frame_pair_take(struct cyc_frame_pair *pair, const struct cyc_trace_event *event)
{
	for (size_t i = 0; i < CYC_TRACE_COMPARATORS; i++) {
		if (event->after_gap)
			drop(pair, &pair->slots[i], event->gap_cause);
		if (event->kind == CYC_ITM_EXCEPTION)
			cyc_open_call_take_exception(&pair->slots[i].call, event);
	}
	if (event->kind != CYC_ITM_DATA_PC || event->source >= CYC_TRACE_COMPARATORS)
		return;

	struct cyc_frame_slot *slot = &pair->slots[event->source];
	const uint32_t pc = event->value & ~1U;

	if (pc == pair->layout->push)
		take_push(pair, slot, event);
	if (!event->is_sound)
		drop(pair, slot, event->gap_cause);
	for (size_t i = 0; i < pair->layout->pop_count; i++) {
		if (pc == pair->layout->pops[i].address)
			take_pop(pair, slot, event, i);
	}
}
