/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/bundle.h"

#include "base/bytes.h"

#include <stdlib.h>
#include <string.h>

#define MAGIC "cyccnt ELF set 1"
#define MAGIC_SIZE (sizeof(MAGIC) - 1)
#define HEADER_SIZE 16U
#define MAX_NAME_SIZE 256

/* libelf reads its structures in place. */
static size_t padded(size_t size)
{
	return (size + 15) & ~(size_t)15;
}

bool cyc_bundle_is_one(const uint8_t *bytes, size_t size)
{
	return size >= MAGIC_SIZE && !memcmp(bytes, MAGIC, MAGIC_SIZE);
}

static uint8_t *put_field(uint8_t *at, const void *bytes, size_t size)
{
	if (size)
		memcpy(at, bytes, size);
	return at + padded(size);
}

int cyc_bundle_pack(const struct cyc_bundle *bundle, struct cyc_bytes *packed, struct cyc_error *err)
{
	const struct cyc_bundle_entry *entry, *end = bundle->entries + bundle->count;

	packed->size = MAGIC_SIZE;
	for (entry = bundle->entries; entry < end; entry++)
		packed->size += HEADER_SIZE + padded(strlen(entry->name) + 1) + padded(entry->code.size) +
				padded(entry->debug.size);
	if (!(packed->bytes = calloc(1, packed->size)))
		return cyc_fail_memory(err);

	uint8_t *at = put_field(packed->bytes, MAGIC, MAGIC_SIZE);

	for (entry = bundle->entries; entry < end; entry++) {
		cyc_put_le32(at, entry->offset);
		cyc_put_le32(at + 4, (uint32_t)strlen(entry->name) + 1);
		cyc_put_le32(at + 8, (uint32_t)entry->code.size);
		cyc_put_le32(at + 12, (uint32_t)entry->debug.size);
		at = put_field(at + HEADER_SIZE, entry->name, strlen(entry->name) + 1);
		at = put_field(at, entry->code.bytes, entry->code.size);
		at = put_field(at, entry->debug.bytes, entry->debug.size);
	}
	return 0;
}

static bool take_field(struct cyc_bytes *rest, size_t size, struct cyc_bytes *field)
{
	if (size > rest->size || padded(size) > rest->size)
		return false;
	*field = (struct cyc_bytes){ rest->bytes, size };
	rest->bytes += padded(size);
	rest->size -= padded(size);
	return true;
}

int cyc_bundle_unpack(struct cyc_bytes packed, struct cyc_bundle *bundle, struct cyc_error *err)
{
	struct cyc_bytes header, name;
	bool is_whole = take_field(&packed, MAGIC_SIZE, &header) && packed.size;

	for (bundle->count = 0; is_whole && packed.size && bundle->count < CYC_IMAGE_MAX_FILES;
	     bundle->count++) {
		struct cyc_bundle_entry *entry = &bundle->entries[bundle->count];

		is_whole = take_field(&packed, HEADER_SIZE, &header) &&
			   take_field(&packed, cyc_get_le32(header.bytes + 4), &name) &&
			   take_field(&packed, cyc_get_le32(header.bytes + 8), &entry->code) &&
			   take_field(&packed, cyc_get_le32(header.bytes + 12), &entry->debug) && name.size &&
			   name.size <= MAX_NAME_SIZE && !name.bytes[name.size - 1];
		if (is_whole) {
			entry->name = (const char *)name.bytes;
			entry->offset = cyc_get_le32(header.bytes);
		}
	}
	return is_whole && !packed.size
		       ? 0
		       : cyc_fail(err, CYC_INVALID, "its set of ELF files is cut off or damaged");
}
