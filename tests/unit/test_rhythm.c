/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "suite.h"

#include "base/clock.h"
#include "daemon/rhythm.h"

#include <math.h>

#define MINUTE_NS (60 * CYC_NS_PER_S)

static void add_period(struct cyc_rhythm *rhythm, uint64_t cycles, uint64_t doubt)
{
	cyc_rhythm_add_period(
		rhythm, &(struct cyc_call){ .cycles = cycles, .low = cycles - doubt, .high = cycles + doubt },
		0);
}

START_TEST(only_periods_that_are_certainly_missed_count)
{
	struct cyc_rhythm rhythm = { 0 };

	for (uint64_t i = 0; i < 100; i++)
		add_period(&rhythm, 990 + i % 3 * 10, 0);
	ck_assert_uint_eq(rhythm.usual_period, 1000);
	ck_assert_double_eq(cyc_rhythm_recent_jitter(&rhythm, 0), 20);
	add_period(&rhythm, 1400, 0);
	add_period(&rhythm, 1700, 300);
	ck_assert_uint_eq(rhythm.missed, 0);
	add_period(&rhythm, 2000, 0);
	add_period(&rhythm, 3990, 0);
	ck_assert_uint_eq(rhythm.missed, 4);
}
END_TEST

START_TEST(an_interrupt_without_a_rhythm_misses_none)
{
	struct cyc_rhythm rhythm = { 0 };

	for (uint64_t i = 0; i < 100; i++)
		add_period(&rhythm, UINT64_C(100) << i % 7, 0);
	ck_assert_uint_eq(rhythm.missed + rhythm.usual_period, 0);
}
END_TEST

START_TEST(a_long_run_is_recent_for_a_minute_at_least)
{
	struct cyc_rhythm rhythm = { 0 };

	ck_assert(isnan(cyc_rhythm_recent_worst(&rhythm, 0)));
	cyc_rhythm_add_run(&rhythm, &(struct cyc_call){ .low = 900 }, MINUTE_NS - 1);
	cyc_rhythm_add_run(&rhythm, &(struct cyc_call){ .low = 400 }, MINUTE_NS);
	ck_assert_double_eq(cyc_rhythm_recent_worst(&rhythm, 2 * MINUTE_NS - 1), 900);
	ck_assert_double_eq(cyc_rhythm_recent_worst(&rhythm, 2 * MINUTE_NS), 400);
	ck_assert_uint_eq(rhythm.worst, 900);
}
END_TEST

CYC_SUITE(rhythm)
{
	tcase_add_test(tests, only_periods_that_are_certainly_missed_count);
	tcase_add_test(tests, an_interrupt_without_a_rhythm_misses_none);
	tcase_add_test(tests, a_long_run_is_recent_for_a_minute_at_least);
}
