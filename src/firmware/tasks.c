/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "firmware/tasks.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "base/text.h"
#include "firmware/machine.h"
#include "firmware/variables.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GIVEN_SIZE sizeof(((struct cyc_known_task *)NULL)->given)
#define REREAD_NS CYC_NS_PER_S

int cyc_tasks_follow(struct cyc_tasks *tasks, struct cyc_error *err)
{
	const struct cyc_variable *current = &tasks->rtos.current;
	struct cyc_variable_path path;
	const int status = cyc_variable_follow(tasks->target, current, &path, err);
	const uint32_t place = path.addresses[current->pointer_count];

	if (status || path.end != CYC_PATH_FOUND || cyc_variable_words(current, place) > 1)
		return status;
	if (tasks->is_placed && place != tasks->place)
		return cyc_fail(
			err, CYC_INVALID,
			"a pointer on the way to the current-task variable changes while the firmware runs; "
			"if it points to the current task, name that pointer alone");
	tasks->is_placed = true;
	tasks->place = place;
	tasks->address = place & ~3U;
	return 0;
}

int cyc_tasks_start(struct cyc_tasks *tasks, struct cyc_target *target, const struct cyc_image *image,
		    cyc_tasks_declare *declare, void *context, struct cyc_error *err)
{
	tasks->target = target;
	tasks->image = image;
	tasks->declare = declare;
	tasks->context = context;
	tasks->address = tasks->rtos.current.address & ~3U;
	return cyc_tasks_follow(tasks, err);
}

uint32_t cyc_tasks_value(const struct cyc_tasks *tasks, uint32_t word)
{
	return tasks->is_placed ? (uint32_t)cyc_variable_value(&tasks->rtos.current, tasks->place, &word).bits
				: 0;
}

static bool read_bytes(struct cyc_target *target, uint32_t address, void *bytes, size_t size)
{
	uint32_t words[GIVEN_SIZE / 4 + 2];
	uint8_t flat[sizeof(words)];
	const size_t count = (address % 4 + size + 3) / 4;
	struct cyc_error ignored;

	if (!cyc_machine_is_memory(address) || !cyc_machine_is_memory(address + (uint32_t)size) ||
	    cyc_target_read(target, address & ~3U, words, count, &ignored))
		return false;
	for (size_t i = 0; i < count; i++)
		cyc_put_le32(flat + 4 * i, words[i]);
	memcpy(bytes, flat + address % 4, size);
	return true;
}

/* Leaves name empty if the task has none, or it cannot be read now. */
static void read_name(const struct cyc_tasks *tasks, uint32_t value, char name[GIVEN_SIZE])
{
	const struct cyc_rtos *rtos = &tasks->rtos;
	uint32_t address = value + rtos->name_offset;
	size_t size = CYC_MIN(rtos->name_size, GIVEN_SIZE - 1);
	uint8_t pointer[4];

	memset(name, 0, GIVEN_SIZE);
	if (!rtos->has_names || !value || !size)
		return;
	if (rtos->name_is_pointer) {
		if (!read_bytes(tasks->target, address, pointer, sizeof(pointer)) || !cyc_get_le32(pointer))
			return;
		address = cyc_get_le32(pointer);
		size = GIVEN_SIZE - 1;
	}
	read_bytes(tasks->target, address, name, size);
	cyc_text_clean(name);
}

static void name_by_value(const struct cyc_tasks *tasks, uint32_t value, char name[GIVEN_SIZE])
{
	const struct cyc_value_type *type = &tasks->rtos.current.type;
	const char *symbol =
		type->bits == 32 && value > UINT16_MAX ? cyc_image_variable_at(tasks->image, value) : NULL;

	for (size_t i = 0; i < type->enumerator_count && !symbol; i++)
		symbol = (uint32_t)type->enumerators[i].bits == value ? type->enumerators[i].name : NULL;
	if (symbol)
		cyc_text_copy(name, GIVEN_SIZE, symbol);
	else if (!value && (tasks->rtos.name || type->kind == CYC_VALUE_POINTER))
		cyc_text_copy(name, GIVEN_SIZE, tasks->rtos.idles_in_pendsv ? "[idle]" : "[no task]");
	else
		snprintf(name, GIVEN_SIZE, value > UINT16_MAX ? "task 0x%08x" : "task %u", value);
	cyc_text_clean(name);
}

static void announce(const struct cyc_tasks *tasks, uint32_t id)
{
	if (tasks->declare)
		tasks->declare(tasks->context,
			       &(struct cyc_task_event){ .id = id, .name = cyc_tasks_name(tasks, id) });
}

static void add_address(struct cyc_known_task *task)
{
	const size_t length = strlen(task->given);

	snprintf(task->name + length, sizeof(task->name) - length, "@0x%08x", task->value);
}

static uint32_t add_task(struct cyc_tasks *tasks, uint32_t value, const char *given)
{
	const uint32_t id = (uint32_t)tasks->known.count;
	struct cyc_known_task *task = id < CYC_MAX_TASKS ? cyc_array_push(&tasks->known) : NULL;

	if (!task) {
		if (!tasks->is_full)
			announce(tasks, CYC_MAX_TASKS);
		tasks->is_full = true;
		return CYC_MAX_TASKS;
	}
	task->value = value;
	cyc_text_copy(task->given, sizeof(task->given), given);
	cyc_text_copy(task->name, sizeof(task->name), given);
	for (uint32_t i = 0; i < id; i++) {
		struct cyc_known_task *namesake = &tasks->known.items[i];

		if (!strcmp(namesake->given, given))
			add_address(task);
		if (!strcmp(namesake->name, given)) {
			add_address(namesake);
			announce(tasks, i);
		}
	}
	announce(tasks, id);
	return id;
}

/* The task that had this value last, among those of this name if one is given. */
static uint32_t find_task(const struct cyc_tasks *tasks, uint32_t value, const char *given)
{
	const struct cyc_known_task *known = tasks->known.items;
	uint32_t id = CYC_MAX_TASKS;

	for (uint32_t i = 0; i < tasks->known.count; i++)
		if (known[i].value == value && (!given || !strcmp(known[i].given, given)) &&
		    (id == CYC_MAX_TASKS || known[i].read_ns > known[id].read_ns))
			id = i;
	return id;
}

uint32_t cyc_tasks_identify(struct cyc_tasks *tasks, uint32_t value)
{
	const uint64_t now = cyc_clock_now();
	uint32_t id = find_task(tasks, value, NULL);
	char given[GIVEN_SIZE];

	if (id == CYC_MAX_TASKS ? tasks->is_full : now - tasks->known.items[id].read_ns < REREAD_NS)
		return id;
	read_name(tasks, value, given);
	if (!given[0] && id == CYC_MAX_TASKS)
		name_by_value(tasks, value, given);
	if (given[0] && (id = find_task(tasks, value, given)) == CYC_MAX_TASKS)
		id = add_task(tasks, value, given);
	if (id != CYC_MAX_TASKS)
		tasks->known.items[id].read_ns = now;
	return id;
}

const char *cyc_tasks_name(const struct cyc_tasks *tasks, uint32_t id)
{
	return id < tasks->known.count ? tasks->known.items[id].name : "[other tasks]";
}

void cyc_tasks_release(struct cyc_tasks *tasks)
{
	free(tasks->known.items);
	tasks->known.items = NULL;
	tasks->known.count = tasks->known.capacity = 0;
}
