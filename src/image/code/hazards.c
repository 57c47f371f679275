/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/code/hazards.h"

#include "base/bytes.h"
#include "image/code/loops.h"
#include "image/code/opcodes.h"
#include "image/code/thumb.h"

#include <stdlib.h>

#define SYSTEM_CONTROL_PAGE 0xe000eU
#define DWT_BASE 0xe0001000U
#define DWT_COUNTER_OFFSET 4U
#define PAGE_MASK 0xfffU
#define PERIPHERAL_MASK 0x3ffU

struct search {
	struct cyc_image *image;
	struct cyc_hazards *hazards;
	uint32_t wanted;
	bool *seen;
	size_t *pending;
	size_t pending_count;
};

bool cyc_places_hold(const struct cyc_places *places, uint32_t address)
{
	for (size_t i = 0; i < places->count; i++) {
		if (places->addresses[i] == address)
			return true;
	}
	return false;
}

void cyc_places_add(struct cyc_places *places, uint32_t address)
{
	if (cyc_places_hold(places, address))
		return;
	if (places->count < CYC_MAX_PLACES)
		places->addresses[places->count++] = address;
	else
		places->has_more = true;
}

void cyc_places_remove(struct cyc_places *places, uint32_t address)
{
	for (size_t i = 0; i < places->count; i++) {
		if (places->addresses[i] == address)
			places->addresses[i] = places->addresses[--places->count];
	}
}

static bool sleeps(const struct cyc_op *op)
{
	return cyc_opcode_sleeps(op->first) || (op->first == 0xF3AF && (op->second & 0xFFFE) == 0x8002);
}

static bool points_to_counter(const uint8_t *word)
{
	return cyc_get_le32(word) - DWT_BASE <= DWT_COUNTER_OFFSET;
}

static bool is_movt_e000(const struct cyc_op *op)
{
	return op->first == 0xF2CE && !(op->second & 0xF0FF);
}

/* The first is mov.w of 0xe000e000. */
static bool makes_system_address(const struct cyc_op *op)
{
	return (op->first == 0xF04F && (op->second & 0xF0FF) == 0x20E0) || is_movt_e000(op);
}

/* Compilers reach a register from the start of its peripheral, or of its page. */
static bool leads_to(uint32_t base, uint32_t address)
{
	return address && (base == (address & ~PAGE_MASK) || address - base <= (address & PERIPHERAL_MASK));
}

/* By a movt of its upper half, or a mov.w of a rotated byte (A5.3.2 in the ARMv7-M manual). */
static bool makes_address(const struct cyc_op *op, uint32_t address)
{
	const uint32_t bits = (op->first & 0x400U) << 1 | (op->second & 0x7000U) >> 4 | (op->second & 0xFFU);

	if (op->second & 0x8000)
		return false;
	if ((op->first & 0xFBF0) == 0xF2C0)
		return address && ((op->first & 0xFU) << 12 | bits) == address >> 16;
	return (op->first & 0xFBEF) == 0xF04F && bits >> 10 &&
	       leads_to((0x80 | (bits & 0x7F)) << (32 - (bits >> 7)), address);
}

static void enter(struct search *search, uint32_t address)
{
	const struct cyc_function *function = cyc_image_function_at(search->image, address);

	search->hazards->is_open |= !function;
	if (function && !search->seen[function->index]) {
		search->seen[function->index] = true;
		search->pending[search->pending_count++] = function->index;
	}
}

static void take_op(struct search *search, const struct cyc_function *function, const struct cyc_op *op)
{
	struct cyc_hazards *hazards = search->hazards;

	hazards->is_open |= op->kind == CYC_OP_CALL_REGISTER || op->kind == CYC_OP_JUMP_REGISTER ||
			    op->kind == CYC_OP_UNKNOWN;
	hazards->names_system |= makes_system_address(op);
	hazards->names_counter |= is_movt_e000(op);
	hazards->names_wanted |= makes_address(op, search->wanted);
	hazards->has_svc |= op->first >> 8 == 0xDF;
	hazards->has_breakpoint |= op->first >> 8 == 0xBE;
	if (sleeps(op))
		cyc_places_add(&hazards->sleeps, op->address);
	if (cyc_op_writes_stack_pointer(op))
		cyc_places_add(&hazards->switches, op->address);
	if (op->kind == CYC_OP_CALL || op->kind == CYC_OP_BRANCH)
		enter(search, op->target);
	if (op->kind != CYC_OP_BRANCH || op->target > op->address ||
	    !cyc_function_holds(function, op->target))
		return;

	const enum cyc_loop_kind loop = cyc_loop_examine(search->image, function, op->target, op->address);

	if (loop >= CYC_LOOP_POINTS)
		cyc_places_add(loop == CYC_LOOP_SPINS ? &hazards->spins : &hazards->polls, op->target);
}

static void visit(struct search *search, const struct cyc_function *function)
{
	const uint32_t end = function->address + function->size;
	struct cyc_walk walk = { .image = search->image, .at = function->address, .end = end };
	struct cyc_op op, last = { .kind = CYC_OP_RETURN };

	while (cyc_walk_next(&walk, &op)) {
		take_op(search, function, &op);
		last = op.kind == CYC_OP_PADDING ? last : op;
	}
	/* Assembly may run on into what follows, and may keep its literals there. */
	if (last.kind == CYC_OP_PLAIN || last.conditional)
		enter(search, end);
	for (uint32_t at = (function->address + 3) & ~3U; at < end; at += 4) {
		const uint8_t *word = cyc_image_bytes(search->image, at, 4);

		search->hazards->names_system |= word && cyc_get_le32(word) >> 12 == SYSTEM_CONTROL_PAGE;
		search->hazards->names_counter |= word && points_to_counter(word);
		search->hazards->names_wanted |= word && leads_to(cyc_get_le32(word), search->wanted);
	}
	search->hazards->names_system |= !search->image->functions.items[function->index].sized;
}

int cyc_hazards_analyse(struct cyc_image *image, const struct cyc_function *function, uint32_t wanted,
			struct cyc_hazards *hazards, struct cyc_error *err)
{
	struct search search = {
		.image = image,
		.hazards = hazards,
		.wanted = wanted,
		.seen = calloc(image->functions.count, sizeof(bool)),
		.pending = calloc(image->functions.count, sizeof(size_t)),
	};
	const bool ok = search.seen && search.pending;

	*hazards = (struct cyc_hazards){ 0 };
	if (ok)
		enter(&search, function->address);
	while (search.pending_count)
		visit(&search, cyc_image_function(image, search.pending[--search.pending_count]));
	free(search.seen);
	free(search.pending);
	return ok ? 0 : cyc_fail_memory(err);
}

struct cyc_places cyc_hazards_all_sleeps(const struct cyc_image *image)
{
	struct cyc_walk walk = { .image = image, .end = UINT32_MAX };
	struct cyc_places places = { 0 };
	struct cyc_op op;

	while (cyc_walk_next(&walk, &op)) {
		if (sleeps(&op))
			cyc_places_add(&places, op.address);
	}
	return places;
}

bool cyc_hazards_name_counter(const struct cyc_image *image)
{
	struct cyc_walk walk = { .image = image, .end = UINT32_MAX };

	for (size_t i = 0; i < image->sections.count; i++) {
		const struct cyc_section *section = &image->sections.items[i];

		for (uint64_t at = -section->address & 3; at + 4 <= section->size; at += 4)
			if (points_to_counter(section->bytes + at))
				return true;
	}
	for (struct cyc_op op; cyc_walk_next(&walk, &op);)
		if (is_movt_e000(&op))
			return true;
	return false;
}
