/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/units.h"

#include "base/array.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Keeps a sum of two quantities, such as now plus a duration, inside 64 bits. */
#define QUANTITY_MAX 4e18

struct unit {
	const char *name;
	double scale;
};

/* Digits with an optional fraction and a unit. Not strtod, which follows the locale and takes "nan". */
static bool parse_quantity(const char *text, const struct unit *units, size_t unit_count, double *value)
{
	double digits = 0;
	double divisor = 1;
	bool any = false;

	for (; isdigit((unsigned char)*text); text++, any = true)
		digits = digits * 10 + (*text - '0');
	if (*text == '.') {
		for (text++; isdigit((unsigned char)*text); text++, any = true) {
			digits = digits * 10 + (*text - '0');
			divisor *= 10;
		}
	}
	text += strspn(text, " ");
	for (size_t i = 0; any && i < unit_count; i++) {
		if (strcasecmp(text, units[i].name) == 0) {
			*value = digits * units[i].scale / divisor;
			return *value <= QUANTITY_MAX;
		}
	}
	return false;
}

static uint64_t nearest_integer(double value)
{
	const uint64_t whole = (uint64_t)value;

	return whole + (value - (double)whole >= 0.5);
}

int cyc_parse_duration(const char *text, uint64_t *ns, struct cyc_error *err)
{
	static const struct unit units[] = {
		{ "", 1e9 },        { "ns", 1 },     { "us", 1e3 },    { "\u00b5s", 1e3 },
		{ "\u03bcs", 1e3 }, { "ms", 1e6 },   { "s", 1e9 },     { "m", 60e9 },
		{ "min", 60e9 },    { "h", 3600e9 }, { "d", 86400e9 },
	};
	double value;

	if (!parse_quantity(text, units, CYC_COUNT(units), &value))
		return cyc_fail(err, CYC_INVALID, "'%s' is not a duration such as 500ms, 10s or 2h", text);
	*ns = nearest_integer(value);
	return 0;
}

int cyc_parse_frequency(const char *text, uint64_t *hz, struct cyc_error *err)
{
	static const struct unit units[] = {
		{ "", 1 },    { "Hz", 1 },    { "k", 1e3 }, { "kHz", 1e3 },
		{ "M", 1e6 }, { "MHz", 1e6 }, { "G", 1e9 }, { "GHz", 1e9 },
	};
	double value;

	if (!parse_quantity(text, units, CYC_COUNT(units), &value) || value < 1)
		return cyc_fail(err, CYC_INVALID, "'%s' is not a frequency such as 1000, 400kHz or 168MHz",
				text);
	*hz = nearest_integer(value);
	return 0;
}

int cyc_parse_integer(const char *text, uint64_t min, uint64_t max, uint64_t *value, struct cyc_error *err)
{
	const bool hex = strncasecmp(text, "0x", 2) == 0;
	const char *digits = hex ? text + 2 : text;

	if (!*digits || digits[strspn(digits, hex ? "0123456789abcdefABCDEF" : "0123456789")])
		return cyc_fail(err, CYC_INVALID, "'%s' is not a whole number", text);
	errno = 0;

	const uint64_t parsed = strtoull(digits, NULL, hex ? 16 : 10);

	if (errno || parsed < min || parsed > max)
		return cyc_fail(err, CYC_INVALID, "'%s' is outside %" PRIu64 " to %" PRIu64, text, min, max);
	*value = parsed;
	return 0;
}

int cyc_parse_offset(const char *text, uint32_t *offset, struct cyc_error *err)
{
	const bool negative = text[0] == '-';
	uint64_t value;

	if (cyc_parse_integer(text + negative, 0, UINT32_MAX, &value, err) || value % 2)
		return cyc_fail(err, CYC_INVALID,
				"'%s' is not an even number of bytes such as 0x8000 or -0x8000", text);
	*offset = (uint32_t)(negative ? 0 - value : value);
	return 0;
}

int cyc_parse_percent(const char *text, double *share, struct cyc_error *err)
{
	static const struct unit units[] = { { "", 1 }, { "%", 1 } };
	double value;

	if (!parse_quantity(text, units, CYC_COUNT(units), &value))
		return cyc_fail(err, CYC_INVALID, "'%s' is not a percentage such as 5%%", text);
	*share = value / 100;
	return 0;
}

struct cyc_label cyc_format_count(uint64_t count)
{
	struct cyc_label label = { "" };
	char digits[21];
	const int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	char *out = label.text;

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return label;
}

/* Four significant digits, in the largest of the rising units that keeps the figure at 1 or more. */
static struct cyc_label format_scaled(double value, const struct unit *units, size_t unit_count)
{
	struct cyc_label label;
	size_t i = 0;

	while (i + 1 < unit_count && value >= units[i + 1].scale * 0.99995)
		i++;
	value /= units[i].scale;
	if (value >= 9999)
		snprintf(label.text, sizeof(label.text), "%.0f %s", value, units[i].name);
	else
		snprintf(label.text, sizeof(label.text), "%.4g %s", value, units[i].name);
	return label;
}

struct cyc_label cyc_format_seconds(double seconds)
{
	static const struct unit units[] = { { "ns", 1e-9 }, { "us", 1e-6 }, { "ms", 1e-3 }, { "s", 1 } };

	return format_scaled(seconds, units, CYC_COUNT(units));
}

struct cyc_label cyc_format_frequency(double hertz)
{
	static const struct unit units[] = { { "Hz", 1 }, { "kHz", 1e3 }, { "MHz", 1e6 }, { "GHz", 1e9 } };

	return format_scaled(hertz, units, CYC_COUNT(units));
}
