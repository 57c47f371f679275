/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The firmware's types, from DWARF. Private to this folder. */
#ifndef CYC_IMAGE_DATA_TYPES_H
#define CYC_IMAGE_DATA_TYPES_H

#include "base/text.h"
#include "image/data/value.h"
#include "image/debug.h"

/* The type of a variable or member, or what a pointer or an array is made of, without typedefs and
 * qualifiers. A struct that its unit only declares is looked up in the others. False for void. */
bool cyc_type_of(struct cyc_image *image, Dwarf_Die *die, Dwarf_Die *type);

/* A struct, class or union. */
bool cyc_type_has_members(Dwarf_Die *type);

/* In bytes, or 0 if unknown. */
uint32_t cyc_type_size(Dwarf_Die *type);

struct cyc_member {
	Dwarf_Die type;
	uint64_t bit_offset;
	uint32_t bit_size; /* 0 unless it is a bit field */
};

/* Looks into base classes and unnamed members too. */
bool cyc_type_find_member(struct cyc_image *image, Dwarf_Die *type, const char *name,
			  struct cyc_member *member);

/* For wrappers such as std::atomic and Rust's Cell. */
bool cyc_type_only_member(struct cyc_image *image, Dwarf_Die *type, struct cyc_member *member);

/* Appends the first few names to a message. */
void cyc_type_list_members(struct cyc_image *image, Dwarf_Die *type, struct cyc_error *err);

/* One dimension of an array, counted from the left. */
struct cyc_dimension {
	uint64_t length; /* 0 if unknown */
	uint64_t stride; /* in bytes */
	bool is_last;
	Dwarf_Die element;
};

bool cyc_type_dimension(struct cyc_image *image, Dwarf_Die *array, uint32_t index,
			struct cyc_dimension *found);

/* False unless it is a number, an enum or a pointer, of 8 bytes at most. */
bool cyc_type_scalar(struct cyc_image *image, Dwarf_Die *type, struct cyc_value_type *scalar);

#endif
