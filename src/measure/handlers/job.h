/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_HANDLERS_JOB_H
#define CYC_MEASURE_HANDLERS_JOB_H

#include "firmware/vectors.h"
#include "image/site.h"

/* The one exception whose handler is named; else CYC_UNSUPPORTED. */
int cyc_handlers_resolve(const struct cyc_vectors *vectors, struct cyc_image *image, const char *what,
			 struct cyc_site *site, uint32_t *exception, struct cyc_error *err);

#endif
