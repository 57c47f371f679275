/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_FIGURE_H
#define CYC_MEASURE_CALLS_FIGURE_H

/* A call that has returned, as a figure with bounds. It touches no target. */

#include "measure/calls/tracker.h"
#include "target/stops/overhead.h"

struct cyc_returned_call {
	struct cyc_open_call call;
	uint64_t end_ns;
	bool switch_is_pending; /* PendSV, at its end */
};

struct cyc_figure_facts {
	const struct cyc_overhead *overhead;
	uint64_t clock_hz;  /* 0 if unknown */
	bool counts_sleep;  /* the counter runs while the core sleeps */
	bool counts_secure; /* and in Secure code */
};

/* Whether it ended so soon after a pause, in a loop that cannot be analysed, that it was probably waiting. */
bool cyc_figure_suspects_wait(const struct cyc_open_call *call);

/* Whether the counter may have stood still for a part of it. */
bool cyc_figure_has_gap(const struct cyc_open_call *call, const struct cyc_figure_facts *facts);

/* Whether a peripheral that it waits for went on while the core was stopped inside it. */
bool cyc_figure_was_hurried(const struct cyc_open_call *call);

/* cycles is 0 if the counter did not move. */
struct cyc_call cyc_figure_of(const struct cyc_returned_call *returned, const struct cyc_figure_facts *facts);

#endif
