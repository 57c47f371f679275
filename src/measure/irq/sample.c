/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Handlers' counts, periods and durations from samples of ICSR, with neither a halt nor SWO. */
#include "measure/irq/irq.h"

static bool wants(void *context, uint32_t exception)
{
	return ((struct cyc_irq_job *)context)->lines[exception].is_wanted;
}

static void take_figure(void *context, uint32_t exception, enum cyc_irq_series series, struct cyc_call figure)
{
	cyc_irq_figure(context, exception, series, figure, cyc_clock_now());
}

static void take_estimate(void *context, uint32_t exception, enum cyc_irq_series series,
			  const struct cyc_estimate *estimate)
{
	struct cyc_irq_job *irq = context;
	const struct cyc_estimate_event event = {
		.is_irq = true, .id = exception, .series = series, .estimate = *estimate
	};

	cyc_irq_declare(irq, exception);
	cyc_job_emit(&irq->job, (struct cyc_event){ .kind = CYC_EVENT_ESTIMATE, .estimate = event });
	/* The estimate stands for the runs that were not seen whole. */
	if (irq->job.done && !cyc_handler_sampler_timed_out(irq->sampler))
		irq->lines[exception].counts[series] = irq->job.request.count;
}

static void take_drop(void *context, uint32_t exception, enum cyc_drop_cause cause)
{
	struct cyc_irq_job *irq = context;

	cyc_irq_drop(irq, exception, cause);
	/* The sampler says why it falls short. */
	irq->lines[exception].counts[CYC_IRQ_DURATION] = irq->job.request.count;
}

static int start(struct cyc_irq_job *irq, struct cyc_error *err)
{
	const struct cyc_handler_client client = { wants, take_figure, take_estimate, take_drop, irq };

	return cyc_handler_sampler_new(&irq->job, &irq->vectors, &client, &irq->sampler, err);
}

static int step(struct cyc_irq_job *irq, uint64_t deadline_ns, bool *over, struct cyc_error *err)
{
	const int status = cyc_handler_sampler_step(irq->sampler, deadline_ns, err);

	*over = cyc_handler_sampler_is_done(irq->sampler);
	return status;
}

static int finish(struct cyc_irq_job *irq, struct cyc_error *err)
{
	(void)err;
	if (irq->sampler)
		cyc_handler_sampler_report(irq->sampler);
	cyc_handler_sampler_free(irq->sampler);
	irq->sampler = NULL;
	return 0;
}

const struct cyc_irq_phase cyc_irq_sample_phase = { .start = start, .step = step, .finish = finish };
