/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_MASKED_TURNS_H
#define CYC_MEASURE_MASKED_TURNS_H

/* Shares the breakpoints among the instructions that may raise a mask. In each turn some of them have one.
 * An instruction gives it up after a few hits, so that the firmware gets on and comes to the rare ones.
 *
 * The busy ones still keep the core halted for most of a turn. So half of the time goes to searches: turns in
 * which only those that have not run yet have a breakpoint, and the firmware runs at its full speed. */

#include "image/code/masks.h"
#include "job/request.h"
#include "target/stops/traps.h"

/* Such an instruction, or a call of a helper that has one: so a rare caller of a busy helper is found too. */
struct cyc_raiser {
	struct cyc_mask_write write;
	uint32_t raised_at; /* another address for a call */
	bool has_callers;   /* among the raisers; they are the places then */
	bool is_reachable;  /* by a breakpoint */
	bool is_armed;
	bool was_left_out; /* the core has run without a breakpoint on it */
	bool was_watched;
	bool had_turn; /* a whole one */
	bool ran;
	uint32_t hits;      /* in this turn */
	uint64_t stretches; /* timed or dropped */
};

/* Zero-initialise it. */
struct cyc_turns {
	CYC_ARRAY(struct cyc_raiser) raisers;
	size_t breakpoints;
	uint64_t wanted; /* stretches of each; 0 for no limit */
	size_t next, next_unseen;
	bool searches;
	uint64_t began_ns;
	int64_t search_credit_ns;
	uint64_t ran_ns; /* in this turn */
};

/* Takes those in the functions that the request names, or all. Fails if there is none. */
int cyc_turns_choose(struct cyc_turns *turns, const struct cyc_masks *masks,
		     const struct cyc_request *request, struct cyc_error *err);

/* Fails if no breakpoint reaches any. */
int cyc_turns_start(struct cyc_turns *turns, const struct cyc_target *target, struct cyc_error *err);

struct cyc_raiser *cyc_turns_find(const struct cyc_turns *turns, uint32_t address);

struct cyc_trap_set cyc_turns_traps(const struct cyc_turns *turns);

/* The core has run for so long with those traps. */
void cyc_turns_take_run(struct cyc_turns *turns, uint64_t ns);

/* Some code has run that was not watched. */
void cyc_turns_take_gap(struct cyc_turns *turns);

/* The core has stopped at it. */
void cyc_turns_take_hit(const struct cyc_turns *turns, struct cyc_raiser *raiser);

/* Whether each has had a turn; and whether each has had the stretches that are wanted. */
bool cyc_turns_went_round(const struct cyc_turns *turns);
bool cyc_turns_have_enough(const struct cyc_turns *turns);

#endif
