/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_CHIP_PERIPHERALS_H
#define CYC_SIM_CHIP_PERIPHERALS_H

#include <stdbool.h>
#include <stdint.h>

struct sim_board;

struct sim_systick {
	uint32_t csr, reload, value;
	uint64_t prescaled;
};

struct sim_timer {
	uint32_t cr1, dier, sr, count, prescaler, reload;
	uint64_t prescaled;
};

struct sim_watchdog {
	bool running, unlocked;
	uint32_t prescaler, reload;
	uint64_t left; /* ticks */
};

/* SysTick, and the few parts of an STM32F4 that firmware needs to make interrupts. */
struct sim_peripherals {
	uint64_t synced; /* the tick up to which all of this is right */
	struct sim_systick systick;
	struct sim_timer timers[2];
	struct sim_watchdog iwdg;
	uint64_t unfed; /* ticks of the present halt that the --watchdog has seen */
	uint32_t exti_imr, exti_swier, exti_pr;
	uint32_t dbgmcu_key, trace_config;
	uint32_t dbgmcu[3]; /* CR, APB1_FZ and APB2_FZ; only a loss of power clears them */
};

void sim_peripherals_reset(struct sim_board *board);

/* Brings them up to now. Returns the tick of the next interrupt or reset. */
uint64_t sim_peripherals_sync(struct sim_board *board);
bool sim_peripherals_trace_pin(const struct sim_board *board);
bool sim_peripherals_is_debug(const struct sim_board *board, uint32_t address);

/* An address that is none of theirs reads as zero and ignores writes. */
uint32_t sim_peripherals_read(struct sim_board *board, uint32_t address, bool keeps_countflag);
void sim_peripherals_write(struct sim_board *board, uint32_t address, uint32_t value);

#endif
