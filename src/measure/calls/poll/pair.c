/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/poll/pair.h"

/* Bounds further apart than this say nothing, and their middle would spoil the statistics. */
#define WIDEST_RATIO 4

bool cyc_poll_pair_in_call(const struct cyc_poll_pair *pair)
{
	return pair->state == CYC_POLL_ENTERED || pair->state == CYC_POLL_OPEN ||
	       pair->state == CYC_POLL_EXITED;
}

static void drop(const struct cyc_poll_pair *pair, enum cyc_drop_cause cause)
{
	pair->client.drop(pair->client.context, cause);
}

void cyc_poll_pair_break(struct cyc_poll_pair *pair, enum cyc_drop_cause cause)
{
	if (cyc_poll_pair_in_call(pair))
		drop(pair, cause);
	pair->state = CYC_POLL_UNSTARTED;
}

static void close_call(const struct cyc_poll_pair *pair)
{
	const uint64_t low =
		pair->before_exit > pair->after_entry ? pair->before_exit - pair->after_entry : 0;
	const uint64_t high = pair->cycles - pair->before_entry;

	/* Two different exits end two calls. */
	if (pair->exits & (pair->exits - 1))
		drop(pair, CYC_DROP_UNPAIRED);
	else if (pair->stood_still)
		drop(pair, CYC_DROP_COUNTER_CHANGED);
	else if (!low || high / WIDEST_RATIO > low)
		drop(pair, CYC_DROP_TOO_SHORT);
	else
		pair->client.call(pair->client.context, (size_t)__builtin_ctz(pair->exits), low, high,
				  pair->at);
}

static void take_idle(struct cyc_poll_pair *pair, const struct cyc_poll_round *round, uint64_t before)
{
	const bool was_busy = pair->state != CYC_POLL_IDLE;

	pair->state = CYC_POLL_IDLE;
	if (!round->entered)
		return;
	if (round->exits || pair->last.exits) {
		drop(pair, was_busy ? CYC_DROP_UNPAIRED : CYC_DROP_TOO_SHORT);
		return;
	}
	pair->state = CYC_POLL_ENTERED;
	pair->before_entry = before;
	pair->at = round->at;
	pair->stood_still = false;
}

static void take_open(struct cyc_poll_pair *pair, const struct cyc_poll_round *round, uint64_t before)
{
	if (pair->state == CYC_POLL_ENTERED)
		pair->after_entry = pair->cycles;
	else if (!round->exits)
		pair->stood_still |= pair->cycles == before;
	pair->state = round->exits ? CYC_POLL_EXITED : CYC_POLL_OPEN;
	pair->before_exit = before;
	pair->exits = round->exits;
	if (!round->entered)
		return;
	drop(pair, CYC_DROP_UNPAIRED);
	drop(pair, CYC_DROP_UNPAIRED);
	pair->overlaps += !round->exits;
	pair->state = round->exits ? CYC_POLL_IDLE : CYC_POLL_SPOILT;
}

static void take_flags(struct cyc_poll_pair *pair, const struct cyc_poll_round *round, uint64_t before)
{
	switch (pair->state) {
	case CYC_POLL_ENTERED:
	case CYC_POLL_OPEN:
		take_open(pair, round, before);
		break;
	case CYC_POLL_SPOILT:
		if (round->entered)
			drop(pair, CYC_DROP_UNPAIRED);
		if (round->exits)
			pair->state = CYC_POLL_IDLE;
		break;
	case CYC_POLL_EXITED:
		if (round->entered || round->exits)
			drop(pair, CYC_DROP_UNPAIRED);
		else
			close_call(pair);
		take_idle(pair, round, before);
		break;
	default:
		take_idle(pair, round, before);
	}
}

void cyc_poll_pair_take(struct cyc_poll_pair *pair, const struct cyc_poll_round *round)
{
	const uint32_t step = round->counter - pair->last.counter;
	const bool was_started = pair->state != CYC_POLL_UNSTARTED;
	const bool may_have_wrapped = round->most_cycles > UINT32_MAX;

	pair->was_written |= was_started && step > round->most_cycles;

	/* A small value may be all that is left of a write of zero, even if it is larger than the last. */
	const bool may_be_zeroed =
		(pair->was_written || !pair->is_guarded) && round->counter <= round->most_cycles;
	const bool may_be_written = step > round->most_cycles || may_be_zeroed || may_have_wrapped;

	if (was_started && !may_have_wrapped && step <= round->most_cycles)
		pair->cycles += step;
	if (was_started && !may_be_written) {
		take_flags(pair, round, pair->cycles - step);
	} else {
		const enum cyc_drop_cause cause =
			may_have_wrapped ? CYC_DROP_HOST_STALLED : CYC_DROP_COUNTER_CHANGED;

		cyc_poll_pair_break(pair, cause);
		if (was_started && round->entered)
			drop(pair, cause);
		pair->state = CYC_POLL_IDLE;
	}
	pair->last = *round;
}
