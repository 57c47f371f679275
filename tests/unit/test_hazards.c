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
			cyc_hazards_analyse(image, test_function(image, functions[i].name), &found, &err),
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

CYC_SUITE(hazards)
{
	tcase_add_loop_test(tests, what_a_function_needs_is_read_from_its_code, 0, 2);
}
