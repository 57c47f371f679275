/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/code/instruction.h"

#include "image/code/thumb.h"

#include <string.h>

#define SVC_OPCODE 0xDF
#define BKPT_OPCODE 0xBE

/* ARMv6-M code makes a far jump so, and libgcc calls subroutines of its own. */
static bool is_inner_call(const struct cyc_function *function, const struct cyc_op *op)
{
	return op->kind == CYC_OP_CALL && function && op->target != function->address &&
	       cyc_function_holds(function, op->target);
}

static enum cyc_instruction_kind kind_of(const struct cyc_image *image, const struct cyc_op *op)
{
	uint32_t first_target;

	switch (op->kind) {
	case CYC_OP_PLAIN:
	case CYC_OP_PADDING:
		return op->first >> 8 == SVC_OPCODE ? CYC_INSTRUCTION_SVC : CYC_INSTRUCTION_PLAIN;
	case CYC_OP_TRAP:
		return op->first >> 8 == BKPT_OPCODE ? CYC_INSTRUCTION_PLAIN : CYC_INSTRUCTION_UNKNOWN;
	case CYC_OP_BRANCH:
		return CYC_INSTRUCTION_BRANCH;
	case CYC_OP_CALL:
		return is_inner_call(cyc_image_function_at(image, op->address), op) ? CYC_INSTRUCTION_BRANCH
										    : CYC_INSTRUCTION_CALL;
	case CYC_OP_CALL_REGISTER:
		return CYC_INSTRUCTION_POINTER_CALL;
	case CYC_OP_RETURN:
		return CYC_INSTRUCTION_RETURN;
	case CYC_OP_TABLE:
		return cyc_op_table_target(image, op, 0, &first_target) ? CYC_INSTRUCTION_TABLE
									: CYC_INSTRUCTION_UNKNOWN;
	default:
		return CYC_INSTRUCTION_UNKNOWN;
	}
}

struct cyc_instruction cyc_instruction_at(const struct cyc_image *image, uint32_t address)
{
	struct cyc_op op;

	if (!cyc_op_at(image, address, &op))
		return (struct cyc_instruction){ .kind = CYC_INSTRUCTION_UNKNOWN };

	const enum cyc_instruction_kind kind = kind_of(image, &op);

	return (struct cyc_instruction){ .kind = kind,
					 .size = op.size,
					 .target = op.target,
					 .may_pass = op.conditional || kind == CYC_INSTRUCTION_PLAIN };
}

bool cyc_instruction_table_target(const struct cyc_image *image, uint32_t address, uint32_t index,
				  uint32_t *target)
{
	struct cyc_op op;

	return cyc_op_at(image, address, &op) && cyc_op_table_target(image, &op, index, target);
}

bool cyc_function_returns_elsewhere(const struct cyc_image *image, const struct cyc_function *function)
{
	/* The run-time helpers for a switch on ARMv6-M, for longjmp, and for a C++ exception. */
	static const char *const helpers[] = { "__gnu_thumb1_case_", "switch8", "longjmp",
					       "restore_core_regs", "jumpto" };
	struct cyc_walk walk = { .image = image,
				 .at = function->address,
				 .end = function->address + function->size };

	for (size_t i = 0; i < CYC_COUNT(helpers); i++)
		if (strstr(function->symbol, helpers[i]))
			return true;
	for (struct cyc_op op; cyc_walk_next(&walk, &op);)
		if (is_inner_call(function, &op))
			return true;
	return false;
}
