/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_HALT_PREPARE_H
#define CYC_MEASURE_CALLS_HALT_PREPARE_H

/* What the halt method finds out before it first halts the core, and what it refuses. */

#include "job/ops.h"
#include "measure/calls/halt/site.h"
#include "target/stops/stops.h"

struct cyc_halt_findings {
	struct cyc_trap_needs needs;
	struct cyc_places sleeps; /* all in the image */
	uint32_t tick_handler;
	bool has_tick_handler;
	bool counts_secure; /* the counter runs in all code */
	bool saw_counter_jump;
};

/* Analyses the sites, and watches the running core for a moment if its clock is unknown. */
int cyc_halt_examine(struct cyc_job *job, struct cyc_halt_sites *sites, struct cyc_halt_findings *findings,
		     struct cyc_error *err);

/* Once the stop loop has taken its comparators: fails for a site that they cannot time. */
int cyc_halt_fit(struct cyc_job *job, struct cyc_halt_sites *sites, const struct cyc_halt_findings *findings,
		 const struct cyc_stops *stops, struct cyc_error *err);

#endif
