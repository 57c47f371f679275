/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_SYSTICK_H
#define CYC_TARGET_SYSTICK_H

/* SysTick as a cycle counter, for a core without CYCCNT. It counts down, wraps at its reload value, and
 * stands still in a halt. One that the firmware uses is only read. One that is off is borrowed. */

#include "target/target.h"

struct cyc_systick {
	uint32_t period; /* in ticks; 0 while it is off */
	uint32_t scale;  /* cycles a tick */
	bool interrupts;
	bool is_borrowed;
	bool is_firmwares; /* the firmware has written it since the last reset, so it is never borrowed */
};

/* Finds out how it is set up, and borrows it if it is off. is_guarded says that a watchpoint will report the
 * firmware's writes to it. */
int cyc_systick_examine(struct cyc_target *target, struct cyc_systick *systick, bool is_guarded,
			struct cyc_error *err);

/* The firmware has written it. A borrowed one is the firmware's from now on. */
int cyc_systick_yield(struct cyc_target *target, struct cyc_systick *systick, struct cyc_error *err);

#endif
