/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SELFTEST_CHECK_H
#define CYC_SELFTEST_CHECK_H

/* What the checks of the self-test are built on. selftest.c runs them, and docs/selftest.md explains each. */

#include "base/array.h"
#include "base/random.h"
#include "base/units.h"
#include "firmware/core_clock.h"
#include "selftest/selftest.h"
#include "target/stops/stops.h"

#define CYC_SELFTEST_TEXT 400
#define CYC_SELFTEST_HOT_ADDRESSES 48
#define CYC_SELFTEST_STRETCH_LENGTH 24

enum cyc_finding {
	CYC_FINDING_SKIP,
	CYC_FINDING_OK,
	CYC_FINDING_LIMIT, /* cyccnt allows for it, and can do less */
	CYC_FINDING_FAIL,  /* cyccnt assumes otherwise, and can give wrong figures */
};

/* What sampling showed of the firmware. */
struct cyc_selftest_profile {
	uint64_t samples, addresses, in_image;
	bool sleeps;
	uint32_t hot[CYC_SELFTEST_HOT_ADDRESSES]; /* those that the core most often came to, first */
	size_t hot_count;
};

/* Instructions that always run one after the other. */
struct cyc_selftest_stretch {
	uint32_t addresses[CYC_SELFTEST_STRETCH_LENGTH + 1]; /* and that of the next one */
	size_t length;
};

struct cyc_selftest_stop {
	bool came; /* in time; else the core was halted on request */
	uint32_t pc;
	uint32_t cyccnt;
};

struct cyc_extremes {
	uint32_t count, least, most;
};

struct cyc_selftest {
	struct cyc_target *target;
	struct cyc_image *image;
	const struct cyc_request *request;
	bool (*is_cancelled)(void);
	struct cyc_random random;
	int failed; /* Jansson's status: -1 once memory has run out */

	/* The check in hand. */
	uint64_t deadline_ns;
	uint64_t resets; /* that it accounts for */
	enum cyc_finding verdict;
	char detail[CYC_SELFTEST_TEXT];
	json_t *seen;

	bool has_comparators, has_profile, has_clock;
	struct cyc_selftest_profile profile;
	struct cyc_core_clock clock;
	uint64_t earlier_halts; /* met in undoing a killed run */
	uint64_t halted_ns;
	struct cyc_stops stops; /* of the check in hand, if it halts */
	uint32_t losses;        /* of the debug set-up, without a reset */
	bool halts_reset;
	char why_no_halt[96];
};

static inline void cyc_extremes_add(struct cyc_extremes *range, uint32_t value)
{
	range->least = range->count++ ? CYC_MIN(range->least, value) : value;
	range->most = CYC_MAX(range->most, value);
}

/* check.c */

/* False once the check has had its time, or the user has had enough. */
bool cyc_selftest_goes_on(const struct cyc_selftest *test);

/* The check's outcome; returns 0. The text goes into a public report, so it names nothing of the user's. */
int cyc_selftest_find(struct cyc_selftest *test, enum cyc_finding verdict, const char *format, ...)
	CYC_PRINTF(3, 4);

/* report.c: the figures behind that text. */

void cyc_selftest_saw(struct cyc_selftest *test, const char *key, json_t *value);
void cyc_selftest_saw_count(struct cyc_selftest *test, const char *key, uint64_t count);

/* Gives the range under that key too. */
struct cyc_label cyc_selftest_saw_range(struct cyc_selftest *test, const char *key,
					struct cyc_extremes range);

/* firmware.c: learning the firmware without a halt. */

/* Runs a batch once, at a random moment. *is_valid is false after a passing fault. */
int cyc_selftest_reading(struct cyc_selftest *test, struct cyc_batch *batch, bool *is_valid,
			 struct cyc_error *err);

/* Fill test->profile and test->clock, unless that has been done. */
int cyc_selftest_learn_profile(struct cyc_selftest *test, struct cyc_error *err);
int cyc_selftest_learn_clock(struct cyc_selftest *test, struct cyc_error *err);

/* Up to twice CYC_SELFTEST_STRETCH_LENGTH, from the image or else from the target; 0 if neither has them. */
int cyc_selftest_read_code(struct cyc_selftest *test, uint32_t address, uint16_t *halfwords, size_t count,
			   struct cyc_error *err);

/* The longest stretches that begin at hot addresses in reach of a breakpoint, longest first. */
int cyc_selftest_find_stretches(struct cyc_selftest *test, struct cyc_selftest_stretch *stretches,
				size_t capacity, size_t *count, struct cyc_error *err);

/* control.c: moving a core that has been claimed. */

int cyc_selftest_halt(struct cyc_selftest *test, struct cyc_selftest_stop *stop, struct cyc_error *err);

/* Resumes with interrupts masked, for a stop that is a few instructions away: at the trap, unless that is
 * NULL. */
int cyc_selftest_nudge(struct cyc_selftest *test, const uint32_t *trap, struct cyc_selftest_stop *stop,
		       struct cyc_error *err);

/* These let the firmware run, and catch up on its interrupts: to a breakpoint, or to a halt somewhere. */
int cyc_selftest_run_to(struct cyc_selftest *test, uint32_t address, struct cyc_selftest_stop *stop,
			struct cyc_error *err);
int cyc_selftest_rest(struct cyc_selftest *test, struct cyc_selftest_stop *stop, struct cyc_error *err);

/* The checks. Each ends with cyc_selftest_find(); the debug registers are restored afterwards. */
typedef int cyc_selftest_check(struct cyc_selftest *test, struct cyc_error *err);

cyc_selftest_check cyc_selftest_round_trip, cyc_selftest_link_speed, cyc_selftest_probe_lists;
cyc_selftest_check cyc_selftest_register_select;
cyc_selftest_check cyc_selftest_dwt_lock, cyc_selftest_counter, cyc_selftest_pcsr, cyc_selftest_secure;
cyc_selftest_check cyc_selftest_matched, cyc_selftest_matched_fallback;
cyc_selftest_check cyc_selftest_sleep_bus, cyc_selftest_sleep_pcsr, cyc_selftest_sleep_counter;
cyc_selftest_check cyc_selftest_sleep_clock;
cyc_selftest_check cyc_selftest_swo, cyc_selftest_timestamps, cyc_selftest_data_trace;
cyc_selftest_check cyc_selftest_vectactive;
cyc_selftest_check cyc_selftest_freeze, cyc_selftest_halt_counter, cyc_selftest_halt_overhead;
cyc_selftest_check cyc_selftest_halt_error, cyc_selftest_watchpoint_delay;
cyc_selftest_check cyc_selftest_countflag, cyc_selftest_reset;

#endif
