/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_CORE_THUMB_H
#define CYC_SIM_CORE_THUMB_H

#include <stdbool.h>
#include <stdint.h>

/* The cycle model. docs/simulator.md describes it. */
#define SIM_BRANCH_CYCLES 2
#define SIM_RETURN_CYCLES 10
#define SIM_CHAIN_CYCLES 6

enum sim_kind {
	SIM_PLAIN,
	SIM_CALL,
	/* From here on, Unicorn alone does not do the instruction justice. */
	SIM_IT,
	SIM_MRS,
	SIM_MSR,
	SIM_CPS,
	SIM_SVC,
	SIM_BKPT,
	SIM_SEV,
	SIM_YIELD,
	SIM_WFE,
	SIM_WFI,
};

struct sim_instruction {
	struct sim_function *function; /* NULL until decoded */
	uint32_t bits;                 /* the four bytes at its address, to notice a change */
	uint8_t size, cycles, kind;
	bool uses_fpu;
};

/* Fills in everything but the function. */
void sim_thumb_decode(struct sim_instruction *instruction, uint32_t bits);

#endif
