/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/cycles.h"

#include "base/clock.h"

/* Room for a guess that is low. */
#define CLOCK_MARGIN 1.5

enum cyc_cycles_verdict cyc_cycles_advance(struct cyc_cycles *cycles, uint32_t cyccnt,
					   struct cyc_moment moment, uint64_t clock_hz)
{
	const double fastest = clock_hz ? (double)clock_hz * CLOCK_MARGIN : CYC_FASTEST_CLOCK_HZ;
	const double most = fastest * cyc_seconds(moment.before_ns - cycles->last_ns);
	const uint32_t step = cyccnt - cycles->last;
	enum cyc_cycles_verdict verdict = CYC_CYCLES_GOOD;

	if (!cycles->running)
		verdict = CYC_CYCLES_FIRST;
	else if (cyccnt < cycles->last && step > most)
		verdict = CYC_CYCLES_JUMPED;
	else if (most > (double)step + UINT32_MAX)
		verdict = CYC_CYCLES_STALLED;
	else
		cycles->total += step;
	cycles->running = true;
	cycles->last = cyccnt;
	cycles->last_ns = moment.after_ns;
	return verdict;
}
