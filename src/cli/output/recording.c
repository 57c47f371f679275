/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/output/recording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int cyc_output_recording_begin(struct cyc_output_recording *recording, const struct cyc_result *result,
			       struct cyc_error *err)
{
	const int status = cyc_store_new(&recording->store, err);

	return status ? status
		      : cyc_recorder_new(recording->store, result->image, result->label, result->started_ns,
					 true, &recording->recorder, err);
}

int cyc_output_recording_add(struct cyc_output_recording *recording, const struct cyc_result *result,
			     const struct cyc_event *event, struct cyc_error *err)
{
	const struct cyc_sink sink = cyc_recorder_sink(recording->recorder);
	const int status = cyc_sink_emit(&sink, event, err);
	const struct cyc_error *trouble = cyc_recorder_trouble(recording->recorder);
	struct cyc_error failure;

	if (!recording->move_tried && cyc_result_has_figures(result)) {
		recording->move_tried = true;
		recording->on_disk = cyc_recorder_flush(recording->recorder, &failure) == 0 &&
				     cyc_store_move(recording->store, recording->path, &failure) == 0;
		trouble = recording->on_disk ? NULL : &failure;
	}
	if (trouble && !recording->trouble.status)
		recording->trouble = *trouble;
	return status;
}

/* Two commands that began together have both been let in, and the other is still recording. */
static int save_aside(struct cyc_output_recording *recording, struct cyc_error *err)
{
	const int stem = (int)(strlen(recording->path) - strlen(".cyc"));
	char *path;

	if (asprintf(&path, "%.*s-%ld.cyc", stem, recording->path, (long)getpid()) < 0)
		return cyc_fail_memory(err);
	if (!cyc_store_move(recording->store, path, err))
		cyc_error_set(err, CYC_SYSTEM,
			      "another command is recording to %s, so this run was saved as %s",
			      recording->path, path);
	free(path);
	return err->status = CYC_SYSTEM;
}

int cyc_output_recording_finish(struct cyc_output_recording *recording, const struct cyc_result *result,
				struct cyc_error *err)
{
	/* If the file was removed or replaced meanwhile, the result still has all the figures. */
	if (recording->on_disk && !cyc_store_is_in_place(recording->store)) {
		cyc_output_recording_release(recording);
		*recording = (struct cyc_output_recording){ .path = recording->path };
	}

	int status = recording->store ? 0 : cyc_store_new(&recording->store, err);

	if (!status)
		status = recording->recorder ? cyc_recorder_finish(recording->recorder, err)
					     : cyc_store_add(recording->store, result, err);
	if (!status && !recording->on_disk)
		status = cyc_store_move(recording->store, recording->path, err);
	return status == CYC_BUSY ? save_aside(recording, err) : status;
}

void cyc_output_recording_release(struct cyc_output_recording *recording)
{
	cyc_recorder_free(recording->recorder);
	cyc_store_close(recording->store);
}
