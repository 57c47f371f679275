/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "images.h"

#include "base/array.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *const test_variants[] = { "cases",           "cases-O0",      "cases-Os",      "cases-lto",
				      "cases-hardfloat", "cases-dwarf4z", "cases-nodebug", "cases-gc",
				      "cases-at0",       "cases-v6m",     "cases-clang" };

int test_variant_count(void)
{
	const bool has_clang = access(test_image_path("cases-clang"), R_OK) == 0;

	if (!has_clang)
		fputs("SKIP: cases-clang.elf was not built\n", stderr);
	return (int)CYC_COUNT(test_variants) - !has_clang;
}

const char *test_image_path(const char *name)
{
	static char path[256];

	snprintf(path, sizeof(path), "tests/firmware/%s.elf", name);
	return path;
}

struct cyc_image *test_image_open(const char *name)
{
	struct cyc_image *image;
	struct cyc_error err;

	ck_assert_ok(cyc_image_open(test_image_path(name), 0, &image, &err), err);
	return image;
}

struct cyc_site test_site(struct cyc_image *image, const char *what)
{
	struct cyc_site site;
	struct cyc_error err;

	ck_assert_ok(cyc_site_resolve(image, what, &site, &err), err);
	return site;
}

const struct cyc_function *test_function(struct cyc_image *image, const char *name)
{
	return cyc_image_function_at(image, test_site(image, name).from);
}

FILE *test_tool(const char *format, ...)
{
	char command[1024] = "LC_ALL=C arm-none-eabi-";
	const size_t length = strlen(command);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(command + length, sizeof(command) - length, format, arguments);
	va_end(arguments);

	FILE *output = popen(command, "r"); /* NOLINT(cert-env33-c): the tests write the commands */

	ck_assert_ptr_nonnull(output);
	return output;
}

void test_tool_end(FILE *output)
{
	while (fgetc(output) != EOF)
		continue;
	ck_assert_int_eq(pclose(output), 0);
}

uint32_t test_symbol(const char *image_name, const char *symbol)
{
	FILE *nm = test_tool("nm %s", test_image_path(image_name));
	char line[512];
	bool found = false;

	while (!found && fgets(line, sizeof(line), nm)) {
		line[strcspn(line, "\n")] = '\0';
		found = strlen(line) > 11 && !strcmp(line + 11, symbol);
	}
	test_tool_end(nm);
	ck_assert_msg(found, "nm knows no %s", symbol);
	return (uint32_t)strtoul(line, NULL, 16) & ~1u;
}
