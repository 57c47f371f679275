/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_CHIP_TIMERS_H
#define CYC_SIM_CHIP_TIMERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SIM_MAX_TIMERS 14
#define SIM_TIMER_WORDS 24

struct sim_board;

/* One of an STM32's TIM peripherals. */
struct sim_timer_unit {
	uint32_t address;
	uint32_t clock; /* the register that enables its clock; 0 if there is none */
	uint8_t freeze; /* the offset of its freeze register in DBGMCU */
	uint8_t bit;    /* in both of them */
	uint8_t update_irq, compare_irq;
	bool is_wide; /* it has 32 bits, not 16 */
};

struct sim_timer {
	uint32_t words[SIM_TIMER_WORDS];
	uint64_t prescaled;
};

struct sim_timers {
	struct sim_timer units[SIM_MAX_TIMERS];
	uint32_t clocked, written; /* one bit each */
};

void sim_timers_reset(struct sim_board *board);

/* Lets ticks pass, up to now. Returns the tick of the next interrupt. */
uint64_t sim_timers_sync(struct sim_board *board, uint64_t ticks);

/* After a write that may have turned a timer's clock on or off. */
void sim_timers_follow_clocks(struct sim_board *board);

/* Both pass over an address that is not a timer's; the first then returns false. */
bool sim_timers_read(struct sim_board *board, uint32_t address, uint32_t *value);
void sim_timers_write(struct sim_board *board, uint32_t address, uint32_t value);

#endif
