/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/units.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "report/export/csv.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* A result keeps only so many samples. CSV gets them all, since its rows are written as they come. */
struct sample_log {
	struct cyc_output *output;
	bool prints;
	FILE *spool; /* for the files of -o, which are replaced only at the end */
	bool has_titles;
};

static void write_rows(FILE *out, const struct sample_log *log, const struct cyc_event *event)
{
	const struct cyc_values *values = &log->output->result->values;

	if (!log->has_titles)
		cyc_csv_sample_titles(out, values);
	for (size_t i = 0; i < event->values.count; i++) {
		struct cyc_sample_stamp stamp = event->values.stamps[i];

		stamp.at_ns += event->at_ns;
		cyc_csv_sample(out, values, &stamp, event->values.values + i * values->variables.count);
	}
}

static int emit(void *context, const struct cyc_event *event, struct cyc_error *err)
{
	struct sample_log *log = context;
	const struct cyc_sink sink = cyc_output_sink(log->output);
	const int status = cyc_sink_emit(&sink, event, err);

	if (status || event->kind != CYC_EVENT_VALUES)
		return status;
	if (log->prints)
		write_rows(stdout, log, event);
	if (log->spool)
		write_rows(log->spool, log, event);
	log->has_titles = true;
	log->output->has_printed = log->prints;
	log->output->report.csv_rows = log->spool;
	return 0;
}

static int turn(void *context, bool *quit, struct cyc_error *err)
{
	struct sample_log *log = context;

	/* A progress line would stand among the rows. */
	log->output->progress.on_terminal &= !(log->prints && isatty(STDOUT_FILENO));
	if (log->spool && (fflush(log->spool) != 0 || ferror(log->spool)))
		return cyc_fail(err, CYC_SYSTEM, "cannot keep more samples in %s: %s", P_tmpdir,
				strerror(errno));
	if (!log->prints || (fflush(stdout) == 0 && !ferror(stdout)))
		return 0;
	/* As after `| head`. */
	*quit = true;
	return errno == EPIPE
		       ? 0
		       : cyc_fail(err, CYC_SYSTEM, "cannot write to standard output: %s", strerror(errno));
}

static void end(void *context)
{
	(void)context;
}

static bool is_csv(const struct cyc_format *format)
{
	return format && !strcmp(format->name, "csv");
}

static int open_log(struct sample_log *log, struct cyc_error *err)
{
	const struct cyc_output_settings *settings = &log->output->settings;

	log->prints = is_csv(settings->format);
	for (size_t i = 0; i < settings->files.count && !log->spool; i++)
		if (is_csv(settings->files.items[i].format) && !(log->spool = tmpfile()))
			return cyc_fail(err, CYC_SYSTEM, "cannot keep the samples in %s: %s", P_tmpdir,
					strerror(errno));
	return 0;
}

static int set_time(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_parse_duration(text, &((struct cyc_request *)settings)->duration_ns, err);
}

static int set_rate(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_parse_frequency(text, &((struct cyc_request *)settings)->watch.rate_hz, err);
}

CYC_SWITCH(struct cyc_request, no_halt)

static const struct cyc_option options[] = {
	{ "time", 't', "DURATION", "how long (until Ctrl-C)", set_time },
	{ "rate", 0, "HZ", "samples a second (the link's limit)", set_rate },
	{ "no-halt", 0, NULL, "changes nothing, since watch never halts", set_no_halt },
	{ 0 },
};

static int run(const struct cyc_command *command, int argc, char **argv, struct cyc_error *err)
{
	struct sample_log log = { 0 };
	const struct cyc_viewer viewer = { { emit, &log }, turn, end };
	struct cyc_session session = { .request = cyc_request_make(CYC_JOB_WATCH), .viewer = &viewer };
	struct cyc_operands operands = { 0 };
	int status = cyc_session_parse(&session, command, options, argc, argv, &operands, err);

	log.output = &session.output;
	session.request.no_halt = true;
	session.request.count = 0;
	for (size_t i = 0; i < operands.count && !status; i++)
		status = cyc_request_add(&session.request, operands.items[i], err);
	if (!status)
		status = open_log(&log, err);
	if (!status)
		status = cyc_session_run(&session, err);
	cyc_session_release(&session);
	if (log.spool)
		fclose(log.spool);
	return status;
}

const struct cyc_command cyc_command_watch = {
	.name = "watch",
	.operands = "EXPR...",
	.summary = "read variables of the running firmware without halting it",
	.details = "EXPR is a global or static variable, with members, constant indices and ->, or an\n"
		   "address. A terminal shows the values live, and CSV has a row for each sample.\n\n"
		   "  cyccnt watch -e firmware.elf motor.torque 'queue->count' 'adc[2]'\n"
		   "  cyccnt watch -e firmware.elf -t 10s --rate 1k -o torque.csv motor.torque",
	.run = run,
};
