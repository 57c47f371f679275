/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_STOPS_STOPS_H
#define CYC_TARGET_STOPS_STOPS_H

/* The stop loop. Every job that halts the core moves it through here: to one of some addresses, with
 * interrupts held off or not. It answers with stops: where the core is, why, and the cycles since the last
 * one. It alone deals with resets, errata, semihosting, stops that are not ours, and firmware that writes the
 * counter. */

#include "target/stops/overhead.h"
#include "target/stops/traps.h"

enum cyc_stops_purpose {
	CYC_STOPS_SNAPSHOTS, /* only halts on request; between them, halting debug is as it was found */
	CYC_STOPS_TESTING, /* breakpoints too; the counter is read but not judged, and the DWT is the caller's
			    */
	CYC_STOPS_TIMING,
};

struct cyc_stops_setup {
	enum cyc_stops_purpose purpose;
	struct cyc_trap_needs needs;
	/* Either may be NULL. take gets each stop in order; a move can have several. print gets a line that
	 * the firmware wrote through semihosting, not cleaned. */
	int (*take)(void *context, const struct cyc_stop *stop, struct cyc_error *err);
	void (*print)(void *context, const char *line);
	void *context;
};

enum cyc_motion {
	CYC_MOVE_RUN, /* resumes a halted core, and waits a few milliseconds for a stop */
	CYC_MOVE_STEP,
	CYC_MOVE_HALT,
};

/* A bet that the core stops at the move's one trap with this stack pointer. If so, the same batch lets it run
 * on to the next address with interrupts on, and both stops are reported. */
struct cyc_pass {
	bool wanted;
	bool is_sure; /* no other stop can come there, so a probe that cannot wait checks sp only afterwards
		       */
	uint32_t sp;
	uint32_t next;
	/* If pc is not 0, the bet is on that address, whatever the stack pointer and the other traps. The
	 * core then runs on to these traps, with interrupts held off. */
	uint32_t pc;
	struct cyc_trap_set onward;
};

struct cyc_move {
	enum cyc_motion motion;
	struct cyc_trap_set traps;
	/* A masked run that reaches no trap is halted in the same batch, so that no pause of the host can
	 * keep interrupts off. With a pass, the next move halts it. A step is always masked. */
	bool masked;
	/* A trap at the core's present address is meant: pending handlers run, and return to it. Otherwise
	 * the move becomes a step off that address. */
	bool comes_back;
	/* The core stays where it is if an interrupt is pending by now. */
	bool only_if_quiet;
	bool needs_cycles; /* every wrap of SysTick must be counted, even if that takes more stops */
	bool reads_arguments;
	struct cyc_pass pass;
};

/* A stop that the core was moved on from at once. */
struct cyc_passed_stop {
	bool is_held; /* until the next readout has shown that nothing spoilt it */
	struct cyc_stop stop;
	struct cyc_counter_reading reading;
	uint32_t exccnt;
};

struct cyc_stops {
	struct cyc_target *target;
	struct cyc_stops_setup setup;

	/* The caller may set these at any time; 0 for none. */
	uint64_t clock_hz;
	uint32_t word_address;
	uint32_t tick_handler; /* SysTick's: with a trap on it, its wraps are counted without further stops */
	bool has_tick_handler; /* one in instruction RAM may lie at 0 */

	/* The caller may read these, and reset the total. */
	struct cyc_stop stop; /* the last */
	struct cyc_traps traps;
	struct cyc_counter counter;
	struct cyc_overhead overhead;
	uint64_t halted_ns;
	bool found_halted;
	bool counts_sleep; /* the counter is known to run while the core sleeps */
	bool counts_halts;
	bool can_pass; /* false once the registers were slow, or the firmware has written the counter */
	bool firmware_writes_counter;
	bool is_stuck; /* at stray_pc; that is why a move failed */

	/* This folder's own. */
	struct cyc_stop next; /* what is known of the time since the last stop */
	struct cyc_passed_stop passed;
	uint32_t exccnt;
	uint64_t resets;
	bool awaits_catch; /* a reset has been counted, and its vector catch may be yet to come */
	bool lost_setup;   /* and FP_CTRL no longer shows it */
	bool knows_boot;
	uint32_t boot;    /* the reset handler */
	bool expects_any; /* a stop is no surprise, wherever it is */
	bool is_stepping;
	uint32_t stray_pc, stray_count;
	char line[128];
};

/* Claims the core; cyc_target_restore() gives it back. Unless it is for snapshots, the caller has called
 * cyc_comparators_survey(), and for timing cyc_target_count_sleep(). */
int cyc_stops_start(struct cyc_stops *stops, struct cyc_target *target, const struct cyc_stops_setup *setup,
		    struct cyc_error *err);

int cyc_stops_move(struct cyc_stops *stops, const struct cyc_move *wanted, struct cyc_error *err);

/* Halts the core, whatever it is doing. */
int cyc_stops_halt(struct cyc_stops *stops, struct cyc_error *err);

/* Clears all traps and lets the core run, without waiting for a stop. */
int cyc_stops_let_run(struct cyc_stops *stops, struct cyc_error *err);

/* A batch has failed, so nothing is known of the core. */
void cyc_stops_forget(struct cyc_stops *stops);

/* For repeat.c, which moves the core itself: reports stops->passed, and notes the resume that followed it. */
int cyc_stops_report_passed(struct cyc_stops *stops, bool masked, struct cyc_error *err);

#endif
