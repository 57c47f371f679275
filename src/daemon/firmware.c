/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/firmware.h"

#include "base/array.h"
#include "base/bytes.h"
#include "daemon/limits.h"
#include "firmware/verify.h"

#include <stdlib.h>
#include <string.h>

#define RANDOM_SPOTS 8
#define MAX_SPOTS (CYC_SPOT_PCS + CYC_IMAGE_ORIGIN_COUNT * RANDOM_SPOTS)

/* The default memory map's Peripheral region, and its Device and System regions. */
#define PERIPHERALS_START UINT64_C(0x40000000)
#define PERIPHERALS_END UINT64_C(0x60000000)
#define DEVICES_START UINT64_C(0xa0000000)

struct spot {
	const struct cyc_image *image;
	uint32_t address; /* of a halfword of code */
	const uint32_t *word;
};

struct spots {
	struct cyc_batch batch;
	struct spot items[MAX_SPOTS];
	size_t count;
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size && a->st_ctim.tv_sec == b->st_ctim.tv_sec &&
	       a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* Zeros if the file is not there. */
static struct stat state_of(const char *text)
{
	struct stat state = { 0 };
	struct cyc_error ignored;
	uint32_t offset;
	size_t length;
	char *path = cyc_image_split_offset(text, &length, &offset, &ignored) ? NULL : strndup(text, length);

	if (path)
		stat(path, &state);
	free(path);
	return state;
}

static bool read_if_changed(struct cyc_candidate *candidate, uint32_t offset)
{
	struct cyc_image *image = NULL;
	bool is_same = candidate->image || candidate->trouble.status;

	for (size_t i = 0; i < candidate->path_count; i++) {
		const struct stat now = state_of(candidate->paths[i]);

		is_same &= is_same_file(&now, &candidate->seen[i]);
		candidate->seen[i] = now;
	}
	if (is_same || !candidate->path_count)
		return false;
	/* A file that is gone or half written leaves the image that it held. */
	candidate->trouble.status = cyc_image_open_all(candidate->paths, candidate->path_count, offset,
						       &image, &candidate->trouble);
	if (candidate->trouble.status)
		return false;
	cyc_image_unref(candidate->image);
	candidate->image = image;
	return true;
}

bool cyc_firmware_refresh(struct cyc_firmware *firmware, struct cyc_image *uploaded)
{
	struct cyc_candidate *upload = &firmware->candidates[CYC_IMAGE_UPLOADED];
	bool changed = read_if_changed(&firmware->candidates[CYC_IMAGE_CONFIGURED], firmware->offset);

	if (uploaded && cyc_image_info(uploaded)->offset == firmware->offset) {
		cyc_image_unref(upload->image);
		upload->image = cyc_image_ref(uploaded);
		changed = true;
	} else if (uploaded || !firmware->has_read_upload) {
		changed |= read_if_changed(upload, firmware->offset);
	}
	firmware->has_read_upload = true;
	cyc_image_unref(uploaded);
	return changed;
}

int cyc_firmware_choose(struct cyc_firmware *firmware, struct cyc_target *target, bool in_doubt,
			struct cyc_error *err)
{
	struct cyc_image *images[] = { firmware->candidates[CYC_IMAGE_UPLOADED].image,
				       firmware->candidates[CYC_IMAGE_CONFIGURED].image, firmware->current };
	struct cyc_error mismatch = firmware->candidates[CYC_IMAGE_CONFIGURED].trouble;
	struct cyc_image *chosen = NULL;

	/* The image in use comes last: its file may have been replaced before the board is flashed. */
	for (size_t i = 0; !chosen && i < CYC_COUNT(images); i++) {
		struct cyc_comparison comparison;

		if (!images[i])
			continue;
		if (!in_doubt && cyc_firmware_same(images[i], firmware->current)) {
			chosen = cyc_image_ref(images[i]);
			break;
		}

		const int status = cyc_verify_all(target, images[i], &comparison, err);

		if (status)
			return status;
		if (!comparison.differs && comparison.compared)
			chosen = cyc_image_ref(images[i]);
		else if (!mismatch.status)
			cyc_verify_explain(images[i], &comparison, &mismatch);
	}
	cyc_image_unref(firmware->current);
	firmware->current = chosen;
	firmware->mismatch = mismatch;
	if (chosen)
		firmware->mismatch.status = CYC_OK;
	return 0;
}

bool cyc_firmware_same(const struct cyc_image *a, const struct cyc_image *b)
{
	return a == b || (a && b && strcmp(cyc_image_info(a)->hash, cyc_image_info(b)->hash) == 0);
}

struct cyc_image *cyc_firmware_best(const struct cyc_firmware *firmware)
{
	if (firmware->current)
		return firmware->current;
	return firmware
		->candidates[firmware->candidates[CYC_IMAGE_UPLOADED].image ? CYC_IMAGE_UPLOADED
									    : CYC_IMAGE_CONFIGURED]
		.image;
}

static int compare_with_range(const void *key, const void *item)
{
	const uint32_t address = *(const uint32_t *)key;
	const struct cyc_code_range *range = item;

	return address < range->address ? -1 : address - range->address >= range->size;
}

/* Only code in flash is sure to be as the image has it. */
static void add_spot(struct spots *spots, const struct cyc_image *image, uint32_t address)
{
	size_t count;
	const struct cyc_code_range *ranges = cyc_image_code(image, &count);
	const struct cyc_code_range *range =
		count ? bsearch(&address, ranges, count, sizeof(*ranges), compare_with_range) : NULL;

	if (range && !range->copied && cyc_image_bytes(image, address, 2))
		spots->items[spots->count++] =
			(struct spot){ image, address, cyc_batch_read(&spots->batch, address & ~3U) };
}

static void add_random_spots(struct spots *spots, const struct cyc_image *image, struct cyc_random *random)
{
	size_t count = 0;
	const struct cyc_code_range *ranges = image ? cyc_image_code(image, &count) : NULL;

	for (size_t i = 0; count && i < RANDOM_SPOTS; i++) {
		const struct cyc_code_range *range = &ranges[cyc_random_below(random, count)];

		add_spot(spots, image,
			 (range->address + (uint32_t)cyc_random_below(random, range->size)) & ~1U);
	}
}

/* False also if none of the spots is the image's. */
static bool all_match(const struct spots *spots, const struct cyc_image *image)
{
	bool any = false;

	for (const struct spot *spot = spots->items; spot < spots->items + spots->count; spot++) {
		if (spot->image != image)
			continue;
		if (cyc_get_le16(cyc_image_bytes(image, spot->address, 2)) !=
		    (uint16_t)(*spot->word >> spot->address % 4 * 8))
			return false;
		any = true;
	}
	return any;
}

int cyc_firmware_spot_check(struct cyc_firmware *firmware, struct cyc_target *target, const uint32_t *pcs,
			    size_t pc_count, bool *suspect, struct cyc_error *err)
{
	const struct cyc_image *current = firmware->current;
	struct spots spots = { 0 };

	for (size_t i = 0; current && i < CYC_MIN(pc_count, CYC_SPOT_PCS); i++)
		add_spot(&spots, current, pcs[i]);
	add_random_spots(&spots, current, &firmware->random);
	for (size_t i = 0; !current && i < CYC_IMAGE_ORIGIN_COUNT; i++)
		add_random_spots(&spots, firmware->candidates[i].image, &firmware->random);

	const uint32_t *dhcsr = cyc_target_queue_status(&spots.batch);
	const int status = cyc_target_run(target, &spots.batch, err);

	/* An image for another chip has code where this one has no memory. */
	*suspect = current && status == CYC_FAULT;
	if (status)
		return status == CYC_FAULT ? cyc_target_poll(target, err) : status;
	cyc_target_take_status(target, *dhcsr);
	*suspect = current && spots.count && !all_match(&spots, current);
	for (size_t i = 0; !current && i < CYC_IMAGE_ORIGIN_COUNT; i++)
		*suspect |= all_match(&spots, firmware->candidates[i].image);
	return 0;
}

void cyc_firmware_release(struct cyc_firmware *firmware)
{
	for (size_t i = 0; i < CYC_IMAGE_ORIGIN_COUNT; i++)
		cyc_image_unref(firmware->candidates[i].image);
	cyc_image_unref(firmware->current);
	memset(firmware, 0, sizeof(*firmware));
}

static bool touches_devices(uint32_t address, uint32_t size)
{
	const uint64_t end = (uint64_t)address + size;

	return end > DEVICES_START || (end > PERIPHERALS_START && address < PERIPHERALS_END);
}

int cyc_firmware_load_foreign(const char *name, const void *bytes, size_t size, uint32_t offset,
			      struct cyc_image **image, struct cyc_error *err)
{
	const int status =
		cyc_image_load_within(name, bytes, size, offset, CYC_MAX_IMAGE_BYTES >> 20, image, err);

	if (status)
		return status;

	size_t count;
	const struct cyc_code_range *ranges = cyc_image_code(*image, &count);
	uint32_t address = 0;
	uint32_t length = 0;
	bool refused = cyc_image_variable(*image, "SystemCoreClock", &address, &length) &&
		       touches_devices(address, sizeof(uint32_t));

	for (size_t i = 0; !refused && i < count; i++) {
		address = ranges[i].address;
		refused = !ranges[i].copied && touches_devices(address, ranges[i].size);
	}
	if (!refused)
		return 0;
	cyc_image_unref(*image);
	*image = NULL;
	return cyc_fail(
		err, CYC_INVALID,
		"%s reaches 0x%08x, among the device registers, which a daemon does not read for a client",
		name, address);
}
