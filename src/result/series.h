/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_RESULT_SERIES_H
#define CYC_RESULT_SERIES_H

#include "base/array.h"
#include "result/event.h"

/* A series is the figures of one timing, or of one aspect of an interrupt, in cycles. Its count, extremes,
 * mean and deviation are always true. Quantiles are true while every call is kept; after that they come
 * from buckets, are within CYC_SERIES_PRECISION, and say so. */

#define CYC_SERIES_PRECISION 0.004

enum cyc_group {
	CYC_GROUP_CLEAN,
	CYC_GROUP_INTERRUPTED,
	CYC_GROUP_ALL, /* in questions only */
};

/* Which of a call's three numbers. */
enum cyc_side {
	CYC_SIDE_BEST,
	CYC_SIDE_LOW,
	CYC_SIDE_HIGH,
	CYC_SIDE_COUNT,
};

struct cyc_extent {
	uint64_t min;
	uint64_t max;
	double sum;
};

/* What is known of a group of calls without keeping them. Tallies add up. */
struct cyc_tally {
	uint64_t count;
	struct cyc_extent sides[CYC_SIDE_COUNT];
	double squares;         /* of the distances from the mean */
	uint64_t widest;        /* the largest distance from a call's low to its high */
	struct cyc_map buckets; /* calls by cyc_bucket_floor() of their cycles */
};

struct cyc_kept_call {
	uint64_t at_ns;
	struct cyc_call call;
};

/* Zero-initialise it. */
struct cyc_series {
	struct cyc_tally groups[CYC_GROUP_ALL];
	CYC_ARRAY(struct cyc_kept_call) kept; /* in order of arrival */
	struct cyc_estimate estimate;         /* if it has runs, the mean comes from here */
};

/* When count is 0, so is all but an estimated mean. */
struct cyc_stats {
	uint64_t count;
	uint64_t min;
	uint64_t median; /* by nearest rank, as p99: always the figure of some call */
	uint64_t p99;
	uint64_t max;
	double mean;
	double stddev; /* of these calls: divided by count */
	uint64_t low;  /* no call was shorter */
	uint64_t high; /* no call was longer */
	uint64_t widest;
	bool exact;       /* every call's bounds are equal */
	bool approximate; /* median and p99 come from buckets */
};

/* These three return false when memory runs out. */
bool cyc_series_count(struct cyc_series *series, const struct cyc_call *call);
bool cyc_series_keep(struct cyc_series *series, uint64_t at_ns, const struct cyc_call *call);
bool cyc_tally_merge(struct cyc_tally *tally, const struct cyc_tally *other);

/* Leaves an empty series. */
void cyc_series_release(struct cyc_series *series);

uint64_t cyc_series_size(const struct cyc_series *series, enum cyc_group group);

/* True while kept holds every call. */
bool cyc_series_is_whole(const struct cyc_series *series);

struct cyc_stats cyc_series_stats(const struct cyc_series *series, enum cyc_group group);

void cyc_series_add_estimate(struct cyc_series *series, const struct cyc_estimate *estimate);

static inline bool cyc_series_is_estimated(const struct cyc_series *series)
{
	return series->estimate.runs.best > 0;
}

/* Of one side; 0 without any figure. */
double cyc_series_mean(const struct cyc_series *series, enum cyc_group group, enum cyc_side side);

/* The extremes and the sum of one side. */
struct cyc_extent cyc_series_extent(const struct cyc_series *series, enum cyc_group group,
				    enum cyc_side side);

/* By nearest rank; share is above 0 and at most 1. The true quantile lies between those of the low and the
 * high side, even when the series is not whole. */
uint64_t cyc_series_quantile(const struct cyc_series *series, enum cyc_group group, enum cyc_side side,
			     double share);

/* The least and the greatest figure that share a bucket with this one. */
uint64_t cyc_bucket_floor(uint64_t cycles);
uint64_t cyc_bucket_ceiling(uint64_t cycles);

#endif
