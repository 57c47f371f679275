/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_PAGE_H
#define CYC_REPORT_PAGE_H

#include "base/array.h"
#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Headings, sentences and tables for people, laid out for 80 columns or written as Markdown. Whatever is
 * passed in stays text. */

enum cyc_style {
	CYC_STYLE_PLAIN,
	CYC_STYLE_STRONG,
	CYC_STYLE_FAINT,
	CYC_STYLE_GOOD,
	CYC_STYLE_WARNING,
	CYC_STYLE_BAD,
	CYC_STYLE_BAR,
};

struct cyc_cell {
	char *text;
	enum cyc_style style;
};

/* Set the first four fields and zero the rest. */
struct cyc_page {
	FILE *out;
	bool markdown;
	bool colour;
	bool unicode;

	bool begun;
	bool failed; /* memory ran out */
	const char *columns;
	CYC_ARRAY(struct cyc_cell) cells;
};

/* Begins a section: a name, and words about it. */
CYC_PRINTF(3, 4) void cyc_page_heading(struct cyc_page *page, const char *name, const char *format, ...);

/* A paragraph within a section, and one that stands at the margin. */
CYC_PRINTF(3, 4) void cyc_page_text(struct cyc_page *page, enum cyc_style style, const char *format, ...);
CYC_PRINTF(3, 4) void cyc_page_line(struct cyc_page *page, enum cyc_style style, const char *format, ...);

/* An empty line, unless the page is still empty. */
void cyc_page_gap(struct cyc_page *page);

/* columns has 'l' or 'r' for each, to align it. titles are parted by '|'. Cells then follow row by row. A
 * column whose cells are all empty is left out. */
void cyc_page_table(struct cyc_page *page, const char *columns, const char *titles);
CYC_PRINTF(3, 4) void cyc_page_cell(struct cyc_page *page, enum cyc_style style, const char *format, ...);
/* A cell with a solid bar and a shaded one after it; lengths are in characters. */
void cyc_page_bar(struct cyc_page *page, double solid, double shaded);
void cyc_page_table_end(struct cyc_page *page);

/* The sign for an error, as the page can show it. */
const char *cyc_page_plus_minus(const struct cyc_page *page);

/* Reports whether memory ran out on the way. */
int cyc_page_finish(struct cyc_page *page, struct cyc_error *err);

#endif
