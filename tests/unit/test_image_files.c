/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Images as projects have them: several files, debug files, moved sources, and other compilers' symbols. */
#include "images.h"

#include "base/array.h"
#include "firmware/vectors.h"
#include "image/data/variable.h"
#include "image/source.h"
#include "image/unwind.h"

#include <stdlib.h>
#include <string.h>

#define SLOT 0x80000

static char folder[] = "/tmp/cyccnt-test-XXXXXX";

static void make_folder(void)
{
	memset(folder + strlen(folder) - 6, 'X', 6);
	ck_assert_ptr_nonnull(mkdtemp(folder));
}

static void remove_folder(void)
{
	test_tool_end(test_tool("size --version && rm -r %s", folder));
}

static int open_in_folder(const char *first, const char *second, struct cyc_image **image,
			  struct cyc_error *err)
{
	char paths[2][128];

	snprintf(paths[0], sizeof(paths[0]), "%s/%s", folder, first);
	snprintf(paths[1], sizeof(paths[1]), "%s/%s", folder, second ? second : "");
	return cyc_image_open_all((const char *[]){ paths[0], paths[1] }, second ? 2 : 1, 0, image, err);
}

static bool read_return_address(void *context, uint32_t address, uint32_t *value)
{
	*value = *(uint32_t *)context;
	return address < 0x20001100;
}

static uint32_t callers_sp(struct cyc_image *image, uint32_t pc, uint32_t return_address)
{
	const struct cyc_machine machine = { .r = { [13] = 0x20001000, [14] = return_address, [15] = pc },
					     .read = read_return_address,
					     .context = &return_address };
	struct cyc_frame frames[2];

	return cyc_unwind(image, &machine, frames, 2) == 2 ? frames[1].sp : 0;
}

/* Each instruction in flash has the lines, the inlining and the frame that it has in its file alone. */
static void assert_same_code(struct cyc_image *alone, struct cyc_image *image, uint32_t offset)
{
	size_t count, lines = 0, frames = 0;
	const struct cyc_code_range *ranges = cyc_image_code(alone, &count);
	uint32_t back = test_function(alone, "Reset_Handler")->address + 1;

	/* The first address that follows a call. */
	while (!callers_sp(alone, test_function(alone, "main")->address, back) &&
	       cyc_image_function_at(alone, back))
		back += 2;
	for (const struct cyc_code_range *range = ranges; range < ranges + count; range++) {
		for (uint32_t at = range->address; !range->copied && at < range->address + range->size;
		     at += 2) {
			struct cyc_source want[4], got[4];
			const size_t depth = cyc_source_at(alone, at, want, 4);
			const uint32_t sp = callers_sp(alone, at, back);

			test_require(cyc_source_at(image, at + offset, got, 4) == depth &&
					     want->line == got->line &&
					     strstr(got->function, want->function) &&
					     callers_sp(image, at + offset, back + offset) == sp,
				     "0x%08x differs", at);
			lines += want->line != 0;
			frames += sp > 0x20001000;
		}
	}
	ck_assert(lines > 100 && frames > 20);
}

START_TEST(two_files_keep_their_own_lines_frames_and_names)
{
	struct cyc_image *boot = test_image_open("cases-gc"), *app = test_image_open("variables"), *both,
			 *copy;
	const char *files[] = { "tests/firmware/cases-gc.elf", "tests/firmware/variables.elf@0x80000" };
	struct cyc_variable variable;
	struct cyc_vectors vectors;
	struct cyc_error err;
	struct cyc_site site;

	ck_assert_ok(cyc_image_open_all(files, 2, 0, &both, &err), err);

	/* As a recording and a daemon get it. */
	const struct cyc_image_info *info = cyc_image_info(both);

	ck_assert_ok(cyc_image_load(info->name, info->bytes, info->size, info->offset, &copy, &err), err);
	assert_same_code(boot, copy, 0);
	assert_same_code(app, copy, SLOT);
	ck_assert_str_eq(test_function(copy, "variables.elf:main")->name, "variables.elf:main");
	ck_assert_uint_eq(test_site(copy, "variables.elf:main").from,
			  test_symbol("variables", "main") + SLOT);
	ck_assert_int_eq(cyc_site_resolve(copy, "main", &site, &err), CYC_INVALID);
	test_assert_contains(err.message, "cases-gc.elf:main");
	ck_assert_int_eq(cyc_variable_resolve(copy, "SystemCoreClock", &variable, &err), CYC_INVALID);
	test_assert_contains(err.message, "variables.elf:SystemCoreClock");
	ck_assert_ok(cyc_variable_resolve(copy, "variables.elf:SystemCoreClock", &variable, &err), err);
	ck_assert_uint_eq(variable.address, test_symbol("variables", "SystemCoreClock"));
	cyc_vectors_find(copy, &vectors);
	ck_assert(!vectors.handlers[3] || vectors.handlers[3] > 0x08000000 + SLOT);

	files[1] = "tests/firmware/variables.elf";
	cyc_image_unref(both);
	ck_assert_int_eq(cyc_image_open_all(files, 2, 0, &both, &err), CYC_INVALID);
	test_assert_contains(err.message, "both have code at 0x0800");
	cyc_image_unref(copy);
	cyc_image_unref(boot);
	cyc_image_unref(app);
}
END_TEST

START_TEST(a_set_of_files_that_is_cut_off_is_refused)
{
	struct cyc_image *image, *copy;
	struct cyc_error err;

	ck_assert_ok(cyc_image_open("tests/firmware/labels.elf@0x100", 0, &image, &err), err);
	for (size_t size = 16; size < cyc_image_info(image)->size; size += 1 + size / 4)
		ck_assert_int_eq(cyc_image_load("set", cyc_image_info(image)->bytes, size, 0, &copy, &err),
				 CYC_INVALID);
	cyc_image_unref(image);
}
END_TEST

START_TEST(a_debug_file_is_found_by_its_link_or_by_its_sections)
{
	static const char *const ways[][2] = { { "linked.elf", NULL },
					       { "bare.elf", "fw.debug" },
					       { "fw.debug", "bare.elf" } };
	struct cyc_image *whole = test_image_open("cases"), *image;
	const char *elf = "tests/firmware/cases.elf";
	struct cyc_error err;

	make_folder();
	test_tool_end(test_tool("objcopy --only-keep-debug %s %s/fw.debug", elf, folder));
	test_tool_end(test_tool("objcopy --strip-all %s %s/bare.elf", elf, folder));
	test_tool_end(test_tool("objcopy --strip-all --add-gnu-debuglink=%s/fw.debug %s %s/linked.elf",
				folder, elf, folder));
	for (size_t i = 0; i < CYC_COUNT(ways); i++) {
		ck_assert_ok(open_in_folder(ways[i][0], ways[i][1], &image, &err), err);
		assert_same_code(whole, image, 0);
		cyc_image_unref(image);
	}

	test_tool_end(test_tool("objcopy --only-keep-debug tests/firmware/cases-O0.elf %s/fw.debug", folder));
	ck_assert_int_eq(open_in_folder("linked.elf", NULL, &image, &err), CYC_INVALID);
	test_assert_contains(err.message, "fw.debug is from another build");
	ck_assert_int_eq(open_in_folder("bare.elf", "fw.debug", &image, &err), CYC_INVALID);
	test_assert_contains(err.message, "another build");
	remove_folder();
	cyc_image_unref(whole);
}
END_TEST

static void assert_found(const struct cyc_image *image, const char *path, const char *end)
{
	char *found = cyc_source_find(image, path);

	ck_assert_msg(found, "%s was not found", path);
	test_assert_contains(found, end);
	free(found);
}

START_TEST(sources_are_found_by_the_longest_end_of_their_path)
{
	struct cyc_image *image;
	struct cyc_error err;
	char given[64];

	make_folder();
	test_tool_end(test_tool(
		"size --version && cp %s %s && cd %s && mkdir -p build src given && mv labels.elf build && "
		"echo text | tee main.c src/main.c given/main.c",
		test_image_path("labels"), folder, folder));
	ck_assert_ok(open_in_folder("build/labels.elf", NULL, &image, &err), err);
	assert_found(image, "/builder/project/out/../src/main.c", "/src/main.c");
	assert_found(image, "C:\\Users\\me\\project\\src\\main.c", "/src/main.c");
	ck_assert_ptr_null(cyc_source_find(image, "/builder/project/src/other.c"));
	snprintf(given, sizeof(given), "%s/given", folder);
	cyc_source_set_folder(image, given);
	assert_found(image, "/builder/project/src/main.c", "/given/main.c");
	cyc_image_unref(image);
	remove_folder();
}
END_TEST

START_TEST(labels_and_weak_aliases_name_no_function)
{
	static const char *const names[][2] = {
		{ "??crc_0", "crc" },
		{ "??crc_1", "crc" },
		{ "inner_loop", "crc" },
		{ "A_IRQHandler", "Trap" },
		{ "C_IRQHandler", "Dummy_Handler" },
		{ "_stext", "lone" },
	};
	struct cyc_image *image = test_image_open("labels");

	for (size_t i = 0; i < CYC_COUNT(names); i++)
		ck_assert_str_eq(cyc_image_function_at(image, test_symbol("labels", names[i][0]))->name,
				 names[i][1]);
	ck_assert_ptr_null(cyc_image_function_at(image, test_symbol("labels", "??DataTable1")));
	cyc_image_unref(image);
}
END_TEST

CYC_SUITE(image_files)
{
	tcase_add_test(tests, two_files_keep_their_own_lines_frames_and_names);
	tcase_add_test(tests, a_set_of_files_that_is_cut_off_is_refused);
	tcase_add_test(tests, a_debug_file_is_found_by_its_link_or_by_its_sections);
	tcase_add_test(tests, sources_are_found_by_the_longest_end_of_their_path);
	tcase_add_test(tests, labels_and_weak_aliases_name_no_function);
}
