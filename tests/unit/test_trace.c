/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The decoders, on streams made here. */
#include "suite.h"

#include "base/array.h"
#include "base/random.h"
#include "trace/swo.h"

#include <string.h>

#define MAX_PACKETS 8192
#define SYNC 0, 0, 0, 0, 0, 0x80
#define SAMPLE 0x17, 0x10, 0x02, 0x00, 0x08

static struct cyc_itm_packet packets[MAX_PACKETS];
static size_t count;

static void collect(void *context, const struct cyc_itm_packet *packet)
{
	(void)context;
	if (count < MAX_PACKETS)
		packets[count++] = *packet;
}

static struct cyc_itm decode(const uint8_t *bytes, size_t size)
{
	struct cyc_itm itm = { .handler = collect };

	count = 0;
	cyc_itm_feed(&itm, bytes, size);
	cyc_itm_finish(&itm);
	return itm;
}

static const struct {
	uint8_t bytes[8];
	size_t size;
	enum cyc_itm_kind kind;
	uint8_t source;
	uint64_t value;
} forms[] = {
	{ { SYNC }, 6, CYC_ITM_SYNC, 0, 0 },
	{ { 0x70 }, 1, CYC_ITM_OVERFLOW, 0, 0 },
	{ { 0x60 }, 1, CYC_ITM_TIMESTAMP, CYC_ITM_EXACT, 6 },
	{ { 0xC0, 0xFF, 0x7F }, 3, CYC_ITM_TIMESTAMP, CYC_ITM_EXACT, 16383 },
	{ { 0xE0, 0x81, 0x80, 0x80, 0x01 }, 5, CYC_ITM_TIMESTAMP, CYC_ITM_PACKET_DELAYED, 0x200001 },
	{ { 0x94, 0x85, 0x01 }, 3, CYC_ITM_GLOBAL_LOW, 0, 0x85 },
	{ { 0xB4, 0x80, 0x80, 0x80, 0x80, 0x80, 0x01 }, 7, CYC_ITM_GLOBAL_HIGH, 0, UINT64_C(1) << 35 },
	{ { 0x9C, 0x80, 0x80, 0x80, 0x80 }, 5, CYC_ITM_EXTENSION, 0, 0x80000001 },
	{ { 0xFA, 0x34, 0x12 }, 3, CYC_ITM_STIMULUS, 31, 0x1234 },
	{ { 0x03, 0, 0, 0, 0 }, 5, CYC_ITM_STIMULUS, 0, 0 },
	{ { 0x05, 0x20 }, 2, CYC_ITM_COUNTER, 0, 0x20 },
	{ { 0x0E, 0x2C, 0x21 }, 3, CYC_ITM_EXCEPTION, CYC_ITM_EXIT, 300 },
	{ { SAMPLE }, 5, CYC_ITM_PC_SAMPLE, 0, 0x08000210 },
	{ { 0x15, 0x00 }, 2, CYC_ITM_SLEEP_SAMPLE, 0, 0 },
	{ { 0x15, 0xFF }, 2, CYC_ITM_HIDDEN_SAMPLE, 0, 0xFF },
	{ { 0x1D, 0x04 }, 2, CYC_ITM_PMU_OVERFLOW, 0, 4 },
	{ { 0x75, 0x01 }, 2, CYC_ITM_MATCH, 3, 1 },
	{ { 0x57, 2, 0, 0, 8 }, 5, CYC_ITM_DATA_PC, 1, 0x08000002 },
	{ { 0x6E, 0x04, 0x20 }, 3, CYC_ITM_DATA_ADDRESS, 2, 0x2004 },
	{ { 0x85, 0x07 }, 2, CYC_ITM_DATA_READ, 0, 7 },
	{ { 0xBE, 0x07, 0x01 }, 3, CYC_ITM_DATA_WRITE, 3, 0x107 },
};

static void assert_form(const struct cyc_itm_packet *packet, size_t form)
{
	ck_assert(packet->kind == forms[form].kind && packet->value == forms[form].value &&
		  !packet->suspect && packet->source == forms[form].source);
}

START_TEST(each_packet_form_decodes)
{
	decode(forms[_i].bytes, forms[_i].size);
	ck_assert_uint_eq(count, 1);
	assert_form(&packets[0], (size_t)_i);
}
END_TEST

START_TEST(a_page_extends_port_numbers)
{
	static const uint8_t bytes[] = { 0x28, 0x09, 'a', SYNC, 0x09, 'b' };

	decode(bytes, sizeof(bytes));
	ck_assert_uint_eq(packets[1].source, 65);
	ck_assert_uint_eq(packets[3].source, 1);
}
END_TEST

START_TEST(a_packet_that_eats_a_sync_is_suspect)
{
	static const uint8_t bytes[] = { 0x17, 0x10, SYNC, SAMPLE };

	decode(bytes, sizeof(bytes));
	ck_assert_uint_eq(count, 4);
	ck_assert(packets[0].suspect);
	ck_assert_int_eq(packets[1].kind, CYC_ITM_DAMAGE);
	ck_assert_int_eq(packets[2].kind, CYC_ITM_SYNC);
	ck_assert(packets[3].value == 0x08000210 && !packets[3].suspect);
}
END_TEST

START_TEST(a_reported_loss_drops_the_open_packet)
{
	static const uint8_t sample[] = { SAMPLE };
	struct cyc_itm itm = { .handler = collect };

	count = 0;
	cyc_itm_feed(&itm, sample, 3);
	cyc_itm_lose(&itm);
	cyc_itm_feed(&itm, sample, sizeof(sample));
	cyc_itm_flush(&itm);
	ck_assert_uint_eq(count, 2);
	ck_assert(packets[0].kind == CYC_ITM_DAMAGE && packets[0].value == 3);
	ck_assert(packets[1].value == 0x08000210 && packets[1].suspect);
}
END_TEST

/* Frames of 14 bytes of one stream, the last one dropped if it is short. */
static size_t frame_up(const uint8_t *bytes, size_t size, uint8_t stream, bool with_syncs, uint8_t *out)
{
	size_t length = 0;

	for (size_t at = 0; at + 14 <= size; at += 14, length += 16) {
		if (with_syncs && at % (14 * 8) == 0) {
			memcpy(out + length, (const uint8_t[]){ 0xFF, 0xFF, 0xFF, 0x7F, 0xFF, 0x7F }, 6);
			length += 6;
		}
		uint8_t *frame = out + length;

		frame[0] = (uint8_t)(stream << 1 | 1);
		memcpy(frame + 1, bytes + at, 14);
		frame[15] = 0;
		for (int i = 2; i < 15; i += 2) {
			frame[15] |= (uint8_t)((frame[i] & 1) << i / 2);
			frame[i] &= 0xFE;
		}
	}
	return length;
}

START_TEST(random_packets_survive_framing_detection_and_any_cuts)
{
	static uint8_t raw[4096], framed[8192];
	static size_t sent[4096];
	struct cyc_random random = { (uint64_t)_i };
	struct cyc_swo_format format;
	struct cyc_error err;
	struct cyc_swo swo;
	size_t size = 0, sent_count = 0;

	while (size + 8 < sizeof(raw)) {
		const size_t form = sent[sent_count++] = cyc_random_below(&random, CYC_COUNT(forms));

		memcpy(raw + size, forms[form].bytes, forms[form].size);
		size += forms[form].size;
	}
	const bool is_framed = _i % 3;
	const uint8_t *bytes = is_framed ? framed : raw;

	size = is_framed ? frame_up(raw, size, 5, _i % 3 == 2, framed) : size;
	ck_assert_ok(cyc_swo_detect(bytes, size, &format, &err), err);
	ck_assert(format.is_framed == is_framed);
	count = 0;
	cyc_swo_init(&swo, &format, collect, NULL);
	for (size_t at = 0, part; at < size; at += part) {
		part = cyc_random_below(&random, CYC_MIN(40, size - at + 1));
		cyc_swo_feed(&swo, bytes + at, part);
	}
	cyc_itm_flush(&swo.itm);
	ck_assert(count <= sent_count && count + 14 >= sent_count);
	for (size_t i = 0; i < count; i++)
		assert_form(&packets[i], sent[i]);
}
END_TEST

START_TEST(a_frame_sync_ends_a_slip)
{
	static uint8_t raw[14 * 40], framed[1024];
	const struct cyc_swo_format format = { .is_framed = true, .stream = 1 };
	struct cyc_swo swo;

	for (size_t i = 0; i < sizeof(raw); i += 2)
		memcpy(raw + i, (const uint8_t[]){ 0x05, 0x20 }, 2);

	const size_t size = frame_up(raw, sizeof(raw), 1, true, framed);

	count = 0;
	cyc_swo_init(&swo, &format, collect, NULL);
	cyc_swo_feed(&swo, framed, 50);
	cyc_swo_feed(&swo, framed + 53, size - 53);
	cyc_itm_finish(&swo.itm);
	ck_assert_uint_eq(swo.tpiu.slips, 1);
	ck_assert_uint_ge(swo.itm.counts.damages, 1);
	for (size_t i = count - 200; i < count; i++)
		ck_assert(packets[i].kind == CYC_ITM_COUNTER && !packets[i].suspect);
}
END_TEST

START_TEST(noise_is_garbage_and_a_sync_always_recovers)
{
	static const uint8_t tail[] = { 0, 0, 0, 0, 0, SYNC, SAMPLE };
	static uint8_t bytes[4096];
	struct cyc_random random = { (uint64_t)_i };
	struct cyc_swo_format format;
	struct cyc_error err;

	for (int round = 0; round < 10; round++) {
		const size_t size = 512 + cyc_random_below(&random, sizeof(bytes) - 512 - sizeof(tail));

		for (size_t i = 0; i < size; i++)
			bytes[i] = (uint8_t)cyc_random_next(&random);
		ck_assert_int_eq(cyc_swo_detect(bytes, size, &format, &err), CYC_INVALID);
		memcpy(bytes + size, tail, sizeof(tail));

		const struct cyc_itm itm = decode(bytes, size + sizeof(tail));

		ck_assert(cyc_itm_is_garbage(&itm));
		assert_form(&packets[count - 1], 12);
	}
}
END_TEST

START_TEST(a_stuck_line_and_text_are_garbage)
{
	static const char text[] =
		"Time [s],Value,Parity Error,Framing Error\n0.000125,0x17,,\n0.000250,0x08,,\n";
	static uint8_t bytes[3000];
	struct cyc_swo_format format;
	struct cyc_error err;

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = _i == 0 ? 0 : _i == 1 ? 0xFF : (uint8_t)text[i % (sizeof(text) - 1)];
	ck_assert_int_eq(cyc_swo_detect(bytes, sizeof(bytes), &format, &err), CYC_INVALID);
	ck_assert_int_eq(cyc_swo_detect(bytes, 0, &format, &err), CYC_INVALID);
}
END_TEST

CYC_SUITE(trace)
{
	tcase_add_loop_test(tests, each_packet_form_decodes, 0, CYC_COUNT(forms));
	tcase_add_test(tests, a_page_extends_port_numbers);
	tcase_add_test(tests, a_packet_that_eats_a_sync_is_suspect);
	tcase_add_test(tests, a_reported_loss_drops_the_open_packet);
	tcase_add_loop_test(tests, random_packets_survive_framing_detection_and_any_cuts, 0, 9);
	tcase_add_test(tests, a_frame_sync_ends_a_slip);
	tcase_add_loop_test(tests, noise_is_garbage_and_a_sync_always_recovers, 0, 5);
	tcase_add_loop_test(tests, a_stuck_line_and_text_are_garbage, 0, 3);
}
