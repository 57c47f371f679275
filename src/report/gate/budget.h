/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_GATE_BUDGET_H
#define CYC_REPORT_GATE_BUDGET_H

#include "report/phrases.h"

/* All but the first fail. */
enum cyc_verdict {
	CYC_VERDICT_MET,
	CYC_VERDICT_OVER,
	CYC_VERDICT_UNDECIDED, /* the bounds, or the calls that were dropped, leave it open */
	CYC_VERDICT_UNMEASURED,
};

enum cyc_statistic {
	CYC_STAT_MIN,
	CYC_STAT_MEAN,
	CYC_STAT_MAX,
	CYC_STAT_QUANTILE,
	CYC_STAT_SHARE,
};

/* NAME:STAT<=LIMIT */
struct cyc_budget {
	char *text; /* tidied */
	char *name;
	enum cyc_statistic statistic;
	double quantile;
	enum cyc_group group;
	bool names_series; /* so it is an interrupt's */
	enum cyc_irq_series series;
	bool in_time;
	uint64_t limit; /* cycles or nanoseconds */
	double share;

	enum cyc_verdict verdict;
	struct cyc_phrase finding; /* "1,260 cycles (7.5 us)" */
};

/* Zero-initialise it. */
struct cyc_budgets {
	struct cyc_budget *items;
	size_t count;
	size_t capacity;
};

int cyc_budgets_add(struct cyc_budgets *budgets, const char *text, struct cyc_error *err);

/* A limit alone: cycles, or with in_time nanoseconds. */
int cyc_budget_parse_limit(const char *text, uint64_t *limit, bool *in_time, struct cyc_error *err);

/* One budget a line; '#' begins a comment. A file without any is an error. */
int cyc_budgets_read(struct cyc_budgets *budgets, const char *path, struct cyc_error *err);
void cyc_budgets_release(struct cyc_budgets *budgets);

/* Fills each verdict and finding. */
void cyc_budgets_judge(struct cyc_budgets *budgets, const struct cyc_result *result);

/* Makes a judged budget undecided, and adds why to its finding. */
void cyc_budget_leave_undecided(struct cyc_budget *budget, const char *why);

size_t cyc_budgets_failed(const struct cyc_budgets *budgets);

/* Whether a call that was dropped for this cause may have been longer than all that were timed. */
bool cyc_drop_may_hide_worst(enum cyc_drop_cause cause);

const char *cyc_verdict_name(enum cyc_verdict verdict);

#endif
