/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_FLAME_H
#define CYC_REPORT_FLAME_H

#include "report/rows.h"

/* A flame graph: samples or cycles, added up by the names along each stack. */

struct cyc_flame_node {
	char *name;
	size_t parent; /* an index; the root's is its own, 0 */
	size_t depth;  /* the root's is 0 */
	uint64_t self;
	uint64_t total; /* with all below it */
};

/* Depth first, siblings in order of name. Item 0 is the root, called "all". */
struct cyc_flame {
	struct cyc_flame_node *items;
	size_t count;
	size_t capacity;
};

/* From the result's stacks if it has any. Else from its samples, where a function has only its inlined
 * code below it, and each state is a node such as "[asleep]". With inlined, inlined functions are frames.
 * tree must be released even after a failure. */
int cyc_flame_build(const struct cyc_result *result, bool inlined, struct cyc_flame *tree,
		    struct cyc_error *err);

/* For a result without samples: each timing, callee, core and handler, weighed by all its cycles. */
int cyc_flame_of_timings(const struct cyc_result *result, struct cyc_flame *tree, struct cyc_error *err);
void cyc_flame_release(struct cyc_flame *tree);

#endif
