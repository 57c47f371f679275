/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_DAEMON_LOG_H
#define CYC_DAEMON_LOG_H

#include "base/error.h"

/* One line on standard error, whole, from any thread. board may be NULL. */
void cyc_log(const char *board, const char *format, ...) CYC_PRINTF(2, 3);

/* Tells systemd, if it listens; state is as for sd_notify(3). */
void cyc_notify(const char *state);

#endif
