/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The decoders, on captures from real silicon. The figures are those of the captures' own description. */
#include "suite.h"

#include "base/array.h"
#include "base/map.h"
#include "trace/swo.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ANY (-1)

struct capture {
	uint8_t bytes[1 << 17];
	size_t size;
};

static struct capture capture, other;
static struct cyc_itm_packet packets[1 << 16];
static size_t count;
static struct cyc_swo swo;

static void read_capture(const char *name, struct capture *into)
{
	char path[4096];

	snprintf(path, sizeof(path), "%s/captures/%s", getenv("CYC_SHARED"), name);

	FILE *file = fopen(path, "rb");

	ck_assert_msg(file, "cannot open %s", path);
	into->size = fread(into->bytes, 1, sizeof(into->bytes), file);
	fclose(file);
}

static void collect(void *context, const struct cyc_itm_packet *packet)
{
	(void)context;
	if (count < CYC_COUNT(packets))
		packets[count++] = *packet;
}

/* Decodes from an offset up to an end (0 for all), in the format detected; stream is an index of its list. */
static void decode(const char *name, size_t from, size_t end, size_t stream)
{
	struct cyc_swo_format format;
	struct cyc_error err;

	read_capture(name, &capture);
	end = end ? end : capture.size;
	ck_assert_ok(cyc_swo_detect(capture.bytes + from, end - from, &format, &err), err);
	format.stream = format.streams[stream];
	count = 0;
	cyc_swo_init(&swo, &format, collect, NULL);
	cyc_swo_feed(&swo, capture.bytes + from, end - from);
	cyc_itm_finish(&swo.itm);
}

static bool is(const struct cyc_itm_packet *packet, enum cyc_itm_kind kind, int source, int64_t value)
{
	return packet->kind == kind && (source == ANY || packet->source == source) &&
	       (value == ANY || packet->value == (uint64_t)value);
}

static size_t tally(enum cyc_itm_kind kind, int source, int64_t value)
{
	size_t found = 0;

	for (size_t i = 0; i < count; i++)
		found += is(&packets[i], kind, source, value);
	return found;
}

static uint64_t timestamp_sum(void)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += packets[i].kind == CYC_ITM_TIMESTAMP ? packets[i].value : 0;
	return sum;
}

static size_t sampled_addresses(void)
{
	struct cyc_map map = { 0 };

	for (size_t i = 0; i < count; i++)
		if (packets[i].kind == CYC_ITM_PC_SAMPLE)
			cyc_map_at(&map, packets[i].value);

	const size_t size = map.size;

	cyc_map_release(&map);
	return size;
}

/* How many gaps between timestamped packets of one sort there are, all of which must be as expected. */
static size_t equal_gaps(enum cyc_itm_kind kind, int source, int64_t value, uint64_t expected)
{
	uint64_t now = 0, last = 0;
	size_t gaps = 0;
	bool is_waiting = false;

	for (size_t i = 0; i < count; i++) {
		is_waiting |= is(&packets[i], kind, source, value);
		if (packets[i].kind != CYC_ITM_TIMESTAMP)
			continue;
		now += cyc_itm_ticks(&packets[i]);
		if (is_waiting && last && now - last != expected)
			ck_abort_msg("a gap of %lu at offset %lu", (unsigned long)(now - last),
				     (unsigned long)packets[i].offset);
		gaps += is_waiting && last;
		last = is_waiting ? now : last;
		is_waiting = false;
	}
	return gaps;
}

static size_t stream_sizes[CYC_TPIU_UNKNOWN + 1];

/* Holds the stream that context names against the capture in other. */
static void split(void *context, uint8_t stream, const uint8_t *bytes, size_t size)
{
	if (stream == *(uint8_t *)context)
		ck_assert_mem_eq(bytes, other.bytes + stream_sizes[stream], size);
	stream_sizes[stream] += size;
}

static uint64_t split_frames(const char *name, uint8_t stream, const char *extracted)
{
	struct cyc_tpiu tpiu = { .handler = split, .context = &stream };

	memset(stream_sizes, 0, sizeof(stream_sizes));
	read_capture(name, &capture);
	read_capture(extracted, &other);
	cyc_tpiu_feed(&tpiu, capture.bytes, capture.size);
	ck_assert_uint_eq(stream_sizes[stream], other.size);
	ck_assert_uint_eq(tpiu.syncs, 0);
	return tpiu.frames;
}

START_TEST(frames_split_into_the_published_streams)
{
	ck_assert_uint_eq(split_frames("stm32f105-swo-tpiu.bin", 1, "stm32f105-itm.bin"), 491);
	ck_assert(stream_sizes[0] == 3149 && stream_sizes[1] == 2619 && stream_sizes[2] == 760 &&
		  stream_sizes[125] == 8);
	ck_assert_uint_eq(split_frames("m7-m4-tracebuffer.bin", 1, "m7-profile-itm.bin"), 256);
	ck_assert_uint_eq(split_frames("m7-m4-tracebuffer.bin", 2, "m4-profile-itm.bin"), 256);
	ck_assert(stream_sizes[CYC_TPIU_UNKNOWN] == 4 && stream_sizes[0] == 9);
	ck_assert(stream_sizes[1] == 2093 && stream_sizes[2] == 1482);
}
END_TEST

START_TEST(frames_are_found_from_any_offset)
{
	decode("stm32f105-swo-tpiu.bin", (size_t)_i, 0, 0);
	ck_assert(swo.format.is_framed && swo.format.stream == 1 && swo.format.stream_count == 1);
	ck_assert_int_eq(swo.format.first_frame, (16 - _i) % 16);
	decode("m7-m4-tracebuffer.bin", (size_t)_i, 0, 0);
	ck_assert(swo.format.is_framed && swo.format.stream_count == 2);
	ck_assert_int_eq(swo.format.first_frame, (16 - _i) % 16);
}
END_TEST

static void assert_stm32f105_ports(void)
{
	static const uint64_t words[] = { 2, 2, 11, 35, 235 };
	char text[2][64] = { "", "" };
	size_t length[2] = { 0, 0 }, word = 0;

	for (size_t i = 0; i < count; i++) {
		const struct cyc_itm_packet *packet = &packets[i];

		if (packet->kind != CYC_ITM_STIMULUS)
			continue;
		ck_assert_uint_le(packet->source, 1);
		if (packet->source == 1 && packet->size == 4 && packet->value < 256)
			ck_assert_uint_eq(packet->value, words[word++ % 5]);
		else
			for (int j = 0; j < packet->size && length[packet->source] < 63; j++)
				text[packet->source][length[packet->source]++] =
					(char)(packet->value >> 8 * j);
	}
	ck_assert_uint_eq(length[0], 25);
	ck_assert_mem_eq(text[0], "OnOff", 5);
	ck_assert_str_eq(text[1], "SortSortSortSortSortSortSortSort");
	ck_assert_uint_eq(word, 40);
}

START_TEST(stm32f105)
{
	decode(_i ? "stm32f105-swo-tpiu.bin" : "stm32f105-itm.bin", 0, 0, 0);
	ck_assert(swo.format.is_framed == _i && !swo.itm.counts.damages && !swo.itm.counts.syncs);
	ck_assert_uint_eq(tally(CYC_ITM_PC_SAMPLE, ANY, ANY), 393);
	ck_assert_uint_eq(sampled_addresses(), 13);
	ck_assert_uint_eq(tally(CYC_ITM_PC_SAMPLE, ANY, 0x08000216), 148);
	ck_assert_uint_eq(tally(CYC_ITM_PC_SAMPLE, ANY, 0x08000218), 140);
	ck_assert_uint_eq(tally(CYC_ITM_PC_SAMPLE, ANY, 0x08000214), 93);
	ck_assert_uint_eq(swo.itm.counts.overflows, 14);
	ck_assert_uint_eq(tally(CYC_ITM_EXCEPTION, CYC_ITM_ENTER, 44), 8);
	ck_assert_uint_eq(tally(CYC_ITM_EXCEPTION, CYC_ITM_RETURN_TO, 0), 8);
	ck_assert_uint_eq(tally(CYC_ITM_EXCEPTION, CYC_ITM_EXIT, ANY), 0);
	ck_assert_uint_eq(tally(CYC_ITM_DATA_ADDRESS, 0, ANY), 26);
	ck_assert_uint_eq(tally(CYC_ITM_DATA_WRITE, 0, ANY), 26);
	ck_assert_uint_eq(tally(CYC_ITM_DATA_PC, 1, ANY), 9);
	ck_assert_uint_eq(tally(CYC_ITM_DATA_WRITE, 1, ANY), 5);
	assert_stm32f105_ports();
}
END_TEST

static void assert_pairs(int exception, size_t pairs)
{
	ck_assert_uint_eq(tally(CYC_ITM_EXCEPTION, CYC_ITM_ENTER, exception), pairs);
	ck_assert_uint_eq(tally(CYC_ITM_EXCEPTION, CYC_ITM_EXIT, exception), pairs);
}

START_TEST(m7_profile)
{
	decode(_i ? "m7-m4-tracebuffer.bin" : "m7-profile-itm.bin", 0, 0, 0);
	ck_assert(!swo.itm.counts.damages && !swo.itm.counts.overflows && swo.itm.counts.syncs == 1);
	ck_assert_uint_eq(tally(CYC_ITM_PC_SAMPLE, ANY, ANY), 121);
	ck_assert_uint_eq(tally(CYC_ITM_PC_SAMPLE, ANY, 0x0800AB68), 120);
	ck_assert_uint_eq(tally(CYC_ITM_EXCEPTION, ANY, ANY), 165);
	assert_pairs(15, 26);
	assert_pairs(134, 26);
	assert_pairs(11, 3);
	ck_assert_uint_eq(tally(CYC_ITM_DATA_WRITE, ANY, ANY), 26);
	ck_assert_uint_eq(tally(CYC_ITM_TIMESTAMP, ANY, ANY), 314);
	ck_assert_uint_eq(timestamp_sum(), 1973372);
	ck_assert_uint_eq(equal_gaps(CYC_ITM_PC_SAMPLE, ANY, ANY, 16384), 120);
	ck_assert_uint_eq(equal_gaps(CYC_ITM_EXCEPTION, CYC_ITM_ENTER, 15, 75000), 25);
}
END_TEST

START_TEST(m4_profile)
{
	decode(_i ? "m7-m4-tracebuffer.bin" : "m4-profile-itm.bin", 0, 0, (size_t)_i);
	ck_assert(!swo.itm.counts.damages && !swo.itm.counts.overflows && !swo.itm.counts.syncs);
	ck_assert_uint_eq(tally(CYC_ITM_PC_SAMPLE, ANY, ANY), 129);
	ck_assert_uint_eq(tally(CYC_ITM_PC_SAMPLE, ANY, 0x08101254), 26);
	ck_assert_uint_eq(sampled_addresses(), 8);
	ck_assert_uint_eq(tally(CYC_ITM_EXCEPTION, ANY, ANY), 84);
	assert_pairs(15, 28);
	ck_assert_uint_eq(tally(CYC_ITM_DATA_WRITE, ANY, ANY), 0);
	ck_assert_uint_eq(tally(CYC_ITM_TIMESTAMP, ANY, ANY), 214);
	ck_assert_uint_eq(timestamp_sum(), 2122669);
	ck_assert_uint_eq(equal_gaps(CYC_ITM_PC_SAMPLE, ANY, ANY, 16384), 128);
	ck_assert_uint_eq(equal_gaps(CYC_ITM_EXCEPTION, CYC_ITM_ENTER, 15, 75000), 27);
}
END_TEST

static void assert_offsets(enum cyc_itm_kind kind, const uint64_t *offsets, size_t offset_count)
{
	ck_assert_uint_eq(tally(kind, ANY, ANY), offset_count);
	for (size_t i = 0; i < count; i++)
		if (packets[i].kind == kind)
			ck_assert_uint_eq(packets[i].offset, *offsets++);
}

START_TEST(m7_data_trace_with_losses)
{
	uint64_t last = 0, jumps[4] = { 0 };
	size_t jump_count = 0;

	decode("m7-datatrace-swo.bin", 0, 0, 0);
	ck_assert(!swo.format.is_framed && !swo.itm.counts.overflows);
	ck_assert(is(&packets[0], CYC_ITM_DAMAGE, ANY, 6) && packets[count - 1].kind == CYC_ITM_DAMAGE);
	assert_offsets(CYC_ITM_SYNC, (const uint64_t[]){ 2708, 5580, 10376 }, 3);
	/* The loss at 4096 takes whole packets and cannot show; the one at 8192 cuts one. */
	ck_assert_uint_eq(swo.itm.counts.damages, 3);
	for (size_t i = 0; i < count; i++) {
		if (packets[i].kind == CYC_ITM_DATA_PC && packets[i].value != 0x0800B8AA)
			ck_assert(packets[i].suspect);
		if (packets[i].kind != CYC_ITM_DATA_WRITE)
			continue;
		if (packets[i].value != last + 1) {
			ck_assert_uint_lt(jump_count, 4);
			jumps[jump_count++] = last;
			jumps[jump_count++] = packets[i].value;
		}
		last = packets[i].value;
	}
	ck_assert_uint_eq(jump_count, 4);
	ck_assert(jumps[0] == 292 && jumps[1] == 2325 && jumps[2] == 2616 && jumps[3] == 3617);

	decode("m7-datatrace-swo.bin", 2708, 8192, 0);
	ck_assert_uint_eq(tally(CYC_ITM_DATA_PC, 0, 0x0800B8AA), 391);
	ck_assert_uint_eq(tally(CYC_ITM_DATA_WRITE, 0, ANY), 391);
	ck_assert_uint_eq(tally(CYC_ITM_TIMESTAMP, ANY, ANY), 390);
	ck_assert_uint_eq(timestamp_sum(), 390 * 74999);
}
END_TEST

START_TEST(m7_reset_glitch)
{
	decode("m7-reset-swo.bin", 0, 0, 0);
	ck_assert(!swo.format.is_framed && swo.itm.counts.damages > 0);
	/* The description counts the last two from offset 128. */
	assert_offsets(CYC_ITM_SYNC, (const uint64_t[]){ 0, 128, 128 + 23776, 128 + 105861 }, 4);

	decode("m7-reset-swo.bin", 128, 0, 0);
	ck_assert_uint_eq(tally(CYC_ITM_COUNTER, ANY, 0x20), 26125);
	ck_assert_uint_eq(tally(CYC_ITM_DATA_WRITE, ANY, ANY), 60);
	ck_assert_uint_eq(tally(CYC_ITM_TIMESTAMP, ANY, ANY), 26183);
	ck_assert_uint_eq(timestamp_sum(), 427984975);
	ck_assert_uint_eq(tally(CYC_ITM_TIMESTAMP, ANY, 16383), 26067);
	ck_assert_uint_eq(tally(CYC_ITM_TIMESTAMP, CYC_ITM_EXACT, ANY), 26182);
	ck_assert_uint_ge(equal_gaps(CYC_ITM_COUNTER, ANY, ANY, 16384), 26123);
}
END_TEST

CYC_SUITE(captures)
{
	const char *shared = getenv("CYC_SHARED");
	char path[4096];

	snprintf(path, sizeof(path), "%s/captures/SOURCES.md", shared ? shared : "");
	if (!shared || access(path, R_OK)) {
		fputs("SKIP: the tests on captures from real silicon need $CYC_SHARED/captures\n", stderr);
		return;
	}
	tcase_add_test(tests, frames_split_into_the_published_streams);
	tcase_add_loop_test(tests, frames_are_found_from_any_offset, 0, 16);
	tcase_add_loop_test(tests, stm32f105, 0, 2);
	tcase_add_loop_test(tests, m7_profile, 0, 2);
	tcase_add_loop_test(tests, m4_profile, 0, 2);
	tcase_add_test(tests, m7_data_trace_with_losses);
	tcase_add_test(tests, m7_reset_glitch);
}
