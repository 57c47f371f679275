/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/irq/irq.h"

#include "base/array.h"

#include <inttypes.h>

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
	irq->is_triggering = phase == &cyc_irq_latency_phase;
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
	enum cyc_counter_kind counter;
	const struct cyc_irq_phase *phase = traces    ? &cyc_irq_trace_phase
					    : samples ? &cyc_irq_sample_phase
						      : &cyc_irq_halt_phase;
	int status = traces    ? cyc_swo_port_check(job->target, err)
		     : samples ? 0
			       : cyc_counter_choose(job->target, &counter, err);

	irq->method = request->method;
	if (!status)
		status = cyc_target_poll(job->target, err);
	if (!status)
		status = cyc_vectors_read(job->target, &irq->vectors, err);
	if (!status)
		status = choose_lines(irq, err);
	if (!status && cyc_irq_triggers(request))
		status = cyc_irq_latency_check(irq, err);
	if (!status)
		status = cyc_job_find_clock(job, err);
	return status ? status : begin_phase(irq, phase, err);
}

static int irq_step(struct cyc_job *job, uint64_t deadline_ns, struct cyc_error *err)
{
	struct cyc_irq_job *irq = (struct cyc_irq_job *)job;
	const bool was_last = irq->phase == &cyc_irq_latency_phase || !cyc_irq_triggers(&job->request);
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
	const enum cyc_irq_series series =
		cyc_irq_triggers(&job->request) ? CYC_IRQ_LATENCY : CYC_IRQ_DURATION;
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
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE, "no handler was seen to run; %s",
			       irq->method == CYC_METHOD_HALT && !irq->halt.sites.count
				       ? "none is enabled now, so name one to wait for it"
				       : "a longer -t waits for one");
}

const struct cyc_job_ops cyc_irq_job = {
	.size = sizeof(struct cyc_irq_job),
	.start = irq_start,
	.step = irq_step,
	.interrupt = irq_interrupt,
	.resume = irq_resume,
	.finish = irq_finish,
};
