/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_CLI_OUTPUT_RECORDING_H
#define CYC_CLI_OUTPUT_RECORDING_H

#include "result/recorder.h"

/* A file of `-o run.cyc`. It stays in memory until the first figure, so that a run that finds nothing spares
 * the old file. Set path and zero the rest. */
struct cyc_output_recording {
	const char *path;
	struct cyc_store *store;
	struct cyc_recorder *recorder;
	bool move_tried;
	bool on_disk;
	struct cyc_error trouble; /* the first failure to write, if its status is set */
};

/* For a result that is yet to be measured; the functions below get the same one. */
int cyc_output_recording_begin(struct cyc_output_recording *recording, const struct cyc_result *result,
			       struct cyc_error *err);

/* result already holds the event. A full disk is only trouble: the figures are safe in memory, and the end
 * tries again. */
int cyc_output_recording_add(struct cyc_output_recording *recording, const struct cyc_result *result,
			     const struct cyc_event *event, struct cyc_error *err);

/* Without a begin, it stores the whole result. */
int cyc_output_recording_finish(struct cyc_output_recording *recording, const struct cyc_result *result,
				struct cyc_error *err);
void cyc_output_recording_release(struct cyc_output_recording *recording);

#endif
