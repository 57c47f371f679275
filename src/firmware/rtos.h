/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_FIRMWARE_RTOS_H
#define CYC_FIRMWARE_RTOS_H

#include "image/data/variable.h"

/* How a firmware keeps its tasks. */
struct cyc_rtos {
	const char *name;            /* "FreeRTOS"; NULL for a kernel that is known only by its variable */
	struct cyc_variable current; /* its value identifies the running task; it lies within one word */
	bool idles_in_pendsv;        /* with current at 0, since the kernel has no idle task */

	/* A task's name lies name_offset bytes from where that value points. */
	bool has_names;
	bool name_is_pointer;
	uint32_t name_offset;
	uint32_t name_size;
};

/* Finds the kernel in the image, without a target. expression names the current-task variable, or is NULL to
 * try the known kernels. core is the number of the core, for SMP kernels.
 * Fails with CYC_UNSUPPORTED if there is no known kernel, else with CYC_INVALID. */
int cyc_rtos_find(struct cyc_image *image, const char *expression, uint32_t core, struct cyc_rtos *rtos,
		  struct cyc_error *err);

#endif
