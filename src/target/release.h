/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_RELEASE_H
#define CYC_TARGET_RELEASE_H

#include "target/target.h"

/* Leaves the core running or halted, and halting debug on or off, as in original_dhcsr. */
int cyc_release_core(struct cyc_target *target, uint32_t original_dhcsr, struct cyc_error *err);

#endif
