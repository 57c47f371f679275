/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_IMAGE_CODE_MASKS_H
#define CYC_IMAGE_CODE_MASKS_H

/* The instructions that write PRIMASK, FAULTMASK or BASEPRI, and the ways that lead to them. */

#include "base/array.h"
#include "image/image.h"

enum cyc_mask_effect {
	CYC_MASK_RAISES,
	CYC_MASK_WRITES,   /* a value that the code does not show */
	CYC_MASK_RESTORES, /* the same, but its function has raised that register before */
	CYC_MASK_CLEARS,
};

struct cyc_mask_write {
	uint32_t address;
	enum cyc_mask_effect effect;
};

/* A direct call of a helper that raises a mask and returns so, such as vPortEnterCritical. */
struct cyc_mask_call {
	uint32_t address;
	uint32_t raised_at;
};

struct cyc_masks {
	struct cyc_image *image;
	CYC_ARRAY(struct cyc_mask_write) writes; /* in order of address */
	CYC_ARRAY(struct cyc_mask_call) calls;
	/* By function: it returns to its caller, and neither it nor a callee writes a mask or sleeps. */
	bool *is_plain;
};

/* masks must be released even after a failure. */
int cyc_masks_find(struct cyc_image *image, struct cyc_masks *masks, struct cyc_error *err);
void cyc_masks_release(struct cyc_masks *masks);

/* "PRIMASK", "FAULTMASK" or "BASEPRI"; NULL unless the instruction at the address writes one. */
const char *cyc_mask_register_at(const struct cyc_image *image, uint32_t address);

/* The function in the source to which a critical section that begins at an address belongs. Inlined helpers
 * that only begin it, such as __disable_irq(), are passed over. NULL outside all functions. */
const char *cyc_masks_owner(const struct cyc_masks *masks, uint32_t address);

#define CYC_MASK_MAX_STOPS 8

enum cyc_mask_way_kind {
	CYC_MASK_WAY_RUN, /* to one of the stops */
	CYC_MASK_WAY_STEP,
	CYC_MASK_WAY_RETURN, /* a step too */
	CYC_MASK_WAY_SLEEP,  /* WFI or WFE; the one stop is behind it */
};

struct cyc_mask_way {
	enum cyc_mask_way_kind kind;
	uint32_t stops[CYC_MASK_MAX_STOPS];
	size_t count;
};

/* How a core can go on from an address, with so many breakpoints, and write no mask unseen. */
struct cyc_mask_way cyc_masks_way(const struct cyc_masks *masks, uint32_t address, size_t breakpoints);

#endif
