/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Several ELF files as one run of bytes, so that an image of any make can be hashed, stored and sent like a
 * single file. Private to this folder.
 *
 * Recordings hold this form for an image of several files, with an offset of its own or with a debug file.
 * It is "cyccnt ELF set 1" and then, for each ELF: its offset and the sizes of its name, its file and its
 * debug file, as 32-bit little-endian numbers; and those three, each padded with zeros to a multiple of 16
 * bytes. The name ends in a NUL. The image's hash is that of these bytes. */
#ifndef CYC_IMAGE_BUNDLE_H
#define CYC_IMAGE_BUNDLE_H

#include "image/image.h"

struct cyc_bytes {
	uint8_t *bytes;
	size_t size;
};

struct cyc_bundle_entry {
	const char *name;
	uint32_t offset;
	struct cyc_bytes code;
	struct cyc_bytes debug; /* a separate debug file, or empty */
};

struct cyc_bundle {
	struct cyc_bundle_entry entries[CYC_IMAGE_MAX_FILES];
	size_t count;
};

bool cyc_bundle_is_one(const uint8_t *bytes, size_t size);

/* free() the bytes. */
int cyc_bundle_pack(const struct cyc_bundle *bundle, struct cyc_bytes *packed, struct cyc_error *err);

/* The entries point into packed. */
int cyc_bundle_unpack(struct cyc_bytes packed, struct cyc_bundle *bundle, struct cyc_error *err);

#endif
