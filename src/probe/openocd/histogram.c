/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probe/openocd/histogram.h"

#include "base/array.h"
#include "base/bytes.h"

#include <stdlib.h>
#include <string.h>

#define GMON_HEADER_BYTES 20U
#define RECORD_HEADER_BYTES 33U
#define MAX_FILE_BYTES 0x80000U
#define AREA_BYTES 0x8000U
#define AREAS 0x20000U
#define AREAS_PER_WINDOW 8U
#define FIRST_ROUND_BLOCKS 4U
#define MAX_ROUND_BLOCKS 16U
#define MAX_MISFIT 1.5
#define PUZZLING_SAMPLES 100U

static const struct cyc_address_range everywhere = { 0, CYC_HISTOGRAM_NO_ADDRESS };

struct block {
	struct cyc_map counts; /* by address; in a coarse block, by area */
	uint32_t reads, total;
	bool is_coarse;
};

static int fail_format(struct cyc_error *err)
{
	return cyc_fail(err, CYC_UNSUPPORTED, "OpenOCD's profile is in a form that cyccnt does not know");
}

static int read_bins(struct block *block, uint32_t low, const uint8_t *bins, uint32_t count,
		     struct cyc_error *err)
{
	static const uint8_t zeros[256];

	for (size_t i = 0; i < count; i++) {
		while (2 * (count - i) > sizeof(zeros) && !(i % 128) &&
		       !memcmp(bins + 2 * i, zeros, sizeof(zeros)))
			i += sizeof(zeros) / 2;

		const uint16_t samples = cyc_get_le16(bins + 2 * i);

		block->total += samples;
		if (block->total > block->reads)
			return fail_format(err);
		if (samples &&
		    !cyc_map_add(&block->counts, block->is_coarse ? i : low + 2 * (uint32_t)i, samples))
			return cyc_fail_memory(err);
	}
	return 0;
}

/* A header, then records: a tag of 0, the first address and the end, the number of bins, 20 bytes, the bins.
 */
static int read_block(struct block *block, const uint8_t *file, size_t size, struct cyc_error *err)
{
	int status = 0;

	if (size && (size < GMON_HEADER_BYTES || memcmp(file, "gmon\1\0\0\0", 8) != 0))
		return fail_format(err);
	for (size_t at = GMON_HEADER_BYTES; at < size && !status;) {
		if (size - at < RECORD_HEADER_BYTES || file[at] || block->is_coarse)
			return fail_format(err);

		const uint32_t low = cyc_get_le32(file + at + 1);
		const uint32_t span = cyc_get_le32(file + at + 5) - low;
		const uint32_t count = cyc_get_le32(file + at + 9);

		block->is_coarse =
			at == GMON_HEADER_BYTES && !low && span == everywhere.end && count == AREAS;
		at += RECORD_HEADER_BYTES;
		if (!count || count > (size - at) / 2 || (!block->is_coarse && span != 2 * (uint64_t)count))
			return fail_format(err);
		status = read_bins(block, low, file + at, count, err);
		at += 2 * (size_t)count;
	}
	return status;
}

static bool is_surveying(const struct cyc_histogram *histogram)
{
	return histogram->surveys || !histogram->window_count;
}

struct cyc_address_range cyc_histogram_next(const struct cyc_histogram *histogram)
{
	return is_surveying(histogram) ? everywhere : histogram->windows[histogram->other_windows];
}

uint32_t cyc_histogram_next_reads(const struct cyc_histogram *histogram)
{
	const bool is_busiest = !is_surveying(histogram) && !histogram->other_windows;

	return is_busiest && histogram->takes_long_blocks && !cyc_histogram_is_preparing(histogram)
		       ? CYC_HISTOGRAM_LONG_BLOCK
		       : CYC_HISTOGRAM_BLOCK;
}

bool cyc_histogram_is_preparing(const struct cyc_histogram *histogram)
{
	return histogram->window_count && !histogram->round_reads && !histogram->rounds;
}

static int compare_areas(const void *a, const void *b)
{
	return CYC_COMPARE(((const struct cyc_count *)a)->key, ((const struct cyc_count *)b)->key);
}

static int plan_windows(struct cyc_histogram *histogram, struct cyc_error *err)
{
	struct cyc_count areas[CYC_HISTOGRAM_MAX_WINDOWS * AREAS_PER_WINDOW];
	const size_t count = histogram->areas.size;
	uint64_t most = 0;
	size_t i = 0;

	histogram->window_count = 0;
	if (count && count <= CYC_COUNT(areas)) {
		memcpy(areas, histogram->areas.entries, count * sizeof(*areas));
		qsort(areas, count, sizeof(*areas), compare_areas);
	}
	while (count <= CYC_COUNT(areas) && i < count &&
	       histogram->window_count < CYC_HISTOGRAM_MAX_WINDOWS) {
		const uint64_t first = areas[i].key;
		struct cyc_address_range *slot = &histogram->windows[histogram->window_count++];
		uint64_t samples = 0;

		for (; i < count && areas[i].key < first + AREAS_PER_WINDOW; i++)
			samples += areas[i].count;

		const uint64_t end = CYC_MIN((areas[i - 1].key + 1) * AREA_BYTES, everywhere.end - 1);
		const struct cyc_address_range window = { (uint32_t)first * AREA_BYTES, (uint32_t)end };

		*slot = samples > most ? histogram->windows[0] : window;
		if (samples > most)
			histogram->windows[0] = window;
		most = CYC_MAX(most, samples);
	}
	return i == count ? 0
			  : cyc_fail(err, CYC_UNSUPPORTED,
				     "the code is spread too widely for OpenOCD's profile");
}

static int add_blanks(struct cyc_map *pcs, uint64_t count, struct cyc_error *err)
{
	return !count || cyc_map_add(pcs, CYC_HISTOGRAM_NO_ADDRESS, count) ? 0 : cyc_fail_memory(err);
}

static int take_survey(struct cyc_histogram *histogram, const struct block *block, struct cyc_map *pcs,
		       struct cyc_error *err)
{
	const uint32_t blanks = block->reads - block->total;

	if (!cyc_map_merge(block->is_coarse ? &histogram->areas : pcs, &block->counts))
		return cyc_fail_memory(err);
	histogram->has_blanks |= blanks > 0;
	if (!histogram->has_blanks)
		histogram->outside = 0;
	histogram->surveys = histogram->wants_survey = false;

	const int status = plan_windows(histogram, err);

	if (status || !histogram->window_count)
		return status ? status : add_blanks(pcs, blanks, err);
	histogram->other_windows = histogram->window_count - 1;
	return 0;
}

static uint64_t seen_elsewhere(const struct cyc_histogram *histogram)
{
	uint64_t seen = 0;

	for (size_t i = 0; i < histogram->elsewhere.size; i++)
		seen += histogram->elsewhere.entries[i].count;
	return seen;
}

/* How many samples each one from the other windows stands for. */
static double weigh_elsewhere(const struct cyc_histogram *histogram)
{
	const double seen = (double)seen_elsewhere(histogram);

	/* If every sample has an address, the busiest window's blocks know best how many fell outside it. */
	const double fitting = seen > 0 ? (double)histogram->outside / seen : 0;
	const double blocks = (double)histogram->reads / CYC_HISTOGRAM_BLOCK;

	return !histogram->has_blanks && fitting * MAX_MISFIT > blocks && fitting < blocks * MAX_MISFIT
		       ? fitting
		       : blocks;
}

int cyc_histogram_flush(struct cyc_histogram *histogram, struct cyc_map *pcs, struct cyc_error *err)
{
	const double weight = weigh_elsewhere(histogram);
	bool stored = cyc_map_merge(pcs, &histogram->inside);
	double due = 0.5;

	for (size_t i = 0; i < histogram->elsewhere.size && stored; i++) {
		const struct cyc_count *entry = &histogram->elsewhere.entries[i];

		due += weight * (double)entry->count;

		const uint32_t count = (uint32_t)due;

		due -= count;
		histogram->outside -= count;
		stored = !count || cyc_map_add(pcs, entry->key, count);
	}
	cyc_map_clear(&histogram->inside);
	histogram->reads = 0;

	/* The rest had no address, if any sample ever had none. If not, the next survey decides. */
	const int64_t blanks = histogram->has_blanks ? CYC_MAX(histogram->outside, 0) : 0;

	histogram->outside =
		histogram->has_blanks ? histogram->outside - blanks : CYC_MAX(histogram->outside, 0);
	return stored ? add_blanks(pcs, (uint64_t)blanks, err) : cyc_fail_memory(err);
}

static int take_busiest(struct cyc_histogram *histogram, const struct block *block, struct cyc_map *pcs,
			struct cyc_error *err)
{
	if (!cyc_map_merge(&histogram->inside, &block->counts))
		return cyc_fail_memory(err);
	histogram->outside += block->reads - block->total;
	histogram->wants_survey |= block->total < block->reads;
	histogram->reads += block->reads;
	histogram->round_reads += block->reads;

	/* The core may have begun to sleep, or to run other code. */
	const uint64_t plausible =
		2 * seen_elsewhere(histogram) + (histogram->window_count > 1 ? PUZZLING_SAMPLES : 0);
	const bool is_puzzled = !histogram->has_blanks &&
				block->reads - block->total > plausible * block->reads / CYC_HISTOGRAM_BLOCK;
	/* Rounds are handed over whole, so that no two slices of a run share the other windows' samples. */
	const uint64_t planned = CYC_MIN(FIRST_ROUND_BLOCKS * (histogram->rounds + 1), MAX_ROUND_BLOCKS);
	const uint64_t planned_reads =
		planned * (histogram->takes_long_blocks ? CYC_HISTOGRAM_LONG_BLOCK / 5 : CYC_HISTOGRAM_BLOCK);
	const bool is_over = histogram->round_reads >= planned_reads || is_puzzled;
	const int status =
		is_over || histogram->window_count == 1 ? cyc_histogram_flush(histogram, pcs, err) : 0;

	if (is_over) {
		cyc_map_clear(&histogram->elsewhere);
		histogram->round_reads = 0;
		histogram->rounds++;
		histogram->surveys = is_puzzled || (histogram->wants_survey && histogram->rounds % 2 == 0);
		histogram->other_windows = histogram->window_count - 1;
	}
	return status;
}

int cyc_histogram_take(struct cyc_histogram *histogram, const uint8_t *file, size_t size, struct cyc_map *pcs,
		       struct cyc_error *err)
{
	struct block block = { .reads = cyc_histogram_next_reads(histogram) };
	int status = read_block(&block, file, size, err);

	if (status || (block.is_coarse && !is_surveying(histogram))) {
		status = status ? status : fail_format(err);
	} else if (is_surveying(histogram)) {
		status = take_survey(histogram, &block, pcs, err);
	} else if (histogram->other_windows) {
		histogram->other_windows--;
		status = cyc_map_merge(&histogram->elsewhere, &block.counts) ? 0 : cyc_fail_memory(err);
	} else {
		status = take_busiest(histogram, &block, pcs, err);
	}
	cyc_map_release(&block.counts);
	return status;
}

static bool take_number(const char **text, uint64_t most, uint64_t *number)
{
	char *end;

	if ((*text)[0] != ' ' || (*text)[1] < '0' || (*text)[1] > '9')
		return false;
	*number = strtoull(*text, &end, 10);
	*text = end;
	return *number <= most;
}

static bool is_gmon(const uint8_t *file, size_t size)
{
	struct block block = { .reads = CYC_HISTOGRAM_LONG_BLOCK };
	const int status = read_block(&block, file, size, &(struct cyc_error){ 0 });

	cyc_map_release(&block.counts);
	return !status;
}

/* OpenOCD 0.12 opens the file as text, so Windows puts a byte 13 before each byte 10. */
static size_t undo_line_ends(uint8_t *file, size_t size)
{
	size_t kept = 0;

	for (size_t i = 0; i < size; i++) {
		if (file[i] != '\r' || i + 1 == size || file[i + 1] != '\n')
			file[kept++] = file[i];
	}
	return kept;
}

int cyc_histogram_take_words(struct cyc_histogram *histogram, const char *text, struct cyc_map *pcs,
			     struct cyc_error *err)
{
	uint64_t size, offset, word;

	if (!take_number(&text, MAX_FILE_BYTES, &size))
		return fail_format(err);

	uint8_t *file = calloc(size + 4, 1);
	int status = file ? 0 : cyc_fail_memory(err);

	while (!status && *text) {
		if (take_number(&text, size, &offset) && take_number(&text, UINT32_MAX, &word))
			cyc_put_le32(file + offset, (uint32_t)word);
		else
			status = fail_format(err);
	}
	if (!status)
		status = cyc_histogram_take(
			histogram, file, is_gmon(file, size) ? size : undo_line_ends(file, size), pcs, err);
	free(file);
	return status;
}

void cyc_histogram_release(struct cyc_histogram *histogram)
{
	cyc_map_release(&histogram->areas);
	cyc_map_release(&histogram->inside);
	cyc_map_release(&histogram->elsewhere);
	*histogram = (struct cyc_histogram){ 0 };
}
