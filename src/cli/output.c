/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/output.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/output_file.h"
#include "cli/output_progress.h"
#include "result/recorder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

struct destination {
	const char *path;
	const struct cyc_format *format;
};

/* It stays in memory until the first figure, so that a run that finds nothing spares the old file. */
struct recording {
	const char *path;
	struct cyc_store *store;
	struct cyc_recorder *recorder;
	bool move_tried;
	bool on_disk;
	bool warned;
};

struct cyc_output {
	const struct cyc_format *format;
	CYC_ARRAY(struct destination) files;
	CYC_ARRAY(struct recording) recordings;
	const char *label;
	const char *annotate;
	struct cyc_budgets budgets;
	struct cyc_report report;
	bool quiet;

	struct cyc_result *result;
	struct cyc_progress progress;
};

static int set_format(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_format_find(text, &((struct cyc_output *)settings)->format, err);
}

static int add_recording(struct cyc_output *output, const char *path, struct cyc_error *err)
{
	for (size_t i = 0; i < output->recordings.count; i++)
		if (strcmp(output->recordings.items[i].path, path) == 0)
			return 0;

	struct recording *recording = cyc_array_push(&output->recordings);

	if (!recording)
		return cyc_fail_memory(err);
	recording->path = path;
	return 0;
}

static int add_file(void *settings, const char *text, struct cyc_error *err)
{
	struct cyc_output *output = settings;
	const struct cyc_format *format = NULL;
	const char *ending = strrchr(text, '.');

	if (ending && strcasecmp(ending, ".cyc") == 0)
		return add_recording(output, text, err);
	const int status = cyc_format_for_path(text, &format, err);

	if (status)
		return status;

	struct destination *file = cyc_array_push(&output->files);

	if (!file)
		return cyc_fail_memory(err);
	*file = (struct destination){ text, format };
	return 0;
}

static int set_label(void *settings, const char *text, struct cyc_error *err)
{
	(void)err;
	((struct cyc_output *)settings)->label = *text ? text : NULL;
	return 0;
}

static int set_view(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_view_find(text, &((struct cyc_output *)settings)->report.by, err);
}

static int set_annotate(void *settings, const char *text, struct cyc_error *err)
{
	(void)err;
	((struct cyc_output *)settings)->annotate = text;
	return 0;
}

static int set_limit(void *settings, const char *text, struct cyc_error *err)
{
	uint64_t limit = SIZE_MAX;
	const int status =
		strcasecmp(text, "all") == 0 ? 0 : cyc_parse_integer(text, 1, INT32_MAX, &limit, err);

	((struct cyc_output *)settings)->report.limit = (size_t)limit;
	return status;
}

static int add_budget(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_budgets_add(&((struct cyc_output *)settings)->budgets, text, err);
}

static int add_budget_file(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_budgets_read(&((struct cyc_output *)settings)->budgets, text, err);
}

const struct cyc_option cyc_output_options[] = {
	{ "format", 0, "NAME", "text, json, csv, markdown, html, pprof, ...", set_format },
	{ "output", 'o', "FILE", "also write FILE, by its ending; .cyc records", add_file },
	{ "label", 0, "TEXT", "kept with the result", set_label },
	{ "by", 0, "VIEW", "function, inlined, line, instruction, task, stack", set_view },
	{ "annotate", 0, "FUNCTION", "its instructions and lines, with their samples", set_annotate },
	{ "limit", 0, "N|all", "rows in a table of the text report", set_limit },
	{ "budget", 0, "NAME:STAT<=LIMIT", "fail unless, say, 'pid_step:max<=50us'", add_budget },
	{ "budget-file", 0, "FILE", "budgets, one a line", add_budget_file },
	{ 0 },
};

int cyc_output_new(struct cyc_output **output, struct cyc_error *err)
{
	*output = calloc(1, sizeof(**output));
	return *output ? cyc_format_find("text", &(*output)->format, err) : cyc_fail_memory(err);
}

void cyc_output_free(struct cyc_output *output)
{
	if (!output)
		return;
	cyc_progress_clear(&output->progress);
	for (size_t i = 0; i < output->recordings.count; i++) {
		cyc_recorder_free(output->recordings.items[i].recorder);
		cyc_store_close(output->recordings.items[i].store);
	}
	free(output->recordings.items);
	cyc_result_free(output->result);
	cyc_budgets_release(&output->budgets);
	free(output->files.items);
	free(output);
}

int cyc_output_spare(const struct cyc_output *output, const char *input, struct cyc_error *err)
{
	int status = 0;

	for (size_t i = 0; !status && i < output->files.count; i++)
		status = cyc_output_file_spare(output->files.items[i].path, input, err);
	for (size_t i = 0; !status && i < output->recordings.count; i++)
		status = cyc_output_file_spare(output->recordings.items[i].path, input, err);
	return status;
}

int cyc_output_check_files(const struct cyc_output *output, struct cyc_error *err)
{
	int status = 0;

	if (output->format->binary && isatty(STDOUT_FILENO))
		return cyc_fail(err, CYC_INVALID, "%s is binary; redirect it, or use -o FILE%s",
				output->format->name, output->format->endings[0]);
	for (size_t i = 0; !status && i < output->files.count; i++)
		status = cyc_output_file_check(output->files.items[i].path, err);
	for (size_t i = 0; !status && i < output->recordings.count; i++)
		status = cyc_output_file_check(output->recordings.items[i].path, err);
	return status;
}

/* Refuses now what would otherwise fail after the measuring. */
static int check(struct cyc_output *output, const struct cyc_result *result, struct cyc_error *err)
{
	int status = cyc_output_check_files(output, err);

	for (size_t i = 0; !status && i < output->recordings.count; i++)
		status = cyc_store_new(&output->recordings.items[i].store, err);
	if (!status && output->annotate)
		status = cyc_result_function(result, output->annotate, &output->report.annotate, err);
	if (output->annotate && output->report.by == CYC_VIEW_FUNCTION)
		output->report.by = CYC_VIEW_INSTRUCTION;
	if (!status && output->report.by < CYC_VIEW_TASK)
		status = cyc_view_check(result, output->report.by, err);
	return status;
}

int cyc_output_begin(struct cyc_output *output, struct cyc_image *image, uint64_t calls_wanted,
		     uint64_t duration_ns, struct cyc_error *err)
{
	int status = cyc_result_new(image, output->label, cyc_clock_wall(), &output->result, err);

	if (!status)
		status = check(output, output->result, err);
	for (size_t i = 0; !status && i < output->recordings.count; i++) {
		struct recording *recording = &output->recordings.items[i];

		status = cyc_recorder_new(recording->store, image, output->label, output->result->started_ns,
					  true, &recording->recorder, err);
	}
	cyc_progress_begin(&output->progress, calls_wanted, duration_ns);
	return status;
}

/* A full disk does not end the run: the figures are safe in memory, and the end tries again. */
static int record(struct cyc_output *output, struct recording *recording, const struct cyc_event *event,
		  struct cyc_error *err)
{
	const struct cyc_sink sink = cyc_recorder_sink(recording->recorder);
	const int status = cyc_sink_emit(&sink, event, err);
	const struct cyc_error *trouble = cyc_recorder_trouble(recording->recorder);
	struct cyc_error failure;

	if (!recording->move_tried && cyc_result_has_figures(output->result)) {
		recording->move_tried = true;
		recording->on_disk = cyc_recorder_flush(recording->recorder, &failure) == 0 &&
				     cyc_store_move(recording->store, recording->path, &failure) == 0;
		trouble = recording->on_disk ? NULL : &failure;
	}
	if (trouble && !recording->warned && !output->quiet) {
		cyc_progress_clear(&output->progress);
		fprintf(stderr, "cyccnt: %s; the run goes on, and will try again\n", trouble->message);
		recording->warned = true;
	}
	return status;
}

static int emit(void *context, const struct cyc_event *event, struct cyc_error *err)
{
	struct cyc_output *output = context;
	int status = cyc_result_add(output->result, event, err);

	for (size_t i = 0; !status && i < output->recordings.count; i++)
		status = record(output, &output->recordings.items[i], event, err);
	if (status)
		return status;
	if (!output->quiet)
		cyc_progress_show(&output->progress, output->result, event);
	return 0;
}

struct cyc_sink cyc_output_sink(struct cyc_output *output)
{
	return (struct cyc_sink){ emit, output };
}

bool cyc_output_has_figures(const struct cyc_output *output)
{
	return output->result && cyc_result_has_figures(output->result);
}

const struct cyc_result *cyc_output_result(const struct cyc_output *output)
{
	return output->result;
}

const struct cyc_format *cyc_output_format(const struct cyc_output *output)
{
	return output->format;
}

const struct cyc_report *cyc_output_report(const struct cyc_output *output)
{
	return &output->report;
}

void cyc_output_quiet(struct cyc_output *output)
{
	output->quiet = true;
}

static int save(const struct cyc_report *report, const struct destination *to, struct cyc_error *err)
{
	struct cyc_output_file file;
	int status = cyc_output_file_open(to->path, &file, err);

	if (status)
		return status;
	status = cyc_report_write(report, to->format, file.out, err);
	if (status)
		cyc_error_prefix(err, "cannot write %s: ", to->path);
	return cyc_output_file_close(&file, status, err);
}

static int finish_recording(struct recording *recording, const struct cyc_result *result,
			    struct cyc_error *err)
{
	const int status = recording->recorder ? cyc_recorder_finish(recording->recorder, err)
					       : cyc_store_add(recording->store, result, err);

	return status || recording->on_disk ? status : cyc_store_move(recording->store, recording->path, err);
}

static int print(const struct cyc_output *output, struct cyc_error *err)
{
	struct cyc_report report = output->report;

	report.colour = cyc_stream_has_colour(stdout);
	report.unicode = cyc_stream_has_unicode(stdout);

	const int status = cyc_report_write(&report, output->format, stdout, err);

	if (status != CYC_SYSTEM)
		return status;
	if (errno == EPIPE)
		return 0; /* the reader has seen enough */
	cyc_error_prefix(err, "cannot write to standard output: ");
	return status;
}

/* Gathers the failures of steps that must all be tried. */
static void collect(int status, const struct cyc_error *failure, struct cyc_error *err)
{
	if (status && err->status)
		cyc_error_append(err, "\n%s", failure->message);
	else if (status)
		*err = *failure;
}

/* A budget is a gate, so its failure outranks a run that ended short. */
static int earned_status(const struct cyc_output *output, const struct cyc_result *result)
{
	const bool in_view = strcmp(output->format->name, "text") == 0;

	for (size_t i = 0; i < output->budgets.count; i++) {
		const struct cyc_budget *budget = &output->budgets.items[i];

		if (budget->verdict != CYC_VERDICT_MET && !(in_view && isatty(STDOUT_FILENO)))
			fprintf(stderr, "cyccnt: budget %s failed (%s): %s\n", budget->text,
				cyc_verdict_name(budget->verdict), budget->finding.text);
	}
	if (cyc_budgets_failed(&output->budgets))
		return CYC_STATUS_OVER_BUDGET;
	return result->incomplete.count ? CYC_STATUS_INCOMPLETE : CYC_STATUS_DONE;
}

/* err->status holds any failure so far. One that fails does not keep the others from being written. */
static int publish(struct cyc_output *output, const struct cyc_result *result, struct cyc_error *err)
{
	struct cyc_error failure;

	for (size_t i = 0; i < output->recordings.count; i++)
		collect(finish_recording(&output->recordings.items[i], result, &failure), &failure, err);
	cyc_budgets_judge(&output->budgets, result);
	output->report.result = result;
	output->report.reads_sources = true;
	output->report.budgets = &output->budgets;
	if (cyc_result_has_figures(result) && cyc_view_check(result, output->report.by, &failure) != 0) {
		collect(CYC_INVALID, &failure, err);
		output->report.by = CYC_VIEW_FUNCTION;
	}
	for (size_t i = 0; i < output->files.count; i++)
		collect(save(&output->report, &output->files.items[i], &failure), &failure, err);
	collect(print(output, &failure), &failure, err);

	const int earned = earned_status(output, result);

	return err->status ? err->status : earned;
}

int cyc_output_end(struct cyc_output *output, struct cyc_error *err)
{
	struct cyc_error failures = { 0 };

	cyc_progress_clear(&output->progress);

	const int status = publish(output, output->result, &failures);

	if (status < 0)
		*err = failures;
	return status;
}

static void tell(const struct cyc_texts *texts)
{
	for (size_t i = 0; i < texts->count; i++)
		fprintf(stderr, "cyccnt: %s\n", texts->items[i]);
}

int cyc_output_show(struct cyc_output *output, struct cyc_result *result, struct cyc_error *err)
{
	int status = check(output, result, err);

	if (!status)
		status = cyc_view_check(result, output->report.by, err);
	if (!status && output->label)
		status = cyc_result_set_label(result, output->label, err);
	if (status)
		return status;
	/* Most formats have no room for them. */
	if (strcmp(output->format->name, "text") != 0) {
		tell(&result->notes);
		tell(&result->incomplete);
	}
	err->status = CYC_OK;
	return publish(output, result, err);
}
