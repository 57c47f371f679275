/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SELFTEST_SURVEY_H
#define CYC_SELFTEST_SURVEY_H

#include "image/image.h"
#include "target/target.h"

#include <jansson.h>

/* What this probe, core and image allow, and for each thing that they do not, why and what to do. It never
 * halts the core. The result is the JSON of `cyccnt info`, which the caller frees with json_decref().
 * image may be NULL, and clock_hz 0. */
int cyc_survey(struct cyc_target *target, struct cyc_image *image, uint64_t clock_hz, json_t **result,
	       struct cyc_error *err);

#endif
