/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_CHIP_PERIPHERALS_H
#define CYC_SIM_CHIP_PERIPHERALS_H

#include "sim/chip/counter.h"
#include "sim/chip/held.h"
#include "sim/chip/timers.h"
#include "sim/chip/uart.h"

struct sim_board;

struct sim_systick {
	uint32_t csr, reload, value;
	uint64_t prescaled;
	bool is_firmwares; /* the firmware has turned it on, so a debugger must not write it */
};

struct sim_watchdog {
	bool running, unlocked;
	uint32_t prescaler, reload;
	uint64_t left; /* ticks */
};

/* SysTick, and all that lies outside the core. So that one image runs on every chip, each has an STM32F4's
 * TIM2 and TIM3 (which need no clock), its IWDG (KR, PR, RLR) and its EXTI lines 0 to 4 (IMR, SWIER, PR).
 * In a halt SysTick stops. The timers run on unless DBGMCU +8 has bit 0 or 1, and the IWDG unless it has
 * bit 12; on the RP chips they always stop. */
struct sim_peripherals {
	uint64_t synced; /* the tick up to which all of this is right */
	struct sim_systick systick;
	struct sim_timers timers;
	struct sim_watchdog iwdg;
	uint64_t unfed; /* ticks of the present halt that the --watchdog has seen */
	uint32_t exti_imr, exti_swier, exti_pr;
	uint32_t dbgmcu[4]; /* CR and the freeze registers; only a loss of power clears them */
	struct sim_uarts uarts;
	struct sim_clocked_counter counters[SIM_MAX_COUNTERS];
	struct sim_held held; /* all other registers */
};

void sim_peripherals_reset(struct sim_board *board);

/* Brings them up to now. Returns the tick of the next interrupt or reset. */
uint64_t sim_peripherals_sync(struct sim_board *board);
bool sim_peripherals_trace_pin(const struct sim_board *board);
bool sim_peripherals_is_debug(const struct sim_board *board, uint32_t address);

uint32_t sim_peripherals_read(struct sim_board *board, uint32_t address, bool keeps_countflag);

/* lanes selects the bytes that are written; the others are 0 in value. */
void sim_peripherals_write(struct sim_board *board, uint32_t address, uint32_t value, uint32_t lanes);

#endif
