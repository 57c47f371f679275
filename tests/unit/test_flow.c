/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "images.h"

#include "base/array.h"
#include "image/code/disasm.h"
#include "image/code/flow.h"

#include <stdlib.h>
#include <string.h>

/* One line of objdump's listing. */
struct listed {
	uint32_t address;
	char mnemonic[16], operands[80];
};

typedef CYC_ARRAY(struct listed) listing;

static void read_listing(const char *name, listing *list)
{
	FILE *tool = test_tool("objdump -d --no-show-raw-insn %s", test_image_path(name));
	char line[512], *rest;

	while (fgets(line, sizeof(line), tool)) {
		struct listed one = { .address = (uint32_t)strtoul(line, &rest, 16) }, *slot;

		if (sscanf(rest, ":\t%15s\t%79[^@\n]", one.mnemonic, one.operands) < 1 ||
		    one.mnemonic[0] == '.')
			continue;
		test_require((slot = cyc_array_push(list)), "out of memory");
		*slot = one;
	}
	test_tool_end(tool);
	test_require(list->items, "objdump listed nothing");
}

/* Whether the mnemonic is stem, with or without a condition and a width. */
static bool is_form_of(const char *mnemonic, const char *stem, bool *conditional)
{
	const size_t length = strcspn(mnemonic, "."), stem_length = strlen(stem);
	const char condition[4] = { ' ', mnemonic[length > 2 ? length - 2 : 0], mnemonic[length - 1] };

	if (strncmp(mnemonic, stem, stem_length) != 0)
		return false;
	*conditional =
		length == stem_length + 2 && strstr(" eq ne cs cc mi pl vs vc hi ls ge lt gt le", condition);
	return length == stem_length || *conditional;
}

/* Reads an exit from objdump's text alone. */
static bool is_listed_exit(const struct listed *one, const struct cyc_function *function,
			   struct cyc_exit *exit)
{
	const char *mnemonic = one->mnemonic, *operands = one->operands;
	bool *conditional = &exit->conditional;

	*exit = (struct cyc_exit){ .kind = CYC_EXIT_RETURN, .address = one->address };
	if (is_form_of(mnemonic, "pop", conditional) || is_form_of(mnemonic, "ldmia", conditional))
		return strstr(operands, "pc}");
	if (is_form_of(mnemonic, "ldr", conditional))
		return !strncmp(operands, "pc, [sp]", 8);
	if (is_form_of(mnemonic, "mov", conditional))
		return !strncmp(operands, "pc, lr", 6);
	if (is_form_of(mnemonic, "bx", conditional)) {
		const struct listed *pop = one - 1 - !strncmp(one[-1].operands, "sp, #", 5);

		if (strcmp(operands, "lr") != 0 &&
		    !(!strcmp(pop->mnemonic, "pop") && strstr(pop->operands, operands)))
			exit->kind = CYC_EXIT_TAIL_CALL;
		return true;
	}
	if (!strncmp(mnemonic, "cb", 2)) {
		*conditional = true;
		operands += 4;
	} else if (!is_form_of(mnemonic, "b", conditional)) {
		return false;
	}
	exit->kind = CYC_EXIT_TAIL_CALL;
	exit->target = (uint32_t)strtoul(operands, NULL, 16);
	return exit->target - function->address >= function->size;
}

static void compare_exits(const struct cyc_function *function, const struct cyc_flow *flow,
			  const struct listed *one, const struct listed *end)
{
	size_t count = 0;

	for (; one < end && one->address - function->address < function->size; one++) {
		struct cyc_exit expected;

		if (!is_listed_exit(one, function, &expected))
			continue;
		if (count == CYC_FLOW_MAX_EXITS && flow->is_uncertain)
			return;

		const struct cyc_exit *exit = &flow->exits[count++];

		test_require(count <= flow->exit_count && exit->address == expected.address &&
				     exit->kind == expected.kind &&
				     exit->conditional == expected.conditional &&
				     exit->target == expected.target,
			     "%s: %#x %s %s", function->name, one->address, one->mnemonic, one->operands);
	}
	/* objdump's text does not give a veneer's target. */
	test_require(count == flow->exit_count || strstr(function->name, "veneer"), "%s: too many exits",
		     function->name);
}

START_TEST(exits_match_objdump_over_all_of_newlib)
{
	const char *name = _i ? "newlib-m0" : "newlib";
	struct cyc_image *image = test_image_open(name);
	const size_t count = cyc_image_info(image)->function_count;
	listing list = { 0 };
	size_t uncertain = 0, at = 0;

	read_listing(name, &list);
	for (size_t i = 0; i < count; i++) {
		const struct cyc_function *function = cyc_image_function(image, i);
		struct cyc_error err;
		struct cyc_flow flow;

		while (at < list.count && list.items[at].address < function->address)
			at++;
		test_require(!cyc_flow_analyse(image, function, &flow, &err), "%s", err.message);
		compare_exits(function, &flow, list.items + at, list.items + list.count);
		uncertain += flow.is_uncertain;
	}
	printf("%s: %zu functions, %zu instructions, %zu with uncertain exits\n", name, count, list.count,
	       uncertain);
	ck_assert(count > 1000 && uncertain < count / 20);
	free(list.items);
	cyc_image_unref(image);
}
END_TEST

START_TEST(instructions_start_where_objdump_says)
{
	struct cyc_image *image = test_image_open(test_variants[_i]);
	listing list = { 0 };
	size_t at = 0;

	read_listing(test_variants[_i], &list);
	for (size_t i = 0; i < cyc_image_info(image)->function_count; i++) {
		const struct cyc_function *function = cyc_image_function(image, i);
		struct cyc_instruction one;

		for (uint32_t address = function->address; address - function->address < function->size;
		     address += one.size) {
			for (at = 0; at + 1 < list.count && list.items[at].address != address;)
				at++;
			test_require(cyc_disasm_at(image, address, &one) &&
					     one.is_data == (list.items[at].address != address),
				     "%#x: %s", address, one.text);
			test_require(one.is_data == (one.text[0] == '.'), "%#x: %s", address, one.text);
		}
	}
	free(list.items);
	cyc_image_unref(image);
}
END_TEST

START_TEST(text_shows_conditions_callees_and_pools)
{
	struct cyc_image *image = test_image_open("exits");
	const uint32_t start = test_symbol("exits", "called_twice");
	struct cyc_instruction one;

	ck_assert(cyc_disasm_at(image, start + 4, &one));
	ck_assert_str_eq(one.text, "bxeq lr");
	ck_assert(cyc_disasm_at(image, test_symbol("exits", "main") + 2, &one) && one.size == 4);
	test_assert_contains(one.text, " <called_twice>");
	ck_assert(!cyc_disasm_at(image, 0x30000000, &one));
	cyc_image_unref(image);
}
END_TEST

/* exits: r for a return, t for a tail call, capitals if conditional. flags: Uncertain, Loop, Recursive,
 * Stack. */
static const struct {
	const char *image, *function, *exits, *flags;
} shapes[] = {
	{ "cases", "fixed", "r", "" },
	{ "cases", "recurse", "r", "R" },
	{ "cases", "tail_caller", "t", "" },
	{ "cases", "loop_head", "r", "L" },
	{ "cases", "call_on_psp", "r", "S" },
	{ "cases", "main", "", "" },
	{ "exits", "main", "", "" },
	{ "exits", "called_twice", "Rr", "" },
	{ "exits", "ping", "r", "R" },
	{ "exits", "taken_by_movw", "r", "" },
	{ "exits", "falls_off", "", "U" },
	{ "exits", "fallen_into", "r", "" },
	{ "exits", "authenticated", "r", "" },
	{ "exits", "low_overhead_loop", "r", "L" },
	{ "exits", "computed_jump", "", "U" },
	{ "exits", "local_subroutine", "rr", "U" },
	{ "exits", "many_returns", "RRRRRRRRRRRRRRRRRRRRRRRRRRRRRRRR", "U" },
	{ "exits", "switches_stack", "r", "S" },
};

START_TEST(each_shape_is_recognised)
{
	struct cyc_image *image = test_image_open(shapes[_i].image);
	char exits[CYC_FLOW_MAX_EXITS + 1] = "", flags[8];
	struct cyc_error err;
	struct cyc_flow flow;

	ck_assert_ok(cyc_flow_analyse(image, test_function(image, shapes[_i].function), &flow, &err), err);
	for (size_t i = 0; i < flow.exit_count; i++)
		exits[i] = (flow.exits[i].kind == CYC_EXIT_RETURN ? "rR" : "tT")[flow.exits[i].conditional];
	snprintf(flags, sizeof(flags), "%s%s%s%s", flow.is_uncertain ? "U" : "",
		 flow.entry_is_loop ? "L" : "", flow.calls_itself ? "R" : "", flow.switches_stack ? "S" : "");
	ck_assert_str_eq(exits, shapes[_i].exits);
	ck_assert_str_eq(flags, shapes[_i].flags);
	cyc_image_unref(image);
}
END_TEST

static const struct {
	const char *image, *function;
	size_t count, shared;
	const char *why_not;
} returns[] = {
	{ "cases", "tail_caller", 1, 0, NULL },
	{ "cases", "shared_wrapper", 2, 0, NULL },
	{ "cases", "tail_callee", 0, 0, "tail-called" },
	{ "cases", "on_psp", 0, 0, "address is taken" },
	{ "cases", "SysTick_Handler", 0, 0, "address is taken" },
	{ "exits", "called_twice", 2, 1, NULL },
	{ "exits", "taken_by_movw", 1, 0, "address is taken" },
	{ "exits", "fallen_into", 1, 0, "falls through into it" },
	{ "exits", "stops", 0, 0, "does not expect" },
};

START_TEST(return_sites_are_complete_or_say_why_not)
{
	struct cyc_image *image = test_image_open(returns[_i].image);
	struct cyc_return_sites sites;
	struct cyc_error err;
	size_t shared = 0;

	ck_assert_ok(cyc_flow_return_sites(image, test_function(image, returns[_i].function), &sites, &err),
		     err);
	ck_assert_uint_eq(sites.count, returns[_i].count);
	for (size_t i = 0; i < sites.count; i++) {
		struct cyc_instruction call;

		ck_assert(cyc_disasm_at(image, sites.sites[i].address - 4, &call));
		test_assert_contains(call.text, returns[_i].function);
		shared += sites.sites[i].is_shared;
	}
	ck_assert_uint_eq(shared, returns[_i].shared);
	ck_assert_msg(sites.is_complete == !returns[_i].why_not, "%s",
		      sites.is_complete ? "complete" : sites.why_not);
	if (returns[_i].why_not)
		test_assert_contains(sites.why_not, returns[_i].why_not);
	cyc_image_unref(image);
}
END_TEST

CYC_SUITE(flow)
{
	tcase_add_loop_test(tests, exits_match_objdump_over_all_of_newlib, 0, 2);
	tcase_add_loop_test(tests, instructions_start_where_objdump_says, 0, test_variant_count());
	tcase_add_test(tests, text_shows_conditions_callees_and_pools);
	tcase_add_loop_test(tests, each_shape_is_recognised, 0, CYC_COUNT(shapes));
	tcase_add_loop_test(tests, return_sites_are_complete_or_say_why_not, 0, CYC_COUNT(returns));
}
