/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_TRACKER_H
#define CYC_MEASURE_CALLS_TRACKER_H

/* The calls that are open, in any task or handler: stops go in, and finished calls come out. It touches no
 * target.
 *
 * A call's own time is what passes while the core runs it with interrupts held off. To let interrupts in, the
 * call is paused: the core gets a trap where it stands and runs with interrupts on, and whatever runs until
 * it is back there is not the call's. Calls that are nested in one task are held and paused together. A call
 * that needs an interrupt is set free, and all time counts until it ends. */

#include "image/data/parameters.h"
#include "measure/calls/sites.h"
#include "result/event.h"
#include "target/stops/stop.h"

#define CYC_MAX_OPEN_CALLS 32

enum cyc_call_state {
	CYC_CALL_HELD,
	CYC_CALL_PAUSED,
	CYC_CALL_FREE,
};

/* Why a call was set free. */
enum cyc_release {
	CYC_RELEASE_NONE,
	CYC_RELEASE_ELAPSED, /* elapsed time was asked for */
	CYC_RELEASE_SWITCH,  /* PendSV is pending */
	CYC_RELEASE_REQUEST, /* it may have requested an interrupt that cannot be taken yet */
	CYC_RELEASE_WAIT,    /* it sleeps, spins, or its task is switched out */
	CYC_RELEASE_BLIND,   /* no comparator is left to hold it safely */
};

/* What was read at a call's start, if the job asks for that. */
struct cyc_entry_values {
	bool has_parameter[CYC_MAX_PARAMETERS];
	uint64_t parameters[CYC_MAX_PARAMETERS];
	struct cyc_recorded_value recorded[CYC_MAX_RECORDED];
	size_t recorded_count;
};

struct cyc_open_call {
	/* From the stop at its start. */
	const struct cyc_call_site *site;
	uint32_t id; /* of the site, for the caller */
	bool counts; /* false if it is followed only to get out of it */
	bool is_handler;
	bool late; /* a watchpoint stopped it after its start */
	bool on_process_stack;
	uint32_t start, start_sp, exception, task;
	enum cyc_pairing pairing;
	uint32_t end;       /* of a function: its return address */
	uint32_t end_sp;    /* of a region: the stack pointer outside its function's frame */
	uint32_t return_sp; /* of an inlined copy that can leave its caller: at end, that caller's return
			       address */
	uint64_t at_ns;
	struct cyc_entry_values values;

	/* So far. */
	enum cyc_call_state state;
	enum cyc_release release;
	uint32_t pause_pc, pause_sp;
	uint32_t spin_head; /* of the last spin loop that it came to */
	bool at_exit;
	bool single_steps; /* to its end, since no breakpoints cover its exits */
	bool late_end;
	bool interrupted;
	bool slept;
	bool began_with_step;
	bool awaits_device; /* which goes on in a stop */
	struct cyc_span own, elapsed;
	uint64_t held_off; /* cycles for which it waited with interrupts held off, which it would not have */
	uint64_t doubtful_own; /* own.cycles at a pause in a loop that might be waiting; else 0 */
	bool has_arguments;
	uint32_t arguments[CYC_STOP_ARGUMENTS];

	/* From the stop at its end, if it may be the slowest; see cyc_call_details. */
	uint32_t backtrace[CYC_MAX_BACKTRACE];
	size_t depth;
};

/* cause is CYC_DROP_CAUSE_COUNT for a call that has returned at this stop. The call is no longer open. */
typedef void cyc_tracker_finish(void *context, const struct cyc_open_call *call, enum cyc_drop_cause cause);

/* Set the first two, and zero the rest. */
struct cyc_tracker {
	cyc_tracker_finish *finish;
	void *context;
	struct cyc_open_call calls[CYC_MAX_OPEN_CALLS]; /* in order of start */
	size_t count;
	struct cyc_stop last; /* at which the core was halted */
};

/* Adds the stop's time to the open calls, and finishes those that it ends. */
void cyc_tracker_take(struct cyc_tracker *tracker, const struct cyc_stop *stop);

/* Whether a stop at a site's start lies inside an open call of it: by a loop, or by recursion. */
bool cyc_tracker_is_inside(const struct cyc_tracker *tracker, const struct cyc_open_call *candidate);

/* At the last stop. There must be room. */
struct cyc_open_call *cyc_tracker_open(struct cyc_tracker *tracker, const struct cyc_open_call *call);

/* The innermost call in that state, or NULL. */
struct cyc_open_call *cyc_tracker_top(struct cyc_tracker *tracker, enum cyc_call_state state);

/* These two are for the held calls, at the last stop. A request frees only those that it could preempt. */
void cyc_tracker_pause(struct cyc_tracker *tracker);
void cyc_tracker_release(struct cyc_tracker *tracker, enum cyc_release release, uint64_t held_off);

/* For a free call whose own code is at the last stop. False unless its wait is over. Its figure stays elapsed
 * time. */
bool cyc_tracker_hold_again(const struct cyc_tracker *tracker, struct cyc_open_call *call);

void cyc_tracker_drop_all(struct cyc_tracker *tracker, enum cyc_drop_cause cause);

enum cyc_drop_cause cyc_drop_cause_of(enum cyc_stop_loss loss);

#endif
