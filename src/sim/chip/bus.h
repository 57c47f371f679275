/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_CHIP_BUS_H
#define CYC_SIM_CHIP_BUS_H

#include <stdbool.h>
#include <stdint.h>
#include <unicorn/unicorn.h>

struct sim_board;

/* Connects Unicorn to the peripherals and the system registers. */
uc_err sim_bus_map(struct sim_board *board);

/* Whether a debugger's access would stall, because the bus sleeps. */
bool sim_bus_stalls(const struct sim_board *board, uint32_t address);

/* A debugger's access of 1, 2 or 4 bytes, in the byte lanes of its address. False on a bus error. */
bool sim_bus_read(struct sim_board *board, uint32_t address, bool as_debugger, uint32_t *word);
bool sim_bus_write(struct sim_board *board, uint32_t address, unsigned size, uint32_t word);

#endif
