/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/gate/diff.h"
#include "cli/commands.h"
#include "cli/output/file.h"
#include "cli/terminal.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

#define FILES_MAX 8

struct settings {
	struct cyc_diff diff;
	const struct cyc_format *format;
	const char *paths[FILES_MAX];
	const struct cyc_format *formats[FILES_MAX];
	size_t files;
};

static int check_format(int status, const struct cyc_format *format, struct cyc_error *err)
{
	if (status || (strcmp(format->name, "text") != 0 && strcmp(format->name, "markdown") != 0 &&
		       strcmp(format->name, "json") != 0))
		return cyc_fail(err, CYC_INVALID, "diff writes text (.txt), markdown (.md) or json (.json)");
	return 0;
}

static int set_format(void *context, const char *text, struct cyc_error *err)
{
	struct settings *settings = context;
	const int status = cyc_format_find(text, &settings->format, err);

	return check_format(status, settings->format, err);
}

static int add_file(void *context, const char *text, struct cyc_error *err)
{
	struct settings *settings = context;

	if (settings->files == FILES_MAX)
		return cyc_fail(err, CYC_INVALID, "at most %d files", FILES_MAX);

	const size_t i = settings->files++;
	const int status = cyc_format_for_path(text, &settings->formats[i], err);

	settings->paths[i] = text;
	return check_format(status, settings->formats[i], err);
}

static int set_limit(void *context, const char *text, struct cyc_error *err)
{
	struct settings *settings = context;

	settings->diff.gated = true;
	return cyc_parse_percent(text, &settings->diff.limit, err);
}

static const struct cyc_option options[] = {
	{ "max-regression", 0, "PERCENT", "exit with 1 if anything got more than PERCENT slower", set_limit },
	{ "format", 0, "NAME", "text, markdown or json", set_format },
	{ "output", 'o', "FILE", "also write FILE: .txt, .md or .json", add_file },
	{ 0 },
};

static int write_diff(const struct cyc_diff *diff, const struct cyc_format *format, FILE *out,
		      struct cyc_error *err)
{
	struct cyc_page page = {
		.out = out,
		.markdown = strcmp(format->name, "markdown") == 0,
		.colour = cyc_stream_has_colour(out),
		.unicode = cyc_stream_has_unicode(out),
	};

	if (strcmp(format->name, "json") != 0)
		return cyc_diff_write_page(diff, &page, err);
	cyc_diff_write_json(diff, out);
	return 0;
}

static int publish(const struct settings *settings, struct cyc_error *err)
{
	int status = write_diff(&settings->diff, settings->format, stdout, err);

	for (size_t i = 0; !status && i < settings->files; i++) {
		struct cyc_output_file file;

		status = cyc_output_file_open(settings->paths[i], &file, err);
		if (!status)
			status = cyc_output_file_close(
				&file, write_diff(&settings->diff, settings->formats[i], file.out, err), err);
	}
	if (status)
		return status;
	if (settings->diff.failures)
		return CYC_STATUS_OVER_BUDGET;
	return settings->diff.gated && settings->diff.after->incomplete ? CYC_STATUS_INCOMPLETE
									: CYC_STATUS_DONE;
}

static int run(const struct cyc_command *command, int argc, char **argv, struct cyc_error *err)
{
	struct settings settings = { 0 };
	const struct cyc_option_group groups[] = { { "Options", options, &settings }, { 0 } };
	struct cyc_operands files = { 0 };
	struct cyc_summary results[2] = { 0 };
	int status = cyc_format_find("text", &settings.format, err);

	if (!status)
		status = cyc_options_parse(command, groups, argc, argv, &files, err);
	if (!status && files.count != 2)
		status = cyc_fail(err, CYC_INVALID,
				  "name two results, the old and the new: recordings or JSON");
	for (size_t i = 0; !status && i < 2 * settings.files; i++)
		status = cyc_output_file_spare(settings.paths[i / 2], files.items[i % 2], err);
	for (size_t i = 0; !status && i < 2; i++)
		status = cyc_summary_read(files.items[i], &results[i], err);
	settings.diff.before = &results[0];
	settings.diff.after = &results[1];
	if (!status)
		status = cyc_diff_compare(&settings.diff, err);
	if (!status)
		status = publish(&settings, err);
	free(settings.diff.changes.items);
	cyc_summary_release(&results[0]);
	cyc_summary_release(&results[1]);
	return status;
}

const struct cyc_command cyc_command_diff = {
	.name = "diff",
	.operands = "OLD NEW",
	.summary = "show what got slower between two results",
	.details = "Compares two recordings or JSON results, and separates real changes from noise.\n\n"
		   "  cyccnt diff main.cyc branch.cyc --max-regression 5%\n"
		   "  cyccnt diff main.json branch.json --format markdown",
	.run = run,
};
