/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A timeline in the Chrome trace format, whose times are microseconds. */
#include "report/report.h"

#include "base/text.h"
#include "report/variables.h"

#include <math.h>

#define PROCESS 1

struct timeline {
	struct cyc_json json;
	const struct cyc_result *result;
	double us_a_cycle;
	uint64_t tracks;
};

static void open_event(struct timeline *timeline, const char *phase, const char *name, uint64_t track)
{
	cyc_json_open_flat(&timeline->json, NULL, '{');
	cyc_json_string(&timeline->json, "ph", phase);
	cyc_json_string(&timeline->json, "name", name);
	cyc_json_count(&timeline->json, "pid", PROCESS);
	cyc_json_count(&timeline->json, "tid", track);
}

static void close_event(struct timeline *timeline)
{
	cyc_json_close(&timeline->json, '}'); /* its arguments */
	cyc_json_close(&timeline->json, '}');
}

static void put_name(struct timeline *timeline, const char *kind, uint64_t track, const char *name)
{
	open_event(timeline, "M", kind, track);
	cyc_json_open(&timeline->json, "args", '{');
	cyc_json_string(&timeline->json, "name", name);
	close_event(timeline);
}

static uint64_t add_track(struct timeline *timeline, struct cyc_phrase name)
{
	put_name(timeline, "thread_name", ++timeline->tracks, cyc_text_clean(name.text));
	return timeline->tracks;
}

static void put_call(struct timeline *timeline, const char *name, uint64_t track, double at_us,
		     const struct cyc_call *call)
{
	struct cyc_json *json = &timeline->json;

	open_event(timeline, "X", name, track);
	cyc_json_number(json, "ts", at_us);
	cyc_json_number(json, "dur", (double)call->cycles * timeline->us_a_cycle);
	cyc_json_open(json, "args", '{');
	cyc_json_count(json, "cycles", call->cycles);
	if (call->low != call->high) {
		cyc_json_count(json, "low", call->low);
		cyc_json_count(json, "high", call->high);
	}
	if (call->interrupted)
		cyc_json_bool(json, "interrupted", true);
	close_event(timeline);
}

static void put_series(struct timeline *timeline, const char *name, const char *aspect,
		       const struct cyc_series *series)
{
	if (!series->kept.count)
		return;

	const uint64_t track = add_track(timeline, cyc_phrase("%s%s", name, aspect));
	double free_us = 0;

	for (size_t i = 0; i < series->kept.count; i++) {
		const struct cyc_kept_call *kept = &series->kept.items[i];
		/* Starts are known by the host's clock and lengths by the core's. Viewers drop a call that
		 * seems to overlap the one before. */
		const double at_us = CYC_MAX((double)kept->at_ns / 1000, free_us);

		put_call(timeline, name, track, at_us, &kept->call);
		free_us = at_us + (double)kept->call.cycles * timeline->us_a_cycle + 0.002;
	}
}

static bool is_within(const struct cyc_tree *tree, uint32_t node, uint32_t outer)
{
	while (node != CYC_NO_NODE && node != outer)
		node = tree->nodes.items[node].parent;
	return node == outer;
}

/* Viewers count in whole nanoseconds, and drop a slice that sticks out of its parent by rounding. */
static double nanoseconds_at(const struct timeline *timeline, uint64_t cycles)
{
	return round((double)cycles * timeline->us_a_cycle * 1000);
}

/* The slice of a node that begins with a segment, and lasts while the core runs it or its callees. */
static void put_callee(struct timeline *timeline, uint64_t track, const struct cyc_tree *tree, uint32_t node,
		       size_t first, uint64_t start)
{
	struct cyc_json *json = &timeline->json;
	uint64_t end = start;

	for (size_t i = first;
	     i < tree->segments.count && is_within(tree, tree->segments.items[i].node, node); i++)
		end += tree->segments.items[i].cycles;
	open_event(timeline, "X", tree->nodes.items[node].name, track);
	cyc_json_number(json, "ts", nanoseconds_at(timeline, start) / 1000);
	cyc_json_number(json, "dur",
			(nanoseconds_at(timeline, end) - nanoseconds_at(timeline, start)) / 1000);
	cyc_json_open(json, "args", '{');
	cyc_json_count(json, "cycles", end - start);
	if (tree->nodes.items[node].inlined)
		cyc_json_bool(json, "inlined", true);
	close_event(timeline);
}

/* One call, callee by callee. Each such track begins at 0, so that two calls lie side by side. */
static void put_tree(struct timeline *timeline, const struct cyc_timing *timing, enum cyc_tree_view view)
{
	const struct cyc_tree *tree = &timing->trees.views[view];
	const uint64_t track = tree->segments.count
				       ? add_track(timeline, cyc_phrase("%s: %s call", timing->name,
									cyc_tree_view_name(view)))
				       : 0;
	uint32_t previous = CYC_NO_NODE;
	uint64_t start = 0;

	for (size_t i = 0; i < tree->segments.count; i++) {
		uint32_t entered[CYC_TREE_MAX_DEPTH + 1];
		size_t count = 0;

		for (uint32_t node = tree->segments.items[i].node; !is_within(tree, previous, node);
		     node = tree->nodes.items[node].parent)
			entered[count++] = node;
		while (count)
			put_callee(timeline, track, tree, entered[--count], i, start);
		previous = tree->segments.items[i].node;
		start += tree->segments.items[i].cycles;
	}
}

static int put_readings(struct timeline *timeline, struct cyc_error *err)
{
	const struct cyc_result *result = timeline->result;
	struct cyc_map tracks = { 0 };
	uint64_t first = UINT64_MAX;
	int status = 0;

	for (size_t i = 0; i < result->readings.count; i++)
		first = CYC_MIN(first, result->readings.items[i].before);
	for (size_t i = 0; i < result->readings.count; i++) {
		const struct cyc_reading *reading = &result->readings.items[i];
		const char *name = result->timings.items[reading->timing].name;
		const uint64_t cycles = reading->after - reading->before;
		uint64_t *track = cyc_map_at(&tracks, cyc_text_hash(reading->core) + reading->timing);

		if (!track) {
			status = cyc_fail_memory(err);
			break;
		}
		if (!*track)
			*track = add_track(timeline, cyc_phrase("core %s: %s", reading->core, name));
		put_call(timeline, name, *track, (double)(reading->before - first) * timeline->us_a_cycle,
			 &(struct cyc_call){ .cycles = cycles, .low = cycles, .high = cycles });
	}
	cyc_map_release(&tracks);
	return status;
}

static void put_load(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->result->load.count; i++) {
		const struct cyc_load_point *point = &timeline->result->load.items[i];
		uint64_t running = point->samples;

		for (size_t state = 0; state < CYC_SAMPLE_STATE_COUNT; state++)
			running -= point->states[state];
		open_event(timeline, "C", "load", 0);
		cyc_json_number(&timeline->json, "ts", (double)point->at_ns / 1000);
		cyc_json_open(&timeline->json, "args", '{');
		cyc_json_number(&timeline->json, "percent", 100 * (double)running / (double)point->samples);
		close_event(timeline);
	}
}

static void put_counter(struct timeline *timeline, const struct cyc_watched *variable, uint64_t at_ns,
			union cyc_value value)
{
	open_event(timeline, "C", variable->name, 0);
	cyc_json_number(&timeline->json, "ts", (double)at_ns / 1000);
	cyc_json_open(&timeline->json, "args", '{');
	cyc_json_value(&timeline->json, "value", &variable->type, value);
	close_event(timeline);
}

/* A counter keeps its value until the next event, so only changes are written, and the end. */
static void put_variable(struct timeline *timeline, size_t id)
{
	const struct cyc_values *values = &timeline->result->values;
	const struct cyc_watched *variable = &values->variables.items[id];
	const union cyc_value *last = NULL;

	for (size_t i = 0; i < values->stamps.count; i++) {
		if (!(values->stamps.items[i].known >> id & 1) ||
		    !isfinite(cyc_value_number(&variable->type, variable->samples[i])))
			continue;
		if (!last || last->bits != variable->samples[i].bits || i + 1 == values->stamps.count)
			put_counter(timeline, variable, values->stamps.items[i].at_ns, variable->samples[i]);
		last = &variable->samples[i];
	}
}

static int write_perfetto(const struct cyc_report *report, FILE *out, struct cyc_error *err)
{
	const struct cyc_result *result = report->result;
	const char *title = result->image ? cyc_path_tail(cyc_image_info(result->image)->name) : "cyccnt";
	struct timeline timeline = {
		.json.out = out,
		.result = result,
		.us_a_cycle = result->clock.hz ? cyc_result_seconds(result, 1e6) : 0.001,
	};

	cyc_json_open(&timeline.json, NULL, '{');
	cyc_json_string(&timeline.json, "displayTimeUnit", "ns");
	cyc_json_open_flat(&timeline.json, "otherData", '{');
	cyc_json_string(&timeline.json, "clock", cyc_phrase_clock(result).text);
	cyc_json_string(&timeline.json, "cost", cyc_phrase_cost(result).text);
	cyc_json_close(&timeline.json, '}');
	cyc_json_open(&timeline.json, "traceEvents", '[');
	put_name(&timeline, "process_name", 0,
		 result->clock.hz ? title : "clock unknown: a cycle is drawn as 1 ns");
	for (size_t i = 0; i < result->timings.count; i++)
		if (result->timings.items[i].method != CYC_METHOD_READINGS)
			put_series(&timeline, result->timings.items[i].name, "",
				   &result->timings.items[i].series);
	for (size_t i = 0; i < result->timings.count; i++) {
		put_tree(&timeline, &result->timings.items[i], CYC_TREE_TYPICAL);
		put_tree(&timeline, &result->timings.items[i], CYC_TREE_SLOWEST);
	}
	for (size_t i = 0; i < result->irqs.count; i++) {
		const struct cyc_irq *irq = &result->irqs.items[i];

		put_series(&timeline, irq->name, "", &irq->series[CYC_IRQ_DURATION]);
		put_series(&timeline, irq->name, " latency", &irq->series[CYC_IRQ_LATENCY]);
	}
	put_load(&timeline);
	for (size_t id = 0; id < CYC_MIN(result->values.variables.count, CYC_MAX_VARIABLES); id++)
		put_variable(&timeline, id);

	const int status = put_readings(&timeline, err);

	cyc_json_close(&timeline.json, ']');
	cyc_json_close(&timeline.json, '}');
	return status;
}

const struct cyc_format cyc_format_perfetto = {
	.name = "perfetto",
	.endings = (const char *const[]){ ".trace.json", ".perfetto.json", ".perfetto", ".trace", NULL },
	.media_type = "application/json",
	.write = write_perfetto,
};
