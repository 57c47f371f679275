/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job behind `cyccnt sample`. */
#include "measure/jobs.h"

#include "base/array.h"
#include "base/units.h"
#include "firmware/core_clock.h"
#include "firmware/sampler.h"
#include "measure/sample/stacks.h"
#include "measure/sample/task_load.h"

/* A slice is long enough to be independent of the next, and to hold some samples. */
#define SLICE_NS (40 * CYC_NS_PER_MS)
#define SLICE_SAMPLES 100
#define LONGEST_SLICE_NS (400 * CYC_NS_PER_MS)
/* A slice does not reach over a longer wait between two steps, in which nothing was sampled. */
#define PAUSE_NS (200 * CYC_NS_PER_MS)
#define CLOCK_REPORT_NS CYC_NS_PER_S

struct sample {
	struct cyc_job job;
	struct cyc_sampler sampler;
	struct cyc_core_clock clock;
	struct cyc_task_load tasks;
	struct cyc_stacks stacks;
	uint64_t slice_start_ns;
	uint64_t stepped_ns; /* when the last step ended */
	uint64_t clock_reported_ns;
};

static bool wants_tasks(const struct cyc_request *request)
{
	return request->sample.tasks || request->task_var;
}

int cyc_sample_check(const struct cyc_request *request, struct cyc_image *image, struct cyc_error *err)
{
	const int status = request->sample.stacks ? cyc_stacks_check(request, image, err) : 0;
	struct cyc_rtos rtos;

	return status || !wants_tasks(request) ? status : cyc_task_load_find(request, image, 0, &rtos, err);
}

static int sample_start(struct cyc_job *job, struct cyc_error *err)
{
	struct sample *sample = (struct sample *)job;
	int status = cyc_sample_check(&job->request, job->image, err);

	if (!status)
		status = cyc_target_need_pcsr(job->target, err);
	/* Halts stop the counter, so the clock is measured before them. */
	if (!status && job->request.sample.stacks)
		status = cyc_job_find_clock(job, err);
	if (!status && job->request.sample.stacks)
		status = cyc_stacks_start(&sample->stacks, job, err);
	if (!status && wants_tasks(&job->request))
		status = cyc_task_load_start(&sample->tasks, job, &sample->sampler, err);
	if (status)
		return status;
	sample->clock.firmware_hz = cyc_core_clock_read_firmware(job->target, job->image);
	sample->sampler.in_blocks = !job->request.sample.stacks;
	status = cyc_sampler_start(&sample->sampler, job->target, job->image, job->request.sample.rate_hz,
				   job->request.sample.packets_per_second, err);
	if (!status && job->target->state.halted && !job->target->uses_semihosting)
		cyc_job_notice(
			job, CYC_NOTICE_NOTE,
			"the core was found halted, and sampling leaves it so; resume it in your debugger");
	sample->slice_start_ns = sample->clock_reported_ns = cyc_clock_now();
	return status;
}

static void emit_slice(struct sample *sample, uint64_t now)
{
	struct cyc_event event = { .kind = CYC_EVENT_SLICE,
				   .slice = cyc_sampler_close_slice(&sample->sampler) };

	event.slice.ns = now - sample->slice_start_ns;
	if (sample->tasks.job)
		event.slice.tasks = cyc_task_load_close_slice(&sample->tasks);
	if (sample->sampler.samples)
		cyc_job_emit_at(&sample->job, sample->slice_start_ns, event);
	cyc_sampler_next_slice(&sample->sampler);
	sample->slice_start_ns = now;
	sample->job.cycles = sample->sampler.cycles.total;
}

static void emit_clock(struct sample *sample)
{
	if (sample->job.request.clock_hz || sample->job.request.sample.stacks)
		return;
	sample->clock.measured = cyc_sampler_clock(&sample->sampler);
	cyc_job_set_clock(&sample->job, cyc_core_clock_choose(&sample->clock));
}

static int run_until(struct sample *sample, uint64_t deadline_ns, struct cyc_error *err)
{
	int status = cyc_task_load_follow(&sample->tasks, &sample->sampler, err);

	while (!status && sample->stacks.job && sample->stacks.due_ns < deadline_ns) {
		status = cyc_sampler_run(&sample->sampler, sample->stacks.due_ns, err);
		if (!status)
			status = cyc_stream_drain(sample->sampler.stream, err);
		if (!status)
			status = cyc_stacks_take(&sample->stacks, err);
	}
	return status ? status : cyc_sampler_run(&sample->sampler, deadline_ns, err);
}

static void skip_pause(struct sample *sample)
{
	const uint64_t now = cyc_clock_now();

	if (!sample->stepped_ns || now - sample->stepped_ns < PAUSE_NS)
		return;
	emit_slice(sample, sample->stepped_ns);
	sample->slice_start_ns = now;
}

static int sample_step(struct cyc_job *job, uint64_t deadline_ns, struct cyc_error *err)
{
	struct sample *sample = (struct sample *)job;
	const uint64_t end_ns =
		job->request.duration_ns ? job->start_ns + job->request.duration_ns : UINT64_MAX;

	skip_pause(sample);

	const int status = run_until(sample, CYC_MIN(deadline_ns, end_ns), err);
	const uint64_t now = cyc_clock_now();
	const uint64_t age_ns = now - sample->slice_start_ns;

	if (age_ns >= (sample->sampler.samples >= SLICE_SAMPLES ? SLICE_NS : LONGEST_SLICE_NS))
		emit_slice(sample, now);
	if (now - sample->clock_reported_ns >= (job->clock_hz ? CLOCK_REPORT_NS : CLOCK_REPORT_NS / 4)) {
		emit_clock(sample);
		sample->clock_reported_ns = now;
	}
	sample->stepped_ns = now;
	job->done = now >= end_ns;
	return status;
}

static void sample_interrupt(struct cyc_job *job)
{
	struct cyc_sampler *sampler = &((struct sample *)job)->sampler;

	cyc_stream_discard(sampler->stream);
	cyc_sampler_interrupt(sampler);
	if (((struct sample *)job)->stacks.job)
		cyc_stops_forget(&((struct sample *)job)->stacks.stops);
}

static int sample_resume(struct cyc_job *job, struct cyc_error *err)
{
	return cyc_stacks_let_go(&((struct sample *)job)->stacks, err);
}

static void report_oddities(struct sample *sample)
{
	const struct cyc_sampler *sampler = &sample->sampler;
	struct cyc_job *job = &sample->job;
	char text[256];

	if (cyc_core_clock_disagrees(&sample->clock, text, sizeof(text)))
		cyc_job_notice(job, CYC_NOTICE_NOTE, "%s", text);
	if (sampler->counter_jumps)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "the firmware wrote the cycle counter (%s seen), so the total of cycles is "
			       "too low; the "
			       "shares are not affected",
			       cyc_format_count(sampler->counter_jumps).text);
	if (sampler->setup_losses)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "the DWT was turned off (%s seen), by standby or by the firmware, and was set "
			       "up again",
			       cyc_format_count(sampler->setup_losses).text);
	if (sampler->slowed_down)
		cyc_job_notice(
			job, CYC_NOTICE_INCOMPLETE,
			"OpenOCD could not go on sampling in blocks, so most samples are from the start of "
			"the run; give --rate for even sampling");
	if (job->done && !sampler->total_samples)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "no sample was taken; sample for longer or at a higher --rate");
	if (!job->done && !job->failed && job->request.duration_ns)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE, "interrupted before the %s were over",
			       cyc_format_seconds(cyc_seconds(job->request.duration_ns)).text);
}

static void sample_finish(struct cyc_job *job, bool started)
{
	struct sample *sample = (struct sample *)job;

	if (started) {
		/* If this fails, the clock is a little less sure, and says so. */
		if (!job->failed && !job->broken)
			cyc_sampler_settle(&sample->sampler, &(struct cyc_error){ 0 });
		emit_slice(sample, cyc_clock_now());
		emit_clock(sample);
		report_oddities(sample);
	}
	cyc_sampler_release(&sample->sampler);
	cyc_task_load_release(&sample->tasks);
}

const struct cyc_job_ops cyc_sample_job = {
	.size = sizeof(struct sample),
	.start = sample_start,
	.step = sample_step,
	.interrupt = sample_interrupt,
	.resume = sample_resume,
	.finish = sample_finish,
};
