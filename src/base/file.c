/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/file.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Returns an errno. */
static int read_all(FILE *in, size_t limit, struct cyc_file *file)
{
	struct stat info;

	if (fstat(fileno(in), &info) == 0 && S_ISREG(info.st_mode) && (uint64_t)info.st_size > limit)
		return EFBIG;
	for (size_t room = 65536;; room = room < limit / 2 ? room * 2 : limit + 1) {
		char *bytes = realloc(file->bytes, room + 1);

		if (!bytes)
			return ENOMEM;
		file->bytes = bytes;
		file->size += fread(bytes + file->size, 1, room - file->size, in);
		bytes[file->size] = '\0';
		if (ferror(in))
			return errno;
		if (file->size > limit)
			return EFBIG;
		if (file->size < room)
			return 0;
	}
}

int cyc_file_read(const char *path, size_t limit, struct cyc_file *file, struct cyc_error *err)
{
	FILE *in = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");

	*file = (struct cyc_file){ 0 };
	if (!in)
		return cyc_fail(err, CYC_INVALID, "cannot read %s: %s", path, strerror(errno));

	const int cause = read_all(in, limit, file);

	if (in != stdin)
		fclose(in);
	if (!cause)
		return 0;
	free(file->bytes);
	*file = (struct cyc_file){ 0 };
	if (cause == EFBIG)
		return cyc_fail(err, CYC_INVALID, "%s is larger than the limit of %zu %s", path,
				limit >> 20 ? limit >> 20 : limit >> 10, limit >> 20 ? "MiB" : "KiB");
	return cyc_fail(err, CYC_INVALID, "cannot read %s: %s", path, strerror(cause));
}

/* By its byte order mark. NULL if it is not UTF-16. */
static const char *utf16_order(const struct cyc_file *file)
{
	const uint8_t *b = (const uint8_t *)file->bytes;

	if (file->size < 4 || file->size % 2)
		return NULL;
	if (b[0] == 0xff && b[1] == 0xfe)
		return "UTF-16LE";
	if (b[0] == 0xfe && b[1] == 0xff)
		return "UTF-16BE";
	return NULL;
}

static int convert(struct cyc_file *file, const char *encoding, struct cyc_error *err)
{
	iconv_t converter = iconv_open("UTF-8", encoding);

	if ((intptr_t)converter == -1)
		return cyc_fail(err, CYC_INVALID, "this system cannot read UTF-16; save the file as UTF-8");

	size_t room = file->size / 2 * 3;
	size_t left = file->size;
	char *text = malloc(room + 1);
	char *from = file->bytes;
	char *to = text;
	const bool done = text && iconv(converter, &from, &left, &to, &room) != (size_t)-1;

	iconv_close(converter);
	if (!done) {
		free(text);
		return cyc_fail(err, CYC_INVALID, "it begins as UTF-16 text, but is not");
	}
	free(file->bytes);
	*file = (struct cyc_file){ text, (size_t)(to - text) };
	*to = '\0';
	return 0;
}

int cyc_file_as_text(struct cyc_file *file, struct cyc_error *err)
{
	const char *encoding = utf16_order(file);
	const int status = encoding ? convert(file, encoding, err) : 0;

	if (status)
		return status;

	char *text = file->bytes;
	size_t size = 0;

	for (size_t i = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; i < file->size; i++) {
		if (text[i] != '\r')
			text[size++] = text[i];
		else if (text[i + 1] != '\n')
			text[size++] = '\n';
	}
	text[size] = '\0';
	file->size = size;
	return 0;
}
