/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_GATE_DIFF_H
#define CYC_REPORT_GATE_DIFF_H

#include "report/gate/summary.h"
#include "report/page.h"
#include "report/tree/compare.h"

/* What changed between two results. */

enum cyc_change_kind {
	CYC_CHANGE_SAME,    /* within the noise */
	CYC_CHANGE_UNCLEAR, /* over the limit, but within the noise */
	CYC_CHANGE_FASTER,
	CYC_CHANGE_SLOWER,
	CYC_CHANGE_NEW,
	CYC_CHANGE_GONE,
	CYC_CHANGE_UNTIMED, /* the new run was to time it, and neither has a figure */
	CYC_CHANGE_UNLIKE,  /* one is own time and the other elapsed time */
	CYC_CHANGE_DROPPED, /* clearly more of the calls were dropped, and they may be the slow ones */
};

struct cyc_change {
	const char *name;   /* lives as long as the summaries */
	const char *aspect; /* of an interrupt, or NULL */
	bool is_share;      /* of the samples; else mean cycles */
	bool clean_only;    /* interrupted calls were left out */
	double before;
	double after;
	double change; /* relative to before, as is the noise */
	double noise;
	enum cyc_change_kind kind;
	bool fails;
	struct cyc_tree_cause cause; /* where both results have a tree */
};

struct cyc_diff {
	const struct cyc_summary *before;
	const struct cyc_summary *after;
	bool gated;
	double limit; /* relative */

	CYC_ARRAY(struct cyc_change) changes; /* free() the items */
	size_t failures;
};

/* Set the first four fields and zero the rest. Fails if the results have nothing in common. */
int cyc_diff_compare(struct cyc_diff *diff, struct cyc_error *err);

int cyc_diff_write_page(const struct cyc_diff *diff, struct cyc_page *page, struct cyc_error *err);
void cyc_diff_write_json(const struct cyc_diff *diff, FILE *out);

#endif
