/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/board.h"

#include "base/bytes.h"
#include "sim/core/fiber.h"

void sim_cpu_flag(struct sim_cpu *cpu, uint32_t address, uint64_t size, int change)
{
	uint64_t slots = CYC_MIN((size + 1) / 2, SIM_FLAG_SLOTS);

	for (uint32_t i = 0; i < slots; i++) {
		uint16_t *flag = &cpu->flags[(address / 2 + i) % SIM_FLAG_SLOTS];

		*flag = (uint16_t)(*flag + change);
	}
}

/* NULL where there is no memory. */
static inline const struct sim_instruction *fetch(struct sim_board *board, uint32_t address)
{
	struct sim_region *region = board->cpu.region;

	if (address - region->start >= region->size) {
		if (!(region = sim_memory_region(&board->memory, address, 2)))
			return NULL;
		board->cpu.region = region;
	}

	struct sim_instruction *instruction = &region->decoded[(address - region->start) / 2];
	uint32_t bits = cyc_get_le32(region->bytes + (address - region->start));

	if (instruction->bits != bits || !instruction->function) {
		sim_thumb_decode(instruction, bits);
		instruction->function = sim_image_function_at(&board->image, address);
	}
	return instruction;
}

static inline void charge_to(struct sim_board *board, struct sim_function *function)
{
	if (function != board->cpu.function)
		sim_truth_switch(board, function);
}

/* An image that runs at an offset still holds its link addresses; a loader would have adjusted them. */
static uint32_t relocate(const struct sim_image *image, uint32_t address)
{
	return address - image->link_start < image->link_size ? address + image->offset : address;
}

void sim_cpu_jump(struct sim_board *board, uint32_t address)
{
	struct sim_cpu *cpu = &board->cpu;

	cpu->pc = cpu->busy_pc = relocate(&board->image, address & ~1U);
	cpu->last = NULL;
	cpu->itstate = 0;
	cpu->phase = SIM_LEAVING;
	charge_to(board, sim_image_function_at(&board->image, cpu->pc));
}

/* Lets time pass without instructions, up to the next thing that can happen. */
static uint64_t idle(struct sim_board *board)
{
	struct sim_cpu *cpu = &board->cpu;
	uint64_t ticks = CYC_MIN(cpu->limit, board->next_event) - cpu->now;

	cpu->now += ticks;
	return ticks;
}

static void doze(struct sim_board *board)
{
	struct sim_cpu *cpu = &board->cpu;

	if (sim_nvic_wakes(board) || (cpu->sleep == SIM_UNTIL_EVENT && cpu->event)) {
		sim_board_wake(board);
		return;
	}

	uint64_t ticks = idle(board);

	cpu->sleep_ticks += ticks;
	if (sim_board_counter_gated(board))
		cpu->gated_ticks += ticks;
}

/* Does one of the things that come between instructions. Returns true when none is left. */
static bool attend(struct sim_board *board)
{
	struct sim_cpu *cpu = &board->cpu;

	if (!cpu->sleep && sim_cpu_flagged(cpu, cpu->pc))
		sim_calls_arrive(board);
	if (cpu->now >= board->next_event)
		sim_board_update(board);
	else if (cpu->now >= cpu->limit)
		sim_fiber_pause(cpu->fiber);
	else if (!board->powered || board->in_reset)
		cpu->reset_ticks += idle(board);
	else if (board->reset_due)
		sim_board_restart(board);
	else if (board->debug.halted)
		cpu->halted_ticks += idle(board);
	else if (sim_debug_stops(board))
		return false;
	else if (cpu->locked_up)
		idle(board);
	else if (cpu->sleep)
		doze(board);
	else
		return cpu->itstate ? true : !sim_exception_preempt(board);
	return false;
}

/* Returns the instruction at the PC once it may run: after any halt, sleep, reset and exception entry. */
static const struct sim_instruction *clear_to_run(struct sim_board *board)
{
	struct sim_cpu *cpu = &board->cpu;
	const struct sim_instruction *instruction;

	for (;;) {
		if (!attend(board))
			continue;
		if (!(instruction = fetch(board, cpu->pc)))
			sim_exception_fault(board, SIM_IBUSERR);
		else if (!sim_debug_breaks(board, instruction))
			break;
	}
	/* An interrupt waits for the end of an IT block, because Unicorn cannot leave one. */
	cpu->deadline = cpu->itstate || cpu->stale ? 0 : CYC_MIN(cpu->limit, board->next_event);
	if (board->truth.task_address != SIM_NEVER)
		sim_truth_settle(board);
	sim_debug_execute(board);
	if (sim_cpu_flagged(cpu, cpu->pc)) {
		sim_calls_execute(board);
		sim_dwt_execute(board);
	}
	if (board->config.instructions && sim_calls_log(board, instruction))
		cpu->deadline = 0;
	if (cpu->stale && !cpu->itstate)
		cpu->phase = SIM_LEAVING;
	return instruction;
}

static inline void begin(struct sim_board *board, const struct sim_instruction *instruction)
{
	struct sim_cpu *cpu = &board->cpu;

	charge_to(board, instruction->function);
	cpu->last = instruction;
	cpu->busy_pc = cpu->pc;
	cpu->busy_since = cpu->now;
	cpu->now += instruction->cycles;
	cpu->used_fpu |= instruction->uses_fpu;
	cpu->pc += instruction->size;
	if (instruction->kind == SIM_MSR)
		sim_cpu_before_msr(cpu, instruction->bits);
}

static void advance_it(struct sim_cpu *cpu)
{
	cpu->itstate = cpu->itstate & 7 ? (cpu->itstate & 0xe0) | (cpu->itstate << 1 & 0x1f) : 0;
}

/* Completes the instruction that Unicorn has just run. */
static void finish(struct sim_board *board)
{
	struct sim_cpu *cpu = &board->cpu;
	const struct sim_instruction *instruction = cpu->last;

	advance_it(cpu);
	switch (instruction->kind) {
	case SIM_IT:
		cpu->itstate = (uint8_t)instruction->bits;
		return;
	case SIM_MRS:
		sim_cpu_after_mrs(cpu, instruction->bits);
		return;
	case SIM_MSR:
		sim_cpu_after_msr(board, instruction->bits);
		sim_masks_update(board);
		break;
	case SIM_CPS:
		sim_cpu_after_cps(cpu, instruction->bits);
		sim_masks_update(board);
		break;
	case SIM_SVC:
		sim_exception_svc(board);
		break;
	case SIM_SEV:
		cpu->event = true;
		return;
	case SIM_WFE:
	case SIM_WFI:
		sim_board_sleep(board, instruction->kind == SIM_WFI ? SIM_UNTIL_INTERRUPT : SIM_UNTIL_EVENT);
		break;
	default:
		return;
	}
	cpu->deadline = 0;
}

/* Unicorn passes silently over the instructions of an IT block whose condition fails. They change no
 * register, so they can be gone through afterwards, with their cycle, their breakpoints and their steps. */
static void pass_skipped(struct sim_board *board, uint32_t address)
{
	struct sim_cpu *cpu = &board->cpu;

	while (cpu->itstate && cpu->pc != address) {
		const struct sim_instruction *instruction = fetch(board, cpu->pc);

		if (!instruction || cpu->now >= cpu->deadline || sim_cpu_flagged(cpu, cpu->pc))
			instruction = clear_to_run(board);
		if (cpu->phase == SIM_LEAVING)
			return;
		cpu->busy_pc = cpu->pc;
		cpu->now++;
		cpu->pc += instruction->size;
		advance_it(cpu);
	}
}

static void leave(struct sim_cpu *cpu, bool in_it_block)
{
	/* Unicorn runs an IT block to its end, so what it does to the registers is taken back afterwards. */
	cpu->rewind = in_it_block;
	if (in_it_block)
		uc_context_save(cpu->uc, cpu->context);
	uc_emu_stop(cpu->uc);
}

/* A return is a branch even if it leads to the next address, as that of a call made by gdb can. */
static inline bool is_return(const struct sim_instruction *instruction)
{
	const uint32_t first = instruction->bits & 0xffff;

	return first == 0x4770 || first >> 8 == 0xbd;
}

static void __attribute__((noinline)) step_with_care(struct sim_board *board, uint32_t address)
{
	struct sim_cpu *cpu = &board->cpu;
	bool has_returned = false;

	if (cpu->phase == SIM_LEAVING)
		return;
	if (cpu->phase == SIM_STARTING) {
		cpu->phase = SIM_FLOWING;
		if (address == cpu->pc) {
			begin(board, fetch(board, address));
			return;
		}
	} else {
		has_returned = is_return(cpu->last);
		finish(board);
	}

	bool in_it_block = cpu->itstate;

	pass_skipped(board, address);
	if (cpu->phase == SIM_FLOWING) {
		if (address != cpu->pc || has_returned)
			cpu->now += SIM_BRANCH_CYCLES;
		cpu->pc = relocate(&board->image, address);
		in_it_block = cpu->itstate;

		bool moved = cpu->pc != address;
		const struct sim_instruction *instruction = fetch(board, cpu->pc);

		if (moved)
			cpu->phase = SIM_LEAVING;
		if (moved || cpu->now >= cpu->deadline || sim_cpu_flagged(cpu, address) ||
		    instruction->kind == SIM_BKPT)
			instruction = clear_to_run(board);
		if (cpu->phase == SIM_FLOWING) {
			begin(board, instruction);
			return;
		}
	}
	leave(cpu, in_it_block);
}

/* Called before each instruction, and so the simulator's inner loop. */
static void on_instruction(uc_engine *uc, uint64_t wide_address, uint32_t size, void *context)
{
	struct sim_board *board = context;
	struct sim_cpu *cpu = &board->cpu;
	uint32_t address = (uint32_t)wide_address;

	(void)uc;
	(void)size;
	if (cpu->phase == SIM_FLOWING && !cpu->itstate && cpu->last->kind < SIM_IT &&
	    cpu->now + SIM_BRANCH_CYCLES < cpu->deadline && !sim_cpu_flagged(cpu, address)) {
		const struct sim_instruction *instruction = fetch(board, address);

		if (instruction->kind != SIM_BKPT) {
			cpu->now += address == cpu->pc && !is_return(cpu->last) ? 0 : SIM_BRANCH_CYCLES;
			cpu->pc = address;
			begin(board, instruction);
			return;
		}
	}
	step_with_care(board, address);
}

static void on_trap(uc_engine *uc, uint32_t number, void *context)
{
	(void)number;
	(void)context;
	uc_emu_stop(uc);
}

static void on_data(uc_engine *uc, uc_mem_type type, uint64_t address, int size, int64_t value, void *context)
{
	struct sim_board *board = context;

	(void)uc;
	sim_dwt_access(board, (uint32_t)address, (unsigned)size, (uint32_t)value, type == UC_MEM_WRITE);
	if (type == UC_MEM_WRITE && address == board->truth.task_address)
		board->cpu.deadline = 0;
}

/* A callback as the object pointer that uc_hook_add takes. */
#define CALLBACK(function) (__extension__(void *)(function))

static void retranslate(struct sim_board *board)
{
	struct sim_cpu *cpu = &board->cpu;

	/* The hook slows every access down, so it comes only when it is first needed. */
	if (cpu->wants_data && !cpu->data_hook)
		uc_hook_add(cpu->uc, &cpu->data_hook, UC_HOOK_MEM_WRITE | UC_HOOK_MEM_READ_AFTER,
			    CALLBACK(on_data), board, 1, 0);
	for (size_t i = 0; i < board->memory.count; i++) {
		uint64_t start = board->memory.regions[i].start;

		uc_ctl_remove_cache(cpu->uc, start, start + board->memory.regions[i].size);
	}
	cpu->stale = false;
}

static uint32_t cause_of(uc_err error)
{
	if (error == UC_ERR_READ_UNMAPPED || error == UC_ERR_WRITE_UNMAPPED || error == UC_ERR_WRITE_PROT)
		return SIM_PRECISERR;
	return error == UC_ERR_FETCH_UNMAPPED ? SIM_IBUSERR
	       : error == UC_ERR_INSN_INVALID ? SIM_UNDEFINSTR
					      : 0;
}

/* Unicorn stopped of its own accord: at a hint or an SVC, an exception return, or a fault. */
static void after_stop(struct sim_board *board, uc_err error)
{
	struct sim_cpu *cpu = &board->cpu;
	uint32_t pc = 0;

	uc_reg_read(cpu->uc, UC_ARM_REG_PC, &pc);
	if (cpu->phase == SIM_FLOWING && cpu->last->kind >= SIM_SVC) {
		finish(board);
	} else if (pc >= SIM_EXC_RETURN_FLOOR && cpu->exception) {
		sim_exception_return(board, pc);
	} else {
		if (cpu->phase == SIM_FLOWING)
			cpu->pc = sim_memory_region(&board->memory, pc, 2) ? cpu->busy_pc : pc;
		sim_exception_fault(board, cause_of(error));
	}
}

static void live(void *context)
{
	struct sim_board *board = context;
	struct sim_cpu *cpu = &board->cpu;

	for (clear_to_run(board);;) {
		uint32_t epsr = sim_cpu_read(cpu, SIM_XPSR);

		if (cpu->stale)
			retranslate(board);
		uc_reg_write(cpu->uc, UC_ARM_REG_EPSR, &epsr);
		cpu->phase = SIM_STARTING;

		const uc_err error = uc_emu_start(cpu->uc, cpu->pc | 1, 0, 0, 0);

		if (cpu->phase != SIM_LEAVING) {
			after_stop(board, error);
			clear_to_run(board);
		} else if (cpu->rewind) {
			uc_context_restore(cpu->uc, cpu->context);
		}
	}
}

void sim_cpu_run(struct sim_cpu *cpu, uint64_t until)
{
	if (until > cpu->now) {
		cpu->limit = until;
		sim_fiber_resume(cpu->fiber);
	}
}

static uc_err configure(struct sim_board *board)
{
	uc_engine *uc = board->cpu.uc;
	uc_hook hook;
	uc_err status = uc_ctl_set_cpu_model(uc, board->core->unicorn_model);

	for (size_t i = 0; !status && i < board->memory.count; i++) {
		const struct sim_region *region = &board->memory.regions[i];

		status = uc_mem_map_ptr(uc, region->start, region->size,
					region->writable ? UC_PROT_ALL : UC_PROT_READ | UC_PROT_EXEC,
					region->bytes);
	}
	if (status || (status = sim_bus_map(board)) || (status = uc_ctl_exits_enable(uc)) ||
	    (status = uc_hook_add(uc, &hook, UC_HOOK_CODE, CALLBACK(on_instruction), board, 1, 0)) ||
	    (status = uc_hook_add(uc, &hook, UC_HOOK_INTR, CALLBACK(on_trap), board, 1, 0)))
		return status;
	return uc_context_alloc(uc, &board->cpu.context);
}

int sim_cpu_open(struct sim_board *board, struct cyc_error *err)
{
	struct sim_cpu *cpu = &board->cpu;
	/* UC_MODE_MCLASS would force a Cortex-M33. */
	uc_err status = uc_open(UC_ARCH_ARM, UC_MODE_THUMB, &cpu->uc);

	if (status || (status = configure(board)))
		return cyc_fail(err, CYC_SYSTEM, "cannot set up Unicorn: %s", uc_strerror(status));
	cpu->region = board->memory.regions;
	cpu->last = NULL;
	cpu->data_hook = 0;
	if (board->image.offset)
		sim_cpu_flag(cpu, board->image.link_start, board->image.link_size, +1);
	cpu->fiber = sim_fiber_new(live, board);
	return cpu->fiber ? 0 : cyc_fail_memory(err);
}

void sim_cpu_close(struct sim_cpu *cpu)
{
	if (cpu->context)
		uc_context_free(cpu->context);
	if (cpu->uc)
		uc_close(cpu->uc);
	sim_fiber_free(cpu->fiber);
	cpu->context = NULL;
	cpu->uc = NULL;
	cpu->fiber = NULL;
}
