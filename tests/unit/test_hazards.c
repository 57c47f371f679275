/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "images.h"

#include "image/code/hazards.h"

static const char *const builds[] = { "needs", "needs-m0timer" };

static const struct {
	const char *name;
	bool names_system, has_svc;
	size_t sleeps, spins;
} functions[] = {
	{ .name = "plain" },
	{ .name = "lengthy" },
	{ .name = "calls_kernel", .has_svc = true },
	{ .name = "yields", .names_system = true },
	{ .name = "raises", .names_system = true },
	{ .name = "spins", .spins = 1 },
	{ .name = "nap", .sleeps = 1 },
};

START_TEST(what_a_function_needs_is_read_from_its_code)
{
	struct cyc_image *image = test_image_open(builds[_i]);

	for (size_t i = 0; i < sizeof(functions) / sizeof(functions[0]); i++) {
		struct cyc_hazards found;
		struct cyc_error err;

		ck_assert_ok(
			cyc_hazards_analyse(image, test_function(image, functions[i].name), 0, &found, &err),
			err);
		ck_assert_msg(!found.is_open && found.names_system == functions[i].names_system &&
				      found.has_svc == functions[i].has_svc &&
				      found.sleeps.count == functions[i].sleeps &&
				      found.spins.count == functions[i].spins,
			      "wrong about %s", functions[i].name);
	}
	cyc_image_unref(image);
}
END_TEST

static const char *const patient_builds[] = { "patience", "patience-O0", "patience-m0" };

static const struct {
	const char *name;
	size_t spins, polls;
} loops[] = {
	{ "waits_briefly", 1, 0 }, { "waits_by_pointer", 0, 1 }, { "polls_timer", 0, 1 },
	{ "only_starts", 0, 0 },   { "computes", 0, 0 },
};

START_TEST(a_wait_with_a_time_out_is_told_from_a_computation_that_can_be_aborted)
{
	struct cyc_image *image = test_image_open(patient_builds[_i]);

	for (size_t i = 0; i < sizeof(loops) / sizeof(loops[0]); i++) {
		struct cyc_hazards found;
		struct cyc_error err;

		ck_assert_ok(cyc_hazards_analyse(image, test_function(image, loops[i].name), 0, &found, &err),
			     err);
		ck_assert_msg(found.spins.count == loops[i].spins && found.polls.count == loops[i].polls,
			      "wrong about %s", loops[i].name);
	}
	cyc_image_unref(image);
}
END_TEST

START_TEST(an_image_names_the_counter_only_if_it_uses_it)
{
	struct cyc_image *image = test_image_open(_i ? "zeroing" : "patience");

	ck_assert_int_eq(cyc_hazards_name_counter(image), _i);
	cyc_image_unref(image);
}
END_TEST

CYC_SUITE(hazards)
{
	tcase_add_loop_test(tests, an_image_names_the_counter_only_if_it_uses_it, 0, 2);
	tcase_add_loop_test(tests, a_wait_with_a_time_out_is_told_from_a_computation_that_can_be_aborted, 0,
			    3);
	tcase_add_loop_test(tests, what_a_function_needs_is_read_from_its_code, 0, 2);
}
