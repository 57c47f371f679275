/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/gauges.h"

#include "base/text.h"

#include <string.h>

static void set_error(struct cyc_gauge *gauge, const char *text)
{
	cyc_text_copy(gauge->error, sizeof(gauge->error), text);
	cyc_text_clean_joined(gauge->error);
	gauge->has_value = false;
}

void cyc_gauges_find(struct cyc_gauge_sources *sources, const struct cyc_board_config *config,
		     struct cyc_image *image, bool is_trusted)
{
	*sources = (struct cyc_gauge_sources){ .count = config->watched_count };
	for (size_t i = 0; i < sources->count; i++) {
		const char *name = config->watched[i];
		struct cyc_variable *variable = &sources->variables[i];
		struct cyc_error err;
		int status = cyc_variable_resolve(image, name, variable, &err);

		if (!status)
			status = cyc_variable_check(variable, name, &err);
		if (!status && !is_trusted && !variable->is_bare_address)
			status = cyc_fail(
				&err, CYC_UNSUPPORTED,
				"without allow_halt, variables are read only by the image that 'elf' names");
		if (!status && variable->type.kind == CYC_VALUE_UNTYPED)
			status = cyc_fail(&err, CYC_UNSUPPORTED,
					  "the image does not give its type; build its file with -g");
		cyc_text_copy(sources->gauges[i].name, sizeof(sources->gauges[i].name), name);
		cyc_text_clean(sources->gauges[i].name);
		sources->is_found[i] = !status;
		if (status)
			set_error(&sources->gauges[i], err.message);
	}
}

void cyc_gauges_prepare(struct cyc_gauge_sources *sources, struct cyc_target *target)
{
	struct cyc_error err;

	if (!sources->count || cyc_target_need_memory(target, &err) != CYC_UNSUPPORTED)
		return;
	for (size_t i = 0; i < sources->count; i++) {
		sources->is_found[i] = false;
		set_error(&sources->gauges[i], err.message);
	}
}

void cyc_gauges_read(struct cyc_gauge_sources *sources, struct cyc_target *target)
{
	for (size_t i = 0; i < sources->count; i++) {
		const struct cyc_variable *variable = &sources->variables[i];
		struct cyc_gauge *gauge = &sources->gauges[i];
		union cyc_value value;
		struct cyc_error err;
		bool found;

		if (!sources->is_found[i])
			continue;
		if (cyc_variable_read(target, variable, &value, &found, &err)) {
			set_error(gauge, err.message);
		} else if (!found) {
			set_error(gauge, "a pointer to it is null or does not lead to RAM, or it changes too "
					 "fast to read");
		} else if (!value.bits && cyc_target_reads_zero(target)) {
			set_error(gauge, "it read as 0, as all memory of this chip does in sleep");
		} else {
			*gauge->error = '\0';
			gauge->has_value = true;
			gauge->value = cyc_value_number(&variable->type, value);
		}
	}
}

static bool is_named(const struct cyc_board_config *config, const char *expression)
{
	for (size_t i = 0; i < config->watched_count; i++) {
		if (strcmp(config->watched[i], expression) == 0)
			return true;
	}
	return false;
}

void cyc_gauges_restrict(const struct cyc_board_config *config, struct cyc_request *request)
{
	for (size_t i = 0; request->kind == CYC_JOB_MEASURE && i < request->measure.record_count; i++)
		request->measure.restricted |= (uint32_t)!is_named(config, request->measure.record[i]) << i;
}

int cyc_gauges_permit(const struct cyc_board_config *config, const struct cyc_request *request,
		      struct cyc_error *err)
{
	for (size_t i = 0; request->kind == CYC_JOB_WATCH && i < request->what_count; i++) {
		if (!is_named(config, request->what[i]))
			return cyc_fail(err, CYC_UNSUPPORTED,
					"board %s shows only the variables that its configuration names; add "
					"'watch = %.300s' there, or run the command under 'cyccnt lend'",
					config->name, request->what[i]);
	}
	return 0;
}
