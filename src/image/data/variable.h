/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_IMAGE_DATA_VARIABLE_H
#define CYC_IMAGE_DATA_VARIABLE_H

#include "image/data/parameters.h"

#define CYC_EXPRESSION_MAX 255
#define CYC_VARIABLE_MAX_POINTERS 4
/* Of a value that is not aligned. */
#define CYC_VARIABLE_MAX_WORDS 3

/* Where the value of an expression lies. Start at address; for each offset, read the pointer that lies there
 * and add the offset to it. firmware/variables.h does that on a target. */
struct cyc_variable {
	uint32_t address;
	uint32_t offsets[CYC_VARIABLE_MAX_POINTERS];
	size_t pointer_count;
	uint32_t first_bit;         /* of a bit field: 0 to 7 in its first byte */
	uint32_t size;              /* in bytes, from that first byte on; 0 if unknown */
	bool is_scalar;             /* else an array or a struct, and type means nothing */
	bool is_bare_address;       /* the user gave the address, so it may be a peripheral's */
	struct cyc_value_type type; /* its enumerators live as long as the image */
};

/* An expression is a global or static variable, followed by any of .member, ->member and [3], with an
 * optional * in front. The variable may be qualified: file.c:name, function::name or namespace::name. It may
 * also be an address, as 0x40012c24 or *(int16_t *)0x40012c24, for which image may be NULL.
 *
 * Fails with CYC_INVALID unless that is a number, an enum or a pointer. The message says whether the variable
 * does not exist, was optimised away or is a local. */
int cyc_variable_resolve(struct cyc_image *image, const char *expression, struct cyc_variable *variable,
			 struct cyc_error *err);

/* The same, but arrays and structs pass too. */
int cyc_variable_locate(struct cyc_image *image, const char *expression, struct cyc_variable *variable,
			struct cyc_error *err);

/* The parameter that an expression begins with, or NULL. */
const struct cyc_parameter *cyc_variable_root(const struct cyc_parameters *parameters,
					      const char *expression);

/* Resolves a scalar that begins with that parameter. Its address counts from the parameter's first byte. */
int cyc_variable_resolve_from(struct cyc_image *image, const struct cyc_parameter *root,
			      const char *expression, struct cyc_variable *variable, struct cyc_error *err);

/* For a scalar whose pointers have led to address: how many words hold it, from address & ~3 on. If there is
 * more than one, firmware that runs may change it between two reads. */
static inline size_t cyc_variable_words(const struct cyc_variable *variable, uint32_t address)
{
	return (address % 4 + variable->size + 3) / 4;
}

/* Takes its value out of those words. */
union cyc_value cyc_variable_value(const struct cyc_variable *variable, uint32_t address,
				   const uint32_t *words);

#endif
