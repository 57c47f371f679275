/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_IMAGE_CODE_PATHS_H
#define CYC_IMAGE_CODE_PATHS_H

/* Paths through one function. Private to this folder. */

#include "image/image.h"

/* Sets reached[i] for each goal that control can come to from a source, without passing another goal. False
 * when memory runs out. */
bool cyc_paths_reach(const struct cyc_image *image, const struct cyc_function *function,
		     const uint32_t *sources, size_t source_count, const uint32_t *goals, size_t goal_count,
		     bool *reached);

#endif
