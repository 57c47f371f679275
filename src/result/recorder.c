/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "result/recorder.h"

#include "base/clock.h"
#include "result/database.h"

#include <stdlib.h>

/* Events come twice a second at least, so a kill loses under 2 seconds. */
#define SLICE_NS (900 * CYC_NS_PER_MS)
#define MINUTE_NS (60 * CYC_NS_PER_S)
/* How long a reader may hold up the measuring. */
#define BRIEF_PATIENCE_MS 5
#define UNWRITTEN_CALLS_MAX 50000

struct cyc_recorder {
	struct cyc_store *store;
	struct cyc_result *pending;
	uint64_t run;
	bool compact;
	bool has_pending;
	uint64_t last_slice_ns; /* since 1970: where the last slice began, or 0 */
	uint64_t begin_ns;      /* these three count from the run's start */
	uint64_t now_ns;
	uint64_t tried_ns;
	struct cyc_error trouble;
};

int cyc_recorder_new(struct cyc_store *store, struct cyc_image *image, const char *label, uint64_t started_ns,
		     bool compact, struct cyc_recorder **recorder, struct cyc_error *err)
{
	struct cyc_recorder *made = calloc(1, sizeof(*made));

	if (!made)
		return cyc_fail_memory(err);
	made->store = store;
	made->compact = compact;

	int status = cyc_result_new(image, label, started_ns, &made->pending, err);

	if (!status)
		status = cyc_db_exec(store, "BEGIN IMMEDIATE", err);
	if (!status)
		status = cyc_db_commit(store, cyc_db_add_run(store, made->pending, &made->run, err), err);
	if (status)
		cyc_recorder_free(made);
	else
		*recorder = made;
	return status;
}

void cyc_recorder_free(struct cyc_recorder *recorder)
{
	if (!recorder)
		return;
	cyc_result_free(recorder->pending);
	free(recorder);
}

static void forget_calls(struct cyc_result *result)
{
	for (size_t i = 0; i < result->timings.count; i++)
		result->timings.items[i].series.kept.count = result->timings.items[i].own_series.kept.count =
			0;
	for (size_t i = 0; i < result->irqs.count; i++)
		for (size_t series = 0; series < CYC_IRQ_SERIES_COUNT; series++)
			result->irqs.items[i].series[series].kept.count = 0;
	cyc_recorded_release(&result->recorded);
	result->kept = 0;
}

static int write_pending(struct cyc_recorder *recorder, bool finished, struct cyc_error *err)
{
	struct cyc_store *store = recorder->store;
	const uint64_t started_ns = recorder->pending->started_ns;
	const uint64_t end_ns = CYC_MAX(recorder->now_ns, recorder->begin_ns + 1);
	const struct cyc_range range = { started_ns + recorder->begin_ns, started_ns + end_ns };
	const uint64_t last_minute = recorder->last_slice_ns / MINUTE_NS;
	int status = cyc_db_exec(store, "BEGIN IMMEDIATE", err);

	if (!status && recorder->compact && last_minute && last_minute != range.since_ns / MINUTE_NS)
		status = cyc_db_join(store, recorder->run, last_minute * MINUTE_NS, MINUTE_NS, err);
	if (!status)
		status = cyc_db_add_slice(store, recorder->run, range, 0, recorder->pending, err);
	if (!status && finished)
		status = cyc_db_finish_run(store, recorder->run, err);
	status = cyc_db_commit(store, status, err);
	recorder->tried_ns = recorder->now_ns;
	if (status) {
		recorder->trouble = *err;
		/* A daemon has many recorders, and may wait weeks for room. */
		if (!recorder->compact && recorder->pending->kept > UNWRITTEN_CALLS_MAX)
			forget_calls(recorder->pending);
		return status;
	}
	cyc_result_clear(recorder->pending);
	recorder->trouble.status = CYC_OK;
	recorder->has_pending = false;
	recorder->last_slice_ns = range.since_ns;
	recorder->begin_ns = end_ns;
	return 0;
}

int cyc_recorder_flush(struct cyc_recorder *recorder, struct cyc_error *err)
{
	return recorder->has_pending ? write_pending(recorder, false, err) : 0;
}

int cyc_recorder_finish(struct cyc_recorder *recorder, struct cyc_error *err)
{
	/* Now there is time to wait for the disk. */
	const int status =
		recorder->compact ? cyc_db_exec(recorder->store, "PRAGMA synchronous = FULL", err) : 0;

	return status ? status : write_pending(recorder, true, err);
}

static void write_briefly(struct cyc_recorder *recorder)
{
	struct cyc_error kept_as_trouble;

	sqlite3_busy_timeout(recorder->store->db, BRIEF_PATIENCE_MS);
	write_pending(recorder, false, &kept_as_trouble);
	sqlite3_busy_timeout(recorder->store->db, CYC_STORE_PATIENCE_MS);
}

static int emit(void *context, const struct cyc_event *event, struct cyc_error *err)
{
	struct cyc_recorder *recorder = context;
	const int status = cyc_result_add(recorder->pending, event, err);

	if (status)
		return status;
	/* A slice does not reach back over a pause, so that a range inside the pause is empty. */
	if (!recorder->has_pending && recorder->last_slice_ns && event->at_ns > recorder->begin_ns + SLICE_NS)
		recorder->begin_ns = event->at_ns;
	recorder->has_pending = true;
	recorder->now_ns = CYC_MAX(recorder->now_ns, event->at_ns);
	/* Cutting after a progress event keeps the time spent with the figures that it brought. */
	if (recorder->now_ns - recorder->tried_ns >= (event->kind == CYC_EVENT_PROGRESS ? 1 : 2) * SLICE_NS ||
	    (recorder->pending->kept >= CYC_RESULT_KEPT_MAX / 8 && !recorder->trouble.status))
		write_briefly(recorder);
	return 0;
}

struct cyc_sink cyc_recorder_sink(struct cyc_recorder *recorder)
{
	return (struct cyc_sink){ emit, recorder };
}

const struct cyc_error *cyc_recorder_trouble(const struct cyc_recorder *recorder)
{
	return recorder->trouble.status ? &recorder->trouble : NULL;
}
