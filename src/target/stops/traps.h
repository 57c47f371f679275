/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_STOPS_TRAPS_H
#define CYC_TARGET_STOPS_TRAPS_H

/* Which comparator does what for the stop loop. A trap is an address at which the core must stop: by a
 * breakpoint if one reaches it, else by a watchpoint, which stops it late. */

#include "target/counter.h"
#include "target/stops/stop.h"

#define CYC_MAX_TRAPS (CYC_MAX_BREAKPOINTS + CYC_MAX_WATCHPOINTS)

struct cyc_trap_set {
	uint32_t addresses[CYC_MAX_TRAPS];
	size_t count;
	bool guards_counter; /* stop after the firmware writes the counter or its settings */
	bool watches_system; /* and after it writes to the System Control Space */
};

enum cyc_trap_role {
	CYC_ROLE_ADDRESS,
	CYC_ROLE_COUNTER, /* CYCCNT, or all of SysTick */
	CYC_ROLE_CONTROL, /* DWT_CTRL */
	CYC_ROLE_SYSTEM,
};

struct cyc_trap_watch {
	enum cyc_trap_role role;
	uint32_t index, width; /* of its comparators */
	uint32_t address;
	uint32_t bits; /* of a range; else 0 */
	bool armed, matched;
	bool lost;          /* to the firmware */
	uint32_t freshness; /* for how many more readouts it is checked, although it is off */
	const uint32_t *words[2];
};

struct cyc_traps {
	struct cyc_target *target;
	struct cyc_trap_watch watches[CYC_MAX_WATCHPOINTS];
	size_t watch_count;
};

/* What a job needs first, if watchpoints are short. */
struct cyc_trap_needs {
	bool address;
	bool system;
	uint32_t software_irq; /* a write to this address counts as one to the system's; 0 for none */
};

/* Takes all free DWT comparators, after cyc_comparators_survey(). */
void cyc_traps_take_watchpoints(struct cyc_traps *traps, enum cyc_counter_kind counter,
				struct cyc_trap_needs needs);

bool cyc_traps_have(const struct cyc_traps *traps, enum cyc_trap_role role);
bool cyc_trap_is_breakable(const struct cyc_target *target, uint32_t address);
bool cyc_trap_set_has(const struct cyc_trap_set *set, uint32_t address);

/* Adds all of the addresses, or none if the comparators cannot hold them. */
bool cyc_traps_add(const struct cyc_traps *traps, struct cyc_trap_set *set, const uint32_t *addresses,
		   size_t count);

/* Before the set is queued: makes sure that the firmware has not taken a comparator that it will newly use.
 */
int cyc_traps_prepare(struct cyc_traps *traps, const struct cyc_trap_set *set, struct cyc_error *err);
void cyc_traps_queue(struct cyc_traps *traps, struct cyc_batch *batch, const struct cyc_trap_set *set);

/* Reads the watchpoints. The second is false if one that was armed has been lost. */
void cyc_traps_queue_check(struct cyc_traps *traps, struct cyc_batch *batch);
bool cyc_traps_take_check(struct cyc_traps *traps);

/* Whether a watchpoint of this role has matched; it is then forgotten. For addresses, stop gets them. */
bool cyc_traps_take_match(struct cyc_traps *traps, enum cyc_trap_role role, struct cyc_stop *stop);

#endif
