/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_HALT_ENTRY_H
#define CYC_MEASURE_CALLS_HALT_ENTRY_H

#include "measure/calls/tracker.h"
#include "target/target.h"

/* Fills in where and how a call that starts at this stop will end. *is_known is false if that cannot be told.
 * call has its site, its start and whether it is late. For a plain call it touches no target. */
int cyc_entry_find_end(struct cyc_target *target, struct cyc_image *image, const struct cyc_stop *stop,
		       struct cyc_open_call *call, bool *is_known, struct cyc_error *err);

/* Fills in the backtrace of a call that has just ended. It stays empty if the stack cannot be read. */
void cyc_entry_trace_back(struct cyc_target *target, struct cyc_image *image, struct cyc_open_call *call);

#endif
