/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_STOPS_ROUND_TRIP_H
#define CYC_TARGET_STOPS_ROUND_TRIP_H

/* One move as one batch: set the traps, move the core, and look at it. Private to this folder. */

#include "target/stops/readout.h"
#include "target/stops/stops.h"

struct cyc_round_trip {
	struct cyc_batch batch;
	struct cyc_readout readout;
	struct cyc_moment moment;
	const uint32_t *path; /* see cyc_counter_reading */
	size_t path_length;
	size_t resumed_at; /* the accesses up to a resume that may be skipped */
};

/* Fills in where the core is, stops->next, and stops->passed if the core went past a stop. */
int cyc_round_trip_run(struct cyc_round_trip *round_trip, struct cyc_stops *stops,
		       const struct cyc_move *move, struct cyc_stop *stop, struct cyc_error *err);

#endif
