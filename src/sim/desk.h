/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_DESK_H
#define CYC_SIM_DESK_H

#include "sim/device.h"

/* The host's view of the probes: umockdev's sysfs and udev, in a temporary folder. Any thread may use it. */
struct sim_desk;

/* umockdev sends hotplug events only from a process that has its library preloaded. If this one lacks it,
 * the program is started again; the call returns once the library is there. */
int sim_desk_preload(char **argv, struct cyc_error *err);

/* Also sets the environment in which COMMAND finds the probes. */
int sim_desk_new(struct sim_desk **result, struct cyc_error *err);
void sim_desk_free(struct sim_desk *desk);
const char *sim_desk_folder(const struct sim_desk *desk);

int sim_desk_plug(struct sim_desk *desk, unsigned board, unsigned address, const struct sim_device *device,
		  struct cyc_error *err);
void sim_desk_unplug(struct sim_desk *desk, unsigned board);

#endif
