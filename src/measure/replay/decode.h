/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_REPLAY_DECODE_H
#define CYC_MEASURE_REPLAY_DECODE_H

/* A saved SWO capture into a job's events, in constant memory: exceptions, PC samples, and the calls of one
 * function. */

#include "image/image.h"
#include "result/event.h"
#include "trace/swo.h"

struct cyc_decode_options {
	struct cyc_image *image; /* may be NULL */
	uint64_t clock_hz;       /* or 0 */
	uint32_t stream;         /* of a framed capture; 0 for the lowest that carries ITM */
	const char *calls;       /* what comparator 0 enters and the others leave, or NULL */
};

struct cyc_decode;

/* start is the capture's first CYC_SWO_DETECT_SIZE bytes, or all of a shorter one. It is not fed. */
int cyc_decode_new(const struct cyc_decode_options *options, const uint8_t *start, size_t size,
		   const struct cyc_sink *sink, struct cyc_decode **decode, struct cyc_error *err);
int cyc_decode_feed(struct cyc_decode *decode, const uint8_t *bytes, size_t size, struct cyc_error *err);
int cyc_decode_finish(struct cyc_decode *decode, struct cyc_error *err);
void cyc_decode_free(struct cyc_decode *decode);

#endif
