/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/board.h"

enum {
	CTRL = 0,
	CYCCNT = 4,
	EXCCNT = 0xc,
	SLEEPCNT = 0x10,
	PCSR = 0x1c,
	COMP0 = 0x20
};
enum {
	LAR = 0xfb0,
	LSR = 0xfb4
};

#define CYCTAP (1U << 9)
#define PCSAMPLENA (1U << 12)
#define EXCEVTENA (1U << 18)
#define SLEEPEVTENA (1U << 19)
#define NOCYCCNT (1U << 25)
#define MATCHED (1U << 24)
#define LOCK_KEY 0xc5acce55U
#define COLD_JUNK 0x40000000U
#define NO_SAMPLE 0xffffffffU

/* What a comparator's FUNCTION asks for, whatever the architecture. */
enum {
	ON_PC = 1,
	ON_READ = 2,
	ON_WRITE = 4,
	ON_DATA = ON_READ | ON_WRITE,
	HALTS = 8,
	SENDS_MATCH = 0x10,
	SENDS_PC = 0x20,
	SENDS_VALUE = 0x40,
};

static bool is_v8(const struct sim_board *board)
{
	return board->core->architecture == SIM_V8M;
}

static bool is_v6(const struct sim_board *board)
{
	return board->core->architecture == SIM_V6M;
}

static bool is_on(const struct sim_board *board, uint32_t ctrl_bit)
{
	return board->debug.demcr & SIM_TRCENA && board->dwt.ctrl & ctrl_bit;
}

/* ARMv8-M comparators differ in what they can match. These are an STM32L5's. */
static uint32_t identity(unsigned index)
{
	static const uint8_t top_bytes[] = { 0x58, 0xd0, 0x50, 0xf0 };

	return (uint32_t)top_bytes[index % 4] << 24;
}

static unsigned v8_meaning(uint32_t function)
{
	static const uint8_t matches[16] = {
		[2] = ON_PC, [4] = ON_DATA, ON_WRITE, ON_READ, [12] = ON_DATA, ON_WRITE, ON_READ
	};
	static const uint8_t actions[2][4] = { { 0, HALTS, SENDS_MATCH, SENDS_PC },
					       { 0, 0, SENDS_VALUE, SENDS_VALUE | SENDS_PC } };
	unsigned match = matches[function & 0xf];

	if (match == ON_PC && (function >> 10 & 3) != 1)
		return 0;
	return match ? match | actions[function >> 3 & 1][function >> 4 & 3] : 0;
}

static unsigned meaning_of(const struct sim_board *board, const struct sim_comparator *comparator)
{
	static const uint8_t v7[16] = {
		0,
		ON_DATA | SENDS_PC,
		ON_DATA | SENDS_VALUE,
		ON_DATA | SENDS_PC | SENDS_VALUE,
		ON_PC | HALTS,
		ON_READ | HALTS,
		ON_WRITE | HALTS,
		ON_DATA | HALTS,
		ON_PC,
		ON_READ,
		ON_WRITE,
		ON_DATA,
		ON_READ | SENDS_VALUE,
		ON_WRITE | SENDS_VALUE,
		ON_READ | SENDS_PC | SENDS_VALUE,
		ON_WRITE | SENDS_PC | SENDS_VALUE,
	};
	unsigned meaning = v7[comparator->function & 0xf];

	if (is_v8(board))
		return v8_meaning(comparator->function);
	/* Matching on the cycle count or a data value is not modelled. */
	return comparator->function & 0x180 || (is_v6(board) && !(meaning & HALTS)) ? 0 : meaning;
}

bool sim_dwt_is_armed(const struct sim_comparator *comparator)
{
	return comparator->function & 0xf;
}

/* On ARMv8-M, a comparator with MATCH 7 gives the last address of the data range that the one before begins.
 */
static const struct sim_comparator *limit_of(const struct sim_board *board,
					     const struct sim_comparator *comparator)
{
	const unsigned next = (unsigned)(comparator - board->dwt.comparators) + 1;

	if (!is_v8(board) || next == board->config.watchpoints || !(identity(next) >> 31) ||
	    (comparator[1].function & 0xf) != 7 || !(v8_meaning(comparator->function) & ON_DATA))
		return NULL;
	return &comparator[1];
}

static uint64_t span_of(const struct sim_board *board, const struct sim_comparator *comparator)
{
	const struct sim_comparator *limit = limit_of(board, comparator);

	if (limit)
		return limit->address < comparator->address
			       ? 0
			       : (uint64_t)limit->address - comparator->address + 1;
	return UINT64_C(1) << (is_v8(board) ? comparator->function >> 10 & 3 : comparator->mask);
}

static uint32_t start_of(const struct sim_board *board, const struct sim_comparator *comparator)
{
	return comparator->address & ~(uint32_t)(is_v8(board) ? 0 : span_of(board, comparator) - 1);
}

static void compare(struct sim_board *board, unsigned on, uint32_t address, unsigned size, uint32_t value)
{
	if (!(board->debug.demcr & SIM_TRCENA))
		return;
	for (unsigned i = 0; i < board->config.watchpoints; i++) {
		struct sim_comparator *comparator = &board->dwt.comparators[i];
		unsigned meaning = meaning_of(board, comparator);
		uint64_t start = start_of(board, comparator);

		if (!(meaning & on) || (uint64_t)address + size <= start ||
		    address >= start + span_of(board, comparator))
			continue;
		comparator->matched |= board->config.matched == SIM_MATCHED_WORKS ||
				       board->config.matched == SIM_MATCHED_SOMETIMES ||
				       (board->config.matched == SIM_MATCHED_EVENTS_ONLY && meaning & HALTS);
		if (meaning & HALTS)
			sim_debug_watchpoint(board);
		if (on != ON_PC && board->config.data_trace == SIM_DATA_NONE)
			continue;
		if (on != ON_PC && board->dwt.in_burst && board->config.data_trace == SIM_DATA_FIRST_WORD)
			meaning &= ~(unsigned)SENDS_PC;
		/* A packet has room for the numbers of four comparators. */
		if (i < 4 && meaning & SENDS_MATCH)
			sim_itm_hardware(board, 8 + 2 * i, 1, 1);
		if (i < 4 && meaning & SENDS_PC)
			sim_itm_hardware(board, 8 + 2 * i, on == ON_PC ? address : board->cpu.busy_pc, 4);
		if (i < 4 && meaning & SENDS_VALUE)
			sim_itm_hardware(board, 16 + 2 * i + (on == ON_WRITE), value, CYC_MIN(size, 4));
	}
}

void sim_dwt_execute(struct sim_board *board)
{
	compare(board, ON_PC, board->cpu.pc, 1, 0);
}

void sim_dwt_access(struct sim_board *board, uint32_t address, unsigned size, uint32_t value, bool is_write)
{
	board->dwt.in_burst = board->dwt.access_tick == board->cpu.busy_since;
	board->dwt.access_tick = board->cpu.busy_since;
	compare(board, is_write ? ON_WRITE : ON_READ, address, size, value);
}

static uint32_t sample_pc(const struct sim_board *board)
{
	const struct sim_cpu *cpu = &board->cpu;

	if (board->debug.halted || board->in_reset || cpu->function == board->truth.secure ||
	    (cpu->sleep && board->config.sleep_pcsr == SIM_PCSR_NONE))
		return NO_SAMPLE;
	return cpu->busy_pc;
}

/* The cycles between the packets that CYCCNT times, or 0. */
static uint32_t sample_period(const struct sim_dwt *dwt)
{
	return dwt->ctrl & PCSAMPLENA ? ((dwt->ctrl >> 1 & 0xf) + 1) * (dwt->ctrl & CYCTAP ? 1024 : 64) : 0;
}

static uint32_t sync_period(const struct sim_dwt *dwt)
{
	uint32_t tap = dwt->ctrl >> 10 & 3;

	return tap ? 1U << (22 + 2 * tap) : 0;
}

/* Whether a period ended in the latest cycles; *next is lowered to the end of the one that runs. */
static bool has_ended(const struct sim_board *board, uint32_t period, uint64_t cycles, uint64_t *next)
{
	const struct sim_cpu *cpu = &board->cpu;

	if (!period)
		return false;

	uint64_t phase = board->dwt.counted % period;

	if (!board->debug.halted && !(cpu->sleep && sim_board_counter_gated(board)))
		*next = CYC_MIN(*next, cpu->now + period - phase);
	return phase < cycles;
}

uint64_t sim_dwt_sync(struct sim_board *board)
{
	struct sim_dwt *dwt = &board->dwt;
	struct sim_cpu *cpu = &board->cpu;
	uint64_t next = SIM_NEVER;

	if (board->truth.secure)
		sim_truth_switch(board, cpu->function);

	uint64_t halted = board->config.halt_counter == SIM_COUNTER_RUNS ? cpu->halted_ticks : 0;
	uint64_t cycles =
		sim_cpu_cycles(cpu) + cpu->overhead_ticks + halted - cpu->gated_ticks - dwt->counted;

	dwt->counted += cycles;
	if (is_on(board, SLEEPEVTENA))
		dwt->sleepcnt = (uint8_t)(dwt->sleepcnt + cpu->sleep_ticks - dwt->slept);
	dwt->slept = cpu->sleep_ticks;
	if (!is_on(board, SIM_DWT_CYCCNTENA))
		return next;
	dwt->cyccnt += (uint32_t)cycles;
	if (has_ended(board, sample_period(dwt), cycles, &next))
		sim_itm_sample(board, cpu->now - dwt->counted % sample_period(dwt),
			       cpu->sleep ? 0 : sample_pc(board), cpu->sleep ? 1 : 4);
	if (has_ended(board, sync_period(dwt), cycles, &next))
		sim_itm_synchronise(board);
	return next;
}

void sim_dwt_count_exception(struct sim_board *board, unsigned cycles)
{
	if (is_on(board, EXCEVTENA))
		board->dwt.exccnt = (uint8_t)(board->dwt.exccnt + cycles);
}

uint32_t sim_dwt_ctrl(const struct sim_board *board)
{
	/* ARMv6-M has no counter, and does not say so. */
	return (uint32_t)board->config.watchpoints << 28 | board->dwt.ctrl |
	       (board->config.no_cyccnt && !is_v6(board) ? NOCYCCNT : 0);
}

static uint32_t read_comparator(struct sim_board *board, unsigned index, uint32_t field)
{
	struct sim_comparator *comparator = &board->dwt.comparators[index];
	bool matched = comparator->matched ||
		       (board->config.matched == SIM_MATCHED_ALWAYS && sim_dwt_is_armed(comparator));

	if (field != 8)
		return field == 0 ? comparator->address : field == 4 ? comparator->mask : 0;
	if (board->config.matched == SIM_MATCHED_SOMETIMES && !cyc_random_below(&board->random, 2))
		matched = false;
	comparator->matched = false;
	return comparator->function | (matched ? MATCHED : 0) | (is_v8(board) ? identity(index) : 0);
}

uint32_t sim_dwt_read(struct sim_board *board, uint32_t offset, bool by_debugger)
{
	struct sim_dwt *dwt = &board->dwt;

	if (offset == PCSR && by_debugger)
		sim_truth_sample(board);
	if (!(board->debug.demcr & SIM_TRCENA))
		return is_v6(board) ? 0 : COLD_JUNK;
	if (offset == PCSR)
		return board->config.no_pcsr ? 0 : sample_pc(board);
	if ((offset - COMP0) / 16 < board->config.watchpoints)
		return read_comparator(board, (offset - COMP0) / 16, offset % 16);
	sim_dwt_sync(board);
	switch (offset) {
	case CTRL:
		return sim_dwt_ctrl(board);
	case CYCCNT:
		return is_v6(board) || board->config.no_cyccnt ? 0 : dwt->cyccnt;
	case EXCCNT:
		return dwt->exccnt;
	case SLEEPCNT:
		return dwt->sleepcnt;
	case LSR:
		return board->config.dwt_lock == SIM_LOCK_NONE ? 0 : 1 | (uint32_t)dwt->locked << 1;
	default:
		return 0;
	}
}

static void flag_comparator(struct sim_board *board, const struct sim_comparator *comparator, int change)
{
	unsigned meaning = meaning_of(board, comparator);

	if (meaning & ON_PC)
		sim_cpu_flag(&board->cpu, start_of(board, comparator), span_of(board, comparator), change);
	if (meaning & ON_DATA && !board->cpu.wants_data)
		board->cpu.wants_data = board->cpu.stale = true;
}

static void write_comparator(struct sim_board *board, struct sim_comparator *comparator, uint32_t field,
			     uint32_t value)
{
	flag_comparator(board, comparator, -1);
	if (field == 0)
		comparator->address = value;
	else if (field == 4 && !is_v8(board))
		comparator->mask = value & (is_v6(board) ? 0x1f : 0xf);
	else if (field == 8)
		comparator->function = value & (is_v8(board) ? 0xc3f : is_v6(board) ? 0xf : 0xffdaf);
	flag_comparator(board, comparator, +1);
}

static void write_ctrl(struct sim_board *board, uint32_t value, bool by_debugger)
{
	struct sim_dwt *dwt = &board->dwt;

	value &= is_v6(board) ? 0 : board->config.no_cyccnt ? 0x3f0000 : 0x7f1fff;
	board->truth.counts[SIM_COUNTER_DISABLES] += by_debugger && dwt->ctrl & ~value & SIM_DWT_CYCCNTENA;
	/* Enabling a small counter clears it. */
	if (value & ~dwt->ctrl & EXCEVTENA)
		dwt->exccnt = 0;
	if (value & ~dwt->ctrl & SLEEPEVTENA)
		dwt->sleepcnt = 0;
	dwt->ctrl = value;
	sim_board_update(board);
}

void sim_dwt_write(struct sim_board *board, uint32_t offset, uint32_t value, bool by_debugger)
{
	struct sim_dwt *dwt = &board->dwt;

	board->truth.counts[SIM_CYCCNT_WRITES] += by_debugger && offset == CYCCNT;
	if (!(board->debug.demcr & SIM_TRCENA))
		return;
	if (offset == LAR && board->config.dwt_lock != SIM_LOCK_STUCK &&
	    board->config.dwt_lock != SIM_LOCK_NONE)
		dwt->locked = value != LOCK_KEY;
	if (dwt->locked && !(by_debugger && board->config.dwt_lock == SIM_LOCK_SOFTWARE))
		return;
	sim_dwt_sync(board);
	if (offset == CTRL)
		write_ctrl(board, value, by_debugger);
	else if (offset == CYCCNT)
		dwt->cyccnt = value;
	else if (offset == EXCCNT && !is_v6(board))
		dwt->exccnt = 0;
	else if (offset == SLEEPCNT && !is_v6(board))
		dwt->sleepcnt = 0;
	else if ((offset - COMP0) / 16 < board->config.watchpoints)
		write_comparator(board, &dwt->comparators[(offset - COMP0) / 16], offset % 16, value);
}

void sim_dwt_clear(struct sim_board *board)
{
	struct sim_dwt *dwt = &board->dwt;

	sim_dwt_sync(board);
	for (unsigned i = 0; i < board->config.watchpoints; i++)
		flag_comparator(board, &dwt->comparators[i], -1);
	*dwt = (struct sim_dwt){ .locked = board->config.dwt_lock != SIM_LOCK_NONE,
				 .counted = dwt->counted,
				 .slept = dwt->slept };
}
