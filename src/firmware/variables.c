/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "firmware/variables.h"

#include "firmware/machine.h"

#include <string.h>

#define READ_TRIES 4

static bool is_in_memory(uint32_t address, uint32_t size)
{
	return cyc_machine_is_memory(address) && cyc_machine_is_memory(address + (size ? size - 1 : 0));
}

int cyc_variable_check(const struct cyc_variable *variable, const char *expression, struct cyc_error *err)
{
	if (variable->is_bare_address ||
	    is_in_memory(variable->address, variable->pointer_count ? 4 : variable->size))
		return 0;
	return cyc_fail(err, CYC_INVALID,
			"'%s' lies among the peripherals, where a read can clear flags or take data from the "
			"firmware; to read it anyway, give its address, 0x%08x",
			expression, variable->address);
}

bool cyc_variable_step(const struct cyc_variable *variable, size_t index, uint32_t pointer,
		       struct cyc_variable_path *path)
{
	const uint32_t address = pointer + variable->offsets[index];

	path->addresses[index + 1] = address;
	if (!pointer)
		path->end = CYC_PATH_NULL;
	else if (!is_in_memory(address, index + 1 < variable->pointer_count ? 4 : variable->size))
		path->end = CYC_PATH_NOT_MEMORY;
	else
		path->end = CYC_PATH_FOUND;
	return path->end == CYC_PATH_FOUND;
}

int cyc_variable_follow(struct cyc_target *target, const struct cyc_variable *variable,
			struct cyc_variable_path *path, struct cyc_error *err)
{
	static const struct cyc_variable pointer = { .size = 4,
						     .type = { .kind = CYC_VALUE_POINTER, .bits = 32 } };

	*path = (struct cyc_variable_path){ .addresses = { variable->address } };
	for (size_t i = 0; i < variable->pointer_count && path->end == CYC_PATH_FOUND; i++) {
		const uint32_t address = path->addresses[i];
		uint32_t words[CYC_VARIABLE_MAX_WORDS] = { 0 };
		const int status = cyc_target_read(target, address & ~3U, words,
						   cyc_variable_words(&pointer, address), err);

		if (status == CYC_FAULT && i)
			path->end = CYC_PATH_NOT_MEMORY;
		else if (status)
			return status;
		else
			cyc_variable_step(variable, i,
					  (uint32_t)cyc_variable_value(&pointer, address, words).bits, path);
	}
	return 0;
}

void cyc_variable_queue(const struct cyc_variable *variable, uint32_t address, struct cyc_batch *batch)
{
	const size_t words = cyc_variable_words(variable, address);

	if (words > 1) {
		cyc_batch_read_block(batch, (address & ~3U) + 4, words - 1);
		cyc_batch_read_block(batch, address & ~3U, words);
	} else {
		cyc_batch_read(batch, address & ~3U);
	}
}

bool cyc_variable_take(const struct cyc_variable *variable, uint32_t address, const uint32_t **words,
		       union cyc_value *value)
{
	const size_t upper = cyc_variable_words(variable, address) - 1;
	const uint32_t *before = *words, *whole = before + upper;
	uint32_t mixed[CYC_VARIABLE_MAX_WORDS] = { whole[0] };

	*value = cyc_variable_value(variable, address, whole);
	*words = whole + upper + 1;
	memcpy(mixed + 1, before, upper * sizeof(*before));
	return !upper || cyc_variable_value(variable, address, mixed).bits == value->bits;
}

int cyc_variable_read(struct cyc_target *target, const struct cyc_variable *variable, union cyc_value *value,
		      bool *found, struct cyc_error *err)
{
	struct cyc_variable_path path;
	int status = cyc_variable_follow(target, variable, &path, err);
	const uint32_t address = path.addresses[variable->pointer_count];

	*found = false;
	if (status || path.end != CYC_PATH_FOUND)
		return status;
	for (int try = 0; !status && !*found && try < READ_TRIES; try++) {
		struct cyc_batch batch = { 0 };

		cyc_variable_queue(variable, address, &batch);
		status = cyc_target_run(target, &batch, err);

		const uint32_t *words = batch.values;

		*found = !status && cyc_variable_take(variable, address, &words, value);
	}
	return status == CYC_FAULT && variable->pointer_count ? 0 : status;
}
