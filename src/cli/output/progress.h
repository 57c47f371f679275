/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_CLI_OUTPUT_PROGRESS_H
#define CYC_CLI_OUTPUT_PROGRESS_H

#include "result/result.h"

/* What standard error shows during a run: notices, calls that come slowly, and the progress line. */
struct cyc_progress {
	uint64_t calls_wanted;
	uint64_t duration_ns;
	bool holds_notes; /* since the report will show them */
	bool on_terminal;
	bool drawn;
	bool has_table; /* below the line */
	uint64_t drawn_at_ns;
	uint64_t last_call_ns;
	size_t timings; /* declared so far; one is declared again during its first call */
};

void cyc_progress_begin(struct cyc_progress *progress, uint64_t calls_wanted, uint64_t duration_ns,
			bool holds_notes);

/* result already holds the event. */
void cyc_progress_show(struct cyc_progress *progress, const struct cyc_result *result,
		       const struct cyc_event *event);

/* Takes the line away. */
void cyc_progress_clear(struct cyc_progress *progress);

#endif
