/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/watch/plan.h"

#include <string.h>

static const struct cyc_variable pointer = { .size = 4, .type = { .kind = CYC_VALUE_POINTER, .bits = 32 } };

/* Returns how many of the path's addresses can be read. The last is the value's if all pointers lead on. */
static size_t trace(const struct cyc_variable *variable, const struct cyc_read_plan *plan,
		    struct cyc_variable_path *path)
{
	size_t count = 1;

	*path = (struct cyc_variable_path){ .addresses = { variable->address } };
	for (; count <= variable->pointer_count; count++) {
		if (!cyc_variable_step(variable, count - 1, plan->pointers[count - 1], path))
			break;
		if (path->addresses[count] == plan->unreadable) {
			path->end = CYC_PATH_NOT_MEMORY;
			break;
		}
	}
	return count;
}

size_t cyc_read_plan_accesses(const struct cyc_variable *variable)
{
	if (variable->pointer_count)
		return 2 * variable->pointer_count + 2;
	return cyc_variable_words(variable, variable->address) > 1 ? 2 : 1;
}

static void queue_pointers(const struct cyc_variable_path *path, size_t count, struct cyc_batch *batch)
{
	for (size_t i = 0; i < count; i++)
		cyc_batch_read_block(batch, path->addresses[i] & ~3U,
				     cyc_variable_words(&pointer, path->addresses[i]));
}

/* The pointers are read before and after the value. */
void cyc_read_plan_queue(const struct cyc_variable *variable, const struct cyc_read_plan *plan,
			 struct cyc_batch *batch)
{
	struct cyc_variable_path path;
	const size_t count = trace(variable, plan, &path);

	if (path.end != CYC_PATH_FOUND) {
		queue_pointers(&path, count, batch);
		return;
	}
	queue_pointers(&path, variable->pointer_count, batch);
	cyc_variable_queue(variable, path.addresses[variable->pointer_count], batch);
	queue_pointers(&path, variable->pointer_count, batch);
}

/* Returns whether all are as planned. What lies behind one that has moved is not known yet. */
static bool take_pointers(const struct cyc_variable_path *path, size_t count,
			  const struct cyc_read_plan *plan, const uint32_t **words,
			  struct cyc_read_plan *next)
{
	bool same = true;

	for (size_t i = 0; i < count; i++) {
		const uint32_t value =
			(uint32_t)cyc_variable_value(&pointer, path->addresses[i], *words).bits;

		*words += cyc_variable_words(&pointer, path->addresses[i]);
		if (same && next->pointers[i] != value) {
			next->pointers[i] = value;
			memset(next->pointers + i + 1, 0,
			       (CYC_VARIABLE_MAX_POINTERS - 1 - i) * sizeof(value));
		}
		same &= value == plan->pointers[i];
	}
	return same;
}

enum cyc_miss cyc_read_plan_take(const struct cyc_variable *variable, const struct cyc_read_plan *plan,
				 const uint32_t **words, struct cyc_read_plan *next, union cyc_value *value)
{
	struct cyc_variable_path path;
	const size_t count = trace(variable, plan, &path);

	if (path.end != CYC_PATH_FOUND) {
		if (!take_pointers(&path, count, plan, words, next))
			return CYC_MISS_MOVED;
		return path.end == CYC_PATH_NULL ? CYC_MISS_NULL : CYC_MISS_NOT_MEMORY;
	}

	const bool was_there = take_pointers(&path, variable->pointer_count, plan, words, next);
	const bool is_whole =
		cyc_variable_take(variable, path.addresses[variable->pointer_count], words, value);

	if (!take_pointers(&path, variable->pointer_count, plan, words, next) || !was_there)
		return CYC_MISS_MOVED;
	return is_whole ? CYC_MISS_NONE : CYC_MISS_TORN;
}

int cyc_read_plan_renew(struct cyc_target *target, const struct cyc_variable *variable,
			struct cyc_read_plan *plan, struct cyc_error *err)
{
	struct cyc_variable_path path = { .addresses = { variable->address } };

	*plan = (struct cyc_read_plan){ 0 };
	for (size_t i = 0; i <= variable->pointer_count && path.end == CYC_PATH_FOUND; i++) {
		const bool is_pointer = i < variable->pointer_count;
		const uint32_t address = path.addresses[i];
		uint32_t words[CYC_VARIABLE_MAX_WORDS] = { 0 };
		const int status =
			cyc_target_read(target, address & ~3U, words,
					cyc_variable_words(is_pointer ? &pointer : variable, address), err);

		if (status == CYC_FAULT && i) {
			plan->unreadable = address;
			return 0;
		}
		if (status || !is_pointer)
			return status;
		plan->pointers[i] = (uint32_t)cyc_variable_value(&pointer, address, words).bits;
		cyc_variable_step(variable, i, plan->pointers[i], &path);
	}
	return 0;
}
