/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ascend/number.h"

#include "base/array.h"
#include "base/units.h"

#include <stdbool.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define LENGTH_MAX 64

static size_t mark_length(const char *text)
{
	static const char *const marks[] = {
		",", ".", " ", "'", "_", "\u00a0", "\u202f", "\u2009", "\u2019"
	};

	for (size_t i = 0; i < CYC_COUNT(marks); i++)
		if (strncmp(text, marks[i], strlen(marks[i])) == 0)
			return strlen(marks[i]);
	return 0;
}

/* Copies the digits of the whole part, and returns what follows it. A count has no fraction, so a mark
 * before three digits parts thousands, whichever mark it is. */
static const char *take_digits(const char *text, char *digits)
{
	const size_t lead = strspn(text, DIGITS);
	const char *mark = text + lead;
	const size_t length = mark_length(mark);
	const char *at = mark;

	digits = mempcpy(digits, text, lead);
	while (length && lead && lead <= 3 && *text != '0' && strncmp(at, mark, length) == 0) {
		const size_t group = strspn(at + length, DIGITS);
		/* In India, groups before the last have two digits. */
		const bool indian = group == 2 && *mark == ',' && at[length + group] == ',';

		if (group != 3 && !indian)
			break;
		digits = mempcpy(digits, at + length, group);
		at += length + group;
	}
	*digits = '\0';
	return at;
}

int cyc_parse_cell(const char *text, uint64_t *value, struct cyc_error *err)
{
	char bare[LENGTH_MAX + 1] = "";
	char digits[LENGTH_MAX + 1];
	const char *start = text + strspn(text, "='\"+");

	if (strlen(text) > LENGTH_MAX)
		return cyc_fail(err, CYC_INVALID, "'%.20s...' is too long for a count", text);
	memcpy(bare, start, strcspn(start, "\""));
	*value = UINT64_MAX;
	if (!*text || strcmp(bare, "-1") == 0)
		return 0;
	if (strncasecmp(bare, "0x", 2) == 0)
		return cyc_parse_integer(bare, 0, UINT64_MAX, value, err);

	const char *rest = take_digits(bare, digits);
	const char *past_fraction = rest + strspn(rest, ".," DIGITS);

	if (*digits && (*past_fraction == 'e' || *past_fraction == 'E'))
		return cyc_fail(
			err, CYC_INVALID,
			"'%s' is in scientific notation, which loses digits; format the column as text "
			"and export it again from the original",
			text);
	if ((*rest == '.' || *rest == ',') && !rest[1 + strspn(rest + 1, "0")])
		rest = "";
	if (!*digits || *rest)
		return cyc_fail(err, CYC_INVALID, "'%s' is not a whole number of cycles", text);
	return cyc_parse_integer(digits, 0, UINT64_MAX, value, err);
}
