/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_RESET_CHECK_H
#define CYC_TARGET_RESET_CHECK_H

#include "target/target.h"

/* CYC_UNSUPPORTED on a chip whose firmware would not start again after SYSRESETREQ. */
int cyc_target_check_reset(struct cyc_target *target, struct cyc_error *err);

#endif
