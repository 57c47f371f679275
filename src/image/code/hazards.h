/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_IMAGE_CODE_HAZARDS_H
#define CYC_IMAGE_CODE_HAZARDS_H

/* What the code that a function can reach may do about interrupts. */

#include "image/image.h"

#define CYC_MAX_PLACES 6

struct cyc_places {
	uint32_t addresses[CYC_MAX_PLACES];
	size_t count;
	bool has_more; /* than fit */
};

struct cyc_hazards {
	bool is_open;      /* it calls through a pointer, or out of the image, so there is more than this */
	bool names_system; /* it has an address in the System Control Space, so it may request an exception */
	bool names_counter; /* it may have the address of DWT_CYCCNT */
	bool names_wanted;  /* it may have the address that was asked about */
	bool has_svc;
	bool has_breakpoint;        /* a BKPT instruction */
	struct cyc_places sleeps;   /* WFI and WFE */
	struct cyc_places switches; /* writes of a stack pointer, as in a context switch */
	struct cyc_places spins;    /* heads of loops that only a change of a variable in RAM can end */
	struct cyc_places polls;    /* heads of loops that are such if a pointer leads to RAM */
};

void cyc_places_add(struct cyc_places *places, uint32_t address);
void cyc_places_remove(struct cyc_places *places, uint32_t address);
bool cyc_places_hold(const struct cyc_places *places, uint32_t address);

/* Follows direct calls and branches. wanted is the address of a peripheral's register, or 0. */
int cyc_hazards_analyse(struct cyc_image *image, const struct cyc_function *function, uint32_t wanted,
			struct cyc_hazards *hazards, struct cyc_error *err);

/* Every WFI and WFE in the image. */
struct cyc_places cyc_hazards_all_sleeps(const struct cyc_image *image);

/* Whether the image has the address of DWT_CYCCNT, or the means to make it, and so may write the counter. */
bool cyc_hazards_name_counter(const struct cyc_image *image);

#endif
