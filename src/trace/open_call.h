/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TRACE_OPEN_CALL_H
#define CYC_TRACE_OPEN_CALL_H

/* What the pairings share: a call that has begun, the handlers that interrupt it, and where it goes at its
 * end. */

#include "trace/timeline.h"

/* Cycles that handlers took from a call, with their entries and returns. */
struct cyc_stolen {
	uint64_t least, usual, most;
};

/* For handlers that took so many cycles in all. */
struct cyc_stolen cyc_stolen_by(uint64_t cycles, uint64_t handlers);

struct cyc_paired_call {
	size_t exit;        /* counts from 0 */
	uint64_t low, high; /* from the event at its start to that at its end */
	uint64_t at;        /* dates the start, on the pairing's own scale */
	bool is_interrupted;
	bool knows_stolen;
	struct cyc_stolen stolen;
};

struct cyc_call_client {
	void (*call)(void *context, const struct cyc_paired_call *call);
	void (*drop)(void *context, enum cyc_drop_cause cause);
	void *context;
};

struct cyc_open_call {
	uint64_t time, slack;
	bool is_exact;
	bool is_interrupted;
	bool knows_stolen;
	bool after_exit; /* an entry now would be a tail chain */
	uint32_t depth;  /* of handlers above it */
	uint64_t handler_start;
	struct cyc_stolen stolen;
};

struct cyc_open_call cyc_open_call_begin(const struct cyc_trace_event *event, bool sees_exceptions);
void cyc_open_call_take_exception(struct cyc_open_call *call, const struct cyc_trace_event *event);
struct cyc_paired_call cyc_open_call_end(const struct cyc_open_call *call,
					 const struct cyc_trace_event *event, size_t exit);

#endif
