/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/json_reader.h"

#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

json_t *cyc_json_read(const char *bytes, size_t size, size_t max_values, size_t flags, json_error_t *problem)
{
	size_t values = 1;
	int line = 1;
	bool quoted = false;

	for (size_t i = 0; i < size && values <= max_values; i++) {
		if (bytes[i] == '"')
			quoted = !quoted;
		else if (quoted)
			i += bytes[i] == '\\';
		else if (bytes[i] == '\n')
			line++;
		else
			values += bytes[i] == ',' || bytes[i] == '[' || bytes[i] == '{';
	}
	if (values <= max_values)
		return json_loadb(size ? bytes : "", size, flags, problem);
	if (problem) {
		*problem = (json_error_t){ .line = line };
		snprintf(problem->text, sizeof(problem->text), "more than the limit of %s values",
			 cyc_format_count(max_values).text);
	}
	return NULL;
}

void cyc_json_clean(json_t *json)
{
	const char *key;
	json_t *item;
	void *next;

	if (json_is_string(json)) {
		char *text = strdup(json_string_value(json));

		json_string_set(json, text ? cyc_text_clean_lines(text) : "");
		free(text);
	}
	for (size_t i = 0; i < json_array_size(json); i++)
		cyc_json_clean(json_array_get(json, i));
	json_object_foreach_safe(json, next, key, item)
	{
		char *text = strdup(key);

		if (text && strcmp(cyc_text_clean(text), key) == 0)
			cyc_json_clean(item);
		else
			json_object_del(json, key);
		free(text);
	}
}
