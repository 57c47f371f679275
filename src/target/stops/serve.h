/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_STOPS_SERVE_H
#define CYC_TARGET_STOPS_SERVE_H

/* Semihosting inside the stop loop. Private to this folder. */

#include "target/stops/stops.h"

/* If the core has halted on a semihosting call, has it answered, and moves stop past it. */
int cyc_serve_semihosting(struct cyc_stops *stops, struct cyc_stop *stop, bool *served,
			  struct cyc_error *err);

#endif
