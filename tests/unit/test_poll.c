/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pairing of polled flags, against calls that are made up and so known. */
#include "suite.h"

#include "base/array.h"
#include "base/random.h"
#include "measure/calls/poll/pair.h"

#include <stdlib.h>

#define CALLS 1500
#define EXITS 2
#define READ_CYCLES 220
#define SEEDS 24

struct call {
	uint64_t start, end;
	size_t exit;
};

struct moment {
	uint64_t time;
	size_t flag; /* 0 for the entry; after the exits, a task switch */
};

struct world {
	struct cyc_random random;
	struct call calls[CALLS];
	size_t call_count;
	struct moment moments[2 * CALLS];
	size_t moment_count, passed;
	bool flags[2 + EXITS];
	bool has_tasks;
	uint64_t now;
	uint32_t counter_offset;
	uint64_t last_counter_read;

	uint32_t stall_one_in; /* reads; 0 for never, as below */
	uint32_t zeroing_one_in;
	uint32_t failure_one_in; /* rounds */

	struct cyc_poll_pair pair;
	uint64_t figures, drops[CYC_DROP_CAUSE_COUNT], widest;
};

static uint64_t below(struct world *world, uint64_t bound)
{
	return cyc_random_below(&world->random, bound);
}

static bool one_in(struct world *world, uint32_t odds)
{
	return odds && !below(world, odds);
}

/* From a few cycles to dozens of rounds, with as many short as long. */
static uint64_t any_span(struct world *world)
{
	return 1 + below(world, UINT64_C(256) << below(world, 9));
}

static void add_call(struct world *world, uint64_t start, uint64_t end)
{
	const size_t exit = below(world, EXITS);

	world->calls[world->call_count++] = (struct call){ start, end, exit };
	world->moments[world->moment_count++] = (struct moment){ start, 0 };
	world->moments[world->moment_count++] = (struct moment){ end, 1 + exit };
}

static int by_time(const void *a, const void *b)
{
	return CYC_COMPARE(((const struct moment *)a)->time, ((const struct moment *)b)->time);
}

/* A nested call is one from an interrupt. */
static void make_calls(struct world *world, uint32_t nested_one_in)
{
	for (uint64_t time = 0; world->call_count + 2 <= CALLS;) {
		const uint64_t start = time + any_span(world);

		time = start + any_span(world);
		if (one_in(world, nested_one_in)) {
			const uint64_t inner_end = time + any_span(world);

			add_call(world, time, inner_end);
			time = inner_end + any_span(world);
		}
		add_call(world, start, time);
	}
	qsort(world->moments, world->moment_count, sizeof(*world->moments), by_time);
}

static void pass_one_read(struct world *world)
{
	const uint64_t span = READ_CYCLES + (one_in(world, world->stall_one_in) ? any_span(world) : 0);

	if (one_in(world, world->zeroing_one_in))
		world->counter_offset = (uint32_t) - (world->now + below(world, span));
	world->now += span;
	for (; world->passed < world->moment_count && world->moments[world->passed].time <= world->now;
	     world->passed++)
		world->flags[world->moments[world->passed].flag] = true;
}

static bool read_flag(struct world *world, size_t flag)
{
	pass_one_read(world);

	const bool value = world->flags[flag];

	world->flags[flag] = false;
	return value;
}

/* at is the time of the counter's read in the round before the entry's. */
static void check_call(void *context, const struct cyc_paired_call *figure)
{
	const uint64_t low = figure->low, high = figure->high, at = figure->at;
	struct world *world = context;
	bool is_true = false;

	for (size_t i = 0; i < world->call_count; i++) {
		const struct call *call = &world->calls[i];

		is_true |= call->start >= at && call->end <= at + high && call->exit == figure->exit &&
			   call->end - call->start >= low;
	}
	ck_assert_msg(is_true, "no call after cycle %ju took %ju to %ju", (uintmax_t)at, (uintmax_t)low,
		      (uintmax_t)high);
	world->figures++;
	world->widest = CYC_MAX(world->widest, high - low);
}

static void count_drop(void *context, enum cyc_drop_cause cause)
{
	((struct world *)context)->drops[cause]++;
}

static void poll_all(struct world *world)
{
	world->pair.client = (struct cyc_call_client){ check_call, count_drop, world };
	for (int after_the_last = 0; after_the_last < 3;
	     after_the_last += world->passed == world->moment_count) {
		pass_one_read(world);

		struct cyc_poll_round round = {
			.counter = (uint32_t)world->now + world->counter_offset,
			.most_cycles = 2 * (world->now - world->last_counter_read),
			.at = world->last_counter_read,
		};

		world->last_counter_read = world->now;
		round.entered = read_flag(world, 0);
		for (size_t i = 0; i < EXITS; i++)
			round.exits |= (uint32_t)read_flag(world, 1 + i) << i;
		round.switched = world->has_tasks && read_flag(world, 1 + EXITS);
		if (one_in(world, world->failure_one_in))
			cyc_poll_pair_break(&world->pair, CYC_DROP_LINK);
		else
			cyc_poll_pair_take(&world->pair, &round);
	}
}

static struct world *new_world(int seed)
{
	struct world *world = calloc(1, sizeof(*world));

	ck_assert_ptr_nonnull(world);
	world->random.state = (uint64_t)seed;
	/* The counter wraps in every run. */
	world->counter_offset = UINT32_MAX - 100000;
	return world;
}

static void make_even_calls(struct world *world, uint64_t cycles, uint64_t gap)
{
	for (uint64_t time = 10000; world->call_count < CALLS;
	     time += cycles + gap + below(world, READ_CYCLES))
		add_call(world, time, time + cycles);
}

START_TEST(bounds_hold_through_gaps_nesting_and_failures)
{
	struct world *world = new_world(_i);

	world->stall_one_in = _i % 2 ? 20 : 500;
	world->failure_one_in = _i % 3 ? 0 : 200;
	make_calls(world, _i % 4 < 2 ? 3 : 0);
	poll_all(world);
	ck_assert_uint_gt(world->figures, CALLS / 100);
	free(world);
}
END_TEST

/* Calls of two tasks that take turns at random, so that one's entry is often followed by the other's exit. */
START_TEST(bounds_hold_while_tasks_take_turns)
{
	struct world *world = new_world(_i);
	uint64_t starts[2] = { 0 };
	size_t task = 0;

	world->has_tasks = true;
	for (uint64_t time = 1; world->call_count < CALLS / 2; time += any_span(world)) {
		if (one_in(world, 4)) {
			world->moments[world->moment_count++] = (struct moment){ time, 1 + EXITS };
			task ^= 1;
		} else if (starts[task]) {
			add_call(world, starts[task], time);
			starts[task] = 0;
		} else {
			starts[task] = time;
		}
	}
	qsort(world->moments, world->moment_count, sizeof(*world->moments), by_time);
	poll_all(world);
	ck_assert_uint_gt(world->figures, CALLS / 200);
	free(world);
}
END_TEST

START_TEST(a_call_that_falls_into_a_gap_is_not_called_short)
{
	struct world *world = new_world(1);
	uint32_t counter = 1000000;

	world->pair.client = (struct cyc_call_client){ check_call, count_drop, world };
	for (uint32_t i = 0; i < 20; i++) {
		counter += i == 10 ? 50000 : 1000;
		cyc_poll_pair_take(&world->pair, &(struct cyc_poll_round){ .counter = counter,
									   .entered = i == 5 || i == 10,
									   .exits = i == 5 || i == 10,
									   .follows_pause = i % 5 == 0,
									   .most_cycles = 100000 });
	}
	ck_assert_uint_eq(world->drops[CYC_DROP_TOO_SHORT], 1);
	ck_assert_uint_eq(world->drops[CYC_DROP_HOST_STALLED], 1);
	free(world);
}
END_TEST

START_TEST(bounds_hold_while_the_firmware_zeroes_the_counter)
{
	struct world *world = new_world(_i);

	world->stall_one_in = 50;
	world->zeroing_one_in = _i % 2 ? 30 : 300;
	make_even_calls(world, 8000, 4000);
	poll_all(world);
	ck_assert_uint_gt(world->figures, 0);
	ck_assert_uint_gt(world->drops[CYC_DROP_COUNTER_CHANGED], 0);
	free(world);
}
END_TEST

START_TEST(every_roomy_call_is_timed_within_four_rounds)
{
	struct world *world = new_world(1);

	world->counter_offset = 1000000;
	make_even_calls(world, 16000, 4000);
	poll_all(world);
	ck_assert_uint_eq(world->figures, CALLS);
	ck_assert_uint_eq(world->widest, 4 * (2 + EXITS) * READ_CYCLES);
	free(world);
}
END_TEST

START_TEST(short_calls_and_crowded_calls_are_counted_as_such)
{
	struct world *world = new_world(1);

	world->counter_offset = 1000000;
	make_even_calls(world, _i ? 16000 : 20, _i ? 10 : 16000);
	poll_all(world);
	ck_assert_uint_eq(world->figures, 0);
	ck_assert_uint_gt(world->drops[_i ? CYC_DROP_UNPAIRED : CYC_DROP_TOO_SHORT], 0);
	ck_assert_uint_eq(world->drops[CYC_DROP_UNPAIRED] + world->drops[CYC_DROP_TOO_SHORT], CALLS);
	free(world);
}
END_TEST

static void refuse_call(void *context, const struct cyc_paired_call *call)
{
	(void)context;
	ck_abort_msg("a figure of %ju to %ju", (uintmax_t)call->low, (uintmax_t)call->high);
}

START_TEST(a_stall_that_can_hide_a_wrap_or_a_counter_that_stands_drops_the_call)
{
	struct world *world = new_world(1);
	uint32_t counter = 1000000;

	world->pair.client = (struct cyc_call_client){ refuse_call, count_drop, world };
	for (uint32_t i = 0; i < 40; i++) {
		counter += i == 20 && _i ? 0 : 1000;
		cyc_poll_pair_take(
			&world->pair,
			&(struct cyc_poll_round){ .counter = counter,
						  .entered = i == 5,
						  .exits = i == 35,
						  .most_cycles = i == 20 && !_i ? UINT64_C(1) << 33 : 2000 });
	}
	ck_assert_uint_eq(world->drops[_i ? CYC_DROP_COUNTER_CHANGED : CYC_DROP_HOST_STALLED], 1);
	free(world);
}
END_TEST

CYC_SUITE(poll)
{
	tcase_add_loop_test(tests, bounds_hold_through_gaps_nesting_and_failures, 0, SEEDS);
	tcase_add_loop_test(tests, bounds_hold_while_the_firmware_zeroes_the_counter, 0, 4);
	tcase_add_loop_test(tests, bounds_hold_while_tasks_take_turns, 0, 8);
	tcase_add_test(tests, a_call_that_falls_into_a_gap_is_not_called_short);
	tcase_add_test(tests, every_roomy_call_is_timed_within_four_rounds);
	tcase_add_loop_test(tests, short_calls_and_crowded_calls_are_counted_as_such, 0, 2);
	tcase_add_loop_test(tests, a_stall_that_can_hide_a_wrap_or_a_counter_that_stands_drops_the_call, 0,
			    2);
}
