/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "result/decoder.h"

#include "base/bytes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* No job gives more, and each costs far more time and memory than its few bytes. */
#define DECLARED_MAX 4096 /* timings, interrupts, tasks or variables */
#define STACK_DEPTH_MAX 255

static bool has_too_many(const struct cyc_result *result)
{
	return CYC_MAX(CYC_MAX(result->timings.count, result->irqs.count),
		       CYC_MAX(result->tasks.count, result->values.variables.count)) > DECLARED_MAX;
}

static double get_real(struct cyc_decoder *in)
{
	const uint64_t whole = get(in);

	if (whole)
		return (double)(whole - 1);

	const uint64_t bits = get(in);
	double value;

	memcpy(&value, &bits, sizeof(value));
	in->damaged |= !isfinite(value) || value < 0;
	return in->damaged ? 0 : value;
}

static void add(struct cyc_decoder *in, const struct cyc_event *event)
{
	struct cyc_error ignored;

	if (is_fine(in))
		in->starved = cyc_result_add(in->result, event, &ignored) != 0;
}

/* Returns the sum of the counts. */
static uint64_t get_map(struct cyc_decoder *in, struct cyc_map *map)
{
	uint64_t key = 0;
	uint64_t total = 0;
	size_t next = 0;
	for (size_t left = get_count(in); left && is_fine(in); left--) {
		key += get(in);

		const uint64_t count = get(in);

		/* Slices list much the same keys in the same order, which spares most of the hashing. */
		while (next < map->size && map->entries[next].key < key)
			next++;
		if (next < map->size && map->entries[next].key == key)
			map->entries[next++].count += count;
		else
			in->starved = !cyc_map_add(map, key, count);
		total += count;
	}
	return total;
}

static void get_source(struct cyc_decoder *in)
{
	struct cyc_event event = { .kind = CYC_EVENT_SOURCE };

	event.source.probe = get_optional_text(in);
	event.source.core = get_optional_text(in);
	event.source.chip = get_optional_text(in);
	add(in, &event);
}

static void get_clock(struct cyc_decoder *in)
{
	in->result->clock.hz = get(in);
	in->result->clock.error = get_real(in);
	in->result->clock.source = (enum cyc_clock_source)get32(in);
}

static void get_progress(struct cyc_decoder *in)
{
	struct cyc_progress_event *sums = &in->result->progress;

	sums->ns += get(in);
	sums->cycles += get(in);
	sums->halts += get(in);
	sums->halted_ns += get(in);
	sums->resets += get(in);
}

static void get_notice(struct cyc_decoder *in)
{
	struct cyc_event event = { .kind = CYC_EVENT_NOTICE };

	event.notice.level = (enum cyc_notice_level)get_up_to(in, CYC_NOTICE_INCOMPLETE);
	event.notice.text = get_text(in);
	add(in, &event);
}

/* Timings are matched by name, since runs number them differently. */
static void get_timing(struct cyc_decoder *in)
{
	struct cyc_event event = { .kind = CYC_EVENT_TIMING };
	struct cyc_timing_event *timing = &event.timing;

	timing->name = get_text(in);
	for (uint64_t namesakes = get(in); timing->id < in->result->timings.count; timing->id++)
		if (strcmp(in->result->timings.items[timing->id].name, timing->name) == 0 && !namesakes--)
			break;
	timing->method = (enum cyc_method)get32(in);
	timing->address = get32(in);
	timing->end_address = get32(in);

	const uint64_t flags = get(in);

	timing->masked = flags & CYC_TIMING_MASKED;
	timing->own = flags & CYC_TIMING_OWN;
	timing->place = (enum cyc_place)((flags >> CYC_TIMING_PLACE_SHIFT & 0xf) % CYC_PLACE_COUNT);
	timing->calibrated = get(in);
	timing->overhead = get32(in);
	add(in, &event);
	if (!is_fine(in))
		return;
	in->timing = &in->result->timings.items[timing->id];
	in->series = &in->timing->series;
	in->series_count = 1;
	in->drops = in->timing->drops;
}

static void get_irq(struct cyc_decoder *in)
{
	struct cyc_event event = { .kind = CYC_EVENT_IRQ };

	event.irq.exception = get32(in);
	event.irq.name = get_text(in);
	event.irq.method = (enum cyc_method)get32(in);
	add(in, &event);
	if (!is_fine(in))
		return;

	struct cyc_irq *irq = cyc_result_irq(in->result, event.irq.exception);

	in->timing = NULL;
	in->series = irq->series;
	in->series_count = CYC_IRQ_SERIES_COUNT;
	in->drops = irq->drops;
}

static void get_drops(struct cyc_decoder *in)
{
	const uint64_t cause = get_up_to(in, CYC_DROP_CAUSE_COUNT - 1);

	in->drops[cause] += get(in);
}

static void get_slowest(struct cyc_decoder *in)
{
	struct cyc_slowest slowest = { .known = true };

	slowest.cycles = get(in);
	slowest.return_address = get32(in);
	for (size_t i = 0; i < CYC_COUNT(slowest.arguments); i++)
		slowest.arguments[i] = get32(in);
	in->took_slowest = !in->timing->slowest.known || slowest.cycles > in->timing->slowest.cycles;
	if (!in->took_slowest)
		return;
	cyc_call_details_release(&in->timing->slowest.details);
	in->timing->slowest = slowest;
}

static void get_tally(struct cyc_decoder *in)
{
	struct cyc_series *series = &in->series[get_up_to(in, in->series_count - 1)];
	struct cyc_tally *sum = &series->groups[get_up_to(in, CYC_GROUP_ALL - 1)];
	struct cyc_tally tally = { .count = get(in) };

	for (size_t side = 0; side < CYC_SIDE_COUNT; side++) {
		tally.sides[side].min = get(in);
		tally.sides[side].max = get(in);
		tally.sides[side].sum = get_real(in);
		in->damaged |= tally.sides[side].min > tally.sides[side].max;
	}
	tally.squares = get_real(in);
	tally.widest = get(in);
	if (get_map(in, &sum->buckets) != tally.count && !in->starved)
		in->damaged = true;
	if (is_fine(in))
		in->starved = !cyc_tally_merge(sum, &tally);
}

static void get_own(struct cyc_decoder *in)
{
	in->series = &in->timing->own_series;
}

static struct cyc_interval get_interval(struct cyc_decoder *in)
{
	struct cyc_interval interval = { .best = get_real(in) };

	interval.low = get_real(in);
	interval.high = get_real(in);
	in->damaged |=
		interval.low > interval.best || interval.best > interval.high || interval.high > 0x1p62;
	return interval;
}

static void get_estimate(struct cyc_decoder *in)
{
	struct cyc_series *series = &in->series[get_up_to(in, in->series_count - 1)];
	struct cyc_estimate estimate = { .runs = get_interval(in) };

	estimate.mean = get_interval(in);
	in->damaged |= estimate.runs.best <= 0;
	if (is_fine(in))
		cyc_series_add_estimate(series, &estimate);
}

static void get_calls(struct cyc_decoder *in)
{
	struct cyc_series *series = &in->series[get_up_to(in, in->series_count - 1)];
	uint64_t at_ns = 0;
	struct cyc_call call = { 0 };

	for (size_t left = get_count(in); left && is_fine(in); left--) {
		at_ns += get(in);
		call.cycles = get(in);

		const uint64_t flags = get_up_to(in, CYC_CALL_FLAGS);

		call.low = call.cycles - (flags & CYC_CALL_BOUNDED ? get_up_to(in, call.cycles) : 0);
		call.high = call.cycles +
			    (flags & CYC_CALL_BOUNDED ? get_up_to(in, UINT64_MAX - call.cycles) : 0);
		call.interrupted = flags & CYC_CALL_INTERRUPTED;
		call.waited = flags & CYC_CALL_WAITED;
		if (flags & CYC_CALL_NEW_ORIGIN) {
			call.caller = get32(in);
			call.task = get32(in);
		}
		call.values = flags & CYC_CALL_HAS_VALUES ? cyc_decode_recorded(in) : 0;
		in->starved |= !cyc_result_keep(in->result, series, shifted(in, at_ns), &call);
	}
}

static void get_reading(struct cyc_decoder *in)
{
	struct cyc_reading_event reading = { .id = (uint32_t)(in->timing - in->result->timings.items) };

	reading.core = get_text(in);
	reading.before = get(in);
	reading.after = reading.before + get_up_to(in, UINT64_MAX - reading.before);
	in->starved = !cyc_result_add_reading(in->result, &reading);
}

static void get_task(struct cyc_decoder *in)
{
	struct cyc_event event = { .kind = CYC_EVENT_TASK };

	event.task.id = get(in);
	event.task.name = get_text(in);
	event.task.is_handler = get(in);
	add(in, &event);
}

static void get_pcs(struct cyc_decoder *in)
{
	get_map(in, &in->result->pcs);
}

static void get_shares(struct cyc_decoder *in, struct cyc_shares *shares)
{
	uint64_t key = 0;

	shares->slices += get(in);
	shares->nn += get_real(in);
	for (size_t left = get_count(in); left && is_fine(in); left--) {
		struct cyc_spread spread;

		key += get(in);

		const uint64_t samples = get_up_to(in, INT64_MAX - shares->total);

		spread.xx = get_real(in);
		spread.xn = get_real(in);
		in->damaged |= !samples;
		in->starved = !cyc_shares_add(shares, key, samples, spread);
		shares->total += samples;
	}
}

static void get_functions(struct cyc_decoder *in)
{
	get_shares(in, &in->result->functions);
}

static void get_task_shares(struct cyc_decoder *in)
{
	get_shares(in, &in->result->task_shares);
}

static void get_stacks(struct cyc_decoder *in)
{
	const size_t count = get_count(in);
	struct {
		uint32_t number;
		uint32_t depth;
	} *ours = calloc(count + 1, sizeof(*ours)); /* for each of their nodes */

	in->starved = !ours;
	for (size_t i = 0; ours && i < count && is_fine(in); i++) {
		const size_t parent = get_up_to(in, i);
		const uint32_t pc = get32(in);

		ours[i + 1].number =
			(uint32_t)cyc_result_add_frame(in->result, ours[parent].number, pc,
						       get_up_to(in, INT64_MAX - in->result->stack_count));
		ours[i + 1].depth = ours[parent].depth + 1;
		in->starved = !ours[i + 1].number;
		in->too_deep = ours[i + 1].depth > STACK_DEPTH_MAX;
		in->damaged |= in->too_deep;
	}
	free(ours);
}

static void get_load(struct cyc_decoder *in)
{
	const uint64_t step_ns = get(in);

	for (size_t left = get_count(in); left && is_fine(in); left--) {
		struct cyc_load_point point = { .at_ns = shifted(in, get(in) * step_ns) };

		point.ns = get(in);
		point.samples = get(in);
		for (size_t state = 0; state < CYC_SAMPLE_STATE_COUNT; state++)
			point.states[state] = get_up_to(in, point.samples);
		in->starved = !cyc_result_add_load(in->result, &point, step_ns);
	}
}

static void get_record(struct cyc_decoder *in)
{
	static void (*const getters[])(struct cyc_decoder *) = {
		[CYC_RECORD_SOURCE] = get_source,
		[CYC_RECORD_CLOCK] = get_clock,
		[CYC_RECORD_PROGRESS] = get_progress,
		[CYC_RECORD_NOTICE] = get_notice,
		[CYC_RECORD_TIMING] = get_timing,
		[CYC_RECORD_IRQ] = get_irq,
		[CYC_RECORD_DROPS] = get_drops,
		[CYC_RECORD_SLOWEST] = get_slowest,
		[CYC_RECORD_TALLY] = get_tally,
		[CYC_RECORD_CALLS] = get_calls,
		[CYC_RECORD_READING] = get_reading,
		[CYC_RECORD_TASK] = get_task,
		[CYC_RECORD_PCS] = get_pcs,
		[CYC_RECORD_FUNCTIONS] = get_functions,
		[CYC_RECORD_TASK_SHARES] = get_task_shares,
		[CYC_RECORD_STACKS] = get_stacks,
		[CYC_RECORD_LOAD] = get_load,
		[CYC_RECORD_VARIABLE] = cyc_decode_variable,
		[CYC_RECORD_SAMPLES] = cyc_decode_samples,
		[CYC_RECORD_DETAILS] = cyc_decode_details,
		[CYC_RECORD_OWN] = get_own,
		[CYC_RECORD_ESTIMATE] = get_estimate,
		[CYC_RECORD_TREES] = cyc_decode_trees,
	};
	const uint64_t record = get_up_to(in, CYC_COUNT(getters) - 1);
	const bool needs_owner =
		(record >= CYC_RECORD_DROPS && record <= CYC_RECORD_READING) || record == CYC_RECORD_ESTIMATE;
	const bool needs_timing =
		record == CYC_RECORD_OWN || record == CYC_RECORD_SLOWEST || record == CYC_RECORD_READING;

	if (!getters[record] || (needs_owner && !in->series) || (needs_timing && !in->timing))
		in->damaged = true;
	else
		getters[record](in);
}

int cyc_result_decode(struct cyc_result *result, const uint8_t *bytes, size_t size, uint64_t started_ns,
		      struct cyc_error *err)
{
	if (size < 4 || crc32_z(0, bytes, size - 4) != cyc_get_le32(bytes + size - 4))
		return cyc_fail(err, CYC_INVALID, "a slice fails its checksum");

	struct cyc_decoder in = {
		.at = bytes, .end = bytes + size - 4, .result = result, .started_ns = started_ns
	};

	while (in.at < in.end && is_fine(&in) && !has_too_many(result))
		get_record(&in);
	if (in.starved)
		return cyc_fail_memory(err);
	if (has_too_many(result))
		return cyc_fail(err, CYC_INVALID,
				"it exceeds the limit of %d timings, interrupts, tasks or variables",
				DECLARED_MAX);
	if (in.too_deep)
		return cyc_fail(err, CYC_INVALID, "a stack exceeds the limit of %d frames", STACK_DEPTH_MAX);
	return in.damaged ? cyc_fail(err, CYC_INVALID, "a slice makes no sense") : 0;
}
