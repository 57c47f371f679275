/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How the places that mask interrupts share the breakpoints. */
#include "images.h"

#include "base/clock.h"
#include "measure/masked/turns.h"

/* Of nine places, the first three are busy. The first turn has kept the core halted for an hour. */
START_TEST(places_that_have_not_run_get_as_much_time_as_the_busy_ones_took)
{
	struct cyc_raiser raisers[9];
	struct cyc_turns turns = { .raisers = { .items = raisers, .count = CYC_COUNT(raisers) },
				   .breakpoints = 2,
				   .began_ns = cyc_clock_now() - 3600 * CYC_NS_PER_S };
	uint32_t watched = 0;

	for (uint32_t i = 0; i < CYC_COUNT(raisers); i++)
		raisers[i] = (struct cyc_raiser){ .write = { i, CYC_MASK_RAISES },
						  .is_reachable = true,
						  .ran = i < 3 };
	for (int turn = 0; turn < 3; turn++) {
		cyc_turns_take_run(&turns, CYC_NS_PER_S);

		const struct cyc_trap_set set = cyc_turns_traps(&turns);

		ck_assert_uint_eq(set.count, 2);
		watched |= 1U << set.addresses[0] | 1U << set.addresses[1];
	}
	ck_assert_uint_eq(watched, 0770);
	turns.began_ns -= 3601 * CYC_NS_PER_S;
	cyc_turns_take_run(&turns, CYC_NS_PER_S);
	ck_assert(raisers[0].is_armed && raisers[1].is_armed);
}
END_TEST

CYC_SUITE(turns)
{
	tcase_add_test(tests, places_that_have_not_run_get_as_much_time_as_the_busy_ones_took);
}
