/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "result/details.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static size_t size_of(const char *text)
{
	return text ? strlen(text) + 1 : 0;
}

static const char *move_in(char **room, const char *text)
{
	char *copy = text ? memcpy(*room, text, size_of(text)) : NULL;

	*room += size_of(text);
	return copy ? cyc_text_clean(copy) : NULL;
}

/* The values and their texts are one allocation. */
bool cyc_call_details_copy(struct cyc_call_details *to, const struct cyc_call_details *from)
{
	size_t size = from->value_count * sizeof(*from->values);

	for (size_t i = 0; i < from->value_count; i++)
		size += size_of(from->values[i].name) + size_of(from->values[i].type) +
			size_of(from->values[i].text);

	struct cyc_named_value *values = malloc(size + 1);

	if (!values)
		return false;

	char *room = (char *)(values + from->value_count);

	for (size_t i = 0; i < from->value_count; i++) {
		values[i].name = move_in(&room, from->values[i].name);
		values[i].type = move_in(&room, from->values[i].type);
		values[i].text = move_in(&room, from->values[i].text);
	}
	cyc_call_details_release(to);
	*to = *from;
	to->values = to->allocation = values;
	return true;
}

void cyc_call_details_release(struct cyc_call_details *details)
{
	free(details->allocation);
	*details = (struct cyc_call_details){ 0 };
}

static bool find_column(struct cyc_recorded *recorded, const char *name, size_t *column)
{
	char *clean = strdup(name), **slot = NULL;

	if (!clean)
		return false;
	cyc_text_clean(clean);
	*column = 0;
	while (*column < recorded->names.count && strcmp(recorded->names.items[*column], clean) != 0)
		++*column;

	const bool is_new = *column == recorded->names.count && *column <= UINT8_MAX;

	if (is_new && (slot = cyc_array_push(&recorded->names)))
		*slot = clean;
	else
		free(clean);
	return slot || !is_new;
}

bool cyc_recorded_add(struct cyc_recorded *recorded, const struct cyc_recorded_value *values, size_t count,
		      uint32_t *number)
{
	const size_t first = recorded->values.count;

	*number = 0;
	for (size_t i = 0; i < CYC_MIN(count, CYC_MAX_RECORDED); i++) {
		struct cyc_kept_value *kept;
		size_t column;

		if (!find_column(recorded, values[i].name, &column))
			return false;
		if (column > UINT8_MAX)
			continue;
		if (!(kept = cyc_array_push(&recorded->values)))
			return false;
		*kept = (struct cyc_kept_value){ values[i].value,
						 (uint8_t)column,
						 (uint8_t)values[i].type.kind,
						 (uint8_t)values[i].type.bits,
						 values[i].is_known,
						 true };
		if (*number)
			kept[-1].is_last = false;
		*number = (uint32_t)first + 1;
	}
	return true;
}

size_t cyc_recorded_get(const struct cyc_recorded *recorded, uint32_t number,
			struct cyc_recorded_value values[CYC_MAX_RECORDED])
{
	size_t count = 0;

	for (bool has_more = number; has_more; count++) {
		const struct cyc_kept_value *kept = &recorded->values.items[number - 1 + count];

		values[count] = (struct cyc_recorded_value){
			.name = recorded->names.items[kept->column],
			.type = { .kind = (enum cyc_value_kind)kept->kind, .bits = kept->bits },
			.is_known = kept->is_known,
			.value = kept->value,
		};
		has_more = !kept->is_last;
	}
	return count;
}

void cyc_recorded_release(struct cyc_recorded *recorded)
{
	for (size_t i = 0; i < recorded->names.count; i++)
		free(recorded->names.items[i]);
	free(recorded->names.items);
	free(recorded->values.items);
	*recorded = (struct cyc_recorded){ 0 };
}
