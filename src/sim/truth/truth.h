/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_TRUTH_TRUTH_H
#define CYC_SIM_TRUTH_TRUTH_H

#include "base/map.h"
#include "sim/config.h"
#include "sim/core/nvic.h"
#include "sim/core/thumb.h"
#include "sim/image.h"

#include <jansson.h>

#define SIM_MAX_RECORDS 250000U
#define SIM_MAX_OPEN_CALLS 256U
#define SIM_MAX_TASKS 256U

/* The debugger's counts come first. */
enum sim_count {
	SIM_HALTS,
	SIM_ROUND_TRIPS,
	SIM_PACKETS,
	SIM_TRANSFERS,
	SIM_MEMORY_WRITES,
	SIM_CYCCNT_WRITES,
	SIM_COUNTER_DISABLES,
	SIM_DEBUGGER_RESETS,
	SIM_PCSR_READS,
	SIM_WAITS,
	SIM_BUS_ERRORS,
	SIM_GARBLED,
	SIM_OVERSIZED,
	SIM_VIOLATIONS,
	SIM_RESETS,
	SIM_FAULTS,
	SIM_EXCEPTIONS_TAKEN,
	SIM_CALLS_ENTERED,
	SIM_CALLS_RETURNED,
	SIM_RECORDS_OMITTED,
	SIM_TRACE_PACKETS,
	SIM_TRACE_DROPS,
	SIM_COUNTS,
};

/* Their names in the truth file, where the two counts of resets share one. */
extern const char *const sim_count_names[SIM_COUNTS];

enum sim_call_state {
	SIM_CALL_WAITING, /* halted at the entry; the first instruction has not run */
	SIM_CALL_RUNNING,
	SIM_CALL_ARRIVED, /* back in the caller, whose next instruction has not run */
	SIM_CALL_DONE,
	SIM_CALL_LOST,
};

/* A reading of the true clocks. */
struct sim_moment {
	uint64_t cycles, sleep_cycles, exceptions, halts;
};

/* A call, or a pass through a region. */
struct sim_call {
	const char *name;
	enum sim_call_state state;
	bool is_region;
	unsigned handler_depth; /* not 0 if an exception return ends it */
	uint32_t entry, entry_sp, exit, exit_sp;
	uint32_t entry_halts, return_halts;
	struct sim_moment start, end;
	uint64_t lead_in, lead_out, last_instruction;
	uint32_t frame;            /* where an interrupt has stacked it, or 0 */
	uint64_t away, away_since; /* the cycles of interrupts and other tasks */
};

/* An instruction that a call has run; a size of 0 marks the end of the call. */
struct sim_step {
	uint32_t pc, size, sp, function;
	uint64_t start; /* in the call's own time */
	bool is_call;
};

/* A function or a region that an option names. */
struct sim_watch {
	const char *name;
	uint32_t from, to;
	bool is_region, needs_halt;
};

struct sim_activation {
	unsigned number;
	bool chained, finished;
	uint64_t latency, start, cycles;
	uint64_t nested, code_cycles;
};

#define SIM_MAX_STRETCHES 8U
#define SIM_NO_THRESHOLD 256

struct sim_stretch {
	uint32_t address;
	int threshold_before;
	uint64_t start;
};

struct sim_masks {
	struct sim_stretch open[SIM_MAX_STRETCHES];
	size_t depth;
	int threshold;
	struct cyc_map counts; /* by the address that began a stretch, above its cycles */
};

struct sim_task {
	uint32_t value;
	uint64_t cycles, sleep_cycles;
};

/* What can be cut to the time between the first and the last PCSR read, besides functions. */
struct sim_totals {
	uint64_t cycles, sleep_cycles, handler_cycles;
	size_t task_count;
	struct sim_task tasks[SIM_MAX_TASKS];
};

struct sim_truth {
	uint64_t counts[SIM_COUNTS];
	uint64_t charged; /* awake cycles that functions have been charged with */
	struct sim_totals totals, first_sample, last_sample;
	const struct sim_function *secure;

	uint64_t task_address; /* SIM_NEVER without --task-var */
	struct sim_task *task;

	struct sim_watch watches[2 * SIM_MAX_NAMES];
	size_t watch_count;
	CYC_ARRAY(struct sim_call) calls;
	size_t open[SIM_MAX_OPEN_CALLS], open_count; /* indexes into calls, oldest first */
	CYC_ARRAY(struct sim_step) steps;

	CYC_ARRAY(struct sim_activation) activations;
	size_t nest[SIM_EXCEPTIONS]; /* by depth: an index into activations, or SIZE_MAX */
	bool between_handlers;       /* the cycles are those of an exception return */

	struct sim_masks masks;
};

/* truth.c: where the cycles go. */

/* Finds the symbols that the options name. After a failure, the others are still in force. */
int sim_truth_bind(struct sim_board *board, struct cyc_error *err);
void sim_truth_release(struct sim_truth *truth);

/* Charges the cycles so far to the present function, and the coming ones to another. */
void sim_truth_switch(struct sim_board *board, struct sim_function *function);

/* Charges the cycles so far to the present task or handler. */
void sim_truth_settle(struct sim_board *board);
void sim_truth_sample(struct sim_board *board);

/* A handler is at its first instruction; it has run its last. */
void sim_truth_enter(struct sim_board *board, unsigned number, bool chained);
void sim_truth_exit(struct sim_board *board);

/* calls.c: following calls. The core is at its PC; halts there; begins that instruction. */
void sim_calls_arrive(struct sim_board *board);
void sim_calls_halt(struct sim_board *board);
void sim_calls_execute(struct sim_board *board);

/* Records the instruction if it is in a call of the first recorded function. False if none is running. */
bool sim_calls_log(struct sim_board *board, const struct sim_instruction *instruction);

/* An interrupt has stacked the running code in this frame; and that frame has been unstacked. */
void sim_calls_preempt(struct sim_board *board, uint32_t frame);
void sim_calls_resume(struct sim_board *board, uint32_t frame);

/* The handler at a depth has returned, or gone on to the next one. */
void sim_calls_end_handler(struct sim_board *board, unsigned depth, bool chained);
void sim_calls_abandon(struct sim_board *board);

/* Whether the core has come to a function's entry by a branch from inside it. */
bool sim_calls_looping(const struct sim_board *board);

/* masks.c: PRIMASK, FAULTMASK or BASEPRI may have changed. */
void sim_masks_update(struct sim_board *board);
json_t *sim_masks_report(const struct sim_board *board);

/* report.c: one entry of the truth file's "boards". NULL when memory runs out. */
json_t *sim_truth_report(struct sim_board *board);

#endif
