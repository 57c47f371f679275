/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "firmware/systick_clock.h"

#include "base/clock.h"
#include "target/systick.h"

#include <math.h>

#define LONGEST_NS (300 * CYC_NS_PER_MS)
#define HOPELESS_NS (40 * CYC_NS_PER_MS)
#define GOOD_ERROR 0.005
#define USABLE_ERROR 0.05
/* Above any core that lacks CYCCNT. */
#define FASTEST_HZ 400e6
/* No SWD transfer has fewer clocks. */
#define TRANSFER_BITS 44
#define CLOSE_READS 3
/* On a slower wire, a tick could fit between them. */
#define QUICK_WIRE_HZ 1000000

static uint32_t ticks_between(uint32_t period, uint32_t from, uint32_t to)
{
	return (from % period + period - to % period) % period;
}

/* The shortest and the longest time that can lie between two moments. */
static double shortest(struct cyc_moment from, struct cyc_moment to)
{
	return to.after_ns > from.before_ns ? cyc_seconds(to.after_ns - from.before_ns) : 0;
}

static double longest(struct cyc_moment from, struct cyc_moment to)
{
	return cyc_seconds(to.before_ns - from.after_ns);
}

void cyc_tick_rate_add(struct cyc_tick_rate *rate, uint32_t value, struct cyc_moment moment)
{
	if (!rate->has_begun) {
		rate->has_begun = true;
		rate->first = rate->last = moment;
		rate->value = value;
		return;
	}

	const uint32_t seen = ticks_between(rate->period, rate->value, value);
	const double fewest = ceil((rate->least_hz * shortest(rate->last, moment) - 1 - seen) / rate->period);
	const double most = floor((rate->most_hz * longest(rate->last, moment) + 1 - seen) / rate->period);

	rate->is_uneven |= most < fmax(fewest, 0);
	if (most > fmax(fewest, 0) && !rate->ticks) {
		/* Nothing has been learnt yet, so a quicker pair of readings may do better. */
		rate->first = rate->last = moment;
		rate->value = value;
	}
	if (rate->is_uneven || most > fmax(fewest, 0))
		return;
	rate->ticks += seen + (uint64_t)most * rate->period;
	rate->value = value;
	rate->last = moment;
	rate->least_hz = fmax(rate->least_hz, ((double)rate->ticks - 1) / longest(rate->first, moment));
	if (shortest(rate->first, moment) > 0)
		rate->most_hz =
			fmin(rate->most_hz, ((double)rate->ticks + 1) / shortest(rate->first, moment));
}

static double error_of(const struct cyc_tick_rate *rate)
{
	return (rate->most_hz - rate->least_hz) / (rate->most_hz + rate->least_hz);
}

/* Reads in one packet follow each other closely, and no faster than the wire allows. */
static int bound_by_wire(struct cyc_target *target, struct cyc_tick_rate *rate, struct cyc_error *err)
{
	const struct cyc_link_info *link = &target->link->info;
	struct cyc_batch batch = { 0 };
	const uint32_t *values = cyc_batch_read_repeated(&batch, SYST_CVR, CLOSE_READS);
	const int status = cyc_target_run(target, &batch, err);
	const uint32_t ticks = ticks_between(rate->period, values[0], values[CLOSE_READS - 1]);

	/* Twice that, for a probe whose clock is faster than it says. */
	if (!status && !link->is_indirect && link->speed_hz >= QUICK_WIRE_HZ && ticks < rate->period / 2)
		rate->most_hz = fmin(rate->most_hz, 2.0 * (ticks + 1) * link->speed_hz /
							    (TRANSFER_BITS * (CLOSE_READS - 1)));
	return status;
}

static int read_once(struct cyc_target *target, const struct cyc_systick *systick, struct cyc_tick_rate *rate,
		     struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };
	const uint32_t *words = cyc_batch_read_block(&batch, SYST_RVR, 2);
	const uint32_t *scr = cyc_batch_read(&batch, SCR);
	const uint32_t *dhcsr = cyc_target_queue_status(&batch);
	const uint64_t resets = target->resets;
	const uint64_t sent_ns = cyc_clock_now();
	const int status = cyc_link_run(target->link, &batch, err);

	if (status)
		return status;
	cyc_tick_rate_add(rate, words[1], (struct cyc_moment){ sent_ns, cyc_clock_now() });
	cyc_target_take_status(target, *dhcsr);
	/* Firmware that sleeps until its tick shows that SysTick runs in sleep. */
	rate->is_uneven |= words[0] + 1 != rate->period || *scr & SCR_SLEEPDEEP || target->resets != resets ||
			   target->state.halted ||
			   (target->state.asleep && !systick->interrupts && !target->core.chip);
	return 0;
}

static int read_rate(struct cyc_target *target, const struct cyc_systick *systick,
		     struct cyc_clock_event *clock, struct cyc_error *err)
{
	struct cyc_tick_rate rate = { .period = systick->period, .most_hz = FASTEST_HZ };
	const uint64_t start_ns = cyc_clock_now();
	int status = bound_by_wire(target, &rate, err);

	while (!status && !rate.is_uneven && error_of(&rate) > GOOD_ERROR &&
	       cyc_clock_now() - start_ns < (rate.ticks ? LONGEST_NS : HOPELESS_NS))
		status = read_once(target, systick, &rate, err);
	if (!status && !rate.is_uneven && error_of(&rate) <= USABLE_ERROR)
		*clock = (struct cyc_clock_event){
			.hz = (uint64_t)llround((rate.least_hz + rate.most_hz) / 2 * systick->scale),
			.error = error_of(&rate),
			.source = CYC_CLOCK_MEASURED,
		};
	return status;
}

int cyc_systick_clock_measure(struct cyc_target *target, struct cyc_clock_event *clock, struct cyc_error *err)
{
	const uint32_t mark = cyc_target_mark(target);
	struct cyc_systick systick = { 0 };
	int status = cyc_systick_examine(target, &systick, false, err);

	if (!status && systick.period)
		status = read_rate(target, &systick, clock, err);
	if (status && status != CYC_UNSUPPORTED && !cyc_link_may_recover(status))
		return status;
	return cyc_target_restore(target, mark, err);
}
