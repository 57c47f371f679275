/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SELFTEST_REPORT_H
#define CYC_SELFTEST_REPORT_H

#include "selftest/check.h"

/* The self-test's JSON: the board, then each check, then the cost. They set test->failed if memory runs out.
 */
json_t *cyc_selftest_report_begin(struct cyc_selftest *test);
void cyc_selftest_report_check(struct cyc_selftest *test, json_t *report, const char *name);
void cyc_selftest_report_end(struct cyc_selftest *test, json_t *report, uint64_t ns, bool is_complete);

#endif
