/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_ADI_VENDORS_H
#define CYC_PROBE_ADI_VENDORS_H

#include "probe/adi/adi.h"

/* Chips whose core's access port depends on another port. On all other chips these do nothing. */

/* Keeps the port there in the chip's sleep modes, and ends that. */
void cyc_adi_keep_awake(struct cyc_adi *adi);
void cyc_adi_let_sleep(struct cyc_adi *adi);

/* When no core answers on an ADIv5 chip: fails with the cause, if the port may open without an erase. */
int cyc_adi_explain_closed_port(struct cyc_adi *adi, struct cyc_error *err);

#endif
