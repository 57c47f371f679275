/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/page.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define WIDTH 80
#define INDENT 2
#define GUTTER 2
#define COLUMNS_MAX 12
#define BAR_MAX 60
/* A longer cell pushes the rest of its own row along, and not every row's. */
#define COLUMN_WIDTH_MAX 44

static CYC_PRINTF(2, 0) char *compose(struct cyc_page *page, const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) >= 0)
		return cyc_text_clean(text);
	page->failed = true;
	return NULL;
}

static size_t width_of(const char *text, size_t length)
{
	size_t width = 0;

	for (size_t i = 0; i < length; i++)
		width += ((unsigned char)text[i] & 0xc0) != 0x80;
	return width;
}

static void put_markdown(FILE *out, const char *text)
{
	for (const char *at = text; *at; at++) {
		const bool inside_word =
			at > text && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
		const bool opens_block = at == text && strchr("+-=", *at) && !isdigit((unsigned char)at[1]);

		if (strchr("\\`*[]<>|&~#$", *at) || (*at == '_' && !inside_word) || opens_block)
			fputc('\\', out);
		fputc(*at, out);
	}
}

static void set_style(const struct cyc_page *page, enum cyc_style style, bool on)
{
	static const char *const codes[] = { NULL, "1", "2", "32", "33", "1;31", "36" };

	if (page->markdown && (style == CYC_STYLE_STRONG || style == CYC_STYLE_BAD))
		fputs("**", page->out);
	else if (!page->markdown && page->colour && codes[style])
		fprintf(page->out, "\033[%sm", on ? codes[style] : "0");
}

static void put(const struct cyc_page *page, enum cyc_style style, const char *text)
{
	if (!*text)
		return;
	set_style(page, style, true);
	if (page->markdown)
		put_markdown(page->out, text);
	else
		fputs(text, page->out);
	set_style(page, style, false);
}

/* Ends the line. column is where the text begins; further lines begin at indent. */
static void put_wrapped(struct cyc_page *page, enum cyc_style style, const char *text, size_t column,
			size_t indent)
{
	page->begun = true;
	if (page->markdown) {
		put(page, style, text);
		fputs("\n\n", page->out);
		return;
	}
	set_style(page, style, true);
	for (const char *word = text; *word;) {
		const size_t spaces = strspn(word, " ");
		size_t length = spaces + strcspn(word + spaces, " ");

		if (spaces && column + width_of(word, length) > WIDTH) {
			fprintf(page->out, "\n%*s", (int)indent, "");
			column = indent;
			word += spaces;
			length -= spaces;
		}
		fwrite(word, 1, length, page->out);
		column += width_of(word, length);
		word += length;
	}
	set_style(page, style, false);
	fputc('\n', page->out);
}

void cyc_page_gap(struct cyc_page *page)
{
	if (page->begun && !page->markdown)
		fputc('\n', page->out);
	page->begun = false;
}

void cyc_page_heading(struct cyc_page *page, const char *name, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	char *text = compose(page, format, arguments);

	va_end(arguments);
	cyc_page_gap(page);
	put(page, CYC_STYLE_STRONG, name);
	fputs(": ", page->out);
	put_wrapped(page, CYC_STYLE_PLAIN, text ? text : "", width_of(name, strlen(name)) + 2, INDENT);
	free(text);
}

static CYC_PRINTF(4, 0) void paragraph(struct cyc_page *page, enum cyc_style style, size_t indent,
				       const char *format, va_list arguments)
{
	char *text = compose(page, format, arguments);

	if (!page->markdown)
		fprintf(page->out, "%*s", (int)indent, "");
	put_wrapped(page, style, text ? text : "", indent, INDENT);
	free(text);
}

void cyc_page_text(struct cyc_page *page, enum cyc_style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	paragraph(page, style, INDENT, format, arguments);
	va_end(arguments);
}

void cyc_page_line(struct cyc_page *page, enum cyc_style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	paragraph(page, style, 0, format, arguments);
	va_end(arguments);
}

void cyc_page_cell(struct cyc_page *page, enum cyc_style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	char *text = compose(page, format, arguments);
	struct cyc_cell *cell = text ? cyc_array_push(&page->cells) : NULL;

	va_end(arguments);
	if (cell) {
		*cell = (struct cyc_cell){ text, style };
		return;
	}
	free(text);
	page->failed = true;
}

void cyc_page_table(struct cyc_page *page, const char *columns, const char *titles)
{
	page->columns = columns;
	for (size_t i = 0; columns[i]; i++) {
		const size_t length = strcspn(titles, "|");

		cyc_page_cell(page, CYC_STYLE_FAINT, "%.*s", (int)length, titles);
		titles += length + (titles[length] != '\0');
	}
}

void cyc_page_bar(struct cyc_page *page, double solid, double shaded)
{
	const bool blocks = page->unicode || page->markdown;
	const double lengths[] = { solid, shaded };
	const char *const marks[] = { blocks ? "█" : "#", blocks ? "░" : "+" };
	char bar[2 * BAR_MAX * sizeof("█")] = "";
	char *end = bar;

	for (size_t part = 0; part < 2; part++) {
		const long length = lengths[part] > 0 ? lround(fmin(fmax(lengths[part], 1), BAR_MAX)) : 0;

		for (long i = 0; i < length; i++)
			end = stpcpy(end, marks[part]);
	}
	cyc_page_cell(page, CYC_STYLE_BAR, "%s", bar);
}

/* 0 for a column that is left out. */
static size_t column_width(const struct cyc_page *page, size_t column)
{
	const size_t count = strlen(page->columns);
	const char *title = page->cells.items[column].text;
	size_t widest = 0;

	for (size_t i = count + column; i < page->cells.count; i += count)
		widest = CYC_MAX(widest,
				 width_of(page->cells.items[i].text, strlen(page->cells.items[i].text)));
	return widest ? CYC_MIN(CYC_MAX(widest, width_of(title, strlen(title))), COLUMN_WIDTH_MAX) : 0;
}

static void put_text_row(const struct cyc_page *page, const struct cyc_cell *cells, const size_t *widths)
{
	size_t owed = INDENT; /* spaces are written only when something follows them */
	bool empty = true;

	for (size_t i = 0; page->columns[i]; i++) {
		const size_t width = width_of(cells[i].text, strlen(cells[i].text));
		const size_t padding = widths[i] - CYC_MIN(width, widths[i]);

		if (!widths[i])
			continue;
		owed += page->columns[i] == 'r' ? padding : 0;
		if (width) {
			fprintf(page->out, "%*s", (int)owed, "");
			put(page, cells[i].style, cells[i].text);
			owed = 0;
			empty = false;
		}
		owed += GUTTER + (page->columns[i] == 'r' ? 0 : padding);
	}
	if (!empty)
		fputc('\n', page->out);
}

/* cells is NULL for the rule below the titles. */
static void put_markdown_row(const struct cyc_page *page, const struct cyc_cell *cells, const size_t *widths)
{
	for (size_t i = 0; page->columns[i]; i++) {
		if (!widths[i])
			continue;
		fputs("| ", page->out);
		if (cells)
			put(page, cells[i].style, cells[i].text + strspn(cells[i].text, " "));
		else
			fputs(page->columns[i] == 'r' ? "--:" : ":--", page->out);
		fputc(' ', page->out);
	}
	fputs("|\n", page->out);
}

void cyc_page_table_end(struct cyc_page *page)
{
	const size_t count = strlen(page->columns);
	const bool shown = !page->failed && page->cells.count > count;
	size_t widths[COLUMNS_MAX] = { 0 };

	for (size_t i = 0; shown && i < count; i++)
		widths[i] = column_width(page, i);
	for (size_t i = 0; shown && i + count <= page->cells.count; i += count) {
		(page->markdown ? put_markdown_row : put_text_row)(page, &page->cells.items[i], widths);
		if (page->markdown && i == 0)
			put_markdown_row(page, NULL, widths);
		page->begun = true;
	}
	if (shown && page->markdown)
		fputc('\n', page->out);
	for (size_t i = 0; i < page->cells.count; i++)
		free(page->cells.items[i].text);
	page->cells.count = 0;
}

const char *cyc_page_plus_minus(const struct cyc_page *page)
{
	return page->unicode || page->markdown ? "±" : "+-";
}

int cyc_page_finish(struct cyc_page *page, struct cyc_error *err)
{
	free(page->cells.items);
	return page->failed ? cyc_fail_memory(err) : 0;
}
