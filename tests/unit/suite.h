/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TESTS_SUITE_H
#define CYC_TESTS_SUITE_H

#include <check.h>

typedef void cyc_suite_fill(TCase *tests);

void cyc_suite_register(const char *name, cyc_suite_fill *fill);

/* Ends each test file:  CYC_SUITE(units) { tcase_add_test(tests, ...); }
 * The runner works in the build folder, so firmware is at "demo/demo.elf" and "tests/firmware/". */
#define CYC_SUITE(name)                                                                                      \
	static cyc_suite_fill fill_##name;                                                                   \
	__attribute__((constructor)) static void register_##name(void)                                       \
	{                                                                                                    \
		cyc_suite_register(#name, fill_##name);                                                      \
	}                                                                                                    \
	static void fill_##name(TCase *tests)

/* Asserts that a call which fills err succeeds, and shows the message if it does not. */
#define ck_assert_ok(call, err) ck_assert_msg((call) == 0, "%s: %s", #call, (err).message)

#endif
