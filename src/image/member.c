/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The layout of the firmware's structs. */
#include "image/source.h"

#include "image/debug.h"

#include <dwarf.h>
#include <string.h>

/* Follows DW_AT_type, through typedefs and qualifiers. */
static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
	       dwarf_peel_type(type, type) == 0;
}

static bool find_child(Dwarf_Die *parent, int tag, const char *name, Dwarf_Die *child)
{
	for (int end = dwarf_child(parent, child); !end; end = dwarf_siblingof(child, child)) {
		const char *found = dwarf_tag(child) == tag ? dwarf_diename(child) : NULL;

		if (found && !strcmp(found, name))
			return true;
	}
	return false;
}

static bool place_of(Dwarf_Die *member, uint32_t *offset, uint32_t *size)
{
	Dwarf_Attribute attribute;
	Dwarf_Word location = 0, bytes;
	Dwarf_Die type;
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_hasattr(member, DW_AT_bit_size) || !type_of(member, &type) ||
	    dwarf_aggregate_size(&type, &bytes))
		return false;
	/* libdw gives a constant as the expression that DWARF 2 has for it. */
	if (dwarf_attr(member, DW_AT_data_member_location, &attribute)) {
		if (dwarf_getlocation(&attribute, &operations, &count) || count != 1 ||
		    operations[0].atom != DW_OP_plus_uconst)
			return false;
		location = operations[0].number;
	}
	*offset = (uint32_t)location;
	*size = (uint32_t)bytes;
	return true;
}

int cyc_source_member(struct cyc_image *image, const char *pointer, const char *member, uint32_t *offset,
		      uint32_t *size, struct cyc_error *err)
{
	struct cyc_debug *debug = cyc_debug_open(image);
	bool has_variable = false, has_pointer = false;

	/* Most units that declare the pointer see only an incomplete struct, so try them all. */
	for (size_t i = 0; debug && i < debug->units.count; i++) {
		Dwarf_Die variable, type, pointee, field;

		if (!find_child(&debug->units.items[i], DW_TAG_variable, pointer, &variable))
			continue;
		has_variable = true;
		if (!type_of(&variable, &type) || dwarf_tag(&type) != DW_TAG_pointer_type)
			continue;
		has_pointer = true;
		if (type_of(&type, &pointee) && find_child(&pointee, DW_TAG_member, member, &field) &&
		    place_of(&field, offset, size))
			return 0;
	}
	if (!has_variable)
		return cyc_fail(err, CYC_INVALID, "%s has no debug information on %s; build its file with -g",
				image->info.name, pointer);
	if (!has_pointer)
		return cyc_fail(err, CYC_INVALID, "%s is not a pointer", pointer);
	return cyc_fail(err, CYC_INVALID, "what %s points to has no member %s", pointer, member);
}
