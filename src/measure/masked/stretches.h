/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_MASKED_STRETCHES_H
#define CYC_MEASURE_MASKED_STRETCHES_H

/* Follows the stretches in which the firmware holds interrupts off. One begins behind an instruction that
 * masks more interrupts than were masked, and ends behind the one that masks no more than that again. So a
 * stretch of PRIMASK can lie inside one of BASEPRI. */

#include "base/map.h"
#include "image/code/masks.h"
#include "result/event.h"
#include "target/stops/stops.h"

#define CYC_MAX_NESTED_STRETCHES 8
#define CYC_MAX_STRETCH_STOPS 3000

struct cyc_stretch {
	uint32_t raised_at;
	uint32_t returns_to; /* by lr, at that instruction */
	uint32_t place;      /* the same, or within the call of a helper that returned with the mask raised */
	uint32_t sp;         /* at the place */
	uint32_t level_before;
	uint64_t at_ns;
	struct cyc_span span; /* without sleep */
	bool interrupted;
	bool slept;
	enum cyc_drop_cause cause; /* CYC_DROP_CAUSE_COUNT if it was followed to its end */
};

/* Set the first four, and zero the rest. Release waiters at the end. */
struct cyc_stretches {
	struct cyc_stops *stops;
	const struct cyc_masks *masks;
	void (*finish)(void *context, const struct cyc_stretch *stretch);
	void *context;

	struct cyc_stretch open[CYC_MAX_NESTED_STRETCHES]; /* outermost first */
	size_t count;
	uint32_t stop_count; /* in the outermost */
	uint32_t held_runs;
	struct cyc_map waiters; /* the places that may wait for an interrupt above BASEPRI */
	uint32_t wakes_at;      /* while the core may sleep, else 0 */
	struct cyc_stop known;  /* the last stop at which the core was halted */
};

/* Moves the core once: on through the open stretches, or, if there is none, over the instruction at which it
 * is halted. */
int cyc_stretches_advance(struct cyc_stretches *stretches, struct cyc_error *err);

void cyc_stretches_drop(struct cyc_stretches *stretches, enum cyc_drop_cause cause);

#endif
