/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_STOPS_OVERHEAD_H
#define CYC_TARGET_STOPS_OVERHEAD_H

/* What a stop adds to the counter. It has two parts. One shows when the core is resumed onto a breakpoint
 * that is still armed, so that no instruction runs. The other comes only when code runs, as the pipeline
 * refills: it is at most what the cheapest of a few single steps costs, less the one cycle that any
 * instruction takes. */

#include "target/span.h"

#include <stdbool.h>

/* Arm gives no figure for either, so these are generous, and `cyccnt selftest` checks them. A watchpoint
 * stops the core a few instructions late, and the longest instructions take about 16 cycles. */
#define CYC_LATE_STOP_CYCLES 64
#define CYC_UNCALIBRATED_OVERHEAD 24

/* Zero-initialise it. */
struct cyc_overhead {
	uint32_t resumes, least, most;
	uint32_t steps, cheapest_step;
};

struct cyc_bounds {
	uint64_t low, best, high;
};

void cyc_overhead_add_resume(struct cyc_overhead *overhead, uint32_t cycles);
void cyc_overhead_add_step(struct cyc_overhead *overhead, uint32_t cycles);

/* Whether another step could narrow the bounds. */
bool cyc_overhead_wants_step(const struct cyc_overhead *overhead);

struct cyc_bounds cyc_overhead_of_stop(const struct cyc_overhead *overhead);

/* The cycles that a span would have taken with no stop. */
struct cyc_bounds cyc_overhead_subtract(const struct cyc_overhead *overhead, struct cyc_span span);

#endif
