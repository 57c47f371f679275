/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/data/types.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

/* Damaged DWARF can make a type contain itself. */
#define MAX_NESTING 16
#define MAX_MEMBERS_VISITED 100000
#define MAX_LISTED_MEMBERS 12

static bool get_number(Dwarf_Die *die, unsigned int kind, Dwarf_Word *value)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr_integrate(die, kind, &attribute), value);
}

bool cyc_type_has_members(Dwarf_Die *type)
{
	const int tag = dwarf_tag(type);

	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* A static member of a class, and a struct without its members, are only declared. */
static bool is_declaration(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_declaration);
}

struct definitions {
	const char *name;
	Dwarf_Die first;
	size_t count;
	bool differ;
};

static void find_definitions(Dwarf_Die *parent, struct definitions *found, int depth)
{
	Dwarf_Die child;

	for (int end = depth > MAX_NESTING || dwarf_child(parent, &child); !end;
	     end = dwarf_siblingof(&child, &child)) {
		const char *name = cyc_type_has_members(&child) ? dwarf_diename(&child) : NULL;

		if (dwarf_tag(&child) == DW_TAG_namespace)
			find_definitions(&child, found, depth + 1);
		if (!name || strcmp(name, found->name) != 0 || is_declaration(&child))
			continue;
		if (!found->count++)
			found->first = child;
		found->differ |= cyc_type_size(&child) != cyc_type_size(&found->first);
	}
}

/* Two files may each have a struct of that name. It then stays incomplete, since a guess may be wrong. */
static void complete(struct cyc_image *image, Dwarf_Die *type)
{
	struct definitions found = { .name = dwarf_diename(type) };

	for (size_t i = 0; found.name && i < image->debug->units.count; i++)
		if (dwarf_cu_getdwarf(image->debug->units.items[i].cu) == dwarf_cu_getdwarf(type->cu))
			find_definitions(&image->debug->units.items[i], &found, 0);
	if (found.count && !found.differ)
		*type = found.first;
}

bool cyc_type_of(struct cyc_image *image, Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;
	Dwarf_Die found;

	if (!dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &found) ||
	    dwarf_peel_type(&found, type))
		return false;
	if (dwarf_formref_die(dwarf_attr(type, DW_AT_signature, &attribute), &found))
		*type = found;
	if (cyc_type_has_members(type) && is_declaration(type))
		complete(image, type);
	return true;
}

uint32_t cyc_type_size(Dwarf_Die *type)
{
	Dwarf_Word size;

	return dwarf_aggregate_size(type, &size) || size > UINT32_MAX ? 0 : (uint32_t)size;
}

static bool place_member(struct cyc_image *image, Dwarf_Die *die, uint64_t base, struct cyc_member *member)
{
	Dwarf_Attribute attribute;
	Dwarf_Word bits = 0, offset, unit;
	Dwarf_Sword from_top;
	Dwarf_Op *operations;
	size_t count;

	member->bit_offset = base;
	if (!cyc_type_of(image, die, &member->type))
		return false;
	/* libdw gives a constant as the expression that DWARF 2 has for it. A virtual base has a longer one.
	 */
	if (dwarf_attr(die, DW_AT_data_member_location, &attribute)) {
		if (dwarf_getlocation(&attribute, &operations, &count) || count != 1 ||
		    operations[0].atom != DW_OP_plus_uconst)
			return false;
		member->bit_offset += 8 * operations[0].number;
	}
	get_number(die, DW_AT_bit_size, &bits);
	member->bit_size = (uint32_t)bits;
	if (get_number(die, DW_AT_data_bit_offset, &offset)) {
		member->bit_offset += offset;
	} else if (get_number(die, DW_AT_bit_offset, &offset)) {
		/* Before DWARF 4 it counts from the top of a storage unit, and is negative in a packed
		 * struct. */
		if (dwarf_whatform(dwarf_attr(die, DW_AT_bit_offset, &attribute)) == DW_FORM_sdata &&
		    !dwarf_formsdata(&attribute, &from_top))
			offset = (Dwarf_Word)from_top;
		if (!get_number(die, DW_AT_byte_size, &unit))
			unit = cyc_type_size(&member->type);
		member->bit_offset += 8 * unit - offset - bits;
	}
	return bits <= 64;
}

struct member_walk {
	struct cyc_image *image;
	bool (*visit)(struct member_walk *walk, const char *name); /* true ends the walk */
	void *context;
	struct cyc_member member;
	size_t count; /* of the members that have a name */
	size_t visited;
};

/* A class's own members come first, since they hide those of its bases. */
static bool walk_members(struct member_walk *walk, Dwarf_Die *type, uint64_t base, int depth)
{
	static const int tags[] = { DW_TAG_member, DW_TAG_inheritance };
	Dwarf_Die child;

	for (size_t i = 0; i < CYC_COUNT(tags) && depth < MAX_NESTING; i++) {
		for (int end = dwarf_child(type, &child); !end && walk->visited++ < MAX_MEMBERS_VISITED;
		     end = dwarf_siblingof(&child, &child)) {
			struct cyc_member member;

			if (dwarf_tag(&child) != tags[i] || is_declaration(&child) ||
			    !place_member(walk->image, &child, base, &member))
				continue;

			const char *name = dwarf_diename(&child);

			if (name) {
				walk->member = member;
				walk->count++;
			}
			if (name ? walk->visit(walk, name)
				 : walk_members(walk, &member.type, member.bit_offset, depth + 1))
				return true;
		}
	}
	return false;
}

/* Rust calls the fields of a tuple __0, __1 and so on. */
static bool is_wanted(struct member_walk *walk, const char *name)
{
	const char *wanted = *(const char **)walk->context;

	return !strcmp(name, wanted) ||
	       (*wanted >= '0' && *wanted <= '9' && !strncmp(name, "__", 2) && !strcmp(name + 2, wanted));
}

bool cyc_type_find_member(struct cyc_image *image, Dwarf_Die *type, const char *name,
			  struct cyc_member *member)
{
	struct member_walk walk = { .image = image, .visit = is_wanted, .context = &name };
	const bool found = walk_members(&walk, type, 0, 0);

	*member = walk.member;
	return found;
}

static bool is_second(struct member_walk *walk, const char *name)
{
	(void)name;
	return walk->count > 1;
}

bool cyc_type_only_member(struct cyc_image *image, Dwarf_Die *type, struct cyc_member *member)
{
	struct member_walk walk = { .image = image, .visit = is_second };

	walk_members(&walk, type, 0, 0);
	*member = walk.member;
	return walk.count == 1;
}

static bool list_member(struct member_walk *walk, const char *name)
{
	const bool is_full = walk->count > MAX_LISTED_MEMBERS;

	cyc_error_append(walk->context, "%s%.60s", walk->count > 1 ? ", " : "; its members are ",
			 is_full ? "..." : name);
	return is_full;
}

void cyc_type_list_members(struct cyc_image *image, Dwarf_Die *type, struct cyc_error *err)
{
	struct member_walk walk = { .image = image, .visit = list_member, .context = err };

	walk_members(&walk, type, 0, 0);
	if (is_declaration(type))
		cyc_error_append(err, "; the debug information lacks its members, so build the file that "
				      "defines its type with -g");
}

static uint64_t length_of(Dwarf_Die *range)
{
	Dwarf_Word number;

	if (get_number(range, DW_AT_count, &number))
		return (uint32_t)number;
	return get_number(range, DW_AT_upper_bound, &number) ? (uint32_t)(number + 1) : 0;
}

bool cyc_type_dimension(struct cyc_image *image, Dwarf_Die *array, uint32_t index,
			struct cyc_dimension *found)
{
	uint32_t count = 0;
	Dwarf_Die range;

	*found = (struct cyc_dimension){ 0 };
	if (!cyc_type_of(image, array, &found->element))
		return false;
	found->stride = cyc_type_size(&found->element);
	for (int end = dwarf_child(array, &range); !end; end = dwarf_siblingof(&range, &range)) {
		if (dwarf_tag(&range) != DW_TAG_subrange_type)
			continue;
		if (count == index)
			found->length = length_of(&range);
		else if (count > index)
			found->stride *= length_of(&range);
		count++;
	}
	found->is_last = index + 1 >= count;
	return found->stride && found->stride <= UINT32_MAX;
}

/* A negative enumerator has a signed form; the plain forms hold unsigned numbers. */
static bool read_enumerator(Dwarf_Die *die, uint64_t *bits, bool *is_negative)
{
	Dwarf_Attribute attribute;
	Dwarf_Sword number;

	if (dwarf_tag(die) != DW_TAG_enumerator || !dwarf_diename(die) ||
	    !dwarf_attr(die, DW_AT_const_value, &attribute))
		return false;
	if (attribute.form != DW_FORM_sdata && attribute.form != DW_FORM_implicit_const)
		return !dwarf_formudata(&attribute, bits);
	if (dwarf_formsdata(&attribute, &number))
		return false;
	*bits = (uint64_t)number;
	*is_negative |= number < 0;
	return true;
}

/* A daemon resolves the same variable again and again, so each enum is read once. */
static const struct cyc_enum *read_enum(struct cyc_image *image, Dwarf_Die *type)
{
	struct cyc_debug *debug = image->debug;
	struct cyc_enum *found;
	Dwarf_Die child;

	for (size_t i = 0; i < debug->enums.count; i++)
		if (debug->enums.items[i].die == type->addr)
			return &debug->enums.items[i];
	if (!(found = cyc_array_push(&debug->enums)))
		return NULL;
	found->die = type->addr;
	for (int end = dwarf_child(type, &child); !end; end = dwarf_siblingof(&child, &child)) {
		struct cyc_enumerator enumerator, *slot;

		if (read_enumerator(&child, &enumerator.bits, &found->has_negatives) &&
		    (enumerator.name = cyc_image_keep(image, strndup(dwarf_diename(&child), 255))) &&
		    (slot = cyc_array_push(&found->enumerators)))
			*slot = enumerator;
	}
	return found;
}

static bool kind_of_encoding(Dwarf_Die *type, enum cyc_value_kind *kind)
{
	Dwarf_Word encoding = 0;

	get_number(type, DW_AT_encoding, &encoding);
	switch (encoding) {
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		*kind = CYC_VALUE_SIGNED;
		return true;
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
	case DW_ATE_UTF:
		*kind = CYC_VALUE_UNSIGNED;
		return true;
	case DW_ATE_boolean:
		*kind = CYC_VALUE_BOOL;
		return true;
	case DW_ATE_float:
		*kind = CYC_VALUE_FLOAT;
		return cyc_type_size(type) % 2 == 0 && cyc_type_size(type) != 6;
	default:
		return false;
	}
}

bool cyc_type_scalar(struct cyc_image *image, Dwarf_Die *type, struct cyc_value_type *scalar)
{
	const uint32_t size = cyc_type_size(type);
	const int tag = dwarf_tag(type);
	Dwarf_Die base;

	*scalar = (struct cyc_value_type){ .kind = CYC_VALUE_POINTER, .bits = 8 * size };
	if (!size || size > 8)
		return false;
	if (tag == DW_TAG_base_type)
		return kind_of_encoding(type, &scalar->kind);
	if (tag != DW_TAG_enumeration_type)
		return tag == DW_TAG_pointer_type;

	const struct cyc_enum *names = read_enum(image, type);

	if (!names)
		return false;
	scalar->enumerators = names->enumerators.items;
	scalar->enumerator_count = names->enumerators.count;
	if (!cyc_type_of(image, type, &base) || !kind_of_encoding(&base, &scalar->kind))
		scalar->kind = names->has_negatives ? CYC_VALUE_SIGNED : CYC_VALUE_UNSIGNED;
	return true;
}
