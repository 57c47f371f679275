/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_CHIP_VENDOR_H
#define CYC_SIM_CHIP_VENDOR_H

#include "sim/chip/timers.h"

/* A chip's peripherals, as data. A register that the data does not mention holds what was written to it. */
struct sim_vendor {
	const struct sim_timer_unit *timers; /* TIM2 and TIM3 come first */
	size_t timer_count;
};

#define SIM_TIMERS(list) .timers = (list), .timer_count = CYC_COUNT(list)

extern const struct sim_vendor sim_stm32f4, sim_stm32f7, sim_stm32g0, sim_stm32l5, sim_plain_chip;

void sim_vendor_reset(struct sim_board *board);
uint32_t sim_vendor_read(struct sim_board *board, uint32_t address);
void sim_vendor_write(struct sim_board *board, uint32_t address, uint32_t value, uint32_t lanes);

/* What was last written to a register. */
uint32_t sim_vendor_held(const struct sim_board *board, uint32_t address);

#endif
