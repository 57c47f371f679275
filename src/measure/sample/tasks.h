/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_SAMPLE_TASKS_H
#define CYC_MEASURE_SAMPLE_TASKS_H

#include "base/array.h"
#include "firmware/sampler.h"
#include "measure/jobs.h"

#define CYC_TASK_NAME_SIZE 48

/* A value that the task variable has held. */
struct cyc_known_task {
	uint32_t value;
	uint64_t id; /* changes with the name, since a deleted task's memory goes to the next */
	char name[CYC_TASK_NAME_SIZE];
	uint64_t named_ns;
};

/* Load by RTOS task, from reads of the current-task variable and of ICSR that ride along with the samples. */
struct cyc_tasks {
	struct cyc_job *job;
	uint32_t address;
	uint32_t size;
	bool has_names;
	bool name_is_pointer;
	uint32_t name_offset;
	uint32_t name_size;

	struct cyc_map seen; /* in the slice in hand, by value or by exception */
	struct cyc_map by_id;
	struct cyc_map declared;
	CYC_ARRAY(struct cyc_known_task) known;
	uint64_t next_id;
	bool looks_back;
};

/* Finds the variable in the image, without touching a target. tasks starts zeroed. */
int cyc_tasks_find(struct cyc_tasks *tasks, const struct cyc_request *request, struct cyc_image *image,
		   struct cyc_error *err);

struct cyc_sampler_rider cyc_tasks_start(struct cyc_tasks *tasks, struct cyc_job *job);

/* Names what is new in the slice in hand, and gives its samples by task id, valid until the next call. */
const struct cyc_map *cyc_tasks_close_slice(struct cyc_tasks *tasks);

void cyc_tasks_release(struct cyc_tasks *tasks);

#endif
