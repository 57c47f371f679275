/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_HANDLERS_RUNS_H
#define CYC_MEASURE_HANDLERS_RUNS_H

/* Blocks of evenly spaced samples of ICSR into the runs of handlers. It knows nothing of a target.
 *
 * Blocks begin at random moments, so each is an independent piece of the whole. The mean duration is a
 * handler's share of the samples over the rate of its entries. That rate holds only if no run, and no pause
 * between two, can fall between two samples. Where one can, entries are counted by a comparator's sticky
 * flag. */

#include "trace/exceptions.h"

/* Cycles from one sample to the next. */
struct cyc_spacing {
	double mean, error; /* the error is relative */
	uint32_t least, most;
};

/* Sums over the blocks, for the ratio of two counts. */
struct cyc_block_sums {
	double sum, squares;
	double by_entries, by_samples; /* of the products with the block's entries, and with its length */
};

struct cyc_run_counts {
	double entries, entry_squares, entries_by_samples;
	struct cyc_block_sums busy, own;
	double unsure_entries; /* it came after a more urgent handler, and may have begun or been resumed */
	double unsure_nested;  /* samples above it that may have lain between two of its runs */
	double unsure_busy;    /* samples in a handler above it, after which it was not seen again */
	double blind; /* its samples at the start of a block, where nothing is known of what lies below */
	bool was_preempted;
	double brief;        /* runs and pauses of a single sample, and runs that met their next request */
	double brief_pauses; /* those of them that may have joined two runs into one */
	double periods, period_sum;
	uint32_t shortest_period, longest_period;

	/* From a comparator's flag. */
	double flag_blocks, flag_reads, flag_read_squares;
	double flags, flag_squares, flags_by_reads, crowded_flags;
};

/* Zero-initialise it, and set the first three. */
struct cyc_runs {
	/* Gets each run and period that lies whole in a block, in samples. */
	void (*single)(void *context, uint32_t exception, enum cyc_irq_series series, uint32_t samples);
	void *context;
	int16_t priorities[CYC_MAX_EXCEPTIONS]; /* lower is more urgent */

	bool shows_nesting; /* the core has RETTOBASE, which ARMv6-M lacks */
	double blocks, samples, sample_squares;
	struct cyc_run_counts counts[CYC_MAX_EXCEPTIONS];
};

void cyc_runs_take(struct cyc_runs *runs, const uint32_t *icsr, size_t count);

/* Reads of the FUNCTION register of a comparator on an entry. The first only clears the flag. */
void cyc_runs_take_flags(struct cyc_run_counts *counts, const uint32_t *functions, size_t count);

/* Entries a sample by those flags; false if they are too few, or too close together. */
bool cyc_runs_flag_rate(const struct cyc_run_counts *counts, struct cyc_interval *rate);

/* Whether the samples alone may miss entries of this exception. */
bool cyc_runs_need_flags(const struct cyc_runs *runs, uint32_t exception);

/* In cycles. A duration is with the exception return. */
struct cyc_run_estimate {
	struct cyc_interval duration, own, period;
	double error; /* of the duration, relative: the part that more samples would lessen */
};

/* False if its runs cannot be counted. */
bool cyc_runs_estimate(const struct cyc_runs *runs, uint32_t exception, const struct cyc_spacing *spacing,
		       struct cyc_run_estimate *estimate);

/* The bounds of a single figure; mean is that of its series, or 0. */
struct cyc_call cyc_runs_figure(enum cyc_irq_series series, uint32_t samples,
				const struct cyc_spacing *spacing, double mean);

#endif
