/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_RIG_H
#define CYC_SIM_RIG_H

#include "sim/probe/device.h"

/* The host's view of the probes: umockdev's sysfs and udev, in a temporary folder. Any thread may use it. */
struct sim_rig;

/* umockdev sends hotplug events only from a process that has its library preloaded. If this one lacks it,
 * the program is started again; the call returns once the library is there. */
int sim_rig_preload(char **argv, struct cyc_error *err);

/* Also sets the environment in which COMMAND finds the probes. */
int sim_rig_new(struct sim_rig **result, struct cyc_error *err);
void sim_rig_free(struct sim_rig *rig);
const char *sim_rig_folder(const struct sim_rig *rig);

int sim_rig_plug(struct sim_rig *rig, unsigned board, unsigned address, const struct sim_device *device,
		 struct cyc_error *err);
void sim_rig_unplug(struct sim_rig *rig, unsigned board);

#endif
