/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_CHIP_COUNTER_H
#define CYC_SIM_CHIP_COUNTER_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define SIM_MAX_COUNTERS 8

/* A counter with a clock of its own, beside a core that runs at core_hz. */
struct sim_clocked_counter {
	uint64_t value;
	double fraction; /* of a step */
	bool is_used;
};

/* The steps that it takes in so many ticks. The caller adds them to value. */
static inline uint64_t sim_counter_steps(struct sim_clocked_counter *counter, uint64_t ticks, double hz,
					 uint64_t core_hz)
{
	const double exact = counter->fraction + (double)ticks * hz / (double)core_hz;
	const uint64_t steps = (uint64_t)exact;

	counter->fraction = exact - (double)steps;
	return steps;
}

/* The ticks until it has taken so many steps; at least 1. */
static inline uint64_t sim_counter_ticks(const struct sim_clocked_counter *counter, uint64_t steps, double hz,
					 uint64_t core_hz)
{
	return (uint64_t)fmax(ceil(((double)steps - counter->fraction) * (double)core_hz / hz), 1);
}

#endif
