/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/history.h"

#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define RETRY_NS CYC_NS_PER_S
#define THIN_NS (10 * CYC_NS_PER_S)
/* The wall clock was set, or the host slept, if it has left the monotonic one by this much. */
#define CLOCK_STEP_NS (2 * CYC_NS_PER_S)

static void record(struct cyc_history *history, struct cyc_event event)
{
	const struct cyc_sink sink = cyc_recorder_sink(history->recorder);
	struct cyc_error out_of_memory;

	event.at_ns -= CYC_MIN(event.at_ns, history->start_ns);
	cyc_sink_emit(&sink, &event, &out_of_memory);
}

static void declare_again(struct cyc_history *history)
{
	const struct cyc_result *declared = history->declared;

	if (declared->probe)
		record(history,
		       (struct cyc_event){ .kind = CYC_EVENT_SOURCE,
					   .source = { declared->probe, declared->core, declared->chip } });
	if (declared->clock.hz)
		record(history, (struct cyc_event){ .kind = CYC_EVENT_CLOCK, .clock = declared->clock });
	for (const struct cyc_irq *irq = declared->irqs.items;
	     irq && irq < declared->irqs.items + declared->irqs.count; irq++)
		record(history, (struct cyc_event){ .kind = CYC_EVENT_IRQ,
						    .irq = { irq->exception, irq->name, irq->method } });
	for (uint32_t id = 0; id < declared->timings.count; id++) {
		const struct cyc_timing *timing = &declared->timings.items[id];

		record(history, (struct cyc_event){
					.kind = CYC_EVENT_TIMING,
					.timing = { id, timing->name, timing->method, timing->address,
						    timing->end_address, timing->masked, timing->calibrated,
						    timing->overhead, timing->own, timing->place } });
	}
}

/* A history holds the firmware. A mode that lets only a group read was someone's choice, and stays. */
static void close_to_others(const char *path)
{
	static const char *const endings[] = { "", "-wal", "-shm" };

	for (size_t i = 0; i < CYC_COUNT(endings); i++) {
		struct stat info;
		char *name;

		if (asprintf(&name, "%s%s", path, endings[i]) < 0)
			return;
		if (stat(name, &info) == 0 && S_ISREG(info.st_mode) && info.st_mode & S_IRWXO)
			chmod(name, info.st_mode & S_IRWXU);
		free(name);
	}
}

static int open_store(struct cyc_history *history, struct cyc_error *err)
{
	close_to_others(history->path);
	return cyc_store_open(history->path, CYC_STORE_APPEND, &history->store, err);
}

static void open_what_is_missing(struct cyc_history *history)
{
	struct cyc_error *err = &history->trouble;
	int status = history->store ? 0 : open_store(history, err);

	history->retry_ns = cyc_clock_now() + RETRY_NS;
	if (!status && history->in_run && !history->declared)
		status = cyc_result_new(NULL, NULL, 0, &history->declared, err);
	if (!status && history->in_run && !history->recorder) {
		history->start_ns = cyc_clock_now();
		history->start_wall_ns = cyc_clock_wall();
		status = cyc_recorder_new(history->store, history->image, NULL, history->start_wall_ns, false,
					  &history->recorder, err);
		if (!status)
			declare_again(history);
	}
	err->status = status;
}

static void close_recorder(struct cyc_history *history)
{
	if (history->recorder)
		history->trouble.status = cyc_recorder_finish(history->recorder, &history->trouble);
	cyc_recorder_free(history->recorder);
	history->recorder = NULL;
}

void cyc_history_begin(struct cyc_history *history, struct cyc_image *image)
{
	history->in_run = true;
	history->image = cyc_image_ref(image);
	history->trouble.status = cyc_result_new(NULL, NULL, 0, &history->declared, &history->trouble);
	open_what_is_missing(history);
}

void cyc_history_end(struct cyc_history *history)
{
	close_recorder(history);
	cyc_image_unref(history->image);
	cyc_result_free(history->declared);
	history->image = NULL;
	history->declared = NULL;
	history->in_run = false;
}

void cyc_history_add(struct cyc_history *history, const struct cyc_event *event)
{
	struct cyc_error out_of_memory;

	if (history->declared && (event->kind == CYC_EVENT_SOURCE || event->kind == CYC_EVENT_CLOCK ||
				  event->kind == CYC_EVENT_TIMING || event->kind == CYC_EVENT_IRQ))
		cyc_result_add(history->declared, event, &out_of_memory);
	if (history->recorder)
		record(history, *event);
}

static bool wall_clock_jumped(const struct cyc_history *history)
{
	const uint64_t expected_ns = history->start_wall_ns + (cyc_clock_now() - history->start_ns);

	return (uint64_t)llabs((int64_t)(cyc_clock_wall() - expected_ns)) > CLOCK_STEP_NS;
}

void cyc_history_tend(struct cyc_history *history, uint64_t retention_ns)
{
	const uint64_t now = cyc_clock_now();
	struct cyc_error shows_when_writing;
	bool more = false;

	if (history->recorder && wall_clock_jumped(history))
		close_recorder(history);
	if ((!history->store || (history->in_run && !history->recorder)) && now >= history->retry_ns)
		open_what_is_missing(history);
	if (!history->store || now < history->thin_ns)
		return;
	cyc_store_thin(history->store, cyc_clock_wall(), retention_ns, &more, &shows_when_writing);
	history->thin_ns = more ? now : now + CYC_MIN(THIN_NS, retention_ns / 2);
}

const char *cyc_history_trouble(const struct cyc_history *history)
{
	const struct cyc_error *trouble =
		history->recorder ? cyc_recorder_trouble(history->recorder) : &history->trouble;

	return trouble && trouble->status ? trouble->message : NULL;
}

void cyc_history_release(struct cyc_history *history)
{
	cyc_history_end(history);
	cyc_store_close(history->store);
	history->store = NULL;
}
