/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_HALT_HALT_H
#define CYC_MEASURE_CALLS_HALT_HALT_H

/* The halt method: stop at a call's entry and at its return address, and subtract the counter, which stands
 * still in a halt. Shared by halt.c (the job), halt_site.c (what to time), halt_plan.c (the next trip),
 * halt_call.c (what each stop means), halt_return.c (where a call will end), halt_trip.c (the batches),
 * halt_streak.c (many like calls at once) and halt_report.c. */

#include "image/site.h"
#include "measure/jobs.h"
#include "target/cycles.h"

#define CYC_HALT_MAX_EXITS 6
#define CYC_HALT_TRUSTED_STACKS 32
#define CYC_HALT_ARGUMENTS 4
#define CYC_HALT_MAX_DROPS_IN_A_ROW 10

/* Arm gives no figure for either, so these are generous, and `cyccnt selftest` checks them. A watchpoint
 * stops the core a few instructions late, and the longest instructions take about 16 cycles. */
#define CYC_LATE_STOP_CYCLES 64
#define CYC_UNCALIBRATED_OVERHEAD 24
/* A stop's cost is taken to be steady if it is the same so many times. */
#define CYC_CALIBRATIONS 8
#define CYC_CALIBRATIONS_IF_UNSTEADY 48

/* How the stop that ends a call is told from another activation's. */
enum cyc_pairing {
	CYC_PAIR_BY_SP,
	CYC_PAIR_BY_EXCEPTION, /* the same handler, or thread mode, is active */
	CYC_PAIR_ANY,
	CYC_PAIR_SWITCH, /* a context switch ends wherever a step from one of its exits leaves the handler */
};

struct cyc_halt_site {
	struct cyc_site site;
	uint32_t id;
	bool entry_is_loop; /* or may be, for all we know */
	/* A region's pairing; by SP, the SP at its end less that at its start. */
	enum cyc_pairing region_pairing;
	uint32_t region_sp_shift;
	/* Its return instructions, and those of its tail calls, if breakpoints can cover them all. A step
	 * from one reaches a return address that no breakpoint does. For a region, the ways out of its
	 * function. */
	uint32_t exits[CYC_HALT_MAX_EXITS];
	size_t exit_count;
	bool may_recurse;
	bool switches_stack;
	bool may_miss_end; /* a region; or a function in a program that has longjmp or exceptions */
	const struct cyc_function *function;
	uint32_t only_return; /* where its one call in the image returns to, or 0 */
	uint32_t short_streaks;

	bool calibrated;
	uint32_t calibrations;
	uint32_t overhead_min;
	uint32_t overhead_max;

	/* Stack pointers at which a stop at a loop head is known to begin a call. */
	uint32_t trusted[CYC_HALT_TRUSTED_STACKS];
	size_t trusted_count;

	bool masked;
	bool was_late;
	bool slept_uncounted;
	uint64_t passed_over;
	uint64_t missed_ends;
	uint64_t entries;
	uint64_t calls;
	uint64_t clean_calls;
	uint64_t slowest;
	uint32_t drops_in_a_row;
	enum cyc_drop_cause last_drop;
};

/* What a look at the core showed. The core registers are valid only if it is halted. */
struct cyc_halt_stop {
	bool halted;
	uint32_t pc, sp, lr, special;
	bool counter_stands;
	uint32_t cyccnt, exccnt, icsr, dfsr, dwt_ctrl, fp_ctrl;
};

struct cyc_halt_call {
	struct cyc_halt_site *site; /* NULL while no call is open */
	bool wanted;                /* false if it is followed only to get out of it */
	bool is_handler;
	bool masked;
	bool late; /* a watchpoint stopped it after its entry */
	bool on_process_stack;
	uint32_t entry_sp;
	uint32_t exception;

	bool has_end;
	uint32_t end;
	enum cyc_pairing pairing;
	uint32_t end_sp;
	uint32_t traps[CYC_HALT_MAX_EXITS + 2];
	size_t trap_count;
	bool traps_exits;
	bool must_be_alone;
	bool at_exit;

	uint64_t at_ns;
	uint64_t start_cycles;
	uint64_t resumes;
	uint32_t exccnt;
	bool interrupted;
	bool interrupt_was_pending;
	bool slept_uncounted;
	bool has_arguments;
	uint32_t arguments[CYC_HALT_ARGUMENTS];
};

/* Watchpoints on the firmware's writes, in the order in which they get a comparator. */
enum cyc_halt_guard {
	CYC_HALT_GUARD_COUNTER,
	CYC_HALT_GUARD_CONTROL,
	CYC_HALT_GUARDS,
};

struct cyc_halt_watch {
	uint32_t index;
	bool armed;
	uint32_t address;
	bool matched;
};

enum cyc_halt_motion {
	CYC_HALT_WAIT, /* for a core that runs */
	CYC_HALT_STOP, /* likewise */
	CYC_HALT_LOOK, /* at a core that is known to have stopped */
	CYC_HALT_RESUME,
	CYC_HALT_STEP,
};

/* One batch: set the traps, move the core, and look at it. */
struct cyc_halt_trip {
	enum cyc_halt_motion motion;
	bool masked;
	uint32_t traps[CYC_MAX_SITES];
	size_t trap_count;
	bool reads_arguments;
	/* Bet that the open call ends at once: if so, go on to the site's next entry in the same round trip.
	 */
	bool runs_through;
	/* Take the stop for the call's end if no exception came, and check its stack pointer only afterwards.
	 * That saves a round trip where the probe cannot wait. */
	bool trusts_quiet;

	bool ran_through;
	struct cyc_halt_stop end; /* where it stopped on the way; pc, sp, cyccnt and exccnt only */
	struct cyc_moment end_moment;
	struct cyc_moment moment;
};

struct cyc_halt {
	struct cyc_job job;
	struct cyc_halt_site sites[CYC_MAX_SITES];
	size_t site_count;
	size_t turn; /* the site that comes first when comparators are short */
	uint64_t turn_ns;
	bool sites_wait;
	struct cyc_halt_site *favourite; /* a loop head whose first stop has just been followed out */
	uint64_t favourite_ns;

	struct cyc_halt_watch watches[CYC_MAX_WATCHPOINTS]; /* on addresses that no breakpoint is left for */
	size_t watch_count;
	struct cyc_halt_watch guards[CYC_HALT_GUARDS];
	size_t guard_count;
	bool firmware_writes_counter;
	bool watchdogs_frozen;
	bool found_halted;
	bool registers_are_slow;

	struct cyc_halt_stop stop;
	uint64_t stop_ns;
	bool stop_is_expected; /* wherever it is: after a step, a reset or a request */
	struct cyc_cycles cycles;
	struct cyc_halt_call call;
	uint32_t like_calls; /* in a row that were run through, and had the open call's caller and stack */
	bool distrusts_next;
	struct cyc_halt_site *calibrating;
	struct cyc_halt_stop calibration_start;

	bool awaits_reset;
	bool boot_is_watched; /* every entry has been armed since the reset vector */
	bool awaits_catch;    /* a reset has been counted, and its vector catch may be yet to come */
	uint64_t resets;
	uint32_t resets_in_a_row; /* each soon after a stop, and without a whole call */
	uint32_t stray_pc;
	uint32_t stray_stops;
	uint64_t waiting_since_ns;
	uint64_t quiet_since_ns;
	bool said_armed;
};

/* halt_site.c */
int cyc_halt_sites_prepare(struct cyc_halt *halt, struct cyc_error *err);
void cyc_halt_site_declare(struct cyc_halt *halt, const struct cyc_halt_site *site);
bool cyc_halt_site_is_open(const struct cyc_halt *halt, const struct cyc_halt_site *site);

/* halt_report.c: says what fell short, and why. */
void cyc_halt_site_report(struct cyc_halt *halt, const struct cyc_halt_site *site, bool timed_out);

/* halt_plan.c */
int cyc_halt_choose_traps(const struct cyc_halt *halt, struct cyc_halt_call *call, struct cyc_error *err);
size_t cyc_halt_count_open_sites(const struct cyc_halt *halt);
struct cyc_halt_trip cyc_halt_plan_trip(struct cyc_halt *halt);

/* halt_call.c */
void cyc_halt_drop(struct cyc_halt *halt, enum cyc_drop_cause cause);
void cyc_halt_distrust(struct cyc_halt *halt);
/* Follows the counters up to a look, and drops the open call if they cannot be believed. */
void cyc_halt_take_cycles(struct cyc_halt *halt, uint32_t cyccnt, struct cyc_moment moment);
void cyc_halt_take_counters(struct cyc_halt *halt, const struct cyc_halt_stop *stop,
			    struct cyc_moment moment);
/* Opens a call at halt->stop. */
int cyc_halt_open(struct cyc_halt *halt, struct cyc_halt_site *site, bool late, struct cyc_error *err);
/* Ends the open call at the stop that a trip ran through. */
void cyc_halt_close_passed(struct cyc_halt *halt, const struct cyc_halt_trip *trip);
int cyc_halt_take_stop(struct cyc_halt *halt, struct cyc_error *err);

/* halt_return.c: fills in where and how a call that begins at this stop ends. Leaves has_end false if
 * unknown.
 */
int cyc_halt_find_end(struct cyc_halt *halt, struct cyc_halt_call *call, struct cyc_error *err);

/* halt_trip.c */
uint32_t cyc_halt_watchpoints_needed(const struct cyc_halt *halt);
int cyc_halt_claim_comparators(struct cyc_halt *halt, struct cyc_error *err);
/* How many of the addresses, from the first, can be trapped together. */
size_t cyc_halt_traps_that_fit(const struct cyc_halt *halt, const uint32_t *addresses, size_t count);
bool cyc_halt_is_breakable(const struct cyc_halt *halt, uint32_t address);
/* Whether the watchpoint on an address has matched since the last stop. */
bool cyc_halt_matched(const struct cyc_halt *halt, uint32_t address);
void cyc_halt_queue_traps(struct cyc_halt *halt, struct cyc_batch *batch, const struct cyc_halt_trip *trip);
/* For the time from that look to halt->stop. */
void cyc_halt_count_halted_time(struct cyc_halt *halt, const struct cyc_halt_stop *before,
				struct cyc_moment moment);
int cyc_halt_run_trip(struct cyc_halt *halt, struct cyc_halt_trip *trip, struct cyc_error *err);

/* halt_streak.c */
bool cyc_halt_can_streak(const struct cyc_halt *halt, const struct cyc_halt_trip *trip);
/* In place of that trip, times calls until one is different or time is up. Leaves in it the look that must
 * follow. */
int cyc_halt_run_streak(struct cyc_halt *halt, struct cyc_halt_trip *trip, uint64_t deadline_ns,
			struct cyc_error *err);

#endif
