/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_CORE_NVIC_H
#define CYC_SIM_CORE_NVIC_H

#include <stdbool.h>
#include <stdint.h>

#define SIM_EXCEPTIONS 256U
#define SIM_IRQ0 16U
#define SIM_LOOP_MARKS 32U

#define SIM_SCR_SLEEPONEXIT 2U
#define SIM_SCR_SLEEPDEEP 4U

enum {
	SIM_NMI = 2,
	SIM_HARDFAULT = 3,
	SIM_SVCALL = 11,
	SIM_PENDSV = 14,
	SIM_SYSTICK = 15
};

struct sim_board;

/* One bit for each exception number. */
struct sim_exception_set {
	uint64_t words[SIM_EXCEPTIONS / 64];
};

/* A frame stacked just after a branch back to a function's entry: returning there is no new call. */
struct sim_loop_mark {
	uint32_t frame;
	const struct sim_instruction *branch;
};

/* Bits of CFSR. */
enum sim_fault_cause {
	SIM_IBUSERR = 1 << 8,
	SIM_PRECISERR = 1 << 9,
	SIM_UNDEFINSTR = 1 << 16,
};

struct sim_nvic {
	struct sim_exception_set enabled, pending, active, lines;
	uint8_t priority[SIM_EXCEPTIONS];
	uint64_t requested[SIM_EXCEPTIONS]; /* the tick at which each became pending */
	unsigned depth;
	uint32_t vtor, prigroup, scr, ccr, shcsr, cfsr, hfsr, cpacr, fpccr;
	struct sim_loop_mark loop_marks[SIM_LOOP_MARKS];
	unsigned next_loop_mark;
};

/* nvic.c: which exception comes next, and the registers of the NVIC and the system control block. */
void sim_nvic_reset(struct sim_board *board);
void sim_nvic_pend(struct sim_board *board, unsigned number, uint64_t tick);

/* A peripheral's request. While it is high, the interrupt is pended again whenever it is not active. */
void sim_nvic_set_line(struct sim_board *board, unsigned irq, bool high, uint64_t tick);

/* The exception that can be taken now, or 0. */
unsigned sim_nvic_ready(const struct sim_board *board);
bool sim_nvic_wakes(const struct sim_board *board);
bool sim_nvic_can_take(const struct sim_board *board, unsigned number);
void sim_nvic_activate(struct sim_board *board, unsigned number);
void sim_nvic_deactivate(struct sim_board *board, unsigned number);
uint32_t sim_nvic_read(struct sim_board *board, uint32_t address);

/* mask selects the bytes that are written. */
void sim_nvic_write(struct sim_board *board, uint32_t address, uint32_t value, uint32_t mask);

/* exception.c: entry and return. */

/* Enters the handler of an exception that is ready; false if there is none. */
bool sim_exception_preempt(struct sim_board *board);
void sim_exception_return(struct sim_board *board, uint32_t exc_return);
void sim_exception_svc(struct sim_board *board);

/* Every fault becomes a HardFault, or a lock-up. */
/* cause is for CFSR, and may be 0. */
void sim_exception_fault(struct sim_board *board, uint32_t cause);

#endif
