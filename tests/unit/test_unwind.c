/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs the firmware on a bare emulator that keeps the true call stack, and unwinds at every instruction. */
#include "images.h"

#include "base/array.h"
#include "image/unwind.h"

#include <elf.h>
#include <string.h>
#include <unicorn/unicorn.h>

#define STEPS 6000
#define MAX_DEPTH 32

struct run {
	struct cyc_image *image;
	uc_engine *cpu;
	struct cyc_frame truth[MAX_DEPTH]; /* outermost first */
	size_t depth;
	uint32_t next, handler;
	size_t steps, whole;
	/* An exception frame that only the unwinder sees. */
	uint32_t frame_address, frame[8];
};

static bool read_word(void *context, uint32_t address, uint32_t *value)
{
	struct run *run = context;

	if (run->frame_address && address - run->frame_address < 32) {
		*value = run->frame[(address - run->frame_address) / 4];
		return true;
	}
	return uc_mem_read(run->cpu, address, value, 4) == UC_ERR_OK;
}

static struct cyc_machine snapshot(struct run *run)
{
	struct cyc_machine machine = { .xpsr = 1u << 24, .read = read_word, .context = run };

	for (int i = 0; i < 13; i++)
		uc_reg_read(run->cpu, UC_ARM_REG_R0 + i, &machine.r[i]);
	uc_reg_read(run->cpu, UC_ARM_REG_SP, &machine.r[13]);
	uc_reg_read(run->cpu, UC_ARM_REG_LR, &machine.r[14]);
	return machine;
}

/* As the core would enter the handler: the step's number picks the stack and the frame's size. */
static struct cyc_machine interrupt(struct run *run, struct cyc_machine machine)
{
	const bool with_fp = run->steps & 1, on_psp = run->steps & 2, is_padded = machine.r[13] & 4;
	const uint32_t *r = machine.r;
	const uint32_t words[8] = { r[0],  r[1],  r[2],  r[3],
				    r[12], r[14], r[15], 1u << 24 | (is_padded ? 1u << 9 : 0) };

	memcpy(run->frame, words, sizeof(words));
	run->frame_address = r[13] - (with_fp ? 104 : 32) - (is_padded ? 4 : 0);
	machine.psp = on_psp ? run->frame_address : 0;
	machine.r[13] = machine.msp = on_psp ? 0x20010000 : run->frame_address;
	machine.r[14] = 0xFFFFFFE9u | (with_fp ? 0 : 0x10) | (on_psp ? 4 : 0);
	machine.r[15] = run->handler;
	machine.xpsr |= 15;
	return machine;
}

static void check(struct run *run, const struct cyc_machine *machine)
{
	struct cyc_frame frames[MAX_DEPTH], nested[MAX_DEPTH + 1];
	const size_t count = cyc_unwind(run->image, machine, frames, MAX_DEPTH);

	test_require(count <= run->depth + 1, "%#x: too many frames", machine->r[15]);
	for (size_t i = 1; i < count; i++)
		test_require(frames[i].pc == run->truth[run->depth - i].pc &&
				     frames[i].sp == run->truth[run->depth - i].sp && !frames[i].interrupted,
			     "%#x: frame %zu is wrong", machine->r[15], i);
	test_require(count >= 2 || !run->depth ||
			     cyc_image_function_at(run->image, machine->r[15])->address != machine->r[15],
		     "%#x: no caller at a function's entry", machine->r[15]);
	run->whole += count == run->depth + 1;

	const struct cyc_machine handler = interrupt(run, *machine);

	test_require(cyc_unwind(run->image, &handler, nested, MAX_DEPTH + 1) == count + 1 &&
			     nested[1].interrupted,
		     "%#x: lost in the exception frame", machine->r[15]);
	for (size_t i = 0; i < count; i++)
		test_require(nested[i + 1].pc == frames[i].pc && nested[i + 1].sp == frames[i].sp,
			     "%#x: frame %zu is wrong behind an exception", machine->r[15], i);
	run->frame_address = 0;
}

static void on_instruction(uc_engine *cpu, uint64_t address, uint32_t size, void *context)
{
	struct run *run = context;
	struct cyc_machine machine = snapshot(run);
	const uint32_t pc = machine.r[15] = (uint32_t)address;
	const struct cyc_function *function = cyc_image_function_at(run->image, pc);

	(void)cpu;
	if (run->depth && pc == run->truth[run->depth - 1].pc &&
	    machine.r[13] == run->truth[run->depth - 1].sp)
		run->depth--;
	else if (function && pc == function->address && machine.r[14] == (run->next | 1) &&
		 run->depth < MAX_DEPTH)
		run->truth[run->depth++] = (struct cyc_frame){ .pc = run->next, .sp = machine.r[13] };
	run->next = pc + size;
	run->steps++;
	check(run, &machine);
}

static void load(struct run *run)
{
	const uint8_t *file = cyc_image_info(run->image)->bytes;
	const Elf32_Ehdr *header = (const void *)file;
	const Elf32_Phdr *segments = (const void *)(file + header->e_phoff);
	static const uint32_t regions[] = { 0, 0x08000000, 0x20000000, 0xE0000000 };

	for (size_t i = 0; i < CYC_COUNT(regions); i++)
		ck_assert_int_eq(uc_mem_map(run->cpu, regions[i], 0x20000, UC_PROT_ALL), UC_ERR_OK);
	for (int i = 0; i < header->e_phnum; i++)
		if (segments[i].p_type == PT_LOAD)
			uc_mem_write(run->cpu, segments[i].p_paddr, file + segments[i].p_offset,
				     segments[i].p_filesz);
}

START_TEST(every_frame_is_true_at_every_instruction)
{
	struct run run = { .image = test_image_open(test_variants[_i]) };
	uint32_t vectors[16];
	uc_hook hook;

	ck_assert_int_eq(uc_open(UC_ARCH_ARM, UC_MODE_THUMB | UC_MODE_MCLASS, &run.cpu), UC_ERR_OK);
	load(&run);
	uc_mem_read(run.cpu, 0x08000000, vectors, sizeof(vectors));
	uc_reg_write(run.cpu, UC_ARM_REG_SP, &vectors[0]);
	run.handler = vectors[15] & ~1u;
	uc_hook_add(run.cpu, &hook, UC_HOOK_CODE, on_instruction, &run, 1, 0);
	ck_assert_int_eq(uc_emu_start(run.cpu, vectors[1], 0xFFFFFFF0, 0, STEPS), UC_ERR_OK);
	/* The rest lie under call_on_psp, which is assembly without frame information. */
	ck_assert(run.whole >= STEPS * 8 / 10 || !cyc_image_info(run.image)->has_frames);
	uc_close(run.cpu);
	cyc_image_unref(run.image);
}
END_TEST

CYC_SUITE(unwind)
{
	tcase_add_loop_test(tests, every_frame_is_true_at_every_instruction, 0, test_variant_count());
}
