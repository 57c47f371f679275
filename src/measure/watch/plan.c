/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/watch/plan.h"

#include <string.h>

static const struct cyc_variable pointer = { .size = 4, .type = { .kind = CYC_VALUE_POINTER, .bits = 32 } };

/* Returns how many of the pointers can be read. target stands for the last pointer's value. */
static size_t trace(const struct cyc_variable *variable, const struct cyc_read_plan *plan, uint32_t target,
		    struct cyc_variable_path *path)
{
	size_t count = 0;

	*path = (struct cyc_variable_path){ .addresses = { variable->address } };
	for (; count < variable->pointer_count && path->end == CYC_PATH_FOUND; count++)
		if (cyc_variable_step(variable, count,
				      count + 1 < variable->pointer_count ? plan->pointers[count] : target,
				      path) &&
		    path->addresses[count + 1] == plan->unreadable)
			path->end = CYC_PATH_NOT_MEMORY;
	return count;
}

/* The values of the last pointer for which the variable is read. Returns how many. */
static size_t list_targets(const struct cyc_variable *variable, const struct cyc_read_plan *plan,
			   uint32_t targets[2])
{
	targets[0] = variable->pointer_count ? plan->pointers[variable->pointer_count - 1] : 0;
	targets[1] = plan->previous;
	return variable->pointer_count ? 2 : 1;
}

size_t cyc_read_plan_accesses(const struct cyc_variable *variable)
{
	if (variable->pointer_count)
		return 2 * variable->pointer_count + (variable->size > 1 ? 4 : 2);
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
	uint32_t targets[2];
	const size_t target_count = list_targets(variable, plan, targets);
	const size_t count = trace(variable, plan, targets[0], &path);

	queue_pointers(&path, count, batch);
	for (size_t i = 0; i < target_count; i++) {
		trace(variable, plan, targets[i], &path);
		if (path.end == CYC_PATH_FOUND)
			cyc_variable_queue(variable, path.addresses[variable->pointer_count], batch);
	}
	queue_pointers(&path, count, batch);
}

static void take_pointers(const struct cyc_variable_path *path, size_t count, const uint32_t **words,
			  uint32_t *values)
{
	for (size_t i = 0; i < count; i++) {
		values[i] = (uint32_t)cyc_variable_value(&pointer, path->addresses[i], *words).bits;
		*words += cyc_variable_words(&pointer, path->addresses[i]);
	}
}

/* What lies behind a pointer that has moved is not known yet. */
static void learn(const struct cyc_variable *variable, const struct cyc_read_plan *plan,
		  const uint32_t *values, size_t count, struct cyc_read_plan *next)
{
	for (size_t i = 0; i < count; i++) {
		if (next->pointers[i] != values[i]) {
			next->previous = i + 1 == variable->pointer_count ? next->pointers[i] : 0;
			next->pointers[i] = values[i];
			memset(next->pointers + i + 1, 0,
			       (CYC_VARIABLE_MAX_POINTERS - 1 - i) * sizeof(*values));
		}
		if (values[i] != plan->pointers[i])
			return;
	}
}

enum cyc_miss cyc_read_plan_take(const struct cyc_variable *variable, const struct cyc_read_plan *plan,
				 const uint32_t **words, struct cyc_read_plan *next, union cyc_value *value)
{
	uint32_t targets[2], before[CYC_VARIABLE_MAX_POINTERS] = { 0 },
			     after[CYC_VARIABLE_MAX_POINTERS] = { 0 };
	struct cyc_variable_path path;
	const size_t target_count = list_targets(variable, plan, targets);
	const size_t count = trace(variable, plan, targets[0], &path);
	const size_t last = variable->pointer_count ? variable->pointer_count - 1 : 0;
	enum cyc_miss miss = CYC_MISS_MOVED;

	take_pointers(&path, count, words, before);
	for (size_t i = 0; i < target_count; i++) {
		union cyc_value found = { 0 };
		enum cyc_miss outcome;

		trace(variable, plan, targets[i], &path);
		if (path.end == CYC_PATH_FOUND)
			outcome = cyc_variable_take(variable, path.addresses[variable->pointer_count], words,
						    &found)
					  ? CYC_MISS_NONE
					  : CYC_MISS_TORN;
		else
			outcome = path.end == CYC_PATH_NULL ? CYC_MISS_NULL : CYC_MISS_NOT_MEMORY;
		if (miss == CYC_MISS_MOVED && before[last] == targets[i]) {
			miss = outcome;
			*value = found;
		}
	}
	take_pointers(&path, count, words, after);

	const bool stayed = !memcmp(before, after, sizeof(before)) &&
			    !memcmp(before, plan->pointers, last * sizeof(*before));

	learn(variable, plan, after, count, next);
	return stayed ? miss : CYC_MISS_MOVED;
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
