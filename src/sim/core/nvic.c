/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/board.h"

#include "base/bytes.h"

#define ICTR 0xe000e004U
#define ISER 0xe000e100U
#define ICER 0xe000e180U
#define ISPR 0xe000e200U
#define ICPR 0xe000e280U
#define IABR 0xe000e300U
#define IPR 0xe000e400U
#define CPUID 0xe000ed00U
#define ICSR 0xe000ed04U
#define VTOR 0xe000ed08U
#define SCR 0xe000ed10U
#define CCR 0xe000ed14U
#define SHPR 0xe000ed18U
#define SHCSR 0xe000ed24U
#define CFSR 0xe000ed28U
#define HFSR 0xe000ed2cU
#define CPACR 0xe000ed88U
#define STIR 0xe000ef00U
#define FPCCR 0xe000ef34U
#define DAUTHSTATUS 0xe000efb8U
#define MVFR 0xe000ef40U

#define SCR_SEVONPEND 0x10U
#define IRQS (SIM_EXCEPTIONS - SIM_IRQ0)
#define THREAD_PRIORITY 256

static bool has(const struct sim_exception_set *set, unsigned number)
{
	return number < SIM_EXCEPTIONS && set->words[number / 64] >> number % 64 & 1;
}

static void put(struct sim_exception_set *set, unsigned number, bool member)
{
	uint64_t bit = UINT64_C(1) << number % 64;

	set->words[number / 64] = (set->words[number / 64] & ~bit) | (member ? bit : 0);
}

void sim_nvic_reset(struct sim_board *board)
{
	board->nvic = (struct sim_nvic){ .enabled.words[0] = 0xffff,
					 .vtor = board->memory.boot_vectors,
					 .ccr = 0x200,
					 .fpccr = 0xc0000000 };
}

void sim_nvic_pend(struct sim_board *board, unsigned number, uint64_t tick)
{
	struct sim_nvic *nvic = &board->nvic;

	if (number >= SIM_EXCEPTIONS || has(&nvic->pending, number))
		return;
	put(&nvic->pending, number, true);
	nvic->requested[number] = tick;
	board->cpu.event |= (nvic->scr & SCR_SEVONPEND) != 0;
	board->cpu.deadline = 0;
}

void sim_nvic_set_line(struct sim_board *board, unsigned irq, bool high, uint64_t tick)
{
	if (high && !has(&board->nvic.lines, SIM_IRQ0 + irq))
		sim_nvic_pend(board, SIM_IRQ0 + irq, tick);
	put(&board->nvic.lines, SIM_IRQ0 + irq, high);
}

static int priority_of(const struct sim_nvic *nvic, unsigned number)
{
	return number <= SIM_HARDFAULT ? (int)number - 4 : nvic->priority[number];
}

static int group_of(const struct sim_nvic *nvic, int priority)
{
	return priority < 0 ? priority : priority & ~((2 << nvic->prigroup) - 1);
}

/* The most urgent enabled or active member of a set, or 0. */
static unsigned most_urgent(const struct sim_nvic *nvic, const struct sim_exception_set *set)
{
	unsigned best = 0;

	for (unsigned i = 0; i < CYC_COUNT(set->words); i++) {
		uint64_t word = set->words[i] & (set == &nvic->active ? UINT64_MAX : nvic->enabled.words[i]);

		for (; word; word &= word - 1) {
			unsigned number = 64 * i + (unsigned)__builtin_ctzll(word);

			if (!best || priority_of(nvic, number) < priority_of(nvic, best))
				best = number;
		}
	}
	return best;
}

static bool preempts(const struct sim_board *board, unsigned number, bool heed_primask)
{
	const struct sim_nvic *nvic = &board->nvic;
	const struct sim_cpu *cpu = &board->cpu;
	unsigned running = most_urgent(nvic, &nvic->active);
	int level = running ? group_of(nvic, priority_of(nvic, running)) : THREAD_PRIORITY;

	if (cpu->basepri)
		level = CYC_MIN(level, group_of(nvic, (int)cpu->basepri));
	if (cpu->primask && heed_primask)
		level = CYC_MIN(level, 0);
	if (cpu->faultmask)
		level = CYC_MIN(level, -1);
	return group_of(nvic, priority_of(nvic, number)) < level;
}

static unsigned candidate(const struct sim_board *board)
{
	struct sim_exception_set pending = board->nvic.pending;

	if (sim_debug_masks(board))
		pending = (struct sim_exception_set){ { pending.words[0] & ((1U << SIM_PENDSV) - 1) } };
	return most_urgent(&board->nvic, &pending);
}

unsigned sim_nvic_ready(const struct sim_board *board)
{
	unsigned number = candidate(board);

	return number && preempts(board, number, true) ? number : 0;
}

bool sim_nvic_wakes(const struct sim_board *board)
{
	unsigned number = candidate(board);

	return number && preempts(board, number, board->cpu.sleep == SIM_UNTIL_EVENT);
}

bool sim_nvic_can_take(const struct sim_board *board, unsigned number)
{
	return preempts(board, number, true);
}

void sim_nvic_activate(struct sim_board *board, unsigned number)
{
	put(&board->nvic.pending, number, false);
	put(&board->nvic.active, number, true);
	board->nvic.depth++;
}

void sim_nvic_deactivate(struct sim_board *board, unsigned number)
{
	if (!has(&board->nvic.active, number))
		return;
	put(&board->nvic.active, number, false);
	board->nvic.depth--;
	if (has(&board->nvic.lines, number))
		sim_nvic_pend(board, number, board->cpu.now);
}

static uint32_t irq_word(const struct sim_exception_set *set, uint32_t offset)
{
	uint32_t word = 0;

	for (unsigned bit = 0; bit < 32; bit++)
		word |= (uint32_t)has(set, SIM_IRQ0 + offset * 8 + bit) << bit;
	return word;
}

static uint32_t read_icsr(const struct sim_board *board)
{
	const struct sim_nvic *nvic = &board->nvic;
	const uint64_t *words = nvic->pending.words;
	bool irq_pending = words[0] >> SIM_IRQ0 | words[1] | words[2] | words[3];

	return board->cpu.exception | (uint32_t)(nvic->depth == 1) << 11 |
	       most_urgent(nvic, &nvic->pending) << 12 | (uint32_t)irq_pending << 22 |
	       (uint32_t)has(&nvic->pending, SIM_SYSTICK) << 26 |
	       (uint32_t)has(&nvic->pending, SIM_PENDSV) << 28 | (uint32_t)has(&nvic->pending, SIM_NMI) << 31;
}

static uint8_t *priority_bytes(struct sim_nvic *nvic, uint32_t address)
{
	if (address - IPR < IRQS)
		return &nvic->priority[SIM_IRQ0 + address - IPR];
	return address - SHPR < 12 ? &nvic->priority[4 + address - SHPR] : NULL;
}

static uint32_t *plain_register(struct sim_nvic *nvic, uint32_t address)
{
	switch (address) {
	case VTOR:
		return &nvic->vtor;
	case SCR:
		return &nvic->scr;
	case CCR:
		return &nvic->ccr;
	case SHCSR:
		return &nvic->shcsr;
	case CPACR:
		return &nvic->cpacr;
	case FPCCR:
		return &nvic->fpccr;
	default:
		return NULL;
	}
}

uint32_t sim_nvic_read(struct sim_board *board, uint32_t address)
{
	struct sim_nvic *nvic = &board->nvic;
	const uint8_t *priorities = priority_bytes(nvic, address);
	const uint32_t *plain = plain_register(nvic, address);

	if (priorities)
		return cyc_get_le32(priorities);
	if (plain)
		return *plain;
	if (address >= ISER && address < ISPR)
		return irq_word(&nvic->enabled, address & 0x7f);
	if (address >= ISPR && address < IABR + 0x80)
		return irq_word(address < IABR ? &nvic->pending : &nvic->active, address & 0x7f);
	if (address - MVFR < sizeof(board->core->mvfr))
		return board->core->mvfr[(address - MVFR) / 4];
	switch (address) {
	case ICTR:
		return board->core->architecture == SIM_V6M ? 0 : IRQS / 32;
	case CPUID:
		return board->core->cpuid;
	case ICSR:
		return read_icsr(board);
	case SIM_AIRCR:
		return 0xfa050000 | nvic->prigroup << 8;
	case DAUTHSTATUS: /* Non-secure debug is allowed; Secure debug, where there is Secure code, is not. */
		return board->core->architecture != SIM_V8M ? 0 : board->truth.secure ? 0xaf : 0x0f;
	case CFSR:
		return nvic->cfsr;
	case HFSR:
		return nvic->hfsr;
	default:
		return 0;
	}
}

static void write_irq_bits(struct sim_board *board, uint32_t address, uint32_t bits)
{
	struct sim_nvic *nvic = &board->nvic;

	for (; bits; bits &= bits - 1) {
		unsigned number = SIM_IRQ0 + (address & 0x7f) * 8 + (unsigned)__builtin_ctz(bits);

		if (number >= SIM_EXCEPTIONS)
			return;
		if (address < ISPR)
			put(&nvic->enabled, number, address < ICER);
		else if (address < ICPR)
			sim_nvic_pend(board, number, board->cpu.now);
		else if (!has(&nvic->lines, number) || has(&nvic->active, number))
			put(&nvic->pending, number, false);
	}
}

static void write_icsr(struct sim_board *board, uint32_t value)
{
	if (value & 1U << 25)
		put(&board->nvic.pending, SIM_SYSTICK, false);
	if (value & 1U << 26)
		sim_nvic_pend(board, SIM_SYSTICK, board->cpu.now);
	if (value & 1U << 27)
		put(&board->nvic.pending, SIM_PENDSV, false);
	if (value & 1U << 28)
		sim_nvic_pend(board, SIM_PENDSV, board->cpu.now);
	if (value & 1U << 31)
		sim_nvic_pend(board, SIM_NMI, board->cpu.now);
}

void sim_nvic_write(struct sim_board *board, uint32_t address, uint32_t value, uint32_t mask)
{
	struct sim_nvic *nvic = &board->nvic;
	uint8_t *priorities = priority_bytes(nvic, address);
	uint32_t *plain = plain_register(nvic, address);

	if (priorities) {
		cyc_put_le32(priorities, (cyc_get_le32(priorities) & ~mask) |
						 (value & board->core->priority_mask * 0x01010101U));
	} else if (plain) {
		*plain = (*plain & ~mask) | value;
	} else if (address >= ISER && address < IABR) {
		write_irq_bits(board, address, value);
	} else if (address == ICSR) {
		write_icsr(board, value);
	} else if (address == SIM_AIRCR && value >> 16 == 0x05fa) {
		nvic->prigroup = value >> 8 & 7;
		/* SYSRESETREQ; or VECTRESET, which only ARMv7-M has. */
		board->reset_due |= value & 4 || (value & 1 && board->core->architecture == SIM_V7M);
	} else if (address == CFSR) {
		nvic->cfsr &= ~value;
	} else if (address == HFSR) {
		nvic->hfsr &= ~value;
	} else if (address == STIR && board->core->architecture != SIM_V6M) {
		sim_nvic_pend(board, SIM_IRQ0 + (value & 0x1ff), board->cpu.now);
	}
}
