/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/commands.h"
#include "cli/output/output.h"
#include "result/store.h"

#include <stdlib.h>

/* Times are 0 where not given. */
struct settings {
	uint64_t from_ns;
	uint64_t to_ns;
	uint64_t last_ns;
	const char *image;
};

static int set_from(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_parse_duration(text, &((struct settings *)settings)->from_ns, err);
}

static int parse_length(const char *text, uint64_t *ns, struct cyc_error *err)
{
	const int status = cyc_parse_duration(text, ns, err);

	return status || *ns ? status : cyc_fail(err, CYC_INVALID, "'%s' leaves nothing to show", text);
}

static int set_to(void *settings, const char *text, struct cyc_error *err)
{
	return parse_length(text, &((struct settings *)settings)->to_ns, err);
}

static int set_last(void *settings, const char *text, struct cyc_error *err)
{
	return parse_length(text, &((struct settings *)settings)->last_ns, err);
}

CYC_TEXT_OPTION(struct settings, image)

static const struct cyc_option options[] = {
	{ "from", 0, "TIME", "start of the range, counted from the start of the recording", set_from },
	{ "to", 0, "TIME", "end of the range, counted in the same way", set_to },
	{ "last", 0, "TIME", "only the last TIME of the recording", set_last },
	{ "image", 0, "HASH", "which of several images (the newest)", set_image },
	{ 0 },
};

static int find_range(struct cyc_store *store, const struct settings *settings, struct cyc_range *range,
		      struct cyc_error *err)
{
	*range = CYC_RANGE_ALL;
	if (!settings->from_ns && !settings->to_ns && !settings->last_ns)
		return 0;
	if (settings->last_ns && (settings->from_ns || settings->to_ns))
		return cyc_fail(err, CYC_INVALID, "give --last, or --from and --to, not both");
	if (settings->to_ns && settings->to_ns <= settings->from_ns)
		return cyc_fail(err, CYC_INVALID, "--to must be later than --from");

	struct cyc_parts parts;
	const int status = cyc_store_parts(store, CYC_RANGE_ALL, &parts, err);
	const uint64_t end_ns = parts.count ? parts.items[0].range.until_ns : 0;
	uint64_t start_ns = end_ns;

	for (size_t i = 0; i < parts.count; i++)
		start_ns = CYC_MIN(start_ns, parts.items[i].range.since_ns);
	free(parts.items);
	range->since_ns = settings->last_ns ? end_ns - CYC_MIN(end_ns, settings->last_ns)
					    : start_ns + CYC_MIN(settings->from_ns, INT64_MAX);
	if (settings->to_ns)
		range->until_ns = start_ns + CYC_MIN(settings->to_ns, INT64_MAX);
	return status;
}

static int report(const char *path, const struct settings *settings, struct cyc_output *output,
		  struct cyc_error *err)
{
	struct cyc_result *result = NULL;
	struct cyc_store *store;
	struct cyc_range range;
	int status = cyc_store_open(path, CYC_STORE_READ, &store, err);

	if (!status)
		status = find_range(store, settings, &range, err);
	if (!status)
		status = cyc_store_load(store, range, settings->image, &result, err);
	cyc_store_close(store);
	if (!status)
		status = cyc_output_show(output, result, err);
	cyc_result_free(result);
	return status;
}

static int run(const struct cyc_command *command, int argc, char **argv, struct cyc_error *err)
{
	struct settings settings = { 0 };
	struct cyc_output output = { 0 };
	struct cyc_operands files = { 0 };
	const struct cyc_option_group groups[] = { { "Range", options, &settings }, { 0 } };
	int status = cyc_output_parse(&output, command, groups, argc, argv, &files, err);

	if (!status && files.count != 1)
		status = cyc_fail(err, CYC_INVALID, "name one recording, as made by '-o run.cyc'");
	if (!status)
		status = cyc_output_spare(&output, files.items[0], err);
	if (!status)
		status = report(files.items[0], &settings, &output, err);
	cyc_output_release(&output);
	return status;
}

const struct cyc_command cyc_command_report = {
	.name = "report",
	.operands = "FILE",
	.summary = "show a recording in any format",
	.details = "Shows a recording, as made by '-o run.cyc'. It holds the firmware image, so no\n"
		   "other file and no probe is needed.\n\n"
		   "  cyccnt report run.cyc --by line\n"
		   "  cyccnt report run.cyc --annotate crc32\n"
		   "  cyccnt report run.cyc -o run.html --budget-file budgets.txt",
	.run = run,
};
