/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_CYCLES_H
#define CYC_TARGET_CYCLES_H

#include <stdbool.h>
#include <stdint.h>

/* Above any Cortex-M. */
#define CYC_FASTEST_CLOCK_HZ 1.5e9

/* When something happened on the target: between two times on the host's clock. */
struct cyc_moment {
	uint64_t after_ns;
	uint64_t before_ns;
};

/* Extends CYCCNT to 64 bits. Zero-initialise it; clear `running` to start a new segment. */
struct cyc_cycles {
	uint64_t total; /* over all segments */
	bool running;
	uint32_t last;
	uint64_t last_ns;
};

/* For all but the first, total has not moved and a new segment has begun. */
enum cyc_cycles_verdict {
	CYC_CYCLES_GOOD,
	CYC_CYCLES_FIRST,
	CYC_CYCLES_JUMPED,  /* it fell, in too short a time for a wrap: someone wrote it */
	CYC_CYCLES_STALLED, /* so long passed that it may have wrapped twice */
};

/* clock_hz is the best guess of the core clock, or 0. */
enum cyc_cycles_verdict cyc_cycles_advance(struct cyc_cycles *cycles, uint32_t cyccnt,
					   struct cyc_moment moment, uint64_t clock_hz);

#endif
