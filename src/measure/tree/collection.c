/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/tree/collection.h"

#include <stdlib.h>
#include <string.h>

static double length_of(const struct cyc_tree *tree)
{
	return tree->nodes.items[0].cycles;
}

static size_t size_of(const struct cyc_tree *tree)
{
	return tree->nodes.count + tree->segments.count;
}

/* The longer of the two stays, so the slowest call always does. */
static void join_closest(struct cyc_tree_collection *collection)
{
	struct cyc_tree_group *groups = collection->groups.items;
	size_t closest = 0;

	for (size_t i = 1; i + 1 < collection->groups.count; i++)
		if (length_of(&groups[i + 1].tree) - length_of(&groups[i].tree) <
		    length_of(&groups[closest + 1].tree) - length_of(&groups[closest].tree))
			closest = i;
	groups[closest + 1].calls += groups[closest].calls;
	collection->used -= size_of(&groups[closest].tree);
	cyc_tree_release(&groups[closest].tree);
	memmove(&groups[closest], &groups[closest + 1],
		(--collection->groups.count - closest) * sizeof(*groups));
}

bool cyc_tree_collection_add(struct cyc_tree_collection *collection, struct cyc_tree *tree)
{
	const size_t count = collection->groups.count;
	size_t place = 0;

	while (place < count && length_of(&collection->groups.items[place].tree) < length_of(tree))
		place++;

	const bool is_new =
		place == count || length_of(&collection->groups.items[place].tree) > length_of(tree);
	const bool fine =
		cyc_tree_add(&collection->sum, tree, 1) && (!is_new || cyc_array_push(&collection->groups));

	if (!fine || !is_new)
		cyc_tree_release(tree);
	if (!fine)
		return false;

	struct cyc_tree_group *group = &collection->groups.items[place];

	if (is_new) {
		memmove(group + 1, group, (count - place) * sizeof(*group));
		*group = (struct cyc_tree_group){ .tree = *tree };
		collection->used += size_of(tree);
	}
	group->calls++;
	collection->calls++;
	while (collection->used > collection->room && collection->groups.count > 2)
		join_closest(collection);
	return true;
}

bool cyc_tree_collection_sum_up(const struct cyc_tree_collection *collection, struct cyc_trees *trees)
{
	const struct cyc_tree_group *groups = collection->groups.items;
	const struct cyc_tree_group *median = groups;

	for (uint64_t calls = median->calls; 2 * calls < collection->calls; calls += median->calls)
		median++;
	*trees = (struct cyc_trees){ .count = collection->calls };
	return cyc_tree_copy(&trees->views[CYC_TREE_TYPICAL], &median->tree) &&
	       cyc_tree_copy(&trees->views[CYC_TREE_SLOWEST], &groups[collection->groups.count - 1].tree) &&
	       cyc_tree_add(&trees->views[CYC_TREE_MEAN], &collection->sum, 1 / (double)collection->calls);
}

void cyc_tree_collection_release(struct cyc_tree_collection *collection)
{
	for (size_t i = 0; i < collection->groups.count; i++)
		cyc_tree_release(&collection->groups.items[i].tree);
	free(collection->groups.items);
	cyc_tree_release(&collection->sum);
}
