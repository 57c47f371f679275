/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/board.h"

#include "sim/chip/vendor.h"

#define SYST_CSR 0xe000e010U
#define SYST_RVR 0xe000e014U
#define SYST_CVR 0xe000e018U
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

#define DBGMCU_SIZE 0x14U
#define DBGMCU_CLOCK (1U << 27)
#define EXTI0_IRQ 6U
#define FREEZE_IWDG 12U
#define LSI_PERIOD_NS 31250.0

void sim_peripherals_reset(struct sim_board *board)
{
	const struct sim_peripherals *old = &board->peripherals;

	sim_uarts_flush(board);
	board->peripherals = (struct sim_peripherals){
		.synced = board->cpu.now,
		.iwdg.reload = 0xfff,
		.dbgmcu = { old->dbgmcu[0], old->dbgmcu[1], old->dbgmcu[2], old->dbgmcu[3] },
		.held = old->held,
	};
	sim_vendor_reset(board);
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

	if (board->debug.halted && (all->dbgmcu[1] >> FREEZE_IWDG & 1 || board->chip->family == SIM_RP))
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
	uint64_t events[] = { sync_systick(board, ticks), sim_vendor_sync(board, ticks),
			      sync_watchdogs(board, ticks) };

	board->peripherals.synced = board->cpu.now;
	for (size_t i = 0; i < CYC_COUNT(events); i++)
		next = CYC_MIN(next, events[i]);
	return next;
}

bool sim_peripherals_trace_pin(const struct sim_board *board)
{
	const struct sim_chip *chip = board->chip;
	uint32_t bits = chip->dbgmcu ? board->peripherals.dbgmcu[0]
				     : sim_held(&board->peripherals.held, chip->trace_enable);

	return (bits & chip->trace_bits) == chip->trace_bits;
}

bool sim_peripherals_is_debug(const struct sim_board *board, uint32_t address)
{
	const struct sim_chip *chip = board->chip;

	return address && ((chip->dbgmcu && address - chip->dbgmcu < DBGMCU_SIZE) ||
			   address == chip->dbgmcu_key || address == chip->trace_enable);
}

/* After IDCODE, which is one of the chip's constants. */
static bool is_dbgmcu(const struct sim_chip *chip, uint32_t address)
{
	return chip->dbgmcu && address - chip->dbgmcu - 4 < DBGMCU_SIZE - 4;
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
		{ EXTI_IMR, 0x7fffff, &all->exti_imr },
		{ EXTI_SWIER, 0, &all->exti_swier },
		{ EXTI_PR, 0, &all->exti_pr },
	};

	if (is_dbgmcu(board->chip, address)) {
		const uint32_t key = board->chip->dbgmcu_key;

		*bits = !key || sim_held(&board->peripherals.held, key) & DBGMCU_CLOCK ? UINT32_MAX : 0;
		return &all->dbgmcu[(address - board->chip->dbgmcu) / 4 - 1];
	}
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
	uint32_t bits, stub, *place = register_at(board, address, &bits);

	if (sim_spin_find_stub(board, address, &stub))
		return stub;
	if (!place)
		return sim_vendor_read(board, address);
	if (!bits && is_dbgmcu(board->chip, address))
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

void sim_peripherals_write(struct sim_board *board, uint32_t address, uint32_t value, uint32_t lanes)
{
	struct sim_peripherals *all = &board->peripherals;
	uint32_t bits, *place = register_at(board, address, &bits);

	sim_board_update(board);
	if (place)
		*place = (*place & ~(bits & lanes)) | (value & bits);
	else
		sim_vendor_write(board, address, value, lanes);
	if (address == SYST_CVR) {
		all->systick.value = 0;
		all->systick.csr &= ~(uint32_t)COUNTFLAG;
	} else if (address == IWDG_KR) {
		write_key(board, value & 0xffff);
	} else if (address >= EXTI_IMR && address <= EXTI_PR) {
		write_exti(board, address, value);
	}
	sim_board_update(board);
}
