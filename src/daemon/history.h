/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_DAEMON_HISTORY_H
#define CYC_DAEMON_HISTORY_H

#include "result/recorder.h"

/* The writing end of one board's store. It never fails: what stands in its way is kept in trouble, and it
 * keeps trying. Start with { .path = path }, which must outlive it. */
struct cyc_history {
	const char *path;
	struct cyc_store *store;
	struct cyc_recorder *recorder;
	struct cyc_error trouble;
	uint64_t retry_ns;
	uint64_t thin_ns;

	bool in_run;
	struct cyc_image *image;
	uint64_t start_ns;      /* of the recorder, on the host's clock */
	uint64_t start_wall_ns; /* the same moment, since 1970 */
	/* What each new recorder must be told first. */
	struct cyc_result *declared;
};

/* A run has one image, which may be NULL. */
void cyc_history_begin(struct cyc_history *history, struct cyc_image *image);
void cyc_history_end(struct cyc_history *history);

/* The event's at_ns is on the host's clock. */
void cyc_history_add(struct cyc_history *history, const struct cyc_event *event);

/* Call it often: it tries again what failed, and thins in short steps. */
void cyc_history_tend(struct cyc_history *history, uint64_t retention_ns);

/* Why nothing is being stored, or NULL. */
const char *cyc_history_trouble(const struct cyc_history *history);

void cyc_history_release(struct cyc_history *history);

#endif
