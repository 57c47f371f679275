/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_MASKED_H
#define CYC_REPORT_MASKED_H

#include "report/page.h"
#include "report/phrases.h"

/* The places that hold interrupts off; see result/place.h. Text lives as long as the result. */

struct cyc_masked_row {
	const struct cyc_timing *timing;
	struct cyc_stats stats;
	const char *file;   /* NULL if unknown, as are the next two */
	const char *mask;   /* "PRIMASK" */
	const char *helper; /* the function that the place calls to raise it */
	uint32_t line;
	bool shares_line; /* with another place, as when the compiler has made copies */
	bool leads;       /* it has a figure, and no place of its name has a longer one */
};

/* Longest first; those without a figure last. free() the items. */
struct cyc_masked_rows {
	struct cyc_masked_row *items;
	size_t count;
};

int cyc_masked_rows_build(const struct cyc_result *result, struct cyc_masked_rows *rows,
			  struct cyc_error *err);

/* "log.c:40", or the address, or both. */
struct cyc_phrase cyc_masked_where(const struct cyc_masked_row *row);

/* "never_ran" */
const char *cyc_place_name(enum cyc_place place);

/* Why a stretch was dropped, for people. */
const char *cyc_masked_drop_text(enum cyc_drop_cause cause);

/* limit is of the rows in each table; 0 for the usual. */
int cyc_masked_text(struct cyc_page *page, const struct cyc_result *result, size_t limit,
		    struct cyc_error *err);

#endif
