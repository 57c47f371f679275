/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_OPENOCD_HISTOGRAM_H
#define CYC_PROBE_OPENOCD_HISTOGRAM_H

#include "base/error.h"
#include "base/map.h"

/* Samples by address, from the gmon files of OpenOCD's `profile`.
 *
 * Each file counts those of one block of reads of PCSR that fell into a range of addresses. Newer
 * OpenOCD is exact over any range. Version 0.12 has only 128 Ki bins, so it is exact over 256 KiB, and there:
 *  - a survey of all memory finds the areas that hold code, and whether some samples have no address;
 *  - most blocks go to the busiest window of 256 KiB;
 *  - every other window gets one block a round, which stands for as many reads as the busiest has had. */

#define CYC_HISTOGRAM_BLOCK 1024U
#define CYC_HISTOGRAM_LONG_BLOCK 10000U
#define CYC_HISTOGRAM_NO_ADDRESS 0xffffffffU
#define CYC_HISTOGRAM_MAX_WINDOWS 8

struct cyc_address_range {
	uint32_t start, end;
};

/* Zero-initialise it. */
struct cyc_histogram {
	bool takes_long_blocks; /* for the busiest window; the caller may change it between blocks */
	bool has_blanks;        /* a survey has had samples with no address */
	bool wants_survey;      /* samples have fallen outside the busiest window since the last */
	struct cyc_map areas;   /* what the surveys have seen, by area */
	struct cyc_address_range windows[CYC_HISTOGRAM_MAX_WINDOWS]; /* the busiest first */
	size_t window_count;

	/* The round in progress: a survey if one is wanted, the other windows, then the busiest. */
	bool surveys;
	size_t other_windows;
	uint64_t rounds;      /* before this one */
	uint32_t round_reads; /* for the busiest window */
	uint32_t reads;       /* those that are counted in inside */
	struct cyc_map inside, elsewhere;
	int64_t outside; /* samples not yet accounted for; below 0 if the other windows had more than their
			    share */
};

/* The range that the next block is to be counted in. */
struct cyc_address_range cyc_histogram_next(const struct cyc_histogram *histogram);

/* And its number of reads. */
uint32_t cyc_histogram_next_reads(const struct cyc_histogram *histogram);

/* Whether the blocks so far have only prepared the first round. */
bool cyc_histogram_is_preparing(const struct cyc_histogram *histogram);

/* Takes the file of that block, which is empty if no sample was in range, and adds to pcs what is settled.
 * CYC_UNSUPPORTED if it is not such a file, or if code is spread over too many windows. */
int cyc_histogram_take(struct cyc_histogram *histogram, const uint8_t *file, size_t size, struct cyc_map *pcs,
		       struct cyc_error *err);

/* The same for a file that comes as text: its size, then the offset and value of each word that is not 0,
 * each number after a space. It may have been written on Windows. */
int cyc_histogram_take_words(struct cyc_histogram *histogram, const char *text, struct cyc_map *pcs,
			     struct cyc_error *err);

/* Ends the round early, and adds its samples to pcs. */
int cyc_histogram_flush(struct cyc_histogram *histogram, struct cyc_map *pcs, struct cyc_error *err);

void cyc_histogram_release(struct cyc_histogram *histogram);

#endif
