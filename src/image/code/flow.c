/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/code/flow.h"

#include "image/code/calls.h"
#include "image/code/reach.h"
#include "image/code/thumb.h"

#include <string.h>

struct analysis {
	struct cyc_image *image;
	const struct cyc_function *function;
	struct cyc_flow *flow;
	uint16_t just_popped; /* registers from the stack, with nothing but moves of sp since */
};

static struct cyc_walk walk_of(const struct cyc_image *image, const struct cyc_function *function)
{
	return (struct cyc_walk){ .image = image,
				  .at = function->address,
				  .end = function->address + function->size };
}

static void doubt(struct cyc_flow *flow, uint32_t address)
{
	if (!flow->is_uncertain)
		flow->uncertain = address;
	flow->is_uncertain = true;
}

static void add_exit(struct cyc_flow *flow, const struct cyc_op *op, enum cyc_exit_kind kind)
{
	if (flow->exit_count == CYC_FLOW_MAX_EXITS) {
		doubt(flow, op->address);
		return;
	}
	flow->exits[flow->exit_count++] = (struct cyc_exit){
		.kind = kind,
		.address = op->address,
		.conditional = op->conditional,
		.target = op->target,
		.registers = (uint32_t)__builtin_popcount(op->popped),
	};
}

static void follow_branch(struct analysis *analysis, const struct cyc_op *op)
{
	analysis->flow->entry_is_loop |= op->target == analysis->function->address;
	if (cyc_function_holds(analysis->function, op->target))
		return;

	const struct cyc_function *callee = cyc_image_function_at(analysis->image, op->target);

	add_exit(analysis->flow, op, CYC_EXIT_TAIL_CALL);
	/* From a cold part, or from the middle of a neighbour, control may well come back. */
	if (!callee || callee->address != op->target || strstr(callee->symbol, ".cold"))
		doubt(analysis->flow, op->address);
}

static void follow_table(struct analysis *analysis, const struct cyc_op *op)
{
	uint32_t count = 0, target;

	for (; cyc_op_table_target(analysis->image, op, count, &target); count++) {
		analysis->flow->entry_is_loop |= target == analysis->function->address;
		if (!cyc_function_holds(analysis->function, target))
			doubt(analysis->flow, op->address);
	}
	if (!count)
		doubt(analysis->flow, op->address);
}

/* Capstone gives a second opinion on everything that the encodings call harmless. */
static void check_plain(struct analysis *analysis, const struct cyc_op *op)
{
	struct cyc_op_effects effects = { .touches_frame = true };

	cyc_op_effects(analysis->image, op, &effects);
	if (effects.writes_pc)
		doubt(analysis->flow, op->address);
	analysis->flow->switches_stack |= cyc_op_writes_stack_pointer(op);
	analysis->flow->is_frameless &= !effects.touches_frame;
}

static void analyse_op(struct analysis *analysis, const struct cyc_op *op)
{
	struct cyc_flow *flow = analysis->flow;
	const bool adds_to_sp = (op->first & 0xFF80) == 0xB000;

	switch (op->kind) {
	case CYC_OP_RETURN:
		add_exit(flow, op, CYC_EXIT_RETURN);
		break;
	case CYC_OP_BRANCH:
		follow_branch(analysis, op);
		break;
	case CYC_OP_JUMP_REGISTER:
		/* Armv6-M cannot pop into lr, so a variadic function ends: pop {r3}; add sp, #16; bx r3. */
		add_exit(flow, op,
			 analysis->just_popped >> op->reg & 1 ? CYC_EXIT_RETURN : CYC_EXIT_TAIL_CALL);
		break;
	case CYC_OP_CALL:
		/* A local subroutine's return looks like the function's own. */
		if (cyc_function_holds(analysis->function, op->target) &&
		    op->target != analysis->function->address)
			doubt(flow, op->address);
		flow->is_leaf = false;
		break;
	case CYC_OP_CALL_REGISTER:
		flow->is_leaf = false;
		break;
	case CYC_OP_TABLE:
		follow_table(analysis, op);
		break;
	case CYC_OP_UNKNOWN:
		doubt(flow, op->address);
		break;
	default:
		check_plain(analysis, op);
	}
	if (!adds_to_sp)
		analysis->just_popped = op->kind == CYC_OP_PLAIN && op->size == 2 ? op->popped : 0;
}

int cyc_flow_analyse(struct cyc_image *image, const struct cyc_function *function, struct cyc_flow *flow,
		     struct cyc_error *err)
{
	struct analysis analysis = { .image = image, .function = function, .flow = flow };
	struct cyc_walk walk = walk_of(image, function);
	struct cyc_op op = { .address = function->address };

	*flow = (struct cyc_flow){ .is_leaf = true, .is_frameless = true };
	/* Without mapping symbols a literal pool would be read as instructions. */
	if (!image->mappings.count || !cyc_image_code_at(image, function->address))
		doubt(flow, function->address);
	while (cyc_walk_next(&walk, &op))
		analyse_op(&analysis, &op);
	if (cyc_flow_falls_off(image, function))
		doubt(flow, op.address);
	flow->is_frameless &= flow->is_leaf && !flow->is_uncertain && !flow->switches_stack;
	for (size_t i = 0; i < flow->exit_count; i++) {
		flow->is_leaf &= flow->exits[i].kind == CYC_EXIT_RETURN;
		flow->is_frameless &= !flow->exits[i].registers;
	}
	return cyc_reach_follow(image, function, flow, err);
}
