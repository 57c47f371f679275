/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/replay/decode.h"

#include "base/array.h"
#include "base/clock.h"
#include "firmware/machine.h"
#include "firmware/vectors.h"
#include "measure/calls/watch_plan.h"
#include "trace/calls.h"
#include "trace/exceptions.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* A capture cannot be taken again, so less of it is given up around damage than of a live stream. */
#define WARY_EVENTS 32
#define SAMPLES_PER_SLICE 32
#define MAX_SAMPLES_PER_SLICE 65536
#define SLICES_PER_DOUBLING 64
/* With more impossible samples than one in so many, the others of that slice cannot be believed either. */
#define IMPOSSIBLE_ONE_IN 16

struct cyc_decode {
	struct cyc_decode_options options;
	struct cyc_sink sink;
	int status;
	struct cyc_error error;

	struct cyc_swo swo;
	struct cyc_timeline timeline;
	uint64_t packets[CYC_ITM_KIND_COUNT];

	struct cyc_vectors vectors;
	struct cyc_irq_pair irqs;
	bool declared[CYC_MAX_EXCEPTIONS];
	uint64_t irq_drops[CYC_MAX_EXCEPTIONS][CYC_DROP_CAUSE_COUNT];

	struct cyc_trace_pair calls;
	struct cyc_watch_exit exit;

	struct cyc_map pcs;
	struct cyc_slice_event slice;
	uint64_t slice_samples, slice_size, slices, slice_start;
	uint64_t slice_impossible, damages_before_slice, doubtful_samples;
};

static uint64_t ns_of(const struct cyc_decode *decode, uint64_t cycles)
{
	const uint64_t hz = decode->options.clock_hz;

	return hz ? (uint64_t)CYC_MIN((double)cycles / (double)hz * (double)CYC_NS_PER_S,
				      (double)(INT64_MAX / 2))
		  : 0;
}

static void emit(struct cyc_decode *decode, uint64_t at, struct cyc_event event)
{
	event.at_ns = ns_of(decode, at);
	if (!decode->status)
		decode->status = cyc_sink_emit(&decode->sink, &event, &decode->error);
}

CYC_PRINTF(2, 3)
static void note(struct cyc_decode *decode, const char *format, ...)
{
	char text[CYC_ERROR_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	emit(decode, 0, (struct cyc_event){ .kind = CYC_EVENT_NOTICE, .notice = { CYC_NOTICE_NOTE, text } });
}

static void declare(struct cyc_decode *decode, uint32_t exception)
{
	struct cyc_label spare;

	if (decode->declared[exception])
		return;
	decode->declared[exception] = true;

	const char *name = cyc_vectors_name(&decode->vectors, decode->options.image, exception, &spare);

	emit(decode, 0,
	     (struct cyc_event){ .kind = CYC_EVENT_IRQ, .irq = { exception, name, CYC_METHOD_TRACE } });
}

static void take_figure(void *context, uint32_t exception, enum cyc_irq_series series, struct cyc_call figure,
			uint64_t at)
{
	declare(context, exception);
	emit(context, at,
	     (struct cyc_event){ .kind = CYC_EVENT_IRQ_FIGURE, .irq_figure = { exception, series, figure } });
}

static void take_irq_drop(void *context, uint32_t exception, enum cyc_drop_cause cause)
{
	((struct cyc_decode *)context)->irq_drops[exception][cause]++;
}

static void take_call(void *context, const struct cyc_paired_call *call)
{
	struct cyc_decode *decode = context;

	emit(decode, call->at,
	     (struct cyc_event){ .kind = CYC_EVENT_CALL, .call = cyc_watch_figure(&decode->exit, call) });
}

static void take_call_drop(void *context, enum cyc_drop_cause cause)
{
	emit(context, 0,
	     (struct cyc_event){ .kind = CYC_EVENT_DROP, .drop = { .cause = cause, .count = 1 } });
}

static void take_event(void *context, const struct cyc_trace_event *event)
{
	struct cyc_decode *decode = context;

	cyc_irq_pair_take(&decode->irqs, event);
	cyc_trace_pair_take(&decode->calls, event);
}

/* The protocol has no checksum, and most bytes are valid headers, so other files can pass for trace, and each
 * place of damage can make up a sample. */
static bool is_slice_credible(const struct cyc_decode *decode)
{
	return decode->slice_impossible * IMPOSSIBLE_ONE_IN <= decode->slice_samples &&
	       decode->swo.itm.counts.damages - decode->damages_before_slice < decode->slice_samples;
}

/* Slices grow with the capture, so that a short one has enough for an error, and a long one is quick. */
static void close_slice(struct cyc_decode *decode)
{
	const uint64_t now = cyc_timeline_now(&decode->timeline);
	const bool is_credible = is_slice_credible(decode);

	decode->slice.pcs = &decode->pcs;
	decode->slice.ns = ns_of(decode, now - CYC_MIN(decode->slice_start, now));
	if (is_credible)
		emit(decode, decode->slice_start,
		     (struct cyc_event){ .kind = CYC_EVENT_SLICE, .slice = decode->slice });
	decode->doubtful_samples += decode->slice_impossible + (is_credible ? 0 : decode->slice_samples);
	decode->damages_before_slice = decode->swo.itm.counts.damages;
	cyc_map_clear(&decode->pcs);
	decode->slice = (struct cyc_slice_event){ 0 };
	decode->slice_samples = decode->slice_impossible = 0;
	decode->slice_start = now;
	if (is_credible && ++decode->slices % SLICES_PER_DOUBLING == 0)
		decode->slice_size = CYC_MIN(2 * decode->slice_size, MAX_SAMPLES_PER_SLICE);
}

/* Instructions lie at even addresses, and never among the peripherals. */
static bool is_impossible(const struct cyc_itm_packet *packet)
{
	return packet->kind == CYC_ITM_PC_SAMPLE && packet->value != DWT_PCSR_NONE &&
	       (packet->value % 2 || !cyc_machine_is_memory((uint32_t)packet->value));
}

static void take_sample(struct cyc_decode *decode, const struct cyc_itm_packet *packet)
{
	if (is_impossible(packet)) {
		decode->slice_impossible++;
		return;
	}
	if (packet->kind == CYC_ITM_SLEEP_SAMPLE)
		decode->slice.asleep++;
	else if (packet->kind == CYC_ITM_HIDDEN_SAMPLE || packet->value == DWT_PCSR_NONE)
		decode->slice.unreadable++;
	else if (!cyc_map_add(&decode->pcs, packet->value, 1) && !decode->status)
		decode->status = cyc_fail_memory(&decode->error);
	if (++decode->slice_samples == decode->slice_size)
		close_slice(decode);
}

static void take_packet(void *context, const struct cyc_itm_packet *packet)
{
	struct cyc_decode *decode = context;
	const enum cyc_itm_kind kind = packet->kind;

	decode->packets[kind] += !packet->suspect;
	cyc_timeline_take(&decode->timeline, packet);
	if (!packet->suspect &&
	    (kind == CYC_ITM_PC_SAMPLE || kind == CYC_ITM_SLEEP_SAMPLE || kind == CYC_ITM_HIDDEN_SAMPLE))
		take_sample(decode, packet);
}

static int choose_stream(struct cyc_decode *decode, struct cyc_swo_format *format, struct cyc_error *err)
{
	const uint32_t wanted = decode->options.stream;
	char list[8 * CYC_SWO_MAX_STREAMS] = "";
	bool found = !wanted;

	for (size_t i = 0, at = 0; i < format->stream_count; i++) {
		at += (size_t)snprintf(list + at, sizeof(list) - at, "%s%u", i ? ", " : "",
				       format->streams[i]);
		found |= format->streams[i] == wanted;
	}
	if (wanted && !format->stream_count)
		return cyc_fail(err, CYC_INVALID, "it is raw ITM, which has no streams; leave --stream out");
	if (!found)
		return cyc_fail(err, CYC_INVALID, "it has no ITM stream %" PRIu32 ", only %s", wanted, list);
	if (wanted)
		format->stream = (uint8_t)wanted;
	else if (format->stream_count > 1)
		note(decode, "the capture has ITM streams %s, and this is stream %u; --stream picks another",
		     list, format->stream);
	return 0;
}

/* Which comparator sat on which exit is unknown, so the bounds allow for the dearest. */
static int plan_calls(struct cyc_decode *decode, struct cyc_error *err)
{
	struct cyc_image *image = decode->options.image;
	struct cyc_watch_plan plan;
	struct cyc_site site;
	bool has_tasks = false;
	int status = cyc_site_resolve(image, decode->options.calls, &site, err);

	if (status)
		return status;

	const struct cyc_watch_means means = { .method = CYC_METHOD_TRACE,
					       .comparators = CYC_TRACE_COMPARATORS,
					       .vectors = &decode->vectors };
	const struct cyc_timing_event timing = {
		.name = site.name, .method = CYC_METHOD_TRACE, .address = site.from, .end_address = site.to
	};

	status = cyc_vectors_switch_tasks(&decode->vectors, image, &has_tasks, err);
	if (!status && cyc_watch_plan_make(image, &site, &means, &plan, err))
		status = err->status = CYC_INVALID;
	if (status)
		return status;
	for (size_t i = 0; i < plan.watched_exits; i++) {
		if (plan.exits[i].is_lost)
			return cyc_fail(err, CYC_INVALID,
					"the end of a call of %s cannot be seen in a capture", site.name);
		if (plan.exits[i].most_cycles > decode->exit.most_cycles)
			decode->exit = plan.exits[i];
		decode->calls.roles[1 + i] = CYC_TRACE_FIRST_EXIT;
	}
	decode->calls.roles[0] = CYC_TRACE_ENTRY;
	decode->calls.is_region = site.kind == CYC_SITE_REGION || plan.is_partial;
	decode->calls.ends_at_switch = has_tasks;
	decode->calls.nests = !decode->calls.is_region && !has_tasks;
	emit(decode, 0, (struct cyc_event){ .kind = CYC_EVENT_TIMING, .timing = timing });
	return 0;
}

static int outcome(const struct cyc_decode *decode, struct cyc_error *err)
{
	if (decode->status)
		*err = decode->error;
	return decode->status;
}

int cyc_decode_new(const struct cyc_decode_options *options, const uint8_t *start, size_t size,
		   const struct cyc_sink *sink, struct cyc_decode **decode, struct cyc_error *err)
{
	struct cyc_decode *created = calloc(1, sizeof(*created));
	struct cyc_swo_format format;

	if (!created)
		return cyc_fail_memory(err);
	created->options = *options;
	created->sink = *sink;
	created->slice_size = SAMPLES_PER_SLICE;
	created->timeline.handler = take_event;
	created->timeline.context = created;
	created->timeline.wary_events = WARY_EVENTS;
	created->irqs.client = (struct cyc_irq_client){ take_figure, take_irq_drop, created };
	created->calls.client = (struct cyc_call_client){ take_call, take_call_drop, created };
	cyc_vectors_find(options->image, &created->vectors);

	int status = cyc_swo_detect(start, size, &format, err);

	if (!status)
		status = choose_stream(created, &format, err);
	if (!status && options->calls)
		status = plan_calls(created, err);
	if (status) {
		free(created);
		return status;
	}
	if (options->clock_hz)
		emit(created, 0,
		     (struct cyc_event){ .kind = CYC_EVENT_CLOCK,
					 .clock = { .hz = options->clock_hz, .source = CYC_CLOCK_GIVEN } });
	cyc_swo_init(&created->swo, &format, take_packet, created);
	*decode = created;
	return 0;
}

int cyc_decode_feed(struct cyc_decode *decode, const uint8_t *bytes, size_t size, struct cyc_error *err)
{
	cyc_swo_feed(&decode->swo, bytes, size);
	return outcome(decode, err);
}

static void note_contents(struct cyc_decode *decode)
{
	const uint64_t *packets = decode->packets;
	const struct {
		const char *name;
		uint64_t count;
	} kinds[] = {
		{ "PC samples", packets[CYC_ITM_PC_SAMPLE] + packets[CYC_ITM_SLEEP_SAMPLE] +
					packets[CYC_ITM_HIDDEN_SAMPLE] },
		{ "exception", packets[CYC_ITM_EXCEPTION] },
		{ "match", packets[CYC_ITM_MATCH] },
		{ "data trace", packets[CYC_ITM_DATA_PC] + packets[CYC_ITM_DATA_ADDRESS] +
					packets[CYC_ITM_DATA_READ] + packets[CYC_ITM_DATA_WRITE] },
		{ "stimulus", packets[CYC_ITM_STIMULUS] },
		{ "counter", packets[CYC_ITM_COUNTER] },
		{ "timestamp", packets[CYC_ITM_TIMESTAMP] },
		{ "sync", packets[CYC_ITM_SYNC] },
		{ "overflow", packets[CYC_ITM_OVERFLOW] },
	};
	char text[CYC_COUNT(kinds) * 48] = "none";

	for (size_t i = 0, at = 0; i < CYC_COUNT(kinds); i++) {
		if (kinds[i].count)
			at += (size_t)snprintf(text + at, sizeof(text) - at, "%s%s %s", at ? ", " : "",
					       cyc_format_count(kinds[i].count).text, kinds[i].name);
	}
	note(decode, "packets in %s bytes of %s ITM: %s", cyc_format_count(decode->swo.itm.counts.bytes).text,
	     decode->swo.format.in_oflow    ? "OFLOW-framed"
	     : decode->swo.format.is_framed ? "TPIU-framed"
					    : "raw",
	     text);
}

static void note_doubts(struct cyc_decode *decode)
{
	const struct cyc_timeline *timeline = &decode->timeline;
	const uint64_t dated = decode->packets[CYC_ITM_EXCEPTION] + decode->packets[CYC_ITM_MATCH];

	if (timeline->losses)
		note(decode,
		     "bytes are lost or damaged (in %s %s); nothing near there was used unless it could be "
		     "checked",
		     cyc_format_count(timeline->losses).text, timeline->losses == 1 ? "place" : "places");
	if (dated && !timeline->stamps)
		note(decode, "it has no timestamps, so nothing can be timed; set ITM_TCR.TSENA");
	else if (dated && !timeline->proofs)
		note(decode,
		     "no regular PC samples confirm the timestamps; figures are cycles only if ITM_TCR has "
		     "prescaler 1 and SWOENA clear");
	if (decode->packets[CYC_ITM_MATCH] && !decode->options.calls)
		note(decode, "to time the comparators' matches, name their function with --calls");
}

static void finish_irqs(struct cyc_decode *decode)
{
	for (uint32_t exception = 0; exception < CYC_MAX_EXCEPTIONS; exception++) {
		const uint64_t entries = decode->irqs.entries[exception];
		struct cyc_label spare;

		if (entries && !decode->timeline.stamps)
			note(decode, "entries of %s: %s",
			     cyc_vectors_name(&decode->vectors, decode->options.image, exception, &spare),
			     cyc_format_count(entries).text);
		for (enum cyc_drop_cause cause = 0; decode->timeline.stamps && cause < CYC_DROP_CAUSE_COUNT;
		     cause++) {
			const struct cyc_irq_drop_event drop = { exception, cause,
								 decode->irq_drops[exception][cause] };

			if (!drop.count)
				continue;
			declare(decode, exception);
			emit(decode, 0, (struct cyc_event){ .kind = CYC_EVENT_IRQ_DROP, .irq_drop = drop });
		}
	}
}

static int check_samples(struct cyc_decode *decode, struct cyc_error *err)
{
	const uint64_t *packets = decode->packets;

	if (decode->doubtful_samples && !decode->slices && !packets[CYC_ITM_EXCEPTION] &&
	    !packets[CYC_ITM_MATCH])
		return cyc_fail(
			err, CYC_INVALID,
			"not ITM trace, or badly damaged: its PC samples are not addresses of code, or lie "
			"among damaged bytes; check the baud rate, and how the file was saved");
	if (decode->doubtful_samples)
		note(decode,
		     "PC samples were left out (%s), since they or their neighbours are not addresses of "
		     "code, or lie among damaged bytes",
		     cyc_format_count(decode->doubtful_samples).text);
	return 0;
}

int cyc_decode_finish(struct cyc_decode *decode, struct cyc_error *err)
{
	/* Not cyc_itm_finish(): a capture that stops inside a packet has lost nothing before that. */
	cyc_itm_flush(&decode->swo.itm);
	cyc_timeline_release(&decode->timeline, decode->timeline.dated);
	if (!decode->timeline.stamps)
		cyc_timeline_release(&decode->timeline, decode->timeline.count);
	cyc_trace_pair_settle(&decode->calls);
	if (decode->slice_samples || decode->slice_impossible)
		close_slice(decode);
	if (check_samples(decode, err))
		return CYC_INVALID;
	note_contents(decode);
	note_doubts(decode);
	finish_irqs(decode);

	const uint64_t cycles = cyc_timeline_now(&decode->timeline);

	emit(decode, cycles,
	     (struct cyc_event){ .kind = CYC_EVENT_PROGRESS,
				 .progress = { .ns = ns_of(decode, cycles), .cycles = cycles } });
	return outcome(decode, err);
}

void cyc_decode_free(struct cyc_decode *decode)
{
	if (decode)
		cyc_map_release(&decode->pcs);
	free(decode);
}
