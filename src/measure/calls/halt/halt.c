/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/halt/halt.h"

#include "base/array.h"
#include "measure/calls/halt/entry.h"
#include "measure/calls/halt/prepare.h"
#include "target/control.h"
#include "target/stops/calibrate.h"
#include "target/stops/repeat.h"

#define QUIET_NS (20 * CYC_NS_PER_MS)
#define QUIET_POLL_NS CYC_NS_PER_MS
/* A reset this soon after a stop may be that stop's doing; and a quick watchdog bites before a stop is seen.
 */
#define WATCHDOG_NS (500 * CYC_NS_PER_MS)
#define MAX_FIRST_RESETS 2
#define MAX_LATER_RESETS 4
#define MAX_UNWANTED_STOPS 4
/* A run of like calls that breaks keeps the core halted while the guards in flight run out, so after a short
 * one the next must be earned with twice as many. */
#define FIRST_PATIENCE 2U
#define MAX_DOUBLINGS 9U
#define WORTHWHILE_CALLS 16
/* Tasks are numbered from 1 in a call, and handlers from here. */
#define FIRST_HANDLER_TASK 0x1000

static void drop(struct cyc_halt *halt, uint32_t id, enum cyc_drop_cause cause)
{
	struct cyc_halt_site *site = &halt->sites.items[id];

	halt->sink.drop(halt->sink.context, id, cause);
	site->drops_in_a_row += cause != CYC_DROP_LINK && cause != CYC_DROP_RESET &&
				cause != CYC_DROP_NOT_RETURNED && cause != CYC_DROP_UNWATCHED;
	site->history.last_drop = cause;
}

static struct cyc_figure_facts facts_of(const struct cyc_halt *halt)
{
	return (struct cyc_figure_facts){ &halt->stops.overhead, halt->job->clock_hz,
					  halt->stops.counts_sleep, halt->counts_secure };
}

static void report_call(struct cyc_halt *halt, const struct cyc_returned_call *returned)
{
	const struct cyc_open_call *call = &returned->call;
	const struct cyc_figure_facts facts = facts_of(halt);
	const struct cyc_call figure = cyc_figure_of(returned, &facts);
	struct cyc_halt_site *site = &halt->sites.items[call->id];
	struct cyc_site_history *history = &site->history;
	const bool needed_interrupt =
		figure.waited || (call->interrupted && call->release == CYC_RELEASE_BLIND);

	site->open--;
	if (!figure.cycles) {
		drop(halt, call->id, CYC_DROP_COUNTER_CHANGED);
	} else if ((halt->drops_waits && needed_interrupt) ||
		   (call->interrupted && !call->release && !figure.waited)) {
		drop(halt, call->id, CYC_DROP_INTERRUPTED);
	} else {
		site->calls++;
		site->drops_in_a_row = halt->resets_in_a_row = 0;
		history->waits += figure.waited;
		history->interrupted += figure.interrupted;
		history->was_late |= call->late || call->late_end;
		history->had_gap |= cyc_figure_has_gap(call, &facts);
		history->was_hurried |= cyc_figure_was_hurried(call);
		history->was_blind |= needed_interrupt && !figure.waited;
		history->was_held_off |= call->held_off || cyc_figure_suspects_wait(call);
		halt->progress_ns = returned->end_ns;
		halt->sink.call(halt->sink.context, call, figure);
	}
}

void cyc_halt_finish(struct cyc_halt *halt)
{
	for (size_t i = 0; i < halt->unreported_count; i++)
		report_call(halt, &halt->unreported[i]);
	halt->unreported_count = 0;
	halt->job->cycles += halt->stops.counter.cycles.total;
	halt->job->halted_ns += halt->stops.halted_ns;
	halt->stops.counter.cycles.total = halt->stops.halted_ns = 0;
}

static bool is_trusted(const struct cyc_trust *trust, uint32_t sp)
{
	for (size_t i = 0; i < CYC_MIN(trust->count, CYC_TRUSTED_STACKS); i++) {
		if (trust->stacks[i] == sp)
			return true;
	}
	return trust->is_whole;
}

static void learn_from_drop(struct cyc_halt_site *site, const struct cyc_open_call *call,
			    enum cyc_drop_cause cause, const struct cyc_stop *stop)
{
	site->trust = (struct cyc_trust){ 0 };
	site->history.missed_ends += cause == CYC_DROP_NOT_RETURNED && call->counts;
	/* A region that begins at a loop head comes round like this too, and then no new pass begins. */
	site->skips_next = cause == CYC_DROP_NOT_RETURNED && site->code.site.kind == CYC_SITE_REGION &&
			   !site->code.site.is_inlined && stop->pc == call->start;
	/* It recurses through a pointer, which its code does not show. */
	site->cannot_pass |= cause == CYC_DROP_FOREIGN_STOP;
	/* It returned to another task. */
	cyc_halt_site_code(site, call->site)->switches_stack |=
		cause == CYC_DROP_UNPAIRED && call->is_handler && !stop->loss;
}

static bool offer_end(struct cyc_halt *halt)
{
	struct cyc_returned_call *returned = &halt->unreported[halt->unreported_count - 1];
	const struct cyc_figure_facts facts = facts_of(halt);

	return halt->sink.end &&
	       halt->sink.end(halt->sink.context, &returned->call, cyc_figure_of(returned, &facts));
}

static void finish_call(void *context, const struct cyc_open_call *call, enum cyc_drop_cause cause)
{
	struct cyc_halt *halt = context;
	const struct cyc_stop *stop = &halt->stops.stop;
	struct cyc_halt_site *site = &halt->sites.items[call->id];

	if (cause != CYC_DROP_CAUSE_COUNT) {
		learn_from_drop(site, call, cause, stop);
		site->open -= call->counts;
		if (call->counts)
			drop(halt, call->id, cause);
		return;
	}
	/* Once a call has been followed out, the next stop with the same stack pointer is a true start. */
	if (!is_trusted(&site->trust, call->start_sp))
		site->trust.stacks[site->trust.count++ % CYC_TRUSTED_STACKS] = call->start_sp;
	site->suspected_waits = cyc_figure_suspects_wait(call) ? site->suspected_waits + 1 : 0;
	if (site->suspected_waits > 1)
		cyc_places_add(&cyc_halt_site_code(site, call->site)->spins, call->pause_pc);
	/* A region from one context to another. */
	if (call->state == CYC_CALL_PAUSED)
		cyc_places_add(&cyc_halt_site_code(site, call->site)->yields, call->start);
	if (cyc_waits_was_freed_in_vain(&halt->waits, call)) {
		site->open--;
		site->history.passed_over++;
		return;
	}
	site->history.passed_over += !call->counts;
	if (call->counts)
		halt->unreported[halt->unreported_count++] =
			(struct cyc_returned_call){ *call, stop->at_ns, stop->icsr & ICSR_PENDSVSET };
	if (stop->passed || (call->counts && offer_end(halt)) ||
	    halt->unreported_count == CYC_HALT_UNREPORTED)
		cyc_halt_finish(halt);
}

static uint32_t task_at(struct cyc_halt *halt, const struct cyc_stop *stop)
{
	if (!halt->tasks)
		return 0;
	/* Batches are in flight, and it is on the same stack as the call before. */
	if (stop->passed)
		return halt->last_task;
	halt->last_task =
		cyc_stop_exception(stop)
			? FIRST_HANDLER_TASK
			: cyc_tasks_identify(halt->tasks, cyc_tasks_value(halt->tasks, stop->word)) + 1;
	return halt->last_task;
}

static enum cyc_release first_release(const struct cyc_halt *halt, const struct cyc_halt_site *site,
				      const struct cyc_open_call *call)
{
	/* With interrupts on, a handler that is chained to this one would be counted with it. */
	if (call->is_handler)
		return CYC_RELEASE_NONE;
	if (site->elapsed)
		return CYC_RELEASE_ELAPSED;
	if (site->awaits_device)
		return CYC_RELEASE_WAIT;
	return call->site->may_request && !cyc_traps_have(&halt->stops.traps, CYC_ROLE_SYSTEM)
		       ? CYC_RELEASE_BLIND
		       : CYC_RELEASE_NONE;
}

static int open_call(struct cyc_halt *halt, uint32_t id, size_t copy, uint32_t start,
		     const struct cyc_stop *stop, struct cyc_error *err)
{
	struct cyc_halt_site *site = &halt->sites.items[id];
	struct cyc_open_call call = {
		.site = cyc_halt_site_copy(site, copy),
		.id = id,
		.late = cyc_stop_is_late_for(stop, start),
		.on_process_stack = stop->special & SPECIAL_SPSEL,
		.start = start,
		.start_sp = stop->sp,
		.exception = cyc_stop_exception(stop),
		.task = task_at(halt, stop),
		.at_ns = stop->at_ns,
		.awaits_device = site->polls_device,
	};
	bool is_known = false;

	if (cyc_tracker_is_inside(&halt->tracker, &call))
		return 0;

	int status = cyc_entry_find_end(halt->job->target, halt->job->image, stop, &call, &is_known, err);

	if (!status && halt->sink.start)
		status = halt->sink.start(halt->sink.context, &call, err);
	if (status)
		return status;
	if (site->history.starts++ == site->calls)
		halt->progress_ns = stop->at_ns;
	call.counts =
		!site->skips_next && (!call.site->entry_is_loop || is_trusted(&site->trust, call.start_sp));
	call.release = first_release(halt, site, &call);
	site->skips_next = false;
	site->first_copy = copy + 1;
	site->turn_ns = stop->at_ns;
	site->is_handler |= call.is_handler;
	if (is_known && cyc_plan_admits(&halt->plan, &call)) {
		cyc_tracker_open(&halt->tracker, &call);
		site->open += call.counts;
		return 0;
	}
	if (is_known && !halt->tracker.count)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"no breakpoint or watchpoint is free for the end of %s; remove those of your "
				"debugger",
				site->code.site.name);
	site->trust = (struct cyc_trust){ 0 };
	drop(halt, id, is_known ? CYC_DROP_UNWATCHED : call.late ? CYC_DROP_TOO_SHORT : CYC_DROP_UNPAIRED);
	return 0;
}

static const uint32_t *find_start(const struct cyc_copies *starts, const struct cyc_stop *stop)
{
	for (const uint32_t *start = starts->addresses; start < starts->addresses + starts->count; start++) {
		if (stop->pc == *start || cyc_stop_is_late_for(stop, *start))
			return start;
	}
	return NULL;
}

/* The end of one region can be the start of the next. */
static int open_calls(struct cyc_halt *halt, const struct cyc_stop *stop, struct cyc_error *err)
{
	const size_t open_before = halt->tracker.count;
	bool is_unwanted = false;
	int status = 0;

	for (uint32_t id = 0; id < halt->sites.count && !status; id++) {
		struct cyc_halt_site *site = &halt->sites.items[id];

		for (size_t copy = 0; copy <= site->more_count && !status; copy++) {
			const uint32_t *start =
				find_start(&cyc_halt_site_copy(site, copy)->site.starts, stop);

			if (!start || !cyc_halt_site_wants_call(site))
				continue;
			if (site->exception && site->exception != cyc_stop_exception(stop))
				is_unwanted = true;
			else
				status = open_call(halt, id, copy, *start, stop, err);
		}
	}
	halt->unwanted_stops = halt->tracker.count > open_before ? 0 : halt->unwanted_stops + is_unwanted;
	return status;
}

static int take_reset(struct cyc_halt *halt, const struct cyc_stop *stop, bool had_call,
		      struct cyc_error *err)
{
	uint64_t calls = 0;

	for (size_t i = 0; i < halt->sites.count; i++) {
		halt->sites.items[i].trust = (struct cyc_trust){ .is_whole = stop->at_reset_vector };
		calls += halt->sites.items[i].calls;
	}
	if (halt->job->target->resets != halt->resets) {
		const bool follows_stop = had_call || stop->at_ns - halt->stop_ns < WATCHDOG_NS;

		halt->resets_in_a_row = follows_stop && !halt->awaits_reset ? halt->resets_in_a_row + 1 : 0;
	}
	halt->resets = halt->job->target->resets;
	halt->awaits_reset = false;
	halt->stop_ns = stop->at_ns;
	if (halt->resets_in_a_row < (calls ? MAX_LATER_RESETS : MAX_FIRST_RESETS))
		return 0;
	return cyc_fail(err, CYC_UNSUPPORTED,
			"the target reset %u times without one whole call in between; the likely cause is a "
			"watchdog%s that "
			"runs on while the core is halted, so try --no-halt",
			halt->resets_in_a_row, halt->watchdogs_frozen ? " outside the chip" : "");
}

static int take_stop(void *context, const struct cyc_stop *stop, struct cyc_error *err)
{
	struct cyc_halt *halt = context;
	const bool had_call = halt->tracker.count;
	/* The same stop can be seen twice. */
	const bool is_new =
		stop->halted && (stop->span.resumes || stop->span.cycles || !halt->tracker.last.halted ||
				 stop->pc != halt->tracker.last.pc || stop->loss);
	int status = 0;

	cyc_tracker_take(&halt->tracker, stop);
	if (stop->loss == CYC_LOSS_RESET) {
		halt->tracker.last.halted = false;
		return take_reset(halt, stop, had_call, err);
	}
	halt->waits.may_free = !halt->observer.take && !halt->drops_waits;
	if (is_new && !halt->awaits_reset)
		status = open_calls(halt, stop, err);
	if (!status && is_new && !stop->passed)
		status = cyc_waits_learn_poll(&halt->waits, stop->pc, err);
	if (is_new || !stop->halted)
		cyc_waits_take(&halt->waits, stop);
	if (!status && is_new && !stop->passed)
		status = cyc_waits_learn_answers(&halt->waits, err);
	if (stop->halted && (had_call || halt->tracker.count))
		halt->stop_ns = stop->at_ns;
	return status || !halt->observer.take ? status
					      : halt->observer.take(halt->observer.context, stop, err);
}

static void print_line(void *context, const char *line)
{
	cyc_job_notice(((struct cyc_halt *)context)->job, CYC_NOTICE_STATUS, "semihosting: %s", line);
}

int cyc_halt_start(struct cyc_halt *halt, struct cyc_error *err)
{
	struct cyc_job *job = halt->job;
	struct cyc_stops_setup setup = {
		.purpose = CYC_STOPS_TIMING, .take = take_stop, .print = print_line, .context = halt
	};
	struct cyc_halt_findings findings;

	halt->awaits_reset = job->request.reset || job->request.wait_reset;
	halt->tracker = (struct cyc_tracker){ .finish = finish_call, .context = halt };
	halt->plan =
		(struct cyc_plan){ .sites = &halt->sites, .tracker = &halt->tracker, .stops = &halt->stops };
	halt->waits = (struct cyc_waits){ .plan = &halt->plan, .image = job->image };

	int status = cyc_halt_examine(job, &halt->sites, &findings, err);

	setup.needs = findings.needs;
	if (!status)
		status = cyc_job_freeze(job, &halt->watchdogs_frozen, err);
	if (!status)
		status = cyc_stops_start(&halt->stops, job->target, &setup, err);
	if (!status)
		status = cyc_halt_fit(job, &halt->sites, &findings, &halt->stops, err);
	if (status)
		return status;
	halt->plan.sleeps = findings.sleeps;
	halt->counts_secure = findings.counts_secure;
	halt->stops.clock_hz = job->clock_hz;
	halt->stops.tick_handler = findings.tick_handler;
	halt->stops.has_tick_handler = findings.has_tick_handler;
	halt->stops.word_address = halt->tasks ? halt->tasks->address : 0;
	if (halt->tasks)
		cyc_job_emit(job, (struct cyc_event){ .kind = CYC_EVENT_TASK,
						      .task = { FIRST_HANDLER_TASK, "[handlers]", true } });
	halt->resets = job->target->resets;
	halt->progress_ns = halt->stop_ns = halt->plan.turn_ns = cyc_clock_now();
	return job->request.reset ? cyc_control_reset(job->target, err) : 0;
}

/* A site whose call is under way or waits for its figure, and whose stops have not been calibrated; or NULL.
 */
static struct cyc_halt_site *find_uncalibrated(struct cyc_halt *halt)
{
	for (size_t i = 0; i < halt->tracker.count + halt->unreported_count; i++) {
		const struct cyc_open_call *call = i < halt->tracker.count
							   ? &halt->tracker.calls[i]
							   : &halt->unreported[i - halt->tracker.count].call;

		if (!halt->sites.items[call->id].calibrated)
			return &halt->sites.items[call->id];
	}
	return NULL;
}

/* The steps that complete the calibration are a part of a held call, or follow the first call that has
 * returned. */
static bool wants_step(struct cyc_halt *halt)
{
	const struct cyc_stop *stop = &halt->stops.stop;

	if (!stop->halted || !cyc_overhead_wants_step(&halt->stops.overhead))
		return false;
	return cyc_tracker_top(&halt->tracker, CYC_CALL_HELD) ||
	       (halt->unreported_count && !halt->tracker.count && !stop->wrote_system && !stop->preempted &&
		!(stop->icsr & ICSR_PENDSVSET) && !cyc_places_hold(&halt->plan.sleeps, stop->pc));
}

static int repeat_call(struct cyc_halt *halt, const struct cyc_open_call *call, uint64_t deadline_ns,
		       struct cyc_error *err)
{
	struct cyc_halt_site *site = &halt->sites.items[call->id];
	const uint32_t id = call->id;
	/* The core must stay at the end of the last. */
	struct cyc_repeat repeat = { .end = call->end,
				     .has_one_caller = site->code.only_return == call->end,
				     .calls = site->wanted - site->calls - 1,
				     .deadline_ns = deadline_ns };
	const bool had_one_caller = repeat.has_one_caller;
	const int status = cyc_stops_repeat(&halt->stops, &repeat, err);

	for (uint64_t i = 0; i < repeat.calls_lost; i++)
		drop(halt, id, CYC_DROP_LINK);
	if (had_one_caller && !repeat.has_one_caller)
		site->code.only_return = 0;
	if (repeat.broken)
		halt->like =
			(struct cyc_like_calls){ .short_runs = repeat.calls_started < WORTHWHILE_CALLS
								       ? CYC_MIN(halt->like.short_runs + 1,
										 MAX_DOUBLINGS)
								       : 0 };
	return status;
}

static bool can_repeat(const struct cyc_halt *halt, const struct cyc_move *move)
{
	const struct cyc_call_site *site = halt->tracker.calls[0].site;

	return move->pass.wanted && move->masked && move->reads_arguments &&
	       halt->like.count >= FIRST_PATIENCE << halt->like.short_runs && !site->entry_is_loop &&
	       !cyc_stop_is_critical(&halt->stops.stop) && cyc_stops_can_repeat(&halt->stops) &&
	       (move->pass.is_sure || halt->job->target->link->info.waits_on_probe);
}

static int make_move(struct cyc_halt *halt, uint64_t deadline_ns, struct cyc_error *err)
{
	const bool steps = wants_step(halt);

	if (!steps && !(halt->unreported_count && cyc_tracker_top(&halt->tracker, CYC_CALL_HELD) &&
			find_uncalibrated(halt)))
		cyc_halt_finish(halt);
	if (!cyc_halt_is_busy(halt))
		return 0;

	struct cyc_move move = cyc_plan_move(&halt->plan, !halt->awaits_reset);
	const struct cyc_open_call before = halt->tracker.calls[0];

	move.pass.wanted &= !cyc_overhead_wants_step(&halt->stops.overhead) && !halt->observer.plan;
	if (halt->observer.plan)
		halt->observer.plan(halt->observer.context, &move);
	if (steps) {
		move.motion = CYC_MOVE_STEP;
		move.traps.watches_system = true;
	} else if (can_repeat(halt, &move)) {
		return repeat_call(halt, &before, deadline_ns, err);
	}

	const int status = cyc_stops_move(&halt->stops, &move, err);
	const struct cyc_open_call *after = halt->tracker.calls;
	const bool is_like = move.pass.wanted && halt->tracker.count == 1 && !after->elapsed.resumes &&
			     after->end == before.end && after->end_sp == before.end_sp;

	halt->like.count = is_like ? halt->like.count + 1 : 0;
	return status;
}

static int explain_failure(const struct cyc_halt *halt, int status, struct cyc_error *err)
{
	const uint32_t pc = halt->stops.stray_pc;
	const struct cyc_function *function =
		halt->job->image ? cyc_image_function_at(halt->job->image, pc) : NULL;

	if (!halt->stops.is_stuck)
		return status;
	return cyc_fail(err, CYC_UNSUPPORTED,
			"the core keeps stopping at 0x%08x%s%s, on a BKPT instruction, such as an "
			"assertion's, or on a "
			"debugger's breakpoint; remove it first",
			pc, function ? " in " : "", function ? function->name : "");
}

int cyc_halt_advance(struct cyc_halt *halt, uint64_t deadline_ns, struct cyc_error *err)
{
	struct cyc_stops *stops = &halt->stops;
	struct cyc_halt_site *site =
		stops->stop.halted && cyc_trap_is_breakable(stops->target, stops->stop.pc)
			? find_uncalibrated(halt)
			: NULL;
	const uint64_t halted_before_ns = stops->halted_ns + halt->job->halted_ns;
	int status = 0;

	if (site) {
		status = cyc_stops_calibrate(
			stops, stops->overhead.resumes ? CYC_SHORT_CALIBRATION : CYC_LONG_CALIBRATION, err);
		if (!status && stops->stop.halted)
			status = cyc_waits_learn_piled_up(&halt->waits, err);
		site->calibrated = !status && stops->stop.halted;
	} else if (halt->unwanted_stops >= MAX_UNWANTED_STOPS && !halt->tracker.count) {
		/* An interrupt that is pending again after each stop would let nothing else run. */
		halt->unwanted_stops = 0;
		status = cyc_stops_let_run(stops, err);
		cyc_clock_sleep_until(cyc_clock_now() + QUIET_POLL_NS);
	} else {
		status = make_move(halt, deadline_ns, err);
	}
	if (status)
		return explain_failure(halt, status, err);
	if (halt->job->target->state.locked_up)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"the core is locked up, after a fault inside a fault handler; reset it, or "
				"use --reset");
	/* Most of the time that a long call spends in our halts does not count towards a time-out. */
	if (cyc_tracker_top(&halt->tracker, CYC_CALL_HELD))
		halt->progress_ns =
			CYC_MIN(halt->progress_ns +
					(stops->halted_ns + halt->job->halted_ns - halted_before_ns) * 3 / 4,
				cyc_clock_now());
	if (!stops->stop.halted && cyc_clock_now() - CYC_MAX(halt->stop_ns, halt->progress_ns) > QUIET_NS)
		cyc_clock_sleep_until(cyc_clock_now() + QUIET_POLL_NS);
	return 0;
}

bool cyc_halt_is_busy(const struct cyc_halt *halt)
{
	for (size_t i = 0; i < halt->sites.count; i++) {
		if (cyc_halt_site_wants_call(&halt->sites.items[i]) || halt->sites.items[i].open)
			return true;
	}
	return false;
}

void cyc_halt_interrupt(struct cyc_halt *halt)
{
	cyc_stops_forget(&halt->stops);
	cyc_tracker_drop_all(&halt->tracker, CYC_DROP_LINK);
	halt->tracker.last.halted = false;
	for (size_t i = 0; i < halt->sites.count; i++)
		halt->sites.items[i].trust = (struct cyc_trust){ 0 };
}
