/* SPDX-License-Identifier: GPL-2.0-or-later */
/* core, label, before, after: as a program writes it, or as a spreadsheet saves it. */
#include "ascend/readings.h"

#include "ascend/number.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define CELLS_MAX 64
#define HEAD_ROWS 50
#define HEAD_BYTES 65536
#define ABSENT CELLS_MAX
#define SPREADSHEET_LIMIT UINT64_C(1000000000000000) /* it keeps 15 digits */
/* So many zeros come by chance once in a million times. */
#define ROUNDED_ZEROS 6

enum column {
	CORE,
	LABEL,
	BEFORE,
	AFTER,
	COLUMN_COUNT
};

struct row {
	char *cells[CELLS_MAX];
	size_t count; /* without the empty ones at its end */
	size_t width; /* with them */
	size_t line;
	bool unclosed; /* a quote */
};

struct layout {
	char delimiter;
	size_t columns[COLUMN_COUNT];
	size_t width;
	size_t first_line;
};

/* Evidence that a spreadsheet has rounded the numbers. */
struct rounding {
	size_t zeros;
	bool refuted;
};

/* Unquotes one cell in place, and returns the character that ended it. */
static char cut_cell(char **cursor, char delimiter, size_t *line, bool *unclosed)
{
	char *to = *cursor;
	char *from = to + strspn(to, " ");
	bool quoted = *from == '"';

	for (from += quoted; *from && (quoted || (*from != delimiter && *from != '\n')); from++) {
		*line += *from == '\n';
		if (quoted && *from == '"' && from[1] != '"')
			quoted = false;
		else
			*to++ = *(from += quoted && *from == '"');
	}

	const char end = *from;

	*unclosed = quoted;
	*cursor = end ? from + 1 : NULL;
	*to = '\0';
	return end;
}

static void cut_row(char **cursor, char delimiter, size_t *line, struct row *row)
{
	*row = (struct row){ .line = ++*line };
	for (char end = delimiter; *cursor && end == delimiter;) {
		char *cell = *cursor;

		end = cut_cell(cursor, delimiter, line, &row->unclosed);
		if (row->width == CELLS_MAX)
			continue;
		row->cells[row->width++] = cell = cyc_text_trim(cell);
		row->count = *cell ? row->width : row->count;
	}
}

static const char *cell_of(const struct row *row, const struct layout *layout, enum column column)
{
	return layout->columns[column] < row->width ? row->cells[layout->columns[column]] : "";
}

/* Whether a cell's first word is one of some: "Before (cycles)" and "core_id" count. */
static bool begins_with(const char *cell, const char *words)
{
	cell += strspn(cell, "# ");
	while (*words) {
		const size_t length = strcspn(words, " ");

		if (strncasecmp(cell, words, length) == 0 && !isalpha((unsigned char)cell[length]))
			return true;
		words += length + (words[length] != '\0');
	}
	return false;
}

static bool read_titles(const struct row *row, struct layout *layout)
{
	static const char *const titles[] = { "core coreid block blockidx", "label name",
					      "before start begin", "after end stop" };

	for (enum column column = 0; column < COLUMN_COUNT; column++) {
		layout->columns[column] = ABSENT;
		for (size_t i = row->count; i-- > 0;)
			if (begins_with(row->cells[i], titles[column]))
				layout->columns[column] = i;
	}
	layout->width = row->width;
	layout->first_line = row->line + 1;
	return layout->columns[BEFORE] != ABSENT && layout->columns[AFTER] != ABSENT;
}

/* Without titles, the columns are the usual four. */
static bool read_first_row(const struct row *row, struct layout *layout)
{
	struct cyc_error ignored;
	uint64_t value;

	*layout = (struct layout){ layout->delimiter, { 0, 1, 2, 3 }, COLUMN_COUNT, 1 };
	return row->count == COLUMN_COUNT && *row->cells[BEFORE] &&
	       cyc_parse_cell(row->cells[BEFORE], &value, &ignored) == 0 &&
	       cyc_parse_cell(row->cells[AFTER], &value, &ignored) == 0;
}

static int find_layout(const struct cyc_file *text, struct layout *layout, struct cyc_error *err)
{
	static const char delimiters[] = ",;\t|";
	char *head = malloc(HEAD_BYTES + 1);
	bool found = false;

	if (!head)
		return cyc_fail_memory(err);
	/* Titles under any delimiter come before a guess under any. */
	for (size_t attempt = 0; !found && attempt < 2 * strlen(delimiters); attempt++) {
		const bool titled = attempt < strlen(delimiters);
		char *cursor = head;
		struct row row;

		*(char *)mempcpy(head, text->bytes, CYC_MIN(text->size, HEAD_BYTES)) = '\0';
		layout->delimiter = delimiters[attempt % strlen(delimiters)];
		for (size_t line = 0; !found && cursor && line < HEAD_ROWS;) {
			cut_row(&cursor, layout->delimiter, &line, &row);
			found = titled ? read_titles(&row, layout) : read_first_row(&row, layout);
		}
	}
	free(head);
	if (found)
		return 0;
	return cyc_fail(err, CYC_INVALID,
			"it has no 'Observed:' line, and no CSV columns core, label, before, after");
}

static void weigh(struct rounding *rounding, uint64_t value)
{
	for (; value != CYC_NOT_WRITTEN && value >= SPREADSHEET_LIMIT; value /= 10) {
		rounding->zeros++;
		rounding->refuted |= value % 10 != 0;
	}
}

/* Empty rows, comments, titles that come again, and sums. */
static bool is_furniture(const struct row *row, const struct layout *layout, bool before_data)
{
	const char *before = cell_of(row, layout, BEFORE);
	const char *after = cell_of(row, layout, AFTER);
	const char *core = cell_of(row, layout, CORE);
	const bool has_digits = strpbrk(before, "0123456789") || strpbrk(after, "0123456789");
	/* Not a spreadsheet's #REF! or #N/A. */
	const bool is_comment = row->count && *row->cells[0] == '#' &&
				!(has_digits && isupper((unsigned char)row->cells[0][1]));
	struct layout again;

	if (!row->count || is_comment || (row->count == 1 && !isdigit((unsigned char)*row->cells[0])))
		return true;
	if (!has_digits && (read_titles(row, &again) || (before_data && !isdigit((unsigned char)*core))))
		return true;
	return begins_with(core, "total totals sum average mean") ||
	       (layout->columns[CORE] != ABSENT && !*core &&
		begins_with(cell_of(row, layout, LABEL), "total sum"));
}

static int add_row(struct cyc_readings *readings, const struct row *row, const struct layout *layout,
		   struct rounding *rounding, struct cyc_error *err)
{
	const char *core = layout->columns[CORE] == ABSENT ? NULL : cell_of(row, layout, CORE);
	struct cyc_pair pair = { 0 };
	struct cyc_error ignored;
	uint64_t number;
	char tidy[24];

	if (row->count > layout->width)
		return cyc_fail(err, CYC_INVALID,
				"it has %zu cells, not %zu; a cell with '%c' in it needs quotes", row->count,
				layout->width, layout->delimiter);
	if (row->width <= CYC_MAX(layout->columns[BEFORE], layout->columns[AFTER]))
		return cyc_fail(err, CYC_INVALID, "it has only %zu of %zu cells", row->width, layout->width);
	if (cyc_parse_cell(cell_of(row, layout, BEFORE), &pair.before, err) != 0 ||
	    cyc_parse_cell(cell_of(row, layout, AFTER), &pair.after, err) != 0)
		return CYC_INVALID;
	if (core && (!*core || *core == '#'))
		return cyc_fail(err, CYC_INVALID, "its core is %.20s", *core ? core : "empty");
	if (core && cyc_parse_cell(core, &number, &ignored) == 0 && number != CYC_NOT_WRITTEN) {
		snprintf(tidy, sizeof(tidy), "%" PRIu64, number);
		core = tidy;
	}
	weigh(rounding, pair.before);
	weigh(rounding, pair.after);
	return cyc_readings_add(readings, cell_of(row, layout, LABEL), core, pair, err);
}

int cyc_readings_from_csv(struct cyc_readings *readings, struct cyc_file *text, struct cyc_error *err)
{
	const size_t before = readings->pairs.count;
	struct rounding rounding = { 0 };
	struct layout layout = { 0 };
	char *cursor = text->bytes;
	int status = find_layout(text, &layout, err);

	for (size_t line = 0; !status && cursor;) {
		struct row row;

		cut_row(&cursor, layout.delimiter, &line, &row);
		if (row.unclosed)
			status = cyc_fail(err, CYC_INVALID, "a quote is never closed");
		else if (row.line >= layout.first_line &&
			 !is_furniture(&row, &layout, readings->pairs.count == before))
			status = add_row(readings, &row, &layout, &rounding, err);
		if (status)
			cyc_error_prefix(err, "line %zu: ", row.line);
	}
	if (status || rounding.refuted || !rounding.zeros)
		return status;
	readings->maybe_rounded = true;
	if (rounding.zeros < ROUNDED_ZEROS || readings->force)
		return 0;
	return cyc_fail(
		err, CYC_INVALID,
		"every long number ends in zeros after its 15th digit, as when a spreadsheet has rounded "
		"it; use the original file, or --force if the numbers are right");
}
