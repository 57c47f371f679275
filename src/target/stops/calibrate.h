/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_STOPS_CALIBRATE_H
#define CYC_TARGET_STOPS_CALIBRATE_H

#include "target/stops/stops.h"

/* A stop's cost may vary only now and then, so the first calibration is long. Another place in memory may
 * cost more or less, which a short one shows. */
#define CYC_LONG_CALIBRATION 64
#define CYC_SHORT_CALIBRATION 8

/* For a core that is halted in reach of a breakpoint: resumes it onto one count times, and adds what that
 * costs to stops->overhead. It reports no stop, and none of this time is in a span. If a reset comes, it
 * gives up, and the next move reports that. */
int cyc_stops_calibrate(struct cyc_stops *stops, uint32_t count, struct cyc_error *err);

#endif
