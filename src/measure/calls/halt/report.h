/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_HALT_REPORT_H
#define CYC_MEASURE_CALLS_HALT_REPORT_H

#include "measure/calls/halt/halt.h"

/* Says what a user should know of a site's figures, and why there are too few of them. */
void cyc_halt_report_site(const struct cyc_halt *halt, uint32_t id, bool timed_out);

/* The same for what holds for all sites. */
void cyc_halt_report_run(const struct cyc_halt *halt);

#endif
