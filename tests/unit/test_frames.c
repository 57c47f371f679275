/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Accesses to stack frames into calls, and the choice of the frames to watch. */
#include "suite.h"

#include "base/array.h"
#include "base/random.h"
#include "measure/calls/swo/slots.h"

#define PUSH 0x100
#define POP 0x120
#define STEPS 20000

struct world {
	struct cyc_paired_call last;
	uint64_t calls, drops;
};

static void take_call(void *context, const struct cyc_paired_call *call)
{
	((struct world *)context)->last = *call;
	((struct world *)context)->calls++;
}

static void take_drop(void *context, enum cyc_drop_cause cause)
{
	(void)cause;
	((struct world *)context)->drops++;
}

static const struct cyc_frame_layout layout = {
	.push = PUSH, .registers = 2, .pops = { { .address = POP } }, .pop_count = 1
};

/* Four depths or tasks in any order, with other code's accesses, and packets that are lost. */
START_TEST(each_call_is_paired_with_its_own_push)
{
	struct cyc_random random = { (uint64_t)_i };
	struct world world = { 0 };
	struct cyc_frame_pair pair = { .client = { take_call, take_drop, &world }, .layout = &layout };
	uint64_t starts[CYC_TRACE_COMPARATORS] = { 0 }, now = 0;
	bool was_lost = false;

	for (int step = 0; step < STEPS; step++) {
		const uint32_t slot = (uint32_t)cyc_random_below(&random, CYC_TRACE_COMPARATORS);
		const bool is_other_code = !starts[slot] && cyc_random_below(&random, 2);
		const uint64_t start = starts[slot], calls = world.calls;
		const struct cyc_trace_event event = { .kind = CYC_ITM_DATA_PC,
						       .source = slot,
						       .value = is_other_code ? 0x200
								: start       ? POP
									      : PUSH,
						       .time = now += 4 + cyc_random_below(&random, 1000),
						       .is_exact = cyc_random_below(&random, 50),
						       .is_sound = true,
						       .after_gap = was_lost };

		starts[slot] = event.value == PUSH ? now : 0;
		was_lost = !cyc_random_below(&random, 50);
		if (!was_lost)
			cyc_frame_pair_take(&pair, &event);
		if (world.calls > calls &&
		    (!event.is_exact || world.last.at != start || world.last.high != now - start))
			ck_abort_msg("a false call at step %d", step);
	}
	ck_assert_uint_gt(world.calls, STEPS / 4);
	ck_assert_uint_gt(world.drops, STEPS / 100);
}
END_TEST

START_TEST(own_time_leaves_handlers_out_and_svc_in)
{
	static const struct {
		uint32_t exception, action, time;
	} events[] = {
		{ 11, CYC_ITM_ENTER, 20 },      { 11, CYC_ITM_EXIT, 50 },      { 0, CYC_ITM_RETURN_TO, 60 },
		{ 20, CYC_ITM_ENTER, 100 },     { 21, CYC_ITM_ENTER, 150 },    { 21, CYC_ITM_EXIT, 170 },
		{ 20, CYC_ITM_RETURN_TO, 180 }, { 20, CYC_ITM_EXIT, 300 },     { 15, CYC_ITM_ENTER, 306 },
		{ 15, CYC_ITM_EXIT, 406 },      { 0, CYC_ITM_RETURN_TO, 416 },
	};
	struct cyc_open_call call = cyc_open_call_begin(&(struct cyc_trace_event){ .is_exact = true }, true);

	for (size_t i = 0; i < CYC_COUNT(events); i++)
		cyc_open_call_take_exception(&call, &(struct cyc_trace_event){ .source = events[i].action,
									       .value = events[i].exception,
									       .time = events[i].time,
									       .is_exact = true });

	const struct cyc_paired_call paired =
		cyc_open_call_end(&call, &(struct cyc_trace_event){ .time = 1000 }, 0);

	ck_assert(paired.is_interrupted && paired.knows_stolen);
	ck_assert_uint_eq(paired.stolen.usual, 416 - (100 - 12));
	cyc_open_call_take_exception(
		&call, &(struct cyc_trace_event){ .source = CYC_ITM_ENTER, .value = 14, .is_exact = true });
	ck_assert(!call.knows_stolen);
}
END_TEST

/* Most slots are stale. With frequent calls, slot 3 floods the link, and costs half of all while it is
 * watched. */
START_TEST(the_slots_that_add_most_calls_are_kept)
{
	static const uint64_t calls[12] = { [1] = 20, [3] = 30, [6] = 90, [10] = 50, [11] = 10 };
	struct cyc_slots slots = { .comparators = 4, .is_frequent = _i };
	struct cyc_frame_slot outcomes[CYC_TRACE_COMPARATORS] = { 0 };
	uint64_t total = 0;
	bool is_lossy = false;

	for (uint32_t i = 0; i < CYC_COUNT(calls); i++)
		cyc_slots_sight(&slots, 0x1000 + 8 * i);
	for (int round = 0; round < 20; round++) {
		cyc_slots_next_round(&slots, outcomes, 1000, is_lossy);
		is_lossy = false;
		total = 0;
		for (size_t i = 0; i < 4; i++)
			is_lossy |= slots.is_frequent && slots.watched[i] == &slots.items[3];
		for (size_t i = 0; i < 4; i++) {
			outcomes[i].pushes = outcomes[i].calls =
				slots.watched[i] ? calls[slots.watched[i] - slots.items] >> is_lossy : 0;
			total += outcomes[i].calls;
		}
	}
	ck_assert(slots.has_settled);
	ck_assert_uint_eq(total, _i ? 170 : 30 + 20 + 90 + 50);
}
END_TEST

CYC_SUITE(frames)
{
	tcase_add_loop_test(tests, each_call_is_paired_with_its_own_push, 0, 4);
	tcase_add_test(tests, own_time_leaves_handlers_out_and_svc_in);
	tcase_add_loop_test(tests, the_slots_that_add_most_calls_are_kept, 0, 2);
}
