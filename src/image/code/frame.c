/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Encodings are those of the Armv7-M manual, A7.7; cycles are those of the Cortex-M4 manual, 3.3. */
#include "image/code/frame.h"

#include "base/bytes.h"
#include "image/code/calls.h"
#include "image/code/thumb.h"

/* Instructions on a path before the push or after a pop, and on all such paths together. */
#define LONGEST_PATH 40
#define MAX_STEPS 4000
#define MAX_CALLER_DEPTH 4
#define MAX_CLUE_STEPS 200
#define LONGEST_BRIEF_BYTES 400
#define SMALLEST_STACK 256
/* A taken branch refills the pipeline in 1 to 3 cycles. */
#define REFILL ((struct cyc_cost){ 1, 3 })

static uint32_t count_bits(uint32_t bits)
{
	return (uint32_t)__builtin_popcount(bits);
}

static uint32_t pushed_by(const struct cyc_op *op)
{
	if ((op->first & 0xFE00) == 0xB400)
		return (op->first & 0xFFU) | (op->first & 0x100U) << 6;
	if (op->first == 0xF84D && (op->second & 0xFFF) == 0xD04)
		return 1U << (op->second >> 12);
	return op->first == 0xE92D ? op->second : 0;
}

static uint32_t popped_by(const struct cyc_op *op)
{
	return op->first == 0xF85D && (op->second & 0xFFF) == 0xB04 ? 1U << (op->second >> 12) : op->popped;
}

/* By how many bytes an instruction of a prologue lowers SP. */
static uint32_t lowers_sp_by(const struct cyc_op *op)
{
	const uint32_t imm12 = (op->first & 0x400U) << 1 | (op->second & 0x7000U) >> 4 | (op->second & 0xFFU);
	const bool writes_sp = (op->second & 0x8F00) == 0x0D00;

	if ((op->first & 0xFF80) == 0xB080)
		return (op->first & 0x7FU) * 4;
	if ((op->first & 0xFFBF) == 0xED2D)
		return (op->second & 0xFFU) * 4;
	if ((op->first & 0xFBFF) == 0xF2AD && writes_sp)
		return imm12;
	if ((op->first & 0xFBEF) == 0xF1AD && writes_sp)
		return imm12 < 0x400 ? imm12 & 0xFF : (0x80 | (imm12 & 0x7F)) << (32 - (imm12 >> 7));
	return 4 * count_bits(pushed_by(op));
}

static struct cyc_cost plus(struct cyc_cost a, struct cyc_cost b)
{
	return (struct cyc_cost){ a.least + b.least, a.most + b.most };
}

static struct cyc_cost cost_of(const struct cyc_op *op)
{
	const uint32_t first = op->first;
	uint32_t words = count_bits(pushed_by(op) | popped_by(op));

	if ((first & 0xF000) == 0xC000 || (first & 0xFE40) == 0xE800)
		words = count_bits(op->size == 2 ? first & 0xFF : op->second);
	if (words)
		return (struct cyc_cost){ op->conditional ? 1 : words, 1 + words };
	if ((first & 0xFF00) == 0xBF00) /* IT can be folded */
		return (struct cyc_cost){ 0, 1 };
	if ((first >= 0x4800 && first < 0xA000) || (first & 0xFE00) == 0xF800)
		return (struct cyc_cost){ 1, 2 };
	if ((first & 0xFE40) == 0xE840) /* two words */
		return (struct cyc_cost){ 1, 3 };
	if ((first & 0xFF80) == 0xFB80) /* long multiplication, and division */
		return (struct cyc_cost){ 1, (first & 0x50) == 0x10 ? 12 : 7 };
	if ((first & 0xEC00) == 0xEC00) /* the first of the FPU's in a handler saves its registers */
		return (struct cyc_cost){ 1, 34 };
	return (struct cyc_cost){ 1, (first & 0xFF00) == 0xFB00 || (first & 0xFF80) == 0xF380 ? 2 : 1 };
}

/* All paths from one instruction to another, or to a return. */
struct paths {
	const struct cyc_image *image;
	const struct cyc_function *function;
	uint32_t goal; /* 0 for any return */
	struct cyc_cost cost;
	size_t found;
	size_t strays;   /* paths that end otherwise, or are too long */
	bool is_unknown; /* the goal may lie at the end of one of those */
	size_t steps;
};

/* Whether any instruction that can follow this one leads to the goal. Branches that go back never do. */
static bool may_lead_to_goal(const struct paths *paths, uint32_t address)
{
	struct cyc_walk walk = { .image = paths->image,
				 .at = address,
				 .end = paths->function->address + paths->function->size };
	uint32_t furthest = address;

	for (struct cyc_op op; cyc_walk_next(&walk, &op);) {
		if (op.address == paths->goal || op.kind == CYC_OP_TABLE ||
		    (op.kind == CYC_OP_BRANCH && op.target >= paths->function->address &&
		     op.target <= paths->goal))
			return true;
		if (op.kind == CYC_OP_BRANCH && cyc_function_holds(paths->function, op.target))
			furthest = CYC_MAX(furthest, op.target);
		if (!cyc_op_goes_on(&op) && op.address >= furthest)
			break;
	}
	return false;
}

static void arrive(struct paths *paths, struct cyc_cost cost)
{
	paths->cost.least = paths->found++ ? CYC_MIN(paths->cost.least, cost.least) : cost.least;
	paths->cost.most = CYC_MAX(paths->cost.most, cost.most);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most LONGEST_PATH deep. */
static void follow(struct paths *paths, uint32_t address, struct cyc_cost cost, int length)
{
	struct cyc_op op;

	if (address == paths->goal) {
		arrive(paths, cost);
		return;
	}
	if (!cyc_function_holds(paths->function, address)) {
		paths->strays++;
		return;
	}
	if (!cyc_op_at(paths->image, address, &op) || length == LONGEST_PATH || ++paths->steps > MAX_STEPS ||
	    (op.kind > CYC_OP_BRANCH && op.kind != CYC_OP_RETURN && op.kind != CYC_OP_JUMP_REGISTER)) {
		paths->strays++;
		paths->is_unknown |= !paths->goal || may_lead_to_goal(paths, address);
		return;
	}
	cost = plus(cost, cost_of(&op));
	if (op.kind == CYC_OP_BRANCH)
		follow(paths, op.target, plus(cost, REFILL), length + 1);
	else if (op.kind == CYC_OP_RETURN && !paths->goal)
		arrive(paths, plus(cost, REFILL));
	else if (op.kind == CYC_OP_RETURN || op.kind == CYC_OP_JUMP_REGISTER)
		paths->strays++;
	/* A pop is seen only if its condition holds. */
	if (cyc_op_goes_on(&op) && (length || op.kind != CYC_OP_RETURN))
		follow(paths, address + op.size, cost, length + 1);
}

/* In bytes below SP at the entry. */
struct prologue {
	struct cyc_op push; /* that of LR, else the first; its address is 0 if there is none */
	uint32_t lowest;    /* its lowest word */
	uint32_t lr;        /* the saved LR, or 0 */
	uint32_t size;      /* SP in the body */
};

static struct prologue read_prologue(const struct cyc_image *image, const struct cyc_function *function)
{
	struct cyc_walk walk = { .image = image,
				 .at = function->address,
				 .end = function->address + function->size };
	struct prologue prologue = { 0 };

	for (struct cyc_op op; cyc_walk_next(&walk, &op);) {
		const bool saves_lr = pushed_by(&op) >> CYC_LR & 1;

		if (prologue.push.address &&
		    (op.kind == CYC_OP_CALL || op.kind == CYC_OP_CALL_REGISTER || popped_by(&op)))
			break;
		if (saves_lr && !prologue.lr)
			prologue.lr = prologue.size + 4;
		prologue.size += lowers_sp_by(&op);
		if (saves_lr || (pushed_by(&op) && !prologue.push.address)) {
			prologue.push = op;
			prologue.lowest = prologue.size;
		}
	}
	return prologue;
}

struct clue_search {
	struct cyc_image *image;
	const struct cyc_roots *roots;
	struct cyc_frame_layout *layout;
	size_t steps;
};

static void add_clue(struct cyc_frame_layout *layout, struct cyc_frame_clue clue)
{
	for (size_t i = 0; i < layout->clue_count; i++)
		if (layout->clues[i].kind == clue.kind && layout->clues[i].value == clue.value &&
		    layout->clues[i].distance == clue.distance)
			return;
	if (layout->clue_count < CYC_FRAME_MAX_CLUES)
		layout->clues[layout->clue_count++] = clue;
}

/* Later calls overwrite a function's own saved LR, so those of its callers are clues too. lowest and lr count
 * from SP at this function's entry.
 * NOLINTNEXTLINE(misc-no-recursion): at most MAX_CALLER_DEPTH deep. */
static void add_clues(struct clue_search *search, const struct cyc_function *function, uint32_t lowest,
		      uint32_t lr, int depth)
{
	const struct cyc_call_graph *graph = search->image->call_graph;

	if (depth > MAX_CALLER_DEPTH || ++search->steps > MAX_CLUE_STEPS)
		return;
	if (lr && cyc_roots_have_handler(search->roots, function->address))
		add_clue(search->layout, (struct cyc_frame_clue){ CYC_CLUE_EXC_RETURN, 0, lowest - lr });
	else if (lr && cyc_call_graph_is_taken(search->image, function))
		add_clue(search->layout, (struct cyc_frame_clue){ CYC_CLUE_INDIRECT, 0, lowest - lr });
	/* The nearest clues first, in case they do not all fit. */
	for (size_t i = 0; lr && i < graph->edges.count; i++) {
		const struct cyc_edge *edge = &graph->edges.items[i];

		if (edge->kind == CYC_EDGE_CALL && edge->target == function->address)
			add_clue(search->layout, (struct cyc_frame_clue){ CYC_CLUE_RETURN_ADDRESS,
									  edge->address + 5, lowest - lr });
	}
	for (size_t i = 0; i < graph->edges.count; i++) {
		const struct cyc_edge *edge = &graph->edges.items[i];
		const struct cyc_function *caller =
			edge->kind <= CYC_EDGE_BRANCH && edge->target == function->address
				? cyc_image_function_at(search->image, edge->address)
				: NULL;

		if (!caller || caller == function)
			continue;

		const struct prologue prologue = read_prologue(search->image, caller);

		if (edge->kind == CYC_EDGE_BRANCH)
			add_clues(search, caller, lowest, lr, depth + 1);
		else
			add_clues(search, caller, lowest + prologue.size, prologue.lr, depth + 1);
	}
}

static int find_pops(const struct cyc_image *image, const struct cyc_function *function,
		     struct cyc_frame_layout *layout, struct cyc_error *err)
{
	struct cyc_walk walk = { .image = image,
				 .at = function->address,
				 .end = function->address + function->size };
	const char *why_not = "it never pops what it pushes in one instruction";

	for (struct cyc_op op; cyc_walk_next(&walk, &op);) {
		struct paths paths = { .image = image, .function = function };

		if (count_bits(popped_by(&op)) != layout->registers)
			continue;
		follow(&paths, op.address, (struct cyc_cost){ 0 }, 0);
		if (paths.strays || !paths.found || layout->pop_count == CYC_FRAME_MAX_POPS) {
			layout->has_other_ways = true;
			why_not = "it releases its stack frame before its end, as for a tail call";
		} else {
			layout->pops[layout->pop_count++] = (struct cyc_frame_pop){ op.address, paths.cost };
		}
	}
	return layout->pop_count ? 0 : cyc_fail(err, CYC_UNSUPPORTED, "%s", why_not);
}

int cyc_frame_layout_find(struct cyc_image *image, const struct cyc_function *function,
			  const struct cyc_roots *roots, struct cyc_frame_layout *layout,
			  struct cyc_error *err)
{
	const struct prologue prologue = read_prologue(image, function);
	struct paths paths = { .image = image, .function = function, .goal = prologue.push.address };

	if (!cyc_call_graph_of(image))
		return cyc_fail_memory(err);
	if (!prologue.push.address)
		return cyc_fail(err, CYC_UNSUPPORTED, "it has no stack frame");
	follow(&paths, function->address, (struct cyc_cost){ 0 }, 0);
	if (!paths.found || paths.is_unknown)
		return cyc_fail(err, CYC_UNSUPPORTED, "it makes its stack frame long after its start");
	*layout = (struct cyc_frame_layout){ .push = prologue.push.address,
					     .registers = count_bits(pushed_by(&prologue.push)),
					     .to_push = paths.cost,
					     .has_other_ways = paths.strays };

	const int status = find_pops(image, function, layout, err);

	if (status)
		return status;
	add_clues(&(struct clue_search){ image, roots, layout, 0 }, function, prologue.lowest, prologue.lr,
		  0);
	return layout->clue_count ? 0
				  : cyc_fail(err, CYC_UNSUPPORTED,
					     "no return address on the stack would show where its frame is");
}

bool cyc_frame_clue_fits(const struct cyc_image *image, const struct cyc_frame_clue *clue, uint32_t word)
{
	if (clue->kind == CYC_CLUE_RETURN_ADDRESS)
		return word == clue->value;
	if (clue->kind == CYC_CLUE_EXC_RETURN)
		return (word & 0xFFFFFFE3) == 0xFFFFFFE1 && (word & 0xC) != 4;

	const uint8_t *before =
		word & 1 && cyc_image_code_at(image, word - 3) ? cyc_image_bytes(image, word - 3, 2) : NULL;

	return before && (cyc_get_le16(before) & 0xFF87) == 0x4780;
}

const struct cyc_function *cyc_frame_nearest_caller(struct cyc_image *image,
						    const struct cyc_function *function,
						    const struct cyc_roots *roots)
{
	const struct cyc_call_graph *graph = cyc_call_graph_of(image);
	struct cyc_frame_layout layout;
	struct cyc_error ignored;

	for (int depth = 0; graph && function && depth < MAX_CALLER_DEPTH; depth++) {
		const struct cyc_function *next = NULL;

		for (size_t i = 0; i < graph->edges.count; i++) {
			const struct cyc_edge *edge = &graph->edges.items[i];
			const struct cyc_function *caller =
				edge->kind <= CYC_EDGE_BRANCH && edge->target == function->address
					? cyc_image_function_at(image, edge->address)
					: NULL;

			if (!caller || caller == function)
				continue;
			if (cyc_roots_have_handler(roots, caller->address) ||
			    !cyc_frame_layout_find(image, caller, roots, &layout, &ignored))
				return caller;
			next = caller;
		}
		function = next;
	}
	return NULL;
}

bool cyc_frame_is_brief(const struct cyc_image *image, const struct cyc_function *function)
{
	struct cyc_walk walk = { .image = image,
				 .at = function->address,
				 .end = function->address + function->size };

	for (struct cyc_op op; cyc_walk_next(&walk, &op);) {
		const bool goes_ahead = op.target > op.address && cyc_function_holds(function, op.target);

		if (op.kind == CYC_OP_BRANCH ? !goes_ahead
					     : op.kind > CYC_OP_BRANCH && op.kind != CYC_OP_RETURN)
			return false;
	}
	return function->size < LONGEST_BRIEF_BYTES;
}

bool cyc_frame_stack_area(const struct cyc_image *image, size_t *index, uint32_t *address, uint32_t *size)
{
	while (*index < image->symbols.count) {
		const struct cyc_symbol *symbol = &image->symbols.items[(*index)++];

		/* What has bytes in the file is constant or initialised, and so no stack. */
		if (symbol->kind == CYC_SYMBOL_DATA && symbol->size >= SMALLEST_STACK &&
		    !cyc_image_section_at(image, symbol->address)) {
			*address = symbol->address;
			*size = symbol->size;
			return true;
		}
	}
	return false;
}
