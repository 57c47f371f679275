/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_HTML_HTML_H
#define CYC_REPORT_HTML_HTML_H

#include "report/json_writer.h"
#include "report/report.h"

/* A page is the files of web/, which are built into the program, and data as JSON. All that a user, an image
 * or a target named reaches the document through that data, as text nodes. */

enum cyc_html_page {
	CYC_HTML_REPORT,
	CYC_HTML_STATUS, /* may fetch from its own server, and from nowhere else */
};

/* The caller writes the body between these two. */
void cyc_html_begin(FILE *out, enum cyc_html_page page, const char *title);
void cyc_html_end(FILE *out, enum cyc_html_page page);

/* Escaped, for the inside of an element. */
void cyc_html_text(FILE *out, const char *text);

/* What the pictures need beyond the JSON format, as members of an open object. The size of each is bounded,
 * however long the run. */
void cyc_html_charts(struct cyc_json *json, const struct cyc_result *result);
int cyc_html_profile(struct cyc_json *json, const struct cyc_report *report, struct cyc_error *err);

#endif
