/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The record of a timing's trees. */
#include "result/decoder.h"
#include "result/encoder.h"

enum node_flag {
	NODE_INLINED = 1,
	NODE_FOLDED = 2,
	NODE_SHARED = 4,
	NODE_FLAGS = 7,
};

static void put_figure(struct cyc_encoder *out, double figure)
{
	uint64_t bits;

	memcpy(&bits, &figure, sizeof(bits));
	put(out, bits);
}

static double get_figure(struct cyc_decoder *in)
{
	const uint64_t bits = get(in);
	double figure;

	memcpy(&figure, &bits, sizeof(figure));
	in->damaged |= !(figure >= 0 && figure <= 0x1p48);
	return in->damaged ? 0 : figure;
}

static void put_tree(struct cyc_encoder *out, const struct cyc_tree *tree)
{
	put(out, tree->nodes.count);
	for (size_t i = 0; i < tree->nodes.count; i++) {
		const struct cyc_tree_node *node = &tree->nodes.items[i];

		if (i)
			put(out, node->parent);
		put_text(out, node->name);
		put_text(out, node->file);
		put(out, node->line);
		put(out, (node->inlined ? NODE_INLINED : 0U) | (node->folded ? NODE_FOLDED : 0U) |
				 (node->shared ? NODE_SHARED : 0U));
		put_figure(out, node->calls);
		put_figure(out, node->self);
		put_figure(out, node->error);
	}
	put(out, tree->segments.count);
	for (size_t i = 0; i < tree->segments.count; i++) {
		put(out, tree->segments.items[i].node);
		put(out, tree->segments.items[i].cycles);
	}
}

void cyc_encode_trees(struct cyc_encoder *out, const struct cyc_trees *trees)
{
	if (!cyc_trees_exist(trees))
		return;
	put(out, CYC_RECORD_TREES);
	put(out, trees->count);
	for (enum cyc_tree_view view = 0; view < CYC_TREE_VIEWS; view++)
		put_tree(out, &trees->views[view]);
}

static void get_node(struct cyc_decoder *in, struct cyc_tree *tree)
{
	const size_t index = tree->nodes.count;
	const uint32_t parent = index ? (uint32_t)get_up_to(in, index - 1) : CYC_NO_NODE;
	struct cyc_tree_node node = { .name = get_text(in) };

	node.file = get_optional_text(in);
	node.line = get32(in);

	const uint64_t flags = get_up_to(in, NODE_FLAGS);

	node.inlined = flags & NODE_INLINED;
	node.folded = flags & NODE_FOLDED;
	node.shared = flags & NODE_SHARED;
	node.calls = get_figure(in);
	node.self = get_figure(in);
	node.error = get_figure(in);
	in->starved = cyc_tree_add_node(tree, parent, &node) == CYC_NO_NODE;
	/* A name that comes twice, or a tree past the limits. */
	in->damaged |= !in->starved && tree->nodes.count == index;
}

static void get_tree(struct cyc_decoder *in, struct cyc_tree *tree)
{
	for (size_t left = get_count(in); left && is_fine(in); left--)
		get_node(in, tree);
	for (size_t left = get_count(in); left && is_fine(in); left--) {
		const uint32_t node = get32(in);
		const uint64_t cycles = get(in);

		in->damaged |= node >= tree->nodes.count;
		in->starved = !in->damaged && !cyc_tree_add_segment(tree, node, cycles);
	}
}

void cyc_decode_trees(struct cyc_decoder *in)
{
	in->damaged |= !in->timing;
	if (!in->timing)
		return;
	cyc_trees_release(&in->timing->trees);
	in->timing->trees.count = get(in);
	for (enum cyc_tree_view view = 0; view < CYC_TREE_VIEWS; view++)
		get_tree(in, &in->timing->trees.views[view]);
}
