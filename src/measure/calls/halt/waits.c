/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/halt/waits.h"

#include "base/clock.h"
#include "firmware/machine.h"
#include "image/code/loops.h"

/* Interrupts are let in about once a millisecond, and each time that a masked run has to be halted. */
#define PAUSES_PER_SECOND 1000
/* How long a peripheral gets to answer. */
#define ANSWER_NS CYC_NS_PER_MS
#define GUESSED_CLOCK_HZ 16000000

static void mark_asleep(struct cyc_tracker *tracker)
{
	for (size_t i = 0; i < tracker->count; i++)
		tracker->calls[i].slept |= tracker->calls[i].state != CYC_CALL_PAUSED;
}

/* Whether a held call has come to a place where it is known to wait. */
static bool has_come_to_wait(struct cyc_tracker *tracker, uint32_t pc)
{
	bool waits = false;

	for (struct cyc_open_call *call = tracker->calls; call < tracker->calls + tracker->count; call++) {
		const struct cyc_call_site *site = call->site;

		if (call->state != CYC_CALL_HELD)
			continue;
		waits |= cyc_places_hold(&site->sleeps, pc) ||
			 (!call->exception && cyc_places_hold(&site->yields, pc));
		if (cyc_places_hold(&site->spins, pc)) {
			waits |= call->spin_head == pc;
			call->spin_head = pc;
		}
	}
	return waits;
}

static struct cyc_call_site *code_of(const struct cyc_waits *waits, const struct cyc_open_call *call)
{
	return cyc_halt_site_code(&waits->plan->sites->items[call->id], call->site);
}

/* It has been waiting while we held interrupts off. The next call is set free on coming there. */
static void learn_wait(struct cyc_waits *waits, uint32_t address, bool is_sleep)
{
	struct cyc_tracker *tracker = waits->plan->tracker;

	for (const struct cyc_open_call *call = tracker->calls; call < tracker->calls + tracker->count;
	     call++) {
		if (call->state == CYC_CALL_HELD)
			cyc_places_add(is_sleep ? &code_of(waits, call)->sleeps
						: &code_of(waits, call)->spins,
				       address);
	}
	cyc_tracker_release(tracker, CYC_RELEASE_WAIT, waits->masked_cycles);
}

static void let_handlers_run(struct cyc_waits *waits, const struct cyc_stop *stop, bool is_doubtful)
{
	struct cyc_tracker *tracker = waits->plan->tracker;

	waits->masked_cycles = 0;
	if (!ICSR_VECTPENDING(stop->icsr))
		return;
	for (struct cyc_open_call *call = tracker->calls; call < tracker->calls + tracker->count; call++) {
		if (call->state == CYC_CALL_HELD)
			call->doubtful_own = is_doubtful ? call->own.cycles : 0;
	}
	if (cyc_plan_can_pause(waits->plan))
		cyc_tracker_pause(tracker);
	else
		cyc_tracker_release(tracker, CYC_RELEASE_BLIND, 0);
}

/* The write may have requested an interrupt. If that can be taken now, it is, and its time is left out. */
static void take_system_write(struct cyc_waits *waits, const struct cyc_stop *stop, struct cyc_open_call *top)
{
	code_of(waits, top)->may_request = true;
	if (stop->icsr & ICSR_PENDSVSET)
		return;
	if (!cyc_stop_is_critical(stop) && cyc_stop_exception(stop) == top->exception)
		let_handlers_run(waits, stop, false);
	else if (ICSR_VECTPENDING(stop->icsr) || stop->special & SPECIAL_BASEPRI)
		cyc_tracker_release(waits->plan->tracker, CYC_RELEASE_REQUEST, 0);
}

static uint64_t pause_cycles(const struct cyc_waits *waits)
{
	const uint64_t hz = waits->plan->stops->clock_hz;

	return (hz ? hz : GUESSED_CLOCK_HZ) / PAUSES_PER_SECOND;
}

static bool is_pause_due(const struct cyc_waits *waits, const struct cyc_stop *stop)
{
	/* With SysTick as the counter, runs are halted far more often. */
	return (stop->requested && !cyc_counter_wraps_often(&waits->plan->stops->counter)) ||
	       waits->masked_cycles >= pause_cycles(waits);
}

/* A peripheral has gone on during the stop, so the call will wait less for it than in real life. */
static void pass_over(struct cyc_waits *waits, struct cyc_open_call *call)
{
	struct cyc_halt_site *site = &waits->plan->sites->items[call->id];

	call->awaits_device = true;
	if (!call->counts || site->wanted == 1)
		return;
	call->counts = false;
	site->open--;
}

/* The held calls were halted while they may have been polling a peripheral. If a site's first call does that,
 * the later ones run without a stop. Else they are stopped there too, if that place gets a trap. */
static void learn_device(struct cyc_waits *waits, bool gets_trap)
{
	struct cyc_tracker *tracker = waits->plan->tracker;
	const bool may_free = waits->may_free && !cyc_counter_wraps_often(&waits->plan->stops->counter);

	for (struct cyc_open_call *call = tracker->calls; call < tracker->calls + tracker->count; call++) {
		struct cyc_halt_site *site = &waits->plan->sites->items[call->id];

		if (call->state != CYC_CALL_HELD)
			continue;
		call->awaits_device = true;
		site->polls_device |= gets_trap;
		if (may_free && !site->calls && !site->has_short_calls && !call->is_handler) {
			site->awaits_device = site->polls_device = true;
			pass_over(waits, call);
		}
	}
}

/* At a stop that only the length of a masked run has brought about. */
static void take_long_run(struct cyc_waits *waits, const struct cyc_stop *stop,
			  const struct cyc_open_call *top)
{
	/* A loop in the caller of the timed function is not the call's. */
	const bool is_outermost = top->site->function && cyc_function_holds(top->site->function, stop->pc);
	const struct cyc_loops loops = cyc_loops_around(waits->image, stop->pc, is_outermost ? 0 : stop->lr);
	const bool waits_here =
		loops.kind >= CYC_LOOP_POLLS && !(stop->special & (SPECIAL_PRIMASK | SPECIAL_FAULTMASK));

	if (loops.may_poll_device)
		learn_device(waits, waits_here);
	if (!is_pause_due(waits, stop))
		return;
	if (waits_here)
		learn_wait(waits, loops.head, false);
	else
		let_handlers_run(waits, stop, loops.kind == CYC_LOOP_UNKNOWN);
}

bool cyc_waits_was_freed_in_vain(struct cyc_waits *waits, const struct cyc_open_call *call)
{
	struct cyc_halt_site *site = &waits->plan->sites->items[call->id];

	if (!call->counts || site->calls || site->open > 1 || !site->awaits_device || !site->polls_device ||
	    call->elapsed.cycles >= pause_cycles(waits) / 2)
		return false;
	site->awaits_device = site->polls_device = false;
	site->has_short_calls = true;
	return true;
}

int cyc_waits_learn_poll(struct cyc_waits *waits, uint32_t pc, struct cyc_error *err)
{
	struct cyc_tracker *tracker = waits->plan->tracker;

	for (struct cyc_open_call *call = tracker->calls; call < tracker->calls + tracker->count; call++) {
		struct cyc_call_site *code = code_of(waits, call);
		bool spins = false;

		if (call->state != CYC_CALL_HELD || !cyc_places_hold(&code->polls, pc))
			continue;

		const int status = cyc_machine_spins(waits->plan->stops->target, waits->image, &spins, err);

		if (status)
			return status;
		cyc_places_remove(&code->polls, pc);
		if (spins)
			cyc_places_add(&code->spins, pc);
		else
			pass_over(waits, call);
	}
	return 0;
}

void cyc_waits_take(struct cyc_waits *waits, const struct cyc_stop *stop)
{
	struct cyc_tracker *tracker = waits->plan->tracker;
	struct cyc_open_call *top = cyc_tracker_top(tracker, CYC_CALL_HELD);

	waits->masked_cycles = stop->masked ? waits->masked_cycles + stop->span.cycles : 0;
	if (!stop->halted || stop->passed)
		return;
	if (stop->slept || cyc_places_hold(&waits->plan->sleeps, stop->pc) ||
	    (top && cyc_places_hold(&top->site->sleeps, stop->pc)))
		mark_asleep(tracker);
	if (!top)
		return;
	if (stop->icsr & ICSR_PENDSVSET)
		cyc_tracker_release(tracker, CYC_RELEASE_SWITCH, 0);
	if (stop->slept && stop->masked)
		learn_wait(waits, stop->pc - 2, true);
	else if (has_come_to_wait(tracker, stop->pc))
		cyc_tracker_release(tracker, CYC_RELEASE_WAIT, 0);
	else if (stop->wrote_system && stop->masked)
		take_system_write(waits, stop, top);
	else if (top->state == CYC_CALL_HELD && top->own.resumes && stop->masked &&
		 (stop->requested || is_pause_due(waits, stop)))
		take_long_run(waits, stop, top);
}

/* Adds those that are pending and enabled. */
static int read_irqs(struct cyc_target *target, uint32_t *irqs, struct cyc_error *err)
{
	const size_t words = target->core.architecture == CYC_ARMV6M ? 1 : CYC_WAITS_IRQ_WORDS;
	struct cyc_batch batch = { 0 };
	const uint32_t *pending = cyc_batch_read_block(&batch, NVIC_ISPR(0), words);
	const uint32_t *enabled = cyc_batch_read_block(&batch, NVIC_ISER(0), words);
	const int status = cyc_target_run(target, &batch, err);

	for (size_t i = 0; i < words && !status; i++)
		irqs[i] |= pending[i] & enabled[i];
	return status;
}

int cyc_waits_learn_piled_up(struct cyc_waits *waits, struct cyc_error *err)
{
	return read_irqs(waits->plan->stops->target, waits->piled_up, err);
}

bool cyc_waits_saw_pile_up(const struct cyc_waits *waits)
{
	for (size_t i = 0; i < CYC_WAITS_IRQ_WORDS; i++) {
		if (waits->piled_up[i])
			return true;
	}
	return false;
}

int cyc_waits_learn_answers(struct cyc_waits *waits, struct cyc_error *err)
{
	struct cyc_tracker *tracker = waits->plan->tracker;

	for (struct cyc_open_call *call = tracker->calls;
	     waits->may_free && call < tracker->calls + tracker->count; call++) {
		struct cyc_halt_site *site = &waits->plan->sites->items[call->id];
		uint32_t irqs[CYC_WAITS_IRQ_WORDS] = { 0 };

		if (site->calls || site->has_waited || !site->calibrated || call->is_handler ||
		    (call->release != CYC_RELEASE_WAIT && call->release != CYC_RELEASE_SWITCH))
			continue;
		site->has_waited = true;
		cyc_clock_sleep_until(cyc_clock_now() + ANSWER_NS);

		const int status = read_irqs(waits->plan->stops->target, irqs, err);

		if (status)
			return status;
		for (size_t i = 0; i < CYC_WAITS_IRQ_WORDS; i++)
			site->awaits_device |= (irqs[i] & ~waits->piled_up[i]) != 0;
		if (site->awaits_device)
			pass_over(waits, call);
	}
	return 0;
}
