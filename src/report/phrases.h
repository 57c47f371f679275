/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_PHRASES_H
#define CYC_REPORT_PHRASES_H

#include "base/units.h"
#include "result/result.h"

/* Words and numbers that the formats for people share. All are plain ASCII, and returned by value. */

struct cyc_phrase {
	char text[200];
};

CYC_PRINTF(1, 2) struct cyc_phrase cyc_phrase(const char *format, ...);

/* "1 call", "1,200 calls" */
struct cyc_phrase cyc_phrase_count(uint64_t count, const char *noun);

/* "exact", "bounds up to 40 cycles apart" */
struct cyc_phrase cyc_phrase_accuracy(const struct cyc_stats *stats);

/* "168 MHz (given)", or "clock unknown" */
struct cyc_phrase cyc_phrase_clock(const struct cyc_result *result);

/* "no halts", "200 halts, 310 ms halted (15.5% of the run)" */
struct cyc_phrase cyc_phrase_cost(const struct cyc_result *result);

/* "1,180 cycles (7.024 us)"; without the time where the clock is unknown. */
struct cyc_phrase cyc_phrase_cycles(const struct cyc_result *result, uint64_t cycles);

/* "1,183.2"; without the fraction where it is 0 or too fine to matter. */
struct cyc_label cyc_format_cycles(double cycles);

/* "7.024 us"; empty where the clock is unknown. */
struct cyc_label cyc_format_time(const struct cyc_result *result, double cycles);

/* "31.02%" */
struct cyc_label cyc_format_share(double share);

/* "2026-03-01T12:00:00Z" */
struct cyc_label cyc_format_date(uint64_t wall_ns);

/* Without its folders. */
const char *cyc_path_tail(const char *path);

#endif
