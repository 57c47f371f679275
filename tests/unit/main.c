/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "suite.h"

#include <stdlib.h>

/* Only a guard against a hang: generous, since CI machines are slow and shared. */
#define TEST_TIMEOUT_SECONDS 120

static SRunner *runner;

void cyc_suite_register(const char *name, cyc_suite_fill *fill)
{
	Suite *suite = suite_create(name);
	TCase *tests = tcase_create(name);

	tcase_set_timeout(tests, TEST_TIMEOUT_SECONDS);
	fill(tests);
	suite_add_tcase(suite, tests);
	if (runner)
		srunner_add_suite(runner, suite);
	else
		runner = srunner_create(suite);
}

int main(void)
{
	srunner_run_all(runner, CK_ENV);

	const int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
