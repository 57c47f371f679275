/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_DEBUG_DEBUG_H
#define CYC_SIM_DEBUG_DEBUG_H

#include "sim/core/thumb.h"

#define SIM_MAX_COMPARATORS 16

#define SIM_C_DEBUGEN 1U
#define SIM_C_HALT 2U
#define SIM_C_STEP 4U
#define SIM_C_MASKINTS 8U
#define SIM_TRCENA (1U << 24)

#define SIM_DFSR 0xe000ed30U
#define SIM_DHCSR 0xe000edf0U

struct sim_board;

/* Core debug and the breakpoint unit. The chip starts cold: TRCENA is clear, and DWT registers read
 * 0x40000000. C_MASKINTS changes only in a write that keeps the core halted. A pending interrupt is taken
 * before a breakpoint. A breakpoint with C_DEBUGEN clear is a HardFault. */
struct sim_debug {
	uint32_t control; /* the low half of DHCSR */
	uint32_t demcr, dfsr, dcrdr, dcrsr;
	bool halted;
	bool was_reset, was_restarted; /* DHCSR's sticky bits */
	bool refills;                  /* no instruction has run since the last resume */
	uint64_t cycles_seen;          /* awake cycles at the latest read of DHCSR */
	bool transferring;
	uint64_t transfer_done; /* a tick */
	uint32_t due;           /* DFSR bits of a halt that comes before the next instruction */
	unsigned watch_countdown;

	bool fpb_enabled;
	uint32_t breakpoints[SIM_MAX_COMPARATORS];
};

/* As after power-on. */
void sim_debug_clear(struct sim_board *board);
void sim_debug_after_reset(struct sim_board *board);

/* Between instructions: halts if a request, a step or a watchpoint says so. */
bool sim_debug_stops(struct sim_board *board);

/* Acts on a breakpoint at the PC; false if there is none. */
bool sim_debug_breaks(struct sim_board *board, const struct sim_instruction *instruction);

/* The instruction at the PC begins; an exception comes before it; a handler has been entered. */
void sim_debug_execute(struct sim_board *board);
void sim_debug_preempted(struct sim_board *board);
void sim_debug_entered(struct sim_board *board, unsigned exception);

void sim_debug_watchpoint(struct sim_board *board);
bool sim_debug_masks(const struct sim_board *board);

uint32_t sim_debug_read(struct sim_board *board, uint32_t address);
void sim_debug_write(struct sim_board *board, uint32_t address, uint32_t value, bool by_debugger);

/* fpb.c */
void sim_fpb_clear(struct sim_board *board);
bool sim_fpb_matches(const struct sim_board *board, uint32_t pc);
uint32_t sim_fpb_read(const struct sim_board *board, uint32_t offset);
void sim_fpb_write(struct sim_board *board, uint32_t offset, uint32_t value);

#endif
