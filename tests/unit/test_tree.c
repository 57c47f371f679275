/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Call trees: the model, its record, what is made of many, and the walker on stops that are made up. */
#include "images.h"

#include "base/random.h"
#include "measure/tree/collection.h"
#include "measure/tree/means.h"
#include "measure/tree/walker.h"
#include "report/tree/compare.h"
#include "result/codec.h"

#include <math.h>
#include <stdlib.h>

#define STACK 0x20001000U

static uint32_t add(struct cyc_tree *tree, uint32_t parent, const char *name, double calls, double self)
{
	const uint32_t node = cyc_tree_add_node(
		tree, parent, &(struct cyc_tree_node){ .name = name, .calls = calls, .self = self });

	test_require(node != CYC_NO_NODE, "no memory");
	return node;
}

/* root calls parse, which calls divide. */
static struct cyc_tree make(double root, double parse_calls, double parse, double divide)
{
	struct cyc_tree tree = { 0 };

	add(&tree, add(&tree, add(&tree, CYC_NO_NODE, "root", 1, root), "parse", parse_calls, parse),
	    "divide", 1, divide);
	return tree;
}

static const struct cyc_tree_node *child(const struct cyc_tree *tree, uint32_t parent, const char *name)
{
	const uint32_t node = cyc_tree_find(tree, parent, name);

	ck_assert_msg(node != CYC_NO_NODE, "no node %s", name);
	return &tree->nodes.items[node];
}

START_TEST(a_node_past_the_deepest_level_counts_in_its_parent)
{
	struct cyc_tree tree = { 0 };
	uint32_t node = CYC_NO_NODE;

	for (int i = 0; i < 100; i++)
		node = add(&tree, node, "again", 1, 1);
	ck_assert_uint_eq(tree.nodes.count, CYC_TREE_MAX_DEPTH + 1);
	ck_assert(tree.nodes.items[node].folded);
	ck_assert_double_eq(tree.nodes.items[0].cycles, 100);
	cyc_tree_release(&tree);
}
END_TEST

START_TEST(the_cause_is_the_callee_that_has_most_of_the_growth)
{
	static const struct {
		double root, parse_calls, parse, divide;
		const char *phrase;
	} cases[] = {
		{ 10, 1, 12, 110, "100 more cycles in divide" },
		{ 10, 2, 20, 110, "110 more cycles in parse" },
		{ 10, 1, 70, 30, "60 more cycles in parse itself" },
		{ 11, 1, 10, 10, "1 more cycle in root itself" },
		{ 10, 1, 10, 9, NULL },
	};
	struct cyc_tree before = make(10, 1, 10, 10);
	struct cyc_tree after =
		make(cases[_i].root, cases[_i].parse_calls, cases[_i].parse, cases[_i].divide);
	const struct cyc_tree_cause cause = cyc_tree_find_cause(&before, &after);
	const struct cyc_phrase phrase = cause.node ? cyc_tree_cause_phrase(&cause) : cyc_phrase("none");

	ck_assert_str_eq(phrase.text, cases[_i].phrase ? cases[_i].phrase : "none");
	cyc_tree_release(&before);
	cyc_tree_release(&after);
}
END_TEST

/* A shared function makes the root's error wide. */
START_TEST(a_sampled_callee_is_the_cause_if_it_grew_by_more_than_its_own_error)
{
	struct cyc_tree before = make(10, 0, 10, 10), after = make(35, 0, 10, 30);

	after.nodes.items[0].error = 50;
	after.nodes.items[1].error = after.nodes.items[2].error = _i ? 25 : 2;

	const struct cyc_tree_cause cause = cyc_tree_find_cause(&before, &after);

	ck_assert_pstr_eq(cause.node ? cause.node->name : NULL, _i ? NULL : "divide");
	cyc_tree_release(&before);
	cyc_tree_release(&after);
}
END_TEST

/* The calls take 30 to 130 cycles, in a mixed order. With little room, the typical one is only near. */
START_TEST(many_calls_give_the_median_the_slowest_and_the_mean)
{
	struct cyc_tree_collection collection = { .room = _i ? 60 : 1000 };
	struct cyc_trees trees;

	for (uint32_t i = 0; i < 101; i++) {
		struct cyc_tree tree = make(10, 1, 10, 10 + i * 37 % 101);

		ck_assert(cyc_tree_collection_add(&collection, &tree));
	}
	ck_assert_uint_le(collection.used, collection.room);
	ck_assert(cyc_tree_collection_sum_up(&collection, &trees));
	ck_assert_double_eq_tol(trees.views[CYC_TREE_TYPICAL].nodes.items[0].cycles, 80, _i ? 12 : 0.5);
	ck_assert_double_eq(trees.views[CYC_TREE_SLOWEST].nodes.items[0].cycles, 130);
	ck_assert_double_eq_tol(child(&trees.views[CYC_TREE_MEAN], 1, "divide")->self, 60, 1e-9);
	cyc_trees_release(&trees);
	cyc_tree_collection_release(&collection);
}
END_TEST

START_TEST(a_node_that_one_call_folded_has_no_callees_in_the_mean)
{
	struct cyc_tree_collection collection = { .room = 1000 };
	struct cyc_tree followed = make(10, 1, 10, 10), folded = { 0 };
	struct cyc_trees trees;
	const uint32_t parse = add(&folded, add(&folded, CYC_NO_NODE, "root", 1, 10), "parse", 1, 1000);

	folded.nodes.items[parse].folded = true;
	ck_assert(cyc_tree_collection_add(&collection, &followed) &&
		  cyc_tree_collection_add(&collection, &folded));
	ck_assert(cyc_tree_collection_sum_up(&collection, &trees));
	ck_assert_uint_eq(trees.views[CYC_TREE_MEAN].nodes.count, 2);
	ck_assert_double_eq(child(&trees.views[CYC_TREE_MEAN], 0, "parse")->self, 510);
	cyc_trees_release(&trees);
	cyc_tree_collection_release(&collection);
}
END_TEST

START_TEST(a_later_record_of_trees_replaces_the_one_before)
{
	const struct cyc_event timing = { .kind = CYC_EVENT_TIMING,
					  .timing = { .name = "root", .method = CYC_METHOD_HALT } };
	struct cyc_result *written, *read;
	struct cyc_error err;

	ck_assert_ok(cyc_result_new(NULL, NULL, 0, &written, &err), err);
	ck_assert_ok(cyc_result_new(NULL, NULL, 0, &read, &err), err);
	ck_assert_ok(cyc_result_add(written, &timing, &err), err);
	for (uint64_t count = 1; count <= 2; count++) {
		struct cyc_trees trees = { count, { [CYC_TREE_MEAN] = make(1, 1, 2, 0.25 * (double)count) } };
		struct cyc_blob blob;

		ck_assert(cyc_tree_add_segment(&trees.views[CYC_TREE_MEAN], 2, count));
		ck_assert_ok(
			cyc_result_add(written,
				       &(struct cyc_event){ .kind = CYC_EVENT_TREES, .trees = { 0, &trees } },
				       &err),
			err);
		ck_assert_ok(cyc_result_encode(written, CYC_ENCODE_SUMS, &blob, &err), err);
		ck_assert_ok(cyc_result_decode(read, blob.bytes, blob.size, 0, &err), err);
		free(blob.bytes);
		cyc_trees_release(&trees);
	}

	const struct cyc_trees *trees = &read->timings.items[0].trees;

	ck_assert_uint_eq(trees->count, 2);
	ck_assert_double_eq(trees->views[CYC_TREE_MEAN].nodes.items[0].cycles, 3.5);
	ck_assert_uint_eq(trees->views[CYC_TREE_MEAN].segments.items[0].cycles, 2);
	cyc_result_free(written);
	cyc_result_free(read);
}
END_TEST

static bool fits(void *context, const uint32_t *addresses, size_t count)
{
	(void)addresses;
	return count <= *(const size_t *)context;
}

START_TEST(the_stops_that_are_asked_for_never_outnumber_the_breakpoints)
{
	struct cyc_code code = { .image = test_image_open("callees") };
	const struct cyc_function *dispatch = test_function(code.image, "dispatch");
	size_t room = (size_t)_i;
	size_t most = 0;

	for (uint32_t pc = dispatch->address; pc < dispatch->address + dispatch->size; pc += 2) {
		const struct cyc_edges edges = cyc_code_edges(&code, pc, CYC_TREE_MAX_DEPTH, 0x100,
							      &(struct cyc_breakpoint_room){ fits, &room });

		most = CYC_MAX(most, edges.count);
	}
	ck_assert_uint_eq(most, room);
	cyc_code_release(&code);
	cyc_image_unref(code.image);
}
END_TEST

/* thirty() calls callee00(), which returns or does not. Each stop costs 3 cycles. */
START_TEST(a_callee_that_is_not_seen_to_return_folds_the_call)
{
	const struct cyc_overhead overhead = { .resumes = 1, .least = 3, .most = 3 };
	struct cyc_walks walks = { .code.image = test_image_open("callees"), .max_stops = 100 };
	const uint32_t start = test_function(walks.code.image, "thirty")->address;
	struct cyc_walker *walker =
		cyc_walker_new(&walks, "thirty", false, &(struct cyc_stop){ .pc = start, .sp = STACK });
	uint32_t call = start;
	struct cyc_tree tree;

	while (cyc_instruction_at(walks.code.image, call).kind != CYC_INSTRUCTION_CALL)
		call += 2;
	cyc_walker_take(walker,
			&(struct cyc_stop){ .pc = test_symbol("callees", "callee00") & ~1U,
					    .sp = STACK - 8,
					    .lr = call + 5 },
			(struct cyc_span){ .cycles = 13, .resumes = 1 });
	if (_i)
		cyc_walker_take(walker, &(struct cyc_stop){ .pc = call + 4, .sp = STACK - 8 },
				(struct cyc_span){ .cycles = 36, .resumes = 2 });
	ck_assert(cyc_walker_finish(
		walker, &(struct cyc_walk_end){ .own = { .cycles = 109, .resumes = 3 }, .cycles = 100 },
		&overhead, &tree));
	ck_assert_double_eq(tree.nodes.items[0].cycles, 100);
	ck_assert_double_eq(tree.nodes.items[0].self, _i ? 80 : 100);
	ck_assert(tree.nodes.items[0].folded == !_i && walks.lost_track == !_i);
	cyc_tree_release(&tree);
	cyc_walker_free(walker);
	cyc_walks_release(&walks);
	cyc_image_unref(walks.code.image);
}
END_TEST

/* In each 1,600 cycles the handler spends 48 in small_step() and 160 in common(), and the main loop 800
 * there. */
static void sample_shares(struct cyc_means *means, uint64_t seed)
{
	const uint32_t small = test_function(means->image, "small_step")->address;
	const uint32_t common = test_function(means->image, "common")->address;
	struct cyc_random random = { seed };

	for (int slice = 0; slice < 30; slice++) {
		struct cyc_map pcs = { 0 };

		for (int i = 0; i < 500; i++) {
			const uint64_t at = cyc_random_below(&random, 1600);

			test_require(cyc_map_add(&pcs,
						 at < 48     ? small
						 : at < 1008 ? common
							     : 0,
						 1),
				     "no memory");
		}
		test_require(cyc_means_take_slice(means, &pcs, 500), "no memory");
		cyc_map_release(&pcs);
	}
}

START_TEST(sampled_means_lie_within_their_errors_and_leave_out_other_callers)
{
	struct cyc_image *image = test_image_open("shares");
	const struct cyc_function *handler = test_function(image, "TIM2_IRQHandler");
	const struct cyc_roots roots = { test_function(image, "Reset_Handler")->address, &handler->address,
					 &(bool){ true }, 1 };
	enum cyc_use *uses = calloc(cyc_image_info(image)->function_count, sizeof(*uses));
	struct cyc_error err;
	int held = 0;

	ck_assert_ok(cyc_reach_uses(image, handler, &roots, uses, &err), err);
	ck_assert_int_eq(uses[test_function(image, "main")->index], CYC_USE_NONE);
	for (uint64_t seed = 1; seed <= 40; seed++) {
		struct cyc_means means = { .image = image, .handler = handler, .uses = uses };
		struct cyc_tree tree;

		sample_shares(&means, seed);
		ck_assert(cyc_means_make_tree(&means, (struct cyc_interval){ 1600, 1599, 1601 },
					      (struct cyc_interval){ 208, 206, 210 }, &tree));

		const struct cyc_tree_node *small = child(&tree, 0, "small_step"),
					   *common = child(&tree, 0, "common");

		held += fabs(small->cycles - 48) <= small->error;
		ck_assert(!small->shared && small->error < 8);
		ck_assert(common->shared && common->error < 25 &&
			  fabs(common->cycles - 160) <= common->error);
		cyc_tree_release(&tree);
		cyc_means_release(&means);
	}
	ck_assert_int_ge(held, 35);
	free(uses);
	cyc_image_unref(image);
}
END_TEST

CYC_SUITE(tree)
{
	tcase_add_test(tests, a_node_past_the_deepest_level_counts_in_its_parent);
	tcase_add_loop_test(tests, the_cause_is_the_callee_that_has_most_of_the_growth, 0, 5);
	tcase_add_loop_test(tests, a_sampled_callee_is_the_cause_if_it_grew_by_more_than_its_own_error, 0, 2);
	tcase_add_loop_test(tests, many_calls_give_the_median_the_slowest_and_the_mean, 0, 2);
	tcase_add_test(tests, a_node_that_one_call_folded_has_no_callees_in_the_mean);
	tcase_add_test(tests, a_later_record_of_trees_replaces_the_one_before);
	tcase_add_loop_test(tests, the_stops_that_are_asked_for_never_outnumber_the_breakpoints, 0, 3);
	tcase_add_loop_test(tests, a_callee_that_is_not_seen_to_return_folds_the_call, 0, 2);
	tcase_add_test(tests, sampled_means_lie_within_their_errors_and_leave_out_other_callers);
}
