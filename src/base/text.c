/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/text.h"

#include "base/array.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

#define NEAREST_MAX_LENGTH 128
#define NO_BREAK_SPACE "\xc2\xa0"

/* The length of the printable UTF-8 character at text, or 0. */
static size_t printable_length(const uint8_t *text)
{
	static const uint32_t smallest[] = { 0, 0, 0xa0, 0x800, 0x10000 };

	if (text[0] < 0x80)
		return text[0] >= 0x20 && text[0] != 0x7f;
	if (text[0] < 0xc2 || text[0] > 0xf4)
		return 0;

	const size_t length = 2U + (text[0] >= 0xe0) + (text[0] >= 0xf0);
	uint32_t code = text[0] & 0x7fU >> length;

	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3fU);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

static char *clean(char *text, bool keep_newlines)
{
	for (char *at = text; *at;) {
		const size_t length =
			keep_newlines && *at == '\n' ? 1 : printable_length((const uint8_t *)at);

		if (length)
			at += length;
		else
			*at++ = '?';
	}
	return text;
}

char *cyc_text_clean(char *text)
{
	return clean(text, false);
}

char *cyc_text_clean_lines(char *text)
{
	return clean(text, true);
}

char *cyc_text_clean_joined(char *text)
{
	for (char *at = text; (at = strchr(at, '\n'));)
		*at = ' ';
	return cyc_text_clean(text);
}

void cyc_text_copy(char *to, size_t size, const char *from)
{
	const size_t length = strnlen(from, size - 1);

	memmove(to, from, length);
	to[length] = '\0';
}

char *cyc_text_trim(char *text)
{
	while (isspace((unsigned char)*text) || strncmp(text, NO_BREAK_SPACE, 2) == 0)
		text += isspace((unsigned char)*text) ? 1 : 2;
	for (size_t length = strlen(text); length; text[length] = '\0') {
		if (length >= 2 && strcmp(text + length - 2, NO_BREAK_SPACE) == 0)
			length -= 2;
		else if (isspace((unsigned char)text[length - 1]))
			length--;
		else
			break;
	}
	return text;
}

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edit distance, where two swapped neighbours count as one edit and letter case as none. */
static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][NEAREST_MAX_LENGTH + 1] = { { 0 } };

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			const size_t gap = CYC_MIN(above[j], row[j - 1]) + 1;
			const size_t change = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);

			row[j] = CYC_MIN(gap, change);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				row[j] = CYC_MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

void cyc_nearest_offer(struct cyc_nearest *nearest, const char *candidate)
{
	const size_t typed = strlen(nearest->typed);
	const size_t length = strlen(candidate);
	const size_t allowed = 1 + typed / 4;

	if (typed > NEAREST_MAX_LENGTH || length > NEAREST_MAX_LENGTH || length > typed + allowed ||
	    typed > length + allowed)
		return;

	const size_t found = distance(nearest->typed, typed, candidate, length);

	if (found <= allowed && (!nearest->best || found < nearest->distance)) {
		nearest->best = candidate;
		nearest->distance = found;
	}
}
