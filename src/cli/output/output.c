/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/output/output.h"

#include "base/clock.h"
#include "cli/output/file.h"
#include "cli/terminal.h"
#include "image/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_GROUPS 8

int cyc_output_parse(struct cyc_output *output, const struct cyc_command *command,
		     const struct cyc_option_group *groups, int argc, char **argv,
		     struct cyc_operands *operands, struct cyc_error *err)
{
	struct cyc_output_settings *settings = &output->settings;
	struct cyc_option_group all[MAX_GROUPS + 2] = { 0 };
	size_t count = 0;

	for (; count < MAX_GROUPS && groups[count].options; count++)
		all[count] = groups[count];
	all[count] = (struct cyc_option_group){ "Output", cyc_output_options, settings };

	int status = cyc_format_find("text", &settings->format, err);

	if (!status)
		status = cyc_options_parse(command, all, argc, argv, operands, err);
	for (size_t i = 0; !status && i < settings->budget_files.count; i++)
		status = cyc_output_spare(output, settings->budget_files.items[i], err);
	return status;
}

void cyc_output_release(struct cyc_output *output)
{
	cyc_progress_clear(&output->progress);
	for (size_t i = 0; i < output->recordings.count; i++)
		cyc_output_recording_release(&output->recordings.items[i]);
	free(output->recordings.items);
	cyc_result_free(output->result);
	cyc_output_settings_release(&output->settings);
}

int cyc_output_spare(const struct cyc_output *output, const char *input, struct cyc_error *err)
{
	int status = 0;

	for (size_t i = 0; !status && i < output->settings.files.count; i++)
		status = cyc_output_file_spare(output->settings.files.items[i].path, input, err);
	return status;
}

int cyc_output_check_files(const struct cyc_output *output, struct cyc_error *err)
{
	const struct cyc_output_settings *settings = &output->settings;
	int status = 0;

	if (settings->format->binary && isatty(STDOUT_FILENO))
		return cyc_fail(err, CYC_INVALID, "%s is binary; redirect it, or use -o FILE%s",
				settings->format->name, settings->format->endings[0]);
	for (size_t i = 0; !status && i < settings->files.count; i++)
		status = cyc_output_file_check(settings->files.items[i].path, err);
	return status;
}

bool cyc_output_is_text(const struct cyc_output *output)
{
	return strcmp(output->settings.format->name, "text") == 0;
}

static bool is_in_view(const struct cyc_output *output)
{
	return cyc_output_is_text(output) && isatty(STDOUT_FILENO);
}

bool cyc_output_holds_notes(const struct cyc_output *output)
{
	return is_in_view(output) && isatty(STDERR_FILENO);
}

static int list_recordings(struct cyc_output *output, struct cyc_error *err)
{
	for (size_t i = 0; i < output->settings.files.count; i++) {
		const struct cyc_destination *file = &output->settings.files.items[i];

		if (file->format)
			continue;

		struct cyc_output_recording *recording = cyc_array_push(&output->recordings);

		if (!recording)
			return cyc_fail_memory(err);
		recording->path = file->path;
	}
	return 0;
}

/* Refuses now what would otherwise fail after the measuring. */
static int prepare(struct cyc_output *output, const struct cyc_result *result, struct cyc_error *err)
{
	const struct cyc_output_settings *settings = &output->settings;
	int status = cyc_output_check_files(output, err);

	output->report = (struct cyc_report){
		.result = result,
		.budgets = &settings->budgets,
		.by = settings->annotate && settings->by == CYC_VIEW_FUNCTION ? CYC_VIEW_INSTRUCTION
									      : settings->by,
		.reads_sources = true,
		.limit = settings->limit,
	};
	if (result->image)
		cyc_source_set_folder(result->image, settings->source_dir);
	if (!status && settings->annotate)
		status = cyc_result_function(result, settings->annotate, &output->report.annotate, err);
	if (!status && output->report.by < CYC_VIEW_TASK)
		status = cyc_view_check(result, output->report.by, err);
	return status ? status : list_recordings(output, err);
}

int cyc_output_begin(struct cyc_output *output, struct cyc_image *image, uint64_t calls_wanted,
		     uint64_t duration_ns, struct cyc_error *err)
{
	int status = cyc_result_new(image, output->settings.label, cyc_clock_wall(), &output->result, err);

	if (!status)
		status = prepare(output, output->result, err);
	for (size_t i = 0; !status && i < output->recordings.count; i++)
		status = cyc_output_recording_begin(&output->recordings.items[i], output->result, err);
	cyc_progress_begin(&output->progress, calls_wanted, duration_ns, cyc_output_holds_notes(output));
	return status;
}

static int record(struct cyc_output *output, struct cyc_output_recording *recording,
		  const struct cyc_event *event, struct cyc_error *err)
{
	const bool warned = recording->trouble.status;
	const int status = cyc_output_recording_add(recording, output->result, event, err);

	if (recording->trouble.status && !warned && !output->quiet) {
		cyc_progress_clear(&output->progress);
		fprintf(stderr, "cyccnt: %s; the run goes on, and will try again\n",
			recording->trouble.message);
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

static int save(const struct cyc_report *report, const struct cyc_destination *to, struct cyc_error *err)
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

static int print(const struct cyc_output *output, struct cyc_error *err)
{
	struct cyc_report report = output->report;

	report.colour = cyc_stream_has_colour(stdout);
	report.unicode = cyc_stream_has_unicode(stdout);

	const int status = cyc_report_write(&report, output->settings.format, stdout, err);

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
static int earned_status(const struct cyc_output *output)
{
	const struct cyc_budgets *budgets = &output->settings.budgets;

	for (size_t i = 0; i < budgets->count; i++) {
		const struct cyc_budget *budget = &budgets->items[i];

		if (budget->verdict != CYC_VERDICT_MET && !is_in_view(output))
			fprintf(stderr, "cyccnt: budget %s failed (%s): %s\n", budget->text,
				cyc_verdict_name(budget->verdict), budget->finding.text);
	}
	if (cyc_budgets_failed(budgets))
		return CYC_STATUS_OVER_BUDGET;
	return output->report.result->incomplete.count || output->kept_old_file ? CYC_STATUS_INCOMPLETE
										: CYC_STATUS_DONE;
}

/* A run that measured nothing must not cost the user an earlier result. */
static bool keeps_old_file(struct cyc_output *output, const char *path)
{
	if (cyc_result_has_figures(output->report.result) || !cyc_output_file_has_content(path))
		return false;
	fprintf(stderr, "cyccnt: nothing was measured, so %s was not replaced\n", path);
	output->kept_old_file = true;
	return true;
}

static bool lists_kept_samples(const struct cyc_format *format, bool has_all_rows)
{
	return format &&
	       (!strcmp(format->name, "perfetto") || (!strcmp(format->name, "csv") && !has_all_rows));
}

static void tell_of_thinning(const struct cyc_output *output)
{
	const struct cyc_values *values = &output->report.result->values;
	bool lists = lists_kept_samples(output->settings.format, output->has_printed);

	for (size_t i = 0; i < output->settings.files.count; i++)
		lists |= lists_kept_samples(output->settings.files.items[i].format, output->report.csv_rows);
	if (lists && values->stamps.count < cyc_values_count(values))
		fprintf(stderr,
			"cyccnt: only %s of the %s samples are listed, evenly spread; a shorter run or a "
			"lower --rate keeps all\n",
			cyc_format_count(values->stamps.count).text,
			cyc_format_count(cyc_values_count(values)).text);
}

/* A file that fails does not keep the others from being written. */
int cyc_output_end(struct cyc_output *output, struct cyc_error *err)
{
	const struct cyc_result *result = output->report.result;
	struct cyc_error failures = { 0 };
	struct cyc_error failure;

	cyc_progress_clear(&output->progress);
	for (size_t i = 0; i < output->recordings.count; i++)
		if (!keeps_old_file(output, output->recordings.items[i].path))
			collect(cyc_output_recording_finish(&output->recordings.items[i], result, &failure),
				&failure, &failures);
	cyc_budgets_judge(&output->settings.budgets, result);
	if (cyc_result_has_figures(result) && cyc_view_check(result, output->report.by, &failure) != 0) {
		collect(CYC_INVALID, &failure, &failures);
		output->report.by = CYC_VIEW_FUNCTION;
	}
	for (size_t i = 0; i < output->settings.files.count; i++)
		if (output->settings.files.items[i].format &&
		    !keeps_old_file(output, output->settings.files.items[i].path))
			collect(save(&output->report, &output->settings.files.items[i], &failure), &failure,
				&failures);
	tell_of_thinning(output);
	if (!output->has_printed)
		collect(print(output, &failure), &failure, &failures);

	const int earned = earned_status(output);

	if (!failures.status)
		return earned;
	*err = failures;
	return err->status;
}

static void tell(const struct cyc_texts *texts)
{
	for (size_t i = 0; i < texts->count; i++)
		fprintf(stderr, "cyccnt: %s\n", texts->items[i]);
}

void cyc_output_salvage(struct cyc_output *output, struct cyc_error *err)
{
	struct cyc_error late;

	cyc_progress_clear(&output->progress);
	if (!cyc_result_has_findings(output->result)) {
		if (output->progress.holds_notes)
			tell(&output->result->notes);
	} else if (cyc_output_end(output, &late) < 0) {
		cyc_error_append(err, "\n%s", late.message);
	}
}

int cyc_output_show(struct cyc_output *output, struct cyc_result *result, struct cyc_error *err)
{
	int status = prepare(output, result, err);

	if (!status)
		status = cyc_view_check(result, output->report.by, err);
	if (!status && output->settings.label)
		status = cyc_result_set_label(result, output->settings.label, err);
	if (status)
		return status;
	/* Most formats have no room for them. */
	if (!cyc_output_is_text(output) && !output->notes_told) {
		tell(&result->notes);
		tell(&result->incomplete);
	}
	return cyc_output_end(output, err);
}
