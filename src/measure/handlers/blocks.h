/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_HANDLERS_BLOCKS_H
#define CYC_MEASURE_HANDLERS_BLOCKS_H

/* Reads one debug register many times in a row. The wire spaces such reads evenly, and a block of reads of a
 * counter tells by how many cycles. */

#include "base/random.h"
#include "measure/handlers/runs.h"
#include "target/comparators.h"
#include "target/systick.h"

/* Zero-initialise it. */
struct cyc_blocks {
	struct cyc_spacing spacing;
	struct cyc_batch batch;
	const uint32_t *values; /* of the last block */
	size_t count;           /* 0 if a reset or a halt has spoilt it */

	/* The rest is private. */
	struct cyc_target *target;
	struct cyc_random random;
	struct cyc_systick systick; /* its period is 0 if the counter is CYCCNT */
	double blocks, steps, cycles, mean_squares;
	uint32_t uneven_in_a_row;
};

/* Fails with CYC_UNSUPPORTED and the cause unless the spacing is even and can be measured. */
int cyc_blocks_start(struct cyc_blocks *blocks, struct cyc_target *target, struct cyc_error *err);

int cyc_blocks_read(struct cyc_blocks *blocks, uint32_t address, struct cyc_error *err);

/* Refines the spacing by one more block of the counter. */
int cyc_blocks_calibrate(struct cyc_blocks *blocks, struct cyc_error *err);

/* Counts the arrivals at an address for one block, with a comparator that is ours. It is left set. */
int cyc_blocks_count(struct cyc_blocks *blocks, uint32_t comparator, enum cyc_watch_purpose purpose,
		     uint32_t address, struct cyc_run_counts *counts, struct cyc_error *err);

#endif
