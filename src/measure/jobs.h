/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_JOBS_H
#define CYC_MEASURE_JOBS_H

/* The jobs among which choose.c picks. */

#include "job/ops.h"

/* The part of cyc_choose_check() that is for sampling. */
int cyc_sample_check(const struct cyc_request *request, struct cyc_image *image, struct cyc_error *err);
/* For the places that mask interrupts. */
int cyc_masked_check(const struct cyc_request *request, struct cyc_image *image, struct cyc_error *err);
/* And for watching. */
int cyc_variables_check(const struct cyc_request *request, struct cyc_image *image, struct cyc_error *err);

extern const struct cyc_job_ops cyc_sample_job;
extern const struct cyc_job_ops cyc_variables_job;
extern const struct cyc_job_ops cyc_halt_job;
extern const struct cyc_job_ops cyc_poll_job;
extern const struct cyc_job_ops cyc_trace_job;
extern const struct cyc_job_ops cyc_handlers_job;
extern const struct cyc_job_ops cyc_irq_job;
extern const struct cyc_job_ops cyc_masked_job;

#endif
