/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a command's job on a daemon, and reports the recording that comes back like any other. */
#include "base/base64.h"
#include "base/json_reader.h"
#include "base/text.h"
#include "cli/session.h"
#include "cli/terminal.h"
#include "job/request_json.h"
#include "result/store.h"

#include <stdlib.h>
#include <string.h>

#define ID_CHARACTERS "0123456789abcdef"

struct follower {
	const struct cyc_remote *remote;
	char id[40];      /* once the job has started */
	bool holds_notes; /* since the report will show them */
	bool cancelled;
	bool drawn;
};

static int refuse_probe_options(const struct cyc_session *session, struct cyc_error *err)
{
	const struct cyc_probe_options *probe = &session->probe;
	const char *cure = session->remote.url || session->remote.board
				   ? ""
				   : "; CYCCNT_REMOTE is set, and --remote '' uses a probe on this host";

	if (probe->openocd_config_count)
		return cyc_fail(err, CYC_INVALID,
				"-f is refused remotely, since a daemon opens no file for a client; set "
				"'openocd_config' in its configuration%s",
				cure);
	if (probe->kind != CYC_PROBE_ANY || *probe->usb_path || probe->core || probe->has_ap ||
	    probe->speed_hz || probe->swo_baud)
		return cyc_fail(
			err, CYC_INVALID,
			"a daemon's configuration sets the probe, its core, speed and SWO; choose with "
			"--board%s",
			cure);
	return 0;
}

/* The image goes with the job, and serves for that job alone. */
static int add_image(json_t *job, const struct cyc_image *image, struct cyc_error *err)
{
	const struct cyc_image_info *info = cyc_image_info(image);
	char *text = cyc_base64_encode(info->bytes, info->size);
	const int failed = json_object_set_new(job, "elf",
					       json_pack("{ss sI ss}", "name", info->name, "offset",
							 (json_int_t)info->offset, "base64", text));

	free(text);
	return failed ? cyc_fail_memory(err) : 0;
}

static void clear_progress(struct follower *follower)
{
	if (follower->drawn)
		fputs("\r\033[K", stderr);
	follower->drawn = false;
}

static void draw_progress(struct follower *follower, const json_t *line)
{
	const json_int_t samples = json_integer_value(json_object_get(line, "samples"));
	const json_int_t calls = json_integer_value(json_object_get(line, "calls"));

	if (!cyc_stream_is_terminal(stderr))
		return;
	fprintf(stderr, "\r%s, %.1f s\033[K",
		cyc_phrase_count((uint64_t)(samples ? samples : calls), samples ? "sample" : "call").text,
		json_number_value(json_object_get(line, "seconds")));
	follower->drawn = true;
}

static void take_line(struct follower *follower, const json_t *line)
{
	const char *event = cyc_member_text(line, "event");

	if (strcmp(event, "progress") == 0) {
		draw_progress(follower, line);
		return;
	}
	clear_progress(follower);
	if (!follower->holds_notes || !json_is_true(json_object_get(line, "kept")))
		cyc_remote_show(line);
	if (strcmp(event, "started") == 0) {
		cyc_text_copy(follower->id, sizeof(follower->id), cyc_member_text(line, "id"));
		follower->id[strspn(follower->id, ID_CHARACTERS)] = '\0';
		/* Until now there was nothing to lose, and a signal simply ended the program. */
		cyc_signals_catch();
	}
}

/* Ctrl-C ends the job, and still shows what it found. */
static void cancel(struct follower *follower)
{
	const struct cyc_route_text route =
		cyc_remote_route(follower->remote, false, "/jobs?id=%s", follower->id);
	struct cyc_error it_has_ended;

	cyc_remote_ask(follower->remote, (struct cyc_remote_request){ "DELETE", .path = route.text }, NULL,
		       &it_has_ended);
	follower->cancelled = true;
}

static int follow(const struct cyc_remote *remote, const char *body, bool holds_notes, json_t **last,
		  struct cyc_error *err)
{
	const char *lease = getenv("CYCCNT_LEASE");
	const struct cyc_route_text route =
		cyc_remote_route(remote, true, "/jobs?format=cyc&lease=%.32s",
				 lease && !lease[strspn(lease, ID_CHARACTERS)] ? lease : "");
	struct follower follower = { .remote = remote, .holds_notes = holds_notes };
	struct cyc_remote_call *call = NULL;
	int status = cyc_remote_call_open(
		remote, (struct cyc_remote_request){ "POST", route.text, body, strlen(body) }, &call, err);

	while (!status && !*last) {
		json_t *line = NULL;

		if (cyc_signal_caught() && !follower.cancelled)
			cancel(&follower);
		status = cyc_remote_call_next(call, &line, err);
		if (line)
			take_line(&follower, line);
		if (strcmp(cyc_member_text(line, "event"), "end") == 0)
			*last = line;
		else
			json_decref(line);
	}
	clear_progress(&follower);
	cyc_remote_call_close(call);
	return status;
}

/* kind replaces the request's own, unless it is NULL. */
static int submit(struct cyc_session *session, const char *kind, json_t **last, struct cyc_error *err)
{
	json_t *job = NULL;
	char *body = NULL;
	int status = refuse_probe_options(session, err);

	if (!status)
		status = cyc_request_to_json(&session->request, &job, err);
	if (!status && session->image)
		status = add_image(job, session->image, err);
	if (!status && ((kind && json_object_set_new(job, "kind", json_string(kind)) != 0) ||
			!(body = json_dumps(job, JSON_COMPACT))))
		status = cyc_fail_memory(err);
	json_decref(job);
	if (!status)
		status = cyc_remote_prepare(&session->remote, true, err);
	if (!status)
		status = follow(&session->remote, body, !kind && cyc_output_holds_notes(&session->output),
				last, err);
	free(body);
	return status;
}

int cyc_remote_survey(struct cyc_session *session, json_t **survey, struct cyc_error *err)
{
	json_t *last = NULL;
	int status = submit(session, "info", &last, err);

	if (!status)
		status = cyc_remote_outcome(last, err);
	if (!status && !(*survey = json_incref(json_object_get(last, "info"))))
		status = cyc_fail(err, CYC_GARBLED, "the daemon's answer has no findings");
	if (!status)
		cyc_json_clean(*survey);
	json_decref(last);
	return status;
}

static int show(struct cyc_output *output, const char *recording, struct cyc_error *err)
{
	struct cyc_file file = { 0 };
	struct cyc_store *store = NULL;
	struct cyc_result *result = NULL;
	int status = cyc_base64_decode(recording, &file, err);

	if (!status)
		status = cyc_store_from_bytes("the daemon's recording", file.bytes, file.size, &store, err);
	if (!status)
		status = cyc_store_load(store, CYC_RANGE_ALL, NULL, &result, err);
	if (!status)
		status = cyc_output_show(output, result, err);
	cyc_result_free(result);
	cyc_store_close(store);
	free(file.bytes);
	return status;
}

int cyc_remote_run(struct cyc_session *session, struct cyc_error *err)
{
	json_t *last = NULL;
	struct cyc_error late;
	/* Without -e, only the daemon knows the names. */
	int status = session->image ? cyc_choose_check(&session->request, session->image, err)
				    : cyc_request_check(&session->request, err);

	if (!status)
		status = cyc_output_check_files(&session->output, err);
	if (!status)
		status = submit(session, NULL, &last, err);
	if (status)
		return status;
	session->output.notes_told = true;
	status = cyc_remote_outcome(last, err);
	if (!status)
		status = show(&session->output, cyc_member_text(last, "recording"), err);
	else if (json_object_get(last, "recording") &&
		 show(&session->output, cyc_member_text(last, "recording"), &late) < 0)
		cyc_error_append(err, "\n%s", late.message);
	json_decref(last);
	return status;
}
