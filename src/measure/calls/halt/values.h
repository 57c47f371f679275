/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_HALT_VALUES_H
#define CYC_MEASURE_CALLS_HALT_VALUES_H

/* A call's arguments, and the expressions that are recorded with it. */

#include "image/data/variable.h"
#include "job/ops.h"
#include "measure/calls/halt/site.h"
#include "measure/calls/tracker.h"

/* What the request's expressions mean where they name no parameter. */
struct cyc_recorded_globals {
	bool exists[CYC_MAX_RECORDED];
	struct cyc_variable variables[CYC_MAX_RECORDED];
};

/* Fails for an expression that has a value at none of the sites. */
int cyc_call_values_prepare(struct cyc_job *job, struct cyc_halt_sites *sites,
			    struct cyc_recorded_globals *globals, struct cyc_error *err);

/* The core is halted at the call's start. It fails only if the link does. */
int cyc_call_values_read(struct cyc_job *job, const struct cyc_recorded_globals *globals,
			 struct cyc_open_call *call, struct cyc_error *err);

/* What a call's event points to. */
struct cyc_call_texts {
	struct cyc_parameters parameters;
	struct cyc_label spare[CYC_MAX_PARAMETERS + CYC_MAX_RECORDED];
	struct cyc_named_value named[CYC_MAX_PARAMETERS + CYC_MAX_RECORDED];
};

/* Gives the event the slowest call's parameters and recorded values. Unless they were read, the parameters
 * come from r0 to r3. */
void cyc_call_values_name(struct cyc_job *job, const struct cyc_open_call *call, struct cyc_call_texts *texts,
			  struct cyc_call_details *details);

#endif
