/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/code/masks.h"

#include "base/map.h"
#include "image/code/opcodes.h"
#include "image/code/thumb.h"
#include "image/source.h"

#include <stdlib.h>
#include <string.h>

/* The numbers that MSR has for them. */
enum mask {
	NO_MASK,
	PRIMASK = 16,
	BASEPRI,
	BASEPRI_MAX,
	FAULTMASK,
};

#define CPS_DISABLES 0x10
/* A search ends after so many instructions, or with so many loose ends. */
#define MAX_SEARCHED 2000
#define MAX_ENDS 64

static bool is_cps(const struct cyc_op *op)
{
	return (op->first & 0xFFEC) == 0xB660;
}

static enum mask mask_of(const struct cyc_op *op)
{
	const uint32_t number = op->second & 0xFFu;

	if (is_cps(op))
		return op->first & 1 ? FAULTMASK : PRIMASK;
	if ((op->first & 0xFFF0) != 0xF380 || (op->second & 0xD000) != 0x8000 || number < PRIMASK ||
	    number > FAULTMASK)
		return NO_MASK;
	return number == BASEPRI_MAX ? BASEPRI : (enum mask)number;
}

const char *cyc_mask_register_at(const struct cyc_image *image, uint32_t address)
{
	struct cyc_op op;
	const enum mask mask = cyc_op_at(image, address, &op) ? mask_of(&op) : NO_MASK;

	return mask == PRIMASK ? "PRIMASK" : mask == BASEPRI ? "BASEPRI" : mask ? "FAULTMASK" : NULL;
}

/* movs or mov.w of a constant below 256. */
static bool loads_constant(const struct cyc_op *op, uint32_t reg, uint32_t *value)
{
	*value = (op->size == 2 ? op->first : op->second) & 0xFFu;
	return !op->conditional &&
	       (op->first >> 8 == (0x20 | reg) ? reg < 8
					       : (op->first & 0xFFEF) == 0xF04F && op->second >> 8 == reg);
}

static bool is_branched_to(const struct cyc_image *image, uint32_t address)
{
	const struct cyc_function *function = cyc_image_function_at(image, address);

	if (!function || function->address == address)
		return true;

	struct cyc_walk walk = { .image = image,
				 .at = function->address,
				 .end = function->address + function->size };

	for (struct cyc_op op; cyc_walk_next(&walk, &op);)
		if ((op.kind == CYC_OP_BRANCH && op.target == address) || op.kind == CYC_OP_TABLE)
			return true;
	return false;
}

static enum cyc_mask_effect effect_of(const struct cyc_image *image, const struct cyc_op *op,
				      const struct cyc_op *before, bool was_raised)
{
	uint32_t value;

	if (is_cps(op))
		return op->first & CPS_DISABLES ? CYC_MASK_RAISES : CYC_MASK_CLEARS;
	if ((op->second & 0xFF) == BASEPRI_MAX)
		return CYC_MASK_RAISES;
	if (loads_constant(before, op->first & 0xFu, &value) &&
	    (value || !is_branched_to(image, op->address)))
		return value ? CYC_MASK_RAISES : CYC_MASK_CLEARS;
	return was_raised ? CYC_MASK_RESTORES : CYC_MASK_WRITES;
}

static bool list_writes(struct cyc_masks *masks)
{
	struct cyc_walk walk = { .image = masks->image, .end = UINT32_MAX };
	const struct cyc_function *raised_in[FAULTMASK + 1] = { NULL };

	for (struct cyc_op op, before = { 0 }; cyc_walk_next(&walk, &op); before = op) {
		const enum mask mask = mask_of(&op);

		if (!mask)
			continue;

		const struct cyc_function *function = cyc_image_function_at(masks->image, op.address);
		struct cyc_mask_write *write = cyc_array_push(&masks->writes);

		if (!write)
			return false;
		write->address = op.address;
		write->effect =
			effect_of(masks->image, &op, &before, function && raised_in[mask] == function);
		if (write->effect == CYC_MASK_RAISES)
			raised_in[mask] = function;
	}
	return true;
}

static bool sleeps(const struct cyc_op *op)
{
	return cyc_opcode_sleeps(op->first) || (op->first == 0xF3AF && (op->second & 0xFFFE) == 0x8002);
}

/* Only a step tells what it does to the masks, or where it leads. */
static bool is_opaque(const struct cyc_op *op)
{
	return mask_of(op) || sleeps(op) || op->first >> 8 == 0xDF /* svc */ ||
	       cyc_op_writes_stack_pointer(op) || op->kind == CYC_OP_CALL_REGISTER ||
	       op->kind == CYC_OP_JUMP_REGISTER || op->kind == CYC_OP_UNKNOWN;
}

/* The run-time helpers for a switch on ARMv6-M, for longjmp, and for a C++ exception. */
static bool returns_elsewhere(const struct cyc_function *function)
{
	static const char *const helpers[] = { "__gnu_thumb1_case_", "switch8", "longjmp",
					       "restore_core_regs", "jumpto" };

	for (size_t i = 0; i < CYC_COUNT(helpers); i++)
		if (strstr(function->symbol, helpers[i]))
			return true;
	return false;
}

/* edges has the callee's index above the caller's. */
static bool add_edge(struct cyc_masks *masks, const struct cyc_function *from, uint32_t to,
		     struct cyc_map *edges)
{
	const struct cyc_function *callee = cyc_image_function_at(masks->image, to);

	masks->is_plain[from->index] &= callee != NULL;
	return !callee || callee == from ||
	       cyc_map_add(edges, (uint64_t)callee->index << 32 | from->index, 1);
}

static bool examine(struct cyc_masks *masks, const struct cyc_function *function, struct cyc_map *edges)
{
	const uint32_t end = function->address + function->size;
	struct cyc_walk walk = { .image = masks->image, .at = function->address, .end = end };
	struct cyc_op op, last = { .kind = CYC_OP_PLAIN };
	bool fine = true;

	masks->is_plain[function->index] = !returns_elsewhere(function);
	while (fine && cyc_walk_next(&walk, &op)) {
		masks->is_plain[function->index] &= !is_opaque(&op);
		if (op.kind == CYC_OP_CALL || op.kind == CYC_OP_BRANCH)
			fine = add_edge(masks, function, op.target, edges);
		last = op.kind == CYC_OP_PADDING ? last : op;
	}
	/* Assembly may run on into what follows. */
	return fine &&
	       ((last.kind != CYC_OP_PLAIN && !last.conditional) || add_edge(masks, function, end, edges));
}

static bool is_plain_call(const struct cyc_masks *masks, const struct cyc_op *op)
{
	const struct cyc_function *callee =
		op->kind == CYC_OP_CALL ? cyc_image_function_at(masks->image, op->target) : NULL;

	return callee && callee->address == op->target && masks->is_plain[callee->index];
}

/* Whether a critical section could end at this instruction of the function, or in what it calls. */
static bool may_end(const struct cyc_masks *masks, const struct cyc_function *function,
		    const struct cyc_op *op)
{
	if (op->kind == CYC_OP_BRANCH)
		return !cyc_function_holds(function, op->target);
	if (op->kind == CYC_OP_CALL)
		return !is_plain_call(masks, op);
	return mask_of(op) && !(is_cps(op) && op->first & CPS_DISABLES);
}

/* The first raise of a function that can only raise masks, and calls nothing before that; else 0. */
static uint32_t find_helper_raise(const struct cyc_masks *masks, const struct cyc_function *function)
{
	struct cyc_walk walk = { .image = masks->image,
				 .at = function->address,
				 .end = function->address + function->size };
	uint32_t raise = 0;
	bool returns = false;

	for (struct cyc_op op, before = { 0 }; cyc_walk_next(&walk, &op); before = op) {
		if (mask_of(&op) && effect_of(masks->image, &op, &before, false) == CYC_MASK_RAISES)
			raise = raise ? raise : op.address;
		else if (is_opaque(&op) || may_end(masks, function, &op) ||
			 (op.kind == CYC_OP_CALL && !raise))
			return 0;
		returns |= op.kind == CYC_OP_RETURN;
	}
	return returns ? raise : 0;
}

static bool list_calls(struct cyc_masks *masks)
{
	struct cyc_walk walk = { .image = masks->image, .end = UINT32_MAX };
	struct cyc_map raises = { 0 }; /* by a helper's address */
	const struct cyc_function *last = NULL;
	bool fine = true;

	for (size_t i = 0; fine && i < masks->writes.count; i++) {
		const struct cyc_function *function =
			cyc_image_function_at(masks->image, masks->writes.items[i].address);

		if (function && function != last)
			fine = cyc_map_add(&raises, function->address, find_helper_raise(masks, function));
		last = function;
	}
	for (struct cyc_op op; fine && cyc_walk_next(&walk, &op);) {
		const uint32_t raise = op.kind == CYC_OP_CALL && !op.conditional
					       ? (uint32_t)cyc_map_get(&raises, op.target)
					       : 0;
		struct cyc_mask_call *call = raise ? cyc_array_push(&masks->calls) : NULL;

		if (call)
			*call = (struct cyc_mask_call){ op.address, raise };
		fine = call || !raise;
	}
	cyc_map_release(&raises);
	return fine;
}

int cyc_masks_find(struct cyc_image *image, struct cyc_masks *masks, struct cyc_error *err)
{
	struct cyc_map edges = { 0 };

	*masks = (struct cyc_masks){ .image = image,
				     .is_plain = calloc(image->functions.count + 1, sizeof(bool)) };

	bool fine = masks->is_plain && list_writes(masks);

	for (size_t i = 0; fine && i < image->functions.count; i++)
		fine = examine(masks, cyc_image_function(image, i), &edges);
	for (bool changed = fine; changed;) {
		changed = false;
		for (size_t i = 0; i < edges.size; i++) {
			bool *caller = &masks->is_plain[(uint32_t)edges.entries[i].key];

			if (*caller && !masks->is_plain[edges.entries[i].key >> 32]) {
				*caller = false;
				changed = true;
			}
		}
	}
	cyc_map_release(&edges);
	return fine && list_calls(masks) ? 0 : cyc_fail_memory(err);
}

void cyc_masks_release(struct cyc_masks *masks)
{
	free(masks->writes.items);
	free(masks->calls.items);
	free(masks->is_plain);
	*masks = (struct cyc_masks){ 0 };
}

const char *cyc_masks_owner(const struct cyc_masks *masks, uint32_t address)
{
	const struct cyc_function *function = cyc_image_function_at(masks->image, address);
	struct cyc_source chain[CYC_SOURCE_MAX_DEPTH], other[CYC_SOURCE_MAX_DEPTH];
	const size_t length = cyc_source_at(masks->image, address, chain, CYC_COUNT(chain));
	size_t deepest = 1;

	if (!function || !length)
		return NULL;

	struct cyc_walk walk = { .image = masks->image,
				 .at = function->address,
				 .end = function->address + function->size };

	/* The innermost inlined copy that holds a possible end too. */
	for (struct cyc_op op; deepest < length && cyc_walk_next(&walk, &op);) {
		if (op.address == address || !may_end(masks, function, &op))
			continue;

		const size_t other_length = cyc_source_at(masks->image, op.address, other, CYC_COUNT(other));
		size_t shared = 1;

		while (shared < CYC_MIN(length, other_length) &&
		       chain[length - shared].line == other[other_length - shared].line &&
		       strcmp(chain[length - shared - 1].function,
			      other[other_length - shared - 1].function) == 0)
			shared++;
		deepest = CYC_MAX(deepest, shared);
	}
	return chain[length - deepest].function;
}

/* The code that the core may run through is searched; it is stopped at the ends. */
struct search {
	struct cyc_map searched;
	uint32_t ends[MAX_ENDS];
	size_t count;
};

/* Where an instruction leads; 0 if the core must stop there. */
static size_t successors(const struct cyc_masks *masks, uint32_t address, uint32_t *next, size_t capacity)
{
	struct cyc_op op;
	size_t count = 0;

	if (!cyc_op_at(masks->image, address, &op) || is_opaque(&op) || op.kind == CYC_OP_RETURN ||
	    op.kind == CYC_OP_TRAP)
		return 0;

	const bool jumps = op.kind == CYC_OP_BRANCH || (op.kind == CYC_OP_CALL && !is_plain_call(masks, &op));

	while (op.kind == CYC_OP_TABLE &&
	       cyc_op_table_target(masks->image, &op, (uint32_t)count, &next[count]))
		if (++count == capacity - 1)
			return 0;
	if (op.kind == CYC_OP_TABLE && !count)
		return 0;
	if (jumps)
		next[count++] = op.target;
	if (op.conditional || (!jumps && op.kind != CYC_OP_TABLE))
		next[count++] = address + op.size;
	return count;
}

/* Moves an end on to its successors, unless that would make more ends than the limit. */
static bool advance(const struct cyc_masks *masks, struct search *search, size_t index, size_t limit)
{
	const uint32_t address = search->ends[index];
	uint32_t next[MAX_ENDS], ends[2 * MAX_ENDS];
	const size_t found = successors(masks, address, next, CYC_COUNT(next));
	size_t count = 0;

	for (size_t i = 0; i < search->count; i++)
		if (i != index)
			ends[count++] = search->ends[i];
	for (size_t i = 0; i < found; i++) {
		bool is_known = next[i] == address || cyc_map_get(&search->searched, next[i]);

		for (size_t j = 0; j < count; j++)
			is_known |= ends[j] == next[i];
		if (!is_known)
			ends[count++] = next[i];
	}
	if (!found || count > limit || !cyc_map_add(&search->searched, address, 1))
		return false;
	memcpy(search->ends, ends, count * sizeof(*ends));
	search->count = count;
	return true;
}

/* False if the core cannot run from the address with so few breakpoints. Ways that part often meet again, so
 * it searches on with more ends than that, and keeps the last set that fitted. */
static bool find_stops(const struct cyc_masks *masks, uint32_t address, size_t breakpoints, size_t limit,
		       struct cyc_mask_way *way, size_t *covered)
{
	struct search search = { .ends = { address }, .count = 1 };
	bool found = false;

	for (size_t i = 0; i < search.count && search.searched.size < MAX_SEARCHED;) {
		if (!advance(masks, &search, i, limit)) {
			i++;
			continue;
		}
		if (search.count > breakpoints || search.searched.size <= *covered)
			continue;
		memcpy(way->stops, search.ends, search.count * sizeof(*search.ends));
		way->count = search.count;
		*covered = search.searched.size;
		found = true;
	}
	cyc_map_release(&search.searched);
	return found;
}

struct cyc_mask_way cyc_masks_way(const struct cyc_masks *masks, uint32_t address, size_t breakpoints)
{
	const size_t usable = CYC_MIN(breakpoints, CYC_MASK_MAX_STOPS);
	struct cyc_mask_way way = { .kind = CYC_MASK_WAY_RUN };
	size_t covered = 0;
	struct cyc_op op;

	if (!cyc_op_at(masks->image, address, &op))
		return (struct cyc_mask_way){ .kind = CYC_MASK_WAY_STEP };
	if (sleeps(&op))
		return (struct cyc_mask_way){ CYC_MASK_WAY_SLEEP, { address + op.size }, 1 };

	bool found = find_stops(masks, address, usable, usable, &way, &covered);

	found |= find_stops(masks, address, usable, MAX_ENDS, &way, &covered);
	if (!found)
		way.kind = op.kind == CYC_OP_RETURN || op.kind == CYC_OP_JUMP_REGISTER ? CYC_MASK_WAY_RETURN
										       : CYC_MASK_WAY_STEP;
	return way;
}
