/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_JLINK_JLINK_H
#define CYC_PROBE_JLINK_JLINK_H

#include "probe/discovery.h"

int cyc_jlink_open(const struct cyc_probe *probe, const struct cyc_probe_options *options,
		   struct cyc_link **link, struct cyc_error *err);

/* Throws away the answers that a killed program left in the probe. It also names the cause when the probe
 * cannot be had, which libjaylink does not. */
int cyc_jlink_drain(const struct cyc_probe *probe, struct cyc_error *err);

#endif
