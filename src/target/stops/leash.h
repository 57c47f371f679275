/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_STOPS_LEASH_H
#define CYC_TARGET_STOPS_LEASH_H

/* Keeps a core from running far with interrupts held off. Since it was last looked at, a watchdog may have
 * reset it, and some chips clear their breakpoints then. So the batch that resumes it sets them again, with a
 * spare one on the reset handler. Private to this folder. */

#include "target/stops/stops.h"

/* Before the breakpoints of any move are queued. */
int cyc_leash_prepare(struct cyc_stops *stops, bool masked, struct cyc_error *err);

/* Between the breakpoints and a masked resume. Returns what cyc_leash_take() needs. */
const uint32_t *cyc_leash_queue(struct cyc_stops *stops, struct cyc_batch *batch);
void cyc_leash_take(struct cyc_stops *stops, const uint32_t *queued);

#endif
