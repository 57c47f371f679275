/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the files of an image, and the debug files that go with them. */
#include "image/internal.h"

#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static int read_start(int fd, uint8_t *bytes, size_t size, struct cyc_error *err)
{
	for (size_t done = 0; done < size;) {
		const ssize_t got = pread(fd, bytes + done, size - done, (off_t)done);

		if (got == 0)
			return cyc_fail(err, CYC_INVALID,
					"it shrank while being read; is a build still running?");
		if (got < 0 && errno != EINTR)
			return cyc_fail(err, CYC_INVALID, "%s", strerror(errno));
		done += got < 0 ? 0 : (size_t)got;
	}
	return 0;
}

/* Looks at the start first, so that a large file of another kind is refused at once. */
static int check_file(int fd, size_t *size, struct cyc_error *err)
{
	uint8_t start[CYC_ELF_START_SIZE];
	struct stat file;

	if (fstat(fd, &file))
		return cyc_fail(err, CYC_INVALID, "%s", strerror(errno));
	if (!S_ISREG(file.st_mode))
		return cyc_fail(err, CYC_INVALID, "a %s, not a file; give the ELF file that the linker wrote",
				S_ISDIR(file.st_mode)    ? "directory"
				: S_ISFIFO(file.st_mode) ? "pipe"
							 : "device");

	const size_t start_size = (size_t)CYC_MIN(file.st_size, (off_t)sizeof(start));

	if (read_start(fd, start, start_size, err) ||
	    (!cyc_bundle_is_one(start, start_size) && cyc_elf_check_start(start, start_size, err)))
		return CYC_INVALID;
	*size = (size_t)file.st_size;
	return cyc_image_check_size((uint64_t)file.st_size, err);
}

/* After a failure there is nothing to free. */
static int read_file(const char *path, struct cyc_bytes *file, struct cyc_error *err)
{
	/* Opening a pipe would otherwise wait for its writer. */
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	*file = (struct cyc_bytes){ 0 };
	if (fd < 0)
		return cyc_image_name_failure(cyc_fail(err, CYC_INVALID, "%s", strerror(errno)), path, err);

	int status = check_file(fd, &file->size, err);

	if (!status && !(file->bytes = malloc(file->size)))
		status = cyc_fail_memory(err);
	if (!status)
		status = read_start(fd, file->bytes, file->size, err);
	close(fd);
	if (status) {
		free(file->bytes);
		*file = (struct cyc_bytes){ 0 };
	}
	return cyc_image_name_failure(status, path, err);
}

/* Looks where gdb does. An ELF that has its own symbols still works without its debug file. */
static int follow_link(const char *path, const struct cyc_elf_survey *survey, struct cyc_bytes *debug,
		       struct cyc_error *err)
{
	static const char *const places[][2] = { { "", "" }, { "", "/.debug" }, { "/usr/lib/debug", "" } };
	char *real = realpath(path, NULL);
	bool is_stale = false;

	for (size_t i = 0; real && i < CYC_COUNT(places) && !debug->bytes; i++) {
		char *candidate;

		if (asprintf(&candidate, "%s%.*s%s/%s", places[i][0], (int)(strrchr(real, '/') - real), real,
			     places[i][1], survey->link) < 0)
			break;
		if (strcmp(candidate, real) != 0 && !read_file(candidate, debug, err) &&
		    crc32_z(0, debug->bytes, debug->size) != survey->link_crc) {
			is_stale = true;
			free(debug->bytes);
			*debug = (struct cyc_bytes){ 0 };
		}
		free(candidate);
	}
	free(real);
	if (debug->bytes || survey->has_symbols)
		return 0;
	cyc_error_set(err, CYC_INVALID, "the ELF is stripped, and its debug file %s %s", survey->link,
		      is_stale ? "is from another build; copy the one that was made with it"
			       : "is not beside it; put it there");
	return cyc_image_name_failure(CYC_INVALID, path, err);
}

int cyc_image_split_offset(const char *text, size_t *length, uint32_t *offset, struct cyc_error *err)
{
	const char *at = strrchr(text, '@');

	*length = strlen(text);
	*offset = 0;
	/* A file may have an @ in its name. */
	if (!at || at == text || !at[1] || !strchr("-0123456789", at[1]) || strpbrk(at, "/.") ||
	    access(text, F_OK) == 0)
		return 0;
	*length = (size_t)(at - text);
	return cyc_image_name_failure(cyc_parse_offset(at + 1, offset, err), text, err);
}

struct opening {
	struct cyc_bundle bundle;
	char *paths[CYC_IMAGE_MAX_FILES];
	struct cyc_elf_survey surveys[CYC_IMAGE_MAX_FILES];
};

/* A file without code is the debug file of the ELF whose sections it describes. */
static int pair_debug_files(struct opening *opening, struct cyc_error *err)
{
	struct cyc_bundle *bundle = &opening->bundle;

	for (size_t i = 0; i < bundle->count; i++) {
		for (size_t k = 0;
		     opening->surveys[i].is_debug_file && k < bundle->count && bundle->entries[i].code.bytes;
		     k++) {
			if (opening->surveys[k].is_debug_file || bundle->entries[k].debug.bytes ||
			    opening->surveys[k].layout != opening->surveys[i].layout)
				continue;
			bundle->entries[k].debug = bundle->entries[i].code;
			bundle->entries[i].code = (struct cyc_bytes){ 0 };
		}
		if (opening->surveys[i].is_debug_file && bundle->entries[i].code.bytes && bundle->count > 1)
			return cyc_image_name_failure(cyc_fail(err, CYC_INVALID,
							       "a debug file that fits none of the other "
							       "files; is it from another build?"),
						      opening->paths[i], err);
	}
	return 0;
}

static int read_files(struct opening *opening, const char *const *files, size_t count, struct cyc_error *err)
{
	struct cyc_bundle *bundle = &opening->bundle;
	int status = 0;

	for (size_t i = 0; !status && i < count; i++) {
		struct cyc_bundle_entry *entry = &bundle->entries[bundle->count++];
		size_t length;

		if (cyc_image_split_offset(files[i], &length, &entry->offset, err))
			return CYC_INVALID;
		if (!(opening->paths[i] = strndup(files[i], length)))
			return cyc_fail_memory(err);
		entry->name = cyc_path_base(opening->paths[i]);
		if (!(status = read_file(opening->paths[i], &entry->code, err)))
			cyc_elf_survey(entry->code, &opening->surveys[i]);
	}
	if (!status)
		status = pair_debug_files(opening, err);
	for (size_t i = 0; !status && i < count; i++)
		if (*opening->surveys[i].link && bundle->entries[i].code.bytes &&
		    !bundle->entries[i].debug.bytes)
			status = follow_link(opening->paths[i], &opening->surveys[i],
					     &bundle->entries[i].debug, err);
	return status;
}

static int adopt_files(const struct opening *opening, uint32_t offset, struct cyc_image **image,
		       struct cyc_error *err)
{
	struct cyc_bundle kept = { 0 };
	char names[CYC_IMAGE_MAX_FILES * (NAME_MAX + 1)] = "";
	const char *path = NULL;
	struct cyc_bytes bytes;

	for (size_t i = 0; i < opening->bundle.count; i++) {
		const struct cyc_bundle_entry *entry = &opening->bundle.entries[i];
		const size_t length = strlen(names);

		if (!entry->code.bytes)
			continue;
		snprintf(names + length, sizeof(names) - length, "%s%s", length ? "+" : "", entry->name);
		kept.entries[kept.count++] = *entry;
		path = opening->paths[i];
	}
	if (cyc_bundle_pack(&kept, &bytes, err))
		return CYC_SYSTEM;
	return cyc_image_adopt(kept.count == 1 ? path : names, bytes, offset, 0, image, err);
}

int cyc_image_open_all(const char *const *files, size_t count, uint32_t offset, struct cyc_image **image,
		       struct cyc_error *err)
{
	struct opening opening = { 0 };
	struct cyc_bundle_entry *first = opening.bundle.entries;

	*image = NULL;
	if (!count || count > CYC_IMAGE_MAX_FILES)
		return cyc_fail(err, CYC_INVALID, "an image is made of 1 to %d files", CYC_IMAGE_MAX_FILES);

	int status = read_files(&opening, files, count, err);

	/* A plain ELF stays as it is, so that the image has the file's own hash. */
	if (!status && count == 1 && !first->offset && !first->debug.bytes) {
		status = cyc_image_adopt(opening.paths[0], first->code, offset, 0, image, err);
		first->code.bytes = NULL;
	} else if (!status) {
		status = adopt_files(&opening, offset, image, err);
	}
	for (size_t i = 0; i < CYC_IMAGE_MAX_FILES; i++) {
		free(opening.bundle.entries[i].code.bytes);
		free(opening.bundle.entries[i].debug.bytes);
		free(opening.paths[i]);
	}
	return status;
}

int cyc_image_open(const char *path, uint32_t offset, struct cyc_image **image, struct cyc_error *err)
{
	return cyc_image_open_all(&path, 1, offset, image, err);
}
