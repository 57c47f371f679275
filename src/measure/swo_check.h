/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_SWO_CHECK_H
#define CYC_MEASURE_SWO_CHECK_H

/* Quick trials on an open SWO port, before a job relies on it. Each leaves the capture to be restarted. */

#include "target/swo.h"

enum cyc_stamps {
	CYC_STAMPS_UNPROVEN, /* the core was never awake for long enough, or the link is too slow */
	CYC_STAMPS_ONE_SHORT,
	CYC_STAMPS_WHOLE,
};

/* Adds up the timestamps between PC samples. Fails with CYC_UNSUPPORTED if they are not cycles. */
int cyc_swo_check_stamps(struct cyc_target *target, const struct cyc_swo_port *port, uint64_t core_hz,
			 enum cyc_stamps *stamps, struct cyc_error *err);

/* Whether the exception trace takes so little of the link that other packets will hardly notice it. */
int cyc_swo_check_exceptions(struct cyc_target *target, const struct cyc_swo_port *port, bool *are_light,
			     struct cyc_error *err);

#endif
