/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/cores.h"

#include <stdlib.h>
#include <string.h>

static int compare_names(const void *left, const void *right)
{
	const struct cyc_core_time *a = left;
	const struct cyc_core_time *b = right;

	return strverscmp(a->name, b->name);
}

static void join_cores(struct cyc_cores *cores)
{
	size_t count = 1;

	qsort(cores->items, cores->count, sizeof(*cores->items), compare_names);
	for (size_t i = 1; i < cores->count; i++) {
		struct cyc_core_time *last = &cores->items[count - 1];
		const struct cyc_core_time *next = &cores->items[i];

		if (compare_names(last, next) != 0) {
			cores->items[count++] = *next;
			continue;
		}
		last->count++;
		last->cycles += CYC_MIN(next->cycles, UINT64_MAX - last->cycles);
		last->start = CYC_MIN(last->start, next->start);
	}
	cores->count = count;
}

static void compare_cores(struct cyc_cores *cores)
{
	struct cyc_core_time *all = cores->items;

	for (size_t i = 0; i < cores->count; i++) {
		all[i].start -= cores->first;
		if (all[i].cycles > all[cores->slowest].cycles)
			cores->slowest = i;
		if (all[i].cycles < all[cores->fastest].cycles)
			cores->fastest = i;
		if (all[i].start > all[cores->latest].start)
			cores->latest = i;
	}
	cores->spread = all[cores->slowest].cycles - all[cores->fastest].cycles;
	cores->skew = all[cores->latest].start;
}

int cyc_cores_build(const struct cyc_result *result, size_t timing, struct cyc_cores *cores,
		    struct cyc_error *err)
{
	uint64_t last = 0;

	*cores = (struct cyc_cores){ .first = UINT64_MAX };
	for (size_t i = 0; i < result->readings.count; i++) {
		const struct cyc_reading *reading = &result->readings.items[i];

		if (reading->timing != timing)
			continue;

		struct cyc_core_time *core = cyc_array_push(cores);

		if (!core) {
			free(cores->items);
			*cores = (struct cyc_cores){ 0 };
			return cyc_fail_memory(err);
		}
		*core = (struct cyc_core_time){ reading->core, 1, reading->after - reading->before,
						reading->before };
		cores->first = CYC_MIN(cores->first, reading->before);
		last = CYC_MAX(last, reading->after);
	}
	if (cores->count) {
		cores->span = last - cores->first;
		join_cores(cores);
		compare_cores(cores);
	}
	return 0;
}
