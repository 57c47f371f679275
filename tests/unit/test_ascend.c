/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "suite.h"

#include "ascend/readings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STAMP(id, time) "descId is " #id ", rsv is 0, timeStamp is " #time ", pcPtr is 77.\n"
#define ENTERED(id, time, entry)                                                                             \
	"descId is " #id ", rsv is 0, timeStamp is " #time ", pcPtr is 77, entry is " #entry ".\n"

/* The outcome is each pair as "label, core: before-after; ", or the error. */
static const struct {
	const char *log;
	const char *outcome;
} logs[] = {
	{ "DumpHead: AIV-0, x\n" STAMP(48, 5) STAMP(65577, 10) STAMP(49, 11)
		  STAMP(65578, 30) "DumpHead: AIC-1\n" STAMP(65577, 40) STAMP(65578, 45),
	  "65577 to 65578, AIV-0: 10-30; 65577 to 65578, AIC-1: 40-45; " },
	/* A loop, and then a second launch. */
	{ "DumpHead: AIV-0\n" STAMP(1, 10) STAMP(2, 20) STAMP(1, 25) "DumpHead: AIV-0\n" STAMP(1, 90)
		  STAMP(2, 95),
	  "1 to 2, AIV-0: 10-20; 2 to 1, AIV-0: 20-25; 1 to 2, AIV-0: 90-95; " },
	{ "[AIV Block 0/2] " STAMP(1, 10) "[AIV Block 0/2] " STAMP(2, 20) "[AIV Block 1/2] " STAMP(
		  3, 30) "[AIV Block 1/2] " STAMP(4, 35),
	  "1 to 2, AIV-0: 10-20; 3 to 4, AIV-1: 30-35; " },
	{ ENTERED(11, 815603975350485, 815603975328116),
	  "entry to 11, 0: 815603975328116-815603975350485; " },
	{ ENTERED(1, 10, 4) ENTERED(1, 20, 4) ENTERED(1, 30, 6),
	  "entry to 1, 0: 4-10; 1 to 1, 0: 10-20; entry to 1, 1: 6-30; " },
	/* Nothing names the cores, and the second began after the first had ended. */
	{ STAMP(1, 10) STAMP(2, 20) STAMP(1, 50) STAMP(2, 55) STAMP(3, 7) STAMP(4, 9),
	  "1 to 2, 0: 10-20; 1 to 2, 1: 50-55; 3 to 4, 2: 7-9; " },
	{ "Observed: 1 3 2\n" STAMP(1, 10) STAMP(2, 20), "kernel, 0: 1-3; 1 to 2, 1: 10-20; " },
	{ STAMP(1, 10) "\033[1mdescId\u00a0is\u00a02, timeStamp\u00a0is\u00a020.\033[0m",
	  "1 to 2, 0: 10-20; " },
	{ STAMP(65577, 10), "no core has two time stamps" },
	{ STAMP(1, 10) "descId is 2, rsv is 0, timeStamp is 2", "line 2: the log is cut short" },
	{ STAMP(1, 10) "descId is 2, rsv is 0\n", "line 2: it has a descId but no timeStamp" },
	{ STAMP(1, 10) STAMP(2, 1e5), "line 2: '1e5'" },
};

START_TEST(time_stamps_pair_with_their_neighbours_on_one_core)
{
	struct cyc_readings readings = { .name = "kernel" };
	struct cyc_file text = { strdup(logs[_i].log), strlen(logs[_i].log) };
	struct cyc_error err;
	char outcome[256] = "";

	ck_assert(cyc_is_readings_log(&text));
	if (cyc_readings_from_log(&readings, &text, &err) != 0) {
		snprintf(outcome, sizeof(outcome), "%.*s", (int)strlen(logs[_i].outcome), err.message);
	} else {
		for (size_t i = 0, used = 0; i < readings.pairs.count; i++, used = strlen(outcome)) {
			const struct cyc_pair *pair = &readings.pairs.items[i];

			snprintf(outcome + used, sizeof(outcome) - used, "%s, %s: %" PRIu64 "-%" PRIu64 "; ",
				 readings.labels.items[pair->label], pair->core, pair->before, pair->after);
		}
	}
	ck_assert_str_eq(outcome, logs[_i].outcome);
	cyc_readings_release(&readings);
	free(text.bytes);
}
END_TEST

CYC_SUITE(ascend)
{
	tcase_add_loop_test(tests, time_stamps_pair_with_their_neighbours_on_one_core, 0, CYC_COUNT(logs));
}
