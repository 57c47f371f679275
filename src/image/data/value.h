/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_IMAGE_DATA_VALUE_H
#define CYC_IMAGE_DATA_VALUE_H

#include "base/units.h"

#include <stdbool.h>
#include <stddef.h>

/* Recordings hold this enum: add to its end only. */
enum cyc_value_kind {
	CYC_VALUE_UNSIGNED,
	CYC_VALUE_SIGNED,
	CYC_VALUE_FLOAT,
	CYC_VALUE_BOOL,
	CYC_VALUE_POINTER,
	CYC_VALUE_UNTYPED, /* no debug information describes it, so it is shown as bits */
	CYC_VALUE_KIND_COUNT,
};

/* A value of the firmware's. Its type says which member holds. */
union cyc_value {
	uint64_t bits;   /* any kind but the next two */
	int64_t integer; /* CYC_VALUE_SIGNED */
	double real;     /* CYC_VALUE_FLOAT */
};

struct cyc_enumerator {
	uint64_t bits;
	const char *name;
};

/* An enum is an integer with enumerators, and a bit field is one with fewer bits. */
struct cyc_value_type {
	enum cyc_value_kind kind;
	uint32_t bits; /* 1 to 64 */
	const struct cyc_enumerator *enumerators;
	size_t enumerator_count;
};

/* The value that the low type->bits of raw stand for. */
union cyc_value cyc_value_from_bits(const struct cyc_value_type *type, uint64_t raw);

/* Rounded past 2^53. */
double cyc_value_number(const struct cyc_value_type *type, union cyc_value value);

/* False if either is not a number. */
bool cyc_value_is_less(const struct cyc_value_type *type, union cyc_value a, union cyc_value b);

/* In decimal, with the fewest digits that give the value back; or "nan", "inf" or "-inf". */
struct cyc_label cyc_value_digits(const struct cyc_value_type *type, union cyc_value value);

/* For people: an enumerator's name, true or false, a pointer in hex, else the digits. It may lie in spare. */
const char *cyc_value_text(const struct cyc_value_type *type, union cyc_value value, struct cyc_label *spare);

#endif
