/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_SAMPLE_TASK_LOAD_H
#define CYC_MEASURE_SAMPLE_TASK_LOAD_H

#include "firmware/sampler.h"
#include "firmware/tasks.h"
#include "measure/jobs.h"

/* Load by RTOS task, from reads of the current-task variable and of ICSR in the sampler's batches. */
struct cyc_task_load {
	struct cyc_job *job; /* NULL until it has been started */
	struct cyc_tasks tasks;
	struct cyc_map seen; /* in the current slice, by value or by exception */
	struct cyc_map by_id;
	struct cyc_map declared_handlers;
};

/* Finds the request's kernel in the image, without touching a target. */
int cyc_task_load_find(const struct cyc_request *request, struct cyc_image *image, uint32_t core,
		       struct cyc_rtos *rtos, struct cyc_error *err);

/* load starts zeroed. Adds its reads to the sampler, which has not been started. */
int cyc_task_load_start(struct cyc_task_load *load, struct cyc_job *job, struct cyc_sampler *sampler,
			struct cyc_error *err);

/* Between two runs of the sampler: follows the pointers to the variable, if there are any. */
int cyc_task_load_follow(struct cyc_task_load *load, struct cyc_sampler *sampler, struct cyc_error *err);

/* Names what is new in the current slice, and gives its samples by task id, valid until the next call. */
const struct cyc_map *cyc_task_load_close_slice(struct cyc_task_load *load);

void cyc_task_load_release(struct cyc_task_load *load);

#endif
