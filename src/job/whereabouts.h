/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_JOB_WHEREABOUTS_H
#define CYC_JOB_WHEREABOUTS_H

#include "job/ops.h"
#include "target/stops/stops.h"

/* For a job whose calls have stopped coming: a note that says where the core is. It names the function, or
 * the fault and its cause. stops is NULL for a job that must not halt; else the core is halted once more if
 * that can show the line that faulted, or if it cannot be sampled. Failures are passed over. */
void cyc_job_say_whereabouts(struct cyc_job *job, struct cyc_stops *stops);

#endif
