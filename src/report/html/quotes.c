/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/html/quotes.h"

#include "base/file.h"
#include "base/text.h"
#include "image/source.h"

#include <stdlib.h>
#include <string.h>

#define FILE_MAX (8 << 20)
#define HELD_MAX (32 << 20)
#define TAB_WIDTH 4

struct cyc_quoted_file {
	const char *path;
	struct cyc_file file;
	CYC_ARRAY(uint32_t) starts; /* of its lines; none if it cannot be read */
};

static void read_lines(const struct cyc_image *image, struct cyc_quoted_file *quoted)
{
	char *path = cyc_source_find(image, quoted->path);
	struct cyc_error ignored;
	const bool is_read = path && !cyc_file_read(path, FILE_MAX, &quoted->file, &ignored) &&
			     !cyc_file_as_text(&quoted->file, &ignored);

	free(path);
	if (!is_read)
		return;
	for (const char *at = quoted->file.bytes; at; at = (at = strchr(at, '\n')) ? at + 1 : NULL) {
		uint32_t *start = cyc_array_push(&quoted->starts);

		if (!start)
			return;
		*start = (uint32_t)(at - quoted->file.bytes);
	}
}

static const struct cyc_quoted_file *find_file(struct cyc_quotes *quotes, const struct cyc_image *image,
					       const char *path)
{
	for (size_t i = quotes->files.count; i-- > 0;)
		if (strcmp(quotes->files.items[i].path, path) == 0)
			return &quotes->files.items[i];
	if (quotes->bytes > HELD_MAX)
		cyc_quotes_release(quotes);

	struct cyc_quoted_file *quoted = cyc_array_push(&quotes->files);

	if (!quoted)
		return NULL;
	quoted->path = path;
	read_lines(image, quoted);
	quotes->bytes += quoted->file.size;
	return quoted;
}

struct cyc_phrase cyc_quotes_line(struct cyc_quotes *quotes, const struct cyc_image *image, const char *path,
				  uint32_t line)
{
	const struct cyc_quoted_file *quoted = path && line ? find_file(quotes, image, path) : NULL;
	struct cyc_phrase text = { "" };
	size_t length = 0;

	if (!quoted || line > quoted->starts.count)
		return text;
	for (const char *at = quoted->file.bytes + quoted->starts.items[line - 1];
	     *at && *at != '\n' && length + TAB_WIDTH < sizeof(text.text); at++) {
		const size_t width = *at == '\t' ? TAB_WIDTH - length % TAB_WIDTH : 1;

		memset(text.text + length, *at == '\t' ? ' ' : *at, width);
		length += width;
	}
	cyc_text_clean(text.text);
	return text;
}

void cyc_quotes_release(struct cyc_quotes *quotes)
{
	for (size_t i = 0; i < quotes->files.count; i++) {
		free(quotes->files.items[i].file.bytes);
		free(quotes->files.items[i].starts.items);
	}
	free(quotes->files.items);
	*quotes = (struct cyc_quotes){ 0 };
}
