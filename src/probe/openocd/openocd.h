/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_OPENOCD_OPENOCD_H
#define CYC_PROBE_OPENOCD_OPENOCD_H

#include "probe/discovery.h"

/* Joins the OpenOCD at options->id, or starts a private one with options->openocd_configs. */
int cyc_openocd_open(const struct cyc_probe_options *options, struct cyc_link **link, struct cyc_error *err);

#endif
