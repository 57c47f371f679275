/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Telling the kind of an input file, and reading raw dumps. */
#include "ascend/readings.h"

#include "base/bytes.h"

#include <stdlib.h>
#include <string.h>

#define FILE_MAX (256 << 20)
#define WORD 8
#define EXAMPLE_STRIDE 16

static uint64_t word_at(const struct cyc_file *file, size_t index)
{
	return cyc_get_le64((const uint8_t *)file->bytes + index * WORD);
}

/* Before, after, perhaps their difference, and filler: anything else means another stride. */
static bool has_example_layout(const struct cyc_file *file)
{
	for (size_t i = 0; i < file->size / WORD; i++) {
		const uint64_t word = word_at(file, i);
		const size_t place = i % EXAMPLE_STRIDE;

		if (place >= 2 && word && word != CYC_NOT_WRITTEN &&
		    (place > 2 || word != word_at(file, i - 1) - word_at(file, i - 2)))
			return false;
	}
	return true;
}

static int from_dump(struct cyc_readings *readings, const struct cyc_file *file, struct cyc_error *err)
{
	const size_t stride = readings->stride ? readings->stride : EXAMPLE_STRIDE;
	const size_t words = file->size / WORD;
	int status = 0;

	if (file->size % WORD)
		return cyc_fail(err, CYC_INVALID,
				"it is neither text nor a whole number of 64-bit words (%zu bytes)",
				file->size);
	if (!readings->stride && !has_example_layout(file))
		return cyc_fail(
			err, CYC_INVALID,
			"it is not laid out as the vendor's example, 16 words a core; --stride N says how "
			"many 64-bit words each core has");
	if (words % stride == 1 || (words > stride && words % stride))
		return cyc_fail(
			err, CYC_INVALID,
			"its %zu words do not divide by a stride of %zu; it is cut short, or needs another "
			"--stride (in 64-bit words)",
			words, stride);
	readings->sources++;
	for (size_t i = 0; !status && i < words; i += stride)
		status = cyc_readings_add(
			readings, NULL, NULL,
			(struct cyc_pair){ .before = word_at(file, i), .after = word_at(file, i + 1) }, err);
	return status;
}

static bool is_binary(const struct cyc_file *text)
{
	for (size_t i = 0; i < text->size; i++)
		if ((unsigned char)text->bytes[i] < '\a')
			return true;
	return false;
}

static int parse(struct cyc_readings *readings, const struct cyc_file *file, struct cyc_error *err)
{
	struct cyc_file text = { malloc(file->size + 1), file->size };

	if (!text.bytes)
		return cyc_fail_memory(err);
	memcpy(text.bytes, file->bytes, file->size + 1);

	/* Neither occurs in any encoding of text, but a dump may happen to begin as UTF-16 does. */
	const bool filled = memmem(file->bytes, file->size, "\xff\xff\xff\xff", 4) ||
			    memmem(file->bytes, file->size, "\0\0\0", 3);
	int status = cyc_file_as_text(&text, err);

	if (!status && cyc_is_readings_log(&text))
		status = cyc_readings_from_log(readings, &text, err);
	else if (status || filled || is_binary(&text) || (readings->stride && !strchr(text.bytes, '\n')))
		status = from_dump(readings, file, err);
	else
		status = cyc_readings_from_csv(readings, &text, err);
	free(text.bytes);
	return status;
}

/* What it is, if it is something that people hand over by mistake. */
static const char *mistaken_kind(const struct cyc_file *file)
{
	static const struct {
		const char *magic;
		const char *kind;
	} kinds[] = {
		{ "PK\3\4", "a workbook or a ZIP archive; save the sheet as CSV" },
		{ "\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV" },
		{ "\x1f\x8b\x08", "compressed with gzip; unpack it first" },
		{ "SQLite format", "a recording or another database; 'cyccnt report' reads recordings" },
		{ "\177ELF", "a program, not its output" },
	};

	for (size_t i = 0; i < CYC_COUNT(kinds); i++)
		if (strncmp(file->bytes, kinds[i].magic, strlen(kinds[i].magic)) == 0)
			return kinds[i].kind;
	return file->size ? NULL : "empty";
}

int cyc_readings_read(struct cyc_readings *readings, const char *path, struct cyc_error *err)
{
	const size_t before = readings->pairs.count;
	struct cyc_file file;
	int status = cyc_file_read(path, FILE_MAX, &file, err);

	if (status)
		return status;

	const char *kind = mistaken_kind(&file);

	status = kind ? cyc_fail(err, CYC_INVALID, "it is %s", kind) : parse(readings, &file, err);
	if (!status && readings->pairs.count == before)
		status = cyc_fail(err, CYC_INVALID, "no reading in it was ever written; did the kernel run?");
	if (status)
		cyc_error_prefix(err, "%s: ", strcmp(path, "-") ? path : "standard input");
	free(file.bytes);
	return status;
}
