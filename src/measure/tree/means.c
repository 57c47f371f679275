/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/tree/means.h"

#include "image/source.h"

#include <math.h>
#include <stdlib.h>

/* The key of the samples that are not the handler's; and in totals, of those that are surely its. */
#define ELSEWHERE UINT64_MAX
#define SURE (UINT64_MAX - 1)
/* The exception return counts in a run, and its samples may show either side of it. */
#define RETURN_CYCLES 12

static uint32_t add_name(struct cyc_means *means, uint32_t parent, struct cyc_source source, bool inlined)
{
	return cyc_tree_add_node(&means->names, parent,
				 &(struct cyc_tree_node){ .name = source.function,
							  .file = source.file,
							  .line = source.line,
							  .inlined = inlined });
}

static uint32_t add_function(struct cyc_means *means, uint32_t parent, const struct cyc_function *function)
{
	struct cyc_source source;

	cyc_source_at(means->image, function->address, &source, 1);

	const uint32_t node = add_name(means, parent, source, false);
	uint64_t *use = node == CYC_NO_NODE ? NULL : cyc_map_at(&means->node_uses, node);

	if (use)
		*use = means->uses[function->index];
	return use ? node : CYC_NO_NODE;
}

/* CYC_NO_NODE when memory runs out. */
static uint32_t node_at(struct cyc_means *means, const struct cyc_function *function, uint32_t pc)
{
	const uint64_t number = cyc_map_get(&means->node_numbers, pc);
	struct cyc_source chain[CYC_SOURCE_MAX_DEPTH];

	if (number)
		return (uint32_t)number - 1;

	uint32_t node = add_function(means, CYC_NO_NODE, means->handler);

	if (node != CYC_NO_NODE && function != means->handler)
		node = add_function(means, node, function);
	for (size_t i = cyc_source_at(means->image, pc, chain, CYC_COUNT(chain));
	     i > 1 && node != CYC_NO_NODE; i--)
		node = add_name(means, node, chain[i - 2], true);
	return node != CYC_NO_NODE && cyc_map_add(&means->node_numbers, pc, node + 1) ? node : CYC_NO_NODE;
}

bool cyc_means_take_slice(struct cyc_means *means, const struct cyc_map *pcs, uint64_t samples)
{
	struct cyc_map selves = { 0 }, totals = { 0 };
	uint64_t in_selves = 0, sure = 0;
	bool fine = true;

	for (const struct cyc_count *at = pcs->entries; fine && at && at < pcs->entries + pcs->size; at++) {
		const struct cyc_function *function = cyc_image_function_at(means->image, (uint32_t)at->key);

		if (!function || means->uses[function->index] == CYC_USE_NONE)
			continue;

		uint32_t node = node_at(means, function, (uint32_t)at->key);

		fine = node != CYC_NO_NODE && cyc_map_add(&selves, node, at->count);
		for (; fine && node; node = means->names.nodes.items[node].parent)
			fine = cyc_map_add(&totals, node, at->count);
		in_selves += at->count;
		sure += means->uses[function->index] == CYC_USE_ONLY ? at->count : 0;
	}
	/* Each set of shares takes its total from its keys, so the totals are added one by one. */
	fine = fine && cyc_map_add(&selves, ELSEWHERE, samples - CYC_MIN(in_selves, samples)) &&
	       cyc_map_add(&totals, SURE, sure) && cyc_shares_add_slice(&means->selves, &selves);
	for (size_t i = 0; fine && i < totals.size; i++) {
		const double count = (double)totals.entries[i].count;

		fine = cyc_shares_add(&means->totals, totals.entries[i].key, totals.entries[i].count,
				      (struct cyc_spread){ count * count, count * (double)samples });
	}
	means->totals.total = means->selves.total;
	means->totals.slices = means->selves.slices;
	means->totals.nn = means->selves.nn;
	cyc_map_release(&selves);
	cyc_map_release(&totals);
	return fine;
}

struct figure {
	double cycles, error;
};

static double error_of(struct cyc_interval interval)
{
	return fmax(interval.high - interval.best, interval.best - interval.low);
}

static struct figure cycles_of(const struct cyc_shares *shares, uint64_t key, struct cyc_interval period)
{
	const struct cyc_share share = cyc_shares_get(shares, key);

	return (struct figure){ share.share * period.best,
				hypot(share.error * period.best, share.share * error_of(period)) };
}

/* What the shared functions have between them. */
struct remainder {
	struct figure left; /* of the handler's mean */
	double claimed;     /* by all of them */
};

static enum cyc_use use_of(const struct cyc_means *means, uint32_t node)
{
	while (node && means->names.nodes.items[node].depth > 1)
		node = means->names.nodes.items[node].parent;
	return (enum cyc_use)cyc_map_get(&means->node_uses,
					 node && means->names.nodes.items[node].inlined ? 0 : node);
}

/* The most that a shared function can have of a run. One that a pointer may lead to, and that runs more than
 * that, is taken for other code's. */
static double claim_of(enum cyc_use use, struct figure sampled, struct figure left)
{
	return use == CYC_USE_BY_POINTER && sampled.cycles - sampled.error > left.cycles + left.error
		       ? 0
		       : fmin(sampled.cycles, left.cycles);
}

static struct remainder find_remainder(const struct cyc_means *means, struct cyc_interval period,
				       struct cyc_interval own)
{
	const struct figure sure = cycles_of(&means->totals, SURE, period);
	/* An error of the period moves both of these alike. */
	const double sure_error = cyc_shares_get(&means->totals, SURE).error * period.best;
	struct remainder remainder = { .left = { fmax(own.best - sure.cycles, 0),
						 hypot(error_of(own), sure_error) + RETURN_CYCLES } };

	for (uint32_t node = 1; node < means->names.nodes.count; node++)
		if (means->names.nodes.items[node].depth == 1 && use_of(means, node) != CYC_USE_ONLY)
			remainder.claimed += claim_of(
				use_of(means, node), cycles_of(&means->totals, node, period), remainder.left);
	return remainder;
}

/* The part of a shared function's samples that is put down to the handler, and how far that may be off. */
static struct figure part_of(const struct remainder *remainder, enum cyc_use use, struct figure sampled)
{
	const double claim = claim_of(use, sampled, remainder->left);

	if (!(claim > 0))
		return (struct figure){ 0 };

	const double best = claim * fmin(1, remainder->left.cycles / remainder->claimed);
	const double least =
		fmax(remainder->left.cycles - remainder->left.error - (remainder->claimed - claim), 0);
	const double most =
		fmin(sampled.cycles + sampled.error, remainder->left.cycles + remainder->left.error);

	return (struct figure){ best / sampled.cycles, fmax(best - least, most - best) };
}

/* A node of the names, in the tree. */
struct placed {
	uint32_t node;
	struct figure part; /* of its function */
};

bool cyc_means_make_tree(const struct cyc_means *means, struct cyc_interval period, struct cyc_interval own,
			 struct cyc_tree *tree)
{
	const struct remainder remainder = find_remainder(means, period, own);
	struct placed *placed = calloc(means->names.nodes.count + 1, sizeof(*placed));
	bool fine = placed;

	*tree = (struct cyc_tree){ 0 };
	for (uint32_t i = 0; fine && i < means->names.nodes.count; i++) {
		struct cyc_tree_node node = means->names.nodes.items[i];
		const struct figure total = cycles_of(&means->totals, i ? i : SURE, period);

		node.shared = use_of(means, i) != CYC_USE_ONLY;
		placed[i].part = !node.shared     ? (struct figure){ 1, 0 }
				 : node.depth > 1 ? placed[node.parent].part
						  : part_of(&remainder, use_of(means, i), total);
		if (!(placed[i].part.cycles > 0))
			continue;
		node.self = cycles_of(&means->selves, i, period).cycles * placed[i].part.cycles;
		node.error =
			node.shared ? fmin(placed[i].part.error, total.cycles + total.error) : total.error;
		if (!i && remainder.claimed > 0)
			node.error = remainder.left.error;
		placed[i].node = cyc_tree_add_node(tree, i ? placed[node.parent].node : CYC_NO_NODE, &node);
		fine = placed[i].node != CYC_NO_NODE;
	}
	free(placed);
	return fine;
}

void cyc_means_release(struct cyc_means *means)
{
	cyc_tree_release(&means->names);
	cyc_map_release(&means->node_numbers);
	cyc_map_release(&means->node_uses);
	cyc_shares_release(&means->selves);
	cyc_shares_release(&means->totals);
}
