/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/tree/compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Means of calls differ by rounding. */
#define SAME_CALLS 0.01

struct pairing {
	const struct cyc_tree *before, *after;
};

static double cycles_of(const struct cyc_tree_node *node)
{
	return node ? node->cycles : 0;
}

double cyc_tree_row_growth(const struct cyc_tree_row *row)
{
	return cycles_of(row->after) - cycles_of(row->before);
}

static const struct cyc_tree_node *node_at(const struct cyc_tree *tree, uint32_t index)
{
	return index < tree->nodes.count ? &tree->nodes.items[index] : NULL;
}

static const struct cyc_tree_node *first_child(const struct cyc_tree *tree,
					       const struct cyc_tree_node *parent)
{
	return parent ? node_at(tree, parent->first_child) : NULL;
}

static const struct cyc_tree_node *child_named(const struct cyc_tree *tree,
					       const struct cyc_tree_node *parent, const char *name)
{
	return parent ? node_at(tree, cyc_tree_find(tree, (uint32_t)(parent - tree->nodes.items), name))
		      : NULL;
}

static bool hides_children(const struct cyc_tree_row *row)
{
	return !row->is_comparable || (row->before && row->before->folded) ||
	       (row->after && row->after->folded);
}

static int compare_rows(const void *left, const void *right)
{
	const struct cyc_tree_row *a = left, *b = right;
	const int order = CYC_COMPARE(fmax(cycles_of(b->before), cycles_of(b->after)),
				      fmax(cycles_of(a->before), cycles_of(a->after)));

	return order ? order : strcmp(a->node->name, b->node->name);
}

static bool add_row(struct cyc_tree_rows *rows, struct cyc_tree_row row)
{
	struct cyc_tree_row *added = cyc_array_push(rows);

	if (added)
		*added = row;
	return added;
}

static bool add_subtree(const struct pairing *trees, struct cyc_tree_row row, struct cyc_tree_rows *rows)
{
	const bool is_comparable = !hides_children(&row);
	struct cyc_tree_rows children = { 0 };
	bool fine = add_row(rows, row);

	for (const struct cyc_tree_node *node = first_child(trees->after, row.after); node && fine;
	     node = node_at(trees->after, node->next_sibling))
		fine = add_row(&children, (struct cyc_tree_row){
						  node, child_named(trees->before, row.before, node->name),
						  node, is_comparable });
	for (const struct cyc_tree_node *node = first_child(trees->before, row.before); node && fine;
	     node = node_at(trees->before, node->next_sibling))
		fine = child_named(trees->after, row.after, node->name) ||
		       add_row(&children, (struct cyc_tree_row){ node, node, NULL, is_comparable });
	if (children.count)
		qsort(children.items, children.count, sizeof(*children.items), compare_rows);
	for (size_t i = 0; fine && i < children.count; i++)
		fine = add_subtree(trees, children.items[i], rows);
	free(children.items);
	return fine;
}

static struct cyc_tree_row root_row(const struct cyc_tree *before, const struct cyc_tree *after)
{
	return (struct cyc_tree_row){ node_at(after, 0), node_at(before, 0), node_at(after, 0), true };
}

bool cyc_tree_rows_build(const struct cyc_tree *before, const struct cyc_tree *after,
			 struct cyc_tree_rows *rows)
{
	*rows = (struct cyc_tree_rows){ 0 };
	return !after->nodes.count ||
	       add_subtree(&(struct pairing){ before, after }, root_row(before, after), rows);
}

/* Growth within the errors of sampling is none. */
static double sure_growth(const struct cyc_tree_row *row, double growth)
{
	return growth > hypot(row->before ? row->before->error : 0, row->after ? row->after->error : 0)
		       ? growth
		       : 0;
}

struct cyc_tree_cause cyc_tree_find_cause(const struct cyc_tree *before, const struct cyc_tree *after)
{
	struct cyc_tree_row row = root_row(before, after);

	if (!row.before || !row.after || !(cyc_tree_row_growth(&row) >= 0.5))
		return (struct cyc_tree_cause){ 0 };
	while (row.before && !hides_children(&row) && row.after->calls < row.before->calls + SAME_CALLS) {
		const double own_growth = sure_growth(&row, row.after->self - row.before->self);
		struct cyc_tree_row most = { 0 };

		for (const struct cyc_tree_node *node = first_child(after, row.after); node;
		     node = node_at(after, node->next_sibling)) {
			const struct cyc_tree_row child = { node, child_named(before, row.before, node->name),
							    node, true };

			if (sure_growth(&child, cyc_tree_row_growth(&child)) > cyc_tree_row_growth(&most))
				most = child;
		}
		if (own_growth > cyc_tree_row_growth(&most) && row.after->first_child != CYC_NO_NODE)
			return (struct cyc_tree_cause){ row.node, own_growth, true };
		/* The root is no answer, so there the callee that grew most is taken. */
		if (!most.after ||
		    (row.node->depth && 2 * cyc_tree_row_growth(&most) < cyc_tree_row_growth(&row)))
			break;
		row = most;
	}

	const double growth = sure_growth(&row, cyc_tree_row_growth(&row));

	return (struct cyc_tree_cause){ growth > 0 ? row.node : NULL, growth, false };
}

struct cyc_phrase cyc_tree_cause_phrase(const struct cyc_tree_cause *cause)
{
	const struct cyc_tree_node *node = cause->node;
	const struct cyc_phrase place =
		node->file && node->line ? cyc_phrase(" (%s:%u)", cyc_path_tail(node->file), node->line)
					 : cyc_phrase("%s", "");

	return cyc_phrase("%s more cycle%s in %s%s%s", cyc_format_cycles(cause->cycles).text,
			  cause->cycles == 1 ? "" : "s", node->name, cause->is_self ? " itself" : "",
			  place.text);
}
