/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "images.h"

#include "base/clock.h"
#include "base/random.h"
#include "firmware/systick_clock.h"
#include "target/counter.h"
#include "target/stops/overhead.h"

#define SEEDS 200

static uint32_t value_at(uint64_t cycles, uint32_t period)
{
	return period - 1 - (uint32_t)(cycles % period);
}

/* Readings whose round trips take up to trip_ns, and one in 50 ten times that. */
static struct cyc_tick_rate read_rate(struct cyc_random *random, uint64_t hz, uint64_t trip_ns)
{
	struct cyc_tick_rate rate = { .period = (uint32_t)(hz / 1000), .most_hz = 2.5 * (double)hz };

	for (uint64_t ns = 0; ns < 200 * CYC_NS_PER_MS;) {
		const uint64_t trip = (cyc_random_below(random, 50) ? 1 : 10) * trip_ns;
		const uint64_t read_ns = ns + cyc_random_below(random, trip);

		cyc_tick_rate_add(&rate, value_at(read_ns * hz / CYC_NS_PER_S, rate.period),
				  (struct cyc_moment){ ns, ns + trip });
		ns += trip;
	}
	return rate;
}

START_TEST(the_limits_of_the_clock_always_hold_it)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct cyc_random random = { seed };
		const uint64_t hz = (1 + cyc_random_below(&random, 150)) * 1000000;
		const uint64_t trip_ns = 20000 + cyc_random_below(&random, 2 * CYC_NS_PER_MS);
		const struct cyc_tick_rate rate = read_rate(&random, hz, trip_ns);

		test_require(!rate.is_uneven && rate.least_hz <= (double)hz && (double)hz <= rate.most_hz,
			     "seed %d: %f to %f", (int)seed, rate.least_hz, rate.most_hz);
	}
}
END_TEST

START_TEST(a_quick_probe_finds_the_clock_and_a_slow_one_claims_nothing)
{
	struct cyc_random random = { 1 };
	const struct cyc_tick_rate quick = read_rate(&random, 48000000, 40000);
	const struct cyc_tick_rate slow = read_rate(&random, 48000000, CYC_NS_PER_MS);

	ck_assert_double_lt(quick.most_hz / quick.least_hz, 1.01);
	ck_assert_uint_eq(slow.ticks, 0);
}
END_TEST

static struct cyc_span follow(struct cyc_counter_reading second, uint64_t from, uint64_t cycles)
{
	struct cyc_counter counter = { .kind = CYC_COUNTER_SYSTICK,
				       .systick = { .period = 16000, .scale = 1, .interrupts = true } };
	const struct cyc_counter_reading first = { .value = value_at(from, 16000),
						   .halted = true,
						   .reload = 15999 };
	struct cyc_span span;

	cyc_counter_advance(&counter, &first, 16000000, &span);
	second.value = value_at(from + cycles, 16000);
	second.moment.before_ns = cycles * CYC_NS_PER_S / 16000000 + 1;
	second.halted = true;
	second.reload = 15999;
	test_require(cyc_counter_advance(&counter, &second, 16000000, &span) == CYC_CYCLES_GOOD, "no span");
	return span;
}

START_TEST(wraps_are_counted_along_a_path_and_bounded_without_one)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct cyc_random random = { seed };
		const uint64_t from = cyc_random_below(&random, 16000);
		const uint64_t cycles = 1 + cyc_random_below(&random, 100000);
		uint32_t path[10];

		for (size_t i = 0; i < 10; i++)
			path[i] = value_at(from + cycles * i / 10, 16000);

		const struct cyc_span seen =
			follow((struct cyc_counter_reading){ .path = path, .path_length = 10 }, from, cycles);
		const struct cyc_span unseen = follow((struct cyc_counter_reading){ 0 }, from, cycles);

		test_require(seen.cycles == cycles && !seen.more, "seed %d: path", (int)seed);
		test_require(unseen.cycles <= cycles && cycles <= unseen.cycles + unseen.more,
			     "seed %d: bounds", (int)seed);
	}
}
END_TEST

START_TEST(the_overhead_is_exact_only_if_it_is_steady_and_has_no_refill)
{
	const struct cyc_span span = { .cycles = 112, .resumes = 4 };
	struct cyc_overhead overhead = { 0 };

	cyc_overhead_add_resume(&overhead, 3);
	cyc_overhead_add_step(&overhead, 6);

	struct cyc_bounds bounds = cyc_overhead_subtract(&overhead, span);

	ck_assert(bounds.low == 92 && bounds.high == 100 && cyc_overhead_wants_step(&overhead));
	cyc_overhead_add_step(&overhead, 4);
	bounds = cyc_overhead_subtract(&overhead, span);
	ck_assert(bounds.low == 100 && bounds.best == 100 && bounds.high == 100);
	cyc_overhead_add_resume(&overhead, 4);
	bounds = cyc_overhead_subtract(&overhead, span);
	ck_assert(bounds.low <= 96 && bounds.high == 100);
}
END_TEST

CYC_SUITE(systick)
{
	tcase_add_test(tests, the_limits_of_the_clock_always_hold_it);
	tcase_add_test(tests, a_quick_probe_finds_the_clock_and_a_slow_one_claims_nothing);
	tcase_add_test(tests, wraps_are_counted_along_a_path_and_bounded_without_one);
	tcase_add_test(tests, the_overhead_is_exact_only_if_it_is_steady_and_has_no_refill);
}
