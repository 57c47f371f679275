/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "images.h"

#include "base/array.h"
#include "base/random.h"
#include "image/code/disasm.h"
#include "image/code/flow.h"
#include "image/data/variable.h"
#include "image/source.h"
#include "image/unwind.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

START_TEST(functions_match_readelf)
{
	struct cyc_image *image = test_image_open(test_variants[_i]);
	FILE *nm = test_tool("readelf -sW %s | awk '$4 == \"FUNC\" { print $2, $3, $8 }'",
			     test_image_path(test_variants[_i]));
	char line[512], *rest;
	int count = 0;

	for (; fgets(line, sizeof(line), nm); count++) {
		const uint32_t address = (uint32_t)strtoul(line, &rest, 16) & ~1u;
		const unsigned long size = strtoul(rest, &rest, 0);
		const struct cyc_function *function = test_function(image, rest);

		ck_assert_uint_eq(function->address, address);
		ck_assert(!size || function->size == size);
	}
	test_tool_end(nm);
	ck_assert_int_gt(count, 25);
	ck_assert(cyc_image_info(image)->has_lines == (strcmp(test_variants[_i], "cases-nodebug") != 0));
	cyc_image_unref(image);
}
END_TEST

/* Holds one answer of `addr2line -afi`, whose address is in line, against ours. Leaves the next in line. */
static bool compare_chain(struct cyc_image *image, FILE *tool, char line[1024], size_t *inlined)
{
	const uint32_t address = (uint32_t)strtoul(line, NULL, 16);
	struct cyc_source chain[CYC_SOURCE_MAX_DEPTH];
	const size_t count = cyc_source_at(image, address, chain, CYC_COUNT(chain));
	char place[1024];
	size_t depth = 0;
	bool more;

	for (; (more = fgets(line, 1024, tool)) && strncmp(line, "0x", 2) != 0; depth++) {
		test_require(fgets(place, sizeof(place), tool) && depth < count, "%#x: too few frames",
			     address);
		line[strcspn(line, "\n")] = '\0';

		char *colon = strrchr(place, ':');
		const unsigned long number = strtoul(colon + 1, NULL, 10);

		*colon = '\0';
		test_require(chain[depth].line == number, "%#x: line %u, not %lu", address, chain[depth].line,
			     number);
		test_require(!number || !strcmp(chain[depth].file, place), "%#x: %s, not %s", address,
			     chain[depth].file, place);
		test_require(depth + 1 == count || !strcmp(chain[depth].function, line), "%#x: %s, not %s",
			     address, chain[depth].function, line);
	}
	test_require(depth == count, "%#x: %zu frames, not %zu", address, count, depth);
	*inlined += count > 1;
	return more;
}

/* GNU addr2line 2.40 gets the last two variants wrong: it loses a line of libgcc for Armv6-M, depending on
 * what it was asked before, and the inlined functions of clang's DWARF 5. LLVM's judges those. */
#define GNU_VARIANTS 9

static bool has_llvm(void)
{
	const bool found = system("command -v llvm-addr2line >/dev/null") == 0; /* NOLINT(cert-env33-c) */

	if (!found)
		fputs("SKIP: two checks of line numbers need llvm-addr2line\n", stderr);
	return found;
}

START_TEST(lines_and_inlining_match_addr2line)
{
	/* addr2line is itself misled at address 0, so that part has a test of its own. */
	const char *path = test_image_path(test_variants[_i]);
	FILE *tool = test_tool(
		"objdump -d %s | awk -F: '/^ *[0-9a-f]+:\\t/ && $1 !~ /^  / && !/\\t\\.|nop|movs\\tr0, r0/ "
		"{ print $1 }' | %s -afi -e %s",
		path, _i < GNU_VARIANTS ? "arm-none-eabi-addr2line" : "llvm-addr2line", path);
	struct cyc_image *image = test_image_open(test_variants[_i]);
	char line[1024];
	size_t count = 0, inlined = 0;

	for (bool more = fgets(line, sizeof(line), tool); more; count++)
		more = compare_chain(image, tool, line, &inlined);
	test_tool_end(tool);
	ck_assert_uint_gt(count, 500);
	ck_assert(inlined > 50 || !cyc_image_info(image)->has_lines);
	cyc_image_unref(image);
}
END_TEST

START_TEST(real_code_at_zero_keeps_its_own_lines)
{
	struct cyc_image *low = test_image_open("cases-at0"), *usual = test_image_open("cases");
	const uint32_t start = test_symbol("cases", "ram_func");
	const uint32_t size = test_symbol("cases-at0", "ram_caller") + test_function(low, "ram_caller")->size;
	struct cyc_source a[4], b[4];

	ck_assert_uint_eq(test_site(low, "ram_func").from, 0);
	for (uint32_t at = 0; at < size; at += 2) {
		const size_t count = cyc_source_at(low, at, a, 4);

		ck_assert_uint_eq(count, cyc_source_at(usual, start + at, b, 4));
		for (size_t i = 0; i < count; i++)
			ck_assert(a[i].line && a[i].line == b[i].line &&
				  !strcmp(a[i].function, b[i].function));
	}
	cyc_image_unref(low);
	cyc_image_unref(usual);
}
END_TEST

START_TEST(an_offset_moves_flash_and_not_ram)
{
	struct cyc_image *image, *plain = test_image_open("cases");
	const uint32_t leaf = test_symbol("cases", "leaf");
	struct cyc_source moved, unmoved;
	struct cyc_error err;
	uint32_t address, size;

	ck_assert_ok(cyc_image_open(test_image_path("cases"), 0x20, &image, &err), err);
	ck_assert_uint_eq(test_site(image, "leaf").from, leaf + 0x20);
	ck_assert_uint_eq(test_site(image, "ram_func").from, test_symbol("cases", "ram_func"));
	ck_assert(cyc_image_variable(image, "SystemCoreClock", &address, &size));
	ck_assert(address == test_symbol("cases", "SystemCoreClock") && size == 4);
	ck_assert_mem_eq(cyc_image_bytes(image, leaf + 0x20, 8), cyc_image_bytes(plain, leaf, 8), 8);
	ck_assert(cyc_source_at(image, leaf + 0x24, &moved, 1) &&
		  cyc_source_at(plain, leaf + 4, &unmoved, 1));
	ck_assert(moved.line && moved.line == unmoved.line);

	size_t count;
	const struct cyc_code_range *code = cyc_image_code(image, &count);

	ck_assert(!code[0].copied && code[0].address >= 0x08000020 + 48 * 4 && code[count - 1].copied);
	cyc_image_unref(image);
	cyc_image_unref(plain);
}
END_TEST

START_TEST(the_hash_is_sha256)
{
	struct cyc_image *image = test_image_open("cases");
	FILE *tool = test_tool("nm --version >/dev/null; sha256sum %s", test_image_path("cases"));
	char line[65];

	ck_assert_ptr_nonnull(fgets(line, sizeof(line), tool));
	ck_assert_str_eq(cyc_image_info(image)->hash, line);
	test_tool_end(tool);
	cyc_image_unref(image);
}
END_TEST

/* Each makes the file "$to" from the good image "$from". */
static const struct {
	const char *command, *cause;
} wrong_files[] = {
	{ "arm-none-eabi-objcopy -O binary $from \"$to\"", "raw binary" },
	{ "arm-none-eabi-objcopy -O ihex $from \"$to\"", "Intel HEX" },
	{ "arm-none-eabi-objcopy -O srec $from \"$to\"", "S-record" },
	{ "arm-none-eabi-objcopy --only-keep-debug $from \"$to\"", "no code" },
	{ "arm-none-eabi-strip -o \"$to\" $from", "stripped" },
	{ "cp /bin/sh \"$to\"", "not for a Cortex-M" },
	{ "head -c 9000 $from >\"$to\"", "cut off" },
	{ "head -c -1 $from >\"$to\"", "cut off" },
	{ "head -c 20 $from >\"$to\"", "cut off" },
	{ "echo nop | arm-none-eabi-as -o \"$to\"", "object file" },
	{ "echo 'void _start(void) {}' | arm-none-eabi-gcc -marm -nostdlib -xc - -o \"$to\"", "only Thumb" },
	{ "mkdir \"$to\"", "directory" },
	{ "mkfifo \"$to\"", "pipe" },
	{ ": >\"$to\"", "empty" },
	{ "true", "No such file" },
	{ "cp $from \"$to\"; truncate -s 3G \"$to\"", "limit of 512 MiB" },
	{ "cp $from \"$to\"", NULL },
};

START_TEST(a_wrong_file_is_named)
{
	struct cyc_image *image;
	struct cyc_error err;
	char path[64];

	snprintf(path, sizeof(path), "my firmware %d.elf", (int)getpid());
	test_tool_end(test_tool("nm --version; from=%s to='%s'; %s", test_image_path("cases"), path,
				wrong_files[_i].command));

	const int status = cyc_image_open(path, 0, &image, &err);

	remove(path);
	ck_assert_int_eq(status, wrong_files[_i].cause ? CYC_INVALID : 0);
	if (status) {
		test_assert_contains(err.message, path);
		test_assert_contains(err.message, wrong_files[_i].cause);
	}
	cyc_image_unref(image);
}
END_TEST

static bool read_noise(void *context, uint32_t address, uint32_t *value)
{
	*value = 0x08000001 + ((uint32_t)cyc_random_next(context) & 0x3FE);
	return address != 0;
}

static void use_everything(struct cyc_image *image, struct cyc_random *random)
{
	static const char *const names[] = { "leaf",           "spin",     "Motor::step", "names_uart.c:init",
					     "cases.c:40..50", "0x8000100" };
	struct cyc_error err;
	struct cyc_site site;
	struct cyc_variable variable;

	for (size_t i = 0; i < CYC_COUNT(names); i++)
		cyc_site_resolve(image, names[i], &site, &err);
	cyc_variable_resolve(image, "current_task->name[1]", &variable, &err);
	for (int i = 0; i < 6; i++) {
		const struct cyc_function *function = cyc_image_function(
			image, cyc_random_below(random, cyc_image_info(image)->function_count));
		const uint32_t address =
			function->address + (uint32_t)cyc_random_below(random, function->size);
		const struct cyc_machine machine = { .r = { [13] = 0x20001000, [15] = address },
						     .read = read_noise,
						     .context = random };
		struct cyc_return_sites sites;
		struct cyc_instruction instruction;
		struct cyc_source chain[4];
		struct cyc_frame frames[8];
		struct cyc_flow flow;

		test_require(!cyc_flow_analyse(image, function, &flow, &err), "%s", err.message);
		test_require(!cyc_flow_return_sites(image, function, &sites, &err), "%s", err.message);
		test_require(cyc_unwind(image, &machine, frames, CYC_COUNT(frames)) >= 1, "no frame");
		cyc_source_at(image, address, chain, CYC_COUNT(chain));
		cyc_disasm_at(image, address, &instruction);
	}
}

START_TEST(a_damaged_image_loads_or_is_refused)
{
	static const char *const seeds[] = { "cases-at0", "names", "cases-dwarf4z" };
	struct cyc_image *good = test_image_open(seeds[_i]);
	const struct cyc_image_info *info = cyc_image_info(good);
	struct cyc_random random = { (uint64_t)_i };
	uint8_t *bytes = malloc(info->size);
	const char *asked = getenv("CYC_FUZZ_ROUNDS");
	const long rounds = asked ? strtol(asked, NULL, 10) : 200;
	long loaded = 0;

	ck_assert_ptr_nonnull(bytes);
	for (long round = 0; round < rounds; round++) {
		struct cyc_image *image;
		struct cyc_error err;

		memcpy(bytes, info->bytes, info->size);
		/* The headers and the symbols lie at the two ends. */
		for (uint64_t hits = 1 + cyc_random_below(&random, 40); hits--;) {
			const size_t span = round % 4 == 0 ? 200 : round % 4 == 1 ? 5000 : info->size;
			const size_t at = cyc_random_below(&random, span);

			bytes[round % 4 == 1 ? info->size - 1 - at : at] = (uint8_t)cyc_random_next(&random);
		}
		const int status =
			cyc_image_load("fuzz", bytes, info->size, round % 8 == 7 ? 0x4000 : 0, &image, &err);

		test_require(status == 0 || (status == CYC_INVALID && !image), "round %ld: %s", round,
			     err.message);
		if (image)
			use_everything(image, &random);
		loaded += image != NULL;
		cyc_image_unref(image);
	}
	ck_assert(loaded > rounds / 4 && loaded < rounds);
	free(bytes);
	cyc_image_unref(good);
}
END_TEST

CYC_SUITE(image)
{
	const int variants = test_variant_count();

	tcase_add_loop_test(tests, functions_match_readelf, 0, variants);
	tcase_add_loop_test(tests, lines_and_inlining_match_addr2line, 0,
			    has_llvm() ? variants : GNU_VARIANTS);
	tcase_add_test(tests, real_code_at_zero_keeps_its_own_lines);
	tcase_add_test(tests, an_offset_moves_flash_and_not_ram);
	tcase_add_test(tests, the_hash_is_sha256);
	tcase_add_loop_test(tests, a_wrong_file_is_named, 0, CYC_COUNT(wrong_files));
	tcase_add_loop_test(tests, a_damaged_image_loads_or_is_refused, 0, 3);
}
