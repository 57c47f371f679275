/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the end of a call can be seen without a halt: by its instructions, or by its stack frame. */
#include "images.h"

#include "base/array.h"
#include "firmware/vectors.h"
#include "image/code/ends.h"
#include "image/code/frame.h"

struct subject {
	struct cyc_image *image;
	struct cyc_vectors vectors;
	struct cyc_roots roots;
};

static void open_subject(struct subject *subject, const char *name)
{
	subject->image = test_image_open(name);
	cyc_vectors_find(subject->image, &subject->vectors);
	subject->roots = cyc_vectors_roots(&subject->vectors);
}

static const struct {
	const char *function;
	size_t room;
	const char *ends_in; /* the function of the first end; NULL if it is refused */
	bool has_strays, is_partial;
} cases[] = {
	{ "work", 3, "work", false, false },
	{ "tail_caller", 3, "main", false, false },
	/* Its callee has another caller, which cannot run meanwhile. */
	{ "hooked", 3, "callee", true, false },
	{ "conditional", 3, "main", false, false },
	{ "two_exits", 2, "two_exits", false, false },
	{ "two_exits", 1, "main", false, false },
	{ "Default_Handler", 3, NULL, false, false },
};

START_TEST(each_shape_gets_ends_that_only_its_calls_reach)
{
	struct subject subject;
	struct cyc_ends ends;
	struct cyc_error err;

	open_subject(&subject, "nohalt");

	const int status = cyc_ends_find(subject.image, test_function(subject.image, cases[_i].function),
					 &subject.roots, cases[_i].room, &ends, &err);

	ck_assert_int_eq(status, cases[_i].ends_in ? 0 : CYC_UNSUPPORTED);
	if (!status) {
		ck_assert_str_eq(cyc_image_function_at(subject.image, ends.items[0].address)->name,
				 cases[_i].ends_in);
		ck_assert(ends.has_strays == cases[_i].has_strays && ends.is_partial == cases[_i].is_partial);
	}
	cyc_image_unref(subject.image);
}
END_TEST

START_TEST(what_a_handler_or_the_call_itself_can_run_may_intrude)
{
	struct subject subject;
	struct cyc_reach *reach;
	struct cyc_error err;

	open_subject(&subject, "control");
	ck_assert_ok(cyc_reach_new(subject.image, test_function(subject.image, "work"), &subject.roots,
				   &reach, &err),
		     err);
	ck_assert(cyc_reach_may_intrude(reach, test_function(subject.image, "filter")));
	ck_assert(cyc_reach_may_intrude(reach, test_function(subject.image, "control_step")));
	ck_assert(!cyc_reach_may_intrude(reach, test_function(subject.image, "main")));
	ck_assert(!cyc_reach_may_intrude(reach, test_function(subject.image, "work")));
	cyc_reach_free(reach);
	cyc_image_unref(subject.image);
}
END_TEST

START_TEST(a_frame_is_found_by_its_own_return_address_or_by_its_handlers)
{
	struct cyc_frame_layout layout;
	struct subject subject;
	struct cyc_error err;

	open_subject(&subject, "control");

	const struct cyc_function *step = test_function(subject.image, "control_step");

	ck_assert_ok(cyc_frame_layout_find(subject.image, step, &subject.roots, &layout, &err), err);
	ck_assert(cyc_function_holds(step, layout.push) && layout.pop_count > 0 && !layout.has_other_ways);
	ck_assert_uint_eq(layout.clue_count, 2);
	ck_assert_str_eq(cyc_image_function_at(subject.image, layout.clues[0].value)->name,
			 "TIM2_IRQHandler");
	ck_assert_uint_eq(layout.clues[0].distance, 4 * (layout.registers - 1));
	ck_assert(cyc_frame_clue_fits(subject.image, &layout.clues[1], 0xfffffff9));
	ck_assert_int_eq(cyc_frame_layout_find(subject.image, test_function(subject.image, "read_current"),
					       &subject.roots, &layout, &err),
			 CYC_UNSUPPORTED);
	cyc_image_unref(subject.image);
}
END_TEST

CYC_SUITE(ends)
{
	tcase_add_loop_test(tests, each_shape_gets_ends_that_only_its_calls_reach, 0, CYC_COUNT(cases));
	tcase_add_test(tests, what_a_handler_or_the_call_itself_can_run_may_intrude);
	tcase_add_test(tests, a_frame_is_found_by_its_own_return_address_or_by_its_handlers);
}
