/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_BASE_REPLACE_H
#define CYC_BASE_REPLACE_H

#include "base/error.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* A new file that takes its name only once it is whole, so that a failure leaves the old one. It gets the
 * old one's owner and permissions. Until then it is PATH.NUMBER.part, and Ctrl-C and SIGTERM wait. Such a
 * file that a killed writer left is removed by the next. */
struct cyc_replacement {
	int fd;
	char *path;      /* behind any symbolic link; NULL while there is no replacement */
	char *temporary; /* NULL once it has its name */
	sigset_t signals;
};

/* mode is for a file that is new. CYC_BUSY if another writer holds the file at path. After a success, call
 * cyc_replacement_release(). */
int cyc_replacement_begin(const char *path, mode_t mode, struct cyc_replacement *file, struct cyc_error *err);

/* Gives it its name. With hold, no other replacement of it begins until it is released. */
int cyc_replacement_commit(struct cyc_replacement *file, bool hold, struct cyc_error *err);

/* False if it has since been removed or replaced. */
bool cyc_replacement_is_in_place(const struct cyc_replacement *file);

/* Removes it, unless it has its name. Accepts one that is all zero. */
void cyc_replacement_release(struct cyc_replacement *file);

#endif
