/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/desk.h"

#include <stdio.h>
#include <stdlib.h>

int cyc_desk_open_elf(const char *path, uint32_t offset, struct cyc_image **image, struct cyc_error *err)
{
	if (!path && offset)
		return cyc_fail(err, CYC_INVALID, "--offset moves an image; name it with -e");
	return path ? cyc_image_open(path, offset, image, err) : 0;
}

int cyc_desk_open_image(struct cyc_desk *desk, struct cyc_error *err)
{
	return cyc_desk_open_elf(desk->elf, desk->offset, &desk->image, err);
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

int cyc_desk_open_target(struct cyc_desk *desk, struct cyc_error *err)
{
	/* From here on, a signal must not end the program before the target has been restored. */
	cyc_signals_catch();

	int status = choose_lent_probe(&desk->probe, err);

	if (!status)
		status = cyc_target_open(&desk->probe, &desk->target, err);
	if (!status && desk->target->undid_killed_run)
		fputs("cyccnt: a killed run had left debug registers set; they are restored\n", stderr);
	return status;
}

static int run_job(struct cyc_desk *desk, struct cyc_error *err)
{
	const struct cyc_viewer *viewer = desk->viewer;
	const struct cyc_sink sink = viewer ? viewer->sink : cyc_output_sink(&desk->output);
	bool quit = false;
	struct cyc_error late;
	struct cyc_job *job;
	int status = cyc_job_start(&desk->request, desk->target, desk->image, &sink, &job, err);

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

int cyc_desk_run(struct cyc_desk *desk, struct cyc_error *err)
{
	if (cyc_remote_wanted(&desk->remote))
		return cyc_remote_run(desk, err);

	const struct cyc_request *request = &desk->request;
	int status = cyc_desk_open_image(desk, err);

	if (!status)
		status = cyc_job_check(request, desk->image, err);
	if (!status)
		status = cyc_output_begin(&desk->output, desk->image,
					  request->kind == CYC_JOB_SAMPLE ? 0 : request->count,
					  request->duration_ns, err);
	if (!status)
		status = cyc_desk_open_target(desk, err);
	if (status)
		return status;

	const bool may_halt = request->kind == CYC_JOB_SAMPLE ? request->stacks : !request->no_halt;

	if (may_halt)
		cyc_signals_allow_suspend(false);
	status = run_job(desk, err);
	if (may_halt)
		cyc_signals_allow_suspend(true);
	if (desk->viewer)
		desk->viewer->end(desk->viewer->sink.context);
	/* Others can have the probe while the reports are written. */
	cyc_target_close(desk->target);
	desk->target = NULL;
	if (!status)
		return cyc_output_end(&desk->output, err);
	cyc_output_salvage(&desk->output, err);
	return status;
}

void cyc_desk_release(struct cyc_desk *desk)
{
	cyc_target_close(desk->target);
	cyc_output_release(&desk->output);
	cyc_image_unref(desk->image);
}
