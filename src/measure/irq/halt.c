/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Handlers' durations without SWO, by the halt method. A handler that several interrupts share is one site
 * for each, told apart by the exception that is active. */
#include "measure/irq/irq.h"

#include "base/text.h"
#include "measure/calls/halt/report.h"

/* A round ends when each handler has had so many runs, so that a frequent one cannot starve the others. */
#define RUNS_PER_ROUND 100
#define ROUND_PATIENCE_NS (250 * CYC_NS_PER_MS)
/* Between rounds, for thread mode to catch up. */
#define REST_NS (5 * CYC_NS_PER_MS)

static void take_call(void *context, const struct cyc_open_call *call, struct cyc_call figure)
{
	cyc_irq_figure(context, call->exception, CYC_IRQ_DURATION, figure, call->at_ns);
}

static void take_drop(void *context, uint32_t id, enum cyc_drop_cause cause)
{
	struct cyc_irq_job *irq = context;

	cyc_irq_drop(irq, irq->halt.sites.items[id].exception, cause);
}

static void add_handler(struct cyc_irq_job *irq, uint32_t exception)
{
	struct cyc_halt_sites *sites = &irq->halt.sites;
	const uint32_t handler = irq->vectors.handlers[exception];
	struct cyc_label spare;
	const char *name = cyc_irq_name(irq, exception, &spare);

	if (!irq->vectors.has_handler[exception] || sites->count == CYC_MAX_SITES) {
		cyc_job_notice(&irq->job, CYC_NOTICE_NOTE, "%s has no duration: %s", name,
			       irq->vectors.has_handler[exception]
				       ? "too many interrupts are enabled; name it"
				       : "the vector table has no handler for it");
		return;
	}

	struct cyc_halt_site *site = &sites->items[sites->count++];

	site->exception = exception;
	site->code.site =
		(struct cyc_site){ .from = handler, .starts = { .addresses = { handler }, .count = 1 } };
	cyc_text_copy(site->code.site.name, sizeof(site->code.site.name), name);
}

static int choose_handlers(struct cyc_irq_job *irq, struct cyc_error *err)
{
	const struct cyc_vectors *vectors = &irq->vectors;
	bool enabled[CYC_MAX_EXCEPTIONS] = { false };

	for (uint32_t i = 0; i < vectors->count; i++) {
		const int status = cyc_irq_is_enabled(irq, i, &enabled[i], err);

		if (status)
			return status;
		/* These two have no enable bit, but are in use if they have handlers of their own. */
		if (i == CYC_EXCEPTION_SVCALL || i == CYC_EXCEPTION_PENDSV)
			enabled[i] = vectors->has_handler[i] && !cyc_vectors_is_shared(vectors, i);
	}
	for (uint32_t i = 0; i < vectors->count; i++) {
		if (irq->job.request.what_count ? irq->lines[i].is_wanted : enabled[i])
			add_handler(irq, i);
	}
	return 0;
}

static void start_round(struct cyc_irq_job *irq)
{
	const uint64_t count = irq->job.request.count;

	for (size_t i = 0; i < irq->halt.sites.count; i++) {
		struct cyc_halt_site *site = &irq->halt.sites.items[i];

		site->wanted = CYC_MIN(site->calls + RUNS_PER_ROUND, count ? count : UINT64_MAX);
		site->drops_in_a_row = 0;
	}
	irq->halt.progress_ns = cyc_clock_now();
}

static int start(struct cyc_irq_job *irq, struct cyc_error *err)
{
	int status = choose_handlers(irq, err);

	if (irq->halt.sites.count)
		cyc_job_notice(&irq->job, CYC_NOTICE_NOTE,
			       "without SWO, handlers are timed by halting the core: a duration includes the "
			       "exception return but no nested handler, and there are no periods; %s",
			       irq->job.target->core.has_trace ? "--swo BAUD gives them, with no halt"
							       : "--no-halt gives their means");
	irq->halt.job = &irq->job;
	irq->halt.sink = (struct cyc_halt_sink){ .call = take_call, .drop = take_drop, .context = irq };
	if (!status && irq->halt.sites.count)
		status = cyc_halt_start(&irq->halt, err);
	start_round(irq);
	return status;
}

static int step(struct cyc_irq_job *irq, uint64_t deadline_ns, bool *over, struct cyc_error *err)
{
	struct cyc_halt *halt = &irq->halt;
	int status = 0;

	while (!status && cyc_halt_is_busy(halt) && cyc_clock_now() < deadline_ns)
		status = cyc_halt_advance(halt, deadline_ns, err);
	*over = !halt->sites.count || cyc_irq_has_watched(irq);
	if (status || *over)
		return status;
	if (cyc_halt_is_busy(halt)) {
		if (cyc_clock_now() - halt->progress_ns > ROUND_PATIENCE_NS)
			start_round(irq);
		return 0;
	}
	status = cyc_stops_let_run(&halt->stops, err);
	cyc_clock_sleep_until(cyc_clock_now() + REST_NS);
	cyc_halt_interrupt(halt);
	start_round(irq);
	return status;
}

static int finish(struct cyc_irq_job *irq, struct cyc_error *err)
{
	(void)err;
	cyc_halt_finish(&irq->halt);
	cyc_halt_report_run(&irq->halt);
	return 0;
}

static void interrupt(struct cyc_irq_job *irq)
{
	if (irq->halt.stops.target)
		cyc_halt_interrupt(&irq->halt);
}

const struct cyc_irq_phase cyc_irq_halt_phase = {
	.start = start, .step = step, .finish = finish, .interrupt = interrupt
};
