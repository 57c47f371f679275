/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_SWO_SLOTS_H
#define CYC_MEASURE_CALLS_SWO_SLOTS_H

/* Which words of the stacks get the comparators. It knows nothing of a target.
 *
 * A slot is a word at which the function's frame may lie. Many are stale, and other code uses some so often
 * that their packets crowd out the rest. So they are tried in rounds, and kept if they add timed calls. */

#include "trace/frames.h"

#define CYC_MAX_SLOTS 64

struct cyc_slot {
	uint32_t address;
	uint32_t sightings;
	uint32_t round; /* in which it was last watched; 0 for never */
	uint32_t idle_rounds;
	double yield; /* timed calls a cycle, when it was last tried */
	bool is_kept, is_noisy;
};

/* Zero-initialise it, and set the first two. */
struct cyc_slots {
	size_t comparators;
	bool is_frequent; /* a short round is enough to judge a slot */

	struct cyc_slot items[CYC_MAX_SLOTS];
	size_t count;
	struct cyc_slot *watched[CYC_TRACE_COMPARATORS]; /* NULL for none */
	double kept_yield;                               /* of those that were last kept, together */
	bool has_settled; /* the best slots have been found, so calls can be reported */

	/* The rest is private. */
	uint32_t round;
	bool tries_singly;
};

/* A scan has found a clue to this address. */
void cyc_slots_sight(struct cyc_slots *slots, uint32_t address);

/* Whether a slot that is watched has yet to show its worth. */
bool cyc_slots_are_on_trial(const struct cyc_slots *slots);

/* Ends a round of so many cycles, and sets watched for the next. is_lossy: the link lost or delayed packets.
 */
void cyc_slots_next_round(struct cyc_slots *slots, const struct cyc_frame_slot *outcomes, uint64_t cycles,
			  bool is_lossy);

#endif
