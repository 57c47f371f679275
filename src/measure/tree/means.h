/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_TREE_MEANS_H
#define CYC_MEASURE_TREE_MEANS_H

/* Samples of the PC into a handler's mean cycles a run, by function. It touches no target.
 *
 * A function that only the handler reaches costs its share of the samples, times the cycles from one run to
 * the next. The functions that other code calls too divide what is left of the handler's mean. */

#include "image/code/reach.h"
#include "result/event.h"
#include "result/shares.h"

/* Set the first three, and zero the rest. */
struct cyc_means {
	struct cyc_image *image;
	const struct cyc_function *handler;
	const enum cyc_use *uses; /* by function */

	struct cyc_tree names;            /* the handler, its functions, and what is inlined in each */
	struct cyc_map node_numbers;      /* by address: its node, plus 1 */
	struct cyc_map node_uses;         /* by the node of a function */
	struct cyc_shares selves, totals; /* by node; totals have the samples of the children too */
};

/* Both return false when memory runs out. samples are all of the slice, those without an address too. */
bool cyc_means_take_slice(struct cyc_means *means, const struct cyc_map *pcs, uint64_t samples);

/* period is from one run to the next, and own is a run without nested handlers. Release the tree. */
bool cyc_means_make_tree(const struct cyc_means *means, struct cyc_interval period, struct cyc_interval own,
			 struct cyc_tree *tree);

void cyc_means_release(struct cyc_means *means);

#endif
