/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_TREE_COMPARE_H
#define CYC_REPORT_TREE_COMPARE_H

/* Two trees side by side: the typical call and the slowest, or an old mean and a new one. */

#include "report/phrases.h"
#include "result/tree.h"

struct cyc_tree_row {
	const struct cyc_tree_node *node;           /* one of the next two, for its name */
	const struct cyc_tree_node *before, *after; /* NULL where that tree lacks it */
	bool is_comparable; /* false below a node that is folded in one of the trees */
};

/* Depth first. Siblings are in falling order of their greater figure. free() the items. */
struct cyc_tree_rows {
	struct cyc_tree_row *items;
	size_t count;
	size_t capacity;
};

/* before may be empty. False when memory runs out. */
bool cyc_tree_rows_build(const struct cyc_tree *before, const struct cyc_tree *after,
			 struct cyc_tree_rows *rows);

double cyc_tree_row_growth(const struct cyc_tree_row *row);

/* Where most of the growth of a call comes from. */
struct cyc_tree_cause {
	const struct cyc_tree_node *node; /* NULL if the call has not grown */
	double cycles;                    /* its growth */
	bool is_self;                     /* in its own code, although it has callees */
};

/* Goes down from the root while one callee has most of the growth, and ends at one that is called more
 * often. */
struct cyc_tree_cause cyc_tree_find_cause(const struct cyc_tree *before, const struct cyc_tree *after);

/* "10,009 more cycles in rebuild_table (frame.c:41)" */
struct cyc_phrase cyc_tree_cause_phrase(const struct cyc_tree_cause *cause);

#endif
