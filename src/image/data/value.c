/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/data/value.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* IEEE 754 binary16. */
static double from_half(uint64_t raw)
{
	const int exponent = (int)(raw >> 10 & 31);
	const double fraction = (double)(raw & 1023);
	double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);

	if (exponent == 31)
		magnitude = raw & 1023 ? NAN : INFINITY;
	return raw >> 15 ? -magnitude : magnitude;
}

union cyc_value cyc_value_from_bits(const struct cyc_value_type *type, uint64_t raw)
{
	const uint64_t mask = UINT64_MAX >> (64 - type->bits);
	union cyc_value value = { .bits = raw & mask };

	if (type->kind == CYC_VALUE_SIGNED && value.bits >> (type->bits - 1)) {
		value.bits |= ~mask;
	} else if (type->kind == CYC_VALUE_FLOAT && type->bits == 32) {
		const uint32_t word = (uint32_t)raw;
		float single;

		memcpy(&single, &word, sizeof(single));
		value.real = single;
	} else if (type->kind == CYC_VALUE_FLOAT && type->bits == 16) {
		value.real = from_half(value.bits);
	}
	return value;
}

double cyc_value_number(const struct cyc_value_type *type, union cyc_value value)
{
	if (type->kind == CYC_VALUE_FLOAT)
		return value.real;
	return type->kind == CYC_VALUE_SIGNED ? (double)value.integer : (double)value.bits;
}

bool cyc_value_is_less(const struct cyc_value_type *type, union cyc_value a, union cyc_value b)
{
	if (type->kind == CYC_VALUE_FLOAT)
		return a.real < b.real;
	return type->kind == CYC_VALUE_SIGNED ? a.integer < b.integer : a.bits < b.bits;
}

static struct cyc_label real_digits(double real, bool is_double)
{
	struct cyc_label label = { "nan" };

	for (int digits = is_double ? DBL_DIG : FLT_DIG; !isnan(real) && digits <= DBL_DECIMAL_DIG;
	     digits++) {
		snprintf(label.text, sizeof(label.text), "%.*g", digits, real);
		if ((is_double ? strtod(label.text, NULL) : strtof(label.text, NULL)) == real)
			break;
	}
	return label;
}

struct cyc_label cyc_value_digits(const struct cyc_value_type *type, union cyc_value value)
{
	struct cyc_label label;

	if (type->kind == CYC_VALUE_FLOAT)
		return real_digits(value.real, type->bits == 64);
	if (type->kind == CYC_VALUE_SIGNED)
		snprintf(label.text, sizeof(label.text), "%" PRId64, value.integer);
	else
		snprintf(label.text, sizeof(label.text), "%" PRIu64, value.bits);
	return label;
}

const char *cyc_value_text(const struct cyc_value_type *type, union cyc_value value, struct cyc_label *spare)
{
	for (size_t i = 0; i < type->enumerator_count; i++)
		if (type->enumerators[i].bits == value.bits)
			return type->enumerators[i].name;
	if (type->kind == CYC_VALUE_BOOL && value.bits <= 1)
		return value.bits ? "true" : "false";
	if (type->kind == CYC_VALUE_POINTER || type->kind == CYC_VALUE_UNTYPED)
		snprintf(spare->text, sizeof(spare->text), "0x%0*" PRIx64, (int)(type->bits / 4 % 17),
			 value.bits);
	else
		*spare = cyc_value_digits(type, value);
	return spare->text;
}
