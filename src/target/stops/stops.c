/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/stops/stops.h"

#include "base/array.h"
#include "base/clock.h"
#include "target/comparators.h"
#include "target/semihosting.h"
#include "target/stops/leash.h"
#include "target/stops/round_trip.h"
#include "target/stops/serve.h"

#define MAX_STRAY_STOPS 3
#define MAX_STRAY_STOPS_IN_HANDLER 50
#define HALT_ATTEMPTS 50
#define FIRST_MASKABLE_EXCEPTION 14

/* The work at either edge of a halt: on the wire, or through a link that makes each access alone. */
#define EDGE_SWD_CLOCKS 2000
#define EDGE_ROUND_TRIPS 16

static bool is_timing(const struct cyc_stops *stops)
{
	return stops->setup.purpose == CYC_STOPS_TIMING;
}

static int examine_counter(struct cyc_stops *stops, struct cyc_error *err)
{
	if (stops->counter.kind != CYC_COUNTER_SYSTICK)
		return 0;
	return cyc_systick_examine(stops->target, &stops->counter.systick,
				   cyc_traps_have(&stops->traps, CYC_ROLE_COUNTER), err);
}

/* In this order, since it is undone in reverse: no comparator may outlive halting debug. */
static int arm(struct cyc_stops *stops, struct cyc_error *err)
{
	struct cyc_target *target = stops->target;
	int status = cyc_breakpoints_free(target) ? cyc_breakpoints_enable(target, err) : 0;

	/* FP_CTRL shows a standby from here on; one may have come since attaching. */
	if (!status && is_timing(stops))
		status = cyc_target_enable_counter(target, err);
	if (!status && is_timing(stops)) {
		cyc_traps_take_watchpoints(&stops->traps, stops->counter.kind, stops->setup.needs);
		status = examine_counter(stops, err);
	}
	if (!status && is_timing(stops) && target->core.has_exception_counter)
		status = cyc_target_change(target, DWT_CTRL, DWT_CTRL_EXCEVTENA, DWT_CTRL_EXCEVTENA, err);
	/* A wait swallows DHCSR's reset flag, so resets are caught at their vector. */
	if (!status)
		status = cyc_target_change(target, DEMCR, DEMCR_VC_CORERESET, DEMCR_VC_CORERESET, err);
	return status ? status : cyc_target_write(target, DFSR, DFSR_VCATCH, err);
}

int cyc_stops_start(struct cyc_stops *stops, struct cyc_target *target, const struct cyc_stops_setup *setup,
		    struct cyc_error *err)
{
	int status = 0;

	*stops = (struct cyc_stops){
		.target = target, .setup = *setup, .traps = { .target = target }, .can_pass = true
	};
	if (is_timing(stops)) {
		status = cyc_counter_choose(target, &stops->counter.kind, err);
		stops->counts_sleep = target->core.chip && target->core.chip->sleep_clock.address;
	} else if (target->core.counter == CYC_COUNTER_READY) {
		stops->counter.kind = CYC_COUNTER_CYCCNT;
	}
	if (!status)
		status = cyc_control_claim(target, err);
	stops->found_halted = stops->expects_any = target->state.halted;
	if (!status && stops->found_halted)
		status = cyc_semihosting_excuse_halt(target, &stops->found_halted, err);
	stops->resets = target->resets;
	if (status)
		return status;
	if (setup->purpose != CYC_STOPS_SNAPSHOTS)
		return arm(stops, err);
	return stops->found_halted ? 0 : cyc_stops_let_run(stops, err);
}

/* The host cannot see when the core stops and starts, so this is an estimate. Between two stops, time that
 * the counter does not account for counts as halted. */
static void count_halted_time(struct cyc_stops *stops, const struct cyc_stop *stop, struct cyc_moment moment)
{
	const struct cyc_target *target = stops->target;
	const struct cyc_stop *before = &stops->stop;
	/* When calls repeat, a batch is on its way before the last stop is known. */
	const uint64_t sent_ns = CYC_MIN(CYC_MAX(moment.after_ns, before->at_ns), moment.before_ns);
	const uint64_t round_trip_ns = moment.before_ns - sent_ns;
	const uint64_t since_stop_ns = before->halted ? sent_ns - CYC_MIN(before->at_ns, sent_ns) : 0;
	const uint64_t ran_ns =
		stops->clock_hz ? (uint64_t)((double)stop->span.cycles * 1e9 / (double)stops->clock_hz) : 0;
	/* From sending a batch until the core runs; likewise from its stop until the answer. */
	const uint64_t edge_ns = target->round_trip_ns / 2 +
				 (target->link->info.is_indirect
					  ? EDGE_ROUND_TRIPS * target->round_trip_ns
					  : EDGE_SWD_CLOCKS * CYC_NS_PER_S / target->link->info.speed_hz);

	if (before->halted && stop->halted)
		stops->halted_ns +=
			since_stop_ns + round_trip_ns - CYC_MIN(ran_ns, since_stop_ns + round_trip_ns);
	else if (before->halted || stop->halted)
		stops->halted_ns += since_stop_ns + CYC_MIN(round_trip_ns, edge_ns);
}

/* Completes a stop with what happened since the last one. reading is NULL if the counter could not be read.
 */
static void add_history(struct cyc_stops *stops, struct cyc_stop *stop,
			const struct cyc_counter_reading *reading, uint32_t exccnt)
{
	const struct cyc_stop *next = &stops->next;
	const bool was_tick_pending = stops->counter.was_tick_pending;
	const enum cyc_cycles_verdict verdict =
		reading ? cyc_counter_advance(&stops->counter, reading, stops->clock_hz, &stop->span)
			: CYC_CYCLES_GOOD;

	stop->span.resumes = next->span.resumes;
	stop->masked = next->masked;
	stop->has_arguments = next->has_arguments;
	for (size_t i = 0; i < CYC_STOP_ARGUMENTS; i++)
		stop->arguments[i] = next->arguments[i];
	if (!stop->loss)
		stop->loss = verdict == CYC_CYCLES_JUMPED    ? CYC_LOSS_COUNTER
			     : verdict == CYC_CYCLES_STALLED ? CYC_LOSS_STALL
							     : next->loss;
	if (reading) {
		stop->took_exception =
			(exccnt ^ stops->exccnt) & DWT_EXCCNT_MASK ||
			(!stop->masked &&
			 (reading->tick_taken || (was_tick_pending && !stops->counter.was_tick_pending)));
		stops->exccnt = exccnt;
	}
	stops->next = (struct cyc_stop){ .masked = next->masked };
}

static int report(struct cyc_stops *stops, struct cyc_stop *stop, struct cyc_moment moment,
		  struct cyc_error *err)
{
	stop->at_ns = moment.before_ns;
	count_halted_time(stops, stop, moment);
	stops->stop = *stop;
	return stops->setup.take ? stops->setup.take(stops->setup.context, &stops->stop, err) : 0;
}

int cyc_stops_report_passed(struct cyc_stops *stops, bool masked, struct cyc_error *err)
{
	struct cyc_passed_stop *passed = &stops->passed;

	passed->is_held = false;
	add_history(stops, &passed->stop, &passed->reading, passed->exccnt);
	stops->next = (struct cyc_stop){ .masked = masked, .span = { .resumes = 1 } };
	return report(stops, &passed->stop, passed->reading.moment, err);
}

static bool was_reset(const struct cyc_stops *stops, const struct cyc_readout *readout)
{
	const struct cyc_target *target = stops->target;

	if (target->resets != stops->resets || stops->setup.purpose == CYC_STOPS_SNAPSHOTS)
		return target->resets != stops->resets;
	return stops->lost_setup || *readout->dfsr & DFSR_VCATCH || !target->state.debug_enabled ||
	       (cyc_breakpoints_free(target) && !(*readout->fp_ctrl & FP_CTRL_ENABLE));
}

void cyc_stops_forget(struct cyc_stops *stops)
{
	struct cyc_stop ignored = { 0 };

	for (enum cyc_trap_role role = 0; role <= CYC_ROLE_SYSTEM; role++)
		cyc_traps_take_match(&stops->traps, role, &ignored);
	cyc_counter_restart(&stops->counter);
	stops->next = (struct cyc_stop){ .masked = stops->target->state.masked };
	stops->passed.is_held = stops->stop.halted = stops->is_stepping = false;
	stops->expects_any = true;
}

static int take_reset(struct cyc_stops *stops, const struct cyc_round_trip *round_trip, bool halted,
		      struct cyc_error *err)
{
	struct cyc_target *target = stops->target;
	const bool caught = *round_trip->readout.dfsr & DFSR_VCATCH;
	int status = 0;

	/* Its flag, its catch and a lost set-up can each show first, or alone. */
	if (target->resets == stops->resets && !(caught && stops->awaits_catch))
		cyc_control_count_reset(target);
	stops->awaits_catch = !caught;
	stops->lost_setup = stops->counter.systick.is_firmwares = false;
	cyc_stops_forget(stops);
	if (stops->setup.purpose != CYC_STOPS_SNAPSHOTS) {
		status = cyc_target_write(target, DFSR, DFSR_VCATCH, err);
		if (!status)
			status = cyc_target_rearm(target, err);
		/* If the boot was not caught, the firmware may be setting SysTick up just now. */
		stops->counter.systick.is_firmwares = !halted && !stops->counter.systick.is_borrowed;
		if (!status)
			status = examine_counter(stops, err);
	}
	stops->resets = target->resets;

	const int outcome = report(
		stops, &(struct cyc_stop){ .loss = CYC_LOSS_RESET, .at_reset_vector = caught && halted },
		round_trip->moment, err);

	return status ? status : outcome;
}

/* The firmware may write the counter, or DWT_CTRL and so stop it. */
static int check_counter(struct cyc_stops *stops, struct cyc_readout *readout, struct cyc_stop *stop,
			 struct cyc_error *err)
{
	struct cyc_target *target = stops->target;
	const bool is_cyccnt = stops->counter.kind == CYC_COUNTER_CYCCNT;
	const uint32_t needed = (is_cyccnt ? DWT_CTRL_CYCCNTENA : 0) |
				(target->core.has_exception_counter ? DWT_CTRL_EXCEVTENA : 0);
	const uint32_t missing = needed & ~*readout->dwt_ctrl;
	const bool wrote_counter = cyc_traps_take_match(&stops->traps, CYC_ROLE_COUNTER, stop) ||
				   (!is_cyccnt && stops->counter.systick.period &&
				    *readout->reload + 1 != stops->counter.systick.period);
	/* A write to DWT_CTRL that leaves the counter on costs a stop, and spoils nothing. */
	const bool wrote_control = cyc_traps_take_match(&stops->traps, CYC_ROLE_CONTROL, stop);

	if (wrote_counter || missing & DWT_CTRL_CYCCNTENA) {
		stop->loss = CYC_LOSS_COUNTER;
		cyc_counter_restart(&stops->counter);
	}
	stops->expects_any |= wrote_counter || wrote_control;
	stops->firmware_writes_counter |= wrote_counter || wrote_control || missing & DWT_CTRL_CYCCNTENA;
	stops->can_pass &= !stops->firmware_writes_counter;
	if (wrote_counter && !is_cyccnt)
		return cyc_systick_yield(target, &stops->counter.systick, err);
	if (stops->counts_halts)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"this core's cycle counter runs on in a halt, so halting it cannot time "
				"anything; try --no-halt");
	if (!missing)
		return 0;

	const int status = cyc_target_rearm(target, err);

	return status ? status : cyc_readout_retake_counters(readout, target, &stops->counter, err);
}

/* A Cortex-M7 can halt in a handler when it meets a breakpoint and an exception together (erratum 3092511),
 * and another debugger may halt it anywhere. Such a stop costs what any does. Only one that keeps the core
 * from moving on ends the job. */
static int take_stray(struct cyc_stops *stops, const struct cyc_stop *stop, struct cyc_error *err)
{
	const bool is_stuck = stops->stop.halted && stop->pc == stops->stop.pc && stop->pc == stops->stray_pc;

	stops->stray_count = is_stuck ? stops->stray_count + 1 : 1;
	stops->stray_pc = stop->pc;
	if (stops->stray_count <
	    (cyc_stop_is_handler_entry(stop) ? MAX_STRAY_STOPS_IN_HANDLER : MAX_STRAY_STOPS))
		return 0;
	stops->is_stuck = true;
	return cyc_fail(err, CYC_UNSUPPORTED,
			"the core keeps stopping on a BKPT instruction, such as an assertion's, or on a "
			"debugger's breakpoint; remove it first");
}

static void take_step(struct cyc_stops *stops, struct cyc_stop *stop)
{
	const struct cyc_stop *before = &stops->stop;
	const uint32_t exception = cyc_stop_exception(stop);

	stop->stepped = true;
	stop->preempted = exception != cyc_stop_exception(before) && exception >= FIRST_MASKABLE_EXCEPTION &&
			  (!cyc_stop_exception(before) || stop->sp < before->sp);
	/* One that tells nothing still counts, so that the steps end. */
	if (!stop->loss && before->halted && stop->span.cycles)
		cyc_overhead_add_step(&stops->overhead, (uint32_t)CYC_MIN(stop->span.cycles + stop->span.more,
									  CYC_UNCALIBRATED_OVERHEAD));
}

/* Why the core has halted. */
static int explain(struct cyc_stops *stops, const struct cyc_move *move, struct cyc_stop *stop,
		   struct cyc_error *err)
{
	const bool is_late = cyc_traps_take_match(&stops->traps, CYC_ROLE_ADDRESS, stop);
	const bool is_stuck_step = stops->is_stepping && stops->stop.halted && stop->pc == stops->stop.pc;
	bool served = false;
	int status = 0;

	stop->wrote_system = cyc_traps_take_match(&stops->traps, CYC_ROLE_SYSTEM, stop);

	const bool is_ours = is_late || stop->wrote_system || stop->requested || stops->is_stepping ||
			     cyc_trap_set_has(&move->traps, stop->pc) ||
			     (move->pass.wanted && (stop->pc == move->pass.next ||
						    cyc_trap_set_has(&move->pass.onward, stop->pc)));

	cyc_control_count_halt(stops->target);
	if (stops->is_stepping)
		take_step(stops, stop);
	if ((!is_ours || is_stuck_step) && !(stops->found_halted && !stops->stop.at_ns))
		status = cyc_serve_semihosting(stops, stop, &served, err);
	if (!status && !is_ours && !served && !stops->expects_any)
		status = take_stray(stops, stop, err);
	stops->awaits_catch &= !cyc_trap_set_has(&move->traps, stop->pc);
	stops->is_stepping = stops->expects_any = false;
	return status;
}

static struct cyc_counter_reading reading_of(const struct cyc_stops *stops, const struct cyc_move *move,
					     const struct cyc_round_trip *round_trip,
					     const struct cyc_stop *stop)
{
	const bool is_pending = stop->icsr & ICSR_PENDSTSET;
	const bool traps_tick =
		stops->has_tick_handler && cyc_trap_set_has(&move->traps, stops->tick_handler);

	return (struct cyc_counter_reading){
		.value = *round_trip->readout.counter,
		.moment = round_trip->moment,
		.halted = stop->halted,
		.reload = *round_trip->readout.reload,
		.tick_pending = is_pending && stops->counter.kind == CYC_COUNTER_SYSTICK,
		.tick_taken = traps_tick && !stops->next.masked && stop->halted &&
			      stop->pc == stops->tick_handler &&
			      !(stops->stop.halted && stops->stop.pc == stop->pc),
		.saw_every_tick = stops->next.masked ? !is_pending : traps_tick,
		.path = stops->is_stepping ? round_trip->readout.counter
			: stop->halted     ? round_trip->path
					   : NULL,
		.path_length = stop->halted && !stops->is_stepping ? round_trip->path_length : 0,
	};
}

static int take_round_trip(struct cyc_stops *stops, const struct cyc_move *move,
			   struct cyc_round_trip *round_trip, struct cyc_stop *stop, struct cyc_error *err)
{
	struct cyc_target *target = stops->target;
	struct cyc_readout *readout = &round_trip->readout;
	int status = 0;

	if (!*readout->fp_ctrl && target->core.breakpoints)
		cyc_target_met_zeros(target);

	/* Only DHCSR can be believed of a chip that reads as 0 in sleep, until it has halted. */
	const bool is_hidden =
		!stop->halted && cyc_target_reads_zero(target) && target->resets == stops->resets;
	const bool slept = cyc_target_slept_between(*readout->dhcsr_before, *readout->dhcsr);

	if (!is_hidden && was_reset(stops, readout))
		return take_reset(stops, round_trip, stop->halted, err);
	stops->counts_halts = stop->halted && cyc_readout_saw_counter_move(readout);
	stops->counts_sleep |= slept && !is_hidden && cyc_readout_saw_counter_move(readout);
	stop->slept |= target->state.asleep;
	if (!is_hidden && !cyc_traps_take_check(&stops->traps))
		stop->loss = CYC_LOSS_TRACK;
	if (!is_hidden && is_timing(stops))
		status = check_counter(stops, readout, stop, err);
	if (!status && stops->passed.is_held) {
		stops->passed.stop.loss = stop->loss;
		status = cyc_stops_report_passed(stops, move->pass.pc, err);
	}
	if (status)
		return status;

	const struct cyc_counter_reading reading = reading_of(stops, move, round_trip, stop);

	add_history(stops, stop, is_hidden && !reading.value ? NULL : &reading,
		    is_hidden ? stops->exccnt : *readout->exccnt);
	status = stop->halted ? explain(stops, move, stop, err) : 0;
	return status ? status : report(stops, stop, round_trip->moment, err);
}

/* What the move comes to, for the core as it is. */
static struct cyc_move settle(const struct cyc_stops *stops, const struct cyc_move *wanted)
{
	struct cyc_move move = *wanted;
	const struct cyc_stop *stop = &stops->stop;

	if (move.motion == CYC_MOVE_RUN && stop->halted && !move.comes_back &&
	    cyc_trap_set_has(&move.traps, stop->pc))
		move.motion = CYC_MOVE_STEP;
	/* Masking can change only in a halt. */
	if (!stop->halted && (move.motion == CYC_MOVE_STEP || move.masked || stops->target->state.masked))
		move.motion = CYC_MOVE_HALT;
	if (move.motion == CYC_MOVE_STEP)
		move.traps.count = 0;
	move.pass.wanted &= move.motion == CYC_MOVE_RUN && stop->halted && stops->can_pass &&
			    stops->counter.kind == CYC_COUNTER_CYCCNT;
	move.reads_arguments &= stop->halted;
	/* A borrowed SysTick must be given up at once. Otherwise, firmware that is known to write the counter
	 * is not stopped for that while nothing is being timed. */
	move.traps.guards_counter |=
		!stops->firmware_writes_counter || stops->counter.kind == CYC_COUNTER_SYSTICK;
	return move;
}

int cyc_stops_move(struct cyc_stops *stops, const struct cyc_move *wanted, struct cyc_error *err)
{
	const struct cyc_move move = settle(stops, wanted);
	struct cyc_stop stop = { 0 };
	struct cyc_round_trip round_trip = { 0 };
	int status = cyc_traps_prepare(&stops->traps, &move.traps, err);

	if (!status)
		status = cyc_leash_prepare(stops, move.masked && move.motion == CYC_MOVE_RUN, err);
	if (!status)
		status = cyc_round_trip_run(&round_trip, stops, &move, &stop, err);
	return status ? status : take_round_trip(stops, &move, &round_trip, &stop, err);
}

int cyc_stops_halt(struct cyc_stops *stops, struct cyc_error *err)
{
	for (uint32_t attempt = 0; attempt < HALT_ATTEMPTS; attempt++) {
		const int status = cyc_stops_move(stops, &(struct cyc_move){ .motion = CYC_MOVE_HALT }, err);

		if (status || stops->stop.halted)
			return status;
	}
	return cyc_fail(err, CYC_BUSY, CYC_NO_HALT);
}

int cyc_stops_let_run(struct cyc_stops *stops, struct cyc_error *err)
{
	struct cyc_target *target = stops->target;
	const struct cyc_journal_entry *found = cyc_journal_find(&target->journal, DHCSR);
	struct cyc_batch batch = { 0 };
	/* It may have stopped unseen. */
	int status = stops->stop.halted ? 0 : cyc_target_poll(target, err);
	const struct cyc_move move = settle(stops, &(struct cyc_move){ 0 });

	if (!status && !stops->stop.halted && (target->state.halted || target->state.masked))
		status = cyc_stops_halt(stops, err);
	if (!status)
		status = cyc_traps_prepare(&stops->traps, &move.traps, err);
	if (!status)
		status = cyc_leash_prepare(stops, false, err);
	if (status)
		return status;
	if (stops->setup.purpose != CYC_STOPS_SNAPSHOTS)
		cyc_traps_queue(&stops->traps, &batch, &move.traps);
	/* So the firmware never sees halting debug on, and makes no semihosting call because of us. */
	if (stops->setup.purpose == CYC_STOPS_SNAPSHOTS && !(found->original & DHCSR_C_DEBUGEN))
		cyc_control_queue_detach(target, &batch);
	else if (stops->stop.halted)
		cyc_control_queue_resume(target, &batch, false);

	struct cyc_moment moment = { .after_ns = cyc_clock_now() };

	status = cyc_link_run(target->link, &batch, err);
	moment.before_ns = cyc_clock_now();
	count_halted_time(stops, &(struct cyc_stop){ 0 }, moment);
	stops->next.span.resumes += stops->stop.halted;
	stops->next.masked = stops->stop.halted = target->state.halted = false;
	return status;
}
