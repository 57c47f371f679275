/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CHOOSE_H
#define CYC_MEASURE_CHOOSE_H

#include "job/job.h"

/* Checks the request against the image alone, so that a mistake is caught before a probe is opened. */
int cyc_choose_check(const struct cyc_request *request, struct cyc_image *image, struct cyc_error *err);

/* Starts the job and the method that suit the request and the target, as cyc_job_start() does. */
int cyc_choose_and_start(const struct cyc_request *request, struct cyc_target *target,
			 struct cyc_image *image, const struct cyc_sink *sink, struct cyc_job **job,
			 struct cyc_error *err);

#endif
