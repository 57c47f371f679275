/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_STOPS_STOP_H
#define CYC_TARGET_STOPS_STOP_H

/* What the stop loop says after each move of the core. It is plain data, so that tests can make it up. */

#include "target/registers.h"
#include "target/span.h"

#include <stdbool.h>
#include <stddef.h>

#define CYC_STOP_ARGUMENTS 4
#define CYC_STOP_MAX_LATE 8

/* Why the time since the last stop is unknown. */
enum cyc_stop_loss {
	CYC_LOSS_NONE,
	CYC_LOSS_RESET,   /* the chip reset, or lost its debug set-up */
	CYC_LOSS_COUNTER, /* the firmware wrote or stopped the counter */
	CYC_LOSS_STALL,   /* the host paused for so long that the counter may have wrapped twice */
	CYC_LOSS_LINK,
	CYC_LOSS_TRACK, /* the core ran without a breakpoint that it should have had */
};

struct cyc_stop {
	uint64_t at_ns; /* on the host's clock */

	/* Where the core is. If it still runs, none of this is valid. */
	bool halted;
	uint32_t pc, sp, lr, special, icsr;
	uint32_t word; /* the one at cyc_stops.word_address */

	/* Why it is there, if not for a breakpoint or a step. */
	bool requested; /* it was halted on request, and may have been asleep */
	bool stepped;
	bool wrote_system; /* it has just written to the System Control Space */
	bool at_reset_vector;
	bool passed; /* the core has been moved on already; lr and what is pending are unknown */
	uint32_t late[CYC_STOP_MAX_LATE]; /* addresses that a watchpoint caught, a few instructions ago */
	size_t late_count;

	/* What happened since the last stop. */
	enum cyc_stop_loss loss;
	struct cyc_span span;
	struct cyc_span aside; /* more time, in which another debugger ran the core with interrupts on */
	bool masked;           /* interrupts were held off */
	bool preempted;        /* and yet one was taken, at the last stop; see Cortex-M7 erratum 702596 */
	bool took_exception;   /* as far as the core can tell: 8 bits of DWT_EXCCNT, or SysTick */
	bool slept;            /* it was seen asleep */
	bool has_arguments;    /* r0 to r3 at the last stop */
	uint32_t arguments[CYC_STOP_ARGUMENTS];
};

static inline uint32_t cyc_stop_exception(const struct cyc_stop *stop)
{
	return ICSR_VECTACTIVE(stop->icsr);
}

/* At a function's first instruction: whether it was entered as a handler, with EXC_RETURN in lr. */
static inline bool cyc_stop_is_handler_entry(const struct cyc_stop *stop)
{
	return stop->lr >> 24 == 0xff && cyc_stop_exception(stop);
}

static inline bool cyc_stop_is_late_for(const struct cyc_stop *stop, uint32_t address)
{
	for (size_t i = 0; i < stop->late_count; i++) {
		if (stop->late[i] == address)
			return true;
	}
	return false;
}

/* Whether the firmware itself is holding interrupts off, or some of them. */
static inline bool cyc_stop_is_critical(const struct cyc_stop *stop)
{
	return stop->special & (SPECIAL_PRIMASK | SPECIAL_BASEPRI | SPECIAL_FAULTMASK);
}

/* Whether a handler is sure to run first, if the core is resumed with interrupts on. */
static inline bool cyc_stop_would_be_interrupted(const struct cyc_stop *stop)
{
	return stop->halted && ICSR_VECTPENDING(stop->icsr) && !cyc_stop_exception(stop) &&
	       !cyc_stop_is_critical(stop);
}

#endif
