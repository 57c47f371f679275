/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_GATE_SUMMARY_H
#define CYC_REPORT_GATE_SUMMARY_H

#include "result/result.h"

/* The figures of a result that diff compares. A summary is made from the result model, or from a JSON
 * result that a user kept as a baseline. It owns its text. */

/* The mean of a group of calls, in cycles. All is 0 for a group without calls. */
struct cyc_summary_mean {
	double count;
	double mean;
	double stddev;
	double slack; /* how far the method's bounds may move the mean */
};

struct cyc_summary_core {
	char *name;
	double count;
	double cycles;
};

/* Which of a row's calls are own time, without interrupts and other tasks. */
enum cyc_own_calls {
	CYC_OWN_NONE,
	CYC_OWN_CLEAN, /* the halt method knows which calls no interrupt hit */
	CYC_OWN_ALL,
};

/* A timing, one series of an interrupt, or a function of a profile. */
struct cyc_summary_row {
	char *name;
	const char *aspect; /* the name of an interrupt's series, else NULL */
	struct cyc_summary_mean groups[CYC_GROUP_ALL + 1];
	enum cyc_own_calls own;
	CYC_ARRAY(struct cyc_summary_core) cores;
	bool untimed;   /* no figure at all; of an interrupt's rows, only the first says so */
	bool has_drops; /* of an interrupt */
	uint64_t drops[CYC_DROP_CAUSE_COUNT]; /* of a timing */
	struct cyc_tree tree;                 /* of a timing: its mean call, or empty */
	struct cyc_share share;               /* of a function */
};

struct cyc_summary_rows {
	struct cyc_summary_row *items;
	size_t count;
	size_t capacity;
};

struct cyc_summary {
	char *label;     /* may be NULL */
	double clock_hz; /* 0 if unknown */
	bool incomplete;
	struct cyc_summary_rows timings;
	struct cyc_summary_rows irqs; /* every series of each interrupt, also the empty ones */
	bool has_profile;
	struct cyc_summary_rows functions;
	struct cyc_share states[CYC_SAMPLE_STATE_COUNT];
};

/* summary must be released even after a failure. */
int cyc_summary_of_result(const struct cyc_result *result, struct cyc_summary *summary,
			  struct cyc_error *err);
void cyc_summary_release(struct cyc_summary *summary);

/* Both copy name, and return NULL or false when memory runs out. */
struct cyc_summary_row *cyc_summary_add_row(struct cyc_summary_rows *rows, const char *name);
bool cyc_summary_add_core(struct cyc_summary_row *row, const char *name, double count, double cycles);

/* summary_file.c: from a recording or a JSON result, told apart by content. summary must be released even
 * after a failure. */
int cyc_summary_read(const char *path, struct cyc_summary *summary, struct cyc_error *err);

#endif
