/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One trial of latency, from a request to the handler's first instruction.
 *
 * An IRQ is requested while the core is halted at a random moment, so the request falls on a known cycle, and
 * a breakpoint on the handler stops the counter again. SysTick needs no request: it has been counting since
 * its own, and stands still in a halt. */
#include "measure/irq/irq.h"

#include "base/array.h"
#include "target/stops/calibrate.h"

#include <inttypes.h>

#define ICSR_ISRPENDING (1U << 22)
#define LONGEST_PAUSE_NS (2 * CYC_NS_PER_MS)
#define MAX_UNPENDED 3

static bool is_systick(const struct cyc_irq_job *irq)
{
	return irq->trials.exception == CYC_EXCEPTION_SYSTICK;
}

static uint32_t irq_number(const struct cyc_irq_job *irq)
{
	return irq->trials.exception - CYC_EXCEPTION_IRQ0;
}

/* A request of ours that was not taken must not run the handler after we have gone. */
int cyc_irq_trial_withdraw(struct cyc_irq_job *irq, struct cyc_error *err)
{
	const int status = irq->trials.may_be_pending && !irq->job.request.irq.trigger_write
				   ? cyc_target_write(irq->job.target, NVIC_ICPR(irq_number(irq)),
						      NVIC_BIT(irq_number(irq)), err)
				   : 0;

	irq->trials.may_be_pending &= status != 0;
	return status;
}

int cyc_irq_trial_set_free(struct cyc_irq_job *irq, struct cyc_error *err)
{
	const int status = cyc_irq_trial_withdraw(irq, err);

	irq->trials.is_running = false;
	return status ? status : cyc_stops_let_run(&irq->stops, err);
}

static int check_pended(struct cyc_irq_job *irq, bool is_pending, struct cyc_error *err)
{
	const struct cyc_request *request = &irq->job.request;
	struct cyc_label spare;

	irq->trials.unpended = is_pending ? 0 : irq->trials.unpended + 1;
	if (irq->trials.unpended < MAX_UNPENDED)
		return 0;
	if (!request->irq.trigger_write)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"the NVIC does not let a debugger pend %s; it may be Secure",
				cyc_irq_name(irq, irq->trials.exception, &spare));
	return cyc_fail(err, CYC_UNSUPPORTED,
			"writing 0x%" PRIx32 " to 0x%08" PRIx32
			" does not request %s; check both, and that the "
			"peripheral has that interrupt unmasked",
			request->irq.trigger_value, request->irq.trigger_address,
			cyc_irq_name(irq, irq->trials.exception, &spare));
}

/* For a halted core. Nothing here is safe to repeat, so a failure goes to the job, which starts the trial
 * anew. */
static int request_irq(struct cyc_irq_job *irq, struct cyc_error *err)
{
	const struct cyc_irq_request *request = &irq->job.request.irq;
	struct cyc_irq_trials *trials = &irq->trials;
	const uint32_t number = irq_number(irq);
	struct cyc_batch batch = { 0 };
	const uint32_t *active = cyc_batch_read(&batch, NVIC_IABR(number));
	const uint32_t *before = cyc_batch_read(&batch, NVIC_ISPR(number));

	cyc_batch_write(&batch, request->trigger_write ? request->trigger_address : NVIC_ISPR(number),
			request->trigger_write ? request->trigger_value : NVIC_BIT(number));

	const uint32_t *icsr = cyc_batch_read(&batch, ICSR);
	const uint32_t *after = cyc_batch_read(&batch, NVIC_ISPR(number));
	int status = cyc_link_run(irq->job.target->link, &batch, err);

	if (status == CYC_FAULT && request->trigger_write && ++trials->unpended == MAX_UNPENDED)
		return cyc_fail(err, CYC_UNSUPPORTED, "the chip refuses a write to 0x%08" PRIx32,
				request->trigger_address);
	if (status)
		return status;
	/* A request of the firmware's own from before the halt has waited for an unknown time, perhaps
	 * longest of all. One that came in the halt falls on the same cycle as ours. */
	const bool is_firmwares = *before & NVIC_BIT(number);

	if (*active & NVIC_BIT(number) || (is_firmwares && irq->stops.stop.icsr & ICSR_ISRPENDING) ||
	    cyc_stop_exception(&irq->stops.stop) == trials->exception) {
		cyc_irq_drop(irq, trials->exception, CYC_DROP_PENDING);
		trials->found_pending++;
		return 0;
	}
	status = check_pended(irq, *after & NVIC_BIT(number), err);
	trials->is_running = !status && !trials->unpended;
	trials->may_be_pending = trials->is_running && !is_firmwares;
	trials->was_queued = ICSR_VECTPENDING(*icsr) != trials->exception;
	trials->request_pc = irq->stops.stop.pc;
	return status;
}

static int begin_trial(struct cyc_irq_job *irq, struct cyc_error *err)
{
	struct cyc_irq_trials *trials = &irq->trials;
	int status = cyc_irq_trial_set_free(irq, err);

	if (status)
		return status;
	cyc_clock_sleep_until(cyc_clock_now() + cyc_random_below(&trials->random, LONGEST_PAUSE_NS));
	trials->started_ns = cyc_clock_now();
	trials->span = (struct cyc_span){ 0 };
	trials->is_running = is_systick(irq);
	if (is_systick(irq))
		return 0;
	status = cyc_stops_halt(&irq->stops, err);
	return status ? status : request_irq(irq, err);
}

/* SysTick makes its request on reaching 0, and reloads one tick later. It saw a stop without a resume, so at
 * most a part of the overhead is in its figure. */
static int read_tick_latency(struct cyc_irq_job *irq, struct cyc_span *span, struct cyc_error *err)
{
	uint32_t timer[2] = { 0 };
	const int status = cyc_target_read(irq->job.target, SYST_RVR, timer, 2, err);

	*span = (struct cyc_span){ .cycles = (timer[0] + 1 - timer[1]) % (timer[0] + 1) };
	return status;
}

static int calibrate(struct cyc_irq_job *irq, struct cyc_error *err)
{
	struct cyc_stops *stops = &irq->stops;
	const struct cyc_move step = { .motion = CYC_MOVE_STEP, .traps = { .watches_system = true } };
	int status = irq->trials.is_calibrated
			     ? 0
			     : cyc_stops_calibrate(stops,
						   stops->overhead.resumes ? CYC_SHORT_CALIBRATION
									   : CYC_LONG_CALIBRATION,
						   err);

	irq->trials.is_calibrated = !status && stops->stop.halted;
	while (!status && stops->stop.halted && !stops->stop.wrote_system && !stops->stop.loss &&
	       !stops->stop.preempted && cyc_stop_exception(&stops->stop) == irq->trials.exception &&
	       cyc_overhead_wants_step(&stops->overhead))
		status = cyc_stops_move(stops, &step, err);
	return status;
}

static void take_latency(struct cyc_irq_job *irq, struct cyc_span span)
{
	struct cyc_irq_trials *trials = &irq->trials;

	span.less += is_systick(irq) ? cyc_overhead_of_stop(&irq->stops.overhead).high : 0;

	const struct cyc_bounds bounds = cyc_overhead_subtract(&irq->stops.overhead, span);

	if (!bounds.best) {
		cyc_irq_drop(irq, trials->exception, CYC_DROP_COUNTER_CHANGED);
		return;
	}
	trials->queued += trials->was_queued;
	trials->shortest = trials->longest ? CYC_MIN(trials->shortest, bounds.best) : bounds.best;
	if (bounds.best > trials->longest) {
		trials->longest = bounds.best;
		/* Behind another request, the code that was running is not to blame. */
		trials->longest_pc = trials->was_queued ? 0 : trials->request_pc;
	}
	cyc_irq_figure(irq, trials->exception, CYC_IRQ_LATENCY,
		       (struct cyc_call){ .cycles = bounds.best, .low = bounds.low, .high = bounds.high },
		       trials->started_ns);
}

static int follow_trial(struct cyc_irq_job *irq, struct cyc_error *err)
{
	struct cyc_irq_trials *trials = &irq->trials;
	const struct cyc_stop *stop = &irq->stops.stop;
	const uint32_t handler = irq->vectors.handlers[trials->exception];
	const struct cyc_move move = {
		.traps = { .addresses = { handler }, .count = 1, .guards_counter = !is_systick(irq) },
		.needs_cycles = !is_systick(irq)
	};
	int status = cyc_stops_move(&irq->stops, &move, err);

	if (status)
		return status;
	cyc_span_add(&trials->span, stop->span);
	cyc_span_add(&trials->span, stop->aside);
	if (stop->loss) {
		cyc_irq_drop(irq, trials->exception, cyc_drop_cause_of(stop->loss));
		trials->is_running = false;
	}
	if (stop->loss || !stop->halted || stop->pc != handler ||
	    cyc_stop_exception(stop) != trials->exception)
		return 0;
	trials->is_running = trials->may_be_pending = false;
	status = is_systick(irq) ? read_tick_latency(irq, &trials->span, err) : 0;
	if (!status)
		status = calibrate(irq, err);
	if (!status)
		take_latency(irq, trials->span);
	return status ? status : cyc_irq_trial_set_free(irq, err);
}

int cyc_irq_trial_step(struct cyc_irq_job *irq, struct cyc_error *err)
{
	int status = irq->trials.is_running ? 0 : begin_trial(irq, err);

	/* At once, so that few other requests pile up in the halt. */
	return status || !irq->trials.is_running ? status : follow_trial(irq, err);
}

void cyc_irq_trial_interrupt(struct cyc_irq_job *irq)
{
	if (irq->trials.is_running)
		cyc_irq_drop(irq, irq->trials.exception, CYC_DROP_LINK);
	irq->trials.is_running = false;
	cyc_stops_forget(&irq->stops);
}
