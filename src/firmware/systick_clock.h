/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_FIRMWARE_SYSTICK_CLOCK_H
#define CYC_FIRMWARE_SYSTICK_CLOCK_H

/* The core clock from SysTick, for a core without CYCCNT. SysTick may wrap between two readings, so each
 * reading counts only if the limits that are known so far leave one number of wraps. */

#include "result/event.h"
#include "target/cycles.h"
#include "target/target.h"

/* Set the first two, and zero the rest. */
struct cyc_tick_rate {
	uint32_t period;
	double most_hz, least_hz; /* of ticks */

	bool has_begun;
	bool is_uneven; /* no steady rate fits the readings */
	struct cyc_moment first, last;
	uint32_t value; /* at the last reading that counted */
	uint64_t ticks; /* from the first to that one */
};

void cyc_tick_rate_add(struct cyc_tick_rate *rate, uint32_t value, struct cyc_moment moment);

/* Reads for up to a third of a second, without halting. It borrows a SysTick that is off. *clock stays as it
 * is if the probe is too slow for the firmware's tick, or if sleep may stop SysTick. */
int cyc_systick_clock_measure(struct cyc_target *target, struct cyc_clock_event *clock,
			      struct cyc_error *err);

#endif
