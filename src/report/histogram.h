/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_HISTOGRAM_H
#define CYC_REPORT_HISTOGRAM_H

#include "result/series.h"

#define CYC_HISTOGRAM_MAX 64

struct cyc_bin {
	uint64_t low; /* cycles; both ends are inside */
	uint64_t high;
	uint64_t counts[CYC_GROUP_ALL]; /* clean and interrupted calls */
};

enum cyc_scale {
	CYC_SCALE_VALUES, /* so few figures occur that each has a bin */
	CYC_SCALE_LINEAR,
	CYC_SCALE_LOGARITHMIC,
};

struct cyc_histogram {
	enum cyc_scale scale;
	struct cyc_bin bins[CYC_HISTOGRAM_MAX]; /* rising; some may be empty */
	size_t count;
	uint64_t fullest; /* the calls in the fullest bin */
};

/* With at most so many bins, from 1 to CYC_HISTOGRAM_MAX; none for an empty series. */
void cyc_histogram_build(const struct cyc_series *series, size_t bins, struct cyc_histogram *histogram);

#endif
