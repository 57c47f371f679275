/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_TREE_WRITE_H
#define CYC_REPORT_TREE_WRITE_H

/* Call trees as text and as JSON. Nothing is written where there are none. */

#include "report/json_writer.h"
#include "report/page.h"
#include "result/result.h"

/* limit is the most rows to show, or 0 for the usual number. */
void cyc_tree_text(struct cyc_page *page, const struct cyc_timing *timing, size_t limit);

/* A member of an open object. */
int cyc_trees_json(struct cyc_json *json, const struct cyc_result *result, struct cyc_error *err);

#endif
