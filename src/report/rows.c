/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/rows.h"

#include "image/source.h"
#include "report/phrases.h"
#include "result/names.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const view_names[] = { "function", "inlined", "line",  "instruction",
					  "task",     "stack",   "caller" };

const char *cyc_view_name(enum cyc_view view)
{
	return view_names[view];
}

int cyc_view_find(const char *name, enum cyc_view *view, struct cyc_error *err)
{
	for (*view = 0; *view < CYC_VIEW_COUNT; (*view)++)
		if (strcasecmp(name, view_names[*view]) == 0)
			return 0;
	return cyc_fail(err, CYC_INVALID,
			"'%s' is not function, inlined, line, instruction, task, stack or caller", name);
}

bool cyc_view_splits_calls(const struct cyc_timing *timing, enum cyc_view view)
{
	for (size_t i = 0;
	     (view == CYC_VIEW_TASK || view == CYC_VIEW_CALLER) && i < timing->series.kept.count; i++) {
		const struct cyc_call *call = &timing->series.kept.items[i].call;

		if (view == CYC_VIEW_TASK ? call->task : call->caller)
			return true;
	}
	return false;
}

int cyc_view_check(const struct cyc_result *result, enum cyc_view view, struct cyc_error *err)
{
	for (size_t i = 0; i < result->timings.count; i++)
		if (cyc_view_splits_calls(&result->timings.items[i], view))
			return 0;
	if (view == CYC_VIEW_CALLER)
		return cyc_fail(err, CYC_INVALID,
				"this result has no callers; 'cyccnt measure' takes them for a function that "
				"it times by halts");
	if (view == CYC_VIEW_TASK && !result->task_shares.total && result->timings.count)
		return cyc_fail(err, CYC_INVALID,
				"these calls have no tasks; 'cyccnt measure' takes them when it halts, if it "
				"knows the RTOS or is given --task-var");
	if (view == CYC_VIEW_TASK && !result->task_shares.total)
		return cyc_fail(err, CYC_INVALID,
				"this result has no tasks; 'cyccnt sample --tasks' takes them");
	if (view == CYC_VIEW_STACK && !result->stack_count)
		return cyc_fail(err, CYC_INVALID,
				"this result has no stacks; 'cyccnt sample --stacks' takes them");
	if (view != CYC_VIEW_INLINED && view != CYC_VIEW_LINE)
		return 0;
	if (!result->image)
		return cyc_fail(err, CYC_INVALID,
				"source lines need the firmware image: measure with -e FILE");
	if (!cyc_image_info(result->image)->has_lines)
		return cyc_fail(err, CYC_INVALID, "%s has no line information; build it with -g",
				cyc_image_info(result->image)->name);
	return 0;
}

/* How much wider than the binomial one the error is around an address. */
static double widening_at(const struct cyc_result *result, uint32_t address)
{
	const struct cyc_function *function = cyc_result_function_at(result, address);
	const struct cyc_share whole =
		cyc_shares_get(&result->functions, function ? function->address : address);

	return whole.samples ? whole.error / cyc_share_binomial(whole.samples, result->functions.total).error
			     : 1;
}

/* The builders below return false when memory runs out. */

static CYC_PRINTF(3, 4) bool add_row(struct cyc_rows *rows, struct cyc_row row, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	const int length = vasprintf(&row.name, format, arguments);

	va_end(arguments);
	if (length < 0)
		return false;

	struct cyc_row *added = cyc_array_push(rows);

	if (added)
		*added = row;
	else
		free(row.name);
	return added;
}

static bool by_function(const struct cyc_result *result, const struct cyc_function *within,
			struct cyc_rows *rows)
{
	for (size_t i = 0; i < result->functions.counts.size; i++) {
		const uint64_t key = result->functions.counts.entries[i].key;
		const struct cyc_row row = {
			.function = cyc_result_function_at(result, (uint32_t)key),
			.address = (uint32_t)key,
			.share = cyc_shares_at(&result->functions, i),
		};
		struct cyc_label spare;

		if (key > UINT32_MAX || (within && row.function != within))
			continue;
		if (!add_row(rows, row, "%s", cyc_result_name_at(result, row.address, &spare)))
			return false;
	}
	return true;
}

static bool add_address(const struct cyc_result *result, enum cyc_view view, struct cyc_row row,
			struct cyc_rows *rows)
{
	struct cyc_source chain[CYC_SOURCE_MAX_DEPTH];
	struct cyc_label spare;

	if (!row.function || !cyc_source_at(result->image, row.address, chain, CYC_COUNT(chain)))
		return add_row(rows, row, "%s", cyc_result_name_at(result, row.address, &spare));
	if (view == CYC_VIEW_INLINED)
		return add_row(rows, row, "%s", chain[0].function);
	row.file = chain[0].line ? chain[0].file : NULL;
	row.line = row.file ? chain[0].line : 0;
	if (view == CYC_VIEW_LINE && row.file)
		return add_row(rows, row, "%s:%" PRIu32, cyc_path_tail(row.file), row.line);
	if (view == CYC_VIEW_INSTRUCTION)
		return add_row(rows, row, "%s+0x%" PRIx32, row.function->name,
			       row.address - row.function->address);
	return add_row(rows, row, "%s", row.function->name);
}

static int compare_places(const void *left, const void *right)
{
	const struct cyc_row *a = left;
	const struct cyc_row *b = right;
	const int by_name = strcmp(a->name, b->name);
	const int by_file = by_name ? by_name : strcmp(a->file ? a->file : "", b->file ? b->file : "");

	return by_file ? by_file : CYC_COMPARE(a->address, b->address);
}

/* Joins rows of one name and file. Their errors are not independent, so the widest widening stands. */
static void join_rows(const struct cyc_result *result, struct cyc_rows *rows)
{
	size_t count = 0;

	if (rows->count)
		qsort(rows->items, rows->count, sizeof(*rows->items), compare_places);
	for (size_t i = 0; i < rows->count;) {
		struct cyc_row joined = rows->items[i++];
		double widening = widening_at(result, joined.address);

		for (; i < rows->count; i++) {
			struct cyc_row row = rows->items[i];

			row.address = joined.address;
			if (compare_places(&row, &joined) != 0)
				break;
			if (row.function != joined.function) {
				widening = fmax(widening, widening_at(result, rows->items[i].address));
				joined.function = NULL;
			}
			joined.share.samples += row.share.samples;
			free(row.name);
		}
		joined.share = cyc_share_binomial(joined.share.samples, result->functions.total);
		joined.share.error = fmin(1, joined.share.error * widening);
		rows->items[count++] = joined;
	}
	rows->count = count;
}

static bool by_address(const struct cyc_result *result, const struct cyc_rows_request *request,
		       struct cyc_rows *rows)
{
	for (size_t i = 0; i < result->pcs.size; i++) {
		const struct cyc_count *entry = &result->pcs.entries[i];
		const struct cyc_row row = {
			.function = cyc_result_function_at(result, (uint32_t)entry->key),
			.address = (uint32_t)entry->key,
			.share.samples = entry->count,
		};

		if ((!request->within || row.function == request->within) &&
		    !add_address(result, request->view, row, rows))
			return false;
	}
	join_rows(result, rows);
	return true;
}

static bool by_task(const struct cyc_result *result, struct cyc_rows *rows)
{
	for (size_t i = 0; i < result->task_shares.counts.size; i++) {
		const uint64_t id = result->task_shares.counts.entries[i].key;
		const struct cyc_task *task = cyc_result_task(result, id);
		const struct cyc_row row = {
			.kind = task && task->is_handler ? CYC_ROW_HANDLER : CYC_ROW_TASK,
			.share = cyc_shares_at(&result->task_shares, i),
		};

		if (!(task ? add_row(rows, row, "%s", task->name) : add_row(rows, row, "0x%08" PRIx64, id)))
			return false;
	}
	return true;
}

static bool by_stack(const struct cyc_result *result, struct cyc_rows *rows)
{
	struct cyc_map pairs = { 0 }; /* the caller's index plus 1, above the callee's address */
	bool fine = true;

	for (size_t i = 0; fine && i < result->stacks.size; i++) {
		const struct cyc_count *node = &result->stacks.entries[i];
		const size_t parent = cyc_stack_parent(node);
		const struct cyc_function *callee = cyc_result_function_at(result, cyc_stack_pc(node));
		const struct cyc_function *caller =
			parent ? cyc_result_function_at(result,
							cyc_stack_pc(&result->stacks.entries[parent - 1]))
			       : NULL;
		const uint64_t above = caller ? caller->index + 1 : 0;

		if (node->count)
			fine = cyc_map_add(&pairs,
					   above << 32 | (callee ? callee->address : cyc_stack_pc(node)),
					   node->count);
	}
	for (size_t i = 0; fine && i < pairs.size; i++) {
		const size_t above = (size_t)(pairs.entries[i].key >> 32);
		const struct cyc_row row = {
			.function = above ? cyc_image_function(result->image, above - 1) : NULL,
			.address = (uint32_t)pairs.entries[i].key,
			.share = cyc_share_binomial(pairs.entries[i].count, result->stack_count),
		};
		struct cyc_label spare;

		fine = add_row(rows, row, "%s", cyc_result_name_at(result, row.address, &spare));
	}
	cyc_map_release(&pairs);
	return fine;
}

static bool add_states(const struct cyc_result *result, struct cyc_rows *rows)
{
	for (enum cyc_sample_state state = 0; state < CYC_SAMPLE_STATE_COUNT; state++) {
		const struct cyc_row row = {
			.kind = CYC_ROW_STATE,
			.share = cyc_shares_get(&result->functions, CYC_STATE_KEY(state)),
		};

		if (row.share.samples && !add_row(rows, row, "[%s]", cyc_sample_state_name(state)))
			return false;
	}
	return true;
}

static int compare_rows(const void *left, const void *right)
{
	const struct cyc_row *a = left;
	const struct cyc_row *b = right;
	const int order = a->share.samples != b->share.samples
				  ? CYC_COMPARE(b->share.samples, a->share.samples)
				  : compare_places(a, b);

	return order ? order
		     : CYC_COMPARE(a->function ? a->function->address : 0,
				   b->function ? b->function->address : 0);
}

static bool build(const struct cyc_result *result, const struct cyc_rows_request *request,
		  struct cyc_rows *rows)
{
	if (request->view == CYC_VIEW_CALLER)
		return true;
	if (request->view == CYC_VIEW_TASK)
		return by_task(result, rows);
	if (request->view == CYC_VIEW_STACK)
		return by_stack(result, rows);
	if (!(request->view == CYC_VIEW_FUNCTION ? by_function(result, request->within, rows)
						 : by_address(result, request, rows)))
		return false;
	return !request->with_states || add_states(result, rows);
}

int cyc_rows_build(const struct cyc_result *result, const struct cyc_rows_request *request,
		   struct cyc_rows *rows, struct cyc_error *err)
{
	*rows = (struct cyc_rows){ 0 };
	if (!build(result, request, rows))
		return cyc_fail_memory(err);
	if (rows->count)
		qsort(rows->items, rows->count, sizeof(*rows->items), compare_rows);
	return 0;
}

void cyc_rows_release(struct cyc_rows *rows)
{
	for (size_t i = 0; i < rows->count; i++)
		free(rows->items[i].name);
	free(rows->items);
	*rows = (struct cyc_rows){ 0 };
}
