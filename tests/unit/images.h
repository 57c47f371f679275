/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the tests of src/image share: the test firmware, and binutils as the other opinion. */
#ifndef CYC_TESTS_IMAGES_H
#define CYC_TESTS_IMAGES_H

#include "suite.h"

#include "image/site.h"

#include <stdio.h>

/* The builds of cases.c. The last needs clang, so count them with test_variant_count(). */
extern const char *const test_variants[];
int test_variant_count(void);

/* The path of tests/firmware/NAME.elf, until the next call. */
const char *test_image_path(const char *name);
struct cyc_image *test_image_open(const char *name);

/* Fails the test unless it resolves. */
struct cyc_site test_site(struct cyc_image *image, const char *what);
const struct cyc_function *test_function(struct cyc_image *image, const char *name);

/* Runs arm-none-eabi-COMMAND through the shell. test_tool_end() fails the test if that failed. */
FILE *test_tool(const char *format, ...) CYC_PRINTF(1, 2);
void test_tool_end(FILE *output);

/* The address that nm gives for a symbol. */
uint32_t test_symbol(const char *image_name, const char *symbol);

/* Check records every assertion that passes, which is too slow inside a loop over instructions. */
#define test_require(condition, ...)                                                                         \
	do {                                                                                                 \
		if (!(condition))                                                                            \
			ck_abort_msg(__VA_ARGS__);                                                           \
	} while (0)

#define test_assert_contains(text, part)                                                                     \
	ck_assert_msg(strstr((text), (part)), "no '%s' in: %s", (part), (text))

#endif
