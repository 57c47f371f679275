/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What Thumb instructions do to the flow of control. Private to this folder.
 *
 * Branches are told by their encodings (Armv8-M Architecture Reference Manual, C2.2 and C2.3), because
 * Capstone 4 fails on or misreads those that Armv8-M added, and is too slow for a whole image. */
#ifndef CYC_IMAGE_CODE_THUMB_H
#define CYC_IMAGE_CODE_THUMB_H

#include "image/internal.h"

#define CYC_SP 13
#define CYC_LR 14
#define CYC_PC 15

enum cyc_op_kind {
	CYC_OP_PLAIN,
	CYC_OP_PADDING,       /* nop, or zeros */
	CYC_OP_TRAP,          /* udf or bkpt */
	CYC_OP_BRANCH,        /* to target */
	CYC_OP_CALL,          /* of target */
	CYC_OP_CALL_REGISTER, /* blx */
	CYC_OP_JUMP_REGISTER, /* bx, but not to lr */
	CYC_OP_RETURN,
	CYC_OP_TABLE,   /* a branch through a table that follows it */
	CYC_OP_UNKNOWN, /* writes the PC in some other way, or is cut off */
};

struct cyc_op {
	uint32_t address;
	uint32_t size;
	uint16_t first, second; /* its halfwords */
	enum cyc_op_kind kind;
	bool conditional;
	uint32_t target;
	uint16_t popped;    /* a bit for each register that it loads from the stack */
	uint8_t reg;        /* of CYC_OP_JUMP_REGISTER */
	uint8_t entry_size; /* of CYC_OP_TABLE, in bytes */
};

/* Steps through the instructions between two addresses, over any data. Start with the first three. */
struct cyc_walk {
	const struct cyc_image *image;
	uint32_t at, end;
	uint32_t run_end;     /* of the code that at lies in */
	const uint8_t *bytes; /* at at */
	int it_left;          /* instructions of the open IT block */
};

bool cyc_walk_next(struct cyc_walk *walk, struct cyc_op *op);

/* The instruction at an address; false unless one starts there. */
bool cyc_op_at(const struct cyc_image *image, uint32_t address, struct cyc_op *op);

/* The address of the IT instruction that governs the one at address, else address. */
uint32_t cyc_op_block_start(const struct cyc_image *image, uint32_t address);

/* Where entry index of a CYC_OP_TABLE leads; false past its last. */
bool cyc_op_table_target(const struct cyc_image *image, const struct cyc_op *op, uint32_t index,
			 uint32_t *target);

/* Whether the next instruction can run after this one without a branch to it. */
bool cyc_op_goes_on(const struct cyc_op *op);

/* msr to MSP or PSP, of either security state. */
static inline bool cyc_op_writes_stack_pointer(const struct cyc_op *op)
{
	return (op->first & 0xFFF0) == 0xF380 && (op->second & 0xD07E) == 0x8008;
}

/* disasm.c: Capstone's view of an instruction. False if it does not know it. */
struct cyc_op_effects {
	bool writes_pc;
	bool touches_frame; /* names sp or lr, pushes or pops */
};

bool cyc_op_effects(struct cyc_image *image, const struct cyc_op *op, struct cyc_op_effects *effects);

#endif
