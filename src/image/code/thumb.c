/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/code/thumb.h"

#include "base/bytes.h"
#include "image/code/disasm.h"
#include "image/code/opcodes.h"

#define MAX_IT_BLOCK_BYTES 14 /* from an IT to the last instruction that it governs */

static int it_length(uint16_t first)
{
	return (first & 0xFF00) == 0xBF00 && first & 0xF ? 4 - __builtin_ctz(first & 0xFu) : 0;
}

static uint32_t sign_extend(uint32_t value, int bits)
{
	const uint32_t sign = 1u << (bits - 1);

	return (value ^ sign) - sign;
}

static void branch(struct cyc_op *op, uint32_t distance, bool conditional)
{
	op->kind = CYC_OP_BRANCH;
	op->target = op->address + 4 + distance;
	op->conditional |= conditional;
}

static void decode_narrow(struct cyc_op *op)
{
	const uint32_t code = op->first;

	if (code == 0xBF00 || code == 0x46C0 || code == 0) {
		op->kind = CYC_OP_PADDING;
	} else if (code >> 8 == 0xDE || code >> 8 == 0xBE) {
		op->kind = CYC_OP_TRAP;
	} else if (code >> 12 == 0xD && code >> 8 != 0xDF) {
		branch(op, sign_extend((code & 0xFF) << 1, 9), true);
	} else if (code >> 11 == 0x1C) {
		branch(op, sign_extend((code & 0x7FF) << 1, 12), false);
	} else if ((code & 0xF500) == 0xB100) { /* cbz, cbnz */
		branch(op, (code >> 3 & 0x40) | (code >> 2 & 0x3E), true);
	} else if ((code & 0xFE00) == 0xBC00) { /* pop */
		op->popped = (uint16_t)((code & 0xFF) | (code & 0x100) << 7);
		op->kind = code & 0x100 ? CYC_OP_RETURN : CYC_OP_PLAIN;
	} else if ((code & 0xFF80) == 0x4780) { /* blx, blxns */
		op->kind = CYC_OP_CALL_REGISTER;
	} else if ((code & 0xFF80) == 0x4700) { /* bx, bxns */
		op->reg = code >> 3 & 0xF;
		op->kind = op->reg == CYC_LR ? CYC_OP_RETURN : CYC_OP_JUMP_REGISTER;
	} else if ((code & 0xFD87) == 0x4487) { /* add pc, or mov pc */
		op->kind = code == 0x46F7 ? CYC_OP_RETURN : CYC_OP_UNKNOWN;
	}
}

static void decode_branch_group(struct cyc_op *op)
{
	const uint32_t first = op->first, second = op->second;
	const uint32_t s = first >> 10 & 1, j1 = second >> 13 & 1, j2 = second >> 11 & 1;
	const uint32_t low = (second & 0x7FF) << 1;

	if (second & 0x1000) { /* b.w, bl */
		const uint32_t high = s << 2 | (j1 ^ s ^ 1) << 1 | (j2 ^ s ^ 1);

		branch(op, sign_extend(high << 22 | (first & 0x3FF) << 12 | low, 25), false);
		op->kind = second & 0x4000 ? CYC_OP_CALL : CYC_OP_BRANCH;
	} else if (second & 0x4000) { /* Armv8.1-M's loops and branch futures */
		const uint32_t distance = (second & 0x7FE) << 1 | j2 << 1;

		if ((first & 0xFF80) != 0xF000 || !(second & 1))
			op->kind = CYC_OP_UNKNOWN;
		else if (!j1 && (first & 0xFFCF) == 0xF00F) /* le, letp */
			branch(op, -distance, first != 0xF02F);
		else if (!j1) /* wls, wlstp */
			branch(op, distance, true);
	} else if ((first & 0x380) != 0x380) {
		branch(op, sign_extend(s << 20 | j2 << 19 | j1 << 18 | (first & 0x3F) << 12 | low, 21), true);
	} else if ((first & 0xFFF0) == 0xF7F0 && second >> 12 == 0xA) {
		op->kind = CYC_OP_TRAP;
	} else if (first == 0xF3AF && second == 0x8000) {
		op->kind = CYC_OP_PADDING;
	}
}

static void decode_load_of_pc(const struct cyc_image *image, struct cyc_op *op)
{
	const uint32_t distance = op->second & 0xFFFu;

	op->kind = CYC_OP_UNKNOWN;
	if ((op->first & 0xF) == CYC_PC) { /* a veneer */
		const uint32_t base = (op->address + 4) & ~3u;
		const uint8_t *word =
			cyc_image_bytes(image, op->first & 0x80 ? base + distance : base - distance, 4);

		if (word) {
			op->kind = CYC_OP_BRANCH;
			op->target = cyc_image_target_from(image, op->address, cyc_get_le32(word) & ~1u);
		}
	} else if (op->first == 0xF85D && (op->second & 0xF00) == 0xB00) { /* ldr pc, [sp], #n */
		op->kind = CYC_OP_RETURN;
		op->popped = 1u << CYC_PC;
	} else if (!(op->first & 0x80) && (op->second & 0xFF0) == 0x020) { /* ldr pc, [rn, rm, lsl #2] */
		op->kind = CYC_OP_TABLE;
		op->entry_size = 4;
	}
}

static void decode_wide(const struct cyc_image *image, struct cyc_op *op)
{
	const uint16_t first = op->first, second = op->second;

	if ((first & 0xF800) == 0xF000 && second & 0x8000) {
		decode_branch_group(op);
	} else if (first == 0xE8BD) { /* pop.w */
		op->popped = second;
		op->kind = second & 0x8000 ? CYC_OP_RETURN : CYC_OP_PLAIN;
	} else if (((first & 0xFFD0) == 0xE890 || (first & 0xFFD0) == 0xE910) && second & 0x8000) {
		op->kind = first == 0xE89F ? CYC_OP_PLAIN /* clrm */ : CYC_OP_UNKNOWN;
	} else if ((first & 0xFFF0) == 0xE8D0 && (second & 0xFFE0) == 0xF000) { /* tbb, tbh */
		op->kind = first == 0xE8DF ? CYC_OP_TABLE : CYC_OP_UNKNOWN;
		op->entry_size = second & 0x10 ? 2 : 1;
	} else if ((first & 0xFF70) == 0xF850 && second >> 12 == CYC_PC) {
		decode_load_of_pc(image, op);
	} else if ((first & 0xFFF0) == 0xFB50 && (second & 0x0FF0) == 0x0F10) { /* bxaut */
		op->kind = (first & 0xF) == CYC_LR ? CYC_OP_RETURN : CYC_OP_UNKNOWN;
	}
}

static bool enter_next_run(struct cyc_walk *walk)
{
	const struct cyc_code_range *range = cyc_image_code_at(walk->image, walk->at);

	if (!range) {
		const size_t next = cyc_count_up_to(&walk->image->code, walk->at);

		if (next == walk->image->code.count)
			return false;
		range = &walk->image->code.items[next];
		walk->at = range->address;
		walk->it_left = 0;
	}
	walk->run_end = range->address + range->size;
	walk->bytes = cyc_image_bytes(walk->image, walk->at, walk->run_end - walk->at);
	return walk->bytes && walk->at % 2 == 0;
}

bool cyc_walk_next(struct cyc_walk *walk, struct cyc_op *op)
{
	if (walk->at >= walk->end || (walk->at >= walk->run_end && !enter_next_run(walk)) ||
	    walk->at >= walk->end)
		return false;
	*op = (struct cyc_op){ .address = walk->at,
			       .size = 2,
			       .first = cyc_get_le16(walk->bytes),
			       .conditional = walk->it_left > 0 };
	if (!cyc_opcode_is_wide(op->first)) {
		decode_narrow(op);
	} else if (walk->run_end - walk->at < 4) {
		op->kind = CYC_OP_UNKNOWN;
	} else {
		op->size = 4;
		op->second = cyc_get_le16(walk->bytes + 2);
		decode_wide(walk->image, op);
	}
	walk->it_left = walk->it_left ? walk->it_left - 1 : it_length(op->first);
	walk->at += op->size;
	walk->bytes += op->size;
	return true;
}

static uint16_t halfword_at(const struct cyc_image *image, uint32_t address)
{
	const uint8_t *bytes = cyc_image_bytes(image, address, 2);

	return bytes ? cyc_get_le16(bytes) : 0;
}

bool cyc_disasm_is_start(const struct cyc_image *image, uint32_t address)
{
	const struct cyc_code_range *range = cyc_image_code_at(image, address);
	const struct cyc_function *function = cyc_image_function_at(image, address);
	uint32_t known = address;

	if (!range || !function || address % 2)
		return false;
	/* An instruction ends after any halfword that cannot start a wide one; from there on all are wide. */
	while (known > CYC_MAX(range->address, function->address) &&
	       cyc_opcode_is_wide(halfword_at(image, known - 2)))
		known -= 2;
	return (address - known) % 4 == 0;
}

uint32_t cyc_op_block_start(const struct cyc_image *image, uint32_t address)
{
	int between = 0;

	for (uint32_t back = 2; back <= CYC_MIN(address, MAX_IT_BLOCK_BYTES); back += 2) {
		if (!cyc_disasm_is_start(image, address - back))
			continue;
		if (it_length(halfword_at(image, address - back)) > between)
			return address - back;
		between++;
	}
	return address;
}

bool cyc_op_at(const struct cyc_image *image, uint32_t address, struct cyc_op *op)
{
	struct cyc_walk walk = { .image = image, .at = address, .end = address + 1 };

	if (!cyc_disasm_is_start(image, address) || !cyc_walk_next(&walk, op))
		return false;
	op->conditional |= cyc_op_block_start(image, address) != address;
	return true;
}

bool cyc_op_table_target(const struct cyc_image *image, const struct cyc_op *op, uint32_t index,
			 uint32_t *target)
{
	const uint32_t after = op->address + 4;
	const uint32_t table = op->entry_size == 4 ? (after + 3) & ~3u : after;
	const uint32_t at = table + index * op->entry_size;
	const struct cyc_function *function = cyc_image_function_at(image, op->address);
	const uint8_t *entry = cyc_image_bytes(image, at, op->entry_size);

	/* The mapping symbols tell where the table ends. */
	if (!entry || cyc_image_code_at(image, at) || cyc_image_function_at(image, at) != function)
		return false;
	if (op->entry_size == 4) {
		*target = cyc_image_target_from(image, op->address, cyc_get_le32(entry) & ~1u);
		/* A literal pool may follow the table without a break. */
		return entry[0] % 2 && (index == 0 || cyc_image_function_at(image, *target) == function);
	}
	*target = after + 2u * (op->entry_size == 2 ? cyc_get_le16(entry) : entry[0]);
	return *target > at; /* else it is the padding after an odd number of bytes */
}

bool cyc_op_goes_on(const struct cyc_op *op)
{
	return op->conditional || op->kind == CYC_OP_PLAIN || op->kind == CYC_OP_PADDING ||
	       op->kind == CYC_OP_CALL || op->kind == CYC_OP_CALL_REGISTER;
}
