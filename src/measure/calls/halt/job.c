/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job behind `cyccnt measure --method halt`, and `cyccnt tree`. */
#include "measure/jobs.h"

#include "base/units.h"
#include "job/whereabouts.h"
#include "measure/calls/halt/entry.h"
#include "measure/calls/halt/report.h"
#include "measure/calls/halt/values.h"
#include "measure/tree/halted.h"
#include "target/control.h"

#include <stdlib.h>
#include <string.h>

/* Longer than the pause after which a call is shown at once, so that the call that answers it always is. */
#define SAY_ARMED_NS (500 * CYC_NS_PER_MS)

struct measure {
	struct cyc_job job;
	struct cyc_halt halt;
	struct cyc_tasks tasks;
	struct cyc_halted_trees *trees; /* NULL unless they were asked for */
	struct cyc_timing_event timings[CYC_MAX_SITES];
	uint64_t slowest[CYC_MAX_SITES];
	struct cyc_recorded_globals globals;
	bool has_stopped; /* at the end of a call that was over the limit */
	bool said_armed;
};

/* Sent again whenever something in it changes. */
static void declare(struct measure *measure, uint32_t id)
{
	const struct cyc_halt_site *site = &measure->halt.sites.items[id];
	const struct cyc_overhead *overhead = &measure->halt.stops.overhead;
	const struct cyc_timing_event *declared = &measure->timings[id];
	const struct cyc_timing_event timing = {
		.id = id,
		.name = site->code.site.name,
		.method = CYC_METHOD_HALT,
		.address = site->code.site.from,
		.end_address = site->code.site.is_inlined ? 0 : site->code.site.to,
		.masked = measure->halt.drops_waits || (site->is_handler && !site->history.waits),
		.calibrated = overhead->resumes,
		.overhead = (uint32_t)cyc_overhead_of_stop(overhead).best,
		.own = !site->elapsed,
	};

	if (declared->name && timing.masked == declared->masked &&
	    timing.calibrated == declared->calibrated && timing.overhead == declared->overhead)
		return;
	measure->timings[id] = timing;
	cyc_job_emit(&measure->job, (struct cyc_event){ .kind = CYC_EVENT_TIMING, .timing = timing });
}

static bool has_context(const struct cyc_open_call *call)
{
	return call->has_arguments || call->site->site.is_inlined;
}

/* The core must then stay at the start and at the end of each call until we have looked. */
static bool inspects_calls(const struct cyc_request *request)
{
	return request->measure.record_count || request->measure.stop_over;
}

static int take_start(void *context, struct cyc_open_call *call, struct cyc_error *err)
{
	struct measure *measure = context;

	/* A function's first arguments come with its first move, but an inlined copy's may lie anywhere. */
	if (!inspects_calls(&measure->job.request) && !call->site->site.is_inlined)
		return 0;
	return cyc_call_values_read(&measure->job, &measure->globals, call, err);
}

static bool take_end(void *context, struct cyc_open_call *call, struct cyc_call figure)
{
	struct measure *measure = context;
	struct cyc_job *job = &measure->job;

	if (figure.cycles > measure->slowest[call->id] && has_context(call))
		cyc_entry_trace_back(job->target, job->image, call);
	return cyc_request_stops_at(&job->request, figure.high, job->clock_hz);
}

static void stop_at(struct measure *measure, const struct cyc_open_call *call, uint64_t cycles)
{
	measure->has_stopped = true;
	cyc_control_keep_halted(measure->job.target);
	cyc_job_notice(
		&measure->job, CYC_NOTICE_NOTE,
		"a call of %s took %s cycles, which is over the limit; the core is left halted at 0x%08x, "
		"so attach a debugger without a reset",
		call->site->site.name, cyc_format_count(cycles).text, measure->halt.stops.stop.pc);
}

static void take_call(void *context, const struct cyc_open_call *call, struct cyc_call figure)
{
	struct measure *measure = context;
	struct cyc_job *job = &measure->job;
	struct cyc_event event = { .kind = CYC_EVENT_CALL,
				   .call = { .id = call->id,
					     .call = figure,
					     .values = call->values.recorded,
					     .value_count = call->values.recorded_count } };
	struct cyc_call_details details = { .lacks_registers = !call->has_arguments, .depth = call->depth };
	struct cyc_call_texts texts;

	if (figure.cycles > measure->slowest[call->id] && has_context(call)) {
		event.call.has_context = true;
		event.call.return_address = figure.caller;
		event.call.details = &details;
		memcpy(event.call.arguments, call->arguments, sizeof(call->arguments));
		memcpy(details.pcs, call->backtrace, sizeof(details.pcs));
		cyc_call_values_name(job, call, &texts, &details);
	}
	measure->slowest[call->id] = CYC_MAX(measure->slowest[call->id], figure.cycles);
	declare(measure, call->id);
	cyc_job_emit_at(job, call->at_ns, event);
	if (!measure->has_stopped && cyc_request_stops_at(&job->request, figure.cycles, job->clock_hz))
		stop_at(measure, call, figure.cycles);
	if (measure->trees)
		cyc_halted_trees_take_call(measure->trees, call, figure);
}

static void take_drop(void *context, uint32_t id, enum cyc_drop_cause cause)
{
	cyc_job_emit(context, (struct cyc_event){ .kind = CYC_EVENT_DROP,
						  .drop = { .id = id, .cause = cause, .count = 1 } });
}

static void declare_task(void *context, const struct cyc_task_event *task)
{
	cyc_job_emit(context, (struct cyc_event){ .kind = CYC_EVENT_TASK,
						  .task = { task->id + 1, task->name, false } });
}

static int resolve_site(struct cyc_image *image, const char *what, struct cyc_halt_site *site,
			struct cyc_error *err)
{
	struct cyc_site_list more = { 0 };
	int status = cyc_site_resolve_copies(image, what, &site->code.site, &more, err);

	free(site->more);
	site->more = calloc(more.count + 1, sizeof(*site->more));
	if (!status && !site->more)
		status = cyc_fail_memory(err);
	for (site->more_count = 0; !status && site->more_count < more.count; site->more_count++)
		site->more[site->more_count].site = more.items[site->more_count];
	free(more.items);
	return status;
}

static int resolve_sites(struct measure *measure, struct cyc_error *err)
{
	const struct cyc_request *request = &measure->job.request;
	struct cyc_halt_sites *sites = &measure->halt.sites;

	for (size_t i = 0; i < request->what_count; i++) {
		struct cyc_halt_site *site = &sites->items[sites->count];
		const struct cyc_site *named = &site->code.site;
		const int status = resolve_site(measure->job.image, request->what[i], site, err);
		bool repeated = false;

		if (status)
			return status;
		for (size_t j = 0; j < sites->count; j++)
			repeated |=
				sites->items[j].code.site.from == named->from &&
				sites->items[j].code.site.to == named->to &&
				(!named->is_inlined || !strcmp(sites->items[j].code.site.name, named->name));
		site->wanted = request->count;
		site->cannot_pass = inspects_calls(request);
		site->elapsed =
			(request->measure.with_irq || request->freeze_timers) && !request->measure.mask_irq;
		sites->count += !repeated;
	}
	return 0;
}

/* Calls have tasks if the kernel is a known one, or its variable was given. */
static int find_tasks(struct measure *measure, struct cyc_error *err)
{
	struct cyc_job *job = &measure->job;
	const char *variable = job->request.task_var;
	int status = job->image ? cyc_rtos_find(job->image, variable, job->target->link->info.core,
						&measure->tasks.rtos, err)
				: cyc_fail(err, CYC_INVALID,
					   "--task-var needs the firmware's ELF; give it with -e");

	if (!status)
		status = cyc_tasks_start(&measure->tasks, job->target, job->image, declare_task, job, err);
	measure->halt.tasks = status ? NULL : &measure->tasks;
	return variable || cyc_link_may_recover(status) ? status : 0;
}

static int measure_start(struct cyc_job *job, struct cyc_error *err)
{
	struct measure *measure = (struct measure *)job;
	struct cyc_halt *halt = &measure->halt;
	int status = resolve_sites(measure, err);

	halt->job = job;
	halt->sink = (struct cyc_halt_sink){ take_call, take_drop, measure, take_start, take_end };
	halt->drops_waits = job->request.measure.mask_irq;
	if (!status)
		status = cyc_call_values_prepare(job, &halt->sites, &measure->globals, err);
	if (!status)
		status = find_tasks(measure, err);
	if (!status && job->request.measure.tree)
		status = cyc_halted_trees_new(halt, &measure->trees, err);
	if (!status)
		status = cyc_halt_start(halt, err);
	if (!status && job->request.measure.stop_over_is_ns && !job->clock_hz)
		status = cyc_fail(err, CYC_INVALID,
				  "the clock is unknown, so give the limit in cycles, or give --clock");
	for (uint32_t id = 0; !status && id < halt->sites.count; id++) {
		struct cyc_halt_site *site = &halt->sites.items[id];

		if (site->code.site.note[0])
			cyc_job_notice(job, CYC_NOTICE_NOTE, "%s", site->code.site.note);
		if (!site->elapsed && !halt->drops_waits && site->code.may_request &&
		    !cyc_traps_have(&halt->stops.traps, CYC_ROLE_SYSTEM)) {
			site->elapsed = true;
			cyc_job_notice(job, CYC_NOTICE_NOTE,
				       "%s may request an interrupt, and no DWT watchpoint is free to see "
				       "that, so it is timed with interrupts on",
				       site->code.site.name);
		}
		declare(measure, id);
	}
	measure->said_armed = job->request.wait_reset;
	if (!status && job->request.wait_reset)
		cyc_job_notice(job, CYC_NOTICE_STATUS, "armed; reset the target now");
	return status;
}

static bool has_timed_out(const struct measure *measure)
{
	const uint64_t timeout_ns = measure->job.request.timeout_ns;

	return timeout_ns && cyc_clock_now() - measure->halt.progress_ns > timeout_ns;
}

static int measure_step(struct cyc_job *job, uint64_t deadline_ns, struct cyc_error *err)
{
	struct measure *measure = (struct measure *)job;
	struct cyc_halt *halt = &measure->halt;
	int status = halt->tasks ? cyc_tasks_follow(halt->tasks, err) : 0;

	halt->stops.word_address = halt->tasks ? halt->tasks->address : 0;
	while (!status && !job->done && cyc_clock_now() < deadline_ns) {
		status = cyc_halt_advance(halt, deadline_ns, err);
		job->done = !status &&
			    (measure->has_stopped || !cyc_halt_is_busy(halt) || has_timed_out(measure));
	}
	if (!measure->said_armed && !halt->tracker.count &&
	    cyc_clock_now() - CYC_MAX(halt->stop_ns, halt->progress_ns) > SAY_ARMED_NS) {
		cyc_job_notice(job, CYC_NOTICE_STATUS, "armed; waiting for a call");
		measure->said_armed = true;
	}
	return status;
}

static void measure_interrupt(struct cyc_job *job)
{
	struct measure *measure = (struct measure *)job;

	cyc_halt_interrupt(&measure->halt);
	job->done = has_timed_out(measure);
}

static uint64_t measure_open_since(const struct cyc_job *job)
{
	const struct cyc_tracker *tracker = &((const struct measure *)job)->halt.tracker;

	return tracker->count ? tracker->calls[0].at_ns : 0;
}

static void report(struct measure *measure)
{
	struct cyc_job *job = &measure->job;
	struct cyc_halt *halt = &measure->halt;
	const bool timed_out = job->done && cyc_halt_is_busy(halt) && !measure->has_stopped;

	cyc_halt_finish(halt);
	if (halt->awaits_reset && timed_out) {
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE, "the target did not reset within %s",
			       cyc_format_seconds(cyc_seconds(job->request.timeout_ns)).text);
		return;
	}
	if (measure->trees)
		cyc_halted_trees_report(measure->trees);
	cyc_halt_report_run(halt);
	for (uint32_t id = 0; id < halt->sites.count; id++) {
		struct cyc_halt_site *site = &halt->sites.items[id];

		if (measure->has_stopped)
			site->wanted = site->calls;
		cyc_halt_report_site(halt, id, timed_out);
		if (site->history.was_unwatched || site->history.took_turns || site->code.site.misses_copies)
			take_drop(job, id, CYC_DROP_UNWATCHED);
	}
	if (timed_out) {
		cyc_tracker_drop_all(&halt->tracker, CYC_DROP_NOT_RETURNED);
		cyc_job_say_whereabouts(job, &halt->stops);
	}
}

static void measure_finish(struct cyc_job *job, bool started)
{
	struct measure *measure = (struct measure *)job;

	if (started)
		report(measure);
	for (size_t i = 0; i < CYC_MAX_SITES; i++)
		free(measure->halt.sites.items[i].more);
	cyc_halted_trees_free(measure->trees);
	cyc_tasks_release(&measure->tasks);
}

const struct cyc_job_ops cyc_halt_job = {
	.size = sizeof(struct measure),
	.start = measure_start,
	.step = measure_step,
	.interrupt = measure_interrupt,
	.open_since = measure_open_since,
	.finish = measure_finish,
};
