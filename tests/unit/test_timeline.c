/* SPDX-License-Identifier: GPL-2.0-or-later */
/* SWO bytes into calls and exceptions, against a firmware that is made up and so known. */
#include "suite.h"

#include "base/array.h"
#include "base/random.h"
#include "measure/replay/decode.h"
#include "result/result.h"
#include "trace/calls.h"
#include "trace/exceptions.h"

#include <stdlib.h>
#include <string.h>

#define SAMPLE_PERIOD 16384
#define ACTIVATIONS 3000
#define MAX_BYTES 1000000
#define MAX_DEPTH 3
#define FIRST_EXCEPTION 20
#define CALL_SERIES CYC_IRQ_SERIES_COUNT
#define SEEDS 16

struct world {
	struct cyc_random random;
	bool has_exceptions; /* else calls */
	bool stamps_whole;
	bool sleeps;
	uint32_t longest_span_bits;
	uint32_t overflow_one_in, delay_one_in; /* packets; 0 for never */

	uint8_t bytes[MAX_BYTES];
	size_t size;
	uint64_t now, stamped, next_sample;
	uint64_t last_entry[MAX_DEPTH];
	uint64_t activations;
	struct cyc_map truth; /* how often each figure occurred */

	struct cyc_timeline timeline;
	struct cyc_trace_pair calls;
	struct cyc_irq_pair irqs;
	uint64_t figures[CALL_SERIES + 1], drops;
};

static uint64_t below(struct world *world, uint64_t bound)
{
	return cyc_random_below(&world->random, bound);
}

static bool one_in(struct world *world, uint32_t odds)
{
	return odds && !below(world, odds);
}

static uint64_t key_of(uint32_t exception, int series, uint64_t cycles)
{
	return cycles << 16 | exception << 4 | (uint32_t)series;
}

static void put(struct world *world, uint64_t bytes, size_t count)
{
	for (size_t i = 0; i < count && world->size < MAX_BYTES; i++)
		world->bytes[world->size++] = (uint8_t)(bytes >> 8 * i);
}

static void send(struct world *world, uint64_t packet, size_t size)
{
	const bool delayed = one_in(world, world->delay_one_in);
	/* Events are at least 8 cycles apart. */
	const uint64_t time = world->now + (delayed ? 4 : 0);
	uint64_t delta = time - world->stamped - !world->stamps_whole;

	if (one_in(world, world->overflow_one_in)) {
		put(world, 0x70, 1);
		return;
	}
	put(world, packet, size);
	put(world, delayed ? 0xd0 : 0xc0, 1);
	do
		put(world, (delta & 0x7f) | (delta > 0x7f ? 0x80 : 0), 1);
	while (delta >>= 7);
	world->stamped = time;
}

/* Samples fall on odd multiples of 8 and events on multiples of 16, so no two share a cycle. */
static void run(struct world *world)
{
	const uint64_t end =
		world->now + 16 * (1 + below(world, UINT64_C(1) << below(world, world->longest_span_bits)));

	while (world->next_sample < end) {
		const uint64_t pc = 0x08000000 + 2 * below(world, 4096);

		world->now = world->next_sample;
		world->next_sample += SAMPLE_PERIOD;
		send(world, pc << 8 | 0x17, 5);
	}
	world->now = end;
}

static void record(struct world *world, uint32_t exception, int series, uint64_t cycles)
{
	ck_assert(cyc_map_add(&world->truth, key_of(exception, series, cycles), 1));
}

static void send_exception(struct world *world, uint32_t exception, enum cyc_itm_action action)
{
	send(world, 0x0e | exception << 8 | (uint32_t)action << 20, 3);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep, like the firmware that it plays. */
static uint64_t activate(struct world *world, uint32_t depth)
{
	const uint32_t exception = world->has_exceptions ? FIRST_EXCEPTION + depth : 0;
	const uint64_t start = world->now;
	uint64_t nested = 0;

	if (exception) {
		send_exception(world, exception, CYC_ITM_ENTER);
		record(world, exception, CYC_IRQ_PERIOD, start - world->last_entry[depth]);
		world->last_entry[depth] = start;
	} else {
		send(world, 0x0145, 2);
	}
	run(world);
	while (depth + 1 < MAX_DEPTH && one_in(world, 4)) {
		nested += activate(world, depth + 1);
		run(world);
	}

	const uint64_t cycles = world->now - start;

	world->activations++;
	record(world, exception, exception ? CYC_IRQ_DURATION : CALL_SERIES, cycles);
	if (!exception) {
		send(world, 0x0155, 2);
		return cycles;
	}
	record(world, exception, CYC_IRQ_OWN, cycles - nested);
	send_exception(world, exception, CYC_ITM_EXIT);
	run(world);
	send_exception(world, depth ? exception - 1 : 0, CYC_ITM_RETURN_TO);
	return cycles;
}

static void make_stream(struct world *world)
{
	world->next_sample = 8;
	while (world->activations < ACTIVATIONS) {
		/* The counter stands still in sleep, and the timestamps go on. */
		const uint64_t sleep = world->sleeps ? 16 * below(world, 2000) : 0;

		world->now += sleep;
		world->next_sample += sleep;
		run(world);
		activate(world, 0);
	}
	ck_assert_uint_lt(world->size, MAX_BYTES);
}

static void lose_bytes(struct world *world, size_t places)
{
	for (size_t i = 0; i < places; i++) {
		const size_t count = 1 + below(world, 64);
		const size_t at = below(world, world->size - count);

		world->size -= count;
		memmove(world->bytes + at, world->bytes + at + count, world->size - at);
	}
}

static void check(struct world *world, uint32_t exception, int series, uint64_t cycles)
{
	uint64_t *left = cyc_map_at(&world->truth, key_of(exception, series, cycles));

	if (!left || !*left)
		ck_abort_msg("%ju cycles is no figure of series %d of exception %u", (uintmax_t)cycles,
			     series, exception);
	--*left;
	world->figures[series]++;
}

static void check_call(void *context, const struct cyc_paired_call *call)
{
	check(context, (uint32_t)call->exit, CALL_SERIES, call->low == call->high ? call->low : 0);
}

static void check_figure(void *context, uint32_t exception, enum cyc_irq_series series,
			 struct cyc_call figure, uint64_t at)
{
	(void)at;
	check(context, exception, (int)series, figure.cycles);
}

static void count_drop(void *context, enum cyc_drop_cause cause)
{
	(void)cause;
	((struct world *)context)->drops++;
}

static void count_irq_drop(void *context, uint32_t exception, enum cyc_drop_cause cause)
{
	(void)exception;
	count_drop(context, cause);
}

static void take_event(void *context, const struct cyc_trace_event *event)
{
	struct world *world = context;

	if (world->has_exceptions)
		cyc_irq_pair_take(&world->irqs, event);
	else
		cyc_trace_pair_take(&world->calls, event);
}

/* Bit 0 of the seed picks calls or exceptions, and bit 1 the kind of timestamps. */
static struct world *new_world(int seed)
{
	struct world *world = calloc(1, sizeof(*world));

	ck_assert_ptr_nonnull(world);
	world->random.state = (uint64_t)seed;
	world->has_exceptions = seed & 1;
	world->stamps_whole = seed & 2;
	world->longest_span_bits = 10;
	world->timeline.handler = take_event;
	world->timeline.context = world;
	world->timeline.wary_events = CYC_TIMELINE_WARY_EVENTS;
	world->timeline.sample_period = SAMPLE_PERIOD;
	world->calls.client = (struct cyc_call_client){ check_call, count_drop, world };
	world->calls.roles[0] = CYC_TRACE_ENTRY;
	world->calls.roles[1] = CYC_TRACE_FIRST_EXIT;
	world->calls.nests = true;
	world->irqs.client = (struct cyc_irq_client){ check_figure, count_irq_drop, world };
	return world;
}

static uint64_t decode(struct world *world)
{
	struct cyc_itm itm = { .handler = cyc_timeline_take, .context = &world->timeline };

	cyc_itm_feed(&itm, world->bytes, world->size);
	cyc_itm_flush(&itm);
	cyc_timeline_release(&world->timeline, world->timeline.count);
	cyc_trace_pair_settle(&world->calls);
	return world->figures[world->has_exceptions ? CYC_IRQ_DURATION : CALL_SERIES];
}

static void free_world(struct world *world)
{
	cyc_map_release(&world->truth);
	free(world);
}

START_TEST(a_whole_stream_gives_every_figure)
{
	struct world *world = new_world(_i);

	world->sleeps = _i >= 4;
	world->timeline.sample_period = _i < 2 ? 0 : SAMPLE_PERIOD;
	make_stream(world);
	ck_assert_uint_eq(decode(world), world->activations);
	ck_assert_uint_eq(world->drops + world->timeline.losses, 0);
	ck_assert(world->timeline.stamps_whole == world->stamps_whole);
	if (world->has_exceptions) {
		ck_assert_uint_eq(world->figures[CYC_IRQ_OWN], world->activations);
		ck_assert_uint_eq(world->figures[CYC_IRQ_PERIOD], world->activations - MAX_DEPTH);
	}
	free_world(world);
}
END_TEST

START_TEST(overflows_and_delays_drop_figures_and_falsify_none)
{
	struct world *world = new_world(_i);

	world->overflow_one_in = 40;
	world->delay_one_in = 15;
	make_stream(world);
	ck_assert_uint_gt(decode(world), ACTIVATIONS / 2);
	ck_assert_uint_gt(world->drops, ACTIVATIONS / 20);
	ck_assert_uint_eq(world->timeline.losses, 0);
	free_world(world);
}
END_TEST

START_TEST(bytes_lost_without_notice_falsify_no_figure)
{
	struct world *world = new_world(_i);

	world->longest_span_bits = _i & 4 ? 14 : 10;
	world->sleeps = _i & 8 && !world->stamps_whole;
	make_stream(world);
	lose_bytes(world, 100);

	const uint64_t figures = decode(world);

	ck_assert_uint_gt(world->timeline.losses, 50);
	/* With sleep in every stretch, nothing near a loss can be proved. */
	ck_assert(world->sleeps || (world->drops && figures > ACTIVATIONS / 4));
	free_world(world);
}
END_TEST

/* Three tasks, each with its own stack of open calls, and a target that resets now and then. */
START_TEST(tasks_and_resets_falsify_no_call)
{
	struct world *world = new_world(4 * _i);
	uint64_t open[3][MAX_DEPTH];
	size_t depths[3] = { 0 }, task = 0;

	world->calls.ends_at_switch = true;
	for (int step = 0; step < 4 * ACTIVATIONS; step++) {
		struct cyc_trace_event event = { .kind = CYC_ITM_MATCH, .is_exact = true, .is_sound = true };

		event.time = world->now += 1 + below(world, 100000);
		event.after_gap = one_in(world, 100);
		if (event.after_gap)
			memset(depths, 0, sizeof(depths));
		if (one_in(world, 8)) {
			event.kind = CYC_ITM_EXCEPTION;
			event.value = CYC_EXCEPTION_PENDSV;
			task = below(world, 3);
		} else if (!depths[task] || (depths[task] < MAX_DEPTH && one_in(world, 3))) {
			open[task][depths[task]++] = world->now;
		} else {
			event.source = 1;
			record(world, 0, CALL_SERIES, world->now - open[task][--depths[task]]);
		}
		take_event(world, &event);
	}
	ck_assert_uint_gt(world->figures[CALL_SERIES], ACTIVATIONS);
	ck_assert_uint_gt(world->drops, ACTIVATIONS / 10);
	free_world(world);
}
END_TEST

START_TEST(calls_that_overlap_are_dropped_where_they_need_not_nest)
{
	struct world *world = new_world(0);

	world->calls.nests = false;
	make_stream(world);

	const uint64_t figures = decode(world);

	ck_assert_uint_gt(figures, ACTIVATIONS / 3);
	ck_assert_uint_gt(world->drops, ACTIVATIONS / 4);
	ck_assert_uint_eq(figures + world->drops, world->activations);
	free_world(world);
}
END_TEST

/* The result refuses an event that makes no sense, and the sanitizers watch the rest. */
START_TEST(a_capture_with_any_damage_decodes_into_a_result)
{
	struct world *world = new_world(2 * _i + 1);
	const struct cyc_decode_options options = { .clock_hz = _i % 2 ? 1 : 0, .calls = "0x100..0x200" };
	struct cyc_result *result;
	struct cyc_decode *decoder;
	struct cyc_error err;

	make_stream(world);
	ck_assert_ok(cyc_result_new(NULL, NULL, 0, &result, &err), err);

	const struct cyc_sink sink = cyc_result_sink(result);

	ck_assert_ok(
		cyc_decode_new(&options, world->bytes, CYC_MIN(world->size, 4096), &sink, &decoder, &err),
		err);
	for (size_t i = 0; i < world->size >> _i; i++)
		world->bytes[below(world, world->size)] = (uint8_t)below(world, 256);
	ck_assert_ok(cyc_decode_feed(decoder, world->bytes, world->size, &err), err);
	ck_assert_ok(cyc_decode_finish(decoder, &err), err);
	cyc_decode_free(decoder);
	cyc_result_free(result);
	free_world(world);
}
END_TEST

CYC_SUITE(timeline)
{
	tcase_add_loop_test(tests, a_whole_stream_gives_every_figure, 0, 6);
	tcase_add_loop_test(tests, overflows_and_delays_drop_figures_and_falsify_none, 0, 4);
	tcase_add_loop_test(tests, bytes_lost_without_notice_falsify_no_figure, 0, SEEDS);
	tcase_add_loop_test(tests, tasks_and_resets_falsify_no_call, 0, 4);
	tcase_add_test(tests, calls_that_overlap_are_dropped_where_they_need_not_nest);
	tcase_add_loop_test(tests, a_capture_with_any_damage_decodes_into_a_result, 0, 8);
}
