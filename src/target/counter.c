/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/counter.h"

#include "base/clock.h"

/* Above any core that lacks CYCCNT; and room for a guess of the clock that is low. */
#define FASTEST_BASELINE_HZ 400e6
#define CLOCK_MARGIN 1.1

int cyc_counter_choose(const struct cyc_target *target, enum cyc_counter_kind *kind, struct cyc_error *err)
{
	*kind = target->core.counter == CYC_COUNTER_ABSENT ? CYC_COUNTER_SYSTICK : CYC_COUNTER_CYCCNT;
	return *kind == CYC_COUNTER_CYCCNT ? cyc_target_need_counter(target, err) : 0;
}

uint32_t cyc_counter_address(const struct cyc_counter *counter)
{
	return counter->kind == CYC_COUNTER_SYSTICK  ? SYST_CVR
	       : counter->kind == CYC_COUNTER_CYCCNT ? DWT_CYCCNT
						     : CPUID;
}

bool cyc_counter_wraps_often(const struct cyc_counter *counter)
{
	return counter->kind == CYC_COUNTER_SYSTICK && counter->systick.period <= SYST_MAX;
}

static uint32_t ticks_between(const struct cyc_systick *systick, uint32_t from, uint32_t to)
{
	return systick->period
		       ? (from % systick->period + systick->period - to % systick->period) % systick->period
		       : 0;
}

uint64_t cyc_counter_distance(const struct cyc_counter *counter, uint32_t from, uint32_t to)
{
	if (counter->kind == CYC_COUNTER_SYSTICK)
		return (uint64_t)ticks_between(&counter->systick, from, to) * counter->systick.scale;
	return to - from;
}

static struct cyc_span follow_systick(const struct cyc_counter *counter,
				      const struct cyc_counter_reading *reading, uint64_t clock_hz)
{
	const struct cyc_systick *systick = &counter->systick;
	const uint64_t wrap = (uint64_t)systick->period * systick->scale;
	const bool has_ticked = !counter->was_tick_pending && (reading->tick_pending || reading->tick_taken);
	uint32_t value = counter->cycles.last;
	uint64_t ticks = 0;

	for (size_t i = 0; i < reading->path_length; value = reading->path[i++])
		ticks += ticks_between(systick, value, reading->path[i]);
	ticks += ticks_between(systick, value, reading->value);
	/* It requests its interrupt on reaching 0. */
	if (has_ticked && ticks < (counter->cycles.last ? counter->cycles.last : systick->period))
		ticks += systick->period;

	struct cyc_span span = { .cycles = ticks * systick->scale,
				 .less = systick->scale - 1,
				 .more = systick->scale - 1 };
	const double fastest = clock_hz ? (double)clock_hz * CLOCK_MARGIN : FASTEST_BASELINE_HZ;
	const uint64_t most =
		(uint64_t)(fastest * cyc_seconds(reading->moment.before_ns - counter->cycles.last_ns));
	const bool is_certain = reading->path || (systick->interrupts && reading->saw_every_tick);

	if (!is_certain && most > span.cycles)
		span.more += (most - span.cycles) / wrap * wrap;
	return span;
}

enum cyc_cycles_verdict cyc_counter_advance(struct cyc_counter *counter,
					    const struct cyc_counter_reading *reading, uint64_t clock_hz,
					    struct cyc_span *span)
{
	struct cyc_cycles *cycles = &counter->cycles;
	const uint64_t before = cycles->total;
	enum cyc_cycles_verdict verdict = CYC_CYCLES_GOOD;

	*span = (struct cyc_span){ 0 };
	if (counter->kind == CYC_COUNTER_CYCCNT) {
		verdict = cyc_cycles_advance(cycles, reading->value, reading->moment, clock_hz);
		span->cycles = cycles->total - before;
		return verdict;
	}
	/* On a core that runs, the value and the pending bit are from two moments, and may not fit together.
	 */
	if (counter->kind == CYC_COUNTER_NONE || (!reading->halted && counter->systick.interrupts))
		return verdict;
	if (!counter->systick.period || reading->reload + 1 != counter->systick.period)
		verdict = CYC_CYCLES_JUMPED;
	else if (!cycles->running)
		verdict = CYC_CYCLES_FIRST;
	else
		*span = follow_systick(counter, reading, clock_hz);
	*cycles = (struct cyc_cycles){ .total = before + span->cycles,
				       .running = true,
				       .last = reading->value,
				       .last_ns = reading->moment.after_ns };
	counter->was_tick_pending = reading->tick_pending;
	return verdict;
}
