/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stops for the self-test, through the stop loop. */
#include "selftest/check.h"

#define REST_NS (2 * CYC_NS_PER_MS)
#define ARRIVAL_NS (300 * CYC_NS_PER_MS)

static int take_stop(struct cyc_selftest *test, int status, struct cyc_selftest_stop *stop,
		     struct cyc_error *err)
{
	const struct cyc_stops *stops = &test->stops;

	*stop = (struct cyc_selftest_stop){ .came = !stops->stop.requested,
					    .pc = stops->stop.pc,
					    .cyccnt = stops->counter.cycles.last };
	/* A watchdog that runs on in a halt must not get to bite again. */
	return status || test->target->resets == test->resets ? status
							      : cyc_fail(err, CYC_BUSY, "the chip has reset");
}

int cyc_selftest_halt(struct cyc_selftest *test, struct cyc_selftest_stop *stop, struct cyc_error *err)
{
	const int status = take_stop(test, cyc_stops_halt(&test->stops, err), stop, err);

	stop->came = false;
	return status;
}

static int run(struct cyc_selftest *test, const uint32_t *trap, bool masked, uint64_t patience_ns,
	       struct cyc_selftest_stop *stop, struct cyc_error *err)
{
	const struct cyc_move move = { .traps = { .addresses = { trap ? *trap : 0 }, .count = trap != NULL },
				       .masked = masked,
				       .comes_back = true };
	const uint64_t start_ns = cyc_clock_now();
	int status;

	do
		status = take_stop(test, cyc_stops_move(&test->stops, &move, err), stop, err);
	while (!status && !test->stops.stop.halted && cyc_clock_now() - start_ns < patience_ns &&
	       cyc_selftest_goes_on(test));
	return status || test->stops.stop.halted ? status : cyc_selftest_halt(test, stop, err);
}

int cyc_selftest_nudge(struct cyc_selftest *test, const uint32_t *trap, struct cyc_selftest_stop *stop,
		       struct cyc_error *err)
{
	return run(test, trap, true, 0, stop, err);
}

int cyc_selftest_run_to(struct cyc_selftest *test, uint32_t address, struct cyc_selftest_stop *stop,
			struct cyc_error *err)
{
	const int status = run(test, &address, false, ARRIVAL_NS, stop, err);

	stop->came &= stop->pc == address;
	return status;
}

int cyc_selftest_rest(struct cyc_selftest *test, struct cyc_selftest_stop *stop, struct cyc_error *err)
{
	const int status = cyc_stops_let_run(&test->stops, err);

	cyc_clock_sleep_until(cyc_clock_now() + REST_NS + cyc_random_below(&test->random, REST_NS));
	return status ? status : cyc_selftest_halt(test, stop, err);
}
