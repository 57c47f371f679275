/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The loop's instructions are followed in a straight line, twice, with a symbolic value in each register. The
 * first pass finds what the loop writes, and the second what its ways out depend on. */
#include "image/code/loops.h"

#include "base/bytes.h"
#include "image/code/thumb.h"

#include <capstone/capstone.h>
#include <string.h>

#define MAX_LOOP_BYTES 160
#define MAX_CALLEE_BYTES 96
#define MAX_CALL_DEPTH 2
#define MAX_LEAD_IN_BYTES 256
#define MAX_STORES 32
#define FLAGS 16
#define CALLER_SAVED 0x100fU /* r0 to r3, and r12 */
#define IS_PERIPHERAL(address) ((address) >= 0x40000000U && (address) < 0x60000000U)
#define IS_SYSTEM(address) ((address) >= 0xe0000000U)

enum trait {
	CARRIED = 1,      /* it changes from turn to turn */
	FROM_RAM = 2,     /* it depends on a variable that the loop does not write */
	FROM_POINTER = 4, /* the same, but through a pointer, which may lead to a peripheral */
	FROM_DEVICE = 8,
	ON_STACK = 16, /* it is an address in the frame */
	STORED = 32,   /* it depends on a variable that the loop writes */
	RUNS_ON = 64,  /* the device goes on in a halt, as the core's own counters do not */
};

#define POLLED (FROM_RAM | FROM_POINTER)

/* Two values with one number are the same value. A constant's number is the constant. */
struct value {
	uint32_t number;
	bool is_constant;
	uint8_t traits;
};

struct machine {
	struct cyc_image *image;
	const struct cyc_machine *core; /* may be NULL */
	csh handle;
	struct value r[FLAGS + 1];
	uint32_t written; /* one bit for each register */
	uint32_t stores[MAX_STORES];
	size_t store_count;
	bool walks; /* through memory */
	bool unknown;
	bool computes; /* more than a count */
	bool counts_in_memory;
	uint32_t exits, polling_exits, spinning_exits, pointing_exits, counting_exits, device_exits;
};

static int number_of(unsigned reg)
{
	if (reg >= ARM_REG_R0 && reg <= ARM_REG_R12)
		return (int)(reg - ARM_REG_R0);
	return reg == ARM_REG_SP ? CYC_SP : reg == ARM_REG_LR ? CYC_LR : -1;
}

static struct value constant(uint32_t number)
{
	return (struct value){ .number = number, .is_constant = true };
}

static struct value mix(struct value a, struct value b)
{
	return (struct value){ .number = (a.number ^ b.number) * 0x9e3779b1U + b.number + 1,
			       .traits = a.traits | b.traits };
}

static struct value offset(struct value base, uint32_t distance)
{
	base.number += distance;
	return base;
}

/* Floating-point registers are not followed. */
static struct value read_register(const struct machine *machine, unsigned reg)
{
	return number_of(reg) < 0 ? (struct value){ .traits = CARRIED } : machine->r[number_of(reg)];
}

static void write_register(struct machine *machine, int number, struct value value)
{
	if (number < 0)
		return;
	machine->r[number] = value;
	machine->written |= 1U << number;
}

static struct value read_operand(const struct machine *machine, const cs_arm_op *operand)
{
	return operand->type == ARM_OP_REG ? read_register(machine, (unsigned)operand->reg)
					   : constant((uint32_t)operand->imm);
}

static bool is_stored(const struct machine *machine, struct value address)
{
	for (size_t i = 0; i < machine->store_count; i++) {
		if (machine->stores[i] == address.number)
			return true;
	}
	return false;
}

static struct value load(const struct machine *machine, struct value address)
{
	const struct cyc_section *section =
		address.is_constant ? cyc_image_section_at(machine->image, address.number) : NULL;
	const uint8_t *bytes =
		section && section->executable ? cyc_image_bytes(machine->image, address.number, 4) : NULL;
	struct value value = mix(address, constant(0));

	if (bytes && !section->copied)
		return constant(cyc_get_le32(bytes));
	value.traits &= (uint8_t)~ON_STACK;
	if (is_stored(machine, address))
		value.traits |= CARRIED | STORED;
	else if (!(address.traits & ON_STACK))
		value.traits |= !address.is_constant            ? FROM_POINTER
				: IS_PERIPHERAL(address.number) ? FROM_DEVICE | RUNS_ON
				: IS_SYSTEM(address.number)     ? FROM_DEVICE
								: FROM_RAM;
	/* It may be the next pointer. */
	if (machine->core && address.is_constant && value.traits == FROM_RAM)
		value.is_constant =
			machine->core->read(machine->core->context, address.number & ~3U, &value.number);
	return value;
}

static void access_memory(struct machine *machine, const cs_insn *insn, uint8_t index)
{
	const cs_arm *arm = &insn->detail->arm;
	const arm_op_mem *memory = &arm->operands[index].mem;
	const bool is_literal = memory->base == ARM_REG_PC;
	struct value address = offset(is_literal ? constant(((uint32_t)insn->address + 4) & ~3U)
						 : read_register(machine, memory->base),
				      (uint32_t)memory->disp);
	const uint8_t *literal = is_literal ? cyc_image_bytes(machine->image, address.number, 4) : NULL;

	if (memory->index != ARM_REG_INVALID)
		address = mix(address, read_register(machine, memory->index));
	machine->walks |= address.traits & CARRIED;
	if (arm->writeback)
		write_register(machine, number_of(memory->base), mix(address, constant(0)));
	if (strstr(insn->mnemonic, "str")) {
		if (machine->store_count < MAX_STORES && !is_stored(machine, address))
			machine->stores[machine->store_count++] = address.number;
		return;
	}
	for (uint8_t i = 0; i < index; i++)
		write_register(machine, number_of((unsigned)arm->operands[i].reg),
			       literal ? constant(cyc_get_le32(literal))
				       : load(machine, offset(address, 4U * i)));
}

static bool is_one_of(unsigned id, const unsigned *ids)
{
	while (*ids && *ids != id)
		ids++;
	return *ids;
}

/* Enough arithmetic to follow how an address is made. */
static struct value compute(const struct machine *machine, const cs_insn *insn)
{
	static const unsigned moves[] = { ARM_INS_MOV,  ARM_INS_MOVW, ARM_INS_MVN, ARM_INS_UXTB, ARM_INS_UXTH,
					  ARM_INS_SXTB, ARM_INS_SXTH, ARM_INS_CLZ, ARM_INS_MRS,  0 };
	const cs_arm *arm = &insn->detail->arm;
	const cs_arm_op *last = &arm->operands[arm->op_count - 1];
	const uint8_t first =
		arm->op_count > 2 || is_one_of(insn->id, moves) ? CYC_MIN(1, arm->op_count - 1) : 0;
	const uint32_t immediate = (uint32_t)last->imm;
	struct value value = read_operand(machine, &arm->operands[first]);

	if ((insn->id == ARM_INS_MOV || insn->id == ARM_INS_MOVW) && !last->shift.type)
		return value;
	if (last->type == ARM_OP_IMM &&
	    (insn->id == ARM_INS_ADD || insn->id == ARM_INS_ADDW || insn->id == ARM_INS_SUB))
		return offset(value, insn->id == ARM_INS_SUB ? -immediate : immediate);
	if (last->type == ARM_OP_IMM && value.is_constant &&
	    (insn->id == ARM_INS_MOVT || insn->id == ARM_INS_LSL))
		return constant(insn->id == ARM_INS_LSL ? value.number << immediate % 32
							: immediate << 16 | (value.number & 0xffff));
	value = mix(value, constant(insn->id));
	for (uint8_t i = first + 1; i < arm->op_count; i++)
		value = mix(value, read_operand(machine, &arm->operands[i]));
	return value;
}

static void execute(struct machine *machine, const cs_insn *insn, bool is_conditional)
{
	static const unsigned comparisons[] = { ARM_INS_CMP, ARM_INS_CMN, ARM_INS_TST, ARM_INS_TEQ, 0 };
	static const unsigned multiples[] = { ARM_INS_LDM, ARM_INS_LDMDB, ARM_INS_STM, ARM_INS_STMDB, 0 };
	static const unsigned arithmetic[] = { ARM_INS_MUL,
					       ARM_INS_MLA,
					       ARM_INS_SMULL,
					       ARM_INS_UMULL,
					       ARM_INS_SMLAL,
					       ARM_INS_UMLAL,
					       ARM_INS_UDIV,
					       ARM_INS_SDIV,
					       ARM_INS_ASR,
					       ARM_INS_ROR,
					       0 };
	const cs_arm *arm = &insn->detail->arm;

	for (uint8_t i = 0; i < arm->op_count; i++) {
		if (arm->operands[i].type == ARM_OP_MEM) {
			access_memory(machine, insn, i);
			return;
		}
	}
	machine->walks |= is_one_of(insn->id, multiples);
	if (insn->id == ARM_INS_VMRS)
		write_register(machine, FLAGS, (struct value){ .traits = CARRIED });
	if (!arm->op_count || arm->operands[0].type != ARM_OP_REG || insn->id == ARM_INS_PUSH ||
	    insn->id == ARM_INS_POP)
		return;

	struct value value = compute(machine, insn);

	machine->computes |=
		insn->mnemonic[0] == 'v' ||
		(value.traits & CARRIED && (insn->id == ARM_INS_EOR || is_one_of(insn->id, arithmetic)));
	if (is_conditional)
		value = mix(value, machine->r[FLAGS]);
	if (!is_one_of(insn->id, comparisons))
		write_register(machine, number_of((unsigned)arm->operands[0].reg), value);
	if (is_one_of(insn->id, comparisons) || (arm->update_flags && !is_conditional))
		write_register(machine, FLAGS, value);
}

static void take_exit(struct machine *machine, const struct cyc_op *op)
{
	const bool tests_register = (op->first & 0xF500) == 0xB100; /* cbz, cbnz */
	const uint8_t traits = machine->r[tests_register ? op->first & 7 : FLAGS].traits;

	machine->exits++;
	machine->polling_exits += traits & POLLED && !(traits & CARRIED);
	machine->spinning_exits += (traits & (POLLED | FROM_DEVICE | CARRIED)) == FROM_RAM;
	machine->pointing_exits += (traits & (FROM_POINTER | FROM_DEVICE | CARRIED)) == FROM_POINTER;
	machine->counting_exits += (traits & (FROM_POINTER | FROM_DEVICE | CARRIED)) == CARRIED;
	machine->device_exits += traits & (RUNS_ON | FROM_POINTER) && !(traits & CARRIED);
	machine->counts_in_memory |= (traits & STORED) != 0;
}

static void run(struct machine *machine, uint32_t from, uint32_t end, uint32_t depth, bool is_loop);

/* A small callee, such as one that returns a tick count, is followed as if it were inlined. A compiler that
 * knows the callee keeps values in the registers that it leaves alone. */
static void call(struct machine *machine, const struct cyc_op *op, uint32_t depth)
{
	const struct cyc_function *callee =
		op->kind == CYC_OP_CALL_REGISTER ? NULL : cyc_image_function_at(machine->image, op->target);
	const bool follows = callee && callee->size <= MAX_CALLEE_BYTES && depth < MAX_CALL_DEPTH;
	const uint32_t written = machine->written;
	struct value saved[FLAGS + 1];

	memcpy(saved, machine->r, sizeof(saved));
	/* Its frame is not ours. */
	machine->r[CYC_SP] = mix(machine->r[CYC_SP], constant(op->address));
	if (follows)
		run(machine, op->target, callee->address + callee->size, depth + 1, false);
	machine->unknown |= !follows;
	machine->written = written | (machine->written & CALLER_SAVED);
	for (int i = 0; i < FLAGS; i++) {
		if (!(CALLER_SAVED >> i & 1))
			machine->r[i] = saved[i];
		else if (!follows)
			write_register(machine, i, (struct value){ .traits = CARRIED });
	}
	write_register(machine, FLAGS, (struct value){ .traits = CARRIED });
}

static bool is_tail_call(const struct machine *machine, const struct cyc_op *op)
{
	return op->kind == CYC_OP_BRANCH && cyc_image_function_at(machine->image, op->target) !=
						    cyc_image_function_at(machine->image, op->address);
}

static void run(struct machine *machine, uint32_t from, uint32_t end, uint32_t depth, bool is_loop)
{
	struct cyc_walk walk = { .image = machine->image, .at = from, .end = end };
	struct cyc_op op;

	while (cyc_walk_next(&walk, &op)) {
		const bool leaves = op.kind == CYC_OP_RETURN ||
				    (op.kind == CYC_OP_BRANCH && (op.target < from || op.target >= end));
		const uint8_t *bytes = cyc_image_bytes(machine->image, op.address, op.size);
		cs_insn *insn;

		if (is_loop && op.conditional && (leaves || op.address + op.size == end)) {
			take_exit(machine, &op);
		} else if (op.kind == CYC_OP_CALL || op.kind == CYC_OP_CALL_REGISTER ||
			   (depth && leaves && is_tail_call(machine, &op))) {
			call(machine, &op, depth);
		} else if (op.kind == CYC_OP_PLAIN &&
			   cs_disasm(machine->handle, bytes, op.size, op.address, 1, &insn)) {
			execute(machine, insn, op.conditional);
			cs_free(insn, 1);
		}
	}
}

/* What is known at the loop's head: values are what they are, and depend on nothing. */
static void lead_in(struct machine *machine, const struct cyc_function *function, uint32_t head)
{
	uint32_t from = head - CYC_MIN(head - function->address, MAX_LEAD_IN_BYTES);

	for (uint32_t i = 0; i <= FLAGS; i++)
		machine->r[i] = (struct value){ .number = 0x51000000U + i * 0x100000U,
						.traits = i == CYC_SP ? ON_STACK : 0 };
	/* Code that was not optimised keeps its frame in r7. */
	if (from != function->address)
		run(machine, function->address, function->address + 8, MAX_CALL_DEPTH, false);
	while (!cyc_op_at(machine->image, from, &(struct cyc_op){ 0 }) && from < head)
		from += 2;
	run(machine, from, head, MAX_CALL_DEPTH, false);
	for (uint32_t i = 0; i <= FLAGS; i++) {
		machine->r[i].traits &= ON_STACK;
		machine->r[i].number += machine->r[i].is_constant ? 0 : i * 0x10000U;
	}
}

static enum cyc_loop_kind kind_of(const struct machine *loop)
{
	/* A loop that does nothing but count its turns has a time-out. */
	const bool idles = !loop->computes && loop->store_count <= loop->counts_in_memory;
	const uint32_t exits = loop->exits - (idles ? loop->counting_exits : 0);

	if (loop->walks || loop->unknown || !loop->polling_exits)
		return loop->unknown && !loop->walks ? CYC_LOOP_UNKNOWN : CYC_LOOP_COMPUTES;
	if (loop->spinning_exits == exits)
		return CYC_LOOP_SPINS;
	return loop->spinning_exits + loop->pointing_exits == exits ? CYC_LOOP_POINTS : CYC_LOOP_POLLS;
}

/* core is NULL, or halted at head. */
static struct cyc_loops examine(struct cyc_image *image, const struct cyc_function *function,
				const struct cyc_machine *core, uint32_t head, uint32_t tail)
{
	struct machine start = { .image = image };
	struct cyc_op last;

	if (tail - head > MAX_LOOP_BYTES || !cyc_op_at(image, tail, &last) ||
	    cs_open(CS_ARCH_ARM, CS_MODE_THUMB | CS_MODE_MCLASS | CS_MODE_V8, &start.handle) != CS_ERR_OK)
		return (struct cyc_loops){ .kind = CYC_LOOP_COMPUTES, .head = head };
	cs_option(start.handle, CS_OPT_DETAIL, CS_OPT_ON);
	lead_in(&start, function, head);
	for (uint32_t i = 0; core && i < FLAGS; i++)
		start.r[i] = constant(core->r[i]);

	struct machine first = { .image = image, .core = core, .handle = start.handle };
	struct machine second = first;

	memcpy(first.r, start.r, sizeof(start.r));
	run(&first, head, tail + last.size, 0, true);
	for (uint32_t i = 0; i <= FLAGS; i++)
		second.r[i] = first.written >> i & 1 && i != CYC_SP ? (struct value){ .traits = CARRIED }
								    : start.r[i];
	memcpy(second.stores, first.stores, sizeof(first.stores));
	second.store_count = first.store_count;
	run(&second, head, tail + last.size, 0, true);
	cs_close(&start.handle);
	return (struct cyc_loops){ .kind = kind_of(&second),
				   .head = head,
				   .may_poll_device =
					   second.device_exits && !second.walks && !second.computes };
}

enum cyc_loop_kind cyc_loop_examine(struct cyc_image *image, const struct cyc_function *function,
				    uint32_t head, uint32_t tail)
{
	return examine(image, function, NULL, head, tail).kind;
}

bool cyc_loop_spins_now(struct cyc_image *image, const struct cyc_machine *core)
{
	const uint32_t head = core->r[CYC_PC];
	const struct cyc_function *function = cyc_image_function_at(image, head);
	struct cyc_walk walk = { .image = image,
				 .at = head,
				 .end = function ? function->address + function->size : 0 };

	for (struct cyc_op op; cyc_walk_next(&walk, &op);)
		if (op.kind == CYC_OP_BRANCH && op.target == head &&
		    examine(image, function, core, head, op.address).kind == CYC_LOOP_SPINS)
			return true;
	return false;
}

static void examine_around(struct cyc_image *image, uint32_t address, struct cyc_loops *loops)
{
	const struct cyc_function *function = cyc_image_function_at(image, address);

	if (!function)
		return;

	struct cyc_walk walk = {
		.image = image,
		.at = address,
		.end = CYC_MIN(function->address + function->size, address + MAX_LOOP_BYTES),
	};
	struct cyc_op op;

	while (cyc_walk_next(&walk, &op)) {
		if (op.kind != CYC_OP_BRANCH || op.target > address ||
		    !cyc_function_holds(function, op.target))
			continue;

		const struct cyc_loops found = examine(image, function, NULL, op.target, op.address);

		loops->may_poll_device |= found.may_poll_device;
		if (found.kind > loops->kind) {
			loops->kind = found.kind;
			loops->head = found.head;
		}
	}
}

struct cyc_loops cyc_loops_around(struct cyc_image *image, uint32_t pc, uint32_t lr)
{
	const struct cyc_function *function = image ? cyc_image_function_at(image, pc) : NULL;
	struct cyc_loops loops = { .kind = function ? CYC_LOOP_COMPUTES : CYC_LOOP_UNKNOWN, .head = pc };
	struct cyc_op op;

	if (!function)
		return loops;
	examine_around(image, pc, &loops);
	if ((cyc_op_at(image, (lr & ~1U) - 4, &op) && op.kind == CYC_OP_CALL &&
	     op.target == function->address) ||
	    (cyc_op_at(image, (lr & ~1U) - 2, &op) && op.kind == CYC_OP_CALL_REGISTER &&
	     !cyc_function_holds(function, op.address)))
		examine_around(image, op.address, &loops);
	return loops;
}
