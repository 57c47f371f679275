/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/lookup.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define EXC_RETURN_MIN 0xff000000U

const struct cyc_function *cyc_result_function_at(const struct cyc_result *result, uint32_t address)
{
	return result->image ? cyc_image_function_at(result->image, address) : NULL;
}

int cyc_result_function(const struct cyc_result *result, const char *name,
			const struct cyc_function **function, struct cyc_error *err)
{
	struct cyc_nearest nearest = { .typed = name };

	if (!result->image)
		return cyc_fail(err, CYC_INVALID,
				"finding '%s' needs the firmware image: measure with -e FILE", name);

	const struct cyc_image_info *info = cyc_image_info(result->image);
	size_t symbols = 0;

	for (size_t i = 0; i < info->function_count; i++) {
		const struct cyc_function *candidate = cyc_image_function(result->image, i);

		if (strcmp(candidate->name, name) == 0) {
			*function = candidate;
			return 0;
		}
		if (strcmp(candidate->symbol, name) == 0 && !symbols++)
			*function = candidate;
		cyc_nearest_offer(&nearest, candidate->name);
	}
	if (symbols == 1)
		return 0;
	if (symbols)
		return cyc_fail(err, CYC_INVALID, "%zu functions are called '%s'; name one, such as '%s'",
				symbols, name, (*function)->name);
	cyc_error_set(err, CYC_INVALID, "%s has no function '%s'", info->name, name);
	if (nearest.best)
		cyc_error_append(err, "; did you mean '%s'?", nearest.best);
	return CYC_INVALID;
}

const char *cyc_result_name_at(const struct cyc_result *result, uint32_t address, struct cyc_label *spare)
{
	const struct cyc_function *function = cyc_result_function_at(result, address);

	if (function)
		return function->name;
	if (address == CYC_STACK_ASLEEP)
		return "[asleep]";
	snprintf(spare->text, sizeof(spare->text), "0x%08" PRIx32, address);
	return spare->text;
}

const char *cyc_slowest_caller(const struct cyc_result *result, const struct cyc_slowest *slowest,
			       struct cyc_label *spare)
{
	if (slowest->return_address >= EXC_RETURN_MIN)
		return "an exception";
	/* Back inside the call instruction, which may be its function's last. */
	return cyc_result_name_at(result, (slowest->return_address & ~1U) - 2, spare);
}

uint64_t cyc_result_samples_in(const struct cyc_result *result, uint32_t address, uint32_t size)
{
	uint64_t samples = 0;

	while (size-- > 0)
		samples += cyc_map_get(&result->pcs, address + size);
	return samples;
}
