/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The TPIU's formatter (CoreSight Architecture Specification, chapter D4), which interleaves the streams of
 * several trace sources in frames of 16 bytes. */
#ifndef CYC_TRACE_TPIU_H
#define CYC_TRACE_TPIU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CYC_TPIU_FRAME_SIZE 16
#define CYC_TPIU_PADDING 0       /* the stream that fills frames up */
#define CYC_TPIU_LAST_SOURCE 111 /* those above are reserved */
#define CYC_TPIU_UNKNOWN 128     /* stands for the stream of the bytes before the first ID */

/* Gets a run of one stream's bytes, padding included. */
typedef void cyc_tpiu_handler(void *context, uint8_t stream, const uint8_t *bytes, size_t size);

/* Zero-initialise it and set the first three. The first byte fed starts a frame; a frame sync corrects that
 * at any time. It owns nothing. */
struct cyc_tpiu {
	cyc_tpiu_handler *handler;
	void (*on_slip)(
		void *context); /* a sync came inside a frame, so what came before was wrong; may be NULL */
	void *context;
	uint64_t frames;
	uint64_t syncs;
	uint64_t slips;

	/* The rest is private. */
	uint8_t frame[CYC_TPIU_FRAME_SIZE];
	uint8_t fill;
	uint8_t stream;
	bool has_stream;
	uint32_t recent; /* the last four bytes */
};

void cyc_tpiu_feed(struct cyc_tpiu *tpiu, const uint8_t *bytes, size_t size);

#endif
