/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ascend/readings.h"
#include "cli/commands.h"
#include "cli/output/output.h"

#define STRIDE_MAX (1 << 24)

struct settings {
	struct cyc_readings readings;
	const struct cyc_soc *soc;
	uint64_t clock_hz;
};

static int set_soc(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_soc_find(text, &((struct settings *)settings)->soc, err);
}

static int set_clock(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_parse_frequency(text, &((struct settings *)settings)->clock_hz, err);
}

static int set_stride(void *settings, const char *text, struct cyc_error *err)
{
	uint64_t stride = 0;
	const int status = cyc_parse_integer(text, 2, STRIDE_MAX, &stride, err);

	((struct settings *)settings)->readings.stride = (size_t)stride;
	return status;
}

static int set_name(void *settings, const char *text, struct cyc_error *err)
{
	((struct settings *)settings)->readings.name = text;
	return *text ? 0 : cyc_fail(err, CYC_INVALID, "the name is empty");
}

static int set_force(void *settings, const char *text, struct cyc_error *err)
{
	(void)text;
	(void)err;
	((struct settings *)settings)->readings.force = true;
	return 0;
}

static const struct cyc_option options[] = {
	{ "soc", 0, "NAME", "950PR, 950DT, A2, A3, or a SoC string", set_soc },
	{ "clock", 0, "HZ", "the counter's rate, for another product", set_clock },
	{ "stride", 0, "N", "64-bit words for each core in a raw dump (16)", set_stride },
	{ "name", 0, "NAME", "for readings without a label (kernel)", set_name },
	{ "force", 0, NULL, "accept numbers that look rounded by a spreadsheet", set_force },
	{ 0 },
};

static int convert(struct settings *settings, const struct cyc_operands *files, struct cyc_output *output,
		   struct cyc_error *err)
{
	struct cyc_result *result = NULL;
	int status = 0;

	if (!files->count)
		return cyc_fail(err, CYC_INVALID,
				"name a log, a raw dump or a CSV file; '-' is standard input");
	for (size_t i = 0; !status && i < files->count; i++)
		status = cyc_output_spare(output, files->items[i], err);
	for (size_t i = 0; !status && i < files->count; i++)
		status = cyc_readings_read(&settings->readings, files->items[i], err);
	if (!status)
		status = cyc_result_new(NULL, NULL, 0, &result, err);
	if (!status) {
		const struct cyc_sink sink = cyc_result_sink(result);

		status =
			cyc_readings_emit(&settings->readings, settings->soc, settings->clock_hz, &sink, err);
	}
	if (!status)
		status = cyc_output_show(output, result, err);
	cyc_result_free(result);
	return status;
}

static int run(const struct cyc_command *command, int argc, char **argv, struct cyc_error *err)
{
	struct settings settings = { .readings.name = "kernel" };
	struct cyc_output output = { 0 };
	struct cyc_operands files;
	const struct cyc_option_group groups[] = { { "Readings", options, &settings }, { 0 } };
	int status = cyc_output_parse(&output, command, groups, argc, argv, &files, err);

	if (!status)
		status = convert(&settings, &files, &output, err);
	cyc_readings_release(&settings.readings);
	cyc_output_release(&output);
	return status;
}

const struct cyc_command cyc_command_ascend = {
	.name = "ascend",
	.operands = "FILE...",
	.summary = "report the asc_get_system_cycle readings of an Ascend kernel",
	.details = "Gives each core's time, the spread, the slowest core and the start skew. FILE\n"
		   "is a log with 'Observed:' or PrintTimeStamp lines, a raw dump of little-endian\n"
		   "64-bit words, or CSV with the columns core, label, before, after.\n\n"
		   "  cyccnt ascend --soc A2 run.log\n"
		   "  cyccnt ascend --soc 950PR --stride 8 cycles.bin -o run.cyc",
	.run = run,
};
