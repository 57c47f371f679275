/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_ORIGINS_H
#define CYC_REPORT_ORIGINS_H

#include "base/units.h"
#include "report/rows.h"

/* The calls of one timing, split by the function that made them or by the task that they ran in. Only calls
 * that were kept have an origin. */

struct cyc_origin {
	const char *name; /* lives as long as the result, or is NULL: see cyc_origin_name() */
	struct cyc_label spare;
	struct cyc_series series;
};

struct cyc_origins {
	struct cyc_origin *items; /* the one with the longest call first */
	size_t count;             /* 0 unless the view is by caller or by task, and some call has one */
	size_t capacity;
};

static inline const char *cyc_origin_name(const struct cyc_origin *origin)
{
	return origin->name ? origin->name : origin->spare.text;
}

/* NULL where it is unknown. */
const char *cyc_call_caller(const struct cyc_result *result, const struct cyc_call *call,
			    struct cyc_label *spare);
const char *cyc_call_task(const struct cyc_result *result, const struct cyc_call *call);

/* origins must be released even after a failure. */
int cyc_origins_build(const struct cyc_result *result, const struct cyc_timing *timing, enum cyc_view view,
		      struct cyc_origins *origins, struct cyc_error *err);
void cyc_origins_release(struct cyc_origins *origins);

#endif
