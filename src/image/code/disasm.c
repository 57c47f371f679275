/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/code/disasm.h"

#include "base/bytes.h"
#include "base/text.h"
#include "image/code/thumb.h"

#include <capstone/capstone.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cyc_disassembler {
	csh handle;
};

void cyc_disassembler_free(struct cyc_disassembler *disassembler)
{
	if (disassembler)
		cs_close(&disassembler->handle);
	free(disassembler);
}

static bool open_disassembler(struct cyc_image *image)
{
	struct cyc_disassembler *disassembler = malloc(sizeof(*disassembler));

	if (!disassembler || cs_open(CS_ARCH_ARM, CS_MODE_THUMB | CS_MODE_MCLASS | CS_MODE_V8,
				     &disassembler->handle) != CS_ERR_OK) {
		free(disassembler);
		return false;
	}
	cs_option(disassembler->handle, CS_OPT_DETAIL, CS_OPT_ON);
	image->disassembler = disassembler;
	return true;
}

/* Disassembles from an address up to and including op. Returns how many there are, the last being op, or 0.
 */
static size_t disassemble(struct cyc_image *image, uint32_t from, const struct cyc_op *op, cs_insn **list)
{
	const uint32_t size = op->address + op->size - from;
	const uint8_t *bytes = cyc_image_bytes(image, from, size);
	/* Capstone 4 reads clrm as ldm, and bxaut as a multiplication. */
	const bool is_misread =
		op->first == 0xE89F || ((op->first & 0xFFF0) == 0xFB50 && op->kind != CYC_OP_PLAIN);

	if (!bytes || is_misread || (!image->disassembler && !open_disassembler(image)))
		return 0;

	const size_t count = cs_disasm(image->disassembler->handle, bytes, size, from, 0, list);

	if (count && (*list)[count - 1].address != op->address) {
		cs_free(*list, count);
		return 0;
	}
	return count;
}

bool cyc_op_effects(struct cyc_image *image, const struct cyc_op *op, struct cyc_op_effects *effects)
{
	cs_insn *insn;

	if (!disassemble(image, op->address, op, &insn))
		return false;

	const cs_arm *arm = &insn->detail->arm;

	*effects = (struct cyc_op_effects){
		.writes_pc = cs_insn_group(image->disassembler->handle, insn, CS_GRP_JUMP),
		.touches_frame = strstr(insn->mnemonic, "push") || strstr(insn->mnemonic, "pop"),
	};
	for (uint8_t i = 0; i < arm->op_count; i++) {
		const cs_arm_op *operand = &arm->operands[i];
		const int reg = operand->type == ARM_OP_REG   ? operand->reg
				: operand->type == ARM_OP_MEM ? (int)operand->mem.base
							      : ARM_REG_INVALID;

		effects->writes_pc |=
			reg == ARM_REG_PC && operand->type == ARM_OP_REG && operand->access & CS_AC_WRITE;
		effects->touches_frame |= reg == ARM_REG_SP || reg == ARM_REG_LR;
	}
	cs_free(insn, 1);
	return true;
}

static void describe_code(struct cyc_image *image, const struct cyc_op *op, char *text, size_t size)
{
	cs_insn *list;
	/* From the start of its IT block, which gives the instruction its condition. */
	const size_t count = disassemble(image, cyc_op_block_start(image, op->address), op, &list);

	if (!count) {
		if (op->size == 4)
			snprintf(text, size, ".inst.w 0x%04x%04x", op->first, op->second);
		else
			snprintf(text, size, ".inst.n 0x%04x", op->first);
		return;
	}

	const cs_insn *insn = &list[count - 1];
	const bool has_target = op->kind == CYC_OP_BRANCH || op->kind == CYC_OP_CALL;
	const struct cyc_function *callee = has_target ? cyc_image_function_at(image, op->target) : NULL;
	const char *hash = has_target ? strstr(insn->op_str, "#0x") : NULL;
	const int before = hash ? (int)(hash - insn->op_str) : 64;
	const int length = snprintf(text, size, "%s%s%.*s%.16s", insn->mnemonic, *insn->op_str ? " " : "",
				    before, insn->op_str, hash ? hash + 1 : "");

	if (callee && callee->address == op->target && length > 0 && (size_t)length < size)
		snprintf(text + length, size - (size_t)length, " <%s>", callee->name);
	cyc_text_clean(text);
	cs_free(list, count);
}

bool cyc_disasm_at(struct cyc_image *image, uint32_t address, struct cyc_instruction *instruction)
{
	const uint8_t *bytes = cyc_image_bytes(image, address, 1);
	char *text = instruction->text;
	struct cyc_op op;

	if (!bytes)
		return false;
	instruction->is_data = !cyc_op_at(image, address, &op);
	if (!instruction->is_data) {
		instruction->size = op.size;
		describe_code(image, &op, text, sizeof(instruction->text));
	} else if (address % 4 == 0 && cyc_image_bytes(image, address, 4) &&
		   !cyc_image_code_at(image, address + 2)) {
		instruction->size = 4;
		snprintf(text, sizeof(instruction->text), ".word 0x%08x", cyc_get_le32(bytes));
	} else if (address % 2 == 0 && cyc_image_bytes(image, address, 2)) {
		instruction->size = 2;
		snprintf(text, sizeof(instruction->text), ".short 0x%04x", cyc_get_le16(bytes));
	} else {
		instruction->size = 1;
		snprintf(text, sizeof(instruction->text), ".byte 0x%02x", bytes[0]);
	}
	return true;
}
