/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_CORES_H
#define CYC_REPORT_CORES_H

#include "result/result.h"

/* How the cores compare in one timing that was made from readings. A core may have read it several times:
 * its start is then its first, and its time the sum. */

struct cyc_core_time {
	const char *name; /* lives as long as the result */
	uint64_t count;
	uint64_t cycles;
	uint64_t start; /* after the earliest core's */
};

struct cyc_cores {
	struct cyc_core_time *items; /* in natural order of name; free() them */
	size_t count;                /* 0 for a timing without readings */
	size_t capacity;
	size_t slowest; /* indices */
	size_t fastest;
	size_t latest;
	uint64_t spread; /* the slowest core's time less the fastest's */
	uint64_t skew;   /* the latest core's start */
	uint64_t first;  /* the earliest reading */
	uint64_t span;   /* from it to the last */
};

int cyc_cores_build(const struct cyc_result *result, size_t timing, struct cyc_cores *cores,
		    struct cyc_error *err);

#endif
