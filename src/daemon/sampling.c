/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The background sampler, and the queue in which its events and those of the timed functions wait. */
#include "daemon/worker.h"

#include <string.h>

/* Each packet costs the host far more than each sample in it. */
#define PACKETS_PER_SECOND 100

int cyc_background_hold(struct cyc_worker *worker, const struct cyc_event *event, uint64_t start_ns,
			struct cyc_error *err)
{
	if (event->kind == CYC_EVENT_SOURCE) {
		cyc_history_add(&worker->history, event);
		return 0;
	}

	struct cyc_held *held = cyc_array_push(&worker->background.held);

	if (!held)
		return cyc_fail_memory(err);
	held->event = *event;
	held->event.at_ns += start_ns;
	if (event->kind == CYC_EVENT_NOTICE)
		held->event.notice.text = held->text = strdup(event->notice.text);
	if ((event->kind == CYC_EVENT_NOTICE && !held->text) ||
	    (event->kind == CYC_EVENT_CALL && event->call.details &&
	     !cyc_call_details_copy(&held->details, event->call.details)) ||
	    (event->kind == CYC_EVENT_SLICE && !cyc_map_merge(&held->pcs, event->slice.pcs))) {
		cyc_map_release(&held->pcs);
		worker->background.held.count--;
		return cyc_fail_memory(err);
	}
	return 0;
}

static int take_from_sampler(void *context, const struct cyc_event *event, struct cyc_error *err)
{
	struct cyc_worker *worker = context;

	if (event->kind == CYC_EVENT_NOTICE && event->notice.level != CYC_NOTICE_NOTE)
		return 0;
	return cyc_background_hold(worker, event, worker->background.sampler_start_ns, err);
}

int cyc_background_start_sampler(struct cyc_worker *worker, struct cyc_error *err)
{
	const struct cyc_sink sink = { take_from_sampler, worker };
	struct cyc_request request = cyc_request_make(CYC_JOB_SAMPLE);
	struct cyc_background *background = &worker->background;

	request.no_halt = true;
	request.image_checked = true;
	request.clock_hz = worker->config->clock_hz;
	request.sample.rate_hz = worker->config->rate_hz;
	request.sample.packets_per_second = PACKETS_PER_SECOND;
	background->sampler_start_ns = cyc_clock_now();

	const int status = request.sample.rate_hz
				   ? cyc_choose_and_start(&request, worker->target, background->image, &sink,
							  &background->sampler, err)
				   : 0;

	background->sampler_start_ns = cyc_clock_now();
	if (status && status != CYC_UNSUPPORTED)
		return status;
	/* After the sampler has started, so that its end undoes this too. */
	cyc_gauges_prepare(&background->gauges, worker->target);
	cyc_worker_set_state(worker, background->sampler ? CYC_BOARD_SAMPLING : CYC_BOARD_IDLE,
			     status ? err->message : NULL);
	return 0;
}

void cyc_background_stop_sampler(struct cyc_worker *worker)
{
	struct cyc_error shows_in_the_next_step;

	if (worker->background.sampler)
		cyc_job_finish(worker->background.sampler, &shows_in_the_next_step);
	worker->background.sampler = NULL;
}
