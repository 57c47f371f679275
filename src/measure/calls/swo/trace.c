/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job behind `cyccnt measure --method trace`: comparators that send timestamped packets over SWO. */
#include "measure/calls/swo/trace.h"

#include "base/array.h"
#include "measure/calls/watch.h"
#include "measure/swo_capture.h"
#include "trace/calls.h"

#include <string.h>

#define TURN_NS (600 * CYC_NS_PER_MS)
/* Long enough for a packet to get from the chip to us, through OpenOCD too. */
#define DRAIN_NS (100 * CYC_NS_PER_MS)

struct trace {
	struct cyc_job job;
	struct cyc_watch watch;
	struct cyc_capture capture;
	struct cyc_trace_pair pair;
	uint64_t drained_ns; /* between turns: when the last site's packets will all have come; else 0 */
};

int cyc_trace_check_core(const struct cyc_target *target, struct cyc_error *err)
{
	if (target->core.architecture == CYC_ARMV8M_MAINLINE && target->core.has_trace)
		return 0;
	return cyc_fail(
		err, CYC_UNSUPPORTED,
		"this %s cannot send a packet when the PC matches, which takes ARMv8-M Mainline with an "
		"ITM",
		target->core.name);
}

bool cyc_trace_suits(const struct cyc_request *request, const struct cyc_target *target,
		     struct cyc_image *image)
{
	const struct cyc_watch_means means = {
		.method = CYC_METHOD_TRACE,
		.comparators = CYC_MIN(target->core.watchpoints, CYC_TRACE_COMPARATORS),
	};
	struct cyc_error ignored;
	bool suits = !cyc_trace_check_core(target, &ignored);

	for (size_t i = 0; suits && i < request->what_count; i++) {
		struct cyc_watch_plan plan;
		struct cyc_site site;

		suits = !cyc_site_resolve(image, request->what[i], &site, &ignored) &&
			!cyc_watch_plan_make(image, &site, means, &plan, &ignored);
	}
	return suits;
}

static void take_event(void *context, const struct cyc_trace_event *event)
{
	cyc_trace_pair_take(&((struct trace *)context)->pair, event);
}

static void take_call(void *context, size_t exit, uint64_t low, uint64_t high, uint64_t at)
{
	struct trace *trace = context;

	cyc_watch_call(&trace->watch, exit, low, high, cyc_capture_host_time(&trace->capture, at));
}

static void take_drop(void *context, enum cyc_drop_cause cause)
{
	cyc_watch_drop(&((struct trace *)context)->watch, cause);
}

static int begin_turn(struct trace *trace, struct cyc_error *err)
{
	const struct cyc_watch *watch = &trace->watch;

	memset(trace->pair.roles, CYC_TRACE_UNUSED, sizeof(trace->pair.roles));
	for (size_t i = 0; i <= watch->site->plan.exit_count; i++)
		trace->pair.roles[watch->comparators[i]] = (uint8_t)(CYC_TRACE_ENTRY + i);
	trace->pair.nests = watch->site->site.kind == CYC_SITE_FUNCTION;
	trace->pair.ends_at_switch = watch->has_tasks;
	trace->pair.is_region = watch->site->site.kind == CYC_SITE_REGION;
	trace->drained_ns = 0;
	return cyc_watch_arm(&trace->watch, true, err);
}

static int trace_start(struct cyc_job *job, struct cyc_error *err)
{
	struct trace *trace = (struct trace *)job;
	int status = cyc_trace_check_core(job->target, err);

	trace->watch.job = job;
	trace->watch.method = CYC_METHOD_TRACE;
	trace->watch.purpose = CYC_WATCH_TRACE_PC;
	trace->pair.client = (struct cyc_call_client){ take_call, take_drop, trace };
	if (status)
		cyc_error_append(err, "; --method poll never halts either");
	else
		status = cyc_swo_port_check(job->target, err);
	if (!status)
		status = cyc_watch_start(&trace->watch, CYC_TRACE_COMPARATORS, err);
	if (!status)
		status = cyc_job_find_clock(job, err);
	if (!status)
		status = cyc_capture_open(&trace->capture, job, take_event, trace, err);
	if (!status && trace->watch.has_tasks)
		status = cyc_swo_port_trace_exceptions(job->target, err);
	return status ? status : begin_turn(trace, err);
}

/* A packet names its comparator only, so the next site must wait until the last one's have all come. */
static int take_turns(struct trace *trace, struct cyc_error *err)
{
	if (!trace->drained_ns) {
		if (!cyc_watch_turn_is_over(&trace->watch, TURN_NS, trace->pair.depth > 0))
			return 0;

		const int status = cyc_watch_arm(&trace->watch, false, err);

		trace->drained_ns = cyc_clock_now() + DRAIN_NS;
		return status;
	}
	if (trace->capture.read_ns < trace->drained_ns || !trace->capture.is_drained)
		return 0;

	const int status = cyc_capture_flush(&trace->capture, err);

	if (status)
		return status;
	cyc_trace_pair_forget(&trace->pair);
	cyc_watch_next_turn(&trace->watch);
	return begin_turn(trace, err);
}

static int trace_step(struct cyc_job *job, uint64_t deadline_ns, struct cyc_error *err)
{
	struct trace *trace = (struct trace *)job;
	int status = 0;

	if (trace->capture.was_rearmed)
		status = cyc_watch_arm(&trace->watch, !trace->drained_ns, err);
	trace->capture.was_rearmed = false;
	if (!status)
		status = cyc_capture_step(&trace->capture, deadline_ns, err);
	cyc_trace_pair_settle(&trace->pair);
	if (!status)
		status = take_turns(trace, err);
	cyc_watch_check_done(&trace->watch);
	return status;
}

static void trace_interrupt(struct cyc_job *job)
{
	cyc_capture_interrupt(&((struct trace *)job)->capture);
}

static int trace_resume(struct cyc_job *job, struct cyc_error *err)
{
	return cyc_capture_resume(&((struct trace *)job)->capture, err);
}

static void trace_finish(struct cyc_job *job, bool started)
{
	struct trace *trace = (struct trace *)job;
	struct cyc_error ignored;

	if (started && !job->failed && !cyc_capture_flush(&trace->capture, &ignored))
		cyc_trace_pair_settle(&trace->pair);
	cyc_capture_close(&trace->capture);
	if (started)
		cyc_watch_report(&trace->watch, trace->pair.depth > 0);
}

const struct cyc_job_ops cyc_trace_job = {
	.size = sizeof(struct trace),
	.start = trace_start,
	.step = trace_step,
	.interrupt = trace_interrupt,
	.resume = trace_resume,
	.finish = trace_finish,
};
