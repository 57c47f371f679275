/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ascend/readings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int find_label(struct cyc_readings *readings, const char *label, uint32_t *index,
		      struct cyc_error *err)
{
	/* Spreadsheets capitalise what is typed into them. */
	for (*index = 0; *index < readings->labels.count; (*index)++)
		if (strcasecmp(readings->labels.items[*index], label) == 0)
			return 0;
	if (*index == CYC_READINGS_LABELS_MAX)
		return cyc_fail(err, CYC_INVALID, "more than %d different labels", CYC_READINGS_LABELS_MAX);

	char *copy = strdup(label);
	char **added = copy ? cyc_array_push(&readings->labels) : NULL;

	if (!added) {
		free(copy);
		return cyc_fail_memory(err);
	}
	*added = copy;
	return 0;
}

int cyc_readings_add(struct cyc_readings *readings, const char *label, const char *core, struct cyc_pair pair,
		     struct cyc_error *err)
{
	char number[24];

	if (!core)
		snprintf(number, sizeof(number), "%zu", readings->numbered++);
	/* A core that took no part leaves its buffer as it was filled. */
	if (pair.before == pair.after && (pair.before == CYC_NOT_WRITTEN || !pair.before))
		return 0;
	if (readings->pairs.count == CYC_READINGS_MAX)
		return cyc_fail(err, CYC_INVALID, "more than %d readings", CYC_READINGS_MAX);

	const int status = find_label(readings, label && *label ? label : readings->name, &pair.label, err);

	if (status)
		return status;
	pair.core = strdup(core ? core : number);

	struct cyc_pair *added = pair.core ? cyc_array_push(&readings->pairs) : NULL;

	if (!added) {
		free(pair.core);
		return cyc_fail_memory(err);
	}
	*added = pair;
	return 0;
}

void cyc_readings_release(struct cyc_readings *readings)
{
	for (size_t i = 0; i < readings->labels.count; i++)
		free(readings->labels.items[i]);
	for (size_t i = 0; i < readings->pairs.count; i++)
		free(readings->pairs.items[i].core);
	free(readings->labels.items);
	free(readings->pairs.items);
}
