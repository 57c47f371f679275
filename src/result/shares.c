/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "result/shares.h"

#include <math.h>
#include <stdlib.h>

#define NORMAL_95 1.96

bool cyc_shares_add(struct cyc_shares *shares, uint64_t key, uint64_t samples, struct cyc_spread spread)
{
	/* One spare, so that no key is ever without its spread. */
	if (shares->spreads.count == shares->counts.size && !cyc_array_push(&shares->spreads))
		return false;

	uint64_t *count = cyc_map_at(&shares->counts, key);

	if (!count)
		return false;

	struct cyc_spread *sums = &shares->spreads.items[cyc_map_index(&shares->counts, count)];

	*count += samples;
	sums->xx += spread.xx;
	sums->xn += spread.xn;
	return true;
}

bool cyc_shares_add_slice(struct cyc_shares *shares, const struct cyc_map *slice)
{
	uint64_t total = 0;

	for (size_t i = 0; i < slice->size; i++)
		total += slice->entries[i].count;

	const double n = (double)total;

	for (size_t i = 0; i < slice->size; i++) {
		const struct cyc_count *entry = &slice->entries[i];
		const double x = (double)entry->count;

		if (entry->count &&
		    !cyc_shares_add(shares, entry->key, entry->count, (struct cyc_spread){ x * x, x * n }))
			return false;
	}
	shares->total += total;
	shares->slices += total > 0;
	shares->nn += n * n;
	return true;
}

void cyc_shares_release(struct cyc_shares *shares)
{
	cyc_map_release(&shares->counts);
	free(shares->spreads.items);
	*shares = (struct cyc_shares){ 0 };
}

double cyc_student_t(uint64_t degrees)
{
	static const double few[] = { 12.706, 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306 };
	const double n = (double)degrees;

	/* Past the table, the first terms of the Cornish-Fisher expansion. */
	return degrees < CYC_COUNT(few) ? few[degrees] : NORMAL_95 + 2.372 / n + 2.823 / (n * n);
}

struct cyc_share cyc_share_binomial(uint64_t samples, uint64_t total)
{
	if (!total)
		return (struct cyc_share){ 0 };

	const double n = (double)total;
	const double p = (double)samples / n;

	/* Near 0 and 1 the normal form collapses; the rule of three does not. */
	return (struct cyc_share){ samples, p, fmin(1, fmax(NORMAL_95 * sqrt(p * (1 - p) / n), 3 / n)) };
}

struct cyc_share cyc_shares_at(const struct cyc_shares *shares, size_t index)
{
	struct cyc_share share = cyc_share_binomial(shares->counts.entries[index].count, shares->total);

	if (shares->slices < 2 || !shares->total)
		return share;

	/* The variance of a ratio estimator, with slices as clusters. */
	const struct cyc_spread *sums = &shares->spreads.items[index];
	const double p = share.share;
	const double k = (double)shares->slices;
	const double residuals = fmax(0, sums->xx - 2 * p * sums->xn + p * p * shares->nn);
	const double deviation = sqrt(residuals * k / (k - 1)) / (double)shares->total;

	share.error = fmin(1, fmax(share.error, cyc_student_t(shares->slices - 1) * deviation));
	return share;
}

struct cyc_share cyc_shares_get(const struct cyc_shares *shares, uint64_t key)
{
	const size_t index = cyc_map_find(&shares->counts, key);

	return index < shares->counts.size ? cyc_shares_at(shares, index)
					   : cyc_share_binomial(0, shares->total);
}
