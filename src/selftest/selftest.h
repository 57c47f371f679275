/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SELFTEST_SELFTEST_H
#define CYC_SELFTEST_SELFTEST_H

#include "image/image.h"
#include "job/request.h"
#include "target/target.h"

#include <jansson.h>

/* Of the request, the self-test heeds what (the names of checks; none for all), clock_hz, force, no_halt and
 * reset. This refuses a bad one before any probe is opened. */
int cyc_selftest_check_request(const struct cyc_request *request, struct cyc_error *err);

/* Tries on the running firmware what the manuals leave open, and leaves the target as it was. *report is the
 * JSON of `cyccnt selftest`, for json_decref(); after a failure it holds the checks up to there, or is NULL.
 * image may be NULL. The run ends early once is_cancelled() is true. */
int cyc_selftest_run(struct cyc_target *target, struct cyc_image *image, const struct cyc_request *request,
		     bool (*is_cancelled)(void), json_t **report, struct cyc_error *err);

#endif
