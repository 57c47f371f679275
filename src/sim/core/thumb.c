/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/core/thumb.h"

static uint8_t multiple(uint32_t registers)
{
	return (uint8_t)(1 + __builtin_popcount(registers));
}

static uint8_t hint(uint32_t number)
{
	static const uint8_t kinds[] = { SIM_PLAIN, SIM_YIELD, SIM_WFE, SIM_WFI, SIM_SEV };

	return number < sizeof(kinds) ? kinds[number] : SIM_PLAIN;
}

static void decode_narrow(struct sim_instruction *instruction, uint32_t op)
{
	if (op >= 0x4800 && op < 0xa000)
		instruction->cycles = 2;
	else if ((op & 0xf600) == 0xb400) /* PUSH, POP */
		instruction->cycles = multiple(op & 0x1ff);
	else if ((op & 0xf000) == 0xc000) /* STM, LDM */
		instruction->cycles = multiple(op & 0xff);
	else if ((op & 0xff80) == 0x4780)
		instruction->kind = SIM_CALL;
	else if ((op & 0xff00) == 0xbf00)
		instruction->kind = op & 0xf ? SIM_IT : hint(op >> 4 & 0xf);
	else if ((op & 0xffe8) == 0xb660)
		instruction->kind = SIM_CPS;
	else if ((op & 0xff00) == 0xdf00)
		instruction->kind = SIM_SVC;
	else if ((op & 0xff00) == 0xbe00)
		instruction->kind = SIM_BKPT;
}

static uint8_t fpu_cycles(uint32_t first, uint32_t second)
{
	bool divides = (first & 0xffb0) == 0xee80 && !(second & 0x50);
	bool roots = (first & 0xffbf) == 0xeeb1 && (second & 0xd0) == 0xc0;

	if (divides || roots)
		return 14;
	if ((first & 0xff00) == 0xee00)
		return 1;
	if ((first & 0xff20) == 0xed00 || (first & 0xffe0) == 0xec40) /* VLDR, VSTR, a VMOV of two words */
		return 2;
	return (uint8_t)(1 + (second & 0x3f));
}

static void decode_wide(struct sim_instruction *instruction, uint32_t first, uint32_t second)
{
	if ((first & 0xfe40) == 0xe800) { /* STM, LDM */
		instruction->cycles = multiple(second);
	} else if ((first & 0xfe40) == 0xe840) { /* STRD and LDRD; exclusives and table branches */
		instruction->cycles = first & 0x120 ? 3 : 2;
	} else if ((first & 0xfe00) == 0xf800) {
		instruction->cycles = 2;
	} else if ((first & 0xffd0) == 0xfb90) { /* SDIV, UDIV */
		instruction->cycles = 7;
	} else if ((first & 0xec00) == 0xec00 && (second & 0x0e00) == 0x0a00) {
		instruction->uses_fpu = true;
		instruction->cycles = first & 0x1000 ? 1 : fpu_cycles(first, second);
	} else if ((first & 0xf800) == 0xf000 && (second & 0xd000) == 0xd000) {
		instruction->kind = SIM_CALL;
	} else if ((second & 0xd000) == 0x8000) {
		if (first == 0xf3ef)
			instruction->kind = SIM_MRS;
		else if ((first & 0xfff0) == 0xf380 && (second & 0xff) >= 8) /* Unicorn keeps the flags */
			instruction->kind = SIM_MSR;
		else if (first == 0xf3af)
			instruction->kind = hint(second & 0x7ff);
	}
}

void sim_thumb_decode(struct sim_instruction *instruction, uint32_t bits)
{
	uint32_t first = bits & 0xffff;

	*instruction = (struct sim_instruction){ .bits = bits, .size = first >= 0xe800 ? 4 : 2, .cycles = 1 };
	if (instruction->size == 2)
		decode_narrow(instruction, first);
	else
		decode_wide(instruction, first, bits >> 16);
}
