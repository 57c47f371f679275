/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_DAEMON_FLEET_H
#define CYC_DAEMON_FLEET_H

#include "daemon/board.h"

/* The daemon's boards. One thread changes the fleet; any may look into it. */
struct cyc_fleet;

/* Makes the folder, and locks it against another daemon. */
int cyc_fleet_new(const char *data_dir, struct cyc_fleet **fleet, struct cyc_error *err);
void cyc_fleet_free(struct cyc_fleet *fleet);

/* Takes config's boards, its retention and who has access. A board whose settings are the same is not
 * disturbed.
 */
int cyc_fleet_apply(struct cyc_fleet *fleet, struct cyc_config *config, struct cyc_error *err);

/* Ends every job and lease, and frees every probe. */
void cyc_fleet_stop(struct cyc_fleet *fleet);

void cyc_fleet_set_reload_failed(struct cyc_fleet *fleet, bool failed);
bool cyc_fleet_reload_failed(struct cyc_fleet *fleet);

/* The caller unrefs board. An empty name means the only board. */
int cyc_fleet_find(struct cyc_fleet *fleet, const char *name, struct cyc_board **board,
		   struct cyc_error *err);

/* free() figures. */
int cyc_fleet_figures(struct cyc_fleet *fleet, struct cyc_figures **figures, size_t *count,
		      struct cyc_error *err);

void cyc_fleet_set_access(struct cyc_fleet *fleet, const struct cyc_admission *access);
struct cyc_admission cyc_fleet_access(struct cyc_fleet *fleet);

#endif
