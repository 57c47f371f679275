/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which inlined functions an address lies in. */
#include "image/source.h"

#include "image/debug.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DIE_DEPTH 256

static const struct cyc_name *inlined_name(struct cyc_image *image, Dwarf_Die *die)
{
	struct cyc_debug *debug = image->debug;
	const char *text = cyc_debug_symbol(die);
	uint64_t *number = text ? cyc_map_at(&debug->name_numbers, (uintptr_t)text) : NULL;

	if (!number)
		return NULL;
	if (!*number) {
		const char *symbol = cyc_image_keep(image, strdup(text));
		struct cyc_kept_name *slot = symbol ? cyc_array_push(&debug->names) : NULL;

		if (!slot || !(slot->name = calloc(1, sizeof(*slot->name))) ||
		    !cyc_name_parse(image, symbol, slot->name))
			return NULL;
		*number = debug->names.count;
	}
	return debug->names.items[*number - 1].name;
}

static uint32_t number_of(Dwarf_Die *die, unsigned int kind)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, kind, &attribute), &value) ? 0 : (uint32_t)value;
}

/* Adds the ranges of a DIE for the next scope; false if it has no code in the image. */
static bool add_ranges(struct cyc_image *image, Dwarf_Die *die, struct cyc_scope *scope)
{
	struct cyc_debug *debug = image->debug;
	const struct cyc_elf_file *elf = cyc_debug_file_of(image, die)->source;
	Dwarf_Addr base, low, high;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &low, &high)) > 0;) {
		const uint32_t address = cyc_image_to_run_time(image, elf, (uint32_t)low & ~1u);

		if (low >= high || !cyc_elf_section_at(image, elf, address) ||
		    !cyc_image_function_at(image, address))
			continue;
		if (low == 0 && scope->parent == CYC_NO_SCOPE && !cyc_debug_is_function_at_zero(image, die))
			return false;

		struct cyc_scope_range *range = cyc_array_push(&debug->ranges);

		if (!range)
			break;
		*range = (struct cyc_scope_range){ .address = address,
						   .end = address + (uint32_t)(high - low),
						   .scope = (uint32_t)debug->scopes.count };
		scope->low = CYC_MIN(scope->low, range->address);
		scope->high = CYC_MAX(scope->high, range->end);
	}
	return scope->low < scope->high;
}

static uint32_t add_scope(struct cyc_image *image, Dwarf_Die *die, uint32_t unit, uint32_t parent)
{
	struct cyc_debug *debug = image->debug;
	struct cyc_scope scope = { .parent = parent, .unit = unit, .low = UINT32_MAX, .die = *die },
			 *slot = NULL;
	const size_t range_count = debug->ranges.count;

	if (parent != CYC_NO_SCOPE) {
		scope.name = inlined_name(image, die);
		scope.call_file = number_of(die, DW_AT_call_file);
		scope.call_line = number_of(die, DW_AT_call_line);
	}
	if ((parent == CYC_NO_SCOPE || scope.name) && add_ranges(image, die, &scope))
		slot = cyc_array_push(&debug->scopes);
	if (!slot) {
		debug->ranges.count = range_count;
		return CYC_NO_SCOPE;
	}
	*slot = scope;
	return (uint32_t)debug->scopes.count - 1;
}

/* Types are walked too: lambdas and Rust's methods are defined inside them. */
static void walk_children(struct cyc_image *image, Dwarf_Die *die, uint32_t unit, uint32_t scope, int depth)
{
	Dwarf_Die child;

	if (depth > MAX_DIE_DEPTH || dwarf_child(die, &child))
		return;
	do {
		const int tag = dwarf_tag(&child);
		uint32_t inner = scope;

		if (tag == DW_TAG_subprogram)
			inner = add_scope(image, &child, unit, CYC_NO_SCOPE);
		else if (tag == DW_TAG_inlined_subroutine && scope != CYC_NO_SCOPE)
			inner = add_scope(image, &child, unit, scope);
		walk_children(image, &child, unit, inner, depth + 1);
	} while (dwarf_siblingof(&child, &child) == 0);
}

/* Of ranges that start together, the innermost comes last. */
static int compare_ranges(const void *left, const void *right)
{
	const struct cyc_scope_range *a = left, *b = right;

	return a->address != b->address ? CYC_COMPARE(a->address, b->address)
					: CYC_COMPARE(a->scope, b->scope);
}

struct cyc_debug *cyc_debug_scopes(struct cyc_image *image)
{
	struct cyc_debug *debug = cyc_debug_open(image);
	const struct cyc_scope_range *outer = NULL;

	if (!debug || debug->scopes_read)
		return debug;
	debug->scopes_read = true;
	for (uint32_t i = 0; i < debug->units.count; i++)
		walk_children(image, &debug->units.items[i], i, CYC_NO_SCOPE, 0);
	cyc_sort(&debug->ranges, compare_ranges);
	for (size_t i = 0; i < debug->ranges.count; i++) {
		struct cyc_scope_range *range = &debug->ranges.items[i];

		while (outer && outer->end <= range->address)
			outer = outer->outer;
		range->outer = outer;
		outer = range;
	}
	return debug;
}

static const struct cyc_scope *scope_at(const struct cyc_debug *debug, uint32_t address)
{
	const size_t count = debug ? cyc_count_up_to(&debug->ranges, address) : 0;
	const struct cyc_scope_range *range = count ? &debug->ranges.items[count - 1] : NULL;

	while (range && address >= range->end)
		range = range->outer;
	return range ? &debug->scopes.items[range->scope] : NULL;
}

const struct cyc_scope *cyc_debug_function_scope(struct cyc_image *image, uint32_t address)
{
	const struct cyc_debug *debug = cyc_debug_scopes(image);
	const struct cyc_scope *scope = scope_at(debug, address);

	while (scope && scope->name)
		scope = &debug->scopes.items[scope->parent];
	return scope;
}

size_t cyc_source_at(struct cyc_image *image, uint32_t address, struct cyc_source *chain, size_t capacity)
{
	const struct cyc_function *function = cyc_image_function_at(image, address);
	struct cyc_source here = { 0 };
	size_t count = 0;

	if (!function || !capacity)
		return 0;
	cyc_debug_line_at(image, address, &here.file, &here.line);

	const struct cyc_debug *debug = cyc_debug_scopes(image);

	for (const struct cyc_scope *scope = scope_at(debug, address); scope && scope->name;
	     scope = &debug->scopes.items[scope->parent]) {
		here.function = scope->name->base;
		here.copy = (uint32_t)(scope - debug->scopes.items) + 1;
		if (count + 1 < capacity)
			chain[count++] = here;
		here.file = cyc_debug_path(image, scope->unit, scope->call_file);
		here.line = scope->call_line;
	}
	here.function = function->name;
	here.copy = 0;
	chain[count++] = here;
	return count;
}
