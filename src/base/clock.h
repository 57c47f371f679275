/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_BASE_CLOCK_H
#define CYC_BASE_CLOCK_H

#include <stdint.h>

#define CYC_NS_PER_US UINT64_C(1000)
#define CYC_NS_PER_MS UINT64_C(1000000)
#define CYC_NS_PER_S UINT64_C(1000000000)

/* The host's monotonic clock, in nanoseconds. */
uint64_t cyc_clock_now(void);

/* Nanoseconds since 1970. */
uint64_t cyc_clock_wall(void);

/* Sleeps until cyc_clock_now() reaches the deadline; a signal ends it early. */
void cyc_clock_sleep_until(uint64_t deadline_ns);

static inline double cyc_seconds(uint64_t ns)
{
	return (double)ns / (double)CYC_NS_PER_S;
}

#endif
