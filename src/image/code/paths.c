/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/code/paths.h"

#include "image/code/thumb.h"

#include <stdlib.h>

/* One place for each halfword of the function. */
struct search {
	const struct cyc_function *function;
	bool *seen;
	uint32_t *pending;
	size_t pending_count;
};

static void visit(struct search *search, uint32_t address)
{
	const uint32_t place = (address - search->function->address) / 2;

	if (cyc_function_holds(search->function, address) && !search->seen[place]) {
		search->seen[place] = true;
		search->pending[search->pending_count++] = address;
	}
}

static void visit_successors(struct search *search, const struct cyc_image *image, uint32_t address)
{
	struct cyc_op op;
	uint32_t target;

	if (!cyc_op_at(image, address, &op))
		return;
	if (cyc_op_goes_on(&op))
		visit(search, address + op.size);
	if (op.kind == CYC_OP_BRANCH)
		visit(search, op.target);
	for (uint32_t i = 0; op.kind == CYC_OP_TABLE && cyc_op_table_target(image, &op, i, &target); i++)
		visit(search, target);
}

bool cyc_paths_reach(const struct cyc_image *image, const struct cyc_function *function,
		     const uint32_t *sources, size_t source_count, const uint32_t *goals, size_t goal_count,
		     bool *reached)
{
	const size_t places = function->size / 2 + 1;
	struct search search = { .function = function,
				 .seen = calloc(places, sizeof(bool)),
				 .pending = calloc(places, sizeof(uint32_t)) };
	const bool ok = search.seen && search.pending;

	for (size_t i = 0; i < goal_count; i++)
		reached[i] = false;
	for (size_t i = 0; ok && i < source_count; i++)
		visit(&search, sources[i]);
	while (search.pending_count) {
		const uint32_t address = search.pending[--search.pending_count];
		size_t goal = 0;

		while (goal < goal_count && goals[goal] != address)
			goal++;
		if (goal < goal_count)
			reached[goal] = true;
		else
			visit_successors(&search, image, address);
	}
	free(search.seen);
	free(search.pending);
	return ok;
}
