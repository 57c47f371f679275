/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TRACE_CALLS_H
#define CYC_TRACE_CALLS_H

/* Dated matches of one site's comparators into calls. It knows nothing of a target. */

#include "trace/timeline.h"

#define CYC_TRACE_COMPARATORS 4 /* a packet has room for no higher number */
#define CYC_TRACE_MAX_DEPTH 256

/* Where a method's pairing puts what it finds. */
struct cyc_call_client {
	/* exit counts from 0; at is on the caller's own scale, and dates the entry. */
	void (*call)(void *context, size_t exit, uint64_t low, uint64_t high, uint64_t at);
	void (*drop)(void *context, enum cyc_drop_cause cause);
	void *context;
};

enum cyc_trace_role {
	CYC_TRACE_UNUSED,
	CYC_TRACE_ENTRY,
	CYC_TRACE_FIRST_EXIT, /* and upward */
};

struct cyc_trace_open_call {
	uint64_t time;
	bool is_exact;
};

/* Zero-initialise it and set the first five. The client gets times on the timeline's scale. */
struct cyc_trace_pair {
	struct cyc_call_client client;
	uint8_t roles[CYC_TRACE_COMPARATORS];
	bool nests;     /* an exit always belongs to the latest entry; else calls that overlap are dropped */
	bool is_region; /* either end may be passed without the other */
	bool ends_at_switch; /* PendSV drops the open calls, since the next exit may be another task's */

	/* The rest is private. */
	struct cyc_trace_open_call open[CYC_TRACE_MAX_DEPTH]; /* a ring, which forgets the outermost */
	size_t top, depth;
	bool overlapped;
	bool has_call; /* held until the next match shows that its exit was not another call's */
	size_t exit;
	uint64_t start, cycles;
};

void cyc_trace_pair_take(struct cyc_trace_pair *pair, const struct cyc_trace_event *event);

/* No match has followed the last call for a while: hands it over. */
void cyc_trace_pair_settle(struct cyc_trace_pair *pair);

/* Forgets the open calls, without counting them as dropped. */
void cyc_trace_pair_forget(struct cyc_trace_pair *pair);

#endif
