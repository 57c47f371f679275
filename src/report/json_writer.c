/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/json_writer.h"

#include <inttypes.h>
#include <math.h>

static void put_string(FILE *out, const char *text)
{
	putc('"', out);
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		if (*at == '"' || *at == '\\')
			putc('\\', out);
		if (*at < ' ' || *at == '<')
			fprintf(out, "\\u%04x", *at);
		else
			putc(*at, out);
	}
	putc('"', out);
}

static void begin_value(struct cyc_json *json, const char *key)
{
	if (json->has_items)
		fputs(json->flat_from ? ", " : ",", json->out);
	if (json->depth && !json->flat_from)
		fprintf(json->out, "\n%*s", (int)json->depth * 2, "");
	if (key) {
		put_string(json->out, key);
		fputs(": ", json->out);
	}
	json->has_items = true;
}

void cyc_json_open(struct cyc_json *json, const char *key, char bracket)
{
	begin_value(json, key);
	putc(bracket, json->out);
	json->depth++;
	json->has_items = false;
}

void cyc_json_open_flat(struct cyc_json *json, const char *key, char bracket)
{
	cyc_json_open(json, key, bracket);
	if (!json->flat_from)
		json->flat_from = json->depth;
}

void cyc_json_close(struct cyc_json *json, char bracket)
{
	if (json->has_items && !json->flat_from)
		fprintf(json->out, "\n%*s", (int)(json->depth - 1) * 2, "");
	if (json->flat_from == json->depth)
		json->flat_from = 0;
	putc(bracket, json->out);
	json->has_items = true;
	if (!--json->depth)
		putc('\n', json->out);
}

void cyc_json_string(struct cyc_json *json, const char *key, const char *text)
{
	if (!text)
		return;
	begin_value(json, key);
	put_string(json->out, text);
}

void cyc_json_count(struct cyc_json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	fprintf(json->out, "%" PRIu64, value);
}

void cyc_json_number(struct cyc_json *json, const char *key, double value)
{
	begin_value(json, key);
	if (isfinite(value))
		fprintf(json->out, "%.15g", value);
	else
		fputs("null", json->out);
}

void cyc_json_literal(struct cyc_json *json, const char *key, const char *text)
{
	begin_value(json, key);
	fputs(text, json->out);
}

void cyc_json_bool(struct cyc_json *json, const char *key, bool value)
{
	cyc_json_literal(json, key, value ? "true" : "false");
}
