/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/stops/overhead.h"

#include "base/array.h"

/* Among so many instructions in a row, one takes a single cycle. */
#define MAX_STEPS 16
#define UNMEASURED_REFILL 8

void cyc_overhead_add_resume(struct cyc_overhead *overhead, uint32_t cycles)
{
	overhead->least = overhead->resumes++ ? CYC_MIN(overhead->least, cycles) : cycles;
	overhead->most = CYC_MAX(overhead->most, cycles);
}

void cyc_overhead_add_step(struct cyc_overhead *overhead, uint32_t cycles)
{
	overhead->cheapest_step = overhead->steps++ ? CYC_MIN(overhead->cheapest_step, cycles) : cycles;
}

static uint64_t minus(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static uint64_t refill(const struct cyc_overhead *overhead)
{
	return overhead->steps ? minus(overhead->cheapest_step, overhead->least + 1) : UNMEASURED_REFILL;
}

bool cyc_overhead_wants_step(const struct cyc_overhead *overhead)
{
	return overhead->resumes && overhead->steps < MAX_STEPS && refill(overhead);
}

struct cyc_bounds cyc_overhead_of_stop(const struct cyc_overhead *overhead)
{
	if (!overhead->resumes)
		return (struct cyc_bounds){ .high = CYC_UNCALIBRATED_OVERHEAD };
	return (struct cyc_bounds){
		.low = overhead->steps ? CYC_MIN(overhead->least, minus(overhead->cheapest_step, 1))
				       : overhead->least,
		.best = (overhead->least + overhead->most) / 2 + (overhead->steps ? refill(overhead) : 0),
		.high = overhead->most + refill(overhead),
	};
}

struct cyc_bounds cyc_overhead_subtract(const struct cyc_overhead *overhead, struct cyc_span span)
{
	const struct cyc_bounds stop = cyc_overhead_of_stop(overhead);

	return (struct cyc_bounds){
		.low = minus(span.cycles, stop.high * span.resumes + span.less),
		.best = minus(span.cycles, stop.best * span.resumes),
		.high = minus(span.cycles + span.more, stop.low * span.resumes),
	};
}
