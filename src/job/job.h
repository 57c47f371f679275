/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_JOB_JOB_H
#define CYC_JOB_JOB_H

#include "image/image.h"
#include "job/request.h"
#include "target/target.h"

/* A request at work on a target. The caller owns the loop, signals and cancellation. Jobs on one target may
 * take steps in turn, and finish in the reverse order of their starts. */
struct cyc_job;
struct cyc_job_ops;

/* image may be NULL. On failure the target is as it was, and there is no job. */
int cyc_job_start(const struct cyc_job_ops *ops, const struct cyc_request *request, struct cyc_target *target,
		  struct cyc_image *image, const struct cyc_sink *sink, struct cyc_job **job,
		  struct cyc_error *err);

/* Works for under 50 ms, unless the link stalls. A passing fault of the link is handled inside. */
int cyc_job_step(struct cyc_job *job, struct cyc_error *err);
bool cyc_job_done(const struct cyc_job *job);

/* When the oldest call that has not yet returned began, on the host's clock; or 0. */
uint64_t cyc_job_open_since(const struct cyc_job *job);

/* Emits what is left, restores the target and frees the job. Call it after a failed step too, and early
 * to cancel. */
int cyc_job_finish(struct cyc_job *job, struct cyc_error *err);

#endif
