/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_HALT_SITE_H
#define CYC_MEASURE_CALLS_HALT_SITE_H

/* One thing that the halt method times, and how it has gone so far. */

#include "job/request.h"
#include "measure/calls/sites.h"

#define CYC_TRUSTED_STACKS 32
#define CYC_MAX_DROPS_IN_A_ROW 10

/* Where the first instruction may be a loop head, a stop there may be inside a call that began unseen. These
 * are the stack pointers at which it cannot be. */
struct cyc_trust {
	bool is_whole; /* the start has been trapped ever since the reset vector */
	uint32_t stacks[CYC_TRUSTED_STACKS];
	size_t count;
};

/* For the closing words. */
struct cyc_site_history {
	uint64_t starts, passed_over, missed_ends, waits, interrupted;
	bool was_late, had_gap, was_hurried, was_blind, was_held_off, was_unwatched, took_turns;
	enum cyc_drop_cause last_drop;
};

struct cyc_halt_site {
	/* From the job. */
	struct cyc_call_site code;
	struct cyc_call_site *more; /* the other copies of an inlined function */
	size_t more_count;
	uint64_t wanted;    /* calls; it may grow */
	uint32_t exception; /* only calls in this handler count; 0 for all */
	bool elapsed;       /* interrupts are let into its calls */

	uint64_t calls;
	uint64_t open; /* calls that count, and have no figure yet */
	uint32_t drops_in_a_row;
	bool calibrated;
	bool is_handler;
	bool cannot_pass;
	bool skips_next;
	bool has_waited;
	bool awaits_device; /* so its calls are free from their start */
	bool polls_device;
	bool has_short_calls; /* besides those that poll */
	size_t first_copy;    /* the first to get a comparator, when the copies take turns */
	uint64_t turn_ns;
	uint32_t suspected_waits; /* in a row */
	struct cyc_trust trust;
	struct cyc_site_history history;
};

struct cyc_halt_sites {
	struct cyc_halt_site items[CYC_MAX_SITES];
	size_t count;
};

/* From 0, which is code, to more_count. */
static inline struct cyc_call_site *cyc_halt_site_copy(struct cyc_halt_site *site, size_t index)
{
	return index ? &site->more[index - 1] : &site->code;
}

/* A copy that an open call points to, for changing it. */
static inline struct cyc_call_site *cyc_halt_site_code(struct cyc_halt_site *site,
						       const struct cyc_call_site *copy)
{
	return copy == &site->code ? &site->code : &site->more[copy - site->more];
}

static inline bool cyc_halt_site_wants_call(const struct cyc_halt_site *site)
{
	return site->calls + site->open < site->wanted && site->drops_in_a_row < CYC_MAX_DROPS_IN_A_ROW;
}

#endif
