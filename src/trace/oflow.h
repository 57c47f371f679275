/* SPDX-License-Identifier: GPL-2.0-or-later */
/* OFLOW, the framing in which Orbuculum saves and serves trace. A frame is a tag that names the source, its
 * bytes, and a byte that makes the sum 0. It is coded with COBS, so that a 0 can end it. */
#ifndef CYC_TRACE_OFLOW_H
#define CYC_TRACE_OFLOW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A file begins with this; a stream from the network does not. */
#define CYC_OFLOW_SIGNATURE "%%ORBFLOW1.0.0%%"
#define CYC_OFLOW_MAX_FRAME 8192

/* Zero-initialise it and set the first three. It owns nothing. */
struct cyc_oflow {
	void (*handler)(void *context, uint8_t tag, const uint8_t *bytes, size_t size);
	void (*on_loss)(void *context); /* a frame after the first was damaged; may be NULL */
	void *context;
	uint64_t frames;
	uint64_t frame_bytes; /* of the good frames, as coded */

	/* The rest is private. */
	uint8_t frame[CYC_OFLOW_MAX_FRAME];
	size_t size;  /* it counts on past the frame's room */
	size_t coded; /* bytes since the last 0 */
	uint8_t left; /* until the next code byte */
	bool owes_zero;
};

void cyc_oflow_feed(struct cyc_oflow *oflow, const uint8_t *bytes, size_t size);

#endif
