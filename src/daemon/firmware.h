/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_DAEMON_FIRMWARE_H
#define CYC_DAEMON_FIRMWARE_H

#include "base/random.h"
#include "image/image.h"
#include "target/target.h"

#include <sys/stat.h>

/* Which image is the firmware on a board: the last that was uploaded, the configured one, or neither. */

enum cyc_image_origin {
	CYC_IMAGE_UPLOADED,
	CYC_IMAGE_CONFIGURED,
	CYC_IMAGE_ORIGIN_COUNT,
};

struct cyc_candidate {
	const char *paths[CYC_IMAGE_MAX_FILES];
	size_t path_count;
	struct stat seen[CYC_IMAGE_MAX_FILES]; /* the files, when they were last read */
	struct cyc_image *image;
	struct cyc_error trouble; /* why the file gave no image */
};

/* Zero-initialise it, then set the paths, which must outlive it, and the offset. */
struct cyc_firmware {
	struct cyc_candidate candidates[CYC_IMAGE_ORIGIN_COUNT];
	uint32_t offset;
	bool has_read_upload;
	struct cyc_image *current; /* a reference of its own; NULL if none matches */
	struct cyc_error mismatch; /* why not, unless the board has no image at all */
	struct cyc_random random;
};

/* Takes uploaded, which may be NULL, and reads the configured file if it has changed. Says whether a
 * candidate is new. The uploaded file is read only at first. */
bool cyc_firmware_refresh(struct cyc_firmware *firmware, struct cyc_image *uploaded);

/* Compares the candidates with the target's code, and sets current. Only the link can make it fail.
 * Unless in_doubt, the current image is taken to match still. */
int cyc_firmware_choose(struct cyc_firmware *firmware, struct cyc_target *target, bool in_doubt,
			struct cyc_error *err);

/* Either may be NULL. */
bool cyc_firmware_same(const struct cyc_image *a, const struct cyc_image *b);

/* The candidate that a job should be refused with when none matches, or NULL. */
struct cyc_image *cyc_firmware_best(const struct cyc_firmware *firmware);

/* In one batch, reads the core's state, and the code at some addresses and at others chosen at random.
 * Sets suspect if current differs there or, without one, if a candidate does not. */
int cyc_firmware_spot_check(struct cyc_firmware *firmware, struct cyc_target *target, const uint32_t *pcs,
			    size_t pc_count, bool *suspect, struct cyc_error *err);

void cyc_firmware_release(struct cyc_firmware *firmware);

/* An image from a client. It is refused if it unpacks to too much, or if comparing it would read device
 * registers. */
int cyc_firmware_load_foreign(const char *name, const void *bytes, size_t size, uint32_t offset,
			      struct cyc_image **image, struct cyc_error *err);

#define CYC_SPOT_PCS 8

#endif
