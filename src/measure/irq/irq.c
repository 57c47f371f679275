/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/irq/irq.h"

#include "base/array.h"

#include <inttypes.h>

/* Without names, the time that exceptions get to show themselves. With --trigger, the patience for handlers
 * that may never run unasked. */
#define GLANCE_NS (500 * CYC_NS_PER_MS)
#define SYSTICK_LOOKS 4

const char *cyc_irq_name(const struct cyc_irq_job *irq, uint32_t exception, struct cyc_label *spare)
{
	return cyc_vectors_name(&irq->vectors, irq->job.image, exception, spare);
}

void cyc_irq_declare(struct cyc_irq_job *irq, uint32_t exception)
{
	struct cyc_label spare;

	if (irq->lines[exception].is_declared)
		return;
	irq->lines[exception].is_declared = true;
	cyc_job_emit(&irq->job, (struct cyc_event){ .kind = CYC_EVENT_IRQ,
						    .irq = { .exception = exception,
							     .name = cyc_irq_name(irq, exception, &spare),
							     .method = irq->method } });
}

static bool takes(const struct cyc_irq_job *irq, uint32_t exception, enum cyc_irq_series series)
{
	const uint64_t count = irq->job.request.count;

	return irq->lines[exception].is_wanted && (!count || irq->lines[exception].counts[series] < count);
}

void cyc_irq_figure(struct cyc_irq_job *irq, uint32_t exception, enum cyc_irq_series series,
		    struct cyc_call figure, uint64_t at_ns)
{
	const struct cyc_irq_figure_event event = { .exception = exception,
						    .series = series,
						    .figure = figure };

	if (!takes(irq, exception, series == CYC_IRQ_LATENCY ? series : CYC_IRQ_DURATION) ||
	    !takes(irq, exception, series))
		return;
	cyc_irq_declare(irq, exception);
	cyc_job_emit_at(&irq->job, at_ns,
			(struct cyc_event){ .kind = CYC_EVENT_IRQ_FIGURE, .irq_figure = event });
	irq->lines[exception].counts[series]++;
	if (series == CYC_IRQ_DURATION || series == CYC_IRQ_LATENCY)
		irq->waiting_since_ns = cyc_clock_now();
}

void cyc_irq_drop(struct cyc_irq_job *irq, uint32_t exception, enum cyc_drop_cause cause)
{
	const struct cyc_irq_drop_event drop = { .exception = exception, .cause = cause, .count = 1 };

	if (!takes(irq, exception, irq->phase == &cyc_irq_latency_phase ? CYC_IRQ_LATENCY : CYC_IRQ_DURATION))
		return;
	cyc_irq_declare(irq, exception);
	cyc_job_emit(&irq->job, (struct cyc_event){ .kind = CYC_EVENT_IRQ_DROP, .irq_drop = drop });
}

static bool triggers(const struct cyc_request *request)
{
	return request->irq.trigger || request->irq.trigger_write;
}

bool cyc_irq_has_watched(const struct cyc_irq_job *irq)
{
	const struct cyc_request *request = &irq->job.request;
	const uint64_t now = cyc_clock_now();
	const uint64_t patience_ns = triggers(request) ? GLANCE_NS : request->timeout_ns;
	size_t declared = 0, full = 0;

	for (uint32_t i = 0; i < CYC_MAX_EXCEPTIONS; i++) {
		declared += irq->lines[i].is_declared;
		full += irq->lines[i].is_declared && !takes(irq, i, CYC_IRQ_DURATION);
	}
	if (declared && full == declared && (request->what_count || now - irq->phase_ns > GLANCE_NS))
		return true;
	if (request->duration_ns)
		return now - irq->phase_ns >= request->duration_ns;
	return patience_ns && now - irq->waiting_since_ns > patience_ns;
}

/* Not by its control register, whose COUNTFLAG a read can take from the firmware. */
static int systick_counts(struct cyc_target *target, bool *counts, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };
	const uint32_t *values = cyc_batch_read_repeated(&batch, SYST_CVR, SYSTICK_LOOKS);
	const int status = cyc_target_run(target, &batch, err);

	for (size_t i = 0; i < SYSTICK_LOOKS && !status; i++)
		*counts |= target->state.halted ? values[i] != 0 : values[i] != values[0];
	return status;
}

int cyc_irq_is_enabled(struct cyc_irq_job *irq, uint32_t exception, bool *enabled, struct cyc_error *err)
{
	const uint32_t number = exception - CYC_EXCEPTION_IRQ0;
	uint32_t word = 0;

	*enabled = false;
	if (exception == CYC_EXCEPTION_SYSTICK)
		return systick_counts(irq->job.target, enabled, err);
	if (exception < CYC_EXCEPTION_IRQ0)
		return 0;

	const int status = cyc_target_read(irq->job.target, NVIC_ISER(number), &word, 1, err);

	*enabled = word & NVIC_BIT(number);
	return status;
}

static int choose_lines(struct cyc_irq_job *irq, struct cyc_error *err)
{
	const struct cyc_request *request = &irq->job.request;

	for (uint32_t i = 0; i < CYC_MAX_EXCEPTIONS; i++)
		irq->lines[i].is_wanted = !request->what_count;
	for (size_t i = 0; i < request->what_count; i++) {
		uint32_t exception;
		const int status =
			cyc_vectors_resolve(&irq->vectors, irq->job.image, request->what[i], &exception, err);

		if (status)
			return status;
		if (exception >= irq->vectors.count)
			return cyc_fail(err, CYC_INVALID, "this core has no IRQ %s; the last is %" PRIu32,
					request->what[i], irq->vectors.count - CYC_EXCEPTION_IRQ0 - 1);
		irq->lines[exception].is_wanted = true;
		cyc_irq_declare(irq, exception);
	}
	return 0;
}

static int begin_phase(struct cyc_irq_job *irq, const struct cyc_irq_phase *phase, struct cyc_error *err)
{
	irq->phase = phase;
	irq->phase_mark = cyc_target_mark(irq->job.target);

	const int status = phase->start(irq, err);

	irq->phase_ns = irq->waiting_since_ns = cyc_clock_now();
	return status;
}

static int end_phase(struct cyc_irq_job *irq, struct cyc_error *err)
{
	const int status = irq->phase && irq->phase->finish ? irq->phase->finish(irq, err) : 0;

	irq->phase = NULL;
	return status;
}

static int irq_start(struct cyc_job *job, struct cyc_error *err)
{
	struct cyc_irq_job *irq = (struct cyc_irq_job *)job;
	const struct cyc_request *request = &job->request;
	const bool traces = request->method == CYC_METHOD_TRACE;
	const bool samples = request->method == CYC_METHOD_SAMPLE;
	const struct cyc_irq_phase *phase = traces    ? &cyc_irq_trace_phase
					    : samples ? &cyc_irq_sample_phase
						      : &cyc_irq_halt_phase;
	int status = traces    ? cyc_swo_port_check(job->target, err)
		     : samples ? 0
			       : cyc_target_need_counter(job->target, err);

	irq->method = request->method;
	if (!status)
		status = cyc_target_poll(job->target, err);
	if (!status)
		status = cyc_vectors_read(job->target, &irq->vectors, err);
	if (!status)
		status = choose_lines(irq, err);
	if (!status && triggers(request))
		status = cyc_irq_latency_check(irq, err);
	if (!status)
		status = cyc_job_find_clock(job, err);
	return status ? status : begin_phase(irq, phase, err);
}

static int irq_step(struct cyc_job *job, uint64_t deadline_ns, struct cyc_error *err)
{
	struct cyc_irq_job *irq = (struct cyc_irq_job *)job;
	const bool was_last = irq->phase == &cyc_irq_latency_phase || !triggers(&job->request);
	bool over = false;
	int status;

	/* Between two phases, so that a failure here is tried again. */
	if (!irq->phase) {
		status = cyc_target_restore(job->target, irq->phase_mark, err);
		if (!status)
			status = begin_phase(irq, &cyc_irq_latency_phase, err);
		if (status)
			irq->phase = NULL;
		return status;
	}
	status = irq->phase->step(irq, deadline_ns, &over, err);
	job->done = !status && over && was_last;
	return status || !over || was_last ? status : end_phase(irq, err);
}

static void irq_interrupt(struct cyc_job *job)
{
	struct cyc_irq_job *irq = (struct cyc_irq_job *)job;

	if (irq->phase && irq->phase->interrupt)
		irq->phase->interrupt(irq);
}

static int irq_resume(struct cyc_job *job, struct cyc_error *err)
{
	struct cyc_irq_job *irq = (struct cyc_irq_job *)job;

	return irq->phase && irq->phase->resume ? irq->phase->resume(irq, err) : 0;
}

static void report_line(struct cyc_irq_job *irq, uint32_t exception)
{
	struct cyc_job *job = &irq->job;
	const enum cyc_irq_series series = triggers(&job->request) ? CYC_IRQ_LATENCY : CYC_IRQ_DURATION;
	const uint64_t count = irq->lines[exception].counts[series];
	const struct cyc_label timeout = cyc_format_seconds(cyc_seconds(job->request.timeout_ns));
	struct cyc_label spare;
	const char *name = cyc_irq_name(irq, exception, &spare);

	if (count >= job->request.count ||
	    (job->done && job->request.duration_ns && series == CYC_IRQ_DURATION))
		return;
	if (!job->done)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE, "%s: interrupted after %" PRIu64 " of %" PRIu64,
			       name, count, job->request.count);
	else if (series == CYC_IRQ_LATENCY)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "%s: %" PRIu64 " of %" PRIu64
			       " latencies, then none for %s; the firmware may keep "
			       "it masked, or never leave a handler",
			       name, count, job->request.count, timeout.text);
	else
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "%s: %" PRIu64 " of %" PRIu64
			       " runs were timed, then none for %s; ask for fewer "
			       "with -n, or wait longer with --timeout",
			       name, count, job->request.count, timeout.text);
}

static void irq_finish(struct cyc_job *job, bool started)
{
	struct cyc_irq_job *irq = (struct cyc_irq_job *)job;
	struct cyc_error ignored;
	bool any = false;

	/* What could not be restored stays in the journal, and fails the job's own restoring. */
	end_phase(irq, &ignored);
	for (uint32_t i = 0; started && !job->failed && i < CYC_MAX_EXCEPTIONS; i++) {
		any |= irq->lines[i].is_declared;
		if (job->request.what_count && irq->lines[i].is_wanted)
			report_line(irq, i);
	}
	if (started && !job->failed && !any)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "no handler was seen to run; a longer -t waits for one");
}

const struct cyc_job_ops cyc_irq_job = {
	.size = sizeof(struct cyc_irq_job),
	.start = irq_start,
	.step = irq_step,
	.interrupt = irq_interrupt,
	.resume = irq_resume,
	.finish = irq_finish,
};
