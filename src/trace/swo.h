/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bytes of an SWO pin or a trace buffer, raw, TPIU-framed or in OFLOW frames, into ITM packets.
 *
 *	struct cyc_swo_format format;
 *	struct cyc_swo swo;
 *
 *	if (cyc_swo_detect(start, start_size, &format, err))
 *		...
 *	cyc_swo_init(&swo, &format, on_packet, job);
 *	cyc_swo_feed(&swo, start, start_size);	from the very first byte again, then the rest
 *	cyc_itm_finish(&swo.itm);
 *
 * A caller that set up the TPIU itself knows the format, and fills it in. trace/itm.h tells what comes out;
 * swo.itm has the counts, and takes cyc_itm_flush() and cyc_itm_is_garbage(). */
#ifndef CYC_TRACE_SWO_H
#define CYC_TRACE_SWO_H

#include "base/error.h"
#include "trace/itm.h"
#include "trace/oflow.h"
#include "trace/tpiu.h"

/* cyc_swo_detect() looks at no more than this. */
#define CYC_SWO_DETECT_SIZE 65536
#define CYC_SWO_MAX_STREAMS 8

/* All zeros is raw ITM. */
struct cyc_swo_format {
	bool is_framed;
	uint8_t first_frame; /* bytes to skip before it */
	uint8_t stream; /* the ID to decode. Detection takes the lowest of streams; set another for its core
			 */
	uint8_t streams[CYC_SWO_MAX_STREAMS]; /* every ID that carries ITM, in order; ETM is left out */
	size_t stream_count;
	bool in_oflow;       /* without TPIU frames inside, the streams are its tags */
	uint8_t oflow_start; /* bytes to skip before it */
	uint8_t oflow_tag;   /* that holds the TPIU frames */
};

/* Finds the format from the start of a capture, by decoding it in every way: it needs no sync of either
 * kind. Fails with CYC_INVALID and the likely causes if no way makes sense. */
int cyc_swo_detect(const uint8_t *bytes, size_t size, struct cyc_swo_format *format, struct cyc_error *err);

/* It points into itself, so it must stay where it was initialised. It owns nothing. */
struct cyc_swo {
	struct cyc_swo_format format;
	struct cyc_itm itm; /* offsets in its packets count the chosen stream's bytes only */
	struct cyc_tpiu tpiu;
	struct cyc_oflow oflow;
	size_t skip, oflow_skip;
};

void cyc_swo_init(struct cyc_swo *swo, const struct cyc_swo_format *format, cyc_itm_handler *handler,
		  void *context);

/* A framed stream that loses bytes stays out of step until a frame sync, and shows as damage till then. */
void cyc_swo_feed(struct cyc_swo *swo, const uint8_t *bytes, size_t size);

#endif
