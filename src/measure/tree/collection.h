/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_TREE_COLLECTION_H
#define CYC_MEASURE_TREE_COLLECTION_H

/* The trees of many calls, from which the typical, the slowest and the mean are made. */

#include "result/tree.h"

/* Calls of one length; the first stands for all. */
struct cyc_tree_group {
	struct cyc_tree tree;
	uint64_t calls;
};

/* Set the first, and zero the rest. */
struct cyc_tree_collection {
	/* Nodes and segments to keep. Past that, the two groups that are closest in length become one, so the
	 * typical call is only near the median. */
	size_t room;
	size_t used;
	CYC_ARRAY(struct cyc_tree_group) groups; /* in order of length */
	struct cyc_tree sum;
	uint64_t calls;
};

/* Both return false when memory runs out. The first takes the tree, and the second needs a call. */
bool cyc_tree_collection_add(struct cyc_tree_collection *collection, struct cyc_tree *tree);
bool cyc_tree_collection_sum_up(const struct cyc_tree_collection *collection, struct cyc_trees *trees);

void cyc_tree_collection_release(struct cyc_tree_collection *collection);

#endif
