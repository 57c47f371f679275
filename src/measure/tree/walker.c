/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/tree/walker.h"

#include "trace/exceptions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Frames below the deepest node have no node of their own, and few of them are followed. */
#define MAX_FRAMES (CYC_TREE_MAX_DEPTH + 8)
#define HEAVY_STOPS 100
/* The stops of a folded function are given back to the call, so many times. */
#define MAX_REFUNDS 3

/* A function that is running. One that was entered by a tail call returns where its parent does. */
struct frame {
	const struct cyc_function *function; /* NULL for code that the image lacks */
	uint32_t return_address, return_sp;  /* 0 if it ends with the whole call */
	uint32_t entry_sp, exception;
	uint32_t node;
	uint32_t base, scope; /* the scope that node stands for, and the one that the core is in */
	bool is_opaque;       /* nothing is seen of it until it returns */
	uint64_t serial;
	uint64_t stops_before;
};

struct stretch {
	uint32_t node;
	struct cyc_span span;
};

struct cyc_walker {
	struct cyc_walks *walks;
	struct cyc_tree tree; /* without cycles until the end, when the overhead is best known */
	CYC_ARRAY(struct stretch) stretches;
	struct frame frames[MAX_FRAMES];
	size_t frame_count;
	uint32_t node;   /* whose code is running */
	uint32_t waiter; /* the last function that returned in a wait */
	struct cyc_stop last;
	struct cyc_span own;
	struct cyc_map entries; /* by frame and inlined scope: the address at which it was first entered */
	uint64_t serial, stops;
	uint32_t refunds;
	bool failed; /* memory ran out */
};

void cyc_walks_release(struct cyc_walks *walks)
{
	cyc_code_release(&walks->code);
	cyc_map_release(&walks->heavy);
}

static struct frame *top_of(struct cyc_walker *walker)
{
	return &walker->frames[walker->frame_count - 1];
}

/* How many levels are wanted below a node. */
static uint32_t levels_below(const struct cyc_walker *walker, uint32_t node)
{
	const uint32_t deepest = walker->walks->depth ? walker->walks->depth : CYC_TREE_MAX_DEPTH + 1;

	return deepest - walker->tree.nodes.items[node].depth;
}

/* The depth of the innermost scopes that get a node in this frame. */
static uint32_t deepest_scope(const struct cyc_walker *walker, const struct frame *frame)
{
	return walker->walks->code.scopes.items[frame->base].depth + levels_below(walker, frame->node);
}

static uint32_t add_node(struct cyc_walker *walker, uint32_t parent, struct cyc_source source, bool inlined,
			 bool is_call)
{
	const struct cyc_tree_node like = { .name = source.function,
					    .file = source.file,
					    .line = source.line,
					    .inlined = inlined,
					    .calls = is_call };
	const uint32_t node = cyc_tree_add_node(&walker->tree, parent, &like);

	walker->failed |= node == CYC_NO_NODE;
	return walker->failed ? 0 : node;
}

/* The compiler mixes inlined code with its caller's, so control leaves and enters it several times in one
 * call. Only an entry at the same address as the first is another call. */
static bool is_inlined_call(struct cyc_walker *walker, const struct frame *frame, uint32_t scope, uint32_t pc)
{
	uint64_t *first = cyc_map_at(&walker->entries, frame->serial << 32 | scope);

	walker->failed |= !first;
	if (first && !*first)
		*first = pc | 1;
	return first && *first == (pc | 1);
}

/* Finds the node for the place in the top frame's function at which the core is. */
static void enter_scope(struct cyc_walker *walker, uint32_t pc)
{
	struct cyc_code *code = &walker->walks->code;
	struct frame *frame = top_of(walker);
	const struct cyc_code_place place = cyc_code_at(code, pc);

	walker->node = frame->node;
	if (frame->is_opaque || !place.function)
		return;

	const uint32_t base = code->scopes.items[frame->base].depth;
	/* What the compiler has mixed into an inlined root counts as the root's own. */
	const uint32_t depth =
		cyc_code_outer_scope(code, place.scope, base) == frame->base
			? CYC_MIN(code->scopes.items[place.scope].depth, deepest_scope(walker, frame))
			: 0;

	for (uint32_t level = base + 1; level <= depth; level++) {
		const uint32_t scope = cyc_code_outer_scope(code, place.scope, level);
		const bool is_entered = scope != cyc_code_outer_scope(code, frame->scope, level);

		walker->node = add_node(walker, walker->node, code->scopes.items[scope].source, true,
					is_entered && is_inlined_call(walker, frame, scope, pc));
	}
	frame->scope = place.scope;
}

static void fold(struct cyc_walker *walker, size_t index)
{
	struct frame *frame = &walker->frames[index];

	walker->frame_count = index + 1;
	walker->node = frame->node;
	frame->is_opaque = walker->tree.nodes.items[frame->node].folded = true;
}

static void lose_track(struct cyc_walker *walker)
{
	walker->walks->lost_track = true;
	fold(walker, 0);
}

/* name is that of the root, else NULL. */
static void push(struct cyc_walker *walker, const char *name, const struct cyc_stop *stop,
		 uint32_t return_address, uint32_t return_sp)
{
	struct cyc_code *code = &walker->walks->code;
	const struct cyc_code_place place = cyc_code_at(code, stop->pc);
	const uint32_t scope = place.function ? cyc_code_outer_scope(code, place.scope, 0) : 0;
	const uint32_t parent = walker->node;
	char address[16];
	struct cyc_code_scope outer = { .source.function = address };

	if (walker->frame_count == MAX_FRAMES) {
		fold(walker, MAX_FRAMES - 1);
		return;
	}
	snprintf(address, sizeof(address), "0x%08x", stop->pc);
	if (place.function)
		outer = code->scopes.items[scope];
	if (name)
		outer.source.function = name;
	if (!walker->frame_count || levels_below(walker, parent))
		walker->node = add_node(walker, parent, outer.source, false, true);
	if (walker->failed)
		return;
	walker->frames[walker->frame_count++] = (struct frame){
		.function = place.function,
		.return_address = return_address,
		.return_sp = return_sp,
		.entry_sp = stop->sp,
		.exception = cyc_stop_exception(stop),
		.node = walker->node,
		.base = scope,
		.scope = scope,
		.is_opaque =
			!place.function || (!outer.returns_elsewhere &&
					    (walker->node == parent || !levels_below(walker, walker->node))),
		.serial = walker->serial++,
		.stops_before = walker->stops,
	};
}

/* The name may have a file or a class before it. */
static void find_inlined_root(struct cyc_walker *walker, const char *name, uint32_t pc)
{
	struct cyc_code *code = &walker->walks->code;
	struct frame *root = walker->frames;
	size_t longest = 0;

	for (uint32_t scope = cyc_code_at(code, pc).scope; root->function && code->scopes.items[scope].depth;
	     scope = code->scopes.items[scope].parent) {
		const char *function = code->scopes.items[scope].source.function;

		if (strstr(name, function) && strlen(function) >= longest) {
			longest = strlen(function);
			root->base = root->scope = scope;
		}
	}
	walker->tree.nodes.items[0].inlined = true;
}

struct cyc_walker *cyc_walker_new(struct cyc_walks *walks, const char *name, bool is_inlined,
				  const struct cyc_stop *stop)
{
	struct cyc_walker *walker = calloc(1, sizeof(*walker));

	if (!walker)
		return NULL;
	walker->walks = walks;
	walker->node = CYC_NO_NODE;
	walker->last = *stop;
	push(walker, name, stop, 0, 0);
	if (walker->failed) {
		cyc_walker_free(walker);
		return NULL;
	}
	if (is_inlined)
		find_inlined_root(walker, name, stop->pc);
	enter_scope(walker, stop->pc);
	return walker;
}

void cyc_walker_free(struct cyc_walker *walker)
{
	if (!walker)
		return;
	cyc_tree_release(&walker->tree);
	cyc_map_release(&walker->entries);
	free(walker->stretches.items);
	free(walker);
}

/* Gives the time since the last stop to the node that was running. */
static void charge(struct cyc_walker *walker, struct cyc_span own)
{
	const size_t count = walker->stretches.count;
	struct stretch *stretch = count && walker->stretches.items[count - 1].node == walker->node
					  ? &walker->stretches.items[count - 1]
					  : cyc_array_push(&walker->stretches);

	walker->failed |= !stretch;
	if (stretch) {
		stretch->node = walker->node;
		stretch->span.cycles += own.cycles - walker->own.cycles;
		stretch->span.resumes += own.resumes - walker->own.resumes;
	}
	walker->own = own;
}

/* Whether the top frame's function has just called the place at which the core is. */
static bool is_call(struct cyc_walker *walker, const struct cyc_stop *stop,
		    const struct cyc_function *function)
{
	struct cyc_code *code = &walker->walks->code;
	const struct frame *top = top_of(walker);
	const uint32_t back = stop->lr & ~1U;

	if (!cyc_function_holds(top->function, back - 2) ||
	    (function == top->function && stop->sp >= top->entry_sp))
		return false;

	const struct cyc_instruction wide = cyc_code_at(code, back - 4).instruction;

	if (wide.kind == CYC_INSTRUCTION_CALL)
		return wide.target == stop->pc;
	return cyc_code_at(code, back - 2).instruction.kind == CYC_INSTRUCTION_POINTER_CALL &&
	       (!function || function->address == stop->pc || function != top->function);
}

/* Control can come back into an outer frame without a return: by longjmp, from the helper of a switch, or in
 * a circle of tail calls. */
static bool unwind(struct cyc_walker *walker, const struct cyc_stop *stop,
		   const struct cyc_function *function)
{
	const struct frame *top = top_of(walker);
	const bool is_entry = function && function->address == stop->pc;

	for (size_t i = walker->frame_count - 1; i-- > 0;) {
		const struct frame *frame = &walker->frames[i];

		if (is_entry &&
		    (frame->return_address != top->return_address || frame->return_sp != top->return_sp))
			return false;
		if (frame->function == function && stop->sp <= frame->entry_sp) {
			walker->frame_count = i + 1;
			walker->tree.nodes.items[frame->node].calls += is_entry && i;
			return true;
		}
	}
	return false;
}

/* False unless the stop is the return of the top frame. */
static bool pop(struct cyc_walker *walker, const struct cyc_stop *stop)
{
	const size_t frames_before = walker->frame_count;

	while (walker->frame_count > 1 && top_of(walker)->return_address == stop->pc &&
	       top_of(walker)->return_sp == stop->sp)
		walker->frame_count--;
	return walker->frame_count < frames_before;
}

/* Brings the frames up to date. */
static void follow(struct cyc_walker *walker, const struct cyc_stop *stop)
{
	struct cyc_code *code = &walker->walks->code;
	const struct cyc_function *function = cyc_code_at(code, stop->pc).function;
	const struct cyc_instruction previous = cyc_code_at(code, walker->last.pc).instruction;
	const bool has_returned = pop(walker, stop);
	const struct frame *top = top_of(walker);

	if (top->is_opaque || (has_returned && function == top->function))
		return;
	/* A call was the function's last instruction, and what follows is another function. */
	if (has_returned) {
		push(walker, NULL, stop, top->return_address, top->return_sp);
		return;
	}
	if (cyc_stop_exception(stop) != top->exception && previous.kind == CYC_INSTRUCTION_SVC)
		push(walker, NULL, stop, walker->last.pc + previous.size, walker->last.sp);
	else if (cyc_stop_exception(stop) != top->exception)
		lose_track(walker);
	else if (is_call(walker, stop, function))
		push(walker, NULL, stop, stop->lr & ~1U, stop->sp);
	else if (function != top->function && !unwind(walker, stop, function))
		push(walker, NULL, stop, top->return_address, top->return_sp);
}

/* Folds the innermost function that has taken most of the stops, once they are too many. */
static void limit_stops(struct cyc_walker *walker)
{
	struct cyc_walks *walks = walker->walks;
	size_t index = 0;

	for (size_t i = 0; i < walker->frame_count && !walker->frames[i].is_opaque; i++) {
		const uint64_t stops = walker->stops - walker->frames[i].stops_before;

		if (stops > HEAVY_STOPS && cyc_map_get(&walks->heavy, walker->frames[i].function->address)) {
			fold(walker, i);
			break;
		}
		if (stops > walks->max_stops / 2 && walker->refunds < MAX_REFUNDS)
			index = i;
	}
	if (walker->stops <= walks->max_stops || walker->frames[0].is_opaque)
		return;
	fold(walker, index);
	walker->failed |= !cyc_map_add(&walks->heavy, walker->frames[index].function->address, 1);
	walker->stops = walker->frames[index].stops_before;
	walker->refunds++;
}

static bool is_at_svc(struct cyc_walker *walker)
{
	return cyc_code_at(&walker->walks->code, walker->last.pc).instruction.kind == CYC_INSTRUCTION_SVC;
}

void cyc_walker_take(struct cyc_walker *walker, const struct cyc_stop *stop, struct cyc_span own)
{
	if (walker->failed || (own.cycles == walker->own.cycles && own.resumes == walker->own.resumes))
		return;
	charge(walker, own);
	/* A step over an SVC may end before its handler has begun. */
	if (ICSR_VECTPENDING(stop->icsr) == CYC_EXCEPTION_SVCALL && is_at_svc(walker))
		return;
	follow(walker, stop);
	enter_scope(walker, stop->pc);
	walker->last = *stop;
	walker->stops += !stop->requested;
	limit_stops(walker);
}

struct cyc_edges cyc_walker_plan(struct cyc_walker *walker, const struct cyc_breakpoint_room *room)
{
	const struct frame *top = top_of(walker);
	const struct cyc_edges back = { .addresses = { top->return_address },
					.count = top->return_address != 0 };
	const struct cyc_edges handler = { .addresses = { walker->walks->svc_handler }, .count = 1 };

	if (walker->failed)
		return (struct cyc_edges){ 0 };
	if (!top->is_opaque && is_at_svc(walker) && walker->walks->has_svc_handler &&
	    room->fits(room->context, handler.addresses, 1))
		return handler;
	if (!top->is_opaque)
		return cyc_code_edges(&walker->walks->code, walker->last.pc, deepest_scope(walker, top),
				      top->return_address, room);
	return room->fits(room->context, back.addresses, back.count) ? back
								     : (struct cyc_edges){ .steps = true };
}

struct cyc_edges cyc_walker_plan_ahead(struct cyc_walker *walker, const struct cyc_edges *edges,
				       const struct cyc_breakpoint_room *room)
{
	struct cyc_code *code = &walker->walks->code;
	const struct frame *top = top_of(walker);
	const struct frame *caller = top;
	const struct cyc_edges unknown = { .steps = true };

	if (edges->count != 1 || edges->addresses[0] != top->return_address || walker->frame_count == 1)
		return unknown;
	while (caller > walker->frames && caller->return_address == top->return_address &&
	       caller->return_sp == top->return_sp)
		caller--;
	/* With recursion, a stop at that address need not be this return. */
	if (top->is_opaque || top->function == caller->function || top->exception != caller->exception ||
	    cyc_code_at(code, top->return_address).function != caller->function)
		return unknown;
	return cyc_code_edges(code, top->return_address, deepest_scope(walker, caller),
			      caller->return_address, room);
}

uint32_t cyc_walker_plan_wait(struct cyc_walker *walker)
{
	return walker->failed ? 0 : top_of(walker)->return_address;
}

bool cyc_walker_take_return(struct cyc_walker *walker, const struct cyc_stop *stop)
{
	const uint32_t node = top_of(walker)->node;
	const bool has_returned = pop(walker, stop);

	walker->waiter = has_returned ? node : walker->waiter;
	return has_returned;
}

void cyc_walker_backdate_wait(struct cyc_walker *walker, uint64_t cycles)
{
	if (!walker->stretches.count)
		return;

	struct cyc_span *last = &walker->stretches.items[walker->stretches.count - 1].span;
	const struct cyc_span moved = last->cycles <= cycles ? *last : (struct cyc_span){ .cycles = cycles };

	last->cycles -= moved.cycles;
	last->resumes -= moved.resumes;
	walker->own.cycles -= moved.cycles;
	walker->own.resumes -= moved.resumes;
}

/* For time that is no function's own. */
static uint32_t add_remark(struct cyc_walker *walker, uint32_t parent, const char *name)
{
	return levels_below(walker, parent)
		       ? add_node(walker, parent, (struct cyc_source){ .function = name }, false, true)
		       : parent;
}

static uint32_t add_wait(struct cyc_walker *walker, uint32_t parent, uint32_t waiter)
{
	char name[320];

	snprintf(name, sizeof(name), "[wait in %.256s, and the rest]", walker->tree.nodes.items[waiter].name);
	return add_remark(walker, parent, name);
}

void cyc_walker_end_wait(struct cyc_walker *walker, const struct cyc_stop *stop, struct cyc_span own)
{
	walker->node = add_wait(walker, walker->waiter, walker->waiter);
	charge(walker, own);
	enter_scope(walker, stop->pc);
	walker->last = *stop;
}

static void add_time(struct cyc_walker *walker, uint32_t node, uint64_t cycles)
{
	cyc_tree_add_self(&walker->tree, node, (double)cycles);
	walker->failed |= !cyc_tree_add_segment(&walker->tree, node, cycles);
}

/* Elapsed time has the handlers that were let in between two stops. */
static void add_rest(struct cyc_walker *walker, const struct cyc_walk_end *end)
{
	const uint64_t seen = (uint64_t)walker->tree.nodes.items[0].cycles;

	if (end->cycles > seen)
		add_time(walker,
			 end->was_free ? add_remark(walker, 0, "[interrupts and other tasks]")
			 : end->waited ? add_remark(walker, 0, "[wait]")
				       : 0,
			 end->cycles - seen);
}

bool cyc_walker_finish(struct cyc_walker *walker, const struct cyc_walk_end *end,
		       const struct cyc_overhead *overhead, struct cyc_tree *tree)
{
	const struct frame *top = top_of(walker);

	if (end->is_free && end->waited)
		walker->node = add_wait(walker, top->return_address ? 0 : top->node, top->node);
	else if (end->is_free)
		walker->node = add_remark(walker, 0, "[not followed]");
	charge(walker, end->own);
	if (!end->is_free && top->return_address)
		lose_track(walker);
	for (size_t i = 0; i < walker->stretches.count; i++)
		add_time(walker, walker->stretches.items[i].node,
			 cyc_overhead_subtract(overhead, walker->stretches.items[i].span).best);
	add_rest(walker, end);
	*tree = (struct cyc_tree){ 0 };
	return !walker->failed && !walker->walks->code.failed && cyc_tree_copy(tree, &walker->tree);
}
