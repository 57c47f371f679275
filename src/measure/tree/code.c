/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/tree/code.h"

#include <stdlib.h>

/* The innermost scope at an address. */
static uint32_t find_scope(struct cyc_code *code, const struct cyc_function *function, uint32_t address)
{
	struct cyc_source chain[CYC_SOURCE_MAX_DEPTH];
	const size_t length = cyc_source_at(code->image, address, chain, CYC_COUNT(chain));
	uint32_t index = 0;

	for (uint32_t depth = 0; depth < length && !code->failed; depth++) {
		const struct cyc_source *source = &chain[length - 1 - depth];
		uint64_t *number =
			cyc_map_at(&code->scope_numbers, (uint64_t)source->copy << 32 | function->address);
		struct cyc_code_scope *added = number && !*number ? cyc_array_push(&code->scopes) : NULL;

		if (added) {
			*added = (struct cyc_code_scope){ *source, index, depth,
							  !depth && cyc_function_returns_elsewhere(
									    code->image, function) };
			*number = code->scopes.count;
		}
		code->failed |= !number || !*number;
		index = number ? (uint32_t)*number - 1 : 0;
	}
	return index;
}

/* Valid until the next call. NULL when memory runs out. */
static struct cyc_code_place *find_place(struct cyc_code *code, uint32_t address)
{
	uint64_t *number = cyc_map_at(&code->place_numbers, address);
	struct cyc_code_place *added = number && !*number ? cyc_array_push(&code->places) : NULL;

	if (added) {
		added->instruction = cyc_instruction_at(code->image, address);
		added->function = cyc_image_function_at(code->image, address);
		added->scope = added->function ? find_scope(code, added->function, address) : 0;
		*number = code->places.count;
	}
	code->failed |= !number || !*number;
	return number && !code->failed ? &code->places.items[*number - 1] : NULL;
}

struct cyc_code_place cyc_code_at(struct cyc_code *code, uint32_t address)
{
	const struct cyc_code_place *place = find_place(code, address);

	return place ? *place : (struct cyc_code_place){ .instruction.kind = CYC_INSTRUCTION_UNKNOWN };
}

uint32_t cyc_code_outer_scope(const struct cyc_code *code, uint32_t scope, uint32_t depth)
{
	while (code->scopes.items[scope].depth > depth)
		scope = code->scopes.items[scope].parent;
	return scope;
}

void cyc_code_release(struct cyc_code *code)
{
	free(code->scopes.items);
	free(code->places.items);
	cyc_map_release(&code->scope_numbers);
	cyc_map_release(&code->place_numbers);
}

/* Every path from the start of a search comes to one of these addresses before it leaves the scope. */
struct frontier {
	struct cyc_edges edges;
	bool is_final[CYC_MAX_EDGES]; /* control may be outside the scope there */
	bool overflowed;
};

struct search {
	struct cyc_code *code;
	uint32_t scope, max_depth, return_address;
	bool trusts_returns;
	const struct cyc_breakpoint_room *room; /* NULL if the frontier may outgrow it on the way */
	struct frontier frontier;
};

static void add_final(struct frontier *frontier, uint32_t address, bool is_final)
{
	size_t i = 0;

	while (i < frontier->edges.count && frontier->edges.addresses[i] != address)
		i++;
	frontier->overflowed |= i == CYC_MAX_EDGES;
	if (frontier->overflowed)
		return;
	frontier->is_final[i] = is_final || (i < frontier->edges.count && frontier->is_final[i]);
	frontier->edges.addresses[i] = address;
	frontier->edges.count += i == frontier->edges.count;
}

static void add_successor(struct search *search, struct frontier *frontier, uint32_t from, uint32_t address)
{
	struct cyc_code *code = search->code;
	const struct cyc_code_place place = cyc_code_at(code, address);

	if (address != from && place.search != code->searches)
		add_final(frontier, address,
			  !place.function || cyc_code_outer_scope(code, place.scope, search->max_depth) !=
						     search->scope);
}

/* False if they are unknown. */
static bool add_successors(struct search *search, struct frontier *frontier, uint32_t address)
{
	const struct cyc_instruction instruction = cyc_code_at(search->code, address).instruction;
	uint32_t target;

	if (instruction.may_pass)
		add_successor(search, frontier, address, address + instruction.size);
	switch (instruction.kind) {
	case CYC_INSTRUCTION_PLAIN:
		return true;
	case CYC_INSTRUCTION_BRANCH:
		add_successor(search, frontier, address, instruction.target);
		return true;
	case CYC_INSTRUCTION_CALL:
		add_final(frontier, instruction.target, true);
		return true;
	case CYC_INSTRUCTION_RETURN:
		if (search->return_address)
			add_final(frontier, search->return_address, true);
		return search->trusts_returns;
	case CYC_INSTRUCTION_TABLE:
		for (uint32_t i = 0; cyc_instruction_table_target(search->code->image, address, i, &target);
		     i++)
			add_successor(search, frontier, address, target);
		return true;
	default:
		return false;
	}
}

/* Moves the frontier past one of its instructions, if it can. */
static bool advance(struct search *search, size_t index)
{
	const struct cyc_breakpoint_room *room = search->room;
	struct frontier next = search->frontier;
	const uint32_t address = next.edges.addresses[index];

	next.edges.count--;
	next.edges.addresses[index] = next.edges.addresses[next.edges.count];
	next.is_final[index] = next.is_final[next.edges.count];
	if (!add_successors(search, &next, address) || next.overflowed ||
	    (room && !room->fits(room->context, next.edges.addresses, next.edges.count)))
		return false;

	struct cyc_code_place *place = find_place(search->code, address);

	if (!place)
		return false;
	place->search = search->code->searches;
	search->frontier = next;
	return true;
}

static struct cyc_edges run(struct search *search, uint32_t pc)
{
	search->code->searches++;
	search->frontier = (struct frontier){ .edges = { .addresses = { pc }, .count = 1 } };
	if (!advance(search, 0))
		return (struct cyc_edges){ .steps = true };
	/* Paths that join make room for one that could not go on before. */
	for (bool has_moved = true; has_moved;) {
		has_moved = false;
		for (size_t i = 0; i < search->frontier.edges.count; i++)
			has_moved |= !search->frontier.is_final[i] && advance(search, i);
	}
	return search->frontier.edges;
}

struct cyc_edges cyc_code_edges(struct cyc_code *code, uint32_t pc, uint32_t max_depth,
				uint32_t return_address, const struct cyc_breakpoint_room *room)
{
	const struct cyc_code_place start = cyc_code_at(code, pc);

	if (!start.function)
		return (struct cyc_edges){ .steps = true };

	struct search search = {
		.code = code,
		.scope = cyc_code_outer_scope(code, start.scope, max_depth),
		.max_depth = max_depth,
		.return_address = return_address,
		.trusts_returns =
			!code->scopes.items[cyc_code_outer_scope(code, start.scope, 0)].returns_elsewhere,
	};
	const struct cyc_edges whole = run(&search, pc);

	if (whole.steps || room->fits(room->context, whole.addresses, whole.count))
		return whole;
	search.room = room;
	return run(&search, pc);
}
