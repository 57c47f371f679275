/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading the fields of records. Private to this folder. */
#ifndef CYC_RESULT_DECODER_H
#define CYC_RESULT_DECODER_H

#include "result/codec.h"

/* After damage every read yields 0, and the current record is the last. */
struct cyc_decoder {
	const uint8_t *at;
	const uint8_t *end;
	bool damaged;
	bool starved;  /* memory ran out */
	bool too_deep; /* a stack */

	struct cyc_result *result;
	uint64_t started_ns;
	/* Whom the figures are about. timing is NULL for an interrupt. */
	struct cyc_timing *timing;
	struct cyc_series *series;
	size_t series_count;
	uint64_t *drops;
	bool took_slowest; /* the last such record was the slowest so far */
};

static inline bool is_fine(const struct cyc_decoder *in)
{
	return !in->damaged && !in->starved;
}

static inline uint64_t get(struct cyc_decoder *in)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && in->at < in->end && !in->damaged; shift += 7) {
		const uint8_t byte = *in->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	in->damaged = true;
	return 0;
}

static inline uint64_t get_up_to(struct cyc_decoder *in, uint64_t max)
{
	const uint64_t value = get(in);

	in->damaged |= value > max;
	return in->damaged ? 0 : value;
}

static inline uint32_t get32(struct cyc_decoder *in)
{
	return (uint32_t)get_up_to(in, UINT32_MAX);
}

/* Of things that follow, each of which takes a byte at least. */
static inline size_t get_count(struct cyc_decoder *in)
{
	const uint64_t count = get(in);

	in->damaged |= count > (size_t)(in->end - in->at);
	return in->damaged ? 0 : (size_t)count;
}

static inline const char *get_optional_text(struct cyc_decoder *in)
{
	const size_t size = get_count(in);
	const char *text = (const char *)in->at;

	in->damaged |= size && text[size - 1];
	in->at += size;
	return size && !in->damaged ? text : NULL;
}

static inline const char *get_text(struct cyc_decoder *in)
{
	const char *text = get_optional_text(in);

	in->damaged |= !text;
	return text ? text : "";
}

static inline uint64_t shifted(const struct cyc_decoder *in, uint64_t at_ns)
{
	const uint64_t wall_ns = in->started_ns + at_ns;

	return wall_ns - CYC_MIN(wall_ns, in->result->started_ns);
}

/* details_codec.c. The first returns the number of the values. */
uint32_t cyc_decode_recorded(struct cyc_decoder *in);
void cyc_decode_details(struct cyc_decoder *in);
/* tree_codec.c */
void cyc_decode_trees(struct cyc_decoder *in);

/* values_codec.c */
void cyc_decode_variable(struct cyc_decoder *in);
void cyc_decode_samples(struct cyc_decoder *in);

#endif
