/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_DEBUG_DWT_H
#define CYC_SIM_DEBUG_DWT_H

#include "sim/debug/debug.h"

#define SIM_DWT_CYCCNTENA 1U
#define SIM_DWT_EXCTRCENA (1U << 16)

struct sim_comparator {
	uint32_t address, mask, function;
	bool matched;
};

struct sim_dwt {
	uint32_t ctrl, cyccnt;
	uint8_t exccnt, sleepcnt;
	bool locked;
	uint64_t counted, slept; /* the ticks up to which cyccnt and sleepcnt are right */
	uint64_t access_tick;    /* when the instruction began that last used memory */
	bool in_burst;           /* it had done so before */
	struct sim_comparator comparators[SIM_MAX_COMPARATORS];
};

void sim_dwt_clear(struct sim_board *board);

/* Brings the counters up to now. Returns the tick of the next periodic trace packet. */
uint64_t sim_dwt_sync(struct sim_board *board);
void sim_dwt_count_exception(struct sim_board *board, unsigned cycles);

/* The instruction at the PC begins; the core has read or written data. */
void sim_dwt_execute(struct sim_board *board);
void sim_dwt_access(struct sim_board *board, uint32_t address, unsigned size, uint32_t value, bool is_write);

bool sim_dwt_is_armed(const struct sim_comparator *comparator);
uint32_t sim_dwt_ctrl(const struct sim_board *board);
uint32_t sim_dwt_read(struct sim_board *board, uint32_t offset, bool by_debugger);
void sim_dwt_write(struct sim_board *board, uint32_t offset, uint32_t value, bool by_debugger);

#endif
