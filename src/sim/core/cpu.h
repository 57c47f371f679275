/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_CORE_CPU_H
#define CYC_SIM_CORE_CPU_H

#include "sim/chip/memory.h"

#include <unicorn/unicorn.h>

#define SIM_NEVER UINT64_MAX
#define SIM_FLAG_SLOTS 8192U

#define SIM_CONTROL_NPRIV 1U
#define SIM_CONTROL_SPSEL 2U
#define SIM_CONTROL_FPCA 4U

enum {
	SIM_SP = 13,
	SIM_LR = 14,
	SIM_PC = 15
};

enum sim_phase {
	SIM_FLOWING,  /* Unicorn is where the core is */
	SIM_STARTING, /* Unicorn is being started at an instruction that is cleared to run */
	SIM_LEAVING,  /* the core went elsewhere, and Unicorn has been told to stop */
};

enum sim_sleep {
	SIM_AWAKE,
	SIM_UNTIL_INTERRUPT,
	SIM_UNTIL_EVENT
};

struct sim_board;

/* Unicorn holds R0 to R14, the flags and the FPU. Its idea of modes, stacks and masks is never used. */
struct sim_cpu {
	/* Time is in ticks of the core clock, and passes whatever the core does. */
	uint64_t now;
	uint64_t deadline; /* until then, instructions need no more than counting; 0 asks for a look */
	uint64_t limit;    /* where the core pauses */
	uint64_t halted_ticks, overhead_ticks, reset_ticks, sleep_ticks;
	uint64_t gated_ticks; /* true cycles in which CYCCNT stood still */

	uint32_t pc;
	uint32_t busy_pc;                   /* the instruction that the latest cycles were spent on */
	uint64_t busy_since;                /* when the latest instruction began */
	const struct sim_instruction *last; /* what led here; NULL after an exception or a reset */
	struct sim_function *function;      /* whose cycles are being spent */
	struct sim_region *region;
	enum sim_phase phase;
	uint32_t itstate;
	bool used_fpu; /* written at each instruction: sharing a word with the two above would stall their
			  load */
	bool rewind;   /* Unicorn is running on past the place where the core left */

	uint32_t exception, control, primask, basepri, faultmask;
	uint32_t other_sp, stack_limits[2];
	uint32_t saved_sp, saved_operand; /* across an MSR */
	enum sim_sleep sleep;
	bool event, locked_up;
	bool stale;      /* Unicorn must translate the code again */
	bool wants_data; /* someone watches data accesses */

	uc_engine *uc;
	uc_context *context;
	uc_hook data_hook;
	struct sim_fiber *fiber;
	/* By address, hashed: how many comparators and open calls care about an instruction. */
	uint16_t flags[SIM_FLAG_SLOTS];
};

/* Cycles that the core would have taken with no debugger stopping it, sleep included. */
static inline uint64_t sim_cpu_cycles(const struct sim_cpu *cpu)
{
	return cpu->now - cpu->halted_ticks - cpu->overhead_ticks - cpu->reset_ticks;
}

static inline bool sim_cpu_flagged(const struct sim_cpu *cpu, uint32_t address)
{
	return cpu->flags[address / 2 % SIM_FLAG_SLOTS];
}

static inline bool sim_cpu_on_psp(const struct sim_cpu *cpu)
{
	return !cpu->exception && cpu->control & SIM_CONTROL_SPSEL;
}

/* cpu.c: running instructions. */
int sim_cpu_open(struct sim_board *board, struct cyc_error *err);
void sim_cpu_close(struct sim_cpu *cpu);
void sim_cpu_run(struct sim_cpu *cpu, uint64_t until);

/* Adds (+1) or withdraws (-1) an interest in the instructions of a range. */
void sim_cpu_flag(struct sim_cpu *cpu, uint32_t address, uint64_t size, int change);

/* Moves on to the instruction at an address, and charges the following cycles to it. */
void sim_cpu_jump(struct sim_board *board, uint32_t address);

/* registers.c */
uint32_t sim_cpu_get(const struct sim_cpu *cpu, unsigned number);
void sim_cpu_set(struct sim_cpu *cpu, unsigned number, uint32_t value);
uint32_t sim_cpu_stack(const struct sim_cpu *cpu, bool process);
void sim_cpu_set_stack(struct sim_cpu *cpu, bool process, uint32_t value);

/* Changes the mode, and with it the stack. */
void sim_cpu_set_mode(struct sim_cpu *cpu, uint32_t exception, uint32_t control);

/* Any register, by its DCRSR selector. */
#define SIM_XPSR 16U
#define SIM_FPSCR 33U
#define SIM_S0 64U
uint32_t sim_cpu_read(const struct sim_cpu *cpu, unsigned selector);
void sim_cpu_write(struct sim_board *board, unsigned selector, uint32_t value);

/* Around Unicorn's run of an MSR; and after an MRS or a CPS. */
void sim_cpu_before_msr(struct sim_cpu *cpu, uint32_t bits);
void sim_cpu_after_msr(struct sim_board *board, uint32_t bits);
void sim_cpu_after_mrs(struct sim_cpu *cpu, uint32_t bits);
void sim_cpu_after_cps(struct sim_cpu *cpu, uint32_t bits);

#endif
