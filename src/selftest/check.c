/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "selftest/check.h"

#include <stdarg.h>
#include <stdio.h>

bool cyc_selftest_goes_on(const struct cyc_selftest *test)
{
	return cyc_clock_now() < test->deadline_ns && !test->is_cancelled();
}

int cyc_selftest_find(struct cyc_selftest *test, enum cyc_finding verdict, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(test->detail, sizeof(test->detail), format, args);
	va_end(args);
	test->verdict = verdict;
	return 0;
}
