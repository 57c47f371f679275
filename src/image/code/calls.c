/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/code/calls.h"

#include "base/bytes.h"
#include "image/code/disasm.h"
#include "image/code/thumb.h"

#include <stdlib.h>

void cyc_call_graph_free(struct cyc_call_graph *graph)
{
	if (!graph)
		return;
	free(graph->edges.items);
	free(graph->falls_off);
	free(graph->is_taken);
	free(graph);
}

static bool add_edge(struct cyc_call_graph *graph, const struct cyc_op *op, enum cyc_edge_kind kind,
		     uint32_t target)
{
	struct cyc_edge *edge = cyc_array_push(&graph->edges);

	if (edge)
		*edge = (struct cyc_edge){ op->address, target, kind, op->conditional };
	return edge;
}

static bool add_constant(struct cyc_call_graph *graph, const struct cyc_op *op)
{
	const uint32_t first = op->first, second = op->second;
	const uint32_t base = (op->address + 4) & ~3u;
	const uint32_t imm12 = (first & 0x400) << 1 | (second & 0x7000) >> 4 | (second & 0xFF);

	graph->computes_addresses |= (first & 0xFF78) == 0x4478;
	if ((first & 0xF800) == 0xA000)
		return add_edge(graph, op, CYC_EDGE_ADDRESS, base + (first & 0xFF) * 4);
	if (op->size == 2 || second & 0x8000)
		return true;
	if ((first & 0xFBFF) == 0xF20F || (first & 0xFBFF) == 0xF2AF)
		return add_edge(graph, op, CYC_EDGE_ADDRESS,
				(first & 0xA0 ? base - imm12 : base + imm12) & ~1u);
	if ((first & 0xFBF0) == 0xF240)
		return add_edge(graph, op, CYC_EDGE_LOW_HALF, (first & 0xF) << 12 | imm12);
	return true;
}

static bool add_op(const struct cyc_image *image, struct cyc_call_graph *graph, const struct cyc_op *op)
{
	uint32_t target;

	switch (op->kind) {
	case CYC_OP_CALL:
		return add_edge(graph, op, CYC_EDGE_CALL, op->target);
	case CYC_OP_BRANCH:
		return add_edge(graph, op, CYC_EDGE_BRANCH, op->target);
	case CYC_OP_CALL_REGISTER:
	case CYC_OP_JUMP_REGISTER:
	case CYC_OP_UNKNOWN:
		return add_edge(graph, op, CYC_EDGE_INDIRECT, 0);
	case CYC_OP_TABLE:
		for (uint32_t i = 0; cyc_op_table_target(image, op, i, &target); i++)
			if (!add_edge(graph, op, CYC_EDGE_BRANCH, target))
				return false;
		return true;
	default:
		return add_constant(graph, op);
	}
}

static void take_address(const struct cyc_image *image, struct cyc_call_graph *graph, uint32_t address)
{
	const struct cyc_function *function = cyc_image_function_at(image, address);

	if (function && function->address == address)
		graph->is_taken[function->index] = true;
}

/* At any alignment, since tables may be packed. A chance match only errs on the safe side. */
static bool find_pointers(const struct cyc_image *image, struct cyc_call_graph *graph)
{
	uint8_t low_halves[0x10000 / 8] = { 0 };

	if (!(graph->is_taken = calloc(image->functions.count + 1, sizeof(bool))))
		return false;
	for (size_t i = 0; i < image->sections.count; i++) {
		const struct cyc_section *section = &image->sections.items[i];

		for (uint32_t at = 0; at + 4 <= section->size; at++)
			if (section->bytes[at] & 1)
				take_address(image, graph,
					     cyc_image_target_from(image, section->address,
								   cyc_get_le32(section->bytes + at) - 1));
	}
	for (size_t i = 0; i < graph->edges.count; i++) {
		const struct cyc_edge *edge = &graph->edges.items[i];

		if (edge->kind == CYC_EDGE_ADDRESS)
			take_address(image, graph, edge->target);
		else if (edge->kind == CYC_EDGE_LOW_HALF)
			low_halves[edge->target / 8] |= (uint8_t)(1U << edge->target % 8);
	}
	for (size_t i = 0; i < image->functions.count; i++) {
		const uint32_t low =
			(cyc_image_to_link_time(image, image->functions.items[i].address) | 1) & 0xFFFF;

		graph->is_taken[i] |= low_halves[low / 8] >> low % 8 & 1;
	}
	return true;
}

bool cyc_call_graph_is_taken(struct cyc_image *image, const struct cyc_function *function)
{
	struct cyc_call_graph *graph = image->call_graph;

	return (!graph->is_taken && !find_pointers(image, graph)) || graph->is_taken[function->index] ||
	       graph->computes_addresses;
}

const struct cyc_call_graph *cyc_call_graph_of(struct cyc_image *image)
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
	if (graph && !(graph->falls_off = calloc(image->functions.count + 1, sizeof(bool)))) {
		cyc_call_graph_free(graph);
		return NULL;
	}
	for (size_t i = 0; graph && i < image->functions.count; i++)
		graph->falls_off[i] = cyc_flow_falls_off(image, cyc_image_function(image, i));
	image->call_graph = graph;
	return graph;
}

size_t cyc_call_graph_first(const struct cyc_call_graph *graph, const struct cyc_function *function)
{
	return function->address ? cyc_count_up_to(&graph->edges, function->address - 1) : 0;
}

bool cyc_flow_falls_off(const struct cyc_image *image, const struct cyc_function *function)
{
	struct cyc_walk walk = { .image = image,
				 .at = function->address,
				 .end = function->address + function->size };
	struct cyc_op op, last = { .kind = CYC_OP_PADDING };

	while (cyc_walk_next(&walk, &op))
		last = op.kind == CYC_OP_PADDING ? last : op;

	const bool is_call = last.kind == CYC_OP_CALL || last.kind == CYC_OP_CALL_REGISTER;

	/* A compiler ends a function with a call only if that never returns. Assembly without a size may. */
	if (is_call && !last.conditional && image->functions.items[function->index].sized)
		return false;
	return cyc_op_goes_on(&last);
}

/* For code without a symbol too: the graph has its branches and calls, so this is its only other way in. */
static bool is_fallen_into(const struct cyc_image *image, const struct cyc_function *function)
{
	const struct cyc_function *before = cyc_image_function_at(image, function->address - 2);
	const struct cyc_code_range *run = cyc_image_code_at(image, function->address - 2);

	if (before || !run)
		return before && cyc_flow_falls_off(image, before);

	const size_t earlier = cyc_count_up_to(&image->functions, function->address - 2);
	const struct cyc_function *named = earlier ? cyc_image_function(image, earlier - 1) : NULL;
	struct cyc_walk walk = { .image = image,
				 .at = CYC_MAX(run->address, named ? named->address + named->size : 0),
				 .end = function->address };
	bool goes_on = false;

	for (struct cyc_op op; cyc_walk_next(&walk, &op);)
		goes_on = op.kind == CYC_OP_PADDING ? goes_on : cyc_op_goes_on(&op);
	return goes_on;
}

const char *cyc_call_graph_hidden_entry(struct cyc_image *image, const struct cyc_function *function)
{
	if (!image->mappings.count)
		return "the ELF has no mapping symbols to tell code from data";
	if (image->functions.items[function->index].outer || is_fallen_into(image, function))
		return "the code before it falls through into it";
	if (image->call_graph->computes_addresses)
		return "the image has position-independent code, whose pointers cannot be followed";
	return cyc_call_graph_is_taken(image, function) ? "its address is taken" : NULL;
}

static bool is_branch_target(const struct cyc_call_graph *graph, uint32_t address)
{
	for (size_t i = 0; i < graph->edges.count; i++)
		if (graph->edges.items[i].kind <= CYC_EDGE_BRANCH && graph->edges.items[i].target == address)
			return true;
	return false;
}

static const char *add_return_site(const struct cyc_image *image, const struct cyc_edge *call,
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
	const struct cyc_call_graph *graph = cyc_call_graph_of(image);

	if (!graph)
		return cyc_fail_memory(err);
	*sites = (struct cyc_return_sites){ .why_not = cyc_call_graph_hidden_entry(image, function) };
	for (size_t i = 0; i < graph->edges.count; i++) {
		const struct cyc_edge *edge = &graph->edges.items[i];
		const char *why_not = NULL;

		if (edge->target != function->address)
			continue;
		if (edge->kind == CYC_EDGE_CALL)
			why_not = add_return_site(image, edge, sites);
		else if (edge->kind == CYC_EDGE_BRANCH && !cyc_function_holds(function, edge->address))
			why_not = "it is tail-called";
		if (!sites->why_not)
			sites->why_not = why_not;
	}
	if (!sites->why_not && !sites->count)
		sites->why_not = "nothing in the image calls it";
	sites->is_complete = !sites->why_not;
	return 0;
}
