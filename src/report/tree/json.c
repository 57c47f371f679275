/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/tree/write.h"

#include "report/tree/compare.h"

#include <stdlib.h>

static void open_node(struct cyc_json *json, const char *key, const struct cyc_tree_node *node,
		      bool is_sampled)
{
	cyc_json_open(json, key, '{');
	cyc_json_string(json, "name", node->name);
	cyc_json_string(json, "file", node->file);
	if (node->line)
		cyc_json_count(json, "line", node->line);
	if (node->calls > 0)
		cyc_json_number(json, "calls", node->calls);
	else
		cyc_json_literal(json, "calls", "null");
	cyc_json_number(json, "cycles", node->cycles);
	cyc_json_number(json, "self", node->self);
	cyc_json_bool(json, "inlined", node->inlined);
	if (node->folded)
		cyc_json_bool(json, "folded", true);
	if (is_sampled) {
		cyc_json_number(json, "error", node->error);
		cyc_json_bool(json, "shared", node->shared);
	}
	cyc_json_open(json, "children", '[');
}

static bool write_view(struct cyc_json *json, const struct cyc_trees *trees, enum cyc_tree_view view)
{
	struct cyc_tree_rows rows;
	const bool fine = cyc_tree_rows_build(&(struct cyc_tree){ 0 }, &trees->views[view], &rows);

	for (size_t i = 0; i < rows.count; i++) {
		const struct cyc_tree_node *node = rows.items[i].node;
		const uint32_t next_depth = i + 1 < rows.count ? rows.items[i + 1].node->depth : 0;

		open_node(json, i ? NULL : cyc_tree_view_name(view), node, cyc_trees_are_sampled(trees));
		for (uint32_t open = node->depth + 1; open > next_depth; open--) {
			cyc_json_close(json, ']');
			cyc_json_close(json, '}');
		}
	}
	free(rows.items);
	return fine;
}

static void write_cause(struct cyc_json *json, const struct cyc_trees *trees)
{
	const struct cyc_tree_cause cause =
		cyc_tree_find_cause(&trees->views[CYC_TREE_TYPICAL], &trees->views[CYC_TREE_SLOWEST]);

	if (!cause.node)
		return;
	cyc_json_open_flat(json, "difference", '{');
	cyc_json_string(json, "name", cause.node->name);
	cyc_json_number(json, "cycles", cause.cycles);
	cyc_json_string(json, "text", cyc_tree_cause_phrase(&cause).text);
	cyc_json_close(json, '}');
}

int cyc_trees_json(struct cyc_json *json, const struct cyc_result *result, struct cyc_error *err)
{
	bool fine = true;

	if (!cyc_result_has_trees(result))
		return 0;
	cyc_json_open(json, "trees", '[');
	for (size_t i = 0; i < result->timings.count; i++) {
		const struct cyc_timing *timing = &result->timings.items[i];

		if (!cyc_trees_exist(&timing->trees))
			continue;
		cyc_json_open(json, NULL, '{');
		cyc_json_string(json, "name", timing->name);
		cyc_json_count(json, "count", timing->trees.count);
		write_cause(json, &timing->trees);
		for (enum cyc_tree_view view = 0; view < CYC_TREE_VIEWS; view++)
			fine &= write_view(json, &timing->trees, view);
		cyc_json_close(json, '}');
	}
	cyc_json_close(json, ']');
	return fine ? 0 : cyc_fail_memory(err);
}
