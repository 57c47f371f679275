/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job behind `cyccnt measure --method trace`: timestamped packets over SWO, from comparators on the PC or
 * on the stack, or from the exception trace. */
#include "base/array.h"
#include "measure/calls/swo/frames.h"
#include "measure/swo_check.h"
#include "trace/exceptions.h"

#include <string.h>

/* With more calls lost than this, the exception trace is not worth its room on the link. */
#define FEW_DROPS 3
#define CALLS_PER_TOLERATED_DROP 10
#define TURN_NS (600 * CYC_NS_PER_MS)

struct trace {
	struct cyc_job job;
	struct cyc_watch watch;
	struct cyc_capture capture;
	struct cyc_trace_pair pair;
	struct cyc_frames frames;
	struct cyc_irq_pair handlers;
	struct cyc_call own; /* of the run of a handler whose duration comes next; all 0 if unknown */
	bool wants_own;      /* the link has room for the exception trace beside a function's packets */
	bool is_armed;
	uint64_t drained_ns; /* between turns: when the last site's packets will all have come; else 0 */
};

static enum cyc_watch_kind kind_of(const struct trace *trace)
{
	return trace->watch.site->plan.kind;
}

static void take_event(void *context, const struct cyc_trace_event *event)
{
	struct trace *trace = context;
	const struct cyc_watch_site *site = trace->watch.site;

	if (!trace->is_armed)
		return;
	if (kind_of(trace) == CYC_WATCH_BY_PC)
		cyc_trace_pair_take(&trace->pair, event);
	else if (kind_of(trace) == CYC_WATCH_BY_FRAME)
		cyc_frames_take(&trace->frames, event);
	else
		cyc_irq_pair_take(&trace->handlers, event);
	/* Whole calls may be lost in a gap. One drop stands for them, so that no budget passes without them.
	 */
	if (event->after_gap && site->calls && !site->drops[event->gap_cause])
		cyc_watch_drop(&trace->watch, event->gap_cause);
}

static void take_call(void *context, const struct cyc_paired_call *call)
{
	struct trace *trace = context;
	struct cyc_paired_call dated = *call;

	dated.at = cyc_capture_host_time(&trace->capture, call->at);
	cyc_watch_call(&trace->watch, &dated);
}

static void take_drop(void *context, enum cyc_drop_cause cause)
{
	cyc_watch_drop(&((struct trace *)context)->watch, cause);
}

static bool is_site(const struct trace *trace, uint32_t exception)
{
	return trace->watch.vectors.has_handler[exception] &&
	       trace->watch.vectors.handlers[exception] == trace->watch.site->plan.entry;
}

static void take_run(void *context, uint32_t exception, enum cyc_irq_series series, struct cyc_call figure,
		     uint64_t at)
{
	struct trace *trace = context;
	const uint64_t nested = figure.high - trace->own.high;

	if (series == CYC_IRQ_DURATION && is_site(trace, exception))
		take_call(trace, &(struct cyc_paired_call){
					 .low = figure.low,
					 .high = figure.high,
					 .at = at,
					 .is_interrupted = figure.interrupted,
					 .knows_stolen = trace->own.high,
					 .stolen = cyc_stolen_by(nested, trace->handlers.nested_runs) });
	trace->own = series == CYC_IRQ_OWN ? figure : (struct cyc_call){ 0 };
}

static void take_run_drop(void *context, uint32_t exception, enum cyc_drop_cause cause)
{
	if (is_site(context, exception))
		take_drop(context, cause);
}

static int trace_exceptions(struct trace *trace, struct cyc_error *err)
{
	const bool on = trace->wants_own || kind_of(trace) == CYC_WATCH_BY_EXCEPTION ||
			trace->watch.site->plan.ends_at_pendsv;

	trace->pair.sees_exceptions = trace->frames.pair.sees_exceptions = on;
	return cyc_swo_port_trace_exceptions(trace->job.target, on, err);
}

static void set_roles(struct trace *trace)
{
	const struct cyc_watch *watch = &trace->watch;
	const struct cyc_watch_plan *plan = &watch->site->plan;
	struct cyc_trace_pair *pair = &trace->pair;

	memset(pair->roles, CYC_TRACE_UNUSED, sizeof(pair->roles));
	for (size_t i = 0; plan->kind == CYC_WATCH_BY_PC && i <= plan->watched_exits + plan->hazard_count;
	     i++)
		pair->roles[watch->comparators[i]] =
			(uint8_t)(i <= plan->watched_exits ? CYC_TRACE_ENTRY + i : CYC_TRACE_SWITCH);
	pair->is_region = watch->site->site.kind == CYC_SITE_REGION || plan->is_partial;
	pair->nests = watch->site->site.kind == CYC_SITE_FUNCTION;
	pair->ends_at_switch = plan->ends_at_pendsv;
}

static int begin_turn(struct trace *trace, struct cyc_error *err)
{
	set_roles(trace);
	cyc_trace_pair_forget(&trace->pair);
	trace->handlers = (struct cyc_irq_pair){ .client = { take_run, take_run_drop, trace } };
	trace->is_armed = false;
	cyc_timeline_forget_exception(&trace->capture.timeline);

	int status = trace_exceptions(trace, err);

	if (!status)
		status = cyc_watch_arm(&trace->watch, true, err);
	if (!status && kind_of(trace) == CYC_WATCH_BY_FRAME)
		status = cyc_frames_begin_turn(&trace->frames, err);
	trace->frames.pair.sees_exceptions = trace->pair.sees_exceptions;
	trace->is_armed = !status;
	trace->drained_ns = 0;
	return status;
}

static int trace_start(struct cyc_job *job, struct cyc_error *err)
{
	struct trace *trace = (struct trace *)job;
	int status = cyc_swo_port_check(job->target, err);

	trace->watch.job = job;
	trace->watch.purpose = CYC_WATCH_TRACE_PC;
	trace->watch.write_purpose = CYC_WATCH_TRACE_WRITE;
	trace->pair.client = trace->frames.client = (struct cyc_call_client){ take_call, take_drop, trace };
	trace->frames.watch = &trace->watch;
	trace->frames.capture = &trace->capture;
	if (!status)
		status = cyc_watch_start(&trace->watch, CYC_METHOD_TRACE, err);
	if (!status)
		status = cyc_job_find_clock(job, err);
	if (!status)
		status = cyc_frames_prepare(&trace->frames, err);
	if (!status)
		status = cyc_capture_open(&trace->capture, job, take_event, trace, err);
	if (!status && !job->request.measure.spares_link)
		status = cyc_swo_check_exceptions(job->target, &trace->capture.port, &trace->wants_own, err);
	if (!status)
		status = cyc_capture_restart(&trace->capture, CYC_DROP_OVERFLOW, err);
	trace->watch.turn_ns = 0;
	return status ? status : begin_turn(trace, err);
}

/* On the timeline's scale; UINT64_MAX if no call is open. */
static uint64_t oldest_start(const struct trace *trace)
{
	uint64_t start = cyc_trace_pair_oldest_start(&trace->pair);

	for (size_t i = 0; kind_of(trace) == CYC_WATCH_BY_FRAME && i < CYC_TRACE_COMPARATORS; i++)
		if (trace->frames.pair.slots[i].is_open)
			start = CYC_MIN(start, trace->frames.pair.slots[i].call.time);
	for (size_t i = 0; i < trace->handlers.depth; i++)
		if (is_site(trace, trace->handlers.runs[i].exception))
			start = CYC_MIN(start, trace->handlers.runs[i].start);
	return start;
}

static bool in_call(const struct trace *trace)
{
	return oldest_start(trace) != UINT64_MAX;
}

static uint64_t trace_open_since(const struct cyc_job *job)
{
	const struct trace *trace = (const struct trace *)job;

	return in_call(trace) ? cyc_capture_host_time(&trace->capture, oldest_start(trace)) : 0;
}

static int flush(struct trace *trace, struct cyc_error *err)
{
	const int status = cyc_capture_flush(&trace->capture, err);

	if (!status)
		cyc_trace_pair_settle(&trace->pair);
	if (!status && kind_of(trace) == CYC_WATCH_BY_FRAME && trace->is_armed)
		cyc_frames_end_turn(&trace->frames);
	return status;
}

/* A packet names its comparator only, so the next site must wait until the last one's have all come. */
static int take_turns(struct trace *trace, struct cyc_error *err)
{
	if (!trace->drained_ns) {
		const bool is_busy = in_call(trace) || (kind_of(trace) == CYC_WATCH_BY_FRAME &&
							cyc_frames_is_searching(&trace->frames));

		if (!cyc_watch_turn_is_over(&trace->watch, TURN_NS, is_busy))
			return 0;

		const int status = cyc_watch_arm(&trace->watch, false, err);

		trace->drained_ns = cyc_capture_drain_time(&trace->capture);
		return status;
	}
	if (trace->capture.read_ns < trace->drained_ns || !trace->capture.is_drained)
		return 0;

	const int status = flush(trace, err);

	if (status)
		return status;
	cyc_watch_next_turn(&trace->watch, trace_open_since(&trace->job));
	return begin_turn(trace, err);
}

/* Makes good what a reset has cleared, the firmware has taken, or the link cannot carry. */
static int keep_set_up(struct trace *trace, struct cyc_error *err)
{
	bool has_yielded;
	int status = cyc_watch_yield(&trace->watch, &has_yielded, err);

	/* Its packets may have come from the firmware's setting for a while, so none that are held count. */
	trace->is_armed &= !has_yielded;
	if (!status && !trace->is_armed) {
		status = cyc_watch_arm(&trace->watch, false, err);
		if (!status)
			status = cyc_capture_restart(&trace->capture, CYC_DROP_UNWATCHED, err);
		if (!status && has_yielded)
			cyc_watch_drop(&trace->watch, CYC_DROP_UNWATCHED);
		return status ? status : begin_turn(trace, err);
	}
	if (!status && trace->capture.was_rearmed)
		status = kind_of(trace) == CYC_WATCH_BY_FRAME && !trace->drained_ns
				 ? cyc_frames_arm(&trace->frames, err)
				 : cyc_watch_arm(&trace->watch, !trace->drained_ns, err);
	trace->capture.was_rearmed &= status != 0;

	const bool is_searching =
		kind_of(trace) == CYC_WATCH_BY_FRAME && cyc_frames_is_searching(&trace->frames);
	const struct cyc_watch_site *site = trace->watch.site;
	const bool is_crowded = !is_searching && site->drops[CYC_DROP_OVERFLOW] >
							 FEW_DROPS + site->calls / CALLS_PER_TOLERATED_DROP;

	if (status || !trace->wants_own || !is_crowded)
		return status;
	trace->wants_own = false;
	cyc_job_notice(&trace->job, CYC_NOTICE_NOTE,
		       "the link was too full to go on tracing interrupts, so later calls have no own time, "
		       "and count as clean");
	return trace_exceptions(trace, err);
}

static int trace_step(struct cyc_job *job, uint64_t deadline_ns, struct cyc_error *err)
{
	struct trace *trace = (struct trace *)job;
	int status = keep_set_up(trace, err);

	if (!status)
		status = kind_of(trace) == CYC_WATCH_BY_FRAME && !trace->drained_ns
				 ? cyc_frames_step(&trace->frames, deadline_ns, err)
				 : cyc_capture_step(&trace->capture, deadline_ns, err);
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

	if (started && !job->failed)
		flush(trace, &ignored);
	cyc_capture_close(&trace->capture);
	if (!started)
		return;
	cyc_frames_report(&trace->frames);
	cyc_watch_report(&trace->watch, in_call(trace));
}

const struct cyc_job_ops cyc_trace_job = {
	.size = sizeof(struct trace),
	.start = trace_start,
	.step = trace_step,
	.interrupt = trace_interrupt,
	.resume = trace_resume,
	.open_since = trace_open_since,
	.finish = trace_finish,
};
