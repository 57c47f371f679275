/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "suite.h"

#include "base/clock.h"
#include "base/random.h"
#include "firmware/rate.h"

#include <math.h>

#define CLOCK_HZ 100000000

static struct cyc_moment at_ms(uint64_t ms)
{
	return (struct cyc_moment){ ms * CYC_NS_PER_MS, (ms + 1) * CYC_NS_PER_MS };
}

START_TEST(wraps_add_up_to_64_bits)
{
	struct cyc_cycles cycles = { 0 };

	for (uint64_t ms = 0; ms <= 200000; ms += 5000)
		cyc_cycles_advance(&cycles, (uint32_t)(ms * (CLOCK_HZ / 1000) - 5), at_ms(ms), CLOCK_HZ);
	ck_assert_uint_eq(cycles.total, UINT64_C(200) * CLOCK_HZ);
}
END_TEST

START_TEST(a_write_of_zero_is_no_wrap)
{
	struct cyc_cycles cycles = { 0 };

	ck_assert_int_eq(cyc_cycles_advance(&cycles, 3000000000U, at_ms(0), CLOCK_HZ), CYC_CYCLES_FIRST);
	ck_assert_int_eq(cyc_cycles_advance(&cycles, 500, at_ms(10), CLOCK_HZ), CYC_CYCLES_JUMPED);
	ck_assert_int_eq(cyc_cycles_advance(&cycles, 900, at_ms(20), CLOCK_HZ), CYC_CYCLES_GOOD);
	ck_assert_uint_eq(cycles.total, 400);
}
END_TEST

START_TEST(a_stall_longer_than_a_wrap_is_not_guessed_at)
{
	struct cyc_cycles cycles = { 0 };

	cyc_cycles_advance(&cycles, 0, at_ms(0), CLOCK_HZ);
	ck_assert_int_eq(cyc_cycles_advance(&cycles, 705032704, at_ms(50000), CLOCK_HZ), CYC_CYCLES_STALLED);
	ck_assert_uint_eq(cycles.total, 0);
}
END_TEST

START_TEST(the_rate_lies_within_its_error_whatever_the_delays)
{
	struct cyc_random random = { (uint64_t)_i };
	struct cyc_rate rate = { 0 };
	double error;

	for (uint64_t ns = CYC_NS_PER_S; ns < 2 * CYC_NS_PER_S; ns += 7 * CYC_NS_PER_MS) {
		const struct cyc_moment moment = { ns - cyc_random_below(&random, 3 * CYC_NS_PER_MS),
						   ns + cyc_random_below(&random, 3 * CYC_NS_PER_MS) };

		if (!cyc_random_below(&random, 50))
			cyc_rate_break(&rate);
		cyc_rate_note(&rate, ns / 10, moment);
	}

	const double hz = cyc_rate_get(&rate, &error);

	ck_assert_double_le(fabs(hz / CLOCK_HZ - 1), error);
	ck_assert_double_lt(error, 0.05);
}
END_TEST

START_TEST(bunched_samples_widen_a_shares_error)
{
	struct cyc_ratio even = { 0 }, bunched = { 0 };
	double even_error, bunched_error;

	for (uint32_t i = 0; i < 100; i++) {
		cyc_ratio_add(&even, 50, 100);
		cyc_ratio_add(&bunched, i % 2 ? 100 : 0, 100);
	}
	ck_assert_double_eq(cyc_ratio_get(&even, &even_error), 0.5);
	ck_assert_double_eq(cyc_ratio_get(&bunched, &bunched_error), 0.5);
	/* 10,000 independent samples against 100. */
	ck_assert_double_eq_tol(even_error, 0.02, 0.001);
	ck_assert_double_eq_tol(bunched_error, 0.2, 0.01);
}
END_TEST

CYC_SUITE(cycles)
{
	tcase_add_test(tests, wraps_add_up_to_64_bits);
	tcase_add_test(tests, a_write_of_zero_is_no_wrap);
	tcase_add_test(tests, a_stall_longer_than_a_wrap_is_not_guessed_at);
	tcase_add_loop_test(tests, the_rate_lies_within_its_error_whatever_the_delays, 0, 4);
	tcase_add_test(tests, bunched_samples_widen_a_shares_error);
}
