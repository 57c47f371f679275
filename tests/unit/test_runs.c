/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples of ICSR into means and periods, against handlers that are made up and so known. */
#include "suite.h"

#include "base/random.h"
#include "measure/handlers/runs.h"
#include "target/registers.h"

#include <math.h>
#include <stdlib.h>

#define SEEDS 100
#define CONTROL 44
#define URGENT 45
#define RETTOBASE 0x800U
#define PERIOD 1600
#define URGENT_PERIOD 5161
#define URGENT_CYCLES 500

struct world {
	struct cyc_random random;
	struct cyc_runs runs;
	struct cyc_spacing spacing;
	uint64_t usual, rare; /* the cycles of 15 runs in 16, and of the other */
	bool has_urgent, shows_nesting;
};

static uint64_t run_cycles(const struct world *world, uint64_t time)
{
	return time / PERIOD % 16 ? world->usual : world->rare;
}

static uint32_t active_at(const struct world *world, uint64_t time)
{
	if (world->has_urgent && time % URGENT_PERIOD < URGENT_CYCLES)
		return URGENT |
		       (world->shows_nesting && (time - time % URGENT_PERIOD) % PERIOD >= world->usual
				? RETTOBASE
				: 0);
	return time % PERIOD < run_cycles(world, time) ? CONTROL | (world->shows_nesting ? RETTOBASE : 0) : 0;
}

static void check_single(void *context, uint32_t exception, enum cyc_irq_series series, uint32_t samples)
{
	const struct world *world = context;
	const struct cyc_call figure = cyc_runs_figure(series, samples, &world->spacing, 0);
	const bool holds_run = (figure.low <= world->usual && world->usual <= figure.high) ||
			       (figure.low <= world->rare && world->rare <= figure.high);

	if (series == CYC_IRQ_DURATION && exception == CONTROL && !world->has_urgent && !holds_run)
		ck_abort_msg("no run takes %ju to %ju", (uintmax_t)figure.low, (uintmax_t)figure.high);
}

static struct world *sample(int seed, uint64_t usual, uint64_t rare, size_t block_size, bool has_urgent)
{
	struct world *world = calloc(1, sizeof(*world));

	ck_assert_ptr_nonnull(world);
	world->random.state = (uint64_t)seed;
	world->spacing = (struct cyc_spacing){ .mean = 184, .least = 184, .most = 184 };
	world->usual = usual;
	world->rare = rare;
	world->has_urgent = has_urgent;
	world->shows_nesting = seed % 2;
	world->runs.single = check_single;
	world->runs.context = world;
	world->runs.priorities[CONTROL] = 0x80;
	for (size_t samples = 0; samples < 30000; samples += block_size) {
		const uint64_t start = cyc_random_below(&world->random, UINT32_MAX);
		uint32_t icsr[128], flags[128];

		for (size_t i = 0; i < block_size; i++) {
			icsr[i] = active_at(world, start + 184 * i);
			flags[i] = (start / 2 + 184 * i) % PERIOD < 184 ? DWT_FUNCTION_MATCHED : 0;
		}
		cyc_runs_take(&world->runs, icsr, block_size);
		cyc_runs_take_flags(&world->runs.counts[CONTROL], flags, block_size);
	}
	return world;
}

static bool holds(struct cyc_interval interval, double truth)
{
	return interval.low <= truth && truth <= interval.high;
}

/* Runs of some samples, of about one, and of far less; in large packets and in small. */
START_TEST(the_stated_errors_hold_in_95_of_100_runs)
{
	static const uint64_t usual[] = { 400, 170, 40 };
	const double truth = (double)usual[_i % 3] + 240.0 / 16;
	int held = 0;

	for (int seed = 0; seed < SEEDS; seed++) {
		struct world *world =
			sample(seed, usual[_i % 3], usual[_i % 3] + 240, _i < 3 ? 120 : 12, false);
		struct cyc_run_estimate estimate;

		ck_assert(cyc_runs_estimate(&world->runs, CONTROL, &world->spacing, &estimate));
		/* The model has no entry and no return, so the allowance for them is taken off. */
		held += holds((struct cyc_interval){ 0, estimate.duration.low + 16,
						     estimate.duration.high - 16 },
			      truth) &&
			holds(estimate.period, PERIOD);
		ck_assert(_i || (fabs(estimate.duration.best / truth - 1) < 0.03 &&
				 fabs(estimate.period.best / PERIOD - 1) < 0.01));
		free(world);
	}
	ck_assert_int_ge(held, 95);
}
END_TEST

START_TEST(a_run_that_is_preempted_counts_once)
{
	struct world *world = sample(_i, 1000, 1000, 120, true);
	struct cyc_run_estimate estimate;

	ck_assert(cyc_runs_estimate(&world->runs, CONTROL, &world->spacing, &estimate));
	ck_assert(holds(estimate.period, PERIOD));
	ck_assert(holds(estimate.own, 1000 * (1 - (double)URGENT_CYCLES / URGENT_PERIOD)));
	ck_assert(estimate.duration.best > estimate.own.best + 20);
	ck_assert(cyc_runs_estimate(&world->runs, URGENT, &world->spacing, &estimate));
	ck_assert(holds(estimate.duration, URGENT_CYCLES) && holds(estimate.period, URGENT_PERIOD));
	free(world);
}
END_TEST

/* Short runs, and short pauses between long ones. */
START_TEST(runs_that_samples_miss_have_no_estimate_without_flags)
{
	struct world *world = sample(1, _i ? 1560 : 40, _i ? 1560 : 40, 120, false);
	struct cyc_run_estimate estimate;

	world->runs.counts[CONTROL].flags = 0;
	ck_assert(cyc_runs_need_flags(&world->runs, CONTROL));
	ck_assert(!cyc_runs_estimate(&world->runs, CONTROL, &world->spacing, &estimate));
	free(world);
}
END_TEST

CYC_SUITE(runs)
{
	tcase_add_loop_test(tests, the_stated_errors_hold_in_95_of_100_runs, 0, 6);
	tcase_add_loop_test(tests, a_run_that_is_preempted_counts_once, 0, 4);
	tcase_add_loop_test(tests, runs_that_samples_miss_have_no_estimate_without_flags, 0, 2);
}
