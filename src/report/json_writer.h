/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_JSON_WRITER_H
#define CYC_REPORT_JSON_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Writes JSON as it goes: a tree of a million calls would not fit in memory, and Jansson has no unsigned
 * 64-bit integers. key is NULL inside an array and for the outermost value. Start with { .out = file }. */
struct cyc_json {
	FILE *out;
	unsigned depth;
	unsigned flat_from; /* the depth from which all stays on one line, or 0 */
	bool has_items;
};

/* bracket is '{' or '['. A flat one stays on one line. */
void cyc_json_open(struct cyc_json *json, const char *key, char bracket);
void cyc_json_open_flat(struct cyc_json *json, const char *key, char bracket);
void cyc_json_close(struct cyc_json *json, char bracket);

/* text is UTF-8; if it is NULL, nothing is written. '<' is escaped, so the output is safe inside HTML. */
void cyc_json_string(struct cyc_json *json, const char *key, const char *text);
void cyc_json_count(struct cyc_json *json, const char *key, uint64_t value);
void cyc_json_number(struct cyc_json *json, const char *key, double value);
/* text is valid JSON. */
void cyc_json_literal(struct cyc_json *json, const char *key, const char *text);
void cyc_json_bool(struct cyc_json *json, const char *key, bool value);

#endif
