/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_RESULT_SHARES_H
#define CYC_RESULT_SHARES_H

#include "base/array.h"
#include "base/map.h"

#include <stdbool.h>

/* Samples by key, with enough of their spread between time slices to give each share an honest error.
 * Samples that follow each other closely are not independent, so the binomial error alone is too small. */

/* Sums over slices, where x is the key's samples in a slice and n is all of that slice's. */
struct cyc_spread {
	double xx;
	double xn;
};

/* Zero-initialise it. */
struct cyc_shares {
	struct cyc_map counts;
	CYC_ARRAY(struct cyc_spread) spreads; /* one for each entry of counts */
	uint64_t total;
	uint64_t slices;
	double nn;
};

struct cyc_share {
	uint64_t samples;
	double share; /* 0 to 1 */
	double error; /* half the width of the 95% interval, in the same unit */
};

/* Both return false when memory runs out. The second leaves total, slices and nn to the caller. */
bool cyc_shares_add_slice(struct cyc_shares *shares, const struct cyc_map *slice);
bool cyc_shares_add(struct cyc_shares *shares, uint64_t key, uint64_t samples, struct cyc_spread spread);

/* Leaves it empty. */
void cyc_shares_release(struct cyc_shares *shares);

/* The share of the entry of counts at an index, or of a key. */
struct cyc_share cyc_shares_at(const struct cyc_shares *shares, size_t index);
struct cyc_share cyc_shares_get(const struct cyc_shares *shares, uint64_t key);

/* For independent samples. */
struct cyc_share cyc_share_binomial(uint64_t samples, uint64_t total);

/* Student's t for a two-sided 95% interval. */
double cyc_student_t(uint64_t degrees);

#endif
