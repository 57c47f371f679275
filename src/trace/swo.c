/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/swo.h"

#include "base/array.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Fewer good bytes than this in one stream can be chance. */
#define MIN_STREAM_BYTES 24
/* A chip has a few trace sources. Bytes that are not frames name dozens. */
#define MAX_SOURCES 12
/* What one damaged byte takes from a score, in good bytes. */
#define DAMAGE_WEIGHT 8
#define MIN_MEAN_OFLOW_FRAME 5

static void take_stream(void *context, uint8_t stream, const uint8_t *bytes, size_t size)
{
	struct cyc_swo *swo = context;

	if (stream == swo->format.stream)
		cyc_itm_feed(&swo->itm, bytes, size);
}

static void take_loss(void *context)
{
	cyc_itm_lose(&((struct cyc_swo *)context)->itm);
}

static void feed_pin(struct cyc_swo *swo, const uint8_t *bytes, size_t size)
{
	const size_t skipped = CYC_MIN(swo->skip, size);

	swo->skip -= skipped;
	if (!swo->format.is_framed)
		cyc_itm_feed(&swo->itm, bytes, size);
	else if (size > skipped)
		cyc_tpiu_feed(&swo->tpiu, bytes + skipped, size - skipped);
}

static void take_oflow(void *context, uint8_t tag, const uint8_t *bytes, size_t size)
{
	struct cyc_swo *swo = context;

	if (tag == (swo->format.is_framed ? swo->format.oflow_tag : swo->format.stream))
		feed_pin(swo, bytes, size);
}

void cyc_swo_init(struct cyc_swo *swo, const struct cyc_swo_format *format, cyc_itm_handler *handler,
		  void *context)
{
	*swo = (struct cyc_swo){
		.format = *format,
		.itm = { .handler = handler, .context = context },
		.tpiu = { .handler = take_stream, .on_slip = take_loss, .context = swo },
		.oflow = { .handler = take_oflow, .on_loss = take_loss, .context = swo },
		.skip = format->first_frame,
		.oflow_skip = format->oflow_start,
	};
}

void cyc_swo_feed(struct cyc_swo *swo, const uint8_t *bytes, size_t size)
{
	const size_t skipped = CYC_MIN(swo->oflow_skip, size);

	swo->oflow_skip -= skipped;
	if (!swo->format.in_oflow)
		feed_pin(swo, bytes, size);
	else if (size > skipped)
		cyc_oflow_feed(&swo->oflow, bytes + skipped, size - skipped);
}

static int64_t score_of(struct cyc_itm *itm)
{
	cyc_itm_flush(itm);
	return (int64_t)itm->counts.trusted_bytes - DAMAGE_WEIGHT * (int64_t)itm->counts.damaged_bytes;
}

static void take_any_stream(void *context, uint8_t stream, const uint8_t *bytes, size_t size)
{
	struct cyc_itm *decoders = context;

	if (stream != CYC_TPIU_PADDING && stream <= CYC_TPIU_LAST_SOURCE)
		cyc_itm_feed(&decoders[stream], bytes, size);
}

/* How well the bytes read as frames from format->first_frame on; 0 for not at all. Lists the streams. */
static int64_t try_frames(const uint8_t *bytes, size_t size, struct cyc_itm *decoders,
			  struct cyc_swo_format *format)
{
	struct cyc_tpiu tpiu = { .handler = take_any_stream, .context = decoders };
	size_t sources = 0;
	int64_t total = 0;

	memset(decoders, 0, (CYC_TPIU_LAST_SOURCE + 1) * sizeof(*decoders));
	cyc_tpiu_feed(&tpiu, bytes + format->first_frame, size - format->first_frame);
	for (uint8_t id = 1; id <= CYC_TPIU_LAST_SOURCE; id++) {
		const int64_t score = score_of(&decoders[id]);

		/* A glitch names a few more, but with next to no bytes. */
		sources += decoders[id].counts.bytes > size / 512;
		if (score < MIN_STREAM_BYTES || cyc_itm_is_garbage(&decoders[id]) ||
		    format->stream_count == CYC_SWO_MAX_STREAMS)
			continue;
		format->streams[format->stream_count++] = id;
		total += score;
	}
	format->stream = format->streams[0];
	if (!total || sources > MAX_SOURCES)
		return 0;
	/* A frame sync that falls between frames settles it. */
	return tpiu.syncs && !tpiu.slips ? total + (int64_t)size : total;
}

/* Digits and letters are valid headers, so an exported table would decode. Characters that were sent to one
 * stimulus port can be all text too, but then every other byte is the same header. */
static bool is_text(const uint8_t *bytes, size_t size)
{
	bool varies[2] = { false, false };

	for (size_t i = 0; i < size; i++) {
		if (!isprint(bytes[i]) && !isspace(bytes[i]))
			return false;
		varies[i % 2] |= bytes[i] != bytes[i % 2];
	}
	return varies[0] && varies[1];
}

static int detect_pin(const uint8_t *bytes, size_t size, struct cyc_swo_format *format, struct cyc_error *err)
{
	struct cyc_itm raw = { 0 };

	*format = (struct cyc_swo_format){ 0 };
	if (!size)
		return cyc_fail(err, CYC_INVALID,
				"the capture is empty; check that SWO is turned on and wired up");
	if (is_text(bytes, size))
		return cyc_fail(err, CYC_INVALID,
				"text, not trace bytes; export the UART decoder's output as binary");
	cyc_itm_feed(&raw, bytes, size);

	const int64_t raw_score = score_of(&raw);
	int64_t best = cyc_itm_is_garbage(&raw) ? 0 : CYC_MAX(raw_score, 1);
	struct cyc_itm *decoders = calloc(CYC_TPIU_LAST_SOURCE + 1, sizeof(*decoders));

	if (!decoders)
		return cyc_fail_memory(err);
	for (uint8_t first = 0; first < CYC_TPIU_FRAME_SIZE && first < size; first++) {
		struct cyc_swo_format framed = { .is_framed = true, .first_frame = first };
		const int64_t score = try_frames(bytes, size, decoders, &framed);

		if (score > best) {
			best = score;
			*format = framed;
		}
	}
	free(decoders);
	if (best > 0)
		return 0;
	return cyc_fail(err, CYC_INVALID,
			"not ITM trace, raw or in TPIU or OFLOW frames; check the baud rate, and that the "
			"file holds the decoded "
			"bytes and not a logic analyser's samples");
}

/* The bytes under one tag of an OFLOW capture, and which tags it has. */
struct tag_bytes {
	struct cyc_oflow oflow;
	uint32_t tag;
	bool is_used[UINT8_MAX + 1];
	uint8_t bytes[CYC_SWO_DETECT_SIZE];
	size_t size;
};

static void take_tag(void *context, uint8_t tag, const uint8_t *bytes, size_t size)
{
	struct tag_bytes *found = context;

	found->is_used[tag] = true;
	if (tag == found->tag) {
		memcpy(found->bytes + found->size, bytes, size);
		found->size += size;
	}
}

static void read_tag(struct tag_bytes *found, uint32_t tag, const uint8_t *bytes, size_t size)
{
	found->oflow = (struct cyc_oflow){ .handler = take_tag, .context = found };
	found->tag = tag;
	found->size = 0;
	cyc_oflow_feed(&found->oflow, bytes, size);
}

static int detect_tags(struct tag_bytes *found, const uint8_t *bytes, size_t size,
		       struct cyc_swo_format *format, struct cyc_error *err)
{
	for (uint32_t tag = 0; tag <= UINT8_MAX && format->stream_count < CYC_SWO_MAX_STREAMS; tag++) {
		struct cyc_swo_format inner;

		if (!found->is_used[tag])
			continue;
		read_tag(found, tag, bytes, size);
		if (detect_pin(found->bytes, found->size, &inner, err))
			continue;
		if (inner.is_framed && !format->stream_count) {
			*format = inner;
			format->oflow_tag = (uint8_t)tag;
			break;
		}
		if (!inner.is_framed)
			format->streams[format->stream_count++] = (uint8_t)tag;
	}
	format->stream = format->streams[0];
	if (!format->stream_count)
		return cyc_fail(
			err, CYC_INVALID,
			"it is in Orbuculum's OFLOW frames, but they hold no ITM trace; check the baud rate");
	return 0;
}

int cyc_swo_detect(const uint8_t *bytes, size_t size, struct cyc_swo_format *format, struct cyc_error *err)
{
	const size_t length = strlen(CYC_OFLOW_SIGNATURE);
	const size_t start = size >= length && !memcmp(bytes, CYC_OFLOW_SIGNATURE, length) ? length : 0;
	struct tag_bytes *found = calloc(1, sizeof(*found));

	if (!found)
		return cyc_fail_memory(err);
	*format = (struct cyc_swo_format){ 0 };
	size = CYC_MIN(size, CYC_SWO_DETECT_SIZE);
	read_tag(found, 0, bytes + start, size - start);

	/* Other bytes make a frame by chance, but only a short one. */
	const bool in_oflow =
		start || (found->oflow.frame_bytes > size / 4 &&
			  found->oflow.frame_bytes > MIN_MEAN_OFLOW_FRAME * found->oflow.frames);
	const int status = in_oflow ? detect_tags(found, bytes + start, size - start, format, err)
				    : detect_pin(bytes, size, format, err);

	format->in_oflow = in_oflow;
	format->oflow_start = (uint8_t)start;
	free(found);
	return status;
}
