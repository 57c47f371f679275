/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One trial of latency, from a request to the handler's first instruction.
 *
 * An IRQ is requested while the core is halted at a random moment, so the request falls on a known cycle, and
 * a breakpoint on the handler stops the counter again. SysTick needs no request: it has been counting since
 * its own, and stands still in a halt. */
#include "measure/irq/irq.h"

#include "base/array.h"
#include "measure/calls/halt/halt.h"
#include "target/comparators.h"
#include "target/control.h"

#include <inttypes.h>

#define LONGEST_PAUSE_NS (2 * CYC_NS_PER_MS)
#define WAIT_PAUSE_NS (200 * CYC_NS_PER_US)
#define MAX_UNPENDED 3

/* What a halted core shows. */
struct stop {
	uint32_t pc, icsr, cyccnt, cvr, reload;
};

static bool is_systick(const struct cyc_irq_job *irq)
{
	return irq->trials.exception == CYC_EXCEPTION_SYSTICK;
}

static uint32_t irq_number(const struct cyc_irq_job *irq)
{
	return irq->trials.exception - CYC_EXCEPTION_IRQ0;
}

/* Nothing here is safe to repeat, so a failure goes to the job, which starts the trial anew. */
static int run(struct cyc_irq_job *irq, struct cyc_batch *batch, struct cyc_error *err)
{
	const int status = cyc_link_run(irq->job.target->link, batch, err);

	if (!status && batch->unmet)
		return cyc_fail(err, CYC_BUSY,
				"the core does not halt on request; it may be in a deep sleep");
	return status;
}

static int read_stop(struct cyc_irq_job *irq, struct stop *stop, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };
	const struct cyc_register_read pc = cyc_control_queue_register(&batch, CYC_REG_PC);
	const uint32_t *icsr = cyc_batch_read(&batch, ICSR);
	const uint32_t *cyccnt = cyc_batch_read(&batch, DWT_CYCCNT);
	const uint32_t *timer = is_systick(irq) ? cyc_batch_read_block(&batch, SYST_RVR, 2) : NULL;
	const int status = run(irq, &batch, err);

	if (status)
		return status;
	*stop = (struct stop){
		.icsr = *icsr, .cyccnt = *cyccnt, .reload = timer ? timer[0] : 0, .cvr = timer ? timer[1] : 0
	};
	if (cyc_control_take_register(irq->job.target, pc, &stop->pc))
		return 0;
	return cyc_control_read_registers(irq->job.target, CYC_REG_PC, &stop->pc, 1, err);
}

/* A request of ours that was not taken must not run the handler after we have gone. */
static void queue_withdrawal(struct cyc_irq_job *irq, struct cyc_batch *batch)
{
	if (irq->trials.may_be_pending && !irq->job.request.irq.trigger_write)
		cyc_batch_write(batch, NVIC_ICPR(irq_number(irq)), NVIC_BIT(irq_number(irq)));
	irq->trials.may_be_pending = false;
}

int cyc_irq_trial_set_free(struct cyc_irq_job *irq, struct cyc_error *err)
{
	struct cyc_target *target = irq->job.target;
	struct cyc_batch batch = { 0 };
	int status = target->resets == irq->trials.resets ? 0 : cyc_target_rearm(target, err);

	queue_withdrawal(irq, &batch);
	cyc_breakpoints_queue(target, &batch, NULL, 0);
	if (!status)
		status = run(irq, &batch, err);
	if (!status)
		status = cyc_control_restore(target, DHCSR_C_DEBUGEN, err);
	irq->trials.resets = target->resets;
	irq->trials.state = status ? CYC_TRIAL_UNKNOWN : CYC_TRIAL_READY;
	return status;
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

/* The halt is kept short, so that few other requests pile up in it. */
static int request_irq(struct cyc_irq_job *irq, struct cyc_error *err)
{
	const struct cyc_request *request = &irq->job.request;
	struct cyc_target *target = irq->job.target;
	struct cyc_irq_trials *trials = &irq->trials;
	const uint32_t number = irq_number(irq);
	struct cyc_batch batch = { 0 };

	cyc_control_queue_halt(target, &batch);
	cyc_breakpoints_queue(target, &batch, &irq->vectors.handlers[trials->exception], 1);

	const uint32_t *dhcsr = cyc_target_queue_status(&batch);
	const uint32_t *cyccnt = cyc_batch_read(&batch, DWT_CYCCNT);
	const uint32_t *active = cyc_batch_read(&batch, NVIC_IABR(number));
	const struct cyc_register_read pc = cyc_control_queue_register(&batch, CYC_REG_PC);
	const uint32_t *before = cyc_batch_read(&batch, NVIC_ISPR(number));

	cyc_batch_write(&batch, request->irq.trigger_write ? request->irq.trigger_address : NVIC_ISPR(number),
			request->irq.trigger_write ? request->irq.trigger_value : NVIC_BIT(number));

	const uint32_t *icsr = cyc_batch_read(&batch, ICSR);
	const uint32_t *after = cyc_batch_read(&batch, NVIC_ISPR(number));
	int status = run(irq, &batch, err);

	if (status == CYC_FAULT && request->irq.trigger_write && ++trials->unpended == MAX_UNPENDED)
		return cyc_fail(err, CYC_UNSUPPORTED, "the chip refuses a write to 0x%08" PRIx32,
				request->irq.trigger_address);
	if (status)
		return status;
	cyc_target_take_status(target, *dhcsr);
	if (!cyc_control_take_register(target, pc, &trials->request_pc))
		trials->request_pc = 0;
	if (!target->state.halted)
		return 0;
	/* A request of the firmware's own was made at some unknown earlier time. It may wait longest of all.
	 */
	if ((*active | *before) & NVIC_BIT(number)) {
		cyc_irq_drop(irq, trials->exception, CYC_DROP_PENDING);
		return 0;
	}
	status = check_pended(irq, *after & NVIC_BIT(number), err);
	if (status || trials->unpended)
		return status;
	trials->may_be_pending = true;
	trials->start_cycles = *cyccnt;
	trials->was_queued = ICSR_VECTPENDING(*icsr) != trials->exception;
	trials->state = CYC_TRIAL_RUNNING;
	cyc_control_count_halt(target);
	cyc_batch_clear(&batch);
	cyc_control_queue_resume(target, &batch, false);
	return run(irq, &batch, err);
}

static int begin_trial(struct cyc_irq_job *irq, struct cyc_error *err)
{
	struct cyc_irq_trials *trials = &irq->trials;
	struct cyc_batch batch = { 0 };

	trials->state = CYC_TRIAL_UNKNOWN;
	cyc_clock_sleep_until(cyc_clock_now() + cyc_random_below(&trials->random, LONGEST_PAUSE_NS));
	trials->started_ns = cyc_clock_now();
	if (!is_systick(irq)) {
		const int status = request_irq(irq, err);

		irq->job.halted_ns += cyc_clock_now() - trials->started_ns;
		return status;
	}
	trials->state = CYC_TRIAL_RUNNING;
	cyc_breakpoints_queue(irq->job.target, &batch, &irq->vectors.handlers[trials->exception], 1);
	return run(irq, &batch, err);
}

static uint32_t ticks_between(const struct stop *before, const struct stop *after)
{
	return (before->cvr + after->reload + 1 - after->cvr) % (after->reload + 1);
}

static bool is_calibrated(const struct cyc_irq_trials *trials)
{
	return trials->calibrations >= (trials->overhead_min == trials->overhead_max
						? CYC_CALIBRATIONS
						: CYC_CALIBRATIONS_IF_UNSTEADY);
}

/* Resuming onto a breakpoint that is still armed runs no instruction, and so shows what a stop costs. */
static int calibrate(struct cyc_irq_job *irq, struct stop before, struct cyc_error *err)
{
	struct cyc_irq_trials *trials = &irq->trials;
	struct cyc_target *target = irq->job.target;

	while (!is_calibrated(trials)) {
		struct cyc_batch batch = { 0 };
		struct stop after;

		cyc_control_queue_resume(target, &batch, true);
		cyc_control_queue_wait(&batch);

		int status = run(irq, &batch, err);

		if (!status)
			status = read_stop(irq, &after, err);
		if (status || after.pc != before.pc)
			return status;
		cyc_control_count_halt(target);

		const uint32_t cost =
			is_systick(irq) ? ticks_between(&before, &after) : after.cyccnt - before.cyccnt;

		trials->overhead_min = trials->calibrations++ ? CYC_MIN(trials->overhead_min, cost) : cost;
		trials->overhead_max = CYC_MAX(trials->overhead_max, cost);
		before = after;
	}
	return 0;
}

static void take_latency(struct cyc_irq_job *irq, const struct stop *stop)
{
	struct cyc_irq_trials *trials = &irq->trials;
	/* SysTick makes its request on reaching 0, and reloads one tick later. */
	const uint32_t raw = is_systick(irq) ? ticks_between(&(struct stop){ 0 }, stop)
					     : stop->cyccnt - trials->start_cycles;
	const double most = CYC_FASTEST_CLOCK_HZ * cyc_seconds(cyc_clock_now() - trials->started_ns);
	/* SysTick saw a stop without a resume, so at most a part of the overhead is in its figure. */
	const uint32_t least = is_systick(irq) ? 0 : trials->overhead_min;

	if (raw <= trials->overhead_max || (!is_systick(irq) && raw > most)) {
		cyc_irq_drop(irq, trials->exception, CYC_DROP_COUNTER_CHANGED);
	} else if (!is_systick(irq) && most > UINT32_MAX) {
		cyc_irq_drop(irq, trials->exception, CYC_DROP_HOST_STALLED);
	} else {
		const struct cyc_call figure = { .low = raw - trials->overhead_max,
						 .cycles = is_systick(irq)
								   ? raw
								   : raw - (least + trials->overhead_max) / 2,
						 .high = raw - least };

		trials->queued += trials->was_queued;
		trials->shortest = trials->longest ? CYC_MIN(trials->shortest, figure.cycles) : figure.cycles;
		if (figure.cycles > trials->longest) {
			trials->longest = figure.cycles;
			/* Behind another request, the code that was running is not to blame. */
			trials->longest_pc = trials->was_queued ? 0 : trials->request_pc;
		}
		cyc_irq_figure(irq, trials->exception, CYC_IRQ_LATENCY, figure, trials->started_ns);
	}
}

static int take_stop(struct cyc_irq_job *irq, struct cyc_error *err)
{
	struct cyc_irq_trials *trials = &irq->trials;
	struct stop stop;
	int status = read_stop(irq, &stop, err);

	if (status)
		return status;
	cyc_control_count_halt(irq->job.target);

	const bool is_ours = stop.pc == irq->vectors.handlers[trials->exception] &&
			     ICSR_VECTACTIVE(stop.icsr) == trials->exception;

	trials->may_be_pending &= !is_ours;
	if (is_ours)
		status = calibrate(irq, stop, err);
	if (status)
		return status;
	if (irq->job.target->resets != trials->resets)
		cyc_irq_drop(irq, trials->exception, CYC_DROP_RESET);
	else if (is_ours && is_calibrated(trials))
		take_latency(irq, &stop);
	else
		cyc_irq_drop(irq, trials->exception, CYC_DROP_FOREIGN_STOP);
	return cyc_irq_trial_set_free(irq, err);
}

static int follow_trial(struct cyc_irq_job *irq, struct cyc_error *err)
{
	struct cyc_target *target = irq->job.target;
	const uint64_t looked_ns = cyc_clock_now();
	int status = cyc_target_poll(target, err);

	if (status)
		return status;
	if (target->state.halted) {
		status = take_stop(irq, err);
		irq->job.halted_ns += cyc_clock_now() - looked_ns;
	} else if (target->resets != irq->trials.resets || !target->state.debug_enabled) {
		cyc_irq_drop(irq, irq->trials.exception, CYC_DROP_RESET);
		irq->trials.may_be_pending = false;
		irq->trials.state = CYC_TRIAL_UNKNOWN;
		status = cyc_target_rearm(target, err);
	} else {
		cyc_clock_sleep_until(looked_ns + WAIT_PAUSE_NS);
	}
	return status;
}

int cyc_irq_trial_step(struct cyc_irq_job *irq, struct cyc_error *err)
{
	if (irq->trials.state == CYC_TRIAL_UNKNOWN)
		return cyc_irq_trial_set_free(irq, err);
	return irq->trials.state == CYC_TRIAL_READY ? begin_trial(irq, err) : follow_trial(irq, err);
}

int cyc_irq_trial_withdraw(struct cyc_irq_job *irq, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };

	queue_withdrawal(irq, &batch);
	return cyc_target_run(irq->job.target, &batch, err);
}

void cyc_irq_trial_interrupt(struct cyc_irq_job *irq)
{
	if (irq->trials.state == CYC_TRIAL_RUNNING)
		cyc_irq_drop(irq, irq->trials.exception, CYC_DROP_LINK);
	irq->trials.state = CYC_TRIAL_UNKNOWN;
}
