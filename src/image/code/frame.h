/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function's stack frame, for timing its calls by their accesses to it. */
#ifndef CYC_IMAGE_CODE_FRAME_H
#define CYC_IMAGE_CODE_FRAME_H

#include "image/code/reach.h"

#define CYC_FRAME_MAX_POPS 8
#define CYC_FRAME_MAX_CLUES 96

/* What some instructions cost on a Cortex-M3 or M4 without wait states. */
struct cyc_cost {
	uint32_t least, most;
};

struct cyc_frame_pop {
	uint32_t address;
	struct cyc_cost to_end; /* from its start to the caller's next instruction */
};

enum cyc_clue_kind {
	CYC_CLUE_RETURN_ADDRESS,
	CYC_CLUE_EXC_RETURN,
	CYC_CLUE_INDIRECT, /* the return address of any call through a register */
};

/* A saved LR, of this function or of a caller, and how many bytes below it the push's lowest word lies. */
struct cyc_frame_clue {
	enum cyc_clue_kind kind;
	uint32_t value;
	uint32_t distance;
};

/* The push and each pop begin at the same word, the lowest of the saved registers. */
struct cyc_frame_layout {
	uint32_t push;
	uint32_t registers;
	struct cyc_cost to_push; /* from the entry */
	struct cyc_frame_pop pops[CYC_FRAME_MAX_POPS];
	size_t pop_count;
	bool has_other_ways; /* some calls skip the push, or end in a tail call */
	struct cyc_frame_clue clues[CYC_FRAME_MAX_CLUES];
	size_t clue_count;
};

/* Fails with CYC_UNSUPPORTED and the reason. */
int cyc_frame_layout_find(struct cyc_image *image, const struct cyc_function *function,
			  const struct cyc_roots *roots, struct cyc_frame_layout *layout,
			  struct cyc_error *err);

/* Whether a word of a stack is that clue. */
bool cyc_frame_clue_fits(const struct cyc_image *image, const struct cyc_frame_clue *clue, uint32_t word);

/* The nearest function that leads to this one and has a layout, or is a handler. NULL if there is none. */
const struct cyc_function *cyc_frame_nearest_caller(struct cyc_image *image,
						    const struct cyc_function *function,
						    const struct cyc_roots *roots);

/* Whether the function has neither a loop nor a call, so that it takes microseconds at most. */
bool cyc_frame_is_brief(const struct cyc_image *image, const struct cyc_function *function);

/* The next variable that could hold a task's stack; false past the last. Start with *index 0. */
bool cyc_frame_stack_area(const struct cyc_image *image, size_t *index, uint32_t *address, uint32_t *size);

#endif
