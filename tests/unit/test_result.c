/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "suite.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "base/random.h"
#include "report/histogram.h"
#include "report/report.h"
#include "result/codec.h"
#include "result/recorder.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zlib.h>

#define START_NS (UINT64_C(1699999200) * CYC_NS_PER_S) /* a whole hour */
#define HOUR_NS (3600 * CYC_NS_PER_S)

static struct cyc_error err;
static char folder[] = "/tmp/cyccnt-store-XXXXXX";
static char path[sizeof(folder) + 16];

static void send(const struct cyc_sink *sink, struct cyc_event event)
{
	if (cyc_sink_emit(sink, &event, &err) != 0)
		ck_abort_msg("%s", err.message);
}

static struct cyc_result *new_result(void)
{
	struct cyc_result *result = NULL;

	ck_assert_ok(cyc_result_new(NULL, NULL, 0, &result, &err), err);
	return result;
}

static void send_slice(const struct cyc_sink *sink, uint64_t at_ns, uint64_t running, uint64_t asleep)
{
	const struct cyc_map pcs = { .entries = &(struct cyc_count){ 0x100, running }, .size = 1 };

	send(sink, (struct cyc_event){ CYC_EVENT_SLICE, at_ns, .slice = { CYC_NS_PER_S, &pcs, asleep } });
}

/* Each step has 30 samples at one address, 70 asleep, and a call of 1000 cycles plus its number. */
static void send_steps(const struct cyc_sink *sink, uint64_t first, uint64_t count, uint64_t step_ns)
{
	for (uint64_t i = first; i < first + count; i++) {
		const struct cyc_call call = { .cycles = 1000 + i, .low = 1000 + i, .high = 1000 + i };

		send(sink, (struct cyc_event){ CYC_EVENT_TIMING, i * step_ns, .timing = { .name = "f" } });
		send_slice(sink, i * step_ns, 30, 70);
		send(sink, (struct cyc_event){ CYC_EVENT_CALL, i * step_ns, .call = { .call = call } });
		send(sink, (struct cyc_event){ CYC_EVENT_PROGRESS, i * step_ns + CYC_NS_PER_S,
					       .progress.ns = CYC_NS_PER_S });
	}
}

static int compare(const void *a, const void *b)
{
	return CYC_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void check_series(const struct cyc_series *series, const uint64_t *sorted, size_t count, double slack)
{
	const struct cyc_stats stats = cyc_series_stats(series, CYC_GROUP_ALL);
	const uint64_t p99 = sorted[(99 * count + 99) / 100 - 1];
	const uint64_t median = sorted[(count - 1) / 2];
	struct cyc_histogram histogram;
	double mean = 0;
	double squares = 0;
	uint64_t binned = 0;

	for (size_t i = 0; i < count; i++)
		mean += (double)sorted[i] / (double)count;
	for (size_t i = 0; i < count; i++)
		squares += pow((double)sorted[i] - mean, 2);
	ck_assert(stats.count == count && stats.min == sorted[0] && stats.max == sorted[count - 1]);
	ck_assert_double_eq_tol(stats.mean, mean, 1e-9 * mean + 1e-9);
	ck_assert_double_eq_tol(stats.stddev, sqrt(squares / (double)count), 1e-9 * mean + 1e-9);
	ck_assert_double_le(fabs((double)stats.median - (double)median), slack * (double)median);
	ck_assert_double_le(fabs((double)stats.p99 - (double)p99), slack * (double)p99);
	ck_assert_uint_le(cyc_series_quantile(series, CYC_GROUP_ALL, CYC_SIDE_LOW, 0.99), p99);
	ck_assert_uint_ge(cyc_series_quantile(series, CYC_GROUP_ALL, CYC_SIDE_HIGH, 0.99), p99);
	ck_assert(stats.approximate == (slack > 0 && stats.min != stats.max));
	cyc_histogram_build(series, 8, &histogram);
	for (size_t i = 0; i < histogram.count; i++)
		binned += histogram.bins[i].counts[0] + histogram.bins[i].counts[1];
	ck_assert(binned == count && histogram.count <= 8 &&
		  histogram.bins[histogram.count - 1].high == stats.max);
}

START_TEST(statistics_match_a_sorted_list_with_and_without_the_calls)
{
	struct cyc_random random = { 1 };

	for (unsigned round = 0; round < 200; round++) {
		const size_t count = 1 + cyc_random_below(&random, 300);
		struct cyc_series series = { 0 };
		uint64_t values[300];

		for (size_t i = 0; i < count; i++) {
			const uint64_t value = values[i] =
				cyc_random_below(&random, UINT64_C(2) << round % 50);
			const struct cyc_call call = {
				.cycles = value, .low = value, .high = value, .interrupted = i % 3 == 0
			};

			ck_assert(cyc_series_count(&series, &call) && cyc_series_keep(&series, 0, &call));
		}
		qsort(values, count, sizeof(*values), compare);
		check_series(&series, values, count, 0);
		series.kept.count /= 2;
		check_series(&series, values, count, CYC_SERIES_PRECISION);
		cyc_series_release(&series);
	}
}
END_TEST

START_TEST(the_error_covers_the_truth_when_samples_come_in_bursts)
{
	struct cyc_random random = { 2 };
	unsigned covered = 0;

	for (unsigned round = 0; round < 400; round++) {
		struct cyc_result *result = new_result();
		const struct cyc_sink sink = cyc_result_sink(result);

		for (uint64_t i = 0; i < 20; i++) {
			const uint64_t running = cyc_random_below(&random, 601); /* 30% on average */

			send_slice(&sink, i * CYC_NS_PER_S, running, 1000 - running);
		}

		const struct cyc_share share = cyc_shares_get(&result->functions, 0x100);

		covered += fabs(share.share - 0.3) <= share.error;
		cyc_result_free(result);
	}
	/* 95% of 400, give or take three deviations. The binomial error alone would cover 13%. */
	ck_assert_uint_ge(covered, 367);
	ck_assert_uint_le(covered, 393);
}
END_TEST

START_TEST(the_load_series_stays_bounded_and_loses_no_sample)
{
	struct cyc_result *result = new_result();
	const struct cyc_sink sink = cyc_result_sink(result);
	uint64_t samples = 0;

	for (uint64_t i = 0; i < 20000; i++)
		send_slice(&sink, i * CYC_NS_PER_S, 30, 70);
	for (size_t i = 0; i < result->load.count; i++)
		samples += result->load.items[i].samples;
	ck_assert_uint_le(result->load.count, CYC_RESULT_LOAD_MAX);
	ck_assert_uint_ge(result->load.count, CYC_RESULT_LOAD_MAX / 2);
	ck_assert_uint_eq(samples, 2000000);
	cyc_result_free(result);
}
END_TEST

static void write_every_format(const struct cyc_result *result, FILE *out)
{
	static const char *const names[] = { "text", "json",     "csv",   "folded",
					     "gmon", "perfetto", "junit", "bencher" };

	for (size_t i = 0; i < CYC_COUNT(names); i++) {
		const struct cyc_format *format = NULL;

		ck_assert_ok(cyc_format_find(names[i], &format, &err), err);
		ck_assert_int_ge(
			cyc_report_write(&(struct cyc_report){ .result = result }, format, out, &err),
			CYC_INVALID);
	}
}

START_TEST(a_changed_slice_is_refused_or_harmless_even_with_a_right_checksum)
{
	struct cyc_result *result = new_result();
	const struct cyc_sink sink = cyc_result_sink(result);
	struct cyc_random random = { 3 };
	struct cyc_blob blobs[2];
	FILE *out = fopen("/dev/null", "w");
	unsigned refused = 0;

	send_steps(&sink, 0, 3, CYC_NS_PER_S);
	send(&sink, (struct cyc_event){ CYC_EVENT_STACK, .stack = { (uint32_t[]){ 2, 4 }, 2 } });
	send(&sink, (struct cyc_event){ CYC_EVENT_READING, .reading = { 0, "core", 5, 9 } });
	ck_assert_ok(cyc_result_encode(result, CYC_ENCODE_SUMS, &blobs[0], &err), err);
	ck_assert_ok(cyc_result_encode(result, CYC_ENCODE_CALLS, &blobs[1], &err), err);
	for (unsigned round = 0; round < 2000; round++) {
		const struct cyc_blob *blob = &blobs[round % 2];
		const size_t at = cyc_random_below(&random, blob->size - 4);
		const uint8_t old = blob->bytes[at];
		struct cyc_result *copy = new_result();

		blob->bytes[at] ^= (uint8_t)(1 + cyc_random_below(&random, 255));
		ck_assert_int_eq(cyc_result_decode(copy, blob->bytes, blob->size, 0, &err), CYC_INVALID);
		cyc_put_le32(blob->bytes + blob->size - 4, (uint32_t)crc32_z(0, blob->bytes, blob->size - 4));
		if (cyc_result_decode(copy, blob->bytes, blob->size, 0, &err) == 0)
			write_every_format(copy, out);
		else
			refused++;
		blob->bytes[at] = old;
		cyc_put_le32(blob->bytes + blob->size - 4, (uint32_t)crc32_z(0, blob->bytes, blob->size - 4));
		cyc_result_free(copy);
	}
	ck_assert_uint_gt(refused, 0);
	fclose(out);
	free(blobs[0].bytes);
	free(blobs[1].bytes);
	cyc_result_free(result);
}
END_TEST

static struct cyc_store *open_store(enum cyc_store_mode mode)
{
	struct cyc_store *store = NULL;

	if (!*path) {
		ck_assert_ptr_nonnull(mkdtemp(folder));
		snprintf(path, sizeof(path), "%s/store.cyc", folder);
	}
	ck_assert_ok(cyc_store_open(path, mode, &store, &err), err);
	return store;
}

static void remove_store(struct cyc_store *store)
{
	cyc_store_close(store);
	ck_assert_int_eq(unlink(path), 0);
	ck_assert_msg(rmdir(folder) == 0, "side files are left");
}

static void record(struct cyc_store *store, struct cyc_image *image, uint64_t started_ns, uint64_t steps,
		   uint64_t step_ns)
{
	struct cyc_recorder *recorder = NULL;

	ck_assert_ok(cyc_recorder_new(store, image, NULL, started_ns, false, &recorder, &err), err);

	const struct cyc_sink sink = cyc_recorder_sink(recorder);

	send_steps(&sink, 0, steps, step_ns);
	ck_assert_ok(cyc_recorder_finish(recorder, &err), err);
	cyc_recorder_free(recorder);
}

static struct cyc_stats load_stats(struct cyc_store *store, struct cyc_range range)
{
	struct cyc_result *result = NULL;

	ck_assert_ok(cyc_store_load(store, range, NULL, &result, &err), err);

	const struct cyc_stats stats = cyc_series_stats(&result->timings.items[0].series, CYC_GROUP_ALL);

	ck_assert_uint_eq(result->functions.total, 100 * stats.count);
	ck_assert_uint_eq(cyc_map_get(&result->pcs, 0x100), 30 * stats.count);
	ck_assert_uint_eq(result->progress.ns, CYC_NS_PER_S * stats.count);
	cyc_result_free(result);
	return stats;
}

static void thin(struct cyc_store *store, uint64_t now_ns, uint64_t retention_ns)
{
	for (bool more = true; more;)
		ck_assert_ok(cyc_store_thin(store, now_ns, retention_ns, &more, &err), err);
}

START_TEST(thinning_keeps_every_total_and_retention_drops_the_old)
{
	struct cyc_store *store = NULL;

	ck_assert_ok(cyc_store_new(&store, &err), err);
	record(store, NULL, START_NS, 48 * 12, HOUR_NS / 12);
	thin(store, START_NS + 48 * HOUR_NS, 100 * HOUR_NS);

	struct cyc_stats stats = load_stats(store, CYC_RANGE_ALL);

	ck_assert(stats.count == 576 && stats.min == 1000 && stats.max == 1575 && stats.approximate);
	ck_assert_double_eq(stats.mean, 1287.5);
	/* A minute of the first day now stands for its hour; the last steps are as they were. */
	stats = load_stats(store,
			   (struct cyc_range){ START_NS + HOUR_NS, START_NS + HOUR_NS + HOUR_NS / 60 });
	ck_assert(stats.count == 12 && stats.min == 1012);
	stats = load_stats(store, (struct cyc_range){ START_NS + 48 * HOUR_NS - HOUR_NS / 6, INT64_MAX });
	ck_assert(stats.count == 2 && !stats.approximate);
	thin(store, START_NS + 48 * HOUR_NS, 40 * HOUR_NS);
	stats = load_stats(store, CYC_RANGE_ALL);
	ck_assert(stats.count == 480 && stats.min == 1096);
	cyc_store_close(store);
}
END_TEST

START_TEST(a_range_is_split_by_image_and_survives_sending)
{
	struct cyc_store *store = NULL;
	struct cyc_image *image = NULL;
	struct cyc_result *result = NULL;
	struct cyc_parts parts;
	void *bytes = NULL;
	size_t size = 0;

	ck_assert_ok(cyc_image_open("tests/firmware/gate.elf", 0, &image, &err), err);
	ck_assert_ok(cyc_store_new(&store, &err), err);
	record(store, image, START_NS, 3, CYC_NS_PER_S);
	record(store, NULL, START_NS + HOUR_NS, 5, CYC_NS_PER_S);
	record(store, image, START_NS + 2 * HOUR_NS, 4, CYC_NS_PER_S);
	ck_assert_ok(cyc_store_to_bytes(store, &bytes, &size, &err), err);
	cyc_store_close(store);
	ck_assert_ok(cyc_store_from_bytes("the answer", bytes, size, &store, &err), err);
	ck_assert_ok(cyc_store_parts(store, CYC_RANGE_ALL, &parts, &err), err);
	ck_assert_uint_eq(parts.count, 2);
	for (size_t i = 0; i < 2; i++) {
		ck_assert_str_eq(parts.items[i].hash, i ? "" : cyc_image_info(image)->hash);
		ck_assert_ok(cyc_store_replay(store, &parts.items[i], &result, &err), err);
		ck_assert_uint_eq(result->functions.total, i ? 500 : 700);
		ck_assert_uint_eq(result->timings.items[0].series.kept.count, i ? 5 : 7);
		ck_assert(!result->image == (i == 1));
		cyc_result_free(result);
	}
	free(parts.items);
	free(bytes);
	cyc_store_close(store);
	cyc_image_unref(image);
}
END_TEST

START_TEST(a_full_disk_loses_nothing_once_there_is_room_and_a_reader_looks_on)
{
	struct cyc_store *store = open_store(CYC_STORE_APPEND);
	struct cyc_store *reader = open_store(CYC_STORE_READ);
	struct cyc_recorder *recorder = NULL;
	struct rlimit room;

	ck_assert_ok(cyc_recorder_new(store, NULL, NULL, START_NS, false, &recorder, &err), err);

	const struct cyc_sink sink = cyc_recorder_sink(recorder);

	send_steps(&sink, 0, 3, CYC_NS_PER_S);
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &room);
	/* No assertion in between: Check writes each to a file. */
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0, room.rlim_max });
	send_steps(&sink, 3, 4, CYC_NS_PER_S);

	const int status = cyc_recorder_flush(recorder, &err);

	setrlimit(RLIMIT_FSIZE, &room);
	ck_assert_int_eq(status, CYC_SYSTEM);
	ck_assert_ptr_nonnull(cyc_recorder_trouble(recorder));
	ck_assert_uint_eq(load_stats(reader, CYC_RANGE_ALL).count, 3);
	send_steps(&sink, 7, 1, CYC_NS_PER_S);
	ck_assert_ptr_null(cyc_recorder_trouble(recorder));
	ck_assert_uint_eq(load_stats(reader, CYC_RANGE_ALL).count, 8);
	cyc_recorder_free(recorder);
	cyc_store_close(reader);
	remove_store(store);
}
END_TEST

CYC_SUITE(result)
{
	tcase_add_test(tests, statistics_match_a_sorted_list_with_and_without_the_calls);
	tcase_add_test(tests, the_error_covers_the_truth_when_samples_come_in_bursts);
	tcase_add_test(tests, the_load_series_stays_bounded_and_loses_no_sample);
	tcase_add_test(tests, a_changed_slice_is_refused_or_harmless_even_with_a_right_checksum);
	tcase_add_test(tests, thinning_keeps_every_total_and_retention_drops_the_old);
	tcase_add_test(tests, a_full_disk_loses_nothing_once_there_is_room_and_a_reader_looks_on);
	if (access("tests/firmware/gate.elf", R_OK) == 0)
		tcase_add_test(tests, a_range_is_split_by_image_and_survives_sending);
}
