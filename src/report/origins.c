/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/origins.h"

#include "report/lookup.h"

#include <stdio.h>
#include <stdlib.h>

/* Back inside the call instruction, which may be its function's last. */
static uint32_t call_instruction(const struct cyc_call *call)
{
	return call->caller - 2;
}

const char *cyc_call_caller(const struct cyc_result *result, const struct cyc_call *call,
			    struct cyc_label *spare)
{
	return call->caller ? cyc_result_name_at(result, call_instruction(call), spare) : NULL;
}

const char *cyc_call_task(const struct cyc_result *result, const struct cyc_call *call)
{
	const struct cyc_task *task = call->task ? cyc_result_task(result, call->task) : NULL;

	return task ? task->name : NULL;
}

static uint64_t key_of(const struct cyc_result *result, const struct cyc_call *call, enum cyc_view view)
{
	if (view == CYC_VIEW_TASK)
		return call->task;

	const struct cyc_function *function =
		call->caller ? cyc_result_function_at(result, call_instruction(call)) : NULL;

	/* Odd, so that a function at address 0 is not taken for an unknown caller. */
	return function ? function->address | 1 : call->caller;
}

static bool add_origin(const struct cyc_result *result, const struct cyc_call *call, enum cyc_view view,
		       struct cyc_origins *origins)
{
	struct cyc_origin *origin = cyc_array_push(origins);

	if (!origin)
		return false;

	const char *name = view == CYC_VIEW_TASK ? cyc_call_task(result, call)
						 : cyc_call_caller(result, call, &origin->spare);

	/* The array moves as it grows. */
	origin->name = name == origin->spare.text ? NULL : name ? name : "[unknown]";
	return true;
}

static int compare_longest(const void *left, const void *right)
{
	const struct cyc_origin *a = left, *b = right;

	return CYC_COMPARE(cyc_series_extent(&b->series, CYC_GROUP_ALL, CYC_SIDE_BEST).max,
			   cyc_series_extent(&a->series, CYC_GROUP_ALL, CYC_SIDE_BEST).max);
}

int cyc_origins_build(const struct cyc_result *result, const struct cyc_timing *timing, enum cyc_view view,
		      struct cyc_origins *origins, struct cyc_error *err)
{
	struct cyc_map numbers = { 0 }; /* from a key to its index, plus 1 */
	bool ok = true;

	*origins = (struct cyc_origins){ 0 };
	if (!cyc_view_splits_calls(timing, view))
		return 0;
	for (size_t i = 0; ok && i < timing->series.kept.count; i++) {
		const struct cyc_kept_call *kept = &timing->series.kept.items[i];
		uint64_t *number = cyc_map_at(&numbers, key_of(result, &kept->call, view));

		if (number && !*number && add_origin(result, &kept->call, view, origins))
			*number = origins->count;

		struct cyc_series *series = number && *number ? &origins->items[*number - 1].series : NULL;

		ok = series && cyc_series_count(series, &kept->call) &&
		     cyc_series_keep(series, kept->at_ns, &kept->call);
	}
	cyc_map_release(&numbers);
	if (!ok)
		return cyc_fail_memory(err);
	qsort(origins->items, origins->count, sizeof(*origins->items), compare_longest);
	return 0;
}

void cyc_origins_release(struct cyc_origins *origins)
{
	for (size_t i = 0; i < origins->count; i++)
		cyc_series_release(&origins->items[i].series);
	free(origins->items);
}
