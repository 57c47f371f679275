/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/poll/pair.h"

/* Bounds further apart than this say nothing, and their middle would spoil the statistics. */
#define WIDEST_RATIO 4
/* A round that takes this many times as long as the one before has a gap in it. */
#define GAP_RATIO 3
/* The rounds on whose length the date of an event depends. */
#define DATING_ROUNDS 0x7U

bool cyc_poll_pair_in_call(const struct cyc_poll_pair *pair)
{
	return pair->state == CYC_POLL_ENTERED || pair->state == CYC_POLL_OPEN ||
	       pair->state == CYC_POLL_EXITED;
}

static void drop(const struct cyc_poll_pair *pair, enum cyc_drop_cause cause)
{
	pair->client.drop(pair->client.context, cause);
}

/* A gap in the polling explains it as well as the firmware does. */
static void drop_unless_late(const struct cyc_poll_pair *pair, enum cyc_drop_cause cause)
{
	drop(pair, pair->gaps & DATING_ROUNDS ? CYC_DROP_HOST_STALLED : cause);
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
		drop_unless_late(pair, CYC_DROP_UNPAIRED);
	else if (pair->switched)
		drop(pair, CYC_DROP_UNPAIRED);
	else if (pair->stood_still)
		drop(pair, CYC_DROP_COUNTER_CHANGED);
	else if (!low || high / WIDEST_RATIO > low)
		drop_unless_late(pair, pair->entered_in_gap ? CYC_DROP_HOST_STALLED : CYC_DROP_TOO_SHORT);
	else
		pair->client.call(pair->client.context,
				  &(struct cyc_paired_call){ .exit = (size_t)__builtin_ctz(pair->exits),
							     .low = low,
							     .high = high,
							     .at = pair->at });
}

static void take_idle(struct cyc_poll_pair *pair, const struct cyc_poll_round *round, uint64_t before)
{
	const bool was_busy = pair->state != CYC_POLL_IDLE;
	/* The entry's flag is read first, so a short call can show its exit a round before its entry. */
	const bool follows_lone_exit = pair->has_lone_exit;

	pair->state = CYC_POLL_IDLE;
	pair->has_lone_exit = !was_busy && round->exits && !round->entered;
	/* No entry came with that exit, so its call was taken for a short one, or was never seen. */
	if (follows_lone_exit && !round->entered && pair->has_seen_entry && !pair->has_strays)
		drop_unless_late(pair, CYC_DROP_UNPAIRED);
	if (!round->entered)
		return;
	pair->has_seen_entry = true;
	if (round->exits || pair->last.exits) {
		const bool is_alone = !was_busy && (follows_lone_exit || !pair->last.exits);

		drop_unless_late(pair,
				 is_alone && !pair->has_strays ? CYC_DROP_TOO_SHORT : CYC_DROP_UNPAIRED);
		if (!is_alone && !round->exits)
			pair->state = CYC_POLL_SPOILT;
		return;
	}
	pair->state = CYC_POLL_ENTERED;
	pair->before_entry = before;
	pair->at = round->at;
	pair->stood_still = round->slept || pair->last.slept;
	pair->switched = round->switched || pair->last.switched;
}

static void take_open(struct cyc_poll_pair *pair, const struct cyc_poll_round *round, uint64_t before)
{
	if (pair->state == CYC_POLL_ENTERED) {
		pair->after_entry = pair->cycles;
		pair->entered_in_gap = pair->gaps & DATING_ROUNDS;
	} else if (!round->exits) {
		pair->stood_still |= pair->cycles == before;
	}
	pair->switched |= round->switched;
	pair->stood_still |= round->slept;
	pair->state = round->exits ? CYC_POLL_EXITED : CYC_POLL_OPEN;
	pair->before_exit = before;
	pair->exits = round->exits;
	if (!round->entered)
		return;
	drop_unless_late(pair, CYC_DROP_UNPAIRED);
	drop_unless_late(pair, CYC_DROP_UNPAIRED);
	pair->state = CYC_POLL_SPOILT;
}

static void take_flags(struct cyc_poll_pair *pair, const struct cyc_poll_round *round, uint64_t before)
{
	if (pair->restarts && round->entered && !round->exits && pair->state != CYC_POLL_EXITED) {
		if (cyc_poll_pair_in_call(pair))
			drop(pair, CYC_DROP_UNPAIRED);
		pair->state = CYC_POLL_IDLE;
	}
	switch (pair->state) {
	case CYC_POLL_ENTERED:
	case CYC_POLL_OPEN:
		take_open(pair, round, before);
		break;
	case CYC_POLL_SPOILT:
		if (round->entered)
			drop_unless_late(pair, CYC_DROP_UNPAIRED);
		else if (round->exits)
			pair->state = CYC_POLL_IDLE;
		break;
	case CYC_POLL_EXITED:
		if (round->entered || round->exits)
			drop_unless_late(pair, CYC_DROP_UNPAIRED);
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

	pair->gaps = pair->gaps << 1 | (round->follows_pause && step / GAP_RATIO > pair->last_step);
	pair->last_step = step;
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
		pair->has_seen_entry = pair->has_lone_exit = false;
	}
	pair->last = *round;
}
