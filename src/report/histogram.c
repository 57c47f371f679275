/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/histogram.h"

#include <math.h>
#include <string.h>

/* From this ratio of max to min, even bins would put nearly everything into the first. */
#define LOGARITHMIC_FROM 30

static bool split_by_value(const struct cyc_series *series, size_t bins, struct cyc_histogram *histogram)
{
	struct cyc_bin *all = histogram->bins;

	for (size_t i = 0; i < series->kept.count; i++) {
		const uint64_t cycles = series->kept.items[i].call.cycles;
		size_t at = 0;

		while (at < histogram->count && all[at].low < cycles)
			at++;
		if (at < histogram->count && all[at].low == cycles)
			continue;
		if (histogram->count == bins)
			return false;
		memmove(&all[at + 1], &all[at], (histogram->count++ - at) * sizeof(*all));
		all[at] = (struct cyc_bin){ .low = cycles, .high = cycles };
	}
	return true;
}

static void split_range(const struct cyc_extent *extent, size_t bins, struct cyc_histogram *histogram)
{
	const double first = (double)CYC_MAX(extent->min, 1);
	const double ratio = (double)extent->max / first;
	const uint64_t reach = (extent->max - extent->min) / bins;

	histogram->scale = ratio >= LOGARITHMIC_FROM ? CYC_SCALE_LOGARITHMIC : CYC_SCALE_LINEAR;
	histogram->count = 0;
	for (uint64_t low = extent->min;;) {
		const size_t i = histogram->count++;
		uint64_t high = low + CYC_MIN(reach, extent->max - low);

		if (i + 1 == bins)
			high = extent->max;
		else if (histogram->scale == CYC_SCALE_LOGARITHMIC)
			high = CYC_MAX(low, (uint64_t)(first * pow(ratio, (double)(i + 1) / (double)bins)));
		histogram->bins[i] = (struct cyc_bin){ .low = low, .high = CYC_MIN(high, extent->max) };
		if (high >= extent->max)
			return;
		low = high + 1;
	}
}

static void count(struct cyc_histogram *histogram, uint64_t cycles, size_t group, uint64_t calls)
{
	struct cyc_bin *bin = histogram->bins;

	while (bin + 1 < histogram->bins + histogram->count && bin->high < cycles)
		bin++;
	bin->counts[group] += calls;
	histogram->fullest = CYC_MAX(histogram->fullest,
				     bin->counts[CYC_GROUP_CLEAN] + bin->counts[CYC_GROUP_INTERRUPTED]);
}

void cyc_histogram_build(const struct cyc_series *series, size_t bins, struct cyc_histogram *histogram)
{
	const struct cyc_extent extent = cyc_series_extent(series, CYC_GROUP_ALL, CYC_SIDE_BEST);
	const bool whole = cyc_series_is_whole(series);

	*histogram = (struct cyc_histogram){ .scale = CYC_SCALE_VALUES };
	if (!whole || !split_by_value(series, bins, histogram))
		split_range(&extent, bins, histogram);
	for (size_t i = 0; whole && i < series->kept.count; i++)
		count(histogram, series->kept.items[i].call.cycles, series->kept.items[i].call.interrupted,
		      1);
	for (size_t group = 0; !whole && group < CYC_GROUP_ALL; group++) {
		const struct cyc_map *buckets = &series->groups[group].buckets;

		for (size_t i = 0; i < buckets->size; i++) {
			const uint64_t low = buckets->entries[i].key;

			count(histogram, low + (cyc_bucket_ceiling(low) - low) / 2, group,
			      buckets->entries[i].count);
		}
	}
}
