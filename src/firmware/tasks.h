/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which task runs on a target, and what it is called:
 *
 *	cyc_rtos_find(image, NULL, core, &tasks.rtos, err);
 *	cyc_tasks_start(&tasks, target, image, declare, context, err);
 *	const uint32_t *word = cyc_batch_read(&batch, tasks.address);
 *	...
 *	id = cyc_tasks_identify(&tasks, cyc_tasks_value(&tasks, *word));
 */
#ifndef CYC_FIRMWARE_TASKS_H
#define CYC_FIRMWARE_TASKS_H

#include "base/array.h"
#include "firmware/rtos.h"
#include "result/event.h"
#include "target/target.h"

#define CYC_TASK_NAME_SIZE 64
/* Ids count from 0. The last one stands for all tasks past the limit. */
#define CYC_MAX_TASKS 256

/* Gets each task before its id is returned, and again if its name changes. */
typedef void cyc_tasks_declare(void *context, const struct cyc_task_event *task);

struct cyc_known_task {
	uint32_t value;
	char given[CYC_TASK_NAME_SIZE - 16]; /* by the firmware */
	char name[CYC_TASK_NAME_SIZE];       /* unique */
	uint64_t read_ns;                    /* when the target last gave that name for that value */
};

/* Zero-initialise it. */
struct cyc_tasks {
	struct cyc_rtos rtos;
	uint32_t address; /* of the word that says which task runs */

	struct cyc_target *target;
	const struct cyc_image *image;
	cyc_tasks_declare *declare;
	void *context;
	bool is_placed; /* false while a pointer on the way to the variable is null */
	uint32_t place;
	CYC_ARRAY(struct cyc_known_task) known; /* by id */
	bool is_full;
};

/* tasks->rtos has been filled in. declare may be NULL. */
int cyc_tasks_start(struct cyc_tasks *tasks, struct cyc_target *target, const struct cyc_image *image,
		    cyc_tasks_declare *declare, void *context, struct cyc_error *err);

/* Call it now and then, between batches: it may move tasks->address. It reads nothing unless the variable
 * lies behind a pointer, and fails with CYC_INVALID if that pointer has changed its target. */
int cyc_tasks_follow(struct cyc_tasks *tasks, struct cyc_error *err);

/* From the word at tasks->address. Two moments with one value are in one task; 0 is often no task. */
uint32_t cyc_tasks_value(const struct cyc_tasks *tasks, uint32_t word);

/* The id of the task with that value. It reads the name of a new task from the target, halted or running,
 * and that of a known one once a second, since a deleted task's memory goes to the next. */
uint32_t cyc_tasks_identify(struct cyc_tasks *tasks, uint32_t value);

/* Clean text, valid until the next cyc_tasks_identify(). Tasks of one name have their address after it. */
const char *cyc_tasks_name(const struct cyc_tasks *tasks, uint32_t id);

void cyc_tasks_release(struct cyc_tasks *tasks);

#endif
