/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/output/options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static int set_format(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_format_find(text, &((struct cyc_output_settings *)settings)->format, err);
}

static int add_file(void *context, const char *text, struct cyc_error *err)
{
	struct cyc_output_settings *settings = context;
	const struct cyc_format *format = NULL;
	const char *ending = strrchr(text, '.');
	const int status =
		ending && strcasecmp(ending, ".cyc") == 0 ? 0 : cyc_format_for_path(text, &format, err);

	if (status)
		return status;
	for (size_t i = 0; i < settings->files.count; i++)
		if (strcmp(settings->files.items[i].path, text) == 0)
			return 0;

	struct cyc_destination *file = cyc_array_push(&settings->files);

	if (!file)
		return cyc_fail_memory(err);
	*file = (struct cyc_destination){ text, format };
	return 0;
}

static int set_label(void *settings, const char *text, struct cyc_error *err)
{
	(void)err;
	((struct cyc_output_settings *)settings)->label = *text ? text : NULL;
	return 0;
}

static int set_view(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_view_find(text, &((struct cyc_output_settings *)settings)->by, err);
}

CYC_TEXT_OPTION(struct cyc_output_settings, annotate)

static int set_source_dir(void *settings, const char *text, struct cyc_error *err)
{
	struct stat info;

	((struct cyc_output_settings *)settings)->source_dir = text;
	if (stat(text, &info) != 0 || !S_ISDIR(info.st_mode))
		return cyc_fail(err, CYC_INVALID, "'%s' is not a folder", text);
	return 0;
}

static int set_limit(void *settings, const char *text, struct cyc_error *err)
{
	uint64_t limit = SIZE_MAX;
	const int status =
		strcasecmp(text, "all") == 0 ? 0 : cyc_parse_integer(text, 1, INT32_MAX, &limit, err);

	((struct cyc_output_settings *)settings)->limit = (size_t)limit;
	return status;
}

static int add_budget(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_budgets_add(&((struct cyc_output_settings *)settings)->budgets, text, err);
}

static int add_budget_file(void *context, const char *text, struct cyc_error *err)
{
	struct cyc_output_settings *settings = context;
	const char **path = cyc_array_push(&settings->budget_files);

	if (!path)
		return cyc_fail_memory(err);
	*path = text;
	return cyc_budgets_read(&settings->budgets, text, err);
}

const struct cyc_option cyc_output_options[] = {
	{ "format", 0, "NAME", "text, json, csv, markdown, html, pprof, ...", set_format },
	{ "output", 'o', "FILE", "also write FILE; its extension sets the format (.cyc: recording)",
	  add_file },
	{ "label", 0, "TEXT", "a label to save with the result", set_label },
	{ "by", 0, "VIEW", "function, inlined, line, instruction, task, stack, caller", set_view },
	{ "annotate", 0, "FUNCTION", "show samples for each of its lines and instructions", set_annotate },
	{ "source-dir", 0, "DIR", "where the sources are now, if they have moved", set_source_dir },
	{ "limit", 0, "N|all", "rows in a table of the text report", set_limit },
	{ "budget", 0, "NAME:STAT<=LIMIT", "fail unless, say, 'pid_step:max<=50us'", add_budget },
	{ "budget-file", 0, "FILE", "budgets, one a line", add_budget_file },
	{ 0 },
};

void cyc_output_settings_release(struct cyc_output_settings *settings)
{
	cyc_budgets_release(&settings->budgets);
	free(settings->budget_files.items);
	free(settings->files.items);
}
