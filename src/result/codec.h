/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_RESULT_CODEC_H
#define CYC_RESULT_CODEC_H

#include "result/result.h"

/* A result as bytes, for the store. Decoding adds to a result, so the same code replays a range and joins old
 * slices.
 *
 * The data of a slice, and of a row of calls, is a series of records and then their CRC-32, little-endian.
 * A record is its number and its fields. Each slice declares all that it uses, so slices add up.
 *
 *   number    unsigned LEB128; enums have the values of event.h. A field without a mark is a number
 *   r:real    a whole value plus 1; or 0, and then the bits of a double as a number
 *   t:text    its size with the final NUL, and the bytes; size 0 for none
 *   [list]    the number of items, and the items
 *   map       [key less the key before, count]
 *
 *    1 source     t:probe, t:core, t:chip
 *    2 clock      hertz, r:error, source
 *    3 progress   ns, cycles, halts, halted ns, resets
 *    4 notice     level, t:text
 *    5 timing     t:name, earlier timings of that name, method, address, end address, cyc_timing_flag,
 *                 calibrated, overhead
 *    6 interrupt  exception, t:name, method
 *    7 drops      cause, count
 *    8 slowest    cycles, return address, r0 to r3
 *    9 tally      series, interrupted, count; min, max and r:sum of the best, the low and the high figures;
 *                 r:squared deviations; widest bounds; a map of cycles cut to their leading 8 bits
 *   10 calls      series, [start less the start before (the first: less the run's) modulo 2^64, cycles,
 *                 cyc_call_flag; if bounded, cycles less low and high less cycles; with a new origin, the
 *                 return address and the task id, which hold for the calls that follow; with values,
 *                 [t:name, kind, bits or 0 if unknown, the 64 bits of the value]]
 *   11 reading    t:core, before, after less before
 *   12 task       id, t:name, is a handler
 *   13 addresses  a map of samples
 *   14 functions  sampling slices, r:sum of n*n, and a map whose items go on with r:sum of x*x and r:sum of
 *                 x*n. x is the key's samples in a slice, and n all of them. The key is the function's
 *                 address; 2^32 and the next two are asleep, halted and unreadable
 *   15 tasks      the same, by task
 *   16 stacks     [parent's number from 1, or 0; address; stacks that end here]
 *   17 load       step in ns, [steps since the run's start, ns, samples, asleep, halted, unreadable]
 *   18 variable   its declaration; has cycles, stamp error; samples, missed, finite; the values min, max and
 *                 last; the sum, as a float's value; step in ns, [steps since the run's start, min, max,
 *                 samples, sum]
 *   19 samples    [declaration]; [ns and cycles, each less the one before; a mask of the variables that have
 *                 a value; those values]
 *   20 own time   no fields
 *   21 estimate   series; r:best, r:low and r:high of the runs, then of the mean
 *   22 details    flags (1 all parameters are listed, 2 r0 to r3 were not read), [t:name, t:type, t:value],
 *                 [address in a caller]
 *   23 trees      calls, and the typical, the slowest and the mean tree, in place of earlier ones. Each is
 *                 [parent (not for the root), t:name, t:file, line, flags (1 inlined, 2 folded, 4 shared),
 *                 and calls, self and error as the bits of doubles], and [node, cycles] in order of time
 *
 * A variable's declaration is t:name, its enum cyc_value_kind, bits, whether it may tear, and
 * [value, t:enumerator]. A signed value is zigzag-coded, and a float is a double with its bytes reversed. */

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
