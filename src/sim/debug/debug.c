/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/board.h"

#define DCRSR 0xe000edf4U
#define DCRDR 0xe000edf8U
#define DEMCR 0xe000edfcU

#define DCRSR_WRITE (1U << 16)
#define VC_CORERESET 1U
#define VC_HARDERR (1U << 10)
#define DEMCR_BITS 0x010f07f1U

enum {
	HALTED = 1,
	BKPT = 2,
	DWTTRAP = 4,
	VCATCH = 8
};

static bool is_enabled(const struct sim_debug *debug)
{
	return debug->control & SIM_C_DEBUGEN;
}

static bool is_stepping(const struct sim_debug *debug)
{
	return debug->control & SIM_C_STEP;
}

bool sim_debug_masks(const struct sim_board *board)
{
	return board->debug.control & SIM_C_MASKINTS &&
	       !(board->config.step_erratum && is_stepping(&board->debug));
}

static void halt(struct sim_board *board, uint32_t causes)
{
	struct sim_debug *debug = &board->debug;

	sim_board_wake(board);
	sim_board_update(board);
	debug->halted = true;
	debug->control |= SIM_C_HALT;
	debug->dfsr |= causes | (debug->watch_countdown ? DWTTRAP : 0);
	debug->due = 0;
	debug->watch_countdown = 0;
	debug->transferring = false;
	board->cpu.locked_up = false;
	board->truth.counts[SIM_HALTS]++;
	sim_calls_halt(board);
	sim_board_update(board);
}

/* Draining and refilling the pipeline takes cycles that the counter sees and the truth does not. */
static void add_overhead(struct sim_cpu *cpu, uint64_t ticks)
{
	cpu->now += ticks;
	cpu->overhead_ticks += ticks;
}

static void resume(struct sim_board *board)
{
	const struct sim_config *config = &board->config;
	uint64_t overhead = config->halt_overhead + cyc_random_below(&board->random, config->halt_jitter + 1);

	sim_board_update(board);
	board->debug.halted = false;
	board->debug.was_restarted = true;
	board->debug.refills = true;
	overhead += config->halt_hiccup && board->truth.counts[SIM_HALTS] % config->halt_hiccup == 0;
	add_overhead(&board->cpu, overhead);
	board->reset_due |= config->reset_at_halt && board->truth.counts[SIM_HALTS] == config->reset_at_halt;
	sim_board_update(board);
}

bool sim_debug_stops(struct sim_board *board)
{
	struct sim_debug *debug = &board->debug;
	uint32_t causes = debug->due | (debug->control & SIM_C_HALT ? HALTED : 0);

	if (causes)
		halt(board, causes);
	return causes;
}

bool sim_debug_breaks(struct sim_board *board, const struct sim_instruction *instruction)
{
	if (instruction->kind != SIM_BKPT && !sim_fpb_matches(board, board->cpu.pc))
		return false;
	if (is_enabled(&board->debug))
		halt(board, BKPT);
	else
		sim_exception_fault(board, 0);
	return true;
}

void sim_debug_execute(struct sim_board *board)
{
	struct sim_debug *debug = &board->debug;

	if (debug->refills)
		add_overhead(&board->cpu, board->config.halt_refill);
	debug->refills = false;
	if (is_stepping(debug))
		debug->due |= HALTED;
	if (debug->watch_countdown && !--debug->watch_countdown)
		debug->due |= DWTTRAP;
	if (debug->due || debug->watch_countdown)
		board->cpu.deadline = 0;
}

void sim_debug_preempted(struct sim_board *board)
{
	if (board->config.breakpoint_erratum && is_enabled(&board->debug) &&
	    sim_fpb_matches(board, board->cpu.pc))
		board->debug.due |= BKPT | HALTED;
}

void sim_debug_entered(struct sim_board *board, unsigned exception)
{
	struct sim_debug *debug = &board->debug;

	if (is_stepping(debug))
		debug->due |= HALTED;
	if (exception == SIM_HARDFAULT && is_enabled(debug) && debug->demcr & VC_HARDERR)
		debug->due |= VCATCH;
}

/* Called once the matching instruction is counted as begun. */
void sim_debug_watchpoint(struct sim_board *board)
{
	struct sim_debug *debug = &board->debug;

	if (!is_enabled(debug) || debug->watch_countdown)
		return;
	debug->watch_countdown = (unsigned)board->config.watchpoint_delay;
	if (!debug->watch_countdown)
		debug->due |= DWTTRAP;
	board->cpu.deadline = 0;
}

void sim_debug_after_reset(struct sim_board *board)
{
	struct sim_debug *debug = &board->debug;

	debug->halted = false;
	debug->control &= ~SIM_C_HALT;
	debug->was_reset = true;
	debug->watch_countdown = 0;
	debug->due = is_enabled(debug) && debug->demcr & VC_CORERESET ? VCATCH : 0;
}

void sim_debug_clear(struct sim_board *board)
{
	struct sim_debug *debug = &board->debug;

	if (debug->halted)
		resume(board);
	debug->control = debug->demcr = debug->dfsr = debug->due = debug->watch_countdown = 0;
}

static void complete_transfer(struct sim_board *board)
{
	struct sim_debug *debug = &board->debug;

	if (!debug->transferring || !(debug->halted || board->config.live_registers) ||
	    board->cpu.now < debug->transfer_done)
		return;
	debug->transferring = false;
	if (debug->dcrsr & DCRSR_WRITE)
		sim_cpu_write(board, debug->dcrsr & 0x7f, debug->dcrdr);
	else
		debug->dcrdr = sim_cpu_read(&board->cpu, debug->dcrsr & 0x7f);
}

static uint32_t read_dhcsr(struct sim_board *board)
{
	struct sim_debug *debug = &board->debug;
	const struct sim_cpu *cpu = &board->cpu;
	uint64_t awake = sim_cpu_cycles(cpu) - cpu->sleep_ticks;
	bool retired = awake != debug->cycles_seen && !cpu->locked_up;
	bool restarted = debug->was_restarted && board->core->architecture == SIM_V8M;
	uint32_t value = debug->control | (uint32_t)!debug->transferring << 16 |
			 (uint32_t)debug->halted << 17 | (uint32_t)(cpu->sleep != SIM_AWAKE) << 18 |
			 (uint32_t)cpu->locked_up << 19 | (uint32_t)retired << 24 |
			 (uint32_t)(debug->was_reset || board->in_reset) << 25 | (uint32_t)restarted << 26;

	debug->cycles_seen = awake;
	debug->was_reset = debug->was_restarted = false;
	return value;
}

uint32_t sim_debug_read(struct sim_board *board, uint32_t address)
{
	complete_transfer(board);
	switch (address) {
	case SIM_DFSR:
		return board->debug.dfsr;
	case SIM_DHCSR:
		return read_dhcsr(board);
	case DCRDR:
		return board->debug.dcrdr;
	case DEMCR:
		return board->debug.demcr;
	default:
		return 0;
	}
}

static void write_dhcsr(struct sim_board *board, uint32_t value)
{
	struct sim_debug *debug = &board->debug;
	/* C_MASKINTS changes only in a write that keeps the core halted. */
	uint32_t mask = (debug->halted && value & SIM_C_HALT ? value : debug->control) & SIM_C_MASKINTS;

	debug->control =
		value & SIM_C_DEBUGEN ? (value & (SIM_C_DEBUGEN | SIM_C_HALT | SIM_C_STEP)) | mask : 0;
	if (!is_enabled(debug))
		debug->due = debug->watch_countdown = 0;
	if (debug->halted && !(debug->control & SIM_C_HALT))
		resume(board);
}

void sim_debug_write(struct sim_board *board, uint32_t address, uint32_t value, bool by_debugger)
{
	struct sim_debug *debug = &board->debug;

	complete_transfer(board);
	if (address == SIM_DFSR) {
		debug->dfsr &= ~value;
	} else if (address == SIM_DHCSR && value >> 16 == 0xa05f && by_debugger) {
		write_dhcsr(board, value);
	} else if (address == DCRSR) {
		/* A running core completes it only with --live-registers. */
		debug->dcrsr = value;
		debug->transferring = true;
		debug->transfer_done =
			board->cpu.now + sim_board_ticks(board, (double)board->config.register_delay);
	} else if (address == DCRDR) {
		debug->dcrdr = value;
	} else if (address == DEMCR) {
		board->truth.counts[SIM_COUNTER_DISABLES] +=
			by_debugger && debug->demcr & ~value & SIM_TRCENA;
		sim_dwt_sync(board);
		debug->demcr = value & DEMCR_BITS;
		sim_board_update(board);
	}
}
