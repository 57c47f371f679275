/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/flame.h"

#include "base/text.h"
#include "image/source.h"
#include "report/cores.h"
#include "report/phrases.h"
#include "result/names.h"

#include <stdlib.h>
#include <string.h>

/* Nodes lie in order of first appearance until finish() sorts them. */
struct builder {
	const struct cyc_result *result;
	struct cyc_flame *tree;
	struct cyc_map nodes; /* the index of each, by the hash of its parent and name */
	bool inlined;
	bool failed; /* memory ran out */
};

static size_t add_node(struct builder *builder, size_t parent, const char *name)
{
	char *copy = strdup(name);
	struct cyc_flame_node *node = copy ? cyc_array_push(builder->tree) : NULL;

	if (!node) {
		free(copy);
		builder->failed = true;
		return 0;
	}
	node->name = copy;
	node->parent = parent;
	node->depth = node == builder->tree->items ? 0 : builder->tree->items[parent].depth + 1;
	return builder->tree->count - 1;
}

static size_t child(struct builder *builder, size_t parent, const char *name)
{
	for (uint64_t key = cyc_text_hash(name) + parent;; key++) {
		uint64_t *index = cyc_map_at(&builder->nodes, key);

		builder->failed |= !index;
		if (!index)
			return 0;
		if (!*index)
			return (size_t)(*index = add_node(builder, parent, name));

		const struct cyc_flame_node *node = &builder->tree->items[*index];

		if (node->parent == parent && strcmp(node->name, name) == 0)
			return (size_t)*index;
	}
}

static size_t child_at(struct builder *builder, size_t parent, uint32_t pc)
{
	struct cyc_image *image = builder->result->image;
	struct cyc_source chain[CYC_SOURCE_MAX_DEPTH];
	size_t depth = builder->inlined && image ? cyc_source_at(image, pc, chain, CYC_COUNT(chain)) : 0;
	struct cyc_label spare;

	if (!depth)
		return child(builder, parent, cyc_result_name_at(builder->result, pc, &spare));
	while (depth-- > 0)
		parent = child(builder, parent, chain[depth].function);
	return parent;
}

static void weigh(const struct builder *builder, size_t node, uint64_t weight)
{
	builder->tree->items[node].self += weight;
}

static void add_stacks(struct builder *builder)
{
	const struct cyc_map *stacks = &builder->result->stacks;
	size_t *ours = calloc(stacks->size + 1, sizeof(*ours));

	builder->failed |= !ours;
	for (size_t i = 0; ours && i < stacks->size; i++) {
		const struct cyc_count *frame = &stacks->entries[i];

		ours[i + 1] = child_at(builder, ours[cyc_stack_parent(frame)], cyc_stack_pc(frame));
		weigh(builder, ours[i + 1], frame->count);
	}
	free(ours);
}

static void add_samples(struct builder *builder)
{
	const struct cyc_result *result = builder->result;

	for (size_t i = 0; i < result->pcs.size; i++)
		weigh(builder, child_at(builder, 0, (uint32_t)result->pcs.entries[i].key),
		      result->pcs.entries[i].count);
	for (enum cyc_sample_state state = 0; state < CYC_SAMPLE_STATE_COUNT; state++) {
		const uint64_t samples = cyc_map_get(&result->functions.counts, CYC_STATE_KEY(state));

		if (samples)
			weigh(builder,
			      child(builder, 0, cyc_phrase("[%s]", cyc_sample_state_name(state)).text),
			      samples);
	}
}

static void add_series(struct builder *builder, const char *name, const struct cyc_series *series)
{
	const double sum = cyc_series_extent(series, CYC_GROUP_ALL, CYC_SIDE_BEST).sum;

	if (sum > 0)
		weigh(builder, child(builder, 0, name), sum < 0x1p63 ? (uint64_t)sum : INT64_MAX);
}

/* Sums of means are whole numbers but for their rounding. */
static void add_call_tree(struct builder *builder, const struct cyc_trees *trees)
{
	const struct cyc_tree *mean = &trees->views[CYC_TREE_MEAN];
	size_t *ours = calloc(mean->nodes.count, sizeof(*ours));

	builder->failed |= !ours;
	for (size_t i = 0; ours && i < mean->nodes.count; i++) {
		const struct cyc_tree_node *node = &mean->nodes.items[i];

		ours[i] = child(builder, i ? ours[node->parent] : 0, node->name);
		weigh(builder, ours[i], (uint64_t)CYC_MIN(node->self * (double)trees->count + 0.5, 0x1p48));
	}
	free(ours);
}

static void add_timings(struct builder *builder)
{
	const struct cyc_result *result = builder->result;

	for (size_t i = 0; i < result->timings.count; i++) {
		const struct cyc_timing *timing = &result->timings.items[i];
		struct cyc_error ignored;
		struct cyc_cores cores;

		builder->failed |= cyc_cores_build(result, i, &cores, &ignored) != 0;
		for (size_t core = 0; core < cores.count; core++) {
			struct cyc_phrase name = cyc_phrase("core %s", cores.items[core].name);

			weigh(builder,
			      child(builder, child(builder, 0, timing->name), cyc_text_clean(name.text)),
			      cores.items[core].cycles);
		}
		if (cyc_trees_exist(&timing->trees))
			add_call_tree(builder, &timing->trees);
		else if (!cores.count)
			add_series(builder, timing->name, &timing->series);
		free(cores.items);
	}
	for (size_t i = 0; i < result->irqs.count; i++)
		add_series(builder, result->irqs.items[i].name,
			   &result->irqs.items[i].series[CYC_IRQ_DURATION]);
}

struct place {
	const struct cyc_flame_node *node;
	size_t index;
};

/* Parents come before their children in this order too, since they were made first. */
static int compare_places(const void *left, const void *right)
{
	const struct cyc_flame_node *a = ((const struct place *)left)->node;
	const struct cyc_flame_node *b = ((const struct place *)right)->node;

	return a->parent != b->parent ? CYC_COMPARE(a->parent, b->parent) : strcmp(a->name, b->name);
}

struct slot {
	size_t size;  /* of the subtree */
	size_t index; /* in the sorted tree */
	size_t next;  /* where the next child goes */
};

static void arrange(struct cyc_flame *tree, struct place *order, struct slot *slots,
		    struct cyc_flame_node *sorted)
{
	for (size_t i = tree->count; i-- > 0;) {
		struct cyc_flame_node *node = &tree->items[i];

		order[i] = (struct place){ node, i };
		node->total += node->self;
		slots[i].size++;
		if (i) {
			tree->items[node->parent].total += node->total;
			slots[node->parent].size += slots[i].size;
		}
	}
	qsort(order + 1, tree->count - 1, sizeof(*order), compare_places);
	sorted[0] = tree->items[0];
	slots[0].next = 1;
	for (size_t i = 1; i < tree->count; i++) {
		struct slot *slot = &slots[order[i].index];
		struct slot *parent = &slots[order[i].node->parent];

		slot->index = parent->next;
		slot->next = slot->index + 1;
		parent->next += slot->size;
		sorted[slot->index] = *order[i].node;
		sorted[slot->index].parent = parent->index;
	}
}

static int build(struct builder *builder, void (*fill)(struct builder *), struct cyc_error *err)
{
	struct cyc_flame *tree = builder->tree;

	*tree = (struct cyc_flame){ 0 };
	add_node(builder, 0, "all");
	if (builder->failed)
		return cyc_fail_memory(err);
	fill(builder);
	cyc_map_release(&builder->nodes);

	struct place *order = calloc(tree->count, sizeof(*order));
	struct slot *slots = calloc(tree->count, sizeof(*slots));
	struct cyc_flame_node *sorted = calloc(tree->count, sizeof(*sorted));
	const bool fine = !builder->failed && order && slots && sorted;

	if (fine) {
		arrange(tree, order, slots, sorted);
		free(tree->items);
		*tree = (struct cyc_flame){ sorted, tree->count, tree->count };
	} else {
		free(sorted);
	}
	free(order);
	free(slots);
	return fine ? 0 : cyc_fail_memory(err);
}

int cyc_flame_build(const struct cyc_result *result, bool inlined, struct cyc_flame *tree,
		    struct cyc_error *err)
{
	return build(&(struct builder){ .result = result, .tree = tree, .inlined = inlined },
		     result->stack_count ? add_stacks : add_samples, err);
}

int cyc_flame_of_timings(const struct cyc_result *result, struct cyc_flame *tree, struct cyc_error *err)
{
	return build(&(struct builder){ .result = result, .tree = tree }, add_timings, err);
}

void cyc_flame_release(struct cyc_flame *tree)
{
	for (size_t i = 0; i < tree->count; i++)
		free(tree->items[i].name);
	free(tree->items);
	*tree = (struct cyc_flame){ 0 };
}
