/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/tree/write.h"

#include "report/tree/compare.h"

#include <math.h>
#include <stdlib.h>

#define USUAL_ROWS 60

/* A parent never weighs less than its children, so it is shown whenever they are. */
static double weight_of(const struct cyc_tree_row *row)
{
	return fmax(row->before ? row->before->cycles : 0, row->after ? row->after->cycles : 0);
}

static size_t count_from(const struct cyc_tree_rows *rows, double least)
{
	size_t count = 0;

	for (size_t i = 0; i < rows->count; i++)
		count += weight_of(&rows->items[i]) >= least;
	return count;
}

static void write_name(struct cyc_page *page, const struct cyc_tree_row *row, enum cyc_style style)
{
	/* Markdown drops plain spaces at the start of a cell. */
	const char *level = page->markdown ? "\u00a0\u00a0" : "  ";
	const bool folded = (row->before && row->before->folded) || (row->after && row->after->folded);
	char indent[4 * CYC_TREE_MAX_DEPTH + 1] = "";

	for (size_t depth = 0, used = 0; depth < row->node->depth; depth++)
		used += (size_t)snprintf(indent + used, sizeof(indent) - used, "%s", level);
	cyc_page_cell(page, style, "%s%s%s%s%s", indent, row->node->name,
		      row->node->inlined ? " (inlined)" : "", folded ? " (folded)" : "",
		      row->node->shared ? " (shared)" : "");
}

static void write_call(struct cyc_page *page, const struct cyc_tree_node *node, enum cyc_style style)
{
	cyc_page_cell(page, style, "%s", node ? cyc_format_cycles(node->cycles).text : "-");
	cyc_page_cell(page, CYC_STYLE_FAINT, "%s", node ? cyc_format_cycles(node->self).text : "");
	cyc_page_cell(page, CYC_STYLE_FAINT, "%s", node ? cyc_format_cycles(node->calls).text : "");
}

static void write_pair(struct cyc_page *page, const struct cyc_tree_row *row, enum cyc_style style)
{
	const double growth = row->is_comparable ? cyc_tree_row_growth(row) : 0;

	write_call(page, row->before, style);
	write_call(page, row->after, style);
	cyc_page_cell(page, style, "%s%s",
		      growth > 0   ? "+"
		      : growth < 0 ? "-"
				   : "",
		      growth != 0 ? cyc_format_cycles(fabs(growth)).text : "");
}

static void write_mean(struct cyc_page *page, const struct cyc_tree_node *node)
{
	cyc_page_cell(page, CYC_STYLE_PLAIN, "%.1f", node->cycles);
	cyc_page_cell(page, CYC_STYLE_FAINT, "%s%.1f", cyc_page_plus_minus(page),
		      ceil(node->error * 10) / 10);
	cyc_page_cell(page, CYC_STYLE_FAINT, "%.1f", node->self);
}

/* Says how the two calls differ, or how the means were found, and begins the table. */
static void write_head(struct cyc_page *page, const struct cyc_timing *timing,
		       const struct cyc_tree_cause *cause)
{
	if (cyc_trees_are_sampled(&timing->trees)) {
		cyc_page_heading(page, timing->name, "mean cycles a run, by function (sampled)");
		cyc_page_table(page, "lrrr", "function|cycles|error|self");
	} else if (cause->node) {
		cyc_page_heading(page, timing->name, "the slowest call spent %s",
				 cyc_tree_cause_phrase(cause).text);
		cyc_page_table(page, "lrrrrrrr", "function|typical|self|calls|slowest|self|calls|more");
	} else {
		cyc_page_heading(page, timing->name, "no call was slower than the typical one");
		cyc_page_table(page, "lrrr", "function|cycles|self|calls");
	}
}

void cyc_tree_text(struct cyc_page *page, const struct cyc_timing *timing, size_t limit)
{
	static const struct cyc_tree none;
	const struct cyc_tree *views = timing->trees.views;
	const bool is_sampled = cyc_trees_are_sampled(&timing->trees);
	const struct cyc_tree_cause cause =
		cyc_tree_find_cause(&views[CYC_TREE_TYPICAL], &views[CYC_TREE_SLOWEST]);
	struct cyc_tree_rows rows;
	double least = 0;

	if (!cyc_trees_exist(&timing->trees))
		return;
	page->failed |= !cyc_tree_rows_build(cause.node ? &views[CYC_TREE_TYPICAL] : &none,
					     &views[is_sampled ? CYC_TREE_MEAN : CYC_TREE_SLOWEST], &rows);
	while (count_from(&rows, least) > (limit ? limit : USUAL_ROWS))
		least = floor(least * 1.1) + 1;
	write_head(page, timing, &cause);
	for (const struct cyc_tree_row *row = rows.items; row && row < rows.items + rows.count; row++) {
		const enum cyc_style style =
			cause.node && row->node == cause.node ? CYC_STYLE_WARNING : CYC_STYLE_PLAIN;

		if (weight_of(row) < least && row != rows.items)
			continue;
		write_name(page, row, style);
		if (is_sampled)
			write_mean(page, row->node);
		else if (cause.node)
			write_pair(page, row, style);
		else
			write_call(page, row->node, style);
	}
	cyc_page_table_end(page);
	if (least > 0)
		cyc_page_text(
			page, CYC_STYLE_FAINT, "Not shown: %s under %s cycles; --limit shows more.",
			cyc_phrase_count(rows.count - CYC_MAX(count_from(&rows, least), 1), "callee").text,
			cyc_format_cycles(least).text);
	free(rows.items);
}
