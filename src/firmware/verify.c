/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "firmware/verify.h"

#include "base/array.h"
#include "image/site.h"

#include <stdlib.h>

/* About half a second through the slowest probes. */
#define QUICK_BYTES (64U * 1024)
#define PIECE_BYTES 1024U
#define BLOCK_WORDS 1024U

struct verifier {
	struct cyc_target *target;
	const struct cyc_image *image;
	const struct cyc_code_range *ranges;
	size_t range_count;
	struct cyc_comparison *comparison;
	bool takes_ram;
};

static uint64_t end_of(const struct cyc_code_range *range)
{
	return (uint64_t)range->address + range->size;
}

/* The first range that ends after an address. */
static size_t find_range(const struct verifier *verifier, uint64_t address)
{
	size_t low = 0;
	size_t high = verifier->range_count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (end_of(&verifier->ranges[middle]) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* words holds the target's memory from start to end. */
static void compare_words(const struct verifier *verifier, uint64_t start, uint64_t end,
			  const uint32_t *words)
{
	struct cyc_comparison *comparison = verifier->comparison;

	for (size_t i = find_range(verifier, start); i < verifier->range_count; i++) {
		const struct cyc_code_range *range = &verifier->ranges[i];

		if (range->address >= end)
			return;

		const uint8_t *bytes =
			range->copied && !verifier->takes_ram
				? NULL
				: cyc_image_bytes(verifier->image, range->address, range->size);

		for (uint64_t at = CYC_MAX(start, range->address); bytes && at < CYC_MIN(end, end_of(range));
		     at++) {
			const uint32_t word = words[(at - start) / 4];

			if (!word && comparison->hidden_in_sleep)
				continue;
			if (bytes[at - range->address] != (uint8_t)(word >> at % 4 * 8)) {
				comparison->differs = true;
				comparison->address = (uint32_t)at & ~1U;
				return;
			}
			comparison->compared++;
		}
	}
}

/* Some chips read as 0, or as junk, while the core sleeps. */
static int compare_block(const struct verifier *verifier, uint64_t start, uint64_t end, struct cyc_error *err)
{
	struct cyc_comparison *comparison = verifier->comparison;
	const uint64_t compared = comparison->compared;
	uint32_t words[BLOCK_WORDS];
	uint32_t awake = 0;
	int status = cyc_target_read(verifier->target, (uint32_t)start, words, (end - start) / 4, err);

	if (status == CYC_FAULT) {
		*comparison = (struct cyc_comparison){ .differs = true,
						       .unreadable = true,
						       .address = (uint32_t)start };
		return 0;
	}
	if (!status)
		compare_words(verifier, start, end, words);
	if (!status && comparison->differs && words[(comparison->address - start) / 4]) {
		*comparison = (struct cyc_comparison){ .compared = compared,
						       .total = comparison->total,
						       .hidden_in_sleep = comparison->hidden_in_sleep };
		status = cyc_target_need_memory(verifier->target, err);
		if (!status)
			status = cyc_target_read(verifier->target, (uint32_t)start, words, (end - start) / 4,
						 err);
		if (!status)
			compare_words(verifier, start, end, words);
	}
	if (!status && comparison->differs && !words[(comparison->address - start) / 4])
		status = cyc_target_read_awake(verifier->target, comparison->address & ~3U, &awake, err);
	if (!status && awake) {
		*comparison = (struct cyc_comparison){ .compared = compared,
						       .total = comparison->total,
						       .hidden_in_sleep = true };
		compare_words(verifier, start, end, words);
	}
	return status;
}

/* Compares the instructions from start to end. Neighbouring ranges are read together, with the literal pools
 * between them, since a round trip costs more than those. */
static int compare_span(const struct verifier *verifier, uint64_t start, uint64_t end, struct cyc_error *err)
{
	for (size_t i = find_range(verifier, start);
	     i < verifier->range_count && !verifier->comparison->differs;) {
		const struct cyc_code_range *range = &verifier->ranges[i];

		start = CYC_MAX(start, range->address) & ~UINT64_C(3);
		if (start >= end)
			break;
		if (range->copied && !verifier->takes_ram) {
			i++;
			continue;
		}

		const uint64_t limit = CYC_MIN(end, start + 4 * BLOCK_WORDS);

		while (range + 1 < verifier->ranges + verifier->range_count && !range[1].copied &&
		       range[1].address < CYC_MIN(limit, end_of(range) + PIECE_BYTES))
			range++;

		const uint64_t stop = (CYC_MIN(limit, end_of(range)) + 3) & ~UINT64_C(3);
		const int status = compare_block(verifier, start, stop, err);

		if (status)
			return status;
		start = stop;
		i = find_range(verifier, start);
	}
	return 0;
}

static struct verifier prepare(struct cyc_target *target, const struct cyc_image *image,
			       struct cyc_comparison *comparison)
{
	struct verifier verifier = { .target = target, .image = image, .comparison = comparison };

	verifier.ranges = cyc_image_code(image, &verifier.range_count);
	*comparison = (struct cyc_comparison){ 0 };
	for (size_t i = 0; i < verifier.range_count; i++)
		comparison->total += verifier.ranges[i].copied ? 0 : verifier.ranges[i].size;
	/* An image with nothing to compare would match any target. */
	verifier.takes_ram = !comparison->total;
	return verifier;
}

int cyc_verify_all(struct cyc_target *target, const struct cyc_image *image,
		   struct cyc_comparison *comparison, struct cyc_error *err)
{
	const struct verifier verifier = prepare(target, image, comparison);

	return compare_span(&verifier, 0, UINT64_C(1) << 32, err);
}

/* One piece in every stride bytes of code, and the very end. */
static int compare_pieces(const struct verifier *verifier, struct cyc_error *err)
{
	const uint64_t total = verifier->comparison->total;
	const uint64_t stride = total / (QUICK_BYTES / PIECE_BYTES / 2);
	uint64_t passed = 0;
	uint64_t next = 0;
	int status = 0;

	for (size_t i = 0; i < verifier->range_count && !status; i++) {
		const struct cyc_code_range *range = &verifier->ranges[i];

		if (range->copied)
			continue;
		for (; next < passed + range->size && !status; next += stride) {
			const uint64_t start = range->address + next - passed;

			status = compare_span(verifier, start, start + PIECE_BYTES, err);
		}
		passed += range->size;
		if (passed == total && !status)
			status = compare_span(verifier, end_of(range) - CYC_MIN(range->size, PIECE_BYTES),
					      end_of(range), err);
	}
	return status;
}

int cyc_verify_quickly(struct cyc_target *target, struct cyc_image *image,
		       const struct cyc_verify_scope *scope, struct cyc_comparison *comparison,
		       struct cyc_error *err)
{
	struct verifier verifier = prepare(target, image, comparison);
	int status = comparison->total <= QUICK_BYTES ? cyc_verify_all(target, image, comparison, err)
						      : compare_pieces(&verifier, err);

	/* The first difference may lie between two pieces. */
	if (!status && comparison->total > QUICK_BYTES && comparison->differs && !comparison->unreadable)
		return cyc_verify_all(target, image, comparison, err);
	/* A core that runs has long since copied its code to RAM. */
	verifier.takes_ram |= !target->state.halted && !scope->from_boot;
	for (size_t i = 0; i < scope->count && !status; i++) {
		struct cyc_site_list more = { 0 };
		struct cyc_site site;
		const bool is_found = !cyc_site_resolve_copies(image, scope->names[i], &site, &more, err);

		for (size_t k = 0; is_found && k <= more.count && !status; k++) {
			const struct cyc_function *function =
				cyc_image_function_at(image, k ? more.items[k - 1].from : site.from);

			if (function)
				status = compare_span(&verifier, function->address,
						      (uint64_t)function->address + function->size, err);
		}
		free(more.items);
	}
	return status;
}

void cyc_verify_explain(const struct cyc_image *image, const struct cyc_comparison *comparison,
			struct cyc_error *err)
{
	const struct cyc_function *function = cyc_image_function_at(image, comparison->address);
	const struct cyc_image_file *file = cyc_image_file_at(image, comparison->address);

	cyc_error_set(err, CYC_INVALID, "%s is not the firmware on the target: %s 0x%08x",
		      file && cyc_image_info(image)->file_count > 1 ? file->name
								    : cyc_image_info(image)->name,
		      comparison->unreadable ? "the target has no memory at" : "the code first differs at",
		      comparison->address);
	if (function)
		cyc_error_append(err, " (in %s)", function->name);
	cyc_error_append(err, "; flash it or name the right ELF, or give --offset if it runs at another "
			      "address than it was linked for");
}
