/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TRACE_CALLS_H
#define CYC_TRACE_CALLS_H

/* Dated matches of one site's comparators into calls. It knows nothing of a target. */

#include "trace/open_call.h"

#define CYC_TRACE_COMPARATORS 4 /* a packet has room for no higher number */
#define CYC_TRACE_MAX_DEPTH 256

enum cyc_trace_role {
	CYC_TRACE_UNUSED,
	CYC_TRACE_SWITCH, /* the firmware changes tasks */
	CYC_TRACE_ENTRY,
	CYC_TRACE_FIRST_EXIT, /* and upward */
};

/* Zero-initialise it and set the first six. The client gets times on the timeline's scale. */
struct cyc_trace_pair {
	struct cyc_call_client client;
	uint8_t roles[CYC_TRACE_COMPARATORS];
	bool nests;     /* an exit always belongs to the latest entry; else calls that overlap are dropped */
	bool is_region; /* either end may be passed without the other, as in a region */
	bool sees_exceptions;
	bool ends_at_switch; /* PendSV drops the open calls, since the next exit may be another task's */

	/* The rest is private. */
	struct cyc_open_call open[CYC_TRACE_MAX_DEPTH]; /* a ring, which forgets the outermost */
	size_t top, depth;
	bool overlapped;
	bool has_call; /* held until the next match shows that its exit was not another call's */
	struct cyc_paired_call call;
};

void cyc_trace_pair_take(struct cyc_trace_pair *pair, const struct cyc_trace_event *event);

/* No match has followed the last call for a while: hands it over. */
void cyc_trace_pair_settle(struct cyc_trace_pair *pair);

/* The time at which the outermost open call began, or UINT64_MAX. */
uint64_t cyc_trace_pair_oldest_start(const struct cyc_trace_pair *pair);

/* Forgets the open calls, without counting them as dropped. */
void cyc_trace_pair_forget(struct cyc_trace_pair *pair);

#endif
