/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_SWO_TRACE_H
#define CYC_MEASURE_CALLS_SWO_TRACE_H

#include "job/job.h"

/* Fails with the cause unless the core can send a packet when the PC matches. */
int cyc_trace_check_core(const struct cyc_target *target, struct cyc_error *err);

/* Whether the core and every site of the request are fit for it. */
bool cyc_trace_suits(const struct cyc_request *request, const struct cyc_target *target,
		     struct cyc_image *image);

#endif
