/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_BASE_UNITS_H
#define CYC_BASE_UNITS_H

#include "base/error.h"

#include <stdint.h>

/* Parsers take the whole text or fail with CYC_INVALID. The message quotes the text; the caller prefixes
 * the option or key. A space may stand before the unit, whose letter case is free. */

/* "250ms", "1.5 s", "7d": ns, us, µs, ms, s, m, min, h, d. A bare number is seconds. */
int cyc_parse_duration(const char *text, uint64_t *ns, struct cyc_error *err);

/* "168MHz", "400k", "1000": above zero. A bare number is hertz. */
int cyc_parse_frequency(const char *text, uint64_t *hz, struct cyc_error *err);

/* Decimal, or hexadecimal after 0x, from min to max. */
int cyc_parse_integer(const char *text, uint64_t min, uint64_t max, uint64_t *value, struct cyc_error *err);

/* The same with an optional minus sign, modulo 2^32; even, as an offset of Thumb code must be. */
int cyc_parse_offset(const char *text, uint32_t *offset, struct cyc_error *err);

/* "5%" or "5", as 0.05. */
int cyc_parse_percent(const char *text, double *share, struct cyc_error *err);

/* Returned by value, so that a formatter can stand among printf's arguments. */
struct cyc_label {
	char text[40];
};

struct cyc_label cyc_format_count(uint64_t count);   /* 1,234,567 */
struct cyc_label cyc_format_seconds(double seconds); /* 73.75 us */
struct cyc_label cyc_format_frequency(double hertz); /* 168 MHz */

#endif
