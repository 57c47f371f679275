/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/clock.h"

#include <time.h>

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * CYC_NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t cyc_clock_now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

uint64_t cyc_clock_wall(void)
{
	return read_clock(CLOCK_REALTIME);
}

void cyc_clock_sleep_until(uint64_t deadline_ns)
{
	const struct timespec deadline = {
		.tv_sec = (time_t)(deadline_ns / CYC_NS_PER_S),
		.tv_nsec = (long)(deadline_ns % CYC_NS_PER_S),
	};

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
}
