/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the phases of the irq job share: each exception's figures, and when there are enough. */
#include "measure/irq/irq.h"

/* Without names, the time that exceptions get to show themselves. With --trigger, the patience for handlers
 * that may never run unasked. */
#define GLANCE_NS (500 * CYC_NS_PER_MS)
#define SYSTICK_READINGS 4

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

	if (!takes(irq, exception, irq->is_triggering ? CYC_IRQ_LATENCY : CYC_IRQ_DURATION))
		return;
	irq->lines[exception].has_drops = true;
	cyc_irq_declare(irq, exception);
	cyc_job_emit(&irq->job, (struct cyc_event){ .kind = CYC_EVENT_IRQ_DROP, .irq_drop = drop });
}

bool cyc_irq_has_watched(const struct cyc_irq_job *irq)
{
	const struct cyc_request *request = &irq->job.request;
	const uint64_t now = cyc_clock_now();
	const uint64_t patience_ns = cyc_irq_triggers(request) ? GLANCE_NS : request->timeout_ns;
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
	const uint32_t *values = cyc_batch_read_repeated(&batch, SYST_CVR, SYSTICK_READINGS);
	const int status = cyc_target_run(target, &batch, err);

	for (size_t i = 0; i < SYSTICK_READINGS && !status; i++)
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
