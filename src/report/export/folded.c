/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/report.h"

#include "report/flame.h"

#include <inttypes.h>
#include <stdlib.h>

/* The format has no escapes, and ';' parts its frames. */
static void put_frame(FILE *out, const char *name)
{
	for (; *name; name++)
		putc(*name == ';' ? ':' : *name, out);
}

static int write_tree(const struct cyc_flame *tree, FILE *out, struct cyc_error *err)
{
	size_t *path = calloc(tree->count, sizeof(*path)); /* the node at each depth */

	if (!path)
		return cyc_fail_memory(err);
	for (size_t i = 1; i < tree->count; i++) {
		const struct cyc_flame_node *node = &tree->items[i];

		path[node->depth] = i;
		for (size_t depth = 1; node->self && depth <= node->depth; depth++) {
			put_frame(out, tree->items[path[depth]].name);
			putc(depth < node->depth ? ';' : ' ', out);
		}
		if (node->self)
			fprintf(out, "%" PRIu64 "\n", node->self);
	}
	free(path);
	return 0;
}

static int write_folded(const struct cyc_report *report, FILE *out, struct cyc_error *err)
{
	const struct cyc_result *result = report->result;
	struct cyc_flame tree;
	int status = result->functions.total || result->stack_count
			     ? cyc_flame_build(result, report->by == CYC_VIEW_INLINED, &tree, err)
			     : cyc_flame_of_timings(result, &tree, err);

	if (!status)
		status = write_tree(&tree, out, err);
	cyc_flame_release(&tree);
	return status;
}

const struct cyc_format cyc_format_folded = {
	.name = "folded",
	.endings = (const char *const[]){ ".folded", ".collapsed", NULL },
	.media_type = "text/plain; charset=utf-8",
	.write = write_folded,
};
