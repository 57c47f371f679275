/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_RESULT_TREE_H
#define CYC_RESULT_TREE_H

/* Where the cycles of a call went. Calls of one function under one parent are one node. */

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

/* Levels below the root. jq reads JSON that is nested little deeper than this makes it. */
#define CYC_TREE_MAX_DEPTH 64
#define CYC_TREE_MAX_NODES 20000
#define CYC_NO_NODE UINT32_MAX

struct cyc_tree_node {
	const char *name;
	const char *file; /* NULL if unknown */
	uint32_t line;
	bool inlined;
	bool folded;  /* its callees were not followed, and are in self */
	bool shared;  /* other code calls it too, and samples cannot tell whose they are */
	double calls; /* 0 from sampling */
	double self;
	double error; /* of cycles, from sampling: half the width of the 95% interval */

	/* The tree keeps these. */
	double cycles; /* self, and the cycles of the children */
	char *own_name, *own_file;
	uint32_t depth, parent, first_child, next_sibling;
};

/* A stretch of one call in which the core ran one node's own code. */
struct cyc_tree_segment {
	uint32_t node;
	uint64_t cycles;
};

/* Zero-initialise it. It owns its text. Node 0 is the root, and a parent comes before its children. */
struct cyc_tree {
	CYC_ARRAY(struct cyc_tree_node) nodes;
	CYC_ARRAY(struct cyc_tree_segment) segments; /* in order of time; only of a single call */
};

/* The child of that name, or CYC_NO_NODE. The root is the child of CYC_NO_NODE, whatever its name. */
uint32_t cyc_tree_find(const struct cyc_tree *tree, uint32_t parent, const char *name);

/* Adds the figures of node to the child of that name, which is made if it is new. Past the limits the parent
 * is folded, and takes its place. CYC_NO_NODE when memory runs out. */
uint32_t cyc_tree_add_node(struct cyc_tree *tree, uint32_t parent, const struct cyc_tree_node *node);

void cyc_tree_add_self(struct cyc_tree *tree, uint32_t node, double cycles);

/* These three return false when memory runs out. A segment leaves the node's figures alone. The others leave
 * out what lies below a folded node of from, and only a copy has the segments. */
bool cyc_tree_add_segment(struct cyc_tree *tree, uint32_t node, uint64_t cycles);
bool cyc_tree_add(struct cyc_tree *tree, const struct cyc_tree *from, double weight);
bool cyc_tree_copy(struct cyc_tree *tree, const struct cyc_tree *from);

/* Leaves it empty. */
void cyc_tree_release(struct cyc_tree *tree);

/* Recordings hold these. */
enum cyc_tree_view {
	CYC_TREE_TYPICAL, /* the call of median length */
	CYC_TREE_SLOWEST,
	CYC_TREE_MEAN,
	CYC_TREE_VIEWS,
};

const char *cyc_tree_view_name(enum cyc_tree_view view);

/* The trees of one timing. From sampling there is only the mean. */
struct cyc_trees {
	uint64_t count; /* of calls */
	struct cyc_tree views[CYC_TREE_VIEWS];
};

static inline bool cyc_trees_exist(const struct cyc_trees *trees)
{
	return trees->views[CYC_TREE_MEAN].nodes.count;
}

static inline bool cyc_trees_are_sampled(const struct cyc_trees *trees)
{
	return !trees->views[CYC_TREE_TYPICAL].nodes.count || !trees->views[CYC_TREE_SLOWEST].nodes.count;
}

/* False when memory runs out. */
bool cyc_trees_replace(struct cyc_trees *trees, const struct cyc_trees *from);
void cyc_trees_release(struct cyc_trees *trees);

/* The trees of all calls so far. It replaces any earlier one. */
struct cyc_trees_event {
	uint32_t id; /* of the timing */
	const struct cyc_trees *trees;
};

#endif
