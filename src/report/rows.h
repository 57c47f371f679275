/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_ROWS_H
#define CYC_REPORT_ROWS_H

#include "report/lookup.h"

/* The samples of a result as a table. */

enum cyc_view {
	CYC_VIEW_FUNCTION, /* by ELF symbol: inlined code counts towards the function that holds it */
	CYC_VIEW_INLINED,  /* by the innermost function in the source */
	CYC_VIEW_LINE,
	CYC_VIEW_INSTRUCTION,
	CYC_VIEW_TASK,
	CYC_VIEW_STACK,  /* the innermost function of each stack, split by its caller */
	CYC_VIEW_CALLER, /* of timed calls only; they can be split by task too */
	CYC_VIEW_COUNT,
};

const char *cyc_view_name(enum cyc_view view);
int cyc_view_find(const char *name, enum cyc_view *view, struct cyc_error *err);

enum cyc_row_kind {
	CYC_ROW_CODE,
	CYC_ROW_TASK,
	CYC_ROW_HANDLER, /* in the view by task */
	CYC_ROW_STATE,   /* asleep, halted or unreadable */
};

/* name belongs to the rows; other text lives as long as the image. */
struct cyc_row {
	enum cyc_row_kind kind;
	/* "crc32", "crc.c:17", "crc32+0x1a"; "0x1fff0100" outside any function. */
	char *name;
	/* The function that holds the code, or the caller in the view by stack. NULL if there is none, or if
	 * the row has code from several. */
	const struct cyc_function *function;
	const char *file; /* by line and instruction, where the image tells */
	uint32_t line;
	uint32_t address; /* the function's, or the row's lowest */
	struct cyc_share share;
};

/* Most samples first; ties go by name. */
struct cyc_rows {
	struct cyc_row *items;
	size_t count;
	size_t capacity;
};

struct cyc_rows_request {
	enum cyc_view view;
	const struct cyc_function *within; /* only this function's samples; not by task or stack */
	bool with_states;                  /* a row for each state that has samples; the same */
};

/* Shares are of all samples (by task or stack: of all that have one). Below a function, errors are the
 * binomial ones, widened as much as the function's own. rows must be released even after a failure. */
int cyc_rows_build(const struct cyc_result *result, const struct cyc_rows_request *request,
		   struct cyc_rows *rows, struct cyc_error *err);
void cyc_rows_release(struct cyc_rows *rows);

/* Whether the view is by caller or by task, and some call of the timing has one. */
bool cyc_view_splits_calls(const struct cyc_timing *timing, enum cyc_view view);

/* Fails, naming the cause, if the result cannot give this view. */
int cyc_view_check(const struct cyc_result *result, enum cyc_view view, struct cyc_error *err);

#endif
