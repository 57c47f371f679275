/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines that the vendor's example and PrintTimeStamp print, inside any log. */
#include "ascend/readings.h"

#include "ascend/stamps.h"
#include "base/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DECIMAL_MARK "Observed:"
#define HEX_MARK "Observed hex:"
#define SPACES " \t"
#define NO_BREAK_SPACE "\xc2\xa0"

static bool mentions(const struct cyc_file *text, const char *word)
{
	return memmem(text->bytes, text->size, word, strlen(word)) != NULL;
}

bool cyc_is_readings_log(const struct cyc_file *text)
{
	return mentions(text, DECIMAL_MARK) || mentions(text, HEX_MARK) ||
	       (mentions(text, "descId") && mentions(text, "timeStamp"));
}

/* Terminal colours, the NUL bytes that a crash leaves in a log, and the no-break spaces of pasted text each
 * become one space. */
static void blank_noise(struct cyc_file *text)
{
	size_t kept = 0;

	for (size_t i = 0; i < text->size;) {
		const char *at = text->bytes + i;
		size_t noise = !*at;

		if (at[0] == '\033' && at[1] == '[')
			noise = 3 + strspn(at + 2, "0123456789;");
		else if (strncmp(at, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0)
			noise = strlen(NO_BREAK_SPACE);
		text->bytes[kept++] = (char)(noise ? ' ' : *at);
		i += CYC_MAX(noise, 1);
	}
	text->bytes[kept] = '\0';
	text->size = kept;
}

/* Reads up to three numbers, and stops at whatever else follows them. */
static int parse_values(char *text, bool hex, uint64_t *values, size_t *count, struct cyc_error *err)
{
	for (*count = 0; *count < 3; (*count)++) {
		text += strspn(text, SPACES);
		if (!isdigit((unsigned char)*text) && strncmp(text, "-1", 2) != 0)
			return 0;

		char *end = text + strcspn(text, SPACES "\"\\");
		const bool last = !*end || *end == '"' || *end == '\\';

		*end = '\0';
		if (end[-1] == ',')
			end[-1] = '\0';
		values[*count] = CYC_NOT_WRITTEN;
		if (hex && strncmp(text, "0x", 2) != 0 && strncmp(text, "0X", 2) != 0)
			return cyc_fail(err, CYC_INVALID, "'%.40s' does not begin with 0x", text);
		if (strcmp(text, "-1") != 0 &&
		    cyc_parse_integer(text, 0, UINT64_MAX, &values[*count], err) != 0)
			return CYC_INVALID;
		text = last ? end : end + 1;
	}
	return 0;
}

/* The example prints each pair twice. unmatched counts the decimal lines that wait for their hex line. */
static int add_line(struct cyc_readings *readings, char *text, bool hex, struct cyc_map *unmatched,
		    struct cyc_error *err)
{
	uint64_t values[3] = { 0, 0, CYC_NOT_WRITTEN };
	size_t count = 0;
	const int status = parse_values(text, hex, values, &count, err);

	if (status || !count)
		return status; /* without numbers, it is some other program's "Observed:" */
	if (count < 2)
		return cyc_fail(err, CYC_INVALID,
				"it has one value, and needs the readings before and after");

	uint64_t *waiting = cyc_map_at(unmatched, values[0] * UINT64_C(0x9e3779b97f4a7c15) + values[1]);

	if (!waiting)
		return cyc_fail_memory(err);
	if (hex && *waiting) {
		(*waiting)--;
		return 0;
	}
	*waiting += !hex;
	readings->sources++;

	const struct cyc_pair pair = {
		.before = values[0],
		.after = values[1],
		.contradicted = values[2] != CYC_NOT_WRITTEN && values[2] != values[1] - values[0],
	};

	return cyc_readings_add(readings, NULL, NULL, pair, err);
}

int cyc_readings_from_log(struct cyc_readings *readings, struct cyc_file *text, struct cyc_error *err)
{
	const size_t before = readings->sources;
	struct cyc_map unmatched = { 0 };
	struct cyc_stamps stamps = { 0 };
	char *rest = text->bytes;
	int status = 0;

	blank_noise(text);
	for (size_t number = 1; !status && rest; number++) {
		char *line = strsep(&rest, "\n");
		char *decimal = strstr(line, DECIMAL_MARK);
		char *hex = strstr(line, HEX_MARK);

		status = cyc_stamps_add_line(&stamps, line, rest != NULL, err);
		if (decimal && !status)
			status = add_line(readings, decimal + strlen(DECIMAL_MARK), false, &unmatched, err);
		if (hex && !status)
			status = add_line(readings, hex + strlen(HEX_MARK), true, &unmatched, err);
		if (status)
			cyc_error_prefix(err, "line %zu: ", number);
	}
	cyc_map_release(&unmatched);
	if (!status && !stamps.all.count && readings->sources == before)
		status = cyc_fail(err, CYC_INVALID, "no numbers follow its 'Observed:' or 'descId is'");
	if (!status)
		status = cyc_stamps_pair(&stamps, readings, err);
	free(stamps.all.items);
	return status;
}
