/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_BASE_TEXT_H
#define CYC_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Makes text from a user, an image or a target safe for a terminal and for JSON, in place: each byte of a
 * control character or of broken UTF-8 becomes '?'. Returns text. */
char *cyc_text_clean(char *text);

/* The same, but newlines stay. */
char *cyc_text_clean_lines(char *text);

/* The same, but newlines become spaces. */
char *cyc_text_clean_joined(char *text);

/* Cuts white space, the no-break kind too, from both ends, in place. */
char *cyc_text_trim(char *text);

/* Copies as much as fits, always terminated. */
void cyc_text_copy(char *to, size_t size, const char *from);

/* FNV-1a, as a key for a struct cyc_map. */
static inline uint64_t cyc_text_hash(const char *text)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
	return hash;
}

/* Finds the candidate that a misspelling most likely meant. Start with { .typed = text }. */
struct cyc_nearest {
	const char *typed;
	const char *best; /* NULL while nothing offered is near enough */
	size_t distance;
};

void cyc_nearest_offer(struct cyc_nearest *nearest, const char *candidate);

#endif
