/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples from OpenOCD's gmon files, against a mock that bins them as version 0.12 does. */
#include "suite.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/random.h"
#include "probe/openocd/histogram.h"

#include <string.h>

#define MAX_BINS 0x20000U
#define HEAD 53U
#define NONE CYC_HISTOGRAM_NO_ADDRESS
#define FLASH 0x08007ffeU
#define NEXT 0x08008000U
#define FAR 0x080f0002U
#define RAM 0x20000104U
#define READS 600000U

struct place {
	uint32_t pc, percent;
};

/* The core is in the first places for half of the reads, and then in the second. */
static const struct {
	struct place first[4], second[4];
	double used; /* at least this share of all reads */
} firmwares[] = {
	{ { { FLASH, 30 }, { NEXT, 70 } }, { { FLASH, 30 }, { NEXT, 70 } }, 0.99 },
	{ { { FLASH, 10 }, { NONE, 90 } }, { { FLASH, 10 }, { NONE, 90 } }, 0.95 },
	{ { { FLASH, 85 }, { RAM, 15 } }, { { FLASH, 85 }, { RAM, 15 } }, 0.85 },
	{ { { 0x2, 5 }, { FAR, 20 }, { RAM, 35 }, { NONE, 40 } },
	  { { 0x2, 5 }, { FAR, 20 }, { RAM, 35 }, { NONE, 40 } },
	  0.8 },
	{ { { FLASH, 99 }, { RAM, 1 } }, { { NONE, 99 }, { RAM, 1 } }, 0.8 },
	{ { { NONE, 100 } }, { { RAM, 100 } }, 0.95 },
	{ { { FLASH, 100 } }, { { FLASH, 50 }, { RAM, 50 } }, 0.9 },
};

static uint8_t file[HEAD + 2 * MAX_BINS];

static size_t write_gmon(const struct place *places, struct cyc_address_range range, uint32_t reads,
			 struct cyc_random *random)
{
	const uint32_t span = range.end - range.start;
	const uint32_t bins = CYC_MIN(span / 2, MAX_BINS);

	memset(file, 0, HEAD + 2 * bins);
	memcpy(file, "gmon\1", 6);
	cyc_put_le32(file + 21, range.start);
	cyc_put_le32(file + 25, range.end);
	cyc_put_le32(file + 29, bins);
	for (uint32_t i = 0; i < reads; i++) {
		const struct place *place = places;

		for (uint64_t lot = cyc_random_below(random, 100); lot >= place->percent; place++)
			lot -= place->percent;
		if (place->pc - range.start >= span)
			continue;

		uint8_t *bin = file + HEAD + 2 * ((uint64_t)(place->pc - range.start) * bins / span);

		cyc_put_le16(bin, (uint16_t)(cyc_get_le16(bin) + 1));
	}
	return HEAD + 2 * bins;
}

static uint32_t percent_of(const struct place *places, uint64_t pc)
{
	for (size_t i = 0; i < 4; i++)
		if (places[i].pc == pc)
			return places[i].percent;
	return 0;
}

START_TEST(shares_are_true_wherever_the_code_is)
{
	struct cyc_histogram histogram = { .takes_long_blocks = _i % 2 };
	uint32_t done = 0;
	struct cyc_random random = { 1 };
	struct cyc_map pcs = { 0 };
	struct cyc_error err;
	double total = 0;

	while (done < READS) {
		const uint32_t reads = cyc_histogram_next_reads(&histogram);
		const size_t size =
			write_gmon(done < READS / 2 ? firmwares[_i / 2].first : firmwares[_i / 2].second,
				   cyc_histogram_next(&histogram), reads, &random);

		done += reads;
		ck_assert_ok(cyc_histogram_take(&histogram, file, size, &pcs, &err), err);
	}
	ck_assert_ok(cyc_histogram_flush(&histogram, &pcs, &err), err);
	for (size_t i = 0; i < pcs.size; i++)
		total += (double)pcs.entries[i].count;
	for (size_t i = 0; i < pcs.size; i++) {
		const uint64_t pc = pcs.entries[i].key;
		const double truth =
			(percent_of(firmwares[_i / 2].first, pc) + percent_of(firmwares[_i / 2].second, pc)) /
			2.0;

		ck_assert_double_gt(truth, 0);
		ck_assert_double_eq_tol(100 * (double)pcs.entries[i].count / total, truth, 2);
	}
	ck_assert_double_ge(total, firmwares[_i / 2].used * done);
	ck_assert_double_le(total, done);
	cyc_map_release(&pcs);
	cyc_histogram_release(&histogram);
}
END_TEST

START_TEST(a_newer_openocd_has_a_record_for_each_stretch_of_code)
{
	static const uint8_t two[] = { 'g',      'm',         'o',      'n',        1,        [24] = 8,
				       [25] = 4, [28] = 8,    [29] = 2, [53] = 7,   [55] = 9, [61] = 0x20,
				       [62] = 2, [65] = 0x20, [66] = 1, [90] = 100, 0 };
	struct cyc_histogram histogram = { 0 };
	struct cyc_map pcs = { 0 };
	struct cyc_error err;

	ck_assert_ok(cyc_histogram_take(&histogram, two, sizeof(two), &pcs, &err), err);
	ck_assert_ok(cyc_histogram_take(&histogram, NULL, 0, &pcs, &err), err);
	ck_assert_int_eq(cyc_histogram_take(&histogram, two, sizeof(two) - 1, &pcs, &err), CYC_UNSUPPORTED);
	ck_assert_uint_eq(cyc_map_get(&pcs, 0x08000000), 7);
	ck_assert_uint_eq(cyc_map_get(&pcs, 0x08000002), 9);
	ck_assert_uint_eq(cyc_map_get(&pcs, 0x20000000), 100);
	ck_assert_uint_eq(cyc_map_get(&pcs, NONE), 2 * 1024 - 116);
	cyc_map_release(&pcs);
	cyc_histogram_release(&histogram);
}
END_TEST

START_TEST(a_file_that_comes_as_words_may_have_the_line_ends_of_windows)
{
	/* Bins of 10 and 0x10d at 0x100; then the first as 13 10, which moves the second. */
	static const char *const texts[] = {
		" 57 0 1852796263 4 1 20 65536 24 66560 28 512 52 218106368 56 1",
		" 58 0 1852796263 4 1 20 65536 24 66560 28 512 52 658688 56 269",
	};
	struct cyc_histogram histogram = { 0 };
	struct cyc_map pcs = { 0 };
	struct cyc_error err;

	ck_assert_ok(cyc_histogram_take_words(&histogram, texts[_i], &pcs, &err), err);
	ck_assert_uint_eq(cyc_map_get(&pcs, 0x100), 10);
	ck_assert_uint_eq(cyc_map_get(&pcs, 0x102), 0x10d);
	ck_assert_int_eq(cyc_histogram_take_words(&histogram, " 57 60 1", &pcs, &err), CYC_UNSUPPORTED);
	cyc_map_release(&pcs);
	cyc_histogram_release(&histogram);
}
END_TEST

CYC_SUITE(histogram)
{
	tcase_add_loop_test(tests, shares_are_true_wherever_the_code_is, 0, 2 * CYC_COUNT(firmwares));
	tcase_add_loop_test(tests, a_file_that_comes_as_words_may_have_the_line_ends_of_windows, 0, 2);
	tcase_add_test(tests, a_newer_openocd_has_a_record_for_each_stretch_of_code);
}
