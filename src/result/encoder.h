/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writing the fields of records. Private to this folder. */
#ifndef CYC_RESULT_ENCODER_H
#define CYC_RESULT_ENCODER_H

#include "result/codec.h"

#include <stdlib.h>
#include <string.h>

struct cyc_encoder {
	struct cyc_blob blob;
	size_t capacity;
	const struct cyc_recorded *recorded;
	bool failed; /* memory ran out */
};

static inline void put_bytes(struct cyc_encoder *out, const void *bytes, size_t size)
{
	if (!out->failed && out->blob.size + size >= out->capacity) {
		const size_t capacity = 2 * (out->blob.size + size) + 256;
		uint8_t *grown = realloc(out->blob.bytes, capacity);

		out->failed = !grown;
		out->blob.bytes = grown ? grown : out->blob.bytes;
		out->capacity = capacity;
	}
	if (out->failed)
		return;
	memcpy(out->blob.bytes + out->blob.size, bytes, size);
	out->blob.size += size;
}

static inline void put(struct cyc_encoder *out, uint64_t value)
{
	uint8_t bytes[10];
	size_t size = 0;

	for (; value >= 0x80; value >>= 7)
		bytes[size++] = (uint8_t)(value | 0x80);
	bytes[size++] = (uint8_t)value;
	put_bytes(out, bytes, size);
}

static inline void put_text(struct cyc_encoder *out, const char *text)
{
	put(out, text ? strlen(text) + 1 : 0);
	if (text)
		put_bytes(out, text, strlen(text) + 1);
}

/* details_codec.c */
void cyc_encode_recorded(struct cyc_encoder *out, uint32_t number);
void cyc_encode_details(struct cyc_encoder *out, const struct cyc_slowest *slowest);
/* tree_codec.c */
void cyc_encode_trees(struct cyc_encoder *out, const struct cyc_trees *trees);

/* values_codec.c */
void cyc_encode_values(struct cyc_encoder *out, const struct cyc_values *values, enum cyc_encoding encoding);

#endif
