/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_DAEMON_RHYTHM_H
#define CYC_DAEMON_RHYTHM_H

/* What the runs of an interrupt add up to, in constant memory. Figures with bounds count by what is certain.
 */

#include "result/event.h"

#define CYC_RHYTHM_PERIODS 15

struct cyc_rhythm_minute {
	uint64_t number; /* since the host started, plus 1; 0 for none */
	uint64_t longest_run;
	uint64_t longest_period, shortest_period; /* 0 without a period */
};

/* Zero-initialise it. */
struct cyc_rhythm {
	uint64_t worst; /* of all runs */
	uint64_t missed;
	uint64_t usual_period; /* 0 unless the last periods were much alike */
	struct cyc_rhythm_minute minutes[2];
	uint64_t periods[CYC_RHYTHM_PERIODS];
	size_t period_count;
};

void cyc_rhythm_add_run(struct cyc_rhythm *rhythm, const struct cyc_call *duration, uint64_t now_ns);
void cyc_rhythm_add_period(struct cyc_rhythm *rhythm, const struct cyc_call *period, uint64_t now_ns);

/* Over this minute and the last, so that a scrape each minute misses nothing. NAN without a figure. */
double cyc_rhythm_recent_worst(const struct cyc_rhythm *rhythm, uint64_t now_ns);
double cyc_rhythm_recent_jitter(const struct cyc_rhythm *rhythm, uint64_t now_ns);

#endif
