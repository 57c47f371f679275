/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_IMAGE_UNWIND_H
#define CYC_IMAGE_UNWIND_H

#include "image/image.h"

/* A halted core. */
struct cyc_machine {
	uint32_t r[16];
	uint32_t xpsr;
	uint32_t msp;
	uint32_t psp;
	/* Reads one aligned word of its memory; false if it cannot. */
	bool (*read)(void *context, uint32_t address, uint32_t *value);
	void *context;
};

struct cyc_frame {
	uint32_t pc;      /* where it goes on: for all but the first frame, a return address */
	uint32_t sp;      /* its stack pointer when it goes on there */
	bool interrupted; /* an exception took it, so pc is the instruction itself and not one after a call */
};

/* Fills frames from the innermost, through exception frames and both stacks, and returns their number: at
 * least 1. It stops early rather than guess. */
size_t cyc_unwind(struct cyc_image *image, const struct cyc_machine *machine, struct cyc_frame *frames,
		  size_t capacity);

/* The size of a function's stack frame at an address, if the stack pointer alone tells it; else 0. */
bool cyc_unwind_frame_size(struct cyc_image *image, uint32_t address, uint32_t *size);

#endif
