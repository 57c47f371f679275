/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "result/tree.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

uint32_t cyc_tree_find(const struct cyc_tree *tree, uint32_t parent, const char *name)
{
	if (parent == CYC_NO_NODE)
		return tree->nodes.count ? 0 : CYC_NO_NODE;

	uint32_t child = tree->nodes.items[parent].first_child;

	while (child != CYC_NO_NODE && strcmp(tree->nodes.items[child].name, name) != 0)
		child = tree->nodes.items[child].next_sibling;
	return child;
}

static uint32_t make_node(struct cyc_tree *tree, uint32_t parent, const struct cyc_tree_node *like)
{
	const uint32_t index = (uint32_t)tree->nodes.count;
	char *name = strdup(like->name);
	char *file = like->file ? strdup(like->file) : NULL;
	struct cyc_tree_node *node = name && (file || !like->file) ? cyc_array_push(&tree->nodes) : NULL;

	if (!node) {
		free(name);
		free(file);
		return CYC_NO_NODE;
	}
	*node = (struct cyc_tree_node){ .name = cyc_text_clean(name),
					.file = file ? cyc_text_clean(file) : NULL,
					.line = like->line,
					.inlined = like->inlined,
					.own_name = name,
					.own_file = file,
					.parent = parent,
					.first_child = CYC_NO_NODE,
					.next_sibling = CYC_NO_NODE };
	if (parent != CYC_NO_NODE) {
		node->depth = tree->nodes.items[parent].depth + 1;
		node->next_sibling = tree->nodes.items[parent].first_child;
		tree->nodes.items[parent].first_child = index;
	}
	return index;
}

void cyc_tree_add_self(struct cyc_tree *tree, uint32_t node, double cycles)
{
	tree->nodes.items[node].self += cycles;
	for (; node != CYC_NO_NODE; node = tree->nodes.items[node].parent)
		tree->nodes.items[node].cycles += cycles;
}

uint32_t cyc_tree_add_node(struct cyc_tree *tree, uint32_t parent, const struct cyc_tree_node *node)
{
	uint32_t index = cyc_tree_find(tree, parent, node->name);

	if (index == CYC_NO_NODE && parent != CYC_NO_NODE &&
	    (tree->nodes.items[parent].depth == CYC_TREE_MAX_DEPTH ||
	     tree->nodes.count == CYC_TREE_MAX_NODES)) {
		tree->nodes.items[parent].folded = true;
		cyc_tree_add_self(tree, parent, node->self);
		return parent;
	}
	if (index == CYC_NO_NODE)
		index = make_node(tree, parent, node);
	if (index == CYC_NO_NODE)
		return index;

	struct cyc_tree_node *sum = &tree->nodes.items[index];

	sum->inlined &= node->inlined;
	sum->folded |= node->folded;
	sum->shared |= node->shared;
	sum->calls += node->calls;
	sum->error += node->error;
	cyc_tree_add_self(tree, index, node->self);
	return index;
}

bool cyc_tree_add_segment(struct cyc_tree *tree, uint32_t node, uint64_t cycles)
{
	const size_t count = tree->segments.count;
	struct cyc_tree_segment *segment = count && tree->segments.items[count - 1].node == node
						   ? &tree->segments.items[count - 1]
						   : cyc_array_push(&tree->segments);

	if (segment)
		*segment = (struct cyc_tree_segment){ node, segment->cycles + cycles };
	return segment;
}

/* What has become of a node that was added to another tree. */
struct counterpart {
	uint32_t node;
	bool hides_children;
};

static bool add(struct cyc_tree *tree, const struct cyc_tree *from, double weight, size_t segments)
{
	struct counterpart *ours = calloc(from->nodes.count + 1, sizeof(*ours));
	bool fine = ours;

	for (size_t i = 0; fine && i < from->nodes.count; i++) {
		struct cyc_tree_node node = from->nodes.items[i];
		const struct counterpart parent =
			i ? ours[node.parent] : (struct counterpart){ CYC_NO_NODE, false };

		node.calls *= weight;
		node.self *= weight;
		if (parent.hides_children) {
			ours[i] = parent;
			cyc_tree_add_self(tree, parent.node, node.self);
		} else {
			ours[i] = (struct counterpart){ cyc_tree_add_node(tree, parent.node, &node),
							node.folded };
			fine = ours[i].node != CYC_NO_NODE;
		}
	}
	for (size_t i = 0; fine && i < segments; i++)
		fine = cyc_tree_add_segment(tree, ours[from->segments.items[i].node].node,
					    from->segments.items[i].cycles);
	free(ours);
	return fine;
}

bool cyc_tree_add(struct cyc_tree *tree, const struct cyc_tree *from, double weight)
{
	return add(tree, from, weight, 0);
}

bool cyc_tree_copy(struct cyc_tree *tree, const struct cyc_tree *from)
{
	cyc_tree_release(tree);
	return add(tree, from, 1, from->segments.count);
}

void cyc_tree_release(struct cyc_tree *tree)
{
	for (size_t i = 0; i < tree->nodes.count; i++) {
		free(tree->nodes.items[i].own_name);
		free(tree->nodes.items[i].own_file);
	}
	free(tree->nodes.items);
	free(tree->segments.items);
	*tree = (struct cyc_tree){ 0 };
}

const char *cyc_tree_view_name(enum cyc_tree_view view)
{
	static const char *const names[CYC_TREE_VIEWS] = { "typical", "slowest", "mean" };

	return names[view];
}

bool cyc_trees_replace(struct cyc_trees *trees, const struct cyc_trees *from)
{
	bool fine = true;

	trees->count = from->count;
	for (enum cyc_tree_view view = 0; view < CYC_TREE_VIEWS; view++)
		fine &= cyc_tree_copy(&trees->views[view], &from->views[view]);
	return fine;
}

void cyc_trees_release(struct cyc_trees *trees)
{
	for (enum cyc_tree_view view = 0; view < CYC_TREE_VIEWS; view++)
		cyc_tree_release(&trees->views[view]);
	trees->count = 0;
}
