/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/board.h"

#include "base/bytes.h"

#define RETURN_TO_PSP 4U
#define RETURN_TO_THREAD 8U
#define RETURN_WITHOUT_FPU 0x10U
#define XPSR_PADDED 0x200U
#define BASIC_FRAME 0x20U
#define FPU_FRAME 0x68U
#define FPCCR_ASPEN 0x80000000U
#define HFSR_FORCED 0x40000000U

/* The register in each word of a frame. */
static unsigned selector_at(unsigned word)
{
	static const uint8_t basic[] = { 0, 1, 2, 3, 12, SIM_LR, SIM_PC, SIM_XPSR };

	if (word < sizeof(basic))
		return basic[word];
	return word < 24 ? SIM_S0 + word - 8 : SIM_FPSCR;
}

static unsigned words_in(uint32_t frame_size)
{
	return frame_size == FPU_FRAME ? 25 : 8;
}

static void lock_up(struct sim_board *board)
{
	sim_cpu_jump(board, 0xfffffffe);
	board->cpu.locked_up = true;
}

static void remember_loop(struct sim_board *board, uint32_t frame)
{
	struct sim_nvic *nvic = &board->nvic;

	if (sim_calls_looping(board))
		nvic->loop_marks[nvic->next_loop_mark++ % SIM_LOOP_MARKS] =
			(struct sim_loop_mark){ frame, board->cpu.last };
}

static void recall_loop(struct sim_board *board, uint32_t frame)
{
	for (unsigned i = 0; i < SIM_LOOP_MARKS; i++) {
		struct sim_loop_mark *mark = &board->nvic.loop_marks[i];

		if (mark->frame == frame) {
			board->cpu.last = mark->branch;
			*mark = (struct sim_loop_mark){ 0 };
		}
	}
}

/* Returns EXC_RETURN, or 0 if the stack is not in RAM. */
static uint32_t push_frame(struct sim_board *board)
{
	struct sim_cpu *cpu = &board->cpu;
	bool with_fpu = cpu->used_fpu && board->nvic.fpccr & FPCCR_ASPEN;
	uint32_t size = with_fpu ? FPU_FRAME : BASIC_FRAME, sp = sim_cpu_get(cpu, SIM_SP);
	uint32_t address = (sp - size) & ~7U;
	const struct sim_region *region = sim_memory_region(&board->memory, address, size);

	if (!region || !region->writable)
		return 0;

	uint8_t *frame = region->bytes + (address - region->start);

	for (unsigned word = 0; word < words_in(size); word++) {
		unsigned selector = selector_at(word);
		uint32_t padded = selector == SIM_XPSR && sp & 4 ? XPSR_PADDED : 0;

		cyc_put_le32(frame + 4 * word, sim_cpu_read(cpu, selector) | padded);
	}
	sim_cpu_set(cpu, SIM_SP, address);
	remember_loop(board, address);

	/* With TrustZone off, ARMv8-M clears S and ES. An RP2350 runs in the Secure state. */
	bool non_secure = board->core->architecture == SIM_V8M && board->chip->family != SIM_RP;

	return (non_secure ? 0xffffffa0 : 0xffffffe1) | (with_fpu ? 0 : RETURN_WITHOUT_FPU) |
	       (cpu->exception ? 0 : RETURN_TO_THREAD) | (sim_cpu_on_psp(cpu) ? RETURN_TO_PSP : 0);
}

static void start_handler(struct sim_board *board, unsigned number, uint32_t exc_return, bool chained)
{
	struct sim_cpu *cpu = &board->cpu;
	const uint8_t *vector = sim_memory_at(&board->memory, board->nvic.vtor + 4 * number, 4);
	unsigned cycles = chained ? SIM_CHAIN_CYCLES : board->core->entry_cycles;

	if (!vector || !exc_return) {
		lock_up(board);
		return;
	}
	sim_truth_settle(board);
	sim_nvic_activate(board, number);
	sim_cpu_set_mode(cpu, number, cpu->control);
	sim_cpu_set(cpu, SIM_LR, exc_return);
	sim_cpu_jump(board, cyc_get_le32(vector));
	cpu->now += cycles;
	cpu->event = true;
	sim_dwt_count_exception(board, cycles);
	sim_truth_enter(board, number, chained);
	sim_itm_exception(board, number, SIM_TRACE_ENTER);
	sim_debug_entered(board, number);
}

bool sim_exception_preempt(struct sim_board *board)
{
	unsigned number = sim_nvic_ready(board);

	if (number) {
		sim_debug_preempted(board);

		const bool process = sim_cpu_on_psp(&board->cpu);
		const uint32_t exc_return = push_frame(board);

		if (number != SIM_SVCALL)
			sim_calls_preempt(board, sim_cpu_stack(&board->cpu, process));
		start_handler(board, number, exc_return, false);
	}
	return number;
}

void sim_exception_fault(struct sim_board *board, uint32_t cause)
{
	board->nvic.cfsr |= board->core->architecture == SIM_V6M ? 0 : cause;
	board->truth.counts[SIM_FAULTS]++;
	board->nvic.hfsr |= HFSR_FORCED;
	sim_nvic_pend(board, SIM_HARDFAULT, board->cpu.now);
	if (sim_nvic_can_take(board, SIM_HARDFAULT))
		start_handler(board, SIM_HARDFAULT, push_frame(board), false);
	else
		lock_up(board);
}

void sim_exception_svc(struct sim_board *board)
{
	if (sim_nvic_can_take(board, SIM_SVCALL))
		sim_nvic_pend(board, SIM_SVCALL, board->cpu.now);
	else
		sim_exception_fault(board, 0);
}

static bool pop_frame(struct sim_board *board, uint32_t exc_return)
{
	struct sim_cpu *cpu = &board->cpu;
	bool process = exc_return & RETURN_TO_PSP, with_fpu = !(exc_return & RETURN_WITHOUT_FPU);
	uint32_t size = with_fpu ? FPU_FRAME : BASIC_FRAME, address = sim_cpu_stack(cpu, process);
	const uint8_t *frame = sim_memory_at(&board->memory, address, size);

	if (!frame)
		return false;

	uint32_t xpsr = cyc_get_le32(frame + 0x1c), busy_pc = cpu->busy_pc;

	sim_cpu_jump(board, cyc_get_le32(frame + 0x18));
	cpu->busy_pc = busy_pc;
	for (unsigned word = 0; word < words_in(size); word++)
		if (selector_at(word) != SIM_PC)
			sim_cpu_write(board, selector_at(word), cyc_get_le32(frame + 4 * word));
	sim_cpu_set_stack(cpu, process, address + size + (xpsr & XPSR_PADDED ? 4 : 0));
	sim_cpu_set_mode(cpu, exc_return & RETURN_TO_THREAD ? 0 : xpsr & 0xff,
			 (cpu->control & SIM_CONTROL_NPRIV) | (process ? SIM_CONTROL_SPSEL : 0) |
				 (with_fpu ? SIM_CONTROL_FPCA : 0));
	recall_loop(board, address);
	sim_calls_resume(board, address);
	return true;
}

void sim_exception_return(struct sim_board *board, uint32_t exc_return)
{
	struct sim_cpu *cpu = &board->cpu;
	unsigned depth = board->nvic.depth;

	/* Unicorn has taken bit 0 for the Thumb bit. Bit 6 is its twin in every value that push_frame makes.
	 */
	exc_return |= exc_return >> 6 & 1;
	if (cpu->exception != SIM_NMI)
		cpu->faultmask = 0;
	sim_masks_update(board);
	sim_board_update(board);
	sim_itm_exception(board, cpu->exception, SIM_TRACE_EXIT);
	sim_truth_exit(board);
	sim_nvic_deactivate(board, cpu->exception);

	unsigned next = sim_nvic_ready(board);

	if (next) {
		sim_calls_end_handler(board, depth, true);
		start_handler(board, next, exc_return, true);
		return;
	}
	cpu->now += SIM_RETURN_CYCLES;
	cpu->event = true;
	sim_dwt_count_exception(board, SIM_RETURN_CYCLES);
	sim_truth_settle(board);
	board->truth.between_handlers = false;
	if (!pop_frame(board, exc_return)) {
		lock_up(board);
		return;
	}
	sim_calls_end_handler(board, depth, false);
	sim_itm_exception(board, cpu->exception, SIM_TRACE_RESUME);
	if (!cpu->exception && board->nvic.scr & SIM_SCR_SLEEPONEXIT)
		sim_board_sleep(board, SIM_UNTIL_INTERRUPT);
}
