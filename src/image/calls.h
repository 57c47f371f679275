/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who calls whom in an image. Private to this folder. */
#ifndef CYC_IMAGE_CALLS_H
#define CYC_IMAGE_CALLS_H

#include "image/flow.h"

/* Sets calls_itself and calls_indirectly. */
int cyc_calls_follow(struct cyc_image *image, const struct cyc_function *function, struct cyc_flow *flow,
		     struct cyc_error *err);

/* flow.c: whether control can run past the function's last instruction, into what follows. */
bool cyc_flow_falls_off(const struct cyc_image *image, const struct cyc_function *function);

#endif
