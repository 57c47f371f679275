/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_IMAGE_CODE_FLOW_H
#define CYC_IMAGE_CODE_FLOW_H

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
	bool calls_indirectly; /* through a pointer, itself or in a callee: recursion there cannot be seen */
	bool is_frameless;     /* leaves sp and lr alone, so lr is its return address throughout */
};

int cyc_flow_analyse(struct cyc_image *image, const struct cyc_function *function, struct cyc_flow *flow,
		     struct cyc_error *err);

#define CYC_FLOW_MAX_RETURN_SITES 32

struct cyc_return_site {
	uint32_t address;
	bool is_shared; /* control also gets there without the call: by a branch, or past a conditional call
			 */
};

/* The instructions that follow the direct calls of a function. */
struct cyc_return_sites {
	struct cyc_return_site sites[CYC_FLOW_MAX_RETURN_SITES];
	size_t count;
	bool is_complete;    /* every call that the image can make returns to one of them */
	const char *why_not; /* else the reason, such as "its address is taken" */
};

int cyc_flow_return_sites(struct cyc_image *image, const struct cyc_function *function,
			  struct cyc_return_sites *sites, struct cyc_error *err);

#endif
