/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_MACHINE_H
#define CYC_MEASURE_MACHINE_H

#include "image/unwind.h"
#include "target/target.h"

/* The call stack of a halted core, innermost first. */
int cyc_machine_unwind(struct cyc_target *target, struct cyc_image *image, struct cyc_frame *frames,
		       size_t capacity, size_t *count, struct cyc_error *err);

#endif
