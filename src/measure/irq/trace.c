/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Handlers' durations and periods from the exception trace, without a halt. */
#include "measure/irq/irq.h"

static void take_event(void *context, const struct cyc_trace_event *event)
{
	struct cyc_irq_job *irq = context;

	cyc_irq_pair_take(&irq->pair, event);
	/* Whole runs may be lost in a gap. One drop stands for them, so that no budget passes without them.
	 */
	for (uint32_t i = 0; event->after_gap && i < CYC_MAX_EXCEPTIONS; i++) {
		if (irq->lines[i].counts[CYC_IRQ_DURATION] && !irq->lines[i].has_drops)
			cyc_irq_drop(irq, i, event->gap_cause);
	}
}

static void take_figure(void *context, uint32_t exception, enum cyc_irq_series series, struct cyc_call figure,
			uint64_t at)
{
	struct cyc_irq_job *irq = context;

	cyc_irq_figure(irq, exception, series, figure, cyc_capture_host_time(&irq->capture, at));
}

static void take_drop(void *context, uint32_t exception, enum cyc_drop_cause cause)
{
	cyc_irq_drop(context, exception, cause);
}

static int start(struct cyc_irq_job *irq, struct cyc_error *err)
{
	struct cyc_job *job = &irq->job;

	if (job->target->state.halted && (job->request.count || job->request.duration_ns))
		return cyc_fail(err, CYC_UNSUPPORTED,
				"the core is halted, so no handler runs; resume it in your debugger");
	irq->pair.client = (struct cyc_irq_client){ take_figure, take_drop, irq };

	const int status = cyc_capture_open(&irq->capture, job, take_event, irq, err);

	return status ? status : cyc_swo_port_trace_exceptions(job->target, true, err);
}

static int step(struct cyc_irq_job *irq, uint64_t deadline_ns, bool *over, struct cyc_error *err)
{
	irq->capture.was_rearmed = false;

	const int status = cyc_capture_step(&irq->capture, deadline_ns, err);

	*over = cyc_irq_has_watched(irq);
	return status;
}

static int finish(struct cyc_irq_job *irq, struct cyc_error *err)
{
	const bool is_running = irq->capture.read_ns && !irq->job.failed;
	const int status = is_running ? cyc_capture_flush(&irq->capture, err) : 0;

	cyc_capture_close(&irq->capture);
	return status;
}

static void interrupt(struct cyc_irq_job *irq)
{
	cyc_capture_interrupt(&irq->capture);
}

static int resume(struct cyc_irq_job *irq, struct cyc_error *err)
{
	return cyc_capture_resume(&irq->capture, err);
}

const struct cyc_irq_phase cyc_irq_trace_phase = {
	.start = start, .step = step, .finish = finish, .interrupt = interrupt, .resume = resume
};
