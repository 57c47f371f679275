/* SPDX-License-Identifier: GPL-2.0-or-later */
/* gprof's histogram has 16-bit bins over one range of addresses. So each cluster of addresses gets a record
 * of its own, which keeps the gap between flash and RAM out of the file, and a count that does not fit is
 * spread over several records of one range, which gprof adds up. */
#include "report/report.h"

#include "base/bytes.h"
#include "base/clock.h"

#include <math.h>
#include <stdlib.h>

#define BIN_BYTES 2
#define BIN_MAX UINT16_MAX
#define GAP_MAX 128
#define TAG_HISTOGRAM 0
/* gprof adds a bin's records up in an int. */
#define COUNT_MAX INT32_MAX

/* gprof knows only the addresses in the ELF. */
static uint32_t link_address(const struct cyc_image *image, uint32_t address)
{
	const struct cyc_image_file *file = image ? cyc_image_file_at(image, address) : NULL;
	size_t count = 0;
	const struct cyc_code_range *ranges = file && file->offset ? cyc_image_code(image, &count) : NULL;

	for (size_t i = 0; i < count; i++)
		if (address - ranges[i].address < ranges[i].size && !ranges[i].copied)
			return address - file->offset;
	return address;
}

static int compare_addresses(const void *left, const void *right)
{
	return CYC_COMPARE(((const struct cyc_count *)left)->key, ((const struct cyc_count *)right)->key);
}

/* Takes from each count what fits a bin. */
static void put_record(FILE *out, struct cyc_count *bins, size_t count, uint32_t rate)
{
	const uint32_t low = (uint32_t)bins[0].key;
	const uint32_t high = (uint32_t)bins[count - 1].key + BIN_BYTES;
	uint8_t head[33] = { TAG_HISTOGRAM, [17] = 's', 'e', 'c', 'o', 'n', 'd', 's', [32] = 's' };

	cyc_put_le32(head + 1, low);
	cyc_put_le32(head + 5, high);
	cyc_put_le32(head + 9, (high - low) / BIN_BYTES);
	cyc_put_le32(head + 13, rate);
	fwrite(head, sizeof(head), 1, out);
	for (uint32_t address = low; address < high; address += BIN_BYTES) {
		uint8_t bytes[2] = { 0 };

		if (bins->key == address) {
			const uint16_t part = (uint16_t)CYC_MIN(bins->count, BIN_MAX);

			cyc_put_le16(bytes, part);
			bins++->count -= part;
		}
		fwrite(bytes, sizeof(bytes), 1, out);
	}
}

static void put_records(FILE *out, struct cyc_count *bins, size_t count, uint32_t rate)
{
	for (size_t first = 0, end = 1; first < count; first = end++) {
		while (end < count && bins[first].count <= BIN_MAX && bins[end].count <= BIN_MAX &&
		       bins[end].key - bins[end - 1].key <= GAP_MAX)
			end++;
		do
			put_record(out, bins + first, end - first, rate);
		while (bins[first].count);
	}
}

static int write_gmon(const struct cyc_report *report, FILE *out, struct cyc_error *err)
{
	static const uint8_t head[20] = { 'g', 'm', 'o', 'n', 1 };
	const struct cyc_result *result = report->result;
	struct cyc_map bins = { 0 };
	uint64_t fullest = 0;

	for (size_t i = 0; i < result->pcs.size; i++) {
		const uint32_t address =
			link_address(result->image, (uint32_t)result->pcs.entries[i].key) & ~1U;

		if (address < UINT32_MAX - BIN_BYTES &&
		    !cyc_map_add(&bins, address, result->pcs.entries[i].count)) {
			cyc_map_release(&bins);
			return cyc_fail_memory(err);
		}
		fullest = CYC_MAX(fullest, cyc_map_get(&bins, address));
	}
	if (!bins.size)
		return cyc_fail(err, CYC_INVALID, "gmon holds sampled addresses, and this result has none");

	const uint64_t divisor = fullest / COUNT_MAX + 1;
	const double seconds = result->progress.ns ? cyc_seconds(result->progress.ns) : 1;
	const double rate = round((double)result->functions.total / seconds / (double)divisor);

	for (size_t i = 0; i < bins.size; i++)
		bins.entries[i].count /= divisor;
	qsort(bins.entries, bins.size, sizeof(*bins.entries), compare_addresses);
	fwrite(head, sizeof(head), 1, out);
	put_records(out, bins.entries, bins.size, (uint32_t)fmin(fmax(rate, 1), INT32_MAX));
	cyc_map_release(&bins);
	return 0;
}

const struct cyc_format cyc_format_gmon = {
	.name = "gmon",
	.endings = (const char *const[]){ ".gmon", "gmon.out", NULL },
	.media_type = "application/octet-stream",
	.binary = true,
	.write = write_gmon,
};
