/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_POLL_PAIR_H
#define CYC_MEASURE_CALLS_POLL_PAIR_H

/* Rounds of sticky flags into calls with sound bounds. It knows nothing of a target.
 *
 * A round reads the counter, then the entry's flag, then each exit's. So a flag in round i dates its event
 * between the counters of rounds i - 1 and i + 1, however long the gaps are. A call is taken only if
 *  - no exit shows in the round of its entry or the one before, so it was still open after that round; and
 *  - nothing else shows up to the round after its exit, so no nested call can have made that exit; and
 *  - no task switch shows from the round before its entry to that of its exit, so the exit is not another
 * task's. */

#include "trace/open_call.h"

struct cyc_poll_round {
	uint32_t counter;
	bool entered;
	uint32_t exits;       /* a bit for each */
	bool switched;        /* the firmware changed tasks */
	bool slept;           /* it came to a WFI, in which the counter may stand still */
	bool follows_pause;   /* it is the first of a batch */
	uint64_t most_cycles; /* that can have passed since the round before */
	uint64_t at;          /* passed on to the client */
};

enum cyc_poll_state {
	CYC_POLL_UNSTARTED,
	CYC_POLL_IDLE,
	CYC_POLL_ENTERED, /* in the last round */
	CYC_POLL_OPEN,
	CYC_POLL_EXITED, /* in the last round */
	CYC_POLL_SPOILT, /* a dropped call is still open */
};

/* Zero-initialise it and set the first four. */
struct cyc_poll_pair {
	struct cyc_call_client client;
	bool is_guarded; /* the caller breaks the rounds at every write to the counter */
	bool restarts;   /* a call may end unseen, and calls never nest; so an entry ends any open call */
	bool has_strays; /* an exit also shows when no call is open */
	uint64_t cycles; /* the counter, extended over all unbroken stretches */

	/* The rest is private. */
	enum cyc_poll_state state;
	struct cyc_poll_round last;
	uint64_t before_entry, after_entry, before_exit, at;
	uint32_t exits;
	uint32_t last_step;
	uint32_t gaps; /* a bit for each of the last rounds that came late, the newest lowest */
	bool entered_in_gap;
	bool switched;
	bool stood_still;
	bool was_written;
	bool has_seen_entry; /* since the rounds were last broken */
	bool has_lone_exit;  /* the last round had an exit, and no call was known to be open */
};

void cyc_poll_pair_take(struct cyc_poll_pair *pair, const struct cyc_poll_round *round);

/* Rounds were lost, or cannot be believed. */
void cyc_poll_pair_break(struct cyc_poll_pair *pair, enum cyc_drop_cause cause);

bool cyc_poll_pair_in_call(const struct cyc_poll_pair *pair);

#endif
