/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The latency phase: what can be triggered, each interrupt's turn, and what is said of its figures. */
#include "measure/irq/irq.h"

#include "base/array.h"
#include "image/source.h"
#include "target/comparators.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define CSR_RUNS_AND_INTERRUPTS (SYST_CSR_ENABLE | SYST_CSR_TICKINT)
/* A latency under so many times the shortest may be only a slow instruction. */
#define HELD_UP_FACTOR 3

static int check_systick(struct cyc_irq_job *irq, struct cyc_error *err)
{
	uint32_t csr = 0;
	const int status = cyc_target_read(irq->job.target, SYST_CSR, &csr, 1, err);

	if (status)
		return status;
	if ((csr & CSR_RUNS_AND_INTERRUPTS) != CSR_RUNS_AND_INTERRUPTS)
		return cyc_fail(err, CYC_UNSUPPORTED, "the firmware has not turned SysTick's interrupt on");
	if (!(csr & SYST_CSR_CLKSOURCE))
		return cyc_fail(
			err, CYC_UNSUPPORTED,
			"SysTick does not count core cycles here, so it cannot tell its latency in them");
	return 0;
}

static int check_line(struct cyc_irq_job *irq, uint32_t exception, struct cyc_error *err)
{
	const uint32_t handler = irq->vectors.handlers[exception];
	struct cyc_label spare;
	const char *name = cyc_irq_name(irq, exception, &spare);
	bool enabled = false;

	if (exception < CYC_EXCEPTION_IRQ0 &&
	    (exception != CYC_EXCEPTION_SYSTICK || irq->job.request.irq.trigger_write))
		return cyc_fail(err, CYC_INVALID, "%s cannot be triggered; %s", name,
				exception == CYC_EXCEPTION_SYSTICK
					? "--trigger reads its latency from the timer"
					: "latency is for IRQs and SysTick");
	if (!handler || !cyc_breakpoint_reaches(irq->job.target, handler))
		return cyc_fail(err, CYC_UNSUPPORTED, "latency needs a breakpoint on the handler, and %s %s",
				name, handler ? "lies in RAM, where this core's cannot reach" : "has none");
	if (exception == CYC_EXCEPTION_SYSTICK)
		return check_systick(irq, err);

	const int status = cyc_irq_is_enabled(irq, exception, &enabled, err);

	if (!status && !enabled)
		return cyc_fail(
			err, CYC_UNSUPPORTED,
			"the firmware has not enabled %s in the NVIC, so a request would not be taken", name);
	return status;
}

int cyc_irq_latency_check(struct cyc_irq_job *irq, struct cyc_error *err)
{
	enum cyc_counter_kind counter;
	int status = cyc_counter_choose(irq->job.target, &counter, err);

	for (uint32_t i = 0; i < CYC_MAX_EXCEPTIONS && !status; i++)
		status = irq->lines[i].is_wanted ? check_line(irq, i, err) : 0;
	return status;
}

static uint64_t wanted_count(const struct cyc_irq_job *irq)
{
	return irq->job.request.count ? irq->job.request.count : CYC_DEFAULT_CALLS;
}

/* False after the last. */
static bool next_line(struct cyc_irq_job *irq)
{
	uint32_t exception = irq->trials.exception + 1;

	while (exception < CYC_MAX_EXCEPTIONS && !irq->lines[exception].is_wanted)
		exception++;
	irq->trials = (struct cyc_irq_trials){ .exception = exception % CYC_MAX_EXCEPTIONS,
					       .random = { cyc_clock_now() } };
	irq->waiting_since_ns = cyc_clock_now();
	return exception < CYC_MAX_EXCEPTIONS;
}

static int start(struct cyc_irq_job *irq, struct cyc_error *err)
{
	struct cyc_target *target = irq->job.target;
	bool frozen;
	int status = cyc_job_freeze(&irq->job, &frozen, err);

	if (!status)
		status = cyc_comparators_survey(target, err);
	if (!status && !cyc_breakpoints_free(target))
		return cyc_fail(err, CYC_UNSUPPORTED,
				"latency needs a breakpoint; remove one of your debugger's");
	irq->trials.exception = 0;
	next_line(irq);
	if (!status)
		status = cyc_stops_start(&irq->stops, target,
					 &(struct cyc_stops_setup){ .purpose = CYC_STOPS_TIMING }, err);
	irq->stops.clock_hz = irq->job.clock_hz;
	return status;
}

/* That code had interrupts masked, or is a handler that this one cannot preempt. */
static void report_longest(struct cyc_irq_job *irq, const char *name)
{
	const struct cyc_irq_trials *trials = &irq->trials;
	struct cyc_source chain[CYC_SOURCE_MAX_DEPTH];
	char place[CYC_ERROR_MAX / 2] = "";

	if (!trials->longest_pc || trials->longest < HELD_UP_FACTOR * trials->shortest)
		return;

	const size_t depth =
		irq->job.image ? cyc_source_at(irq->job.image, trials->longest_pc, chain, CYC_COUNT(chain))
			       : 0;
	const struct cyc_source *outer = depth ? &chain[depth - 1] : NULL;

	if (outer && outer->file && outer->line)
		snprintf(place, sizeof(place), " in %s (%s:%" PRIu32 ")", outer->function,
			 basename(outer->file), outer->line);
	else if (outer)
		snprintf(place, sizeof(place), " in %s", outer->function);
	cyc_job_notice(&irq->job, CYC_NOTICE_NOTE,
		       "%s: the request that waited longest came%s at 0x%08" PRIx32, name, place,
		       trials->longest_pc);
}

static void report_line(struct cyc_irq_job *irq)
{
	struct cyc_job *job = &irq->job;
	const uint64_t count = irq->lines[irq->trials.exception].counts[CYC_IRQ_LATENCY];
	struct cyc_label spare;
	const char *name = cyc_irq_name(irq, irq->trials.exception, &spare);

	if (!count || irq->trials.exception == CYC_EXCEPTION_SYSTICK)
		return;
	report_longest(irq, name);
	cyc_job_notice(
		job, CYC_NOTICE_NOTE,
		"%s: latency runs from the request's arrival at the NVIC, so a pin's own delay and waking "
		"from sleep are not included%s",
		name,
		job->request.irq.trigger_write
			? ""
			: "; pended through the NVIC alone, the handler may have found no "
			  "work to do");
	if (irq->trials.found_pending)
		cyc_job_notice(
			job, CYC_NOTICE_NOTE,
			"%s: %" PRIu64 " tries met the firmware's own request or run of it, and were made "
			"again%s",
			name, irq->trials.found_pending,
			job->request.freeze_timers ? ""
						   : "; halts make that likelier, so try --freeze timers");
	if (irq->trials.queued)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "%s: %" PRIu64 " of %" PRIu64
			       " requests waited behind another, which halts make "
			       "likelier, since peripherals run on%s",
			       name, irq->trials.queued, count,
			       job->request.freeze_timers ? "" : "; try --freeze timers");
}

static bool is_line_over(const struct cyc_irq_job *irq)
{
	const uint64_t timeout_ns = irq->job.request.timeout_ns;

	return irq->lines[irq->trials.exception].counts[CYC_IRQ_LATENCY] >= wanted_count(irq) ||
	       (timeout_ns && cyc_clock_now() - irq->waiting_since_ns > timeout_ns);
}

static int step(struct cyc_irq_job *irq, uint64_t deadline_ns, bool *over, struct cyc_error *err)
{
	int status = 0;

	while (!status && !*over && cyc_clock_now() < deadline_ns) {
		if (is_line_over(irq)) {
			status = cyc_irq_trial_set_free(irq, err);
			if (status)
				break;
			report_line(irq);
			*over = !next_line(irq);
		} else {
			status = cyc_irq_trial_step(irq, err);
		}
	}
	irq->job.halted_ns += irq->stops.halted_ns;
	irq->stops.halted_ns = 0;
	return status;
}

static int finish(struct cyc_irq_job *irq, struct cyc_error *err)
{
	report_line(irq);
	return cyc_irq_trial_withdraw(irq, err);
}

const struct cyc_irq_phase cyc_irq_latency_phase = {
	.start = start, .step = step, .finish = finish, .interrupt = cyc_irq_trial_interrupt
};
