/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Handlers' durations without SWO: rounds of the halt method, whose timings become those of exceptions. */
#include "measure/irq/irq.h"

#include "base/array.h"

#include <inttypes.h>
#include <stdio.h>

/* A round ends when each handler has had so many runs, so that a frequent one cannot starve the others. */
#define RUNS_PER_ROUND 100
#define ROUND_PATIENCE_NS (250 * CYC_NS_PER_MS)

static int translate(void *context, const struct cyc_event *event, struct cyc_error *err)
{
	struct cyc_irq_job *irq = context;
	const uint32_t *exceptions = irq->halting.exceptions;

	(void)err;
	if (event->kind == CYC_EVENT_CALL) {
		cyc_irq_figure(irq, exceptions[event->call.id], CYC_IRQ_DURATION, event->call.call,
			       cyc_clock_now());
	} else if (event->kind == CYC_EVENT_DROP) {
		cyc_irq_drop(irq, exceptions[event->drop.id], event->drop.cause);
	} else if (event->kind == CYC_EVENT_PROGRESS) {
		irq->job.cycles += event->progress.cycles;
		irq->job.halted_ns += event->progress.halted_ns;
	}
	return 0;
}

/* Of the exceptions that can be taken, whether another has the same handler. */
static bool has_twin(const struct cyc_irq_job *irq, const bool *enabled, uint32_t exception)
{
	for (uint32_t i = 0; i < irq->vectors.count; i++) {
		if (i != exception && enabled[i] &&
		    irq->vectors.handlers[i] == irq->vectors.handlers[exception])
			return true;
	}
	return false;
}

static void add_handler(struct cyc_irq_job *irq, const bool *enabled, uint32_t exception)
{
	struct cyc_irq_halting *halting = &irq->halting;
	const char *why_not = NULL;
	struct cyc_label spare;

	if (!irq->vectors.handlers[exception])
		why_not = "the vector table has no handler for it";
	else if (has_twin(irq, enabled, exception))
		why_not = "it shares its handler with another interrupt; --swo tells them apart";
	else if (halting->count == CYC_MAX_SITES)
		why_not = "too many interrupts are enabled; name it";
	if (why_not) {
		cyc_job_notice(&irq->job, CYC_NOTICE_NOTE, "%s has no duration: %s",
			       cyc_irq_name(irq, exception, &spare), why_not);
		return;
	}
	snprintf(halting->addresses[halting->count].text, sizeof(spare.text), "0x%08" PRIx32,
		 irq->vectors.handlers[exception]);
	halting->exceptions[halting->count++] = exception;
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
			enabled[i] = vectors->handlers[i] && !cyc_vectors_is_shared(vectors, i);
	}
	for (uint32_t i = 0; i < vectors->count; i++) {
		if (irq->job.request.what_count ? irq->lines[i].is_wanted : enabled[i])
			add_handler(irq, enabled, i);
	}
	return 0;
}

static int start_round(struct cyc_irq_job *irq, struct cyc_error *err)
{
	struct cyc_irq_halting *halting = &irq->halting;
	const struct cyc_sink sink = { translate, irq };
	const uint64_t wanted = irq->job.request.count;
	struct cyc_request request = cyc_request_make(CYC_JOB_MEASURE);
	uint64_t most_missing = 0;

	/* Those that have their count are not stopped again. */
	for (size_t i = 0; i < halting->count; i++) {
		const uint64_t count = irq->lines[halting->exceptions[i]].counts[CYC_IRQ_DURATION];

		if (wanted && count >= wanted)
			continue;
		most_missing = CYC_MAX(most_missing, wanted ? wanted - count : RUNS_PER_ROUND);
		halting->exceptions[request.what_count] = halting->exceptions[i];
		halting->addresses[request.what_count] = halting->addresses[i];
		request.what[request.what_count] = halting->addresses[request.what_count].text;
		request.what_count++;
	}
	halting->count = request.what_count;
	request.method = CYC_METHOD_HALT;
	request.count = CYC_MIN(most_missing, RUNS_PER_ROUND);
	request.timeout_ns = halting->count > 1 ? ROUND_PATIENCE_NS : 0;
	request.clock_hz = irq->job.clock_hz;
	request.freeze_timers = irq->job.request.freeze_timers;
	request.image_checked = true;
	return halting->count ? cyc_job_start(&cyc_halt_job, &request, irq->job.target, irq->job.image, &sink,
					      &halting->job, err)
			      : 0;
}

static int start(struct cyc_irq_job *irq, struct cyc_error *err)
{
	const int status = choose_handlers(irq, err);

	cyc_job_notice(
		&irq->job, CYC_NOTICE_NOTE,
		"without SWO, handlers are timed by halting the core: each runs with interrupts masked "
		"and includes its exception return, and there are no periods; --swo BAUD gives them, with no "
		"halt");
	return status ? status : start_round(irq, err);
}

static int finish(struct cyc_irq_job *irq, struct cyc_error *err)
{
	struct cyc_job *round = irq->halting.job;

	irq->halting.job = NULL;
	return round ? cyc_job_finish(round, err) : 0;
}

static int step(struct cyc_irq_job *irq, uint64_t deadline_ns, bool *over, struct cyc_error *err)
{
	struct cyc_irq_halting *halting = &irq->halting;
	int status = 0;

	(void)deadline_ns;
	if (halting->job && cyc_job_done(halting->job))
		status = finish(irq, err);
	else
		status = halting->job ? cyc_job_step(halting->job, err) : start_round(irq, err);
	*over = !halting->count || cyc_irq_has_watched(irq);
	return status;
}

const struct cyc_irq_phase cyc_irq_halt_phase = { .start = start, .step = step, .finish = finish };
