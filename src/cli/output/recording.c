/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/output/recording.h"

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

int cyc_output_recording_finish(struct cyc_output_recording *recording, const struct cyc_result *result,
				struct cyc_error *err)
{
	int status = recording->store ? 0 : cyc_store_new(&recording->store, err);

	if (!status)
		status = recording->recorder ? cyc_recorder_finish(recording->recorder, err)
					     : cyc_store_add(recording->store, result, err);
	return status || recording->on_disk ? status : cyc_store_move(recording->store, recording->path, err);
}

void cyc_output_recording_release(struct cyc_output_recording *recording)
{
	cyc_recorder_free(recording->recorder);
	cyc_store_close(recording->store);
}
