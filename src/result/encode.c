/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "result/encoder.h"

#include "base/bytes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* Most are small whole numbers. */
static void put_real(struct cyc_encoder *out, double value)
{
	uint64_t bits;

	if (value >= 0 && value < 0x1p62 && value == floor(value)) {
		put(out, (uint64_t)value + 1);
		return;
	}
	memcpy(&bits, &value, sizeof(bits));
	put(out, 0);
	put(out, bits);
}

static int compare_keys(const void *left, const void *right)
{
	return CYC_COMPARE(((const struct cyc_count *)left)->key, ((const struct cyc_count *)right)->key);
}

/* In order of key, so that most steps between keys take one byte. spreads may be NULL. */
static void put_map(struct cyc_encoder *out, const struct cyc_map *map, const struct cyc_spread *spreads)
{
	struct cyc_count *order = calloc(map->size + 1, sizeof(*order)); /* key and index */

	out->failed |= !order;
	if (!order)
		return;
	for (size_t i = 0; i < map->size; i++)
		order[i] = (struct cyc_count){ map->entries[i].key, i };
	qsort(order, map->size, sizeof(*order), compare_keys);
	put(out, map->size);
	for (size_t i = 0; i < map->size; i++) {
		put(out, order[i].key - (i ? order[i - 1].key : 0));
		put(out, map->entries[order[i].count].count);
		if (spreads) {
			put_real(out, spreads[order[i].count].xx);
			put_real(out, spreads[order[i].count].xn);
		}
	}
	free(order);
}

static void put_interval(struct cyc_encoder *out, struct cyc_interval interval)
{
	put_real(out, interval.best);
	put_real(out, interval.low);
	put_real(out, interval.high);
}

static void put_tallies(struct cyc_encoder *out, size_t index, const struct cyc_series *series)
{
	if (cyc_series_is_estimated(series)) {
		put(out, CYC_RECORD_ESTIMATE);
		put(out, index);
		put_interval(out, series->estimate.runs);
		put_interval(out, series->estimate.mean);
	}
	for (size_t group = 0; group < CYC_GROUP_ALL; group++) {
		const struct cyc_tally *tally = &series->groups[group];

		if (!tally->count)
			continue;
		put(out, CYC_RECORD_TALLY);
		put(out, index);
		put(out, group);
		put(out, tally->count);
		for (size_t side = 0; side < CYC_SIDE_COUNT; side++) {
			put(out, tally->sides[side].min);
			put(out, tally->sides[side].max);
			put_real(out, tally->sides[side].sum);
		}
		put_real(out, tally->squares);
		put(out, tally->widest);
		put_map(out, &tally->buckets, NULL);
	}
}

static void put_calls(struct cyc_encoder *out, size_t index, const struct cyc_series *series)
{
	put(out, CYC_RECORD_CALLS);
	put(out, index);
	put(out, series->kept.count);
	for (size_t i = 0; i < series->kept.count; i++) {
		const struct cyc_kept_call *kept = &series->kept.items[i];
		const bool bounded = kept->call.low != kept->call.high;
		const bool is_new = kept->call.caller != (i ? kept[-1].call.caller : 0) ||
				    kept->call.task != (i ? kept[-1].call.task : 0);

		put(out, kept->at_ns - (i ? kept[-1].at_ns : 0));
		put(out, kept->call.cycles);
		put(out,
		    (kept->call.interrupted ? CYC_CALL_INTERRUPTED : 0) | (bounded ? CYC_CALL_BOUNDED : 0) |
			    (kept->call.waited ? CYC_CALL_WAITED : 0) | (is_new ? CYC_CALL_NEW_ORIGIN : 0) |
			    (kept->call.values ? CYC_CALL_HAS_VALUES : 0));
		if (bounded) {
			put(out, kept->call.cycles - kept->call.low);
			put(out, kept->call.high - kept->call.cycles);
		}
		if (is_new) {
			put(out, kept->call.caller);
			put(out, kept->call.task);
		}
		if (kept->call.values)
			cyc_encode_recorded(out, kept->call.values);
	}
}

static void put_figures(struct cyc_encoder *out, enum cyc_encoding encoding, const struct cyc_series *series,
			size_t count, const uint64_t *drops)
{
	for (size_t i = 0; i < count; i++)
		(encoding == CYC_ENCODE_SUMS ? put_tallies : put_calls)(out, i, &series[i]);
	for (size_t cause = 0; encoding == CYC_ENCODE_SUMS && cause < CYC_DROP_CAUSE_COUNT; cause++) {
		if (drops[cause]) {
			put(out, CYC_RECORD_DROPS);
			put(out, cause);
			put(out, drops[cause]);
		}
	}
}

static void put_readings(struct cyc_encoder *out, const struct cyc_result *result, size_t timing)
{
	for (size_t i = 0; i < result->readings.count; i++) {
		const struct cyc_reading *reading = &result->readings.items[i];

		if (reading->timing != timing)
			continue;
		put(out, CYC_RECORD_READING);
		put_text(out, reading->core);
		put(out, reading->before);
		put(out, reading->after - reading->before);
	}
}

static void put_timing(struct cyc_encoder *out, const struct cyc_result *result, size_t index,
		       enum cyc_encoding encoding)
{
	const struct cyc_timing *timing = &result->timings.items[index];
	size_t namesakes = 0;

	/* It only holds the place of an id that has not been declared yet. */
	if (!timing->name[0] && timing->method == CYC_METHOD_AUTO)
		return;
	for (size_t i = 0; i < index; i++)
		namesakes += strcmp(result->timings.items[i].name, timing->name) == 0;
	put(out, CYC_RECORD_TIMING);
	put_text(out, timing->name);
	put(out, namesakes);
	put(out, timing->method);
	put(out, timing->address);
	put(out, timing->end_address);
	put(out, (timing->masked ? CYC_TIMING_MASKED : 0) | (timing->own ? CYC_TIMING_OWN : 0) |
			 (uint64_t)timing->place << CYC_TIMING_PLACE_SHIFT);
	put(out, timing->calibrated);
	put(out, timing->overhead);
	put_figures(out, encoding, &timing->series, 1, timing->drops);
	if (encoding == CYC_ENCODE_SUMS)
		cyc_encode_trees(out, &timing->trees);
	if (cyc_series_size(&timing->own_series, CYC_GROUP_ALL) ||
	    cyc_series_is_estimated(&timing->own_series)) {
		put(out, CYC_RECORD_OWN);
		(encoding == CYC_ENCODE_SUMS ? put_tallies : put_calls)(out, 0, &timing->own_series);
	}
	if (encoding == CYC_ENCODE_CALLS) {
		put_readings(out, result, index);
	} else if (timing->slowest.known) {
		put(out, CYC_RECORD_SLOWEST);
		put(out, timing->slowest.cycles);
		put(out, timing->slowest.return_address);
		for (size_t i = 0; i < CYC_COUNT(timing->slowest.arguments); i++)
			put(out, timing->slowest.arguments[i]);
		cyc_encode_details(out, &timing->slowest);
	}
}

static void put_notices(struct cyc_encoder *out, enum cyc_notice_level level, const struct cyc_texts *texts)
{
	for (size_t i = 0; i < texts->count; i++) {
		put(out, CYC_RECORD_NOTICE);
		put(out, level);
		put_text(out, texts->items[i]);
	}
}

static void put_head(struct cyc_encoder *out, const struct cyc_result *result)
{
	if (result->probe || result->core || result->chip) {
		put(out, CYC_RECORD_SOURCE);
		put_text(out, result->probe);
		put_text(out, result->core);
		put_text(out, result->chip);
	}
	put(out, CYC_RECORD_CLOCK);
	put(out, result->clock.hz);
	put_real(out, result->clock.error);
	put(out, result->clock.source);
	put(out, CYC_RECORD_PROGRESS);
	put(out, result->progress.ns);
	put(out, result->progress.cycles);
	put(out, result->progress.halts);
	put(out, result->progress.halted_ns);
	put(out, result->progress.resets);
	put_notices(out, CYC_NOTICE_NOTE, &result->notes);
	put_notices(out, CYC_NOTICE_INCOMPLETE, &result->incomplete);
}

static void put_shares(struct cyc_encoder *out, enum cyc_record record, const struct cyc_shares *shares)
{
	if (!shares->total)
		return;
	put(out, record);
	put(out, shares->slices);
	put_real(out, shares->nn);
	put_map(out, &shares->counts, shares->spreads.items);
}

static void put_profile(struct cyc_encoder *out, const struct cyc_result *result)
{
	for (size_t i = 0; i < result->tasks.count; i++) {
		put(out, CYC_RECORD_TASK);
		put(out, result->tasks.items[i].id);
		put_text(out, result->tasks.items[i].name);
		put(out, result->tasks.items[i].is_handler);
	}
	put(out, CYC_RECORD_PCS);
	put_map(out, &result->pcs, NULL);
	put_shares(out, CYC_RECORD_FUNCTIONS, &result->functions);
	put_shares(out, CYC_RECORD_TASK_SHARES, &result->task_shares);
	put(out, CYC_RECORD_STACKS);
	put(out, result->stacks.size);
	for (size_t i = 0; i < result->stacks.size; i++) {
		put(out, cyc_stack_parent(&result->stacks.entries[i]));
		put(out, cyc_stack_pc(&result->stacks.entries[i]));
		put(out, result->stacks.entries[i].count);
	}
	put(out, CYC_RECORD_LOAD);
	put(out, result->load_step_ns);
	put(out, result->load.count);
	for (size_t i = 0; i < result->load.count; i++) {
		const struct cyc_load_point *point = &result->load.items[i];

		put(out, point->at_ns / result->load_step_ns);
		put(out, point->ns);
		put(out, point->samples);
		for (size_t state = 0; state < CYC_SAMPLE_STATE_COUNT; state++)
			put(out, point->states[state]);
	}
}

int cyc_result_encode(const struct cyc_result *result, enum cyc_encoding encoding, struct cyc_blob *blob,
		      struct cyc_error *err)
{
	struct cyc_encoder out = { .recorded = &result->recorded };
	uint8_t checksum[4];

	if (encoding == CYC_ENCODE_SUMS) {
		put_head(&out, result);
		put_profile(&out, result);
	}
	for (size_t i = 0; i < result->timings.count; i++)
		put_timing(&out, result, i, encoding);
	for (size_t i = 0; i < result->irqs.count; i++) {
		const struct cyc_irq *irq = &result->irqs.items[i];

		put(&out, CYC_RECORD_IRQ);
		put(&out, irq->exception);
		put_text(&out, irq->name);
		put(&out, irq->method);
		put_figures(&out, encoding, irq->series, CYC_IRQ_SERIES_COUNT, irq->drops);
	}
	cyc_encode_values(&out, &result->values, encoding);
	cyc_put_le32(checksum, (uint32_t)crc32_z(0, out.blob.bytes, out.blob.size));
	put_bytes(&out, checksum, sizeof(checksum));
	if (out.failed) {
		free(out.blob.bytes);
		return cyc_fail_memory(err);
	}
	*blob = out.blob;
	return 0;
}
