/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A call ends by one of its function's exits, and at one of its callers. Either set will do, if it is whole.
 */
#include "image/code/ends.h"

#include "image/code/calls.h"

#include <inttypes.h>

/* Of tail calls in a row. */
#define MAX_CHAIN 6

struct search {
	struct cyc_image *image;
	struct cyc_reach *reach;
	struct cyc_ends all;
	struct cyc_ends own;  /* those that are no strays */
	struct cyc_error why; /* all is partial */
};

static void leave_out(struct search *search, const char *why, uint32_t address)
{
	if (!search->all.is_partial && address)
		cyc_error_set(&search->why, CYC_UNSUPPORTED, "%s at 0x%08" PRIx32, why, address);
	else if (!search->all.is_partial)
		cyc_error_set(&search->why, CYC_UNSUPPORTED, "%s", why);
	search->all.is_partial = true;
}

static void append(struct cyc_ends *ends, struct cyc_end end)
{
	for (size_t i = 0; i < ends->count; i++)
		if (ends->items[i].address == end.address)
			return;
	ends->is_partial |= ends->count == CYC_MAX_ENDS;
	if (ends->count < CYC_MAX_ENDS)
		ends->items[ends->count++] = end;
}

static void add(struct search *search, struct cyc_end end, bool is_stray)
{
	if (is_stray &&
	    cyc_reach_may_intrude(search->reach, cyc_image_function_at(search->image, end.address))) {
		leave_out(search, "other calls may pass through its end", end.address);
		return;
	}
	if (search->all.count == CYC_MAX_ENDS)
		leave_out(search, "there are too many", 0);
	append(&search->all, end);
	search->all.has_strays |= is_stray;
	if (!is_stray)
		append(&search->own, end);
}

/* Whether only branches from one function lead to the other. */
static bool is_private(struct cyc_image *image, const struct cyc_function *from,
		       const struct cyc_function *to)
{
	const struct cyc_call_graph *graph = image->call_graph;

	for (size_t i = 0; i < graph->edges.count; i++) {
		const struct cyc_edge *edge = &graph->edges.items[i];

		if (edge->kind <= CYC_EDGE_BRANCH && cyc_function_holds(to, edge->target) &&
		    (edge->kind == CYC_EDGE_CALL ||
		     !(cyc_function_holds(from, edge->address) || cyc_function_holds(to, edge->address))))
			return false;
	}
	return !cyc_call_graph_hidden_entry(image, to);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_CHAIN deep. */
static int add_exits(struct search *search, const struct cyc_function *function, bool are_strays, int depth,
		     struct cyc_error *err)
{
	struct cyc_flow flow;
	int status = cyc_flow_analyse(search->image, function, &flow, err);

	if (!status && flow.is_uncertain)
		leave_out(search, "it may leave in an unknown way", flow.uncertain);
	for (size_t i = 0; !status && !flow.is_uncertain && i < flow.exit_count; i++) {
		const struct cyc_exit *exit = &flow.exits[i];
		const struct cyc_function *next =
			exit->target ? cyc_image_function_at(search->image, exit->target) : NULL;

		/* A comparator matches whether or not the condition holds. */
		if (exit->kind == CYC_EXIT_RETURN && exit->conditional)
			leave_out(search, "it has a conditional return", exit->address);
		else if (exit->kind == CYC_EXIT_RETURN)
			add(search,
			    (struct cyc_end){ .address = exit->address,
					      .is_return = true,
					      .registers = exit->registers },
			    are_strays);
		else if (!next || depth == MAX_CHAIN || (depth && search->all.is_partial && are_strays))
			leave_out(search, "it has a tail call", exit->address);
		else
			status = add_exits(search, next,
					   are_strays || !is_private(search->image, function, next),
					   depth + 1, err);
	}
	return status;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_CHAIN deep. */
static int add_return_sites(struct search *search, const struct cyc_function *function, int depth,
			    struct cyc_error *err)
{
	const struct cyc_call_graph *graph = search->image->call_graph;
	const char *hidden = cyc_call_graph_hidden_entry(search->image, function);
	struct cyc_return_sites sites;
	size_t calls = 0;
	int status = cyc_flow_return_sites(search->image, function, &sites, err);

	if (hidden)
		leave_out(search, hidden, 0);
	for (size_t i = 0; !status && i < sites.count; i++)
		add(search, (struct cyc_end){ .address = sites.sites[i].address },
		    depth || sites.sites[i].is_shared);
	for (size_t i = 0; !status && i < graph->edges.count; i++) {
		const struct cyc_edge *edge = &graph->edges.items[i];

		if (edge->target != function->address)
			continue;
		calls += edge->kind == CYC_EDGE_CALL;
		if (edge->kind != CYC_EDGE_BRANCH || cyc_function_holds(function, edge->address))
			continue;

		const struct cyc_function *caller = cyc_image_function_at(search->image, edge->address);

		if (!caller || depth == MAX_CHAIN || search->all.is_partial)
			leave_out(search, "it is tail-called", edge->address);
		else
			status = add_return_sites(search, caller, depth + 1, err);
	}
	if (!status && calls != sites.count)
		leave_out(search, sites.why_not, 0);
	return status;
}

static bool fits(const struct search *search, size_t room)
{
	return search->all.count && search->all.count <= room && !search->all.is_partial;
}

/* With every exit watched, a call that returns plainly can be timed although others cannot. */
static bool use_own_exits(const struct cyc_flow *flow, size_t room, struct cyc_ends *ends)
{
	bool has_plain = false;

	*ends = (struct cyc_ends){ 0 };
	for (size_t i = 0; i < flow->exit_count; i++) {
		const struct cyc_exit *exit = &flow->exits[i];
		const bool is_plain = exit->kind == CYC_EXIT_RETURN && !exit->conditional;

		append(ends, (struct cyc_end){ .address = exit->address,
					       .is_return = true,
					       .is_lost = !is_plain,
					       .registers = exit->registers });
		has_plain |= is_plain;
	}
	return has_plain && !flow->is_uncertain && ends->count <= room;
}

static int choose(const struct search *exits, const struct search *callers, const struct cyc_flow *flow,
		  bool is_reentrant, size_t room, struct cyc_ends *ends, struct cyc_error *err)
{
	const bool exits_are_whole = !exits->all.is_partial && !exits->all.has_strays;

	if (fits(callers, room) && !(fits(exits, room) && (exits_are_whole || callers->all.has_strays))) {
		*ends = callers->all;
		return 0;
	}
	if (fits(exits, room)) {
		*ends = exits->all;
		return 0;
	}
	*ends = exits_are_whole || !callers->own.count ? exits->own : callers->own;
	ends->is_partial = true;
	if ((ends->count && !is_reentrant) || use_own_exits(flow, room, ends))
		return 0;
	if (!exits->all.count && !exits->all.is_partial)
		return cyc_fail(err, CYC_UNSUPPORTED, "it never returns");
	return cyc_fail(err, CYC_UNSUPPORTED, "%s, and its return addresses cannot be watched instead: %s",
			exits->all.is_partial ? exits->why.message
					      : "it has more exits than there are comparators",
			callers->all.is_partial ? callers->why.message
			: callers->all.count    ? "there are more of them than comparators"
						: "nothing in the image calls it");
}

int cyc_ends_find(struct cyc_image *image, const struct cyc_function *function, const struct cyc_roots *roots,
		  size_t room, struct cyc_ends *ends, struct cyc_error *err)
{
	struct search exits = { .image = image };
	int status = cyc_reach_new(image, function, roots, &exits.reach, err);
	struct search callers = exits;
	struct cyc_flow flow;

	if (!status)
		status = cyc_flow_analyse(image, function, &flow, err);
	if (!status)
		status = add_exits(&exits, function, false, 0, err);
	if (!status)
		status = add_return_sites(&callers, function, 0, err);
	if (!status)
		status = choose(&exits, &callers, &flow, cyc_reach_may_intrude(exits.reach, function), room,
				ends, err);
	cyc_reach_free(exits.reach);
	return status;
}
