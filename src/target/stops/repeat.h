/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_STOPS_REPEAT_H
#define CYC_TARGET_STOPS_REPEAT_H

/* Calls that keep coming from one place are timed without asking the host where each returns to. Guards make
 * the core stay at the first stop that is not the expected one, so no call is passed over, and the job goes
 * on from there one move at a time. Interrupts are held off in each call, and let in between them. */

#include "target/stops/stops.h"

struct cyc_repeat {
	/* The core is halted at the entry of the first call. The others must have its lr and sp. */
	uint32_t end;
	bool has_one_caller; /* so a probe that cannot wait checks lr only afterwards */
	uint64_t calls;      /* at most */
	uint64_t deadline_ns;

	/* The outcome. */
	uint64_t calls_started;
	uint64_t calls_lost; /* in a failure; besides the one that the caller knows of */
	bool broken;         /* by a call that was different */
};

bool cyc_stops_can_repeat(const struct cyc_stops *stops);

/* Reports every stop, as a move does. */
int cyc_stops_repeat(struct cyc_stops *stops, struct cyc_repeat *repeat, struct cyc_error *err);

#endif
