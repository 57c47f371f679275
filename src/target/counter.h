/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_COUNTER_H
#define CYC_TARGET_COUNTER_H

/* The cycles between two readings of the core's counter: CYCCNT, or SysTick where there is none. */

#include "target/cycles.h"
#include "target/span.h"
#include "target/systick.h"

enum cyc_counter_kind {
	CYC_COUNTER_NONE,
	CYC_COUNTER_CYCCNT,
	CYC_COUNTER_SYSTICK,
};

struct cyc_counter {
	enum cyc_counter_kind kind;
	struct cyc_systick systick;
	struct cyc_cycles cycles; /* its total counts for SysTick too */
	bool was_tick_pending;
};

struct cyc_counter_reading {
	uint32_t value;
	struct cyc_moment moment;

	/* The rest is for SysTick, which may wrap several times between two stops. */
	bool halted;
	uint32_t reload;
	bool tick_pending;
	bool tick_taken;     /* the core has just entered SysTick's handler */
	bool saw_every_tick; /* it could not take the interrupt without stopping there */
	const uint32_t
		*path; /* values read while the core ran, with no gap between its resume and its halt */
	size_t path_length;
};

/* Fails, with the cause, if the core can have neither counter. */
int cyc_counter_choose(const struct cyc_target *target, enum cyc_counter_kind *kind, struct cyc_error *err);

uint32_t cyc_counter_address(const struct cyc_counter *counter);

/* Whether it can wrap more than once in a round trip. */
bool cyc_counter_wraps_often(const struct cyc_counter *counter);

/* The cycles from one value to another, with no full wrap between. */
uint64_t cyc_counter_distance(const struct cyc_counter *counter, uint32_t from, uint32_t to);

/* Fills span, but for its resumes, if the verdict is CYC_CYCLES_GOOD. clock_hz is a guess, or 0. */
enum cyc_cycles_verdict cyc_counter_advance(struct cyc_counter *counter,
					    const struct cyc_counter_reading *reading, uint64_t clock_hz,
					    struct cyc_span *span);

/* Nothing is known of the time since the last reading. */
static inline void cyc_counter_restart(struct cyc_counter *counter)
{
	counter->cycles.running = false;
}

#endif
