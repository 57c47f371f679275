/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_POLL_POLL_H
#define CYC_MEASURE_CALLS_POLL_POLL_H

#include "target/comparators.h"

/* Fails with CYC_UNSUPPORTED unless a comparator's MATCHED flag follows the PC of the running core, as far as
 * its PC samples can show. *purpose is the setting that does so without a halt. It needs a survey of the
 * comparators first, and leaves them as they were. */
int cyc_poll_prove(struct cyc_target *target, enum cyc_watch_purpose *purpose, struct cyc_error *err);

#endif
