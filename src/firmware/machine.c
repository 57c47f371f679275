/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "firmware/machine.h"

#include "image/code/loops.h"
#include "target/control.h"

#include <string.h>

/* A stack is read in aligned blocks, so that one round trip serves several frames and none crosses the end
 * of a memory. */
#define BLOCK_WORDS 32
#define BLOCK_MASK (BLOCK_WORDS * 4U - 1)

struct memory {
	struct cyc_target *target;
	bool has_block;
	uint32_t address;
	uint32_t words[BLOCK_WORDS];
	int status;
	struct cyc_error *err;
};

static bool read_word(void *context, uint32_t address, uint32_t *value)
{
	struct memory *memory = context;

	if (!cyc_machine_is_memory(address) || (memory->status && memory->status != CYC_FAULT))
		return false;
	if (!memory->has_block || memory->address != (address & ~BLOCK_MASK)) {
		memory->address = address & ~BLOCK_MASK;
		memory->status = cyc_target_read(memory->target, memory->address, memory->words, BLOCK_WORDS,
						 memory->err);
		memory->has_block = !memory->status;
	}
	*value = memory->words[(address & BLOCK_MASK) / 4];
	return memory->has_block;
}

static int load(struct memory *memory, struct cyc_machine *machine)
{
	uint32_t registers[CYC_REG_PSP + 1];
	const int status = cyc_control_read_registers(memory->target, CYC_REG_R0, registers, CYC_REG_PSP + 1,
						      memory->err);

	if (status)
		return status;
	*machine = (struct cyc_machine){
		.xpsr = registers[CYC_REG_XPSR],
		.msp = registers[CYC_REG_MSP],
		.psp = registers[CYC_REG_PSP],
		.read = read_word,
		.context = memory,
	};
	memcpy(machine->r, registers, sizeof(machine->r));
	return 0;
}

int cyc_machine_unwind(struct cyc_target *target, struct cyc_image *image, struct cyc_frame *frames,
		       size_t capacity, size_t *count, struct cyc_error *err)
{
	struct memory memory = { .target = target, .err = err };
	struct cyc_machine machine;
	const int status = load(&memory, &machine);

	if (status)
		return status;
	*count = cyc_unwind(image, &machine, frames, capacity);
	return memory.status == CYC_FAULT ? 0 : memory.status;
}

int cyc_machine_spins(struct cyc_target *target, struct cyc_image *image, bool *spins, struct cyc_error *err)
{
	struct memory memory = { .target = target, .err = err };
	struct cyc_machine machine;
	const int status = load(&memory, &machine);

	if (status)
		return status;
	*spins = cyc_loop_spins_now(image, &machine);
	return memory.status == CYC_FAULT ? 0 : memory.status;
}
