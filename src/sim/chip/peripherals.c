/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/board.h"

#define SYST_CSR 0xe000e010U
#define SYST_RVR 0xe000e014U
#define SYST_CVR 0xe000e018U
#define TIM2 0x40000000U
#define TIM_STRIDE 0x400U
#define IWDG_KR 0x40003000U
#define IWDG_PR 0x40003004U
#define IWDG_RLR 0x40003008U
#define EXTI_IMR 0x40013c00U
#define EXTI_SWIER 0x40013c10U
#define EXTI_PR 0x40013c14U

enum {
	ENABLE = 1,
	TICKINT = 2,
	CLKSOURCE = 4,
	COUNTFLAG = 1 << 16
};
enum {
	TIM_CR1 = 0,
	TIM_DIER = 0xc,
	TIM_SR = 0x10,
	TIM_EGR = 0x14,
	TIM_CNT = 0x24,
	TIM_PSC = 0x28,
	TIM_ARR = 0x2c
};

#define TIM2_IRQ 28U
#define EXTI0_IRQ 6U
#define FREEZE_IWDG 12U
#define LSI_PERIOD_NS 31250.0

void sim_peripherals_reset(struct sim_board *board)
{
	const struct sim_peripherals *old = &board->peripherals;

	board->peripherals = (struct sim_peripherals){
		.synced = board->cpu.now,
		.timers = { { .reload = UINT32_MAX }, { .reload = UINT16_MAX } },
		.iwdg.reload = 0xfff,
		.dbgmcu = { old->dbgmcu[0], old->dbgmcu[1], old->dbgmcu[2] },
	};
}

static bool is_frozen(const struct sim_board *board, unsigned bit)
{
	return board->debug.halted &&
	       (board->peripherals.dbgmcu[1] >> bit & 1 || board->chip->family == SIM_RP);
}

/* SysTick pends on reaching 0, and reloads one tick later. */
static uint64_t sync_systick(struct sim_board *board, uint64_t ticks)
{
	struct sim_systick *systick = &board->peripherals.systick;
	uint64_t divider = systick->csr & CLKSOURCE ? 1 : 8, period = (uint64_t)systick->reload + 1,
		 now = board->cpu.now;

	if (!(systick->csr & ENABLE) || board->debug.halted || (!systick->reload && !systick->value))
		return SIM_NEVER;

	uint64_t steps = (systick->prescaled + ticks) / divider,
		 left = systick->value ? systick->value : period;

	systick->prescaled = (systick->prescaled + ticks) % divider;
	if (steps < left) {
		left -= steps;
	} else {
		systick->csr |= COUNTFLAG;
		if (systick->csr & TICKINT)
			sim_nvic_pend(board, SIM_SYSTICK,
				      now - (steps - left) * divider - systick->prescaled);
		left = period - (steps - left) % period;
	}
	if (steps)
		systick->value = left == period ? 0 : (uint32_t)left;
	return systick->csr & TICKINT ? now + left * divider - systick->prescaled : SIM_NEVER;
}

static uint64_t sync_timer(struct sim_board *board, unsigned index, uint64_t ticks)
{
	struct sim_timer *timer = &board->peripherals.timers[index];
	uint64_t divider = (uint64_t)timer->prescaler + 1, period = (uint64_t)timer->reload + 1;
	uint64_t now = board->cpu.now, raised = now, next = SIM_NEVER;

	if (timer->cr1 & 1 && timer->reload && !is_frozen(board, index)) {
		uint64_t count = timer->count + (timer->prescaled + ticks) / divider;

		timer->prescaled = (timer->prescaled + ticks) % divider;
		timer->count = (uint32_t)(count % period);
		if (count >= period) {
			timer->sr |= 1;
			raised -= CYC_MIN(ticks, (count - period) * divider + timer->prescaled);
		}
		if (timer->dier & ~timer->sr & 1)
			next = now + (period - timer->count) * divider - timer->prescaled;
	}
	sim_nvic_set_line(board, TIM2_IRQ + index, timer->dier & timer->sr & 1, raised);
	return next;
}

static uint64_t bite_after(struct sim_board *board, uint64_t left)
{
	if (left)
		return board->cpu.now + left;
	board->reset_due = true;
	board->cpu.deadline = 0;
	return SIM_NEVER;
}

static uint64_t sync_watchdogs(struct sim_board *board, uint64_t ticks)
{
	struct sim_peripherals *all = &board->peripherals;
	uint64_t next = SIM_NEVER;

	if (is_frozen(board, FREEZE_IWDG))
		return next;
	if (all->iwdg.running) {
		all->iwdg.left -= CYC_MIN(all->iwdg.left, ticks);
		next = bite_after(board, all->iwdg.left);
	}
	all->unfed = board->debug.halted ? all->unfed + ticks : 0;
	if (board->config.watchdog && board->debug.halted) {
		uint64_t limit = sim_board_ticks(board, (double)board->config.watchdog);
		uint64_t bite = bite_after(board, limit - CYC_MIN(limit, all->unfed));

		next = CYC_MIN(next, bite);
	}
	return next;
}

uint64_t sim_peripherals_sync(struct sim_board *board)
{
	uint64_t ticks = board->cpu.now - board->peripherals.synced, next = SIM_NEVER;
	uint64_t events[] = { sync_systick(board, ticks), sync_timer(board, 0, ticks),
			      sync_timer(board, 1, ticks), sync_watchdogs(board, ticks) };

	board->peripherals.synced = board->cpu.now;
	for (size_t i = 0; i < CYC_COUNT(events); i++)
		next = CYC_MIN(next, events[i]);
	return next;
}

bool sim_peripherals_trace_pin(const struct sim_board *board)
{
	const struct sim_chip *chip = board->chip;
	uint32_t bits = chip->dbgmcu ? board->peripherals.dbgmcu[0] : board->peripherals.trace_config;

	return (bits & chip->trace_bits) == chip->trace_bits;
}

bool sim_peripherals_is_debug(const struct sim_board *board, uint32_t address)
{
	const struct sim_chip *chip = board->chip;

	return address && ((chip->dbgmcu && address - chip->dbgmcu < 0x10) || address == chip->dbgmcu_key ||
			   address == chip->trace_enable);
}

static uint32_t *debug_register(struct sim_board *board, uint32_t address)
{
	struct sim_peripherals *all = &board->peripherals;
	const struct sim_chip *chip = board->chip;

	if (address == chip->dbgmcu_key)
		return &all->dbgmcu_key;
	if (!chip->dbgmcu)
		return &all->trace_config;
	if (address == chip->dbgmcu || (chip->dbgmcu_key && !(all->dbgmcu_key & 1U << 27)))
		return NULL;
	return &all->dbgmcu[(address - chip->dbgmcu) / 4 - 1];
}

static uint32_t *timer_register(struct sim_timer *timer, uint32_t offset, uint32_t *bits)
{
	uint32_t *registers[] = { [TIM_CR1 / 4] = &timer->cr1,       [TIM_DIER / 4] = &timer->dier,
				  [TIM_SR / 4] = &timer->sr,         [TIM_CNT / 4] = &timer->count,
				  [TIM_PSC / 4] = &timer->prescaler, [TIM_ARR / 4] = &timer->reload };

	if (offset != TIM_CNT && offset != TIM_ARR)
		*bits = UINT16_MAX;
	return offset / 4 < CYC_COUNT(registers) ? registers[offset / 4] : NULL;
}

/* *bits is set to those that hold a value. */
static uint32_t *register_at(struct sim_board *board, uint32_t address, uint32_t *bits)
{
	struct sim_peripherals *all = &board->peripherals;
	const struct {
		uint32_t address, bits, *value;
	} table[] = {
		{ SYST_CSR, 7, &all->systick.csr },
		{ SYST_RVR, 0xffffff, &all->systick.reload },
		{ SYST_CVR, 0, &all->systick.value },
		{ IWDG_PR, all->iwdg.unlocked ? 7 : 0, &all->iwdg.prescaler },
		{ IWDG_RLR, all->iwdg.unlocked ? 0xfff : 0, &all->iwdg.reload },
		{ EXTI_IMR, 0x1f, &all->exti_imr },
		{ EXTI_SWIER, 0, &all->exti_swier },
		{ EXTI_PR, 0, &all->exti_pr },
	};

	*bits = address - TIM2 - TIM_STRIDE < TIM_STRIDE ? UINT16_MAX : UINT32_MAX;
	if (sim_peripherals_is_debug(board, address)) {
		*bits = UINT32_MAX;
		return debug_register(board, address);
	}
	if (address - TIM2 < 2 * TIM_STRIDE)
		return timer_register(&all->timers[(address - TIM2) / TIM_STRIDE], address % TIM_STRIDE,
				      bits);
	for (size_t i = 0; i < CYC_COUNT(table); i++) {
		if (table[i].address == address) {
			*bits = table[i].bits;
			return table[i].value;
		}
	}
	return NULL;
}

uint32_t sim_peripherals_read(struct sim_board *board, uint32_t address, bool keeps_countflag)
{
	uint32_t bits, *place = register_at(board, address, &bits);

	if (!place)
		return 0;
	sim_board_update(board);

	uint32_t value = *place;

	if (address == SYST_CSR && !keeps_countflag)
		*place &= ~(uint32_t)COUNTFLAG;
	return value;
}

static void write_key(struct sim_board *board, uint32_t key)
{
	struct sim_watchdog *iwdg = &board->peripherals.iwdg;

	iwdg->unlocked = key == 0x5555;
	iwdg->running |= key == 0xcccc;
	if (key == 0xcccc || key == 0xaaaa)
		iwdg->left = sim_board_ticks(board, LSI_PERIOD_NS * (4 << CYC_MIN(iwdg->prescaler, 6)) *
							    (iwdg->reload + 1));
}

static void write_exti(struct sim_board *board, uint32_t address, uint32_t value)
{
	struct sim_peripherals *all = &board->peripherals;

	if (address == EXTI_SWIER) {
		all->exti_pr |= value & ~all->exti_swier & all->exti_imr;
		all->exti_swier = value & 0x1f;
	} else if (address == EXTI_PR) {
		all->exti_pr &= ~value;
		all->exti_swier &= ~value;
	}
	for (unsigned line = 0; line < 5; line++)
		sim_nvic_set_line(board, EXTI0_IRQ + line, (all->exti_pr & all->exti_imr) >> line & 1,
				  board->cpu.now);
}

void sim_peripherals_write(struct sim_board *board, uint32_t address, uint32_t value)
{
	struct sim_peripherals *all = &board->peripherals;
	uint32_t bits, *place = register_at(board, address, &bits);
	struct sim_timer *timer =
		address - TIM2 < 2 * TIM_STRIDE ? &all->timers[(address - TIM2) / TIM_STRIDE] : NULL;

	sim_board_update(board);
	if (timer && address % TIM_STRIDE == TIM_SR)
		value &= timer->sr;
	if (place)
		*place = (*place & ~bits) | (value & bits);
	if (timer && address % TIM_STRIDE == TIM_EGR && value & 1) {
		timer->count = 0;
		timer->prescaled = 0;
		timer->sr |= 1;
	} else if (address == SYST_CVR) {
		all->systick.value = 0;
		all->systick.csr &= ~(uint32_t)COUNTFLAG;
	} else if (address == IWDG_KR) {
		write_key(board, value & 0xffff);
	} else if (address >= EXTI_IMR && address <= EXTI_PR) {
		write_exti(board, address, value);
	}
	sim_board_update(board);
}
