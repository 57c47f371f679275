/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "images.h"

#include "base/array.h"
#include "base/bytes.h"
#include "firmware/rtos.h"
#include "firmware/variables.h"

#include <string.h>

static const char *const builds[] = { "variables", "variables-dwarf2", "variables-lto" };

static uint32_t initial_word(const struct cyc_image *image, uint32_t address)
{
	const uint8_t *bytes = cyc_image_bytes(image, address, 4);

	ck_assert_msg(bytes, "no initial value at 0x%08x", address);
	return cyc_get_le32(bytes);
}

/* The value that the compiler gave it, out of the image's .data. */
static void assert_initial(struct cyc_image *image, const char *expression, const char *expected)
{
	uint32_t words[CYC_VARIABLE_MAX_WORDS];
	struct cyc_variable variable;
	struct cyc_label spare;
	struct cyc_error err;

	ck_assert_ok(cyc_variable_resolve(image, expression, &variable, &err), err);

	uint32_t address = variable.address;

	for (size_t i = 0; i < variable.pointer_count; i++)
		address = initial_word(image, address) + variable.offsets[i];
	for (uint32_t i = 0; i < cyc_variable_words(&variable, address); i++)
		words[i] = initial_word(image, (address & ~3U) + 4 * i);

	const char *text =
		cyc_value_text(&variable.type, cyc_variable_value(&variable, address, words), &spare);

	ck_assert_msg(!strcmp(text, expected), "%s is %s, not %s", expression, text, expected);
}

static void assert_refused(struct cyc_image *image, const char *expression, const char *reason)
{
	struct cyc_variable variable;
	struct cyc_error err;

	ck_assert_msg(cyc_variable_resolve(image, expression, &variable, &err) == CYC_INVALID, "took %s",
		      expression);
	test_assert_contains(err.message, reason);
}

START_TEST(values_come_out_by_their_type)
{
	static const char *const cases[][2] = {
		{ "motor.torque", "1.5" },
		{ "motor.speed", "-1200" },
		{ "motor.mode", "MODE_FAULT" },
		{ "last_mode", "MODE_RUN" },
		{ "motor.enabled", "1" },
		{ "motor.trim", "-7" },
		{ "motor.errors", "1234" },
		{ " motor . status.bytes[ 0x2 ] ", "34" },
		{ "motor.energy", "0.1" },
		{ "motor.braking", "true" },
		{ "frame.stamp", "18364758544493064720" },
		{ "frame.low", "5" },
		{ "frame.across", "-123456789" },
		{ "grid[2][2]", "-3" },
		{ "list->value", "11" },
		{ "list[0].next->value", "22" },
		{ "peripheral", "0x40000024" },
		{ "handle->secret", "77" },
		{ "variables.c:level", "7" },
		{ "firmware/variables_other.cpp:level", "8" },
		{ "calls", "3" },
		{ "step::calls", "3" },
		{ "drive::axis.inherited", "-5" },
		{ "axis.position", "99" },
		{ "axis.alias", "8" },
		{ "Axis::count", "2" },
	};
	struct cyc_image *image = test_image_open(builds[_i]);

	for (size_t i = 0; i < CYC_COUNT(cases); i++)
		assert_initial(image, cases[i][0], cases[i][1]);
	cyc_image_unref(image);
}
END_TEST

START_TEST(a_refusal_says_why)
{
	static const char *const cases[][2] = {
		{ "motr.torque", "has no variable 'motr'; did you mean 'motor'?" },
		{ "folded", "'folded' was optimised away" },
		{ "never_read", "'never_read' was optimised away" },
		{ "scratch", "'scratch' is a local variable of step" },
		{ "argument", "'argument' is a local variable of step" },
		{ "step", "is a function" },
		{ "level", "variables.c:level" },
		{ "level", "variables_other.cpp:level" },
		{ "motor", "its members are torque, speed, mode, enabled" },
		{ "motor.torq", "'motor' has no member 'torq'; its members are torque" },
		{ "motor.speed.x", "'motor.speed' is not a struct" },
		{ "grid[1]", "such as grid[1][0]" },
		{ "grid[1][4]", "'grid[1]' has the indices 0 to 3" },
		{ "*anything", "points to void" },
		{ "list->next->next->next->next->value", "limit of 4 pointers" },
		{ "grid[i]", "not a valid expression" },
		{ "turns + 1", "not a valid expression" },
		{ "", "not a valid expression" },
		{ "*(long *)0x20000000", "not a type for an address" },
		{ "0xfffffffe", "goes past the end of memory" },
	};
	struct cyc_image *image = test_image_open(builds[_i]);

	for (size_t i = 0; i < CYC_COUNT(cases); i++)
		assert_refused(image, cases[i][0], cases[i][1]);
	cyc_image_unref(image);
}
END_TEST

START_TEST(a_variable_that_the_linker_dropped_is_not_at_address_zero)
{
	struct cyc_image *image = test_image_open("kernels-gc");

	assert_refused(image, "ch1.rlist.current", "'ch1' was optimised away");
	cyc_image_unref(image);
}
END_TEST

START_TEST(without_debug_information_a_variable_is_only_bits)
{
	struct cyc_image *image = test_image_open("variables-nodebug");

	assert_initial(image, "wide", "0x0000000100000000");
	assert_initial(image, "variables.c:level", "0x0007");
	assert_refused(image, "motor.torque", "build its file with -g");
	cyc_image_unref(image);
}
END_TEST

START_TEST(only_a_bare_address_may_be_a_peripheral)
{
	struct cyc_image *image = test_image_open("variables");
	struct cyc_variable_path path = { 0 };
	struct cyc_variable variable;
	struct cyc_error err;

	ck_assert_ok(cyc_variable_resolve(NULL, "*(volatile int16_t *) 0x40000026", &variable, &err), err);
	ck_assert_ok(cyc_variable_check(&variable, "it", &err), err);
	ck_assert_int_eq(cyc_variable_value(&variable, variable.address, &(uint32_t){ 0xfffe0001 }).integer,
			 -2);
	variable.is_bare_address = false;
	ck_assert_int_eq(cyc_variable_check(&variable, "it", &err), CYC_INVALID);

	ck_assert_ok(cyc_variable_resolve(image, "list->value", &variable, &err), err);
	ck_assert(cyc_variable_step(&variable, 0, 0x20000100, &path) && path.addresses[1] == 0x20000104);
	ck_assert(!cyc_variable_step(&variable, 0, 0x3ffffffc, &path) && path.end == CYC_PATH_NOT_MEMORY);
	ck_assert(!cyc_variable_step(&variable, 0, 0, &path) && path.end == CYC_PATH_NULL);
	cyc_image_unref(image);
}
END_TEST

START_TEST(floats_have_the_fewest_digits_that_give_them_back)
{
	static const struct {
		uint32_t bits;
		uint64_t raw;
		const char *text;
	} cases[] = {
		{ 32, 0x3dcccccd, "0.1" }, { 32, 0x3f800001, "1.0000001" },
		{ 32, 0xffc00000, "nan" }, { 32, 0xff800000, "-inf" },
		{ 16, 0xc100, "-2.5" },    { 64, 0x3fd5555555555555, "0.3333333333333333" },
	};

	for (size_t i = 0; i < CYC_COUNT(cases); i++) {
		const struct cyc_value_type type = { .kind = CYC_VALUE_FLOAT, .bits = cases[i].bits };
		const struct cyc_label label =
			cyc_value_digits(&type, cyc_value_from_bits(&type, cases[i].raw));

		ck_assert_str_eq(label.text, cases[i].text);
	}
}
END_TEST

static const struct {
	const char *image, *name, *symbol;
	uint32_t core, offset;
	bool name_is_pointer;
} kernels[] = {
	{ "kernels-smp", "FreeRTOS", "pxCurrentTCBs", 0, 0, false },
	{ "kernels-smp", "FreeRTOS", "pxCurrentTCBs", 1, 4, false },
	{ "kernels-threadx", "ThreadX", "_tx_thread_current_ptr", 0, 0, true },
	{ "kernels-zephyr", "Zephyr", "_kernel", 0, 8, false },
	{ "kernels-zephyr", "Zephyr", "_kernel", 1, 8, false },
	{ "kernels-chibios", "ChibiOS", "ch0", 0, 12, true },
	{ "kernels-chibios", "ChibiOS", "ch1", 1, 12, true },
	{ "kernels-rtx", "RTX5", "osRtxInfo", 0, 20, true },
	{ "kernels-nuttx", "NuttX", "g_readytorun", 0, 0, false },
};

START_TEST(each_known_kernel_is_found)
{
	struct cyc_image *image = test_image_open(kernels[_i].image);
	struct cyc_rtos rtos;
	struct cyc_error err;

	ck_assert_ok(cyc_rtos_find(image, NULL, kernels[_i].core, &rtos, &err), err);
	ck_assert_str_eq(rtos.name, kernels[_i].name);
	ck_assert_uint_eq(rtos.current.address,
			  test_symbol(kernels[_i].image, kernels[_i].symbol) + kernels[_i].offset);
	ck_assert(rtos.has_names && rtos.name_offset == 8 &&
		  rtos.name_is_pointer == kernels[_i].name_is_pointer);
	cyc_image_unref(image);
}
END_TEST

START_TEST(of_two_images_the_last_has_the_kernel)
{
	const char *const files[] = { "tests/firmware/kernels-gc.elf",
				      "tests/firmware/kernels-chibios.elf@0x80000" };
	struct cyc_image *image;
	struct cyc_rtos rtos;
	struct cyc_error err;

	ck_assert_ok(cyc_image_open_all(files, 2, 0, &image, &err), err);
	ck_assert_ok(cyc_rtos_find(image, NULL, 0, &rtos, &err), err);
	ck_assert(rtos.has_names && rtos.current.address == test_symbol("kernels-chibios", "ch0") + 12);
	cyc_image_unref(image);
}
END_TEST

START_TEST(an_unknown_kernel_needs_a_variable_that_fits_a_word)
{
	struct cyc_image *image = test_image_open("variables");
	struct cyc_rtos rtos;
	struct cyc_error err;

	ck_assert_int_eq(cyc_rtos_find(image, NULL, 0, &rtos, &err), CYC_UNSUPPORTED);
	ck_assert_int_eq(cyc_rtos_find(image, "wide", 0, &rtos, &err), CYC_INVALID);
	ck_assert_int_eq(cyc_rtos_find(image, "motor.torque", 0, &rtos, &err), CYC_INVALID);
	ck_assert_ok(cyc_rtos_find(image, "motor.mode", 0, &rtos, &err), err);
	ck_assert(!rtos.name && !rtos.has_names);
	cyc_image_unref(image);
}
END_TEST

CYC_SUITE(variable)
{
	tcase_add_loop_test(tests, values_come_out_by_their_type, 0, CYC_COUNT(builds));
	tcase_add_loop_test(tests, a_refusal_says_why, 0, CYC_COUNT(builds));
	tcase_add_test(tests, a_variable_that_the_linker_dropped_is_not_at_address_zero);
	tcase_add_test(tests, without_debug_information_a_variable_is_only_bits);
	tcase_add_test(tests, only_a_bare_address_may_be_a_peripheral);
	tcase_add_test(tests, floats_have_the_fewest_digits_that_give_them_back);
	tcase_add_loop_test(tests, each_known_kernel_is_found, 0, CYC_COUNT(kernels));
	tcase_add_test(tests, of_two_images_the_last_has_the_kernel);
	tcase_add_test(tests, an_unknown_kernel_needs_a_variable_that_fits_a_word);
}
