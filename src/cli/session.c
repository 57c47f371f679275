/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/session.h"

#include <stdio.h>
#include <stdlib.h>

int cyc_session_open_elf(const struct cyc_elf_list *elf, uint32_t offset, struct cyc_image **image,
			 struct cyc_error *err)
{
	if (!elf->count && offset)
		return cyc_fail(err, CYC_INVALID, "--offset moves an image; name it with -e");
	if (elf->count > 1 && offset)
		return cyc_fail(err, CYC_INVALID,
				"with several files, give each its own offset, as in -e app.elf@0x8000");
	return elf->count ? cyc_image_open_all(elf->files, elf->count, offset, image, err) : 0;
}

int cyc_session_open_image(struct cyc_session *session, struct cyc_error *err)
{
	return cyc_session_open_elf(&session->elf, session->offset, &session->image, err);
}

/* `cyccnt lend` names the probe that it has borrowed. */
static int choose_lent_probe(struct cyc_probe_options *probe, struct cyc_error *err)
{
	const char *selector = getenv("CYCCNT_PROBE");
	const char *usb_path = getenv("CYCCNT_USB_PATH");
	int status = 0;

	if (probe->kind != CYC_PROBE_ANY || *probe->usb_path || probe->openocd_config_count)
		return 0;
	if (selector && *selector)
		status = cyc_probe_set_selector(probe, selector, err);
	if (!status && usb_path && *usb_path)
		status = cyc_probe_set_usb_path(probe, usb_path, err);
	if (status)
		cyc_error_prefix(err, "CYCCNT_PROBE or CYCCNT_USB_PATH: ");
	return status;
}

int cyc_session_open_target(struct cyc_session *session, struct cyc_error *err)
{
	/* From here on, a signal must not end the program before the target has been restored. */
	cyc_signals_catch();

	int status = choose_lent_probe(&session->probe, err);

	if (!status)
		status = cyc_target_open(&session->probe, &session->target, err);
	if (!status && session->target->undid_killed_run)
		fputs("cyccnt: a killed run had left debug registers set; they are restored\n", stderr);
	return status;
}

static int run_job(struct cyc_session *session, struct cyc_error *err)
{
	const struct cyc_viewer *viewer = session->viewer;
	const struct cyc_sink sink = viewer ? viewer->sink : cyc_output_sink(&session->output);
	bool quit = false;
	struct cyc_error late;
	struct cyc_job *job;
	int status =
		cyc_choose_and_start(&session->request, session->target, session->image, &sink, &job, err);

	if (status)
		return status;
	while (!status && !quit && !cyc_job_done(job) && !cyc_signal_caught()) {
		status = cyc_job_step(job, err);
		if (!status && viewer)
			status = viewer->turn(sink.context, &quit, err);
	}

	const int finish_status = cyc_job_finish(job, &late);

	/* A lost probe fails both, and only the second says what that leaves on the target. */
	if (finish_status && (!status || status == finish_status)) {
		*err = late;
		return finish_status;
	}
	if (finish_status)
		cyc_error_append(err, "\n%s", late.message);
	return status;
}

int cyc_session_run(struct cyc_session *session, struct cyc_error *err)
{
	const struct cyc_request *request = &session->request;
	int status = cyc_session_open_image(session, err);

	if (!status && cyc_remote_wanted(&session->remote))
		return cyc_remote_run(session, err);
	if (!status)
		status = cyc_choose_check(request, session->image, err);
	if (!status)
		status = cyc_output_begin(&session->output, session->image,
					  request->kind == CYC_JOB_SAMPLE ? 0 : request->count,
					  request->duration_ns, err);
	if (!status)
		status = cyc_session_open_target(session, err);
	if (status)
		return status;

	const bool may_halt = request->kind == CYC_JOB_SAMPLE ? request->sample.stacks : !request->no_halt;

	if (may_halt)
		cyc_signals_allow_suspend(false);
	status = run_job(session, err);
	if (may_halt)
		cyc_signals_allow_suspend(true);
	if (session->viewer)
		session->viewer->end(session->viewer->sink.context);
	/* Others can have the probe while the reports are written. */
	cyc_target_close(session->target);
	session->target = NULL;
	if (!status)
		return cyc_output_end(&session->output, err);
	cyc_output_salvage(&session->output, err);
	return status;
}

void cyc_session_release(struct cyc_session *session)
{
	cyc_target_close(session->target);
	cyc_output_release(&session->output);
	cyc_image_unref(session->image);
}
