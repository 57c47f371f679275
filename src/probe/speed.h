/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_SPEED_H
#define CYC_PROBE_SPEED_H

#include "probe/link.h"

/* Finding the SWD clock that a probe and its wires can take, by a test that only reads CPUID. No batch may be
 * in flight, and the link must have set_speed. */

struct cyc_speed_limit {
	uint32_t hz; /* the highest clock that passes; 0 if not even the present one does */
	double gain; /* the reads a second at that clock, against those at the present one */
};

/* Leaves the clock as it was. */
int cyc_speed_find_limit(struct cyc_link *link, struct cyc_speed_limit *limit, struct cyc_error *err);

/* Sets the highest clock that passes, and info.speed_is_auto. */
int cyc_speed_choose(struct cyc_link *link, struct cyc_error *err);

/* After a batch has failed with status: lowers a clock that cyccnt chose, if that may help. True if it did,
 * and the link then works. */
bool cyc_speed_step_down(struct cyc_link *link, int status);

#endif
