/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/internal.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <nettle/sha2.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

const char *cyc_image_keep(struct cyc_image *image, char *text)
{
	char **slot = text ? cyc_array_push(&image->strings) : NULL;

	if (!slot) {
		free(text);
		return NULL;
	}
	*slot = text;
	image->text_bytes += strlen(text);
	return cyc_text_clean(text);
}

const char *cyc_image_format(struct cyc_image *image, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	const int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return length < 0 ? NULL : cyc_image_keep(image, text);
}

static void hash_file(struct cyc_image_info *info)
{
	struct sha256_ctx context;
	uint8_t digest[SHA256_DIGEST_SIZE];

	sha256_init(&context);
	sha256_update(&context, info->size, info->bytes);
	sha256_digest(&context, sizeof(digest), digest);
	for (size_t i = 0; i < sizeof(digest); i++)
		snprintf(info->hash + 2 * i, 3, "%02x", digest[i]);
}

/* Takes bytes, also when it fails. */
static int adopt(const char *name, uint8_t *bytes, size_t size, uint32_t offset, uint32_t limit_mib,
		 struct cyc_image **result, struct cyc_error *err)
{
	struct cyc_image *image = calloc(1, sizeof(*image));

	if (!image) {
		free(bytes);
		return cyc_fail_memory(err);
	}
	atomic_init(&image->references, 1);
	image->file = bytes;
	image->limit_mib = limit_mib;
	image->info = (struct cyc_image_info){ .bytes = bytes, .size = size, .offset = offset };
	image->info.name = cyc_image_keep(image, strdup(name));

	const int status = image->info.name ? cyc_elf_read(image, err) : cyc_fail_memory(err);

	if (status) {
		cyc_image_unref(image);
		return status;
	}
	hash_file(&image->info);
	*result = image;
	return 0;
}

static int check_size(uint64_t size, struct cyc_error *err)
{
	if (size >> 20 >= CYC_IMAGE_LIMIT_MIB)
		return cyc_fail(
			err, CYC_INVALID,
			"larger than the limit of %d MiB; shrink it with objcopy --compress-debug-sections",
			CYC_IMAGE_LIMIT_MIB);
	return 0;
}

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

	if (read_start(fd, start, start_size, err) || cyc_elf_check_start(start, start_size, err))
		return CYC_INVALID;
	*size = (size_t)file.st_size;
	return check_size((uint64_t)file.st_size, err);
}

static int open_descriptor(int fd, const char *path, uint32_t offset, struct cyc_image **image,
			   struct cyc_error *err)
{
	size_t size = 0;

	if (check_file(fd, &size, err))
		return CYC_INVALID;

	uint8_t *bytes = malloc(size);

	if (!bytes)
		return cyc_fail_memory(err);
	if (read_start(fd, bytes, size, err)) {
		free(bytes);
		return CYC_INVALID;
	}
	return adopt(path, bytes, size, offset, 0, image, err);
}

static int name_failure(int status, const char *name, struct cyc_error *err)
{
	if (status) {
		cyc_error_prefix(err, "%s: ", name);
		cyc_text_clean(err->message);
	}
	return status;
}

int cyc_image_open(const char *path, uint32_t offset, struct cyc_image **image, struct cyc_error *err)
{
	/* Opening a pipe would otherwise wait for its writer. */
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	*image = NULL;
	if (fd < 0)
		return name_failure(cyc_fail(err, CYC_INVALID, "%s", strerror(errno)), path, err);

	const int status = open_descriptor(fd, path, offset, image, err);

	close(fd);
	return name_failure(status, path, err);
}

int cyc_image_load_sections(const char *name, const void *bytes, size_t size, uint32_t offset,
			    uint32_t limit_mib, struct cyc_image **image, struct cyc_error *err)
{
	*image = NULL;
	if (cyc_elf_check_start(bytes, size, err) || check_size(size, err))
		return name_failure(CYC_INVALID, name, err);

	uint8_t *copy = malloc(size);

	if (!copy)
		return cyc_fail_memory(err);
	memcpy(copy, bytes, size);
	return name_failure(adopt(name, copy, size, offset, limit_mib, image, err), name, err);
}

int cyc_image_load(const char *name, const void *bytes, size_t size, uint32_t offset,
		   struct cyc_image **image, struct cyc_error *err)
{
	return cyc_image_load_sections(name, bytes, size, offset, 0, image, err);
}

const uint8_t *cyc_image_compressed(struct cyc_image *image, size_t *size)
{
	if (!image->compressed) {
		uLongf room = compressBound(image->info.size);
		uint8_t *bytes = malloc(room);

		if (!bytes || compress2(bytes, &room, image->file, image->info.size, Z_BEST_SPEED) != Z_OK) {
			free(bytes);
			return NULL;
		}
		image->compressed = bytes;
		image->compressed_size = room;
	}
	*size = image->compressed_size;
	return image->compressed;
}

struct cyc_image *cyc_image_ref(struct cyc_image *image)
{
	if (image)
		atomic_fetch_add(&image->references, 1);
	return image;
}

void cyc_image_unref(struct cyc_image *image)
{
	if (!image || atomic_fetch_sub(&image->references, 1) > 1)
		return;
	cyc_debug_free(image->debug);
	cyc_disassembler_free(image->disassembler);
	cyc_call_graph_free(image->call_graph);
	for (size_t i = 0; i < image->strings.count; i++)
		free(image->strings.items[i]);
	free(image->strings.items);
	free(image->sections.items);
	free(image->symbols.items);
	free(image->functions.items);
	free(image->mappings.items);
	free(image->code.items);
	free(image->compressed);
	free(image->file);
	free(image);
}

const struct cyc_image_info *cyc_image_info(const struct cyc_image *image)
{
	return &image->info;
}
