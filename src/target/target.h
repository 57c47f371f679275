/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_TARGET_H
#define CYC_TARGET_TARGET_H

#include "probe/link.h"
#include "target/chips.h"
#include "target/journal.h"
#include "target/registers.h"

#define CYC_MAX_BREAKPOINTS 8
#define CYC_MAX_WATCHPOINTS 8

enum cyc_counter_state {
	CYC_COUNTER_READY,
	CYC_COUNTER_ABSENT,
	CYC_COUNTER_LOCKED, /* the DWT ignores our writes */
	CYC_COUNTER_STUCK,  /* enabled, on a core that runs, yet it does not move */
	CYC_COUNTER_WIPED,  /* it never stays on for long enough to tell */
};

/* What the debugger's reads meet while the core sleeps. */
enum cyc_sleep_bus {
	CYC_SLEEP_UNKNOWN, /* it has not been seen asleep */
	CYC_SLEEP_WORKS,
	CYC_SLEEP_READS_ZERO,
	CYC_SLEEP_STALLS,
	CYC_SLEEP_CLOCK_KEPT, /* it would be one of those two, but we keep the chip's clock on */
};

/* What a core has. */
struct cyc_core_info {
	char name[48]; /* "Cortex-M4" */
	char revision[8];
	uint16_t part;
	enum cyc_architecture architecture;
	const struct cyc_chip *chip; /* NULL if unknown */
	enum cyc_counter_state counter;
	uint32_t dwt_lsr; /* as found; 0 without a counter */
	bool has_pcsr;
	bool has_exception_counter;
	bool has_trace;
	uint32_t breakpoints;
	uint32_t fpb_revision;
	uint32_t watchpoints;
};

/* DHCSR, as last seen. */
struct cyc_core_state {
	bool halted;
	bool asleep;
	bool locked_up;
	bool masked; /* by the debugger */
	bool debug_enabled;
};

/* A comparator's registers: what they hold, and what they held when we came. */
struct cyc_breakpoint {
	bool foreign;
	uint32_t original;
	uint32_t value;
};

struct cyc_watchpoint {
	bool foreign;
	bool taken;
	bool matches_instructions;
	uint32_t original[3];
	uint32_t value[3];
};

/* The Cortex-M behind a link. Jobs read these fields; only this layer writes them. */
struct cyc_target {
	struct cyc_link *link;
	struct cyc_core_info core;
	struct cyc_core_state state;
	uint64_t resets;        /* seen since opening; a job compares it with its own copy */
	uint64_t halts;         /* that we caused */
	uint64_t round_trip_ns; /* the shortest seen */
	bool undid_killed_run;
	bool uses_semihosting; /* the firmware has made such a call */
	enum cyc_sleep_bus sleep_bus;
	enum cyc_sleep_bus unclocked_bus; /* what it is without the clock that we keep on */

	struct cyc_journal journal;
	bool restore_failed;
	uint32_t landed_changes; /* the journal's entries when the core last answered */
	bool in_reset;
	bool halt_counted; /* the present halt is in halts, or was not our doing */
	struct cyc_breakpoint breakpoints[CYC_MAX_BREAKPOINTS];
	struct cyc_watchpoint watchpoints[CYC_MAX_WATCHPOINTS];
	uint32_t spare_breakpoint; /* the address for one that is left over; 0 for none */
	uint32_t lost_comparators; /* one bit each, breakpoints first: their registers must be written anew */
};

/* Attaches without halting, undoes what a killed run left, and turns the cycle counter on. */
int cyc_target_open(const struct cyc_probe_options *options, struct cyc_target **target,
		    struct cyc_error *err);

/* Restores what is still changed, as far as it can; the journal keeps the rest. */
void cyc_target_close(struct cyc_target *target);

/* access.c */

/* Runs a batch that is safe to repeat, and repeats it a few times after a passing fault. */
int cyc_target_run(struct cyc_target *target, struct cyc_batch *batch, struct cyc_error *err);

int cyc_target_read(struct cyc_target *target, uint32_t address, uint32_t *values, size_t count,
		    struct cyc_error *err);
int cyc_target_write(struct cyc_target *target, uint32_t address, uint32_t value, struct cyc_error *err);

/* For an address at which another vendor's chip has nothing; *id is 0 then. */
int cyc_target_read_id(struct cyc_target *target, uint32_t address, uint32_t *id, struct cyc_error *err);

/* Some of DHCSR's bits clear on reading, so whoever reads it hands the word to cyc_target_take_status(). */
const uint32_t *cyc_target_queue_status(struct cyc_batch *batch);
void cyc_target_take_status(struct cyc_target *target, uint32_t dhcsr);

/* Updates target->state and target->resets. */
int cyc_target_poll(struct cyc_target *target, struct cyc_error *err);

bool cyc_target_reads_zero(const struct cyc_target *target);
bool cyc_target_sleep_spoils_reads(const struct cyc_target *target);

/* Whether a word that was read may be only the 0 of a sleeping chip. */
bool cyc_target_is_hidden(const struct cyc_target *target, uint32_t value);

/* Whether two reads of DHCSR, with none between them, prove that the core slept from one to the other. */
bool cyc_target_slept_between(uint32_t before, uint32_t after);

/* Reads a word that may read as 0 while the core sleeps; it must not change on reading. */
int cyc_target_read_awake(struct cyc_target *target, uint32_t address, uint32_t *value,
			  struct cyc_error *err);

enum cyc_vector {
	CYC_VECTOR_STACK,
	CYC_VECTOR_RESET,
};

/* From the table that is in use. */
int cyc_target_read_vector(struct cyc_target *target, enum cyc_vector number, uint32_t *value,
			   struct cyc_error *err);

/* Without it, readings can keep step with the firmware's tick, and always miss the time when it is awake. */
void cyc_target_pause_at_random(void);

/* sleep.c */

/* Sets target->sleep_bus; unless it is known to sleep, only if it is seen to. */
int cyc_target_examine_sleep(struct cyc_target *target, bool sleeps, struct cyc_error *err);

/* A register that is never 0 has read as 0. */
void cyc_target_met_zeros(struct cyc_target *target);

/* Makes the counter run in sleep, on a chip where that can be done. */
int cyc_target_count_sleep(struct cyc_target *target, struct cyc_error *err);

/* Only where sleep spoils reads, since it costs power and makes the counter run in sleep. */
int cyc_target_keep_clock_in_sleep(struct cyc_target *target, struct cyc_error *err);

/* Some chips answer reads of memory with junk or zeros while the core sleeps. If this one does, it keeps the
 * chip's clock on in sleep, or fails with CYC_UNSUPPORTED. */
int cyc_target_need_memory(struct cyc_target *target, struct cyc_error *err);

/* CPUID never is 0, so this waits for a chip that reads as 0 in sleep. */
int cyc_target_read_cpuid(struct cyc_target *target, uint32_t *cpuid, struct cyc_error *err);

/* dwt.c */

/* Turn the DWT on, and the second its counter too, for good: firmware may come to depend on them. */
int cyc_target_enable_dwt(struct cyc_target *target, struct cyc_error *err);
int cyc_target_enable_counter(struct cyc_target *target, struct cyc_error *err);

/* Finds out what the DWT can do. */
int cyc_target_examine_dwt(struct cyc_target *target, struct cyc_error *err);

/* Fail with CYC_UNSUPPORTED, the cause and what still works. */
int cyc_target_need_counter(const struct cyc_target *target, struct cyc_error *err);
int cyc_target_need_pcsr(const struct cyc_target *target, struct cyc_error *err);

/* claims.c: every change to a debug register goes through the journal. */

/* Sets the masked bits of a register until they are restored. */
int cyc_target_change(struct cyc_target *target, uint32_t address, uint32_t mask, uint32_t value,
		      struct cyc_error *err);

/* Queues a write to a register that is ours alone. original is what it held before our first write. */
void cyc_target_queue_change(struct cyc_target *target, struct cyc_batch *batch, uint32_t address,
			     uint32_t mask, uint32_t original, uint32_t value);

/* Changes nest: restoring undoes all that were first made after the mark, newest first. */
uint32_t cyc_target_mark(const struct cyc_target *target);
int cyc_target_restore(struct cyc_target *target, uint32_t mark, struct cyc_error *err);

/* After a reset, a standby or a failed batch: turns the counter on, makes every change again that was lost,
 * and has each comparator written anew when it is next set. */
int cyc_target_rearm(struct cyc_target *target, struct cyc_error *err);

/* Undoes the journal's entries that still match, if a killed run left any. */
int cyc_target_undo_killed_run(struct cyc_target *target, struct cyc_error *err);

/* freeze.c */

/* Stop in a halt what a known chip can stop. *frozen says whether the chip took the bits. */
int cyc_target_freeze_watchdogs(struct cyc_target *target, bool *frozen, struct cyc_error *err);
int cyc_target_freeze_timers(struct cyc_target *target, bool *frozen, struct cyc_error *err);

#endif
