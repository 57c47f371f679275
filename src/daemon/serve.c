/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Remote jobs and leases. A job has the target to itself, so that it finds what a local one would. */
#include "daemon/worker.h"

#include "base/base64.h"
#include "base/text.h"
#include "daemon/log.h"
#include "report/report.h"
#include "selftest/survey.h"

#include <stdlib.h>
#include <string.h>

#define PROGRESS_NS (250 * CYC_NS_PER_MS)
#define LEASE_POLL_NS (200 * CYC_NS_PER_MS)
/* More would take a client hundreds of megabytes to parse. */
#define MAX_LISTED_CALLS 10000

struct run {
	struct cyc_worker *worker;
	struct cyc_ticket *ticket;
	struct cyc_result *result;
	uint64_t told_ns;
};

static void tell_progress(struct run *run)
{
	const struct cyc_result *result = run->result;
	const uint64_t samples = result->functions.total + cyc_values_count(&result->values);
	uint64_t calls = 0;

	for (size_t i = 0; i < result->timings.count; i++)
		calls += cyc_series_size(&result->timings.items[i].series, CYC_GROUP_ALL);
	for (size_t i = 0; i < result->irqs.count; i++)
		calls += cyc_irq_count(&result->irqs.items[i]);
	run->told_ns = cyc_clock_now();
	cyc_ticket_say(run->worker->board, run->ticket,
		       json_pack("{ss sf sI sI}", "event", "progress", "seconds",
				 cyc_seconds(result->progress.ns), "calls", (json_int_t)calls, "samples",
				 (json_int_t)samples));
}

static int take(void *context, const struct cyc_event *event, struct cyc_error *err)
{
	struct run *run = context;

	if (event->kind == CYC_EVENT_NOTICE && !event->notice.is_failure) {
		char text[CYC_ERROR_MAX];

		cyc_text_copy(text, sizeof(text), event->notice.text);
		cyc_ticket_say(run->worker->board, run->ticket,
			       json_pack("{ss ss sb}", "event", "notice", "text", cyc_text_clean_lines(text),
					 "kept", event->notice.level != CYC_NOTICE_STATUS));
	} else if (event->kind == CYC_EVENT_PROGRESS && cyc_clock_now() - run->told_ns >= PROGRESS_NS) {
		tell_progress(run);
	}
	return cyc_result_add(run->result, event, err);
}

static int notice(struct run *run, enum cyc_notice_level level, const char *text, struct cyc_error *err)
{
	return take(run, &(struct cyc_event){ .kind = CYC_EVENT_NOTICE, .notice = { level, text } }, err);
}

static int step_to_the_end(struct run *run, struct cyc_job *job, const struct cyc_request *request,
			   struct cyc_error *err)
{
	struct cyc_worker *worker = run->worker;
	const uint64_t end_ns = cyc_clock_now() + CYC_MAX_JOB_NS + CYC_NS_PER_S;
	int status = 0;

	while (!status && !cyc_job_done(job) && !run->ticket->stop) {
		if (worker->board->stopping)
			return notice(run, CYC_NOTICE_INCOMPLETE, "the daemon released the board", err);
		if (cyc_clock_now() >= end_ns)
			return notice(run, CYC_NOTICE_INCOMPLETE, "a remote job ends after an hour", err);
		status = cyc_job_step(job, err);
		if (request->reset || request->wait_reset)
			worker->counted_resets = worker->target->resets;
		cyc_worker_tick(worker);
	}
	return status;
}

static int run_job(struct run *run, struct cyc_request request, struct cyc_image *image,
		   struct cyc_error *err)
{
	const struct cyc_sink sink = { take, run };
	struct cyc_worker *worker = run->worker;
	const bool is_restrained = !worker->config->allow_halt && !request.no_halt &&
				   request.kind != CYC_JOB_SAMPLE && request.kind != CYC_JOB_WATCH &&
				   request.method == CYC_METHOD_AUTO;
	struct cyc_job *job = NULL;
	struct cyc_error late;

	request.no_halt |= !worker->config->allow_halt;
	cyc_gauges_restrict(worker->config, &request);

	int status = cyc_result_new(image, NULL, cyc_clock_wall(), &run->result, err);

	if (!status)
		status = cyc_choose_and_start(&request, worker->target, image, &sink, &job, err);
	if (status == CYC_UNSUPPORTED && is_restrained)
		cyc_error_append(
			err, "\nboard %s does not allow halting ('allow_halt' in the daemon's configuration)",
			worker->board->name);
	if (status)
		return status;
	if (is_restrained)
		status = notice(run, CYC_NOTICE_NOTE,
				"the board does not allow halting, so a non-halting method was used", err);
	if (!status)
		status = step_to_the_end(run, job, &request, err);

	const int finish_status = cyc_job_finish(job, &late);

	/* A lost probe fails both, and only the second says what that leaves on the target. */
	if (finish_status && (!status || status == finish_status))
		*err = late;
	else if (finish_status)
		cyc_error_append(err, "\n%s", late.message);
	return status ? status : finish_status;
}

static json_t *as_recording(const struct cyc_result *result, struct cyc_error *err)
{
	struct cyc_file file;
	char *text =
		cyc_result_to_recording(result, &file, err) ? NULL : cyc_base64_encode(file.bytes, file.size);
	json_t *json = text ? json_string_nocheck(text) : NULL;

	free(file.bytes);
	free(text);
	return json;
}

/* One line; free() it. */
static char *as_json(const struct cyc_result *result, struct cyc_error *err)
{
	const struct cyc_report report = { .result = result,
					   .without_calls = result->kept > MAX_LISTED_CALLS,
					   .one_line = true };
	const struct cyc_format *format = NULL;
	char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;

	const bool made =
		!cyc_format_find("json", &format, err) && !cyc_report_write(&report, format, out, err);

	if (fclose(out) == 0 && made)
		return cyc_text_trim(text);
	free(text);
	return NULL;
}

/* Like a local one, a job that failed still shows what it had found. */
static json_t *conclude(const struct run *run, int status, const struct cyc_error *err)
{
	if (!run->result || (status && !cyc_result_has_findings(run->result)))
		return cyc_ticket_outcome(status, err);

	struct cyc_error late = { CYC_SYSTEM, "the daemon has no memory for the result" };
	json_t *recording = run->ticket->as_recording ? as_recording(run->result, &late) : NULL;

	if (!run->ticket->as_recording)
		run->ticket->result = as_json(run->result, &late);

	json_t *outcome = recording || run->ticket->result ? cyc_ticket_outcome(status, err)
							   : cyc_ticket_outcome(CYC_SYSTEM, &late);

	json_object_set_new(outcome, "recording", recording);
	return outcome;
}

static int prepare(struct cyc_worker *worker, const struct cyc_ticket *ticket, struct cyc_error *err)
{
	int status = cyc_worker_attach(worker, err);

	if (!status && !ticket->image)
		status = cyc_worker_identify(worker, err);
	/* Whatever kept the daemon from the target is not the client's mistake. */
	return status == CYC_INVALID ? CYC_NO_PROBE : status;
}

static int check_reads(const struct cyc_worker *worker, const struct cyc_request *request,
		       const struct cyc_image *image, struct cyc_error *err)
{
	const bool watches = request->kind == CYC_JOB_WATCH;

	if (!watches && !(request->kind == CYC_JOB_SAMPLE && request->sample.tasks))
		return 0;
	if (cyc_worker_trusts(worker, image))
		return cyc_gauges_permit(worker->config, request, err);
	return cyc_fail(err, CYC_UNSUPPORTED,
			"%s reads the target's memory, so without allow_halt it works only with the "
			"image that the daemon's configuration names",
			watches ? "watch" : "--tasks");
}

/* Sets lost if the probe must be opened anew. */
static json_t *work(struct cyc_worker *worker, struct cyc_ticket *ticket, bool *lost, struct cyc_error *err)
{
	struct run run = { .worker = worker, .ticket = ticket };
	struct cyc_request request = ticket->request;
	json_t *survey = NULL;
	int status = prepare(worker, ticket, err);
	struct cyc_image *image = ticket->image ? ticket->image : cyc_firmware_best(&worker->firmware);

	*lost = status != 0;
	if (!request.clock_hz)
		request.clock_hz = worker->config->clock_hz;
	if (!status)
		status = cyc_request_permitted(&request, worker->config, err);
	if (!status)
		status = check_reads(worker, &request, image, err);
	if (!status && ticket->kind == CYC_TICKET_JOB)
		status = cyc_choose_check(&request, image, err);
	if (!status)
		status = ticket->kind == CYC_TICKET_JOB
				 ? run_job(&run, request, image, err)
				 : cyc_survey(worker->target, image, request.clock_hz, &survey, err);
	if (worker->target && (request.reset || request.wait_reset))
		worker->counted_resets = worker->target->resets;
	*lost |= status == CYC_NO_PROBE || cyc_link_may_recover(status);

	json_t *outcome = conclude(&run, status, err);

	if (survey && !worker->config->allow_halt)
		cyc_ticket_say(
			worker->board, ticket,
			json_pack("{ss ss}", "event", "notice", "text",
				  "the board does not allow halting, so jobs use the non-halting methods"));
	json_object_set_new(outcome, "info", survey);
	cyc_result_free(run.result);
	return outcome;
}

static json_t *begin_and_work(struct cyc_worker *worker, struct cyc_ticket *ticket, bool *lost,
			      struct cyc_error *err)
{
	cyc_ticket_say(worker->board, ticket, json_pack("{ss ss}", "event", "started", "id", ticket->id));
	pthread_mutex_lock(&worker->board->lock);
	worker->board->figures.jobs++;
	pthread_mutex_unlock(&worker->board->lock);
	return work(worker, ticket, lost, err);
}

static void serve_job(struct cyc_worker *worker, struct cyc_ticket *ticket)
{
	struct cyc_error err;
	bool lost;

	/* A board that is still away keeps showing why. */
	if (!worker->in_outage || !cyc_worker_attach(worker, &err))
		cyc_worker_set_state(worker, CYC_BOARD_BUSY, NULL);

	json_t *outcome = begin_and_work(worker, ticket, &lost, &err);

	if (lost)
		cyc_worker_lose(worker, &err);
	cyc_ticket_end(worker->board, ticket, outcome);
}

/* The holder's own job would wait for ever behind the lease. The probe is taken for just that long. */
static void serve_under_lease(struct cyc_worker *worker, struct cyc_ticket *ticket)
{
	struct cyc_error err;
	bool lost;
	json_t *outcome = begin_and_work(worker, ticket, &lost, &err);

	cyc_worker_detach(worker);
	cyc_ticket_end(worker->board, ticket, outcome);
}

static json_t *describe_lease(const struct cyc_worker *worker, const struct cyc_ticket *ticket)
{
	const struct cyc_probe_options *probe = &worker->probe;
	const char *name = worker->board->figures.probe;
	const char *serial = *probe->id || !strchr(name, ':') ? probe->id : strchr(name, ':') + 1;
	const bool on_usb = probe->kind != CYC_PROBE_OPENOCD && strncmp(name, "openocd", 7) != 0;
	char selector[CYC_LABEL_SIZE] = "";

	if (*probe->id || !on_usb)
		snprintf(selector, sizeof(selector), "%s%s%s", cyc_probe_kind_name(probe->kind),
			 *probe->id ? ":" : "", probe->id);
	else if (strchr(name, ':'))
		cyc_text_copy(selector, sizeof(selector), name);
	return json_pack("{ss ss ss ss ss}", "event", "started", "id", ticket->id, "probe",
			 worker->probe.openocd_config_count ? "" : cyc_text_clean(selector), "serial",
			 on_usb ? serial : "", "usb_path", probe->usb_path);
}

static void lend(struct cyc_worker *worker, struct cyc_ticket *lease)
{
	struct cyc_board *board = worker->board;
	const uint64_t end_ns = cyc_clock_now() + CYC_MAX_LEASE_NS;
	struct cyc_error err;
	int status = 0;

	cyc_worker_detach(worker);
	cyc_worker_set_state(worker, CYC_BOARD_LENT, NULL);
	cyc_worker_tick(worker);
	cyc_log(board->name, "lent");
	cyc_ticket_say(board, lease, describe_lease(worker, lease));
	while (!status && !lease->stop) {
		struct cyc_ticket *job = cyc_ticket_take(board, lease->id, cyc_clock_now() + LEASE_POLL_NS);

		if (job)
			serve_under_lease(worker, job);
		cyc_worker_tick(worker);
		if (board->stopping)
			status = cyc_fail(&err, CYC_BUSY, "the daemon released the board");
		else if (cyc_clock_now() >= end_ns)
			status = cyc_fail(&err, CYC_BUSY, "a lease ends after 12 hours");
	}
	cyc_log(board->name, "taken back");
	worker->retry_ns = 0;
	cyc_ticket_end(board, lease, cyc_ticket_outcome(status, &err));
}

void cyc_serve_ticket(struct cyc_worker *worker, struct cyc_ticket *ticket)
{
	cyc_background_stop(worker, true);
	cyc_worker_tick(worker);
	if (ticket->kind == CYC_TICKET_LEASE)
		lend(worker, ticket);
	else
		serve_job(worker, ticket);
}
