/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_HALT_PLAN_H
#define CYC_MEASURE_CALLS_HALT_PLAN_H

/* The halt method's next move: where the core must stop, and whether interrupts are held off on the way. */

#include "measure/calls/halt/site.h"
#include "measure/calls/tracker.h"
#include "target/stops/stops.h"

/* Set the first four, and zero the rest. */
struct cyc_plan {
	struct cyc_halt_sites *sites;
	struct cyc_tracker *tracker;
	const struct cyc_stops *stops;
	struct cyc_places sleeps; /* all in the image */

	/* When comparators are short, sites take turns. */
	size_t turn;
	uint64_t turn_ns;
	bool sites_wait;
};

/* Whether the comparators can follow the open calls and this one too. */
bool cyc_plan_admits(const struct cyc_plan *plan, const struct cyc_open_call *call);

/* Whether the held calls can be paused where the core is. */
bool cyc_plan_can_pause(const struct cyc_plan *plan);

/* Notes in the sites and the calls what the move will not be able to see. Without wants_starts, it opens no
 * call. */
struct cyc_move cyc_plan_move(struct cyc_plan *plan, bool wants_starts);

#endif
