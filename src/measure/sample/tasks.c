/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/sample/tasks.h"

#include "base/bytes.h"
#include "base/text.h"
#include "firmware/machine.h"
#include "firmware/vectors.h"
#include "image/source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FREERTOS_VARIABLE "pxCurrentTCB"
#define FREERTOS_NAME "pcTaskName"

#define HANDLER_KEY (UINT64_C(1) << 32)
#define OTHERS_ID (UINT64_C(1) << 33)
#define MAX_TASKS 256
#define RENAME_NS CYC_NS_PER_S
#define MAX_PAIRS 32
/* A pair takes this many reads' worth of the wire, and the pairs get half of it. */
#define PAIR_COST 6

static void find_names(struct cyc_tasks *tasks, struct cyc_image *image, const char *variable)
{
	/* FreeRTOS; ThreadX; uC/OS; most others. */
	static const char *const members[] = { FREERTOS_NAME, "tx_thread_name", "NamePtr", "name" };
	struct cyc_error ignored;

	for (size_t i = 0; i < CYC_COUNT(members) && !tasks->has_names; i++) {
		tasks->has_names = !cyc_source_member(image, variable, members[i], &tasks->name_offset,
						      &tasks->name_size, &ignored);
		tasks->name_is_pointer = i && tasks->name_size == 4;
	}
}

int cyc_tasks_find(struct cyc_tasks *tasks, const struct cyc_request *request, struct cyc_image *image,
		   struct cyc_error *err)
{
	const char *variable = request->task_var ? request->task_var : FREERTOS_VARIABLE;

	if (!image)
		return cyc_fail(err, CYC_INVALID,
				"tasks are found through the firmware's ELF; name it with -e");
	if (!cyc_image_variable(image, variable, &tasks->address, &tasks->size))
		return cyc_fail(
			err, CYC_INVALID,
			"%s has no variable %s; name the one that holds the current task with --task-var",
			cyc_image_info(image)->name, variable);
	if ((tasks->size != 1 && tasks->size != 2 && tasks->size != 4) || tasks->address % tasks->size ||
	    !cyc_machine_is_memory(tasks->address))
		return cyc_fail(err, CYC_INVALID,
				"%s has %u bytes at 0x%08x; --task-var needs a pointer or an integer in RAM",
				variable, tasks->size, tasks->address);
	find_names(tasks, image, variable);
	return 0;
}

/* The variable is read before and after each ICSR. */
static size_t fill(void *context, struct cyc_batch *batch, size_t samples, size_t room)
{
	const struct cyc_tasks *tasks = context;
	const size_t pairs = CYC_MIN(CYC_MIN(samples, MAX_PAIRS), CYC_MAX(room / 2 / PAIR_COST, 2));

	cyc_batch_read(batch, tasks->address & ~3U);
	for (size_t i = 0; i < pairs; i++) {
		cyc_batch_read(batch, ICSR);
		cyc_batch_read(batch, tasks->address & ~3U);
	}
	return room / 2;
}

static int take(void *context, const uint32_t *values, size_t count, struct cyc_error *err)
{
	struct cyc_tasks *tasks = context;

	for (size_t i = 1; i < count; i += 2) {
		/* Each in turn, so that a switch between the two favours neither the old task nor the new. */
		tasks->looks_back = !tasks->looks_back;

		const uint32_t word = values[tasks->looks_back ? i - 1 : i + 1];
		const uint32_t value = word >> tasks->address % 4 * 8 & UINT32_MAX >> (32 - 8 * tasks->size);
		const uint32_t exception = ICSR_VECTACTIVE(values[i]);

		if (!cyc_map_add(&tasks->seen, exception ? HANDLER_KEY | exception : value, 1))
			return cyc_fail_memory(err);
	}
	return 0;
}

struct cyc_sampler_rider cyc_tasks_start(struct cyc_tasks *tasks, struct cyc_job *job)
{
	tasks->job = job;
	if (!tasks->has_names && !job->request.task_var)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "tasks go by address, since the ELF's debug information does not "
			       "describe " FREERTOS_NAME "; build the kernel with -g");
	return (struct cyc_sampler_rider){ .fill = fill, .take = take, .context = tasks };
}

static bool read_bytes(struct cyc_target *target, uint32_t address, void *bytes, size_t size)
{
	uint32_t words[CYC_TASK_NAME_SIZE / 4 + 2];
	uint8_t flat[sizeof(words)];
	const size_t count = (address % 4 + size + 3) / 4;
	struct cyc_error ignored;

	if (!cyc_machine_is_memory(address) || cyc_target_read(target, address & ~3U, words, count, &ignored))
		return false;
	for (size_t i = 0; i < count; i++)
		cyc_put_le32(flat + 4 * i, words[i]);
	memcpy(bytes, flat + address % 4, size);
	return true;
}

/* Leaves name empty if the task has none, or it cannot be read now. */
static void read_name(const struct cyc_tasks *tasks, uint32_t value, char name[CYC_TASK_NAME_SIZE])
{
	struct cyc_target *target = tasks->job->target;
	uint32_t address = value + tasks->name_offset;
	size_t size = CYC_MIN(tasks->name_size, CYC_TASK_NAME_SIZE - 1);
	uint8_t pointer[4];

	memset(name, 0, CYC_TASK_NAME_SIZE);
	if (!tasks->has_names || !value)
		return;
	if (tasks->name_is_pointer) {
		if (!read_bytes(target, address, pointer, sizeof(pointer)) || !cyc_get_le32(pointer))
			return;
		address = cyc_get_le32(pointer);
		size = CYC_TASK_NAME_SIZE - 1;
	}
	read_bytes(target, address, name, size);
	cyc_text_clean(name);
}

static void name_by_value(const struct cyc_tasks *tasks, uint32_t value, char name[CYC_TASK_NAME_SIZE])
{
	const char *symbol = tasks->size == 4 ? cyc_image_variable_at(tasks->job->image, value) : NULL;

	if (symbol && value)
		cyc_text_copy(name, CYC_TASK_NAME_SIZE, symbol);
	else if (!value && tasks->has_names)
		cyc_text_copy(name, CYC_TASK_NAME_SIZE, "[no task]");
	else
		snprintf(name, CYC_TASK_NAME_SIZE, value > UINT16_MAX ? "task 0x%08x" : "task %u", value);
}

static void declare(struct cyc_tasks *tasks, uint64_t id, const char *name, bool is_handler)
{
	uint64_t *declared = cyc_map_at(&tasks->declared, id);

	if (declared)
		*declared = 1;
	cyc_job_emit(tasks->job,
		     (struct cyc_event){ .kind = CYC_EVENT_TASK,
					 .task = { .id = id, .name = name, .is_handler = is_handler } });
}

static uint64_t identify_handler(struct cyc_tasks *tasks, uint64_t key)
{
	if (!cyc_map_get(&tasks->declared, key)) {
		struct cyc_vectors vectors;
		struct cyc_label spare;

		/* Without the table, it goes by its number. */
		cyc_vectors_read(tasks->job->target, &vectors, &(struct cyc_error){ 0 });
		declare(tasks, key, cyc_vectors_name(&vectors, tasks->job->image, (uint32_t)key, &spare),
			true);
	}
	return key;
}

static uint64_t identify_task(struct cyc_tasks *tasks, uint32_t value)
{
	const uint64_t now = cyc_clock_now();
	struct cyc_known_task *task = NULL;
	char name[CYC_TASK_NAME_SIZE];

	for (size_t i = 0; i < tasks->known.count && !task; i++)
		task = tasks->known.items[i].value == value ? &tasks->known.items[i] : NULL;
	if (task && now - task->named_ns < RENAME_NS)
		return task->id;
	if (!task && (tasks->next_id >= MAX_TASKS || !(task = cyc_array_push(&tasks->known)))) {
		if (!cyc_map_get(&tasks->declared, OTHERS_ID))
			declare(tasks, OTHERS_ID, "[other tasks]", false);
		return OTHERS_ID;
	}
	read_name(tasks, value, name);
	if (!name[0] && !task->named_ns)
		name_by_value(tasks, value, name);
	if (name[0] && strcmp(name, task->name) != 0) {
		*task = (struct cyc_known_task){ .value = value, .id = tasks->next_id++ };
		cyc_text_copy(task->name, sizeof(task->name), name);
		declare(tasks, task->id, name, false);
	}
	task->named_ns = now;
	return task->id;
}

const struct cyc_map *cyc_tasks_close_slice(struct cyc_tasks *tasks)
{
	cyc_map_clear(&tasks->by_id);
	for (size_t i = 0; i < tasks->seen.size; i++) {
		const struct cyc_count *seen = &tasks->seen.entries[i];
		const uint64_t id = seen->key & HANDLER_KEY ? identify_handler(tasks, seen->key)
							    : identify_task(tasks, (uint32_t)seen->key);

		/* A slice that lacks one task would inflate the others. */
		if (!cyc_map_add(&tasks->by_id, id, seen->count)) {
			cyc_map_clear(&tasks->by_id);
			break;
		}
	}
	cyc_map_clear(&tasks->seen);
	return &tasks->by_id;
}

void cyc_tasks_release(struct cyc_tasks *tasks)
{
	cyc_map_release(&tasks->seen);
	cyc_map_release(&tasks->by_id);
	cyc_map_release(&tasks->declared);
	free(tasks->known.items);
}
