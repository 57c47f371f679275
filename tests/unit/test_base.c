/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "suite.h"

#include "base/array.h"
#include "base/map.h"
#include "base/random.h"
#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

START_TEST(durations_take_units_and_fractions)
{
	static const struct {
		const char *text;
		uint64_t ns;
	} cases[] = {
		{ "0", 0 },
		{ "2", 2000000000 },
		{ "1.5 ms", 1500000 },
		{ "50\u00b5s", 50000 },
		{ ".25S", 250000000 },
		{ "5m", 300000000000 },
		{ "7d", 604800000000000 },
	};
	struct cyc_error err;
	uint64_t ns;

	for (size_t i = 0; i < CYC_COUNT(cases); i++) {
		ck_assert_ok(cyc_parse_duration(cases[i].text, &ns, &err), err);
		ck_assert_uint_eq(ns, cases[i].ns);
	}
}
END_TEST

START_TEST(nonsense_is_no_quantity)
{
	static const char *const cases[] = { "",    "-1",        "nan",
					     "1e3", "1,5",       "s",
					     ".",   "3 parsecs", "99999999999999999999999" };
	struct cyc_error err;
	uint64_t value;

	for (size_t i = 0; i < CYC_COUNT(cases); i++) {
		ck_assert_int_eq(cyc_parse_duration(cases[i], &value, &err), CYC_INVALID);
		ck_assert_int_eq(cyc_parse_frequency(cases[i], &value, &err), CYC_INVALID);
		ck_assert_int_eq(cyc_parse_integer(cases[i], 0, UINT64_MAX, &value, &err), CYC_INVALID);
	}
}
END_TEST

START_TEST(integers_are_decimal_or_hex_and_in_range)
{
	struct cyc_error err;
	uint64_t value;

	ck_assert_ok(cyc_parse_integer("010", 0, 99, &value, &err), err);
	ck_assert_uint_eq(value, 10);
	ck_assert_ok(cyc_parse_integer("0XfF", 0, 255, &value, &err), err);
	ck_assert_uint_eq(value, 255);
	ck_assert_int_eq(cyc_parse_integer("256", 0, 255, &value, &err), CYC_INVALID);
	ck_assert_int_eq(cyc_parse_integer("0", 1, 255, &value, &err), CYC_INVALID);
}
END_TEST

START_TEST(figures_are_formatted_for_people)
{
	ck_assert_str_eq(cyc_format_count(999).text, "999");
	ck_assert_str_eq(cyc_format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
	ck_assert_str_eq(cyc_format_seconds(73.75e-6).text, "73.75 us");
	ck_assert_str_eq(cyc_format_seconds(0.99999).text, "1 s");
	ck_assert_str_eq(cyc_format_seconds(86400).text, "86400 s");
	ck_assert_str_eq(cyc_format_frequency(168e6).text, "168 MHz");
}
END_TEST

START_TEST(map_agrees_with_a_plain_array)
{
	static uint64_t expected[5000];
	struct cyc_random random = { 1 };
	struct cyc_map map = { 0 };

	for (uint32_t i = 0; i < 20000; i++) {
		const uint64_t key = cyc_random_below(&random, CYC_COUNT(expected));

		expected[key]++;
		++*cyc_map_at(&map, key << 20);
	}
	for (uint64_t key = 0; key < CYC_COUNT(expected); key++)
		ck_assert_uint_eq(cyc_map_get(&map, key << 20), expected[key]);
	cyc_map_clear(&map);
	ck_assert_uint_eq(cyc_map_get(&map, 0), 0);
	cyc_map_release(&map);
}
END_TEST

START_TEST(cleaning_keeps_utf8_and_removes_escapes)
{
	char text[] = "\u00b5s \033[31m \xc2\x9b \xff \xed\xa0\x80 \xe2\x82";

	ck_assert_str_eq(cyc_text_clean(text), "\u00b5s ?[31m ?? ? ??? ??");
}
END_TEST

START_TEST(a_mistake_finds_the_nearest_name)
{
	struct cyc_nearest typo = { .typed = "pid_setp" };
	struct cyc_nearest stranger = { .typed = "zebra" };
	static const char *const names[] = { "pid_init", "pid_step", "crc32" };

	for (size_t i = 0; i < CYC_COUNT(names); i++) {
		cyc_nearest_offer(&typo, names[i]);
		cyc_nearest_offer(&stranger, names[i]);
	}
	ck_assert_str_eq(typo.best, "pid_step");
	ck_assert_ptr_null(stranger.best);
}
END_TEST

CYC_SUITE(base)
{
	tcase_add_test(tests, durations_take_units_and_fractions);
	tcase_add_test(tests, nonsense_is_no_quantity);
	tcase_add_test(tests, integers_are_decimal_or_hex_and_in_range);
	tcase_add_test(tests, figures_are_formatted_for_people);
	tcase_add_test(tests, map_agrees_with_a_plain_array);
	tcase_add_test(tests, cleaning_keeps_utf8_and_removes_escapes);
	tcase_add_test(tests, a_mistake_finds_the_nearest_name);
}
