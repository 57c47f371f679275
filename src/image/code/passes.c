/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DWARF says which instructions belong to an inlined copy, but not where a call of it begins and ends. The
 * compiler puts the caller's instructions between them, moves some out of the caller's loops, and shares or
 * repeats others. So the copy is cut into pieces, each connected in the caller's control-flow graph. A pass
 * is one run through a piece, and small pieces without a branch are left out. */
#include "image/code/passes.h"

#include "image/code/thumb.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

/* Of the caller's instructions in a row, inside one piece. */
#define MAX_FOREIGN_RUN 8

struct node {
	uint32_t address;
	struct cyc_op op;
	size_t first_edge, edge_count;
	size_t order; /* postorder from 1, so an edge that does not lower it closes a loop; 0 if never reached
		       */
	size_t piece; /* from 1 */
	bool is_own;
	bool is_inside; /* of a pass */
	bool is_entry;  /* the debug information has a call begin here */
	bool is_start;
	bool is_seen;
	bool is_target; /* of a jump that the code shows */
};

struct graph {
	CYC_ARRAY(struct node) nodes;
	CYC_ARRAY(size_t) edges;
	size_t *stack;
	const struct cyc_function *function;
};

#define FOR_NODES(each, graph)                                                                               \
	for (struct node * (each) = (graph)->nodes.items;                                                    \
	     (each) < (graph)->nodes.items + (graph)->nodes.count; (each)++)

static struct node *next_of(const struct graph *graph, const struct node *node, size_t edge)
{
	return &graph->nodes.items[graph->edges.items[node->first_edge + edge]];
}

static struct node *node_at(const struct graph *graph, uint32_t address)
{
	const size_t count = graph->nodes.count ? cyc_count_up_to(&graph->nodes, address) : 0;

	return count && graph->nodes.items[count - 1].address == address ? &graph->nodes.items[count - 1]
									 : NULL;
}

static bool add_edge(struct graph *graph, struct node *from, uint32_t address)
{
	struct node *to = node_at(graph, address);
	size_t *edge = to ? cyc_array_push(&graph->edges) : NULL;

	if (edge) {
		*edge = (size_t)(to - graph->nodes.items);
		from->edge_count++;
		to->is_target |= from->op.kind == CYC_OP_BRANCH || from->op.kind == CYC_OP_TABLE;
	}
	return edge || !to;
}

static void number_nodes(struct graph *graph)
{
	size_t depth = 0, order = 0;

	graph->stack[depth++] = 0;
	graph->nodes.items[0].is_seen = true;
	while (depth) {
		struct node *node = &graph->nodes.items[graph->stack[depth - 1]], *next = NULL;

		for (size_t i = 0; !next && i < node->edge_count; i++)
			next = next_of(graph, node, i)->is_seen ? NULL : next_of(graph, node, i);
		if (next) {
			next->is_seen = true;
			graph->stack[depth++] = (size_t)(next - graph->nodes.items);
		} else {
			node->order = ++order;
			depth--;
		}
	}
}

/* For Armv6-M, GCC makes a far branch with a call, and a switch with a call of a helper that reads the table
 * behind it. */
static struct cyc_op see_through_call(const struct cyc_image *image, const struct cyc_function *function,
				      struct cyc_op op)
{
	static const char prefix[] = "__gnu_thumb1_case_";
	const struct cyc_function *callee =
		op.kind == CYC_OP_CALL ? cyc_image_function_at(image, op.target) : NULL;

	if (callee == function && op.target != function->address) {
		op.kind = CYC_OP_BRANCH;
	} else if (callee && !strncmp(callee->symbol, prefix, strlen(prefix))) {
		const char *type = callee->symbol + strlen(prefix);

		op.entry_size = !strcmp(type, "uqi") ? 1 : !strcmp(type, "uhi") ? 2 : 0;
		op.kind = op.entry_size ? CYC_OP_TABLE : CYC_OP_UNKNOWN;
	}
	return op;
}

/* A switch whose table cannot be read leads to the code that nothing else leads to. */
static bool add_unknown_edges(struct graph *graph, struct node *from)
{
	bool comes_from_above = true, ok = true;
	uint32_t following = graph->function->address;

	from->first_edge = graph->edges.count;
	from->edge_count = 0;
	FOR_NODES(node, graph) {
		comes_from_above = node->is_target || (comes_from_above && node->address == following);
		following = node->address + node->op.size;
		if (node->op.kind == CYC_OP_PADDING)
			continue;
		if (!comes_from_above)
			ok &= add_edge(graph, from, node->address);
		comes_from_above = cyc_op_goes_on(&node->op);
	}
	return ok;
}

static bool build(const struct cyc_image *image, struct graph *graph)
{
	const struct cyc_function *function = graph->function;
	struct cyc_walk walk = { .image = image,
				 .at = function->address,
				 .end = function->address + function->size };
	bool ok = true;

	for (struct cyc_op op; cyc_walk_next(&walk, &op);) {
		struct node *node = cyc_array_push(&graph->nodes);

		if (!node)
			return false;
		*node = (struct node){ .address = op.address, .op = see_through_call(image, function, op) };
	}
	FOR_NODES(node, graph) {
		const struct cyc_op *op = &node->op;
		uint32_t target;

		node->first_edge = graph->edges.count;
		if (cyc_op_goes_on(op))
			ok &= add_edge(graph, node, op->address + op->size);
		if (op->kind == CYC_OP_BRANCH)
			ok &= add_edge(graph, node, op->target);
		for (uint32_t i = 0; op->kind == CYC_OP_TABLE && cyc_op_table_target(image, op, i, &target);
		     i++)
			ok &= add_edge(graph, node, target);
	}
	FOR_NODES(node, graph) {
		if (node->op.kind == CYC_OP_UNKNOWN && !node->op.conditional)
			ok &= add_unknown_edges(graph, node);
	}
	graph->stack = calloc(graph->nodes.count + 1, sizeof(*graph->stack));
	if (ok && graph->stack && graph->nodes.count)
		number_nodes(graph);
	return ok && graph->stack;
}

/* Sets is_seen on what can follow a node: within a piece, or anywhere if that is 0, and not through avoided.
 */
static void spread(struct graph *graph, const struct node *from, size_t piece, const struct node *avoided)
{
	size_t depth = 0;

	FOR_NODES(node, graph)
		node->is_seen = false;
	graph->stack[depth++] = (size_t)(from - graph->nodes.items);
	while (depth) {
		const struct node *node = &graph->nodes.items[graph->stack[--depth]];

		for (size_t i = 0; i < node->edge_count; i++) {
			struct node *next = next_of(graph, node, i);

			if (next->is_seen || next == avoided || (piece && next->piece != piece))
				continue;
			next->is_seen = true;
			graph->stack[depth++] = (size_t)(next - graph->nodes.items);
		}
	}
}

static bool is_straight(const struct node *node)
{
	return node->edge_count == 1 && (node->op.kind == CYC_OP_PLAIN || node->op.kind == CYC_OP_PADDING ||
					 (node->op.kind == CYC_OP_BRANCH && !node->op.conditional));
}

static bool leaves(const struct graph *graph, const struct node *node)
{
	return node->op.kind == CYC_OP_RETURN || node->op.kind == CYC_OP_JUMP_REGISTER ||
	       (node->op.kind == CYC_OP_BRANCH && !cyc_function_holds(graph->function, node->op.target));
}

/* False if control comes to some of them in a way that the graph lacks. */
static bool mark_own(const struct cyc_image *image, const struct cyc_scope *scope, struct graph *graph)
{
	const struct cyc_debug *debug = image->debug;
	bool is_whole = true;

	for (size_t i = 0; i < debug->ranges.count; i++) {
		const struct cyc_scope_range *range = &debug->ranges.items[i];

		if (&debug->scopes.items[range->scope] != scope)
			continue;
		is_whole &= cyc_function_holds(graph->function, range->address);
		FOR_NODES(node, graph) {
			/* The return is the caller's, whichever line it has. */
			node->is_own |= node->address >= range->address && node->address < range->end &&
					node->order &&
					(node->op.kind != CYC_OP_RETURN || node->op.conditional);
		}
	}
	FOR_NODES(node, graph) {
		is_whole &= !node->is_own || (node->op.kind != CYC_OP_UNKNOWN &&
					      (node->op.kind != CYC_OP_TABLE || node->edge_count));
		if (!node->is_own)
			continue;

		/* No pass starts or ends inside an IT block. */
		const uint32_t block = cyc_op_block_start(image, node->address);
		struct node *part = node_at(graph, block);

		for (node->is_inside = true; part && part < graph->nodes.items + graph->nodes.count &&
					     cyc_op_block_start(image, part->address) == block;
		     part++)
			part->is_inside = true;
	}
	return is_whole;
}

/* GCC's line table has the function's heading right after the line of the call, each time that it repeats a
 * copy. DW_AT_entry_pc has only one of those places. */
static void mark_entries(struct cyc_image *image, const struct cyc_scope *scope, struct graph *graph)
{
	const struct cyc_debug *debug = cyc_debug_lines(image);
	const size_t count = cyc_count_up_to(&debug->sequences, scope->low);
	const struct cyc_sequence *sequence = count ? &debug->sequences.items[count - 1] : NULL;
	Dwarf_Die die = scope->die;
	uint32_t previous = 0;
	int heading = 0;

	if (!sequence || !dwarf_hasattr(&die, DW_AT_entry_pc) || dwarf_decl_line(&die, &heading))
		return;
	for (size_t i = 0; i < sequence->line_count; i++) {
		const struct cyc_line *line = &debug->lines.items[sequence->first_line + i];
		struct node *node = node_at(graph, line->address);

		if (!line->is_statement)
			continue;
		if (node && line->line == (uint32_t)heading && previous == scope->call_line) {
			for (int n = 0; n < MAX_FOREIGN_RUN && !node->is_own && is_straight(node); n++)
				node = next_of(graph, node, 0);
			node->is_entry = node->is_own;
		}
		previous = line->line;
	}
}

/* Takes in the caller's instructions that lead straight on to more of the copy. */
static void bridge(struct graph *graph, const struct node *from, struct node *first)
{
	struct node *node = first;
	size_t order = from->order;

	for (int n = 0; n < MAX_FOREIGN_RUN && !node->is_inside && node->order < order && is_straight(node);
	     n++) {
		order = node->order;
		node = next_of(graph, node, 0);
	}
	if (!node->is_inside || node->order >= order)
		return;
	for (node = first; !node->is_inside; node = next_of(graph, node, 0))
		node->is_inside = true;
}

/* Gives each piece the number of its first node. */
static void find_pieces(struct graph *graph)
{
	FOR_NODES(node, graph) {
		for (size_t i = 0; node->is_inside && i < node->edge_count; i++)
			bridge(graph, node, next_of(graph, node, i));
	}
	FOR_NODES(node, graph)
		node->piece = node->is_inside ? (size_t)(node - graph->nodes.items) + 1 : 0;
	for (bool changed = true; changed;) {
		changed = false;
		FOR_NODES(node, graph) {
			for (size_t i = 0; node->piece && i < node->edge_count; i++) {
				struct node *next = next_of(graph, node, i);

				if (next->piece && next->piece != node->piece) {
					next->piece = node->piece = CYC_MIN(next->piece, node->piece);
					changed = true;
				}
			}
		}
	}
}

struct piece {
	size_t own;
	bool has_entry, has_branch;
};

static struct piece survey(const struct graph *graph, size_t number)
{
	struct piece piece = { 0 };

	FOR_NODES(node, graph) {
		if (node->piece != number)
			continue;
		piece.own += node->is_own;
		piece.has_entry |= node->is_entry;
		piece.has_branch |= node->is_own && !is_straight(node);
	}
	return piece;
}

/* Keeps the largest piece, and those at which a call begins. Returns why that is not right, or NULL. */
static const char *drop_moved_pieces(struct graph *graph)
{
	size_t best = 0, moved = 0;
	struct piece largest = { 0 };

	for (size_t number = 1; number <= graph->nodes.count; number++) {
		const struct piece piece = graph->nodes.items[number - 1].piece == number
						   ? survey(graph, number)
						   : (struct piece){ 0 };

		if (piece.has_branch != largest.has_branch ? piece.has_branch : piece.own > largest.own) {
			best = number;
			largest = piece;
		}
	}
	for (size_t number = 1; number <= graph->nodes.count; number++) {
		if (number == best || graph->nodes.items[number - 1].piece != number)
			continue;

		const struct piece piece = survey(graph, number);

		if (piece.has_entry && largest.has_entry)
			continue;
		moved += piece.own;
		if (piece.has_branch || (moved >= largest.own && !largest.has_branch && !largest.has_entry))
			return "the caller's own branches or calls lie between its parts";
		FOR_NODES(node, graph)
			node->piece = node->piece == number ? 0 : node->piece;
	}
	return best ? NULL : "none of its instructions is left";
}

static void mark_starts(struct graph *graph)
{
	FOR_NODES(node, graph)
		node->is_start = node == graph->nodes.items && node->piece;
	FOR_NODES(node, graph) {
		for (size_t i = 0; node->order && !node->piece && i < node->edge_count; i++)
			next_of(graph, node, i)->is_start = next_of(graph, node, i)->piece;
	}
}

/* Whether the caller comes to a start again after a pass, and not by way of avoided. */
static bool comes_round(struct graph *graph, const struct node *start, const struct node *avoided)
{
	spread(graph, start, 0, avoided);
	FOR_NODES(node, graph) {
		for (size_t i = 0; node->is_seen && !node->piece && i < node->edge_count; i++) {
			if (next_of(graph, node, i) == start)
				return true;
		}
	}
	return false;
}

/* A start that runs straight into the head of a loop of the caller's holds what was moved out of that loop.
 */
static bool drop_hoisted(struct graph *graph, struct node *start)
{
	struct node *head = start;

	while (head->piece && (head == start || !head->is_start) && !head->is_entry && is_straight(head) &&
	       next_of(graph, head, 0)->order < head->order)
		head = next_of(graph, head, 0);
	if (head == start || !head->is_start || !comes_round(graph, head, start))
		return false;
	for (struct node *node = start; node != head; node = next_of(graph, node, 0))
		node->piece = 0;
	return true;
}

static const char *check_entries(struct graph *graph)
{
	FOR_NODES(from, graph) {
		if (!from->piece || !(from->is_start || from->is_entry))
			continue;
		spread(graph, from, from->piece, NULL);
		FOR_NODES(node, graph) {
			if (node->is_seen && node != from && from->is_entry && node->is_entry)
				return "several calls of it are merged, as in an unrolled loop";
			if (node->is_seen && node != from && from->is_start && node->is_start)
				return "other code jumps into the middle of it";
		}
	}
	return NULL;
}

static const char *make_site(struct graph *graph, struct node *start, struct cyc_site *site)
{
	struct cyc_copies *ends = &site->ends;

	*site = (struct cyc_site){ .kind = CYC_SITE_REGION,
				   .from = start->address,
				   .is_inlined = true,
				   .starts = { .addresses = { start->address }, .count = 1 } };
	spread(graph, start, start->piece, NULL);
	site->starts_at_loop = start->is_seen;
	start->is_seen = true;
	FOR_NODES(node, graph) {
		site->leaves_caller |= node->is_seen && leaves(graph, node);
		for (size_t i = 0; node->is_seen && i < node->edge_count; i++) {
			const struct node *next = next_of(graph, node, i);

			if (next->piece || cyc_copies_hold(ends, next->address))
				continue;
			if (ends->count == CYC_SITE_MAX_COPIES)
				return "it has too many ends";
			ends->addresses[ends->count++] = next->address;
		}
	}
	site->to = ends->addresses[0];
	if (!ends->count && !site->leaves_caller)
		return "no end of it can be found";
	return site->starts_at_loop && comes_round(graph, start, NULL)
		       ? "its loop cannot be told from its caller's"
		       : NULL;
}

static const char *cut(struct cyc_image *image, const struct cyc_scope *scope, struct graph *graph)
{
	if (!mark_own(image, scope, graph))
		return "its branches cannot be followed";
	mark_entries(image, scope, graph);
	find_pieces(graph);

	const char *why = drop_moved_pieces(graph);

	mark_starts(graph);
	FOR_NODES(node, graph) {
		if (node->is_start && drop_hoisted(graph, node))
			mark_starts(graph);
	}
	return why ? why : check_entries(graph);
}

int cyc_passes_find(struct cyc_image *image, const struct cyc_scope *scope, struct cyc_site_list *sites,
		    struct cyc_mixing *mixing, struct cyc_error *err)
{
	struct graph graph = { .function = cyc_image_function_at(image, scope->low) };
	const size_t count_before = sites->count;
	struct cyc_mixing found = { 0 };
	bool ok = build(image, &graph);
	const char *why = ok ? cut(image, scope, &graph) : NULL;

	FOR_NODES(node, &graph) {
		struct cyc_site *site = NULL;

		if (!ok || why || !node->is_start || !(ok = (site = cyc_array_push(sites))))
			continue;
		why = make_site(&graph, node, site);
		site->scope = (uint32_t)(scope - image->debug->scopes.items);
	}
	FOR_NODES(node, &graph) {
		found.foreign += !why && node->piece && !node->is_own;
		found.moved += !why && !node->piece && node->is_own;
	}
	*mixing = (struct cyc_mixing){ CYC_MAX(mixing->foreign, found.foreign),
				       CYC_MAX(mixing->moved, found.moved) };
	free(graph.nodes.items);
	free(graph.edges.items);
	free(graph.stack);
	if (!ok)
		return cyc_fail_memory(err);
	if (why)
		sites->count = count_before;
	return why ? cyc_fail(err, CYC_UNSUPPORTED, "%s", why) : 0;
}
