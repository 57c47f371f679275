/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The data of the flame graph and of the source lines. web/profile.js draws them. */
#include "report/html/html.h"

#include "image/source.h"
#include "report/flame.h"
#include "report/html/quotes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HOT_LINES 200
#define OPENED_FUNCTIONS 300 /* so many have their own lines in the page */
#define LINES_OF_A_FUNCTION 40
#define LINES_IN_FUNCTIONS 4000
#define TREE_BYTES (3 << 19)
#define NODE_BYTES 24 /* beside its name */

struct writer {
	struct cyc_json *json;
	const struct cyc_result *result;
	bool reads_sources;
	struct cyc_quotes quotes;
};

static void write_line(struct writer *writer, const struct cyc_row *row, bool with_function)
{
	struct cyc_json *json = writer->json;

	cyc_json_open(json, NULL, '{');
	cyc_json_string(json, "name", row->name);
	cyc_json_count(json, "samples", row->share.samples);
	cyc_json_number(json, "error", ceil(row->share.error * 1e6) / 1e6);
	if (with_function && row->function)
		cyc_json_string(json, "function", row->function->name);
	if (row->line)
		cyc_json_count(json, "line", row->line);
	if (writer->reads_sources)
		cyc_json_string(
			json, "text",
			cyc_quotes_line(&writer->quotes, writer->result->image, row->file, row->line).text);
	cyc_json_close(json, '}');
}

/* The hottest lines of a result, as members of an open object. *room is the most to write, and is set to
 * the number written. */
static int write_lines(struct writer *writer, const struct cyc_result *result, bool with_function,
		       size_t *room, struct cyc_error *err)
{
	struct cyc_rows rows;
	const int status =
		cyc_rows_build(result, &(struct cyc_rows_request){ .view = CYC_VIEW_LINE }, &rows, err);

	*room = CYC_MIN(*room, rows.count);
	cyc_json_count(writer->json, "line_count", rows.count);
	cyc_json_open(writer->json, "lines", '[');
	for (size_t i = 0; i < *room; i++)
		write_line(writer, &rows.items[i], with_function);
	cyc_json_close(writer->json, ']');
	cyc_rows_release(&rows);
	return status;
}

/* From a view of the result that has only this function's addresses: to sift all of them once for each
 * function would take seconds in a large image. */
static int write_function(struct writer *writer, const struct cyc_function *function, size_t *room,
			  struct cyc_error *err)
{
	const struct cyc_result *result = writer->result;
	const uint64_t samples = cyc_map_get(&result->functions.counts, function->address);
	struct cyc_result part = *result;
	size_t written = LINES_OF_A_FUNCTION;
	uint64_t found = 0;
	int status = 0;

	part.pcs = (struct cyc_map){ 0 };
	for (uint32_t offset = 0; !status && found < samples && offset < function->size; offset++) {
		const uint32_t pc = function->address + offset;
		const uint64_t count = cyc_map_get(&result->pcs, pc);

		if (!count || cyc_result_function_at(result, pc) != function)
			continue;
		found += count;
		status = cyc_map_add(&part.pcs, pc, count) ? 0 : cyc_fail_memory(err);
	}
	cyc_json_open(writer->json, cyc_phrase("%lu", (unsigned long)function->address).text, '{');
	if (!status)
		status = write_lines(writer, &part, false, &written, err);
	cyc_json_close(writer->json, '}');
	cyc_map_release(&part.pcs);
	*room -= CYC_MIN(*room, written);
	return status;
}

static int write_functions(struct writer *writer, struct cyc_error *err)
{
	size_t room = LINES_IN_FUNCTIONS;
	struct cyc_rows rows;
	int status = cyc_rows_build(writer->result, &(struct cyc_rows_request){ .view = CYC_VIEW_FUNCTION },
				    &rows, err);

	cyc_json_open(writer->json, "functions", '{');
	for (size_t i = 0; !status && room && i < CYC_MIN(rows.count, OPENED_FUNCTIONS); i++)
		if (rows.items[i].function)
			status = write_function(writer, rows.items[i].function, &room, err);
	cyc_json_close(writer->json, '}');
	cyc_rows_release(&rows);
	return status;
}

static size_t tree_bytes(const struct cyc_flame *tree, uint64_t least)
{
	size_t bytes = 0;

	for (size_t i = 0; i < tree->count; i++)
		if (tree->items[i].total >= least)
			bytes += NODE_BYTES + strlen(tree->items[i].name);
	return bytes;
}

/* Depth first, each [name, depth, total, self]. The smallest nodes may be left out, and still count in
 * their parent's total. */
static int write_tree(const struct writer *writer, struct cyc_error *err)
{
	struct cyc_json *json = writer->json;
	struct cyc_flame tree;
	const int status = cyc_result_has_trees(writer->result)
				   ? cyc_flame_of_timings(writer->result, &tree, err)
				   : cyc_flame_build(writer->result, true, &tree, err);
	uint64_t least = 1;

	while (least < UINT64_MAX / 2 && tree_bytes(&tree, least) > TREE_BYTES)
		least += least / 4 + 1;
	cyc_json_count(json, "tree_least", least);
	cyc_json_open(json, "tree", '[');
	for (size_t i = 0; !status && i < tree.count; i++) {
		const struct cyc_flame_node *node = &tree.items[i];

		if (i && node->total < least)
			continue;
		cyc_json_open(json, NULL, '[');
		cyc_json_string(json, NULL, node->name);
		cyc_json_count(json, NULL, node->depth);
		cyc_json_count(json, NULL, node->total);
		cyc_json_count(json, NULL, node->self);
		cyc_json_close(json, ']');
	}
	cyc_json_close(json, ']');
	cyc_flame_release(&tree);
	return status;
}

static bool same_source(const struct cyc_source *a, const struct cyc_source *b, size_t depth)
{
	while (depth-- > 0)
		if (a[depth].function != b[depth].function || a[depth].file != b[depth].file ||
		    a[depth].line != b[depth].line)
			return false;
	return true;
}

static int compare_addresses(const void *left, const void *right)
{
	return CYC_COMPARE(((const struct cyc_count *)left)->key, ((const struct cyc_count *)right)->key);
}

/* Gives the samples of neighbouring addresses from one source line to the first of them. Lines and frames
 * come out the same, from a fraction of the rows. False when memory runs out. */
static bool condense(const struct cyc_result *result, struct cyc_map *pcs)
{
	struct cyc_count *sorted = calloc(result->pcs.size + 1, sizeof(*sorted));
	struct cyc_source chains[2][CYC_SOURCE_MAX_DEPTH];
	const struct cyc_function *holder = NULL;
	size_t last_depth = 0;
	uint64_t *count = NULL;

	if (!sorted)
		return false;
	for (size_t i = 0; i < result->pcs.size; i++)
		sorted[i] = result->pcs.entries[i];
	qsort(sorted, result->pcs.size, sizeof(*sorted), compare_addresses);
	for (size_t i = 0; i < result->pcs.size; i++) {
		const uint32_t pc = (uint32_t)sorted[i].key;
		const struct cyc_function *function = cyc_result_function_at(result, pc);
		const size_t depth =
			function ? cyc_source_at(result->image, pc, chains[i % 2], CYC_SOURCE_MAX_DEPTH) : 0;

		if (!count || !depth || depth != last_depth || function != holder ||
		    !same_source(chains[0], chains[1], depth))
			count = cyc_map_at(pcs, pc);
		if (!count)
			break;
		*count += sorted[i].count;
		holder = function;
		last_depth = depth;
	}
	free(sorted);
	return count || !result->pcs.size;
}

static int write_views(struct writer *writer, struct cyc_error *err)
{
	struct cyc_error cause;
	size_t room = HOT_LINES;
	int status = write_tree(writer, err);

	if (cyc_view_check(writer->result, CYC_VIEW_LINE, &cause)) {
		cyc_json_string(writer->json, "no_lines", cause.message);
		return status;
	}
	if (!status)
		status = write_lines(writer, writer->result, true, &room, err);
	return status ? status : write_functions(writer, err);
}

int cyc_html_profile(struct cyc_json *json, const struct cyc_report *report, struct cyc_error *err)
{
	struct cyc_result condensed = *report->result;
	struct writer writer = { .json = json, .result = &condensed, .reads_sources = report->reads_sources };

	if (cyc_result_has_trees(&condensed))
		return write_tree(&writer, err);
	if (!condensed.functions.total && !condensed.stack_count)
		return 0;
	condensed.pcs = (struct cyc_map){ 0 };

	const int status =
		condense(report->result, &condensed.pcs) ? write_views(&writer, err) : cyc_fail_memory(err);

	cyc_map_release(&condensed.pcs);
	cyc_quotes_release(&writer.quotes);
	return status;
}
