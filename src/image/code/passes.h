/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a pass through an inlined copy of a function starts and ends. Private to this folder. */
#ifndef CYC_IMAGE_CODE_PASSES_H
#define CYC_IMAGE_CODE_PASSES_H

#include "image/debug.h"
#include "image/site.h"

/* Counts of instructions. */
struct cyc_mixing {
	size_t foreign; /* the caller's, inside a pass */
	size_t moved;   /* the copy's, outside every pass */
};

/* Adds a region for each place at which the copy starts, and raises mixing to its counts. Fails with
 * CYC_UNSUPPORTED and the reason, and adds nothing, if the code does not show what one pass is. */
int cyc_passes_find(struct cyc_image *image, const struct cyc_scope *scope, struct cyc_site_list *sites,
		    struct cyc_mixing *mixing, struct cyc_error *err);

#endif
