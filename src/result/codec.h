/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_RESULT_CODEC_H
#define CYC_RESULT_CODEC_H

#include "result/result.h"

/* A result as bytes, for the store. docs/recordings.md describes them. Decoding adds to a result, so the
 * same code replays a range and joins old slices. */

/* Stored: add to the end only. */
enum cyc_record {
	CYC_RECORD_SOURCE = 1,
	CYC_RECORD_CLOCK,
	CYC_RECORD_PROGRESS,
	CYC_RECORD_NOTICE,
	CYC_RECORD_TIMING, /* this and the next name whom the five after them are about */
	CYC_RECORD_IRQ,
	CYC_RECORD_DROPS,
	CYC_RECORD_SLOWEST,
	CYC_RECORD_TALLY,
	CYC_RECORD_CALLS,
	CYC_RECORD_READING,
	CYC_RECORD_TASK,
	CYC_RECORD_PCS,
	CYC_RECORD_FUNCTIONS,
	CYC_RECORD_TASK_SHARES,
	CYC_RECORD_STACKS,
	CYC_RECORD_LOAD,
	CYC_RECORD_VARIABLE,
	CYC_RECORD_SAMPLES,
	CYC_RECORD_OWN, /* the records that follow are about the timing's own time */
	CYC_RECORD_ESTIMATE,
	CYC_RECORD_DETAILS, /* of the slowest call just before it */
	CYC_RECORD_TREES,   /* of the timing */
};

/* Stored flags of a timing, and of a single call. */
enum cyc_timing_flag {
	CYC_TIMING_MASKED = 1,
	CYC_TIMING_OWN = 2,
};

/* Four bits of those flags hold an enum cyc_place. */
#define CYC_TIMING_PLACE_SHIFT 8

enum cyc_call_flag {
	CYC_CALL_INTERRUPTED = 1,
	CYC_CALL_BOUNDED = 2,
	CYC_CALL_WAITED = 4,
	CYC_CALL_NEW_ORIGIN = 8, /* its caller or task is not that of the call before */
	CYC_CALL_HAS_VALUES = 16,
	CYC_CALL_FLAGS = 31,
};

enum cyc_encoding {
	CYC_ENCODE_SUMS,  /* all but the single calls, readings and samples of variables */
	CYC_ENCODE_CALLS, /* only those */
};

/* free() the bytes. */
struct cyc_blob {
	uint8_t *bytes;
	size_t size;
};

int cyc_result_encode(const struct cyc_result *result, enum cyc_encoding encoding, struct cyc_blob *blob,
		      struct cyc_error *err);

/* started_ns is that of the result that was encoded. Damage is CYC_INVALID, and may leave part added. */
int cyc_result_decode(struct cyc_result *result, const uint8_t *bytes, size_t size, uint64_t started_ns,
		      struct cyc_error *err);

#endif
