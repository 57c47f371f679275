/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_IMAGE_FLOW_H
#define CYC_IMAGE_FLOW_H

#include "image/image.h"

#define CYC_FLOW_MAX_EXITS 32

enum cyc_exit_kind {
	CYC_EXIT_RETURN,
	CYC_EXIT_TAIL_CALL,
};

struct cyc_exit {
	enum cyc_exit_kind kind;
	uint32_t address;
	bool conditional;
	uint32_t target;    /* of a direct tail call, else 0 */
	uint32_t registers; /* how many a return pops, which sets its cost */
};

/* How control enters and leaves a function, by disassembly. */
struct cyc_flow {
	struct cyc_exit exits[CYC_FLOW_MAX_EXITS];
	size_t exit_count;
	uint32_t uncertain;  /* the address of the first instruction that may leave in an unknown way, or 0 */
	bool is_uncertain;   /* also when there are more exits than fit */
	bool entry_is_loop;  /* a branch inside it goes to its first instruction */
	bool calls_itself;   /* directly, or through other functions' direct calls */
	bool is_leaf;        /* calls nothing */
	bool switches_stack; /* writes PSP or MSP, as an RTOS's context switch does */
};

int cyc_flow_analyse(struct cyc_image *image, const struct cyc_function *function, struct cyc_flow *flow,
		     struct cyc_error *err);

#endif
