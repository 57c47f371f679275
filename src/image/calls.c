/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/calls.h"

#include "base/bytes.h"
#include "image/disasm.h"
#include "image/thumb.h"

#include <stdlib.h>
#include <string.h>

enum edge_kind {
	EDGE_CALL,
	EDGE_BRANCH,
	EDGE_INDIRECT, /* a call or a jump through a register */
	EDGE_ADDRESS,  /* adr */
	EDGE_LOW_HALF, /* movw, where target is its constant */
};

struct edge {
	uint32_t address;
	uint32_t target;
	enum edge_kind kind;
	bool conditional;
};

/* Every instruction that leads somewhere, in order of address. */
struct cyc_call_graph {
	CYC_ARRAY(struct edge) edges;
	bool computes_addresses; /* position-independent code adds the PC to constants */
};

void cyc_call_graph_free(struct cyc_call_graph *graph)
{
	if (graph)
		free(graph->edges.items);
	free(graph);
}

static bool add_edge(struct cyc_call_graph *graph, const struct cyc_op *op, enum edge_kind kind,
		     uint32_t target)
{
	struct edge *edge = cyc_array_push(&graph->edges);

	if (edge)
		*edge = (struct edge){ op->address, target, kind, op->conditional };
	return edge;
}

static bool add_constant(struct cyc_call_graph *graph, const struct cyc_op *op)
{
	const uint32_t first = op->first, second = op->second;
	const uint32_t base = (op->address + 4) & ~3u;
	const uint32_t imm12 = (first & 0x400) << 1 | (second & 0x7000) >> 4 | (second & 0xFF);

	graph->computes_addresses |= (first & 0xFF78) == 0x4478;
	if ((first & 0xF800) == 0xA000)
		return add_edge(graph, op, EDGE_ADDRESS, base + (first & 0xFF) * 4);
	if (op->size == 2 || second & 0x8000)
		return true;
	if ((first & 0xFBFF) == 0xF20F || (first & 0xFBFF) == 0xF2AF)
		return add_edge(graph, op, EDGE_ADDRESS, (first & 0xA0 ? base - imm12 : base + imm12) & ~1u);
	if ((first & 0xFBF0) == 0xF240)
		return add_edge(graph, op, EDGE_LOW_HALF, (first & 0xF) << 12 | imm12);
	return true;
}

static bool add_op(const struct cyc_image *image, struct cyc_call_graph *graph, const struct cyc_op *op)
{
	uint32_t target;

	switch (op->kind) {
	case CYC_OP_CALL:
		return add_edge(graph, op, EDGE_CALL, op->target);
	case CYC_OP_BRANCH:
		return add_edge(graph, op, EDGE_BRANCH, op->target);
	case CYC_OP_CALL_REGISTER:
	case CYC_OP_JUMP_REGISTER:
	case CYC_OP_UNKNOWN:
		return add_edge(graph, op, EDGE_INDIRECT, 0);
	case CYC_OP_TABLE:
		for (uint32_t i = 0; cyc_op_table_target(image, op, i, &target); i++)
			if (!add_edge(graph, op, EDGE_BRANCH, target))
				return false;
		return true;
	default:
		return add_constant(graph, op);
	}
}

static const struct cyc_call_graph *graph_of(struct cyc_image *image)
{
	struct cyc_walk walk = { .image = image, .end = UINT32_MAX };
	struct cyc_op op;

	if (image->call_graph)
		return image->call_graph;

	struct cyc_call_graph *graph = calloc(1, sizeof(*graph));

	while (graph && cyc_walk_next(&walk, &op)) {
		if (!add_op(image, graph, &op)) {
			cyc_call_graph_free(graph);
			return NULL;
		}
	}
	image->call_graph = graph;
	return graph;
}

/* The index of the first edge from a function. */
static size_t first_edge(const struct cyc_call_graph *graph, const struct cyc_function *function)
{
	return function->address ? cyc_count_up_to(&graph->edges, function->address - 1) : 0;
}

struct search {
	const struct cyc_image *image;
	const struct cyc_function *start;
	struct cyc_flow *flow;
	bool *seen;
	size_t *pending;
	size_t pending_count;
};

static void visit(struct search *search, const struct cyc_function *function)
{
	const struct cyc_call_graph *graph = search->image->call_graph;

	for (size_t i = first_edge(graph, function);
	     i < graph->edges.count && cyc_function_holds(function, graph->edges.items[i].address); i++) {
		const struct edge *edge = &graph->edges.items[i];

		search->flow->calls_indirectly |= edge->kind == EDGE_INDIRECT;
		if (edge->kind != EDGE_CALL &&
		    (edge->kind != EDGE_BRANCH || cyc_function_holds(function, edge->target)))
			continue;

		const struct cyc_function *callee = cyc_image_function_at(search->image, edge->target);

		search->flow->calls_itself |= edge->target == search->start->address;
		if (callee && !search->seen[callee->index]) {
			search->seen[callee->index] = true;
			search->pending[search->pending_count++] = callee->index;
		}
	}
}

int cyc_calls_follow(struct cyc_image *image, const struct cyc_function *function, struct cyc_flow *flow,
		     struct cyc_error *err)
{
	struct search search = {
		.image = image,
		.start = function,
		.flow = flow,
		.seen = calloc(image->functions.count, sizeof(bool)),
		.pending = calloc(image->functions.count, sizeof(size_t)),
	};
	const bool ok = search.seen && search.pending && graph_of(image);

	if (ok) {
		search.seen[function->index] = true;
		visit(&search, function);
		while (search.pending_count)
			visit(&search, cyc_image_function(image, search.pending[--search.pending_count]));
	}
	free(search.seen);
	free(search.pending);
	return ok ? 0 : cyc_fail_memory(err);
}

/* At any alignment, since tables may be packed. A chance match only errs on the safe side. */
static bool is_stored(const struct cyc_image *image, uint32_t value)
{
	uint8_t word[4];

	cyc_put_le32(word, value);
	for (size_t i = 0; i < image->sections.count; i++)
		if (memmem(image->sections.items[i].bytes, image->sections.items[i].size, word, sizeof(word)))
			return true;
	return false;
}

/* The reasons that no single instruction shows. */
static const char *hidden_entries(const struct cyc_image *image, const struct cyc_function *function)
{
	const struct cyc_function *before = cyc_image_function_at(image, function->address - 2);

	if (is_stored(image, cyc_image_to_link_time(image, function->address) | 1))
		return "its address is taken";
	if (!image->mappings.count)
		return "the ELF has no mapping symbols to tell code from data";
	if (image->call_graph->computes_addresses)
		return "the image has position-independent code, whose pointers cannot be followed";
	if (image->functions.items[function->index].outer || (before && cyc_flow_falls_off(image, before)))
		return "the code before it runs on into it";
	/* Their calls were not seen. */
	for (size_t i = 0; i < image->mappings.count; i++) {
		const struct cyc_mapping *mapping = &image->mappings.items[i];
		const uint8_t *bytes = cyc_image_bytes(image, mapping->address, 2);
		const uint16_t first = bytes ? cyc_get_le16(bytes) : 0;
		const bool is_padding = first == 0 || first == 0xBF00 || first == 0x46C0;

		if (mapping->is_code && !is_padding && !cyc_image_function_at(image, mapping->address))
			return "the image has code without a function symbol";
	}
	return NULL;
}

static bool is_branch_target(const struct cyc_call_graph *graph, uint32_t address)
{
	for (size_t i = 0; i < graph->edges.count; i++)
		if (graph->edges.items[i].kind <= EDGE_BRANCH && graph->edges.items[i].target == address)
			return true;
	return false;
}

static const char *add_return_site(const struct cyc_image *image, const struct edge *call,
				   struct cyc_return_sites *sites)
{
	const uint32_t address = call->address + 4;

	if (!cyc_disasm_is_start(image, address) ||
	    cyc_image_function_at(image, address) != cyc_image_function_at(image, call->address))
		return "a caller does not expect it to return";
	if (sites->count == CYC_FLOW_MAX_RETURN_SITES)
		return "it has too many callers";
	sites->sites[sites->count++] = (struct cyc_return_site){
		.address = address,
		.is_shared = call->conditional || is_branch_target(image->call_graph, address),
	};
	return NULL;
}

int cyc_flow_return_sites(struct cyc_image *image, const struct cyc_function *function,
			  struct cyc_return_sites *sites, struct cyc_error *err)
{
	const struct cyc_call_graph *graph = graph_of(image);
	const uint32_t low_half = (cyc_image_to_link_time(image, function->address) | 1) & 0xFFFF;

	if (!graph)
		return cyc_fail_memory(err);
	*sites = (struct cyc_return_sites){ .why_not = hidden_entries(image, function) };
	for (size_t i = 0; i < graph->edges.count; i++) {
		const struct edge *edge = &graph->edges.items[i];
		const char *why_not = NULL;

		if (edge->target != (edge->kind == EDGE_LOW_HALF ? low_half : function->address))
			continue;
		if (edge->kind == EDGE_CALL)
			why_not = add_return_site(image, edge, sites);
		else if (edge->kind == EDGE_BRANCH && !cyc_function_holds(function, edge->address))
			why_not = "it is tail-called";
		else if (edge->kind == EDGE_ADDRESS || edge->kind == EDGE_LOW_HALF)
			why_not = "its address is taken";
		if (!sites->why_not)
			sites->why_not = why_not;
	}
	if (!sites->why_not && !sites->count)
		sites->why_not = "nothing in the image calls it";
	sites->is_complete = !sites->why_not;
	return 0;
}
