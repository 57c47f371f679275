/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/code/reach.h"

#include "image/code/calls.h"
#include "image/code/opcodes.h"
#include "image/code/thumb.h"

#include <stdlib.h>

/* Each function gets a mark for each way in which it can come to run. */
#define START 1U  /* it is the function in question, or ends that one's call */
#define INSIDE 2U /* it is called during that call */
#define THREAD 4U
#define FIRST_HANDLER 8U
#define HANDLERS (~(FIRST_HANDLER - 1))
#define MANY_HANDLERS (3U << 30)

/* The arrays have one more item than there are functions, which stands for all code without a symbol. */
struct cyc_reach {
	struct cyc_image *image;
	size_t start;
	uint32_t *marks;
	bool *is_pending;
	size_t *pending;
	size_t pending_count;
	uint32_t through_pointers; /* the marks that calls through a register pass on */
	bool calls_start;
};

void cyc_reach_free(struct cyc_reach *reach)
{
	if (!reach)
		return;
	free(reach->marks);
	free(reach->is_pending);
	free(reach->pending);
	free(reach);
}

static size_t index_at(const struct cyc_reach *reach, uint32_t address)
{
	const struct cyc_function *function = cyc_image_function_at(reach->image, address);

	return function ? function->index : reach->image->functions.count;
}

static void mark(struct cyc_reach *reach, size_t index, uint32_t marks)
{
	if (marks & ~reach->marks[index] && !reach->is_pending[index]) {
		reach->is_pending[index] = true;
		reach->pending[reach->pending_count++] = index;
	}
	reach->marks[index] |= marks;
}

static void visit(struct cyc_reach *reach, size_t index)
{
	const struct cyc_call_graph *graph = reach->image->call_graph;
	const struct cyc_function *function = cyc_image_function(reach->image, index);
	const uint32_t marks = reach->marks[index];
	const uint32_t called = marks & START ? (marks & ~START) | INSIDE : marks;

	for (size_t i = function ? cyc_call_graph_first(graph, function) : 0; i < graph->edges.count; i++) {
		const struct cyc_edge *edge = &graph->edges.items[i];

		if (function && !cyc_function_holds(function, edge->address))
			break;
		if (!function && index_at(reach, edge->address) != index)
			continue;
		if (edge->kind == CYC_EDGE_INDIRECT)
			reach->through_pointers |= called;
		if (edge->kind > CYC_EDGE_BRANCH ||
		    (edge->kind == CYC_EDGE_BRANCH && function && cyc_function_holds(function, edge->target)))
			continue;
		reach->calls_start |= edge->target == cyc_image_function(reach->image, reach->start)->address;
		mark(reach, index_at(reach, edge->target), edge->kind == CYC_EDGE_CALL ? called : marks);
	}
	if (function && graph->falls_off[index])
		mark(reach, index_at(reach, function->address + function->size), marks);
}

static void spread(struct cyc_reach *reach)
{
	while (reach->pending_count) {
		const size_t index = reach->pending[--reach->pending_count];

		reach->is_pending[index] = false;
		visit(reach, index);
	}
}

/* Marks what the function leads to without a pointer. NULL when memory runs out. */
static struct cyc_reach *follow(struct cyc_image *image, const struct cyc_function *function)
{
	struct cyc_reach *reach = calloc(1, sizeof(*reach));
	const size_t count = image->functions.count + 1;

	if (!reach)
		return NULL;
	*reach = (struct cyc_reach){ .image = image,
				     .start = function->index,
				     .marks = calloc(count, sizeof(uint32_t)),
				     .is_pending = calloc(count, sizeof(bool)),
				     .pending = calloc(count, sizeof(size_t)) };
	if (!reach->marks || !reach->is_pending || !reach->pending || !cyc_call_graph_of(image)) {
		cyc_reach_free(reach);
		return NULL;
	}
	mark(reach, function->index, START);
	spread(reach);
	return reach;
}

int cyc_reach_follow(struct cyc_image *image, const struct cyc_function *function, struct cyc_flow *flow,
		     struct cyc_error *err)
{
	struct cyc_reach *reach = follow(image, function);

	if (!reach)
		return cyc_fail_memory(err);
	flow->calls_itself = reach->calls_start;
	flow->calls_indirectly = reach->through_pointers;
	cyc_reach_free(reach);
	return 0;
}

static bool is_landmark(const struct cyc_op *op, enum cyc_landmark kind)
{
	if (kind == CYC_LANDMARK_SWITCH)
		return (op->first & 0xFFF0) == 0xF380 && (op->second & 0xD07F) == 0x8009;
	return cyc_opcode_sleeps(op->first) || (op->first == 0xF3AF && (op->second & 0xFFFE) == 0x8002);
}

void cyc_reach_find_inside(const struct cyc_reach *reach, enum cyc_landmark kind, struct cyc_landmarks *found)
{
	struct cyc_image *image = reach->image;

	*found = (struct cyc_landmarks){ 0 };
	for (size_t i = 0; i < image->functions.count; i++) {
		const struct cyc_function *reached = cyc_image_function(image, i);
		struct cyc_walk walk = { .image = image,
					 .at = reached->address,
					 .end = reached->address + reached->size };

		for (struct cyc_op op; reach->marks[i] & (START | INSIDE) && cyc_walk_next(&walk, &op);)
			if (is_landmark(&op, kind) && found->count++ < CYC_MAX_LANDMARKS)
				found->addresses[found->count - 1] = op.address;
	}
}

int cyc_reach_find(struct cyc_image *image, const struct cyc_function *function, enum cyc_landmark kind,
		   struct cyc_landmarks *found, struct cyc_error *err)
{
	struct cyc_reach *reach = follow(image, function);

	*found = (struct cyc_landmarks){ 0 };
	if (!reach)
		return cyc_fail_memory(err);
	cyc_reach_find_inside(reach, kind, found);
	cyc_reach_free(reach);
	return 0;
}

bool cyc_roots_have_handler(const struct cyc_roots *roots, uint32_t address)
{
	for (size_t i = 0; i < roots->count; i++)
		if (roots->has_handler[i] && roots->handlers[i] == address)
			return true;
	return false;
}

static bool is_root(const struct cyc_roots *roots, uint32_t address)
{
	return address == roots->reset || cyc_roots_have_handler(roots, address);
}

/* A handler that serves several exceptions can interrupt itself. */
static void mark_handlers(struct cyc_reach *reach, const struct cyc_roots *roots)
{
	uint32_t next = FIRST_HANDLER;

	for (size_t i = 0; i < roots->count; i++) {
		const size_t index = index_at(reach, roots->handlers[i]);
		const bool has_own_mark = !(reach->marks[index] & HANDLERS) && !(next & MANY_HANDLERS);

		if (!roots->has_handler[i])
			continue;
		mark(reach, index, has_own_mark ? next : MANY_HANDLERS);
		next <<= has_own_mark;
	}
}

int cyc_reach_new(struct cyc_image *image, const struct cyc_function *function, const struct cyc_roots *roots,
		  struct cyc_reach **made, struct cyc_error *err)
{
	struct cyc_reach *reach = *made = follow(image, function);
	uint32_t passed = 0;

	if (!reach)
		return cyc_fail_memory(err);
	mark_handlers(reach, roots);
	mark(reach, index_at(reach, roots->reset), THREAD);
	/* A task's function is known only by its pointer. */
	reach->through_pointers |= THREAD;
	while (passed != reach->through_pointers) {
		passed = reach->through_pointers;
		for (size_t i = 0; i < image->functions.count; i++) {
			const struct cyc_function *callee = cyc_image_function(image, i);

			if (!roots->count)
				mark(reach, i, MANY_HANDLERS);
			else if (cyc_call_graph_is_taken(image, callee) && !is_root(roots, callee->address))
				mark(reach, i, passed);
		}
		spread(reach);
	}
	return 0;
}

bool cyc_reach_may_intrude(const struct cyc_reach *reach, const struct cyc_function *other)
{
	const uint32_t marks = reach->marks[other->index];
	const uint32_t contexts = (marks | reach->marks[reach->start]) & (THREAD | HANDLERS);

	return marks & INSIDE || (marks & HANDLERS && contexts & (contexts - 1));
}

int cyc_reach_uses(struct cyc_image *image, const struct cyc_function *handler, const struct cyc_roots *roots,
		   enum cyc_use *uses, struct cyc_error *err)
{
	struct cyc_reach *direct = follow(image, handler);
	struct cyc_reach *all = NULL;
	const int status = direct ? cyc_reach_new(image, handler, roots, &all, err) : cyc_fail_memory(err);

	for (size_t i = 0; direct && all && i < image->functions.count; i++) {
		const uint32_t contexts = all->marks[i] & (THREAD | HANDLERS);
		/* The marks of the many handlers that come last cannot be told apart. */
		const bool is_shared = contexts & (contexts - 1) && i != handler->index;

		if (direct->marks[i])
			uses[i] = is_shared || contexts & THREAD ? CYC_USE_SHARED : CYC_USE_ONLY;
		else
			uses[i] = all->marks[i] & INSIDE ? CYC_USE_BY_POINTER : CYC_USE_NONE;
	}
	cyc_reach_free(direct);
	cyc_reach_free(all);
	return status;
}
