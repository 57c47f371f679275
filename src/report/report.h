/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_REPORT_H
#define CYC_REPORT_REPORT_H

#include "report/gate/budget.h"
#include "report/rows.h"
#include "result/result.h"

#include <stdio.h>

/* A result, and how to show it. Zero is a good value for all but result.
 *
 * Formats build on shared views: rows.h (samples by function, line, task, ...), flame.h (flame graphs),
 * histogram.h, cores.h (readings of several cores) and phrases.h (accuracy and cost, in words). */
struct cyc_report {
	const struct cyc_result *result;
	const struct cyc_budgets *budgets; /* already judged; may be NULL */
	const char *board;                 /* for a range of a daemon's history, else NULL */
	uint64_t ended_ns;                 /* with it: where the range's figures end, since 1970 */
	enum cyc_view by;
	const struct cyc_function *annotate; /* text shows its instructions; JSON and CSV only its rows */
	bool reads_sources;                  /* lines may be quoted from the files that the image names */
	size_t limit;       /* of rows in a table for people; 0 for the format's own choice */
	FILE *csv_rows;     /* CSV: all samples of the variables, written already, in place of those kept */
	bool without_calls; /* JSON: leave out the list of calls */
	bool one_line;      /* JSON */
	bool colour;        /* text: terminal escapes */
	bool unicode;       /* text: block characters */
};

/* One output format. To add one, define it in a file of its own and name it in report.c. */
struct cyc_format {
	const char *name;
	const char *const *endings; /* of file names, with the dot; ends with NULL */
	const char *media_type;
	bool binary; /* not for a terminal */
	/* Fails before it writes anything, with CYC_INVALID, if the result has nothing that the format can
	 * hold. The caller checks out for write errors. */
	int (*write)(const struct cyc_report *report, FILE *out, struct cyc_error *err);
};

/* The failures list the formats. */
int cyc_format_find(const char *name, const struct cyc_format **format, struct cyc_error *err);
int cyc_format_for_path(const char *path, const struct cyc_format **format, struct cyc_error *err);

/* Writes and flushes. After a failed write the status is CYC_SYSTEM, and errno says why. */
int cyc_report_write(const struct cyc_report *report, const struct cyc_format *format, FILE *out,
		     struct cyc_error *err);

#endif
