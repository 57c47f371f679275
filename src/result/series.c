/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "result/series.h"

#include <math.h>
#include <stdlib.h>

/* A bucket keeps the leading 8 bits, so its middle is within 1/256 of all that it holds. */
#define BUCKET_LIMIT 256

static uint64_t bucket_mask(uint64_t cycles)
{
	uint64_t mask = 0;

	for (; cycles >= BUCKET_LIMIT; cycles >>= 1)
		mask = mask << 1 | 1;
	return mask;
}

uint64_t cyc_bucket_floor(uint64_t cycles)
{
	return cycles & ~bucket_mask(cycles);
}

uint64_t cyc_bucket_ceiling(uint64_t cycles)
{
	return cycles | bucket_mask(cycles);
}

static uint64_t side_of(const struct cyc_call *call, enum cyc_side side)
{
	if (side == CYC_SIDE_BEST)
		return call->cycles;
	return side == CYC_SIDE_LOW ? call->low : call->high;
}

static double mean_of(const struct cyc_tally *tally)
{
	return tally->sides[CYC_SIDE_BEST].sum / (double)tally->count;
}

/* All but the buckets. The squares add up by Chan's formula, which loses nothing to cancellation. */
static void add_moments(struct cyc_tally *tally, const struct cyc_tally *other)
{
	if (!other->count)
		return;
	if (tally->count) {
		const double gap = mean_of(other) - mean_of(tally);
		const double ours = (double)tally->count;
		const double theirs = (double)other->count;

		tally->squares += gap * gap * ours * theirs / (ours + theirs);
	}
	for (size_t side = 0; side < CYC_SIDE_COUNT; side++) {
		struct cyc_extent *to = &tally->sides[side];
		const struct cyc_extent *from = &other->sides[side];

		to->min = tally->count ? CYC_MIN(to->min, from->min) : from->min;
		to->max = CYC_MAX(to->max, from->max);
		to->sum += from->sum;
	}
	tally->squares += other->squares;
	tally->widest = CYC_MAX(tally->widest, other->widest);
	tally->count += other->count;
}

bool cyc_tally_merge(struct cyc_tally *tally, const struct cyc_tally *other)
{
	if (!cyc_map_merge(&tally->buckets, &other->buckets))
		return false;
	add_moments(tally, other);
	return true;
}

bool cyc_series_count(struct cyc_series *series, const struct cyc_call *call)
{
	struct cyc_count bucket = { cyc_bucket_floor(call->cycles), 1 };
	struct cyc_tally one = {
		.count = 1,
		.widest = call->high - call->low,
		.buckets = { .entries = &bucket, .size = 1 },
	};

	for (enum cyc_side side = 0; side < CYC_SIDE_COUNT; side++) {
		const uint64_t value = side_of(call, side);

		one.sides[side] = (struct cyc_extent){ value, value, (double)value };
	}
	return cyc_tally_merge(&series->groups[call->interrupted], &one);
}

bool cyc_series_keep(struct cyc_series *series, uint64_t at_ns, const struct cyc_call *call)
{
	struct cyc_kept_call *kept = cyc_array_push(&series->kept);

	if (kept)
		*kept = (struct cyc_kept_call){ at_ns, *call };
	return kept;
}

void cyc_series_release(struct cyc_series *series)
{
	for (size_t group = 0; group < CYC_GROUP_ALL; group++)
		cyc_map_release(&series->groups[group].buckets);
	free(series->kept.items);
	*series = (struct cyc_series){ 0 };
}

static bool includes(enum cyc_group group, size_t member)
{
	return group == CYC_GROUP_ALL || group == member;
}

/* Without buckets. */
static struct cyc_tally tally_of(const struct cyc_series *series, enum cyc_group group)
{
	struct cyc_tally tally = { 0 };

	for (size_t member = 0; member < CYC_GROUP_ALL; member++)
		if (includes(group, member))
			add_moments(&tally, &series->groups[member]);
	return tally;
}

uint64_t cyc_series_size(const struct cyc_series *series, enum cyc_group group)
{
	return tally_of(series, group).count;
}

bool cyc_series_is_whole(const struct cyc_series *series)
{
	return series->kept.count == cyc_series_size(series, CYC_GROUP_ALL);
}

struct cyc_extent cyc_series_extent(const struct cyc_series *series, enum cyc_group group, enum cyc_side side)
{
	return tally_of(series, group).sides[side];
}

static uint64_t calls_up_to(const struct cyc_series *series, enum cyc_group group, enum cyc_side side,
			    uint64_t limit)
{
	uint64_t count = 0;

	if (cyc_series_is_whole(series)) {
		for (size_t i = 0; i < series->kept.count; i++) {
			const struct cyc_call *call = &series->kept.items[i].call;

			count += includes(group, call->interrupted) && side_of(call, side) <= limit;
		}
		return count;
	}
	for (size_t member = 0; member < CYC_GROUP_ALL; member++) {
		const struct cyc_map *buckets = &series->groups[member].buckets;

		for (size_t i = 0; includes(group, member) && i < buckets->size; i++)
			count += buckets->entries[i].key <= limit ? buckets->entries[i].count : 0;
	}
	return count;
}

/* Bisects on the value, which needs no sorted copy and so cannot fail. */
static uint64_t value_of_rank(const struct cyc_series *series, enum cyc_group group, enum cyc_side side,
			      uint64_t rank)
{
	const struct cyc_extent extent = cyc_series_extent(series, group, side);
	uint64_t low = extent.min;
	uint64_t high = extent.max;

	while (low < high) {
		const uint64_t middle = low + (high - low) / 2;

		if (calls_up_to(series, group, side, middle) >= rank)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

uint64_t cyc_series_quantile(const struct cyc_series *series, enum cyc_group group, enum cyc_side side,
			     double share)
{
	const struct cyc_tally tally = tally_of(series, group);
	/* 0.07 * 100 is a hair above 7, and must not round up to 8. */
	const uint64_t rank = (uint64_t)ceil(share * (double)tally.count * (1 - 1e-14));

	if (rank >= tally.count)
		return tally.sides[side].max;
	if (cyc_series_is_whole(series))
		return value_of_rank(series, group, side, rank);

	const uint64_t inside = value_of_rank(series, group, CYC_SIDE_BEST, rank);
	const uint64_t least = cyc_bucket_floor(inside);
	const uint64_t most = cyc_bucket_ceiling(inside);
	uint64_t value = least + (most - least) / 2;

	if (side == CYC_SIDE_LOW)
		value = least - CYC_MIN(least, tally.widest);
	if (side == CYC_SIDE_HIGH)
		value = most + CYC_MIN(UINT64_MAX - most, tally.widest);
	return CYC_MIN(CYC_MAX(value, tally.sides[side].min), tally.sides[side].max);
}

/* Errors add up in full, since much of them is the same in every stretch. */
void cyc_series_add_estimate(struct cyc_series *series, const struct cyc_estimate *estimate)
{
	struct cyc_estimate *sum = &series->estimate;
	const double weight = estimate->runs.best / (sum->runs.best + estimate->runs.best);

	sum->mean.best += weight * (estimate->mean.best - sum->mean.best);
	sum->mean.low += weight * (estimate->mean.low - sum->mean.low);
	sum->mean.high += weight * (estimate->mean.high - sum->mean.high);
	sum->mean.low = CYC_MIN(sum->mean.low, sum->mean.best);
	sum->mean.high = CYC_MAX(sum->mean.high, sum->mean.best);
	sum->runs.best += estimate->runs.best;
	sum->runs.low += estimate->runs.low;
	sum->runs.high += estimate->runs.high;
}

double cyc_series_mean(const struct cyc_series *series, enum cyc_group group, enum cyc_side side)
{
	const struct cyc_interval *mean = &series->estimate.mean;
	const struct cyc_tally tally = tally_of(series, group);
	const struct cyc_extent *extent = &tally.sides[side];

	if (cyc_series_is_estimated(series) && group != CYC_GROUP_INTERRUPTED)
		return side == CYC_SIDE_BEST ? mean->best : side == CYC_SIDE_LOW ? mean->low : mean->high;
	if (!tally.count)
		return 0;
	return extent->min == extent->max ? (double)extent->min : extent->sum / (double)tally.count;
}

struct cyc_stats cyc_series_stats(const struct cyc_series *series, enum cyc_group group)
{
	const struct cyc_tally tally = tally_of(series, group);
	const struct cyc_extent *best = &tally.sides[CYC_SIDE_BEST];

	if (!tally.count)
		return (struct cyc_stats){ .mean = cyc_series_mean(series, group, CYC_SIDE_BEST) };
	return (struct cyc_stats){
		.count = tally.count,
		.min = best->min,
		.median = cyc_series_quantile(series, group, CYC_SIDE_BEST, 0.5),
		.p99 = cyc_series_quantile(series, group, CYC_SIDE_BEST, 0.99),
		.max = best->max,
		.mean = cyc_series_mean(series, group, CYC_SIDE_BEST),
		.stddev = best->min == best->max ? 0 : sqrt(tally.squares / (double)tally.count),
		.low = tally.sides[CYC_SIDE_LOW].min,
		.high = tally.sides[CYC_SIDE_HIGH].max,
		.widest = tally.widest,
		.exact = tally.widest == 0,
		.approximate = !cyc_series_is_whole(series) && best->min != best->max,
	};
}
