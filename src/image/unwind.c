/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/unwind.h"

#include "base/bytes.h"
#include "image/code/flow.h"
#include "image/code/thumb.h"
#include "image/debug.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#define XPSR_EXCEPTION 0x1FFu
#define XPSR_PADDED (1u << 9)
#define XPSR_THUMB (1u << 24)

#define EXC_RETURN_PREFIX 0xFFFFFF80u
#define EXC_RETURN_SECURE_HANDLER (1u << 0)
#define EXC_RETURN_RESERVED (1u << 1)
#define EXC_RETURN_PSP (1u << 2)
#define EXC_RETURN_NO_FP (1u << 4)
#define EXC_RETURN_NO_CALLEE_REGISTERS (1u << 5)
#define EXC_RETURN_SECURE_STACK (1u << 6)

#define BASIC_FRAME_BYTES 32u
#define FP_FRAME_BYTES 104u
#define CALLEE_SAVED 0x0FF0u    /* r4 to r11 */
#define IMAGINED_SP 0x20001000u /* any address serves */

/* The registers of one frame. */
struct state {
	uint32_t r[16];
	uint32_t known; /* a bit for each */
	bool in_handler;
	bool is_exact; /* the PC is an instruction about to run, not a return address */
};

static bool is_known(const struct state *state, Dwarf_Word reg)
{
	return reg < 16 && state->known >> reg & 1;
}

static bool read_word(const struct cyc_machine *machine, uint32_t address, uint32_t *value)
{
	return address % 4 == 0 && machine->read(machine->context, address, value);
}

/* libdw would find a dropped function's entry at address 0 in place of real code's. It skips empty ones. */
static void empty_dropped_entries(struct cyc_image *image, const struct cyc_elf_file *elf, Elf_Data *data)
{
	const struct cyc_function *real = cyc_debug_function_at_zero(image, elf);
	uint8_t *bytes = data->d_buf, *kept = NULL;

	/* An entry is its length, its CIE (all ones in a CIE), its address and its size. */
	for (uint64_t at = 0; at + 16 <= data->d_size; at += 4 + (uint64_t)cyc_get_le32(bytes + at)) {
		uint8_t *size = bytes + at + 12;

		if (cyc_get_le32(bytes + at) < 12 || cyc_get_le32(bytes + at + 4) == UINT32_MAX ||
		    cyc_get_le32(bytes + at + 8) != 0)
			continue;
		if (!real || cyc_get_le32(size) != real->size) {
			cyc_put_le32(size, 0);
		} else if (!kept) {
			kept = size;
		} else {
			cyc_put_le32(kept, 0);
			cyc_put_le32(size, 0);
		}
	}
}

static Dwarf_Frame *find_rules(struct cyc_image *image, uint32_t address)
{
	struct cyc_debug *debug = cyc_debug_open(image);
	const struct cyc_section *section = cyc_image_section_at(image, address);
	struct cyc_debug_file *file = debug && section ? &debug->files[section->elf - image->elves] : NULL;
	Dwarf_Frame *rules;

	if (file && file->dwarf && !file->frames_read) {
		Elf_Data *data = cyc_debug_section(file, "frame");

		file->frames_read = true;
		if (data) {
			empty_dropped_entries(image, file->source, data);
			file->frames = dwarf_getcfi(file->dwarf);
		}
	}
	if (!file || !file->frames ||
	    dwarf_cfi_addrframe(file->frames, cyc_image_to_link_time(image, address), &rules))
		return NULL;
	return rules;
}

/* The caller's value of a register. Compilers for Arm use no other rules than these. */
static bool recover(Dwarf_Frame *rules, const struct cyc_machine *machine, const struct state *state,
		    uint32_t cfa, int reg, uint32_t *value)
{
	Dwarf_Op room[3], *operations;
	size_t count;

	if (dwarf_frame_register(rules, reg, room, &operations, &count))
		return false;
	if (count == 0 || (count == 1 && operations[0].atom == DW_OP_regx)) {
		const Dwarf_Word source = count ? operations[0].number : (Dwarf_Word)reg;
		/* libdw's defaults call r9 undefined. Only for lr does that mean the end of the stack. */
		const bool is_undefined = count == 0 && operations && reg == CYC_LR;

		if (is_undefined || !is_known(state, source))
			return false;
		*value = state->r[source];
		return true;
	}
	if (operations[0].atom != DW_OP_call_frame_cfa || count > 2 ||
	    (count == 2 && operations[1].atom != DW_OP_plus_uconst))
		return false;
	return read_word(machine, cfa + (count == 2 ? (uint32_t)operations[1].number : 0), value);
}

/* Each step_ function leaves the caller's registers in state, with the raw return address in the PC. */
static bool step_by_rules(Dwarf_Frame *rules, const struct cyc_machine *machine, struct state *state)
{
	struct state caller = { .known = 1u << CYC_SP, .in_handler = state->in_handler };
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_frame_cfa(rules, &operations, &count) || count != 1 || operations[0].atom != DW_OP_bregx ||
	    !is_known(state, operations[0].number))
		return false;

	const uint32_t cfa = state->r[operations[0].number] + (uint32_t)operations[0].number2;

	if (cfa < state->r[CYC_SP] || !recover(rules, machine, state, cfa, CYC_LR, &caller.r[CYC_PC]))
		return false;
	for (int reg = 4; reg <= 11; reg++)
		caller.known |= (uint32_t)recover(rules, machine, state, cfa, reg, &caller.r[reg]) << reg;
	caller.r[CYC_SP] = cfa;
	*state = caller;
	return true;
}

/* As if by "pop {registers}", and by "bx lr" unless the PC is among them. */
static bool step_by_pop(const struct cyc_machine *machine, struct state *state, uint16_t registers)
{
	state->r[CYC_PC] = state->r[CYC_LR];
	for (int reg = 0; reg < 16; reg++) {
		if (!(registers >> reg & 1))
			continue;
		if (!read_word(machine, state->r[CYC_SP], &state->r[reg]))
			return false;
		state->known |= 1u << reg;
		state->r[CYC_SP] += 4;
	}
	state->known &= CALLEE_SAVED | 1u << CYC_SP;
	return true;
}

static bool is_frameless(struct cyc_image *image, const struct cyc_function *function)
{
	struct cyc_error ignored;
	struct cyc_flow flow;

	return !cyc_flow_analyse(image, function, &flow, &ignored) && flow.is_frameless;
}

static bool is_tail_call(const struct cyc_image *image, const struct cyc_op *op)
{
	const struct cyc_function *callee = cyc_image_function_at(image, op->target);

	return op->kind == CYC_OP_BRANCH && callee && callee->address == op->target &&
	       !image->functions.items[callee->index].outer && !strstr(callee->symbol, ".cold");
}

/* clang, and GCC for Armv6-M, do not describe epilogues. So when only moves of sp and pops lie between
 * here and an exit, those are carried out instead. Returns false, with state unchanged, anywhere else. */
static bool step_through_epilogue(const struct cyc_image *image, const struct cyc_machine *machine,
				  struct state *state)
{
	struct state next = *state;
	struct cyc_op op;

	for (uint32_t at = state->r[CYC_PC]; cyc_op_at(image, at, &op) && !op.conditional; at += op.size) {
		const uint32_t lr = next.r[CYC_LR];

		if ((op.first & 0xFF80) == 0xB000) { /* add sp, #n */
			next.r[CYC_SP] += (op.first & 0x7Fu) * 4;
			continue;
		}
		if (op.kind == CYC_OP_PLAIN && op.popped) {
			if (!step_by_pop(machine, &next, op.popped))
				return false;
			continue;
		}
		if (op.kind == CYC_OP_JUMP_REGISTER)
			next.r[CYC_LR] = at != state->r[CYC_PC] && op.reg < 4 ? next.r[op.reg] : lr;
		else if (op.kind != CYC_OP_RETURN && !is_tail_call(image, &op))
			return false;
		/* ldr pc, [sp], #n may drop more than the word that it loads. */
		if (op.first == 0xF85D)
			return false;
		if (!step_by_pop(machine, &next, op.popped))
			return false;
		*state = next;
		return true;
	}
	return false;
}

static bool step(struct cyc_image *image, const struct cyc_machine *machine, struct state *state)
{
	const uint32_t pc = state->r[CYC_PC], inside = pc - !state->is_exact;
	const struct cyc_function *function = cyc_image_function_at(image, inside);

	if (!function)
		return false;
	if (state->is_exact && step_through_epilogue(image, machine, state))
		return true;

	Dwarf_Frame *rules = find_rules(image, inside);

	if (!rules)
		return state->is_exact && (pc == function->address || is_frameless(image, function)) &&
		       step_by_pop(machine, state, 0);

	const bool ok = step_by_rules(rules, machine, state);

	free(rules);
	return ok;
}

/* With EXC_RETURN in the PC, takes the interrupted code's registers off its stack. */
static bool leave_exception(const struct cyc_machine *machine, struct state *state)
{
	static const int stacked[] = { 0, 1, 2, 3, 12, CYC_LR, CYC_PC };
	const uint32_t code = state->r[CYC_PC];
	const uint32_t frame = code & EXC_RETURN_PSP ? machine->psp : state->r[CYC_SP];
	uint32_t xpsr;

	/* The stack pointers of the other security state are not at hand. */
	if (!state->in_handler || code & EXC_RETURN_RESERVED || !(code & EXC_RETURN_NO_CALLEE_REGISTERS) ||
	    !(code & EXC_RETURN_SECURE_STACK) != !(code & EXC_RETURN_SECURE_HANDLER))
		return false;
	for (uint32_t i = 0; i < CYC_COUNT(stacked); i++) {
		if (!read_word(machine, frame + 4 * i, &state->r[stacked[i]]))
			return false;
		state->known |= 1u << stacked[i];
	}
	if (!read_word(machine, frame + 28, &xpsr) || !(xpsr & XPSR_THUMB) || state->r[CYC_PC] % 2)
		return false;
	state->r[CYC_SP] = frame + (code & EXC_RETURN_NO_FP ? BASIC_FRAME_BYTES : FP_FRAME_BYTES) +
			   (xpsr & XPSR_PADDED ? 4 : 0);
	state->in_handler = xpsr & XPSR_EXCEPTION;
	state->is_exact = true;
	return true;
}

/* A return address follows a call; anything else is a stale word or a wrong rule. */
static bool accept_return(const struct cyc_image *image, struct state *state)
{
	const uint32_t address = state->r[CYC_PC] - 1;
	struct cyc_op op;

	state->r[CYC_PC] = address;
	state->is_exact = false;
	return (cyc_op_at(image, address - 4, &op) && op.kind == CYC_OP_CALL) ||
	       (cyc_op_at(image, address - 2, &op) && op.kind == CYC_OP_CALL_REGISTER);
}

size_t cyc_unwind(struct cyc_image *image, const struct cyc_machine *machine, struct cyc_frame *frames,
		  size_t capacity)
{
	struct state state = { .known = 0xFFFF,
			       .in_handler = machine->xpsr & XPSR_EXCEPTION,
			       .is_exact = true };
	size_t count = 0;

	memcpy(state.r, machine->r, sizeof(state.r));
	state.r[CYC_PC] &= ~1u;
	while (count < capacity) {
		frames[count] =
			(struct cyc_frame){ state.r[CYC_PC], state.r[CYC_SP], count > 0 && state.is_exact };
		if (++count == capacity || !image || !step(image, machine, &state))
			break;
		if (!(state.r[CYC_PC] >= EXC_RETURN_PREFIX ? leave_exception(machine, &state)
							   : accept_return(image, &state)))
			break;
	}
	return count;
}

static bool read_imagined(void *context, uint32_t address, uint32_t *value)
{
	(void)context;
	(void)address;
	*value = 0;
	return true;
}

bool cyc_unwind_frame_size(struct cyc_image *image, uint32_t address, uint32_t *size)
{
	/* A frame that hangs on another register stays unknown. */
	struct state state = { .r = { [CYC_SP] = IMAGINED_SP, [CYC_PC] = address },
			       .known = 1u << CYC_SP | 1u << CYC_LR,
			       .is_exact = true };
	const bool knows = step(image, &(struct cyc_machine){ .read = read_imagined }, &state);

	*size = knows ? state.r[CYC_SP] - IMAGINED_SP : 0;
	return knows;
}
