/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The life of an image: from its bytes to its last reference. */
#include "image/internal.h"

#include "base/text.h"

#include <nettle/sha2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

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

static int list_files(struct cyc_image *image, struct cyc_error *err)
{
	const struct cyc_bytes all = { image->file, image->info.size };
	struct cyc_bundle bundle = { .entries = { { .name = cyc_path_base(image->info.name), .code = all } },
				     .count = 1 };

	if (cyc_bundle_is_one(all.bytes, all.size) && cyc_bundle_unpack(all, &bundle, err))
		return CYC_INVALID;
	for (const struct cyc_bundle_entry *entry = bundle.entries; entry < bundle.entries + bundle.count;
	     entry++) {
		const char *name = cyc_image_keep(image, strdup(entry->name));

		if (!name)
			return cyc_fail_memory(err);
		image->elves[image->info.file_count++] = (struct cyc_elf_file){
			.file = { name, image->info.offset + entry->offset },
			.code = entry->code,
			.debug = entry->debug.size ? entry->debug : entry->code,
		};
	}
	return 0;
}

int cyc_image_name_failure(int status, const char *name, struct cyc_error *err)
{
	if (status) {
		cyc_error_prefix(err, "%s: ", name);
		cyc_text_clean(err->message);
	}
	return status;
}

int cyc_image_check_size(uint64_t size, struct cyc_error *err)
{
	if (size >> 20 >= CYC_IMAGE_LIMIT_MIB)
		return cyc_fail(
			err, CYC_INVALID,
			"larger than the limit of %d MiB; shrink it with objcopy --compress-debug-sections",
			CYC_IMAGE_LIMIT_MIB);
	return 0;
}

int cyc_image_adopt(const char *name, struct cyc_bytes bytes, uint32_t offset, uint32_t limit_mib,
		    struct cyc_image **result, struct cyc_error *err)
{
	struct cyc_image *image = calloc(1, sizeof(*image));

	if (!image) {
		free(bytes.bytes);
		return cyc_fail_memory(err);
	}
	atomic_init(&image->references, 1);
	image->file = bytes.bytes;
	image->limit_mib = limit_mib;
	image->info = (struct cyc_image_info){ .bytes = bytes.bytes, .size = bytes.size, .offset = offset };
	image->info.name = cyc_image_keep(image, strdup(name));

	int status = image->info.name ? cyc_image_check_size(bytes.size, err) : cyc_fail_memory(err);

	if (!status)
		status = list_files(image, err);
	if (!status)
		status = cyc_elf_read(image, err);
	if (status) {
		cyc_image_unref(image);
		return cyc_image_name_failure(status, name, err);
	}
	hash_file(&image->info);
	*result = image;
	return 0;
}

int cyc_image_load_sections(const char *name, const void *bytes, size_t size, uint32_t offset,
			    uint32_t limit_mib, struct cyc_image **image, struct cyc_error *err)
{
	*image = NULL;
	if ((!cyc_bundle_is_one(bytes, size) && cyc_elf_check_start(bytes, size, err)) ||
	    cyc_image_check_size(size, err))
		return cyc_image_name_failure(CYC_INVALID, name, err);

	uint8_t *copy = malloc(size);

	if (!copy)
		return cyc_fail_memory(err);
	memcpy(copy, bytes, size);
	return cyc_image_adopt(name, (struct cyc_bytes){ copy, size }, offset, limit_mib, image, err);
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
