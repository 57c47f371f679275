/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The halt method: what each stop means, and the figures that come of it. */
#include "measure/calls/halt/halt.h"

#include "base/array.h"

#include <string.h>

#define USUAL_LATE_CYCLES 4
/* How far the caller can move its stack pointer in those few instructions. */
#define LATE_SP_RANGE 256

#define CLOCK_TOLERANCE 1.05

#define MAX_STRAY_STOPS 3

static bool is_trusted(const struct cyc_halt_site *site, uint32_t sp)
{
	for (size_t i = 0; i < CYC_MIN(site->trusted_count, CYC_COUNT(site->trusted)); i++) {
		if (site->trusted[i] == sp)
			return true;
	}
	return false;
}

void cyc_halt_distrust(struct cyc_halt *halt)
{
	for (size_t i = 0; i < halt->site_count; i++)
		halt->sites[i].trusted_count = 0;
}

/* A stop at a loop head may be inside a call that began while the entry was not armed. Once a call has been
 * followed out, the next stop with the same stack pointer is a true entry. Handlers nest, so they cannot
 * spoil that; but while a task was interrupted, another may have entered unseen. */
static void trust(const struct cyc_halt_call *call)
{
	struct cyc_halt_site *site = call->site;

	if (call->interrupted && call->on_process_stack)
		site->trusted_count = 0;
	if (!is_trusted(site, call->entry_sp))
		site->trusted[site->trusted_count++ % CYC_COUNT(site->trusted)] = call->entry_sp;
}

void cyc_halt_drop(struct cyc_halt *halt, enum cyc_drop_cause cause)
{
	struct cyc_halt_site *site = halt->call.site;

	halt->calibrating = NULL;
	if (!site)
		return;
	if (halt->call.wanted) {
		cyc_job_emit(&halt->job,
			     (struct cyc_event){ .kind = CYC_EVENT_DROP,
						 .drop = { .id = site->id, .cause = cause, .count = 1 } });
		site->drops_in_a_row +=
			cause != CYC_DROP_LINK && cause != CYC_DROP_RESET && cause != CYC_DROP_NOT_RETURNED;
		site->last_drop = cause;
	}
	site->trusted_count = 0;
	halt->call.site = NULL;
}

void cyc_halt_take_cycles(struct cyc_halt *halt, uint32_t cyccnt, struct cyc_moment moment)
{
	const enum cyc_cycles_verdict verdict =
		cyc_cycles_advance(&halt->cycles, cyccnt, moment, halt->job.clock_hz);

	halt->job.cycles = halt->cycles.total;
	if (verdict == CYC_CYCLES_JUMPED)
		cyc_halt_drop(halt, CYC_DROP_COUNTER_CHANGED);
	else if (verdict == CYC_CYCLES_STALLED)
		cyc_halt_drop(halt, CYC_DROP_HOST_STALLED);
}

void cyc_halt_take_counters(struct cyc_halt *halt, const struct cyc_halt_stop *stop, struct cyc_moment moment)
{
	halt->call.interrupted |= ((stop->exccnt ^ halt->call.exccnt) & DWT_EXCCNT_MASK) != 0;
	cyc_halt_take_cycles(halt, stop->cyccnt, moment);
}

static uint64_t minus(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static struct cyc_call figure(const struct cyc_halt *halt, bool late_end)
{
	const struct cyc_halt_call *call = &halt->call;
	const struct cyc_halt_site *site = call->site;
	const bool calibrated = site->calibrated;
	const uint64_t least = calibrated ? site->overhead_min : 0;
	const uint64_t most = calibrated ? site->overhead_max : CYC_UNCALIBRATED_OVERHEAD;
	const uint64_t raw = halt->cycles.total - call->start_cycles;
	struct cyc_call result = {
		.low = minus(raw, most * call->resumes + (late_end ? CYC_LATE_STOP_CYCLES : 0)),
		.high = minus(raw, least * call->resumes) + (call->late ? CYC_LATE_STOP_CYCLES : 0),
		.cycles = minus(raw + (call->late ? USUAL_LATE_CYCLES : 0),
				(calibrated ? (least + most) / 2 : 0) * call->resumes +
					(late_end ? USUAL_LATE_CYCLES : 0)),
		/* EXCCNT has 8 bits, so enough interrupts can bring it back to where it was. */
		.interrupted = !call->is_handler &&
			       (call->interrupted ||
				(call->interrupt_was_pending &&
				 (raw > DWT_EXCCNT_MASK || !halt->job.target->core.has_exception_counter))),
	};

	/* The counter missed the time asleep, of which only the host's clock knows. */
	if (call->slept_uncounted) {
		const double hz = halt->job.clock_hz ? (double)halt->job.clock_hz * CLOCK_TOLERANCE
						     : CYC_FASTEST_CLOCK_HZ;

		result.high = CYC_MAX(result.high, (uint64_t)(hz * cyc_seconds(halt->stop_ns - call->at_ns)));
	}
	/* Every call takes a cycle; 0 stays, as the sign of a counter that stands still. */
	if (raw && result.high) {
		result.low = CYC_MAX(result.low, 1);
		result.cycles = CYC_MAX(result.cycles, 1);
	}
	return result;
}

static void emit_call(struct cyc_halt *halt, struct cyc_call result)
{
	const struct cyc_halt_call *call = &halt->call;
	struct cyc_halt_site *site = call->site;
	struct cyc_event event = { .kind = CYC_EVENT_CALL, .call = { .id = site->id, .call = result } };

	if (result.cycles > site->slowest) {
		site->slowest = result.cycles;
		event.call.has_context = call->has_arguments && !call->is_handler;
		event.call.return_address = call->end;
		memcpy(event.call.arguments, call->arguments, sizeof(call->arguments));
	}
	if (call->masked && !site->masked) {
		site->masked = true;
		cyc_halt_site_declare(halt, site);
	}
	cyc_job_emit_at(&halt->job, call->at_ns, event);
	site->calls++;
	site->clean_calls += !result.interrupted;
	site->drops_in_a_row = 0;
	halt->resets_in_a_row = 0;
	halt->waiting_since_ns = halt->stop_ns;
}

static void close_call(struct cyc_halt *halt, bool late)
{
	const struct cyc_call result = figure(halt, late);

	if (!result.cycles) {
		cyc_halt_drop(halt, CYC_DROP_COUNTER_CHANGED);
		return;
	}
	halt->call.site->was_late |= late || halt->call.late;
	halt->call.site->slept_uncounted |= halt->call.slept_uncounted;
	halt->call.site->passed_over += !halt->call.wanted;
	halt->favourite = halt->call.wanted ? NULL : halt->call.site;
	halt->favourite_ns = halt->stop_ns;
	if (halt->call.wanted)
		emit_call(halt, result);
	trust(&halt->call);
	halt->call.site = NULL;
}

void cyc_halt_close_passed(struct cyc_halt *halt, const struct cyc_halt_trip *trip)
{
	cyc_halt_take_counters(halt, &trip->end, trip->end_moment);
	if (!halt->call.site || !trip->end.halted || trip->end.pc != halt->call.end) {
		cyc_halt_drop(halt, CYC_DROP_FOREIGN_STOP);
	} else if (trip->end.sp != halt->call.end_sp) {
		/* It recurses through a pointer, which its code does not show. */
		halt->call.site->may_recurse = true;
		cyc_halt_drop(halt, CYC_DROP_UNPAIRED);
	} else {
		close_call(halt, false);
	}
}

/* Resuming onto a breakpoint that is still armed runs no instruction, so the counter shows what a stop costs.
 * False while more such stops are needed. */
static bool calibrate(struct cyc_halt *halt, struct cyc_halt_site *site)
{
	const struct cyc_halt_stop *stop = &halt->stop;
	const struct cyc_halt_stop *before = &halt->calibration_start;

	if (site->calibrated || !cyc_halt_is_breakable(halt, stop->pc))
		return true;
	/* An NMI or a fault may have run meanwhile. */
	if (halt->calibrating == site && stop->pc == before->pc && stop->sp == before->sp &&
	    stop->exccnt == before->exccnt) {
		const uint32_t cost = stop->cyccnt - before->cyccnt;

		site->overhead_min = site->calibrations ? CYC_MIN(site->overhead_min, cost) : cost;
		site->overhead_max = CYC_MAX(site->overhead_max, cost);
		site->calibrations++;
		halt->waiting_since_ns = halt->stop_ns;
	}
	halt->calibration_start = *stop;
	site->calibrated =
		site->calibrations >=
		(site->overhead_min == site->overhead_max ? CYC_CALIBRATIONS : CYC_CALIBRATIONS_IF_UNSTEADY);
	halt->calibrating = site->calibrated ? NULL : site;
	if (site->calibrated)
		cyc_halt_site_declare(halt, site);
	return site->calibrated;
}

static bool would_interrupt(const struct cyc_halt_stop *stop)
{
	return ICSR_VECTPENDING(stop->icsr) && !ICSR_VECTACTIVE(stop->icsr) &&
	       !(stop->special & (SPECIAL_PRIMASK | SPECIAL_FAULTMASK));
}

static bool is_exit(const struct cyc_halt_site *site, uint32_t address)
{
	for (size_t i = 0; i < site->exit_count; i++) {
		if (site->exits[i] == address)
			return true;
	}
	return false;
}

int cyc_halt_open(struct cyc_halt *halt, struct cyc_halt_site *site, bool late, struct cyc_error *err)
{
	const struct cyc_halt_stop *stop = &halt->stop;
	struct cyc_halt_call *call = &halt->call;

	*call = (struct cyc_halt_call){
		.site = site,
		.wanted = true,
		.late = late,
		.on_process_stack = stop->special & SPECIAL_SPSEL,
		.entry_sp = stop->sp,
		.exception = ICSR_VECTACTIVE(stop->icsr),
		.at_ns = halt->stop_ns,
		.start_cycles = halt->cycles.total,
		.exccnt = stop->exccnt,
	};
	if (site->entries++ == site->calls)
		halt->waiting_since_ns = halt->stop_ns;

	const int status = cyc_halt_find_end(halt, call, err);

	if (status)
		return status;
	call->wanted = !halt->distrusts_next &&
		       (!site->entry_is_loop || is_trusted(site, call->entry_sp) || halt->boot_is_watched);
	halt->distrusts_next = false;
	/* Unmasked, a handler that is chained to this one would be counted with it. */
	call->masked = call->is_handler || halt->job.request.measure.mask_irq;
	call->interrupt_was_pending = !call->masked && would_interrupt(stop);
	if (call->has_end) {
		const int trap_status = cyc_halt_choose_traps(halt, call, err);

		call->at_exit = call->traps_exits && is_exit(site, stop->pc);
		return trap_status;
	}
	cyc_halt_drop(halt, late ? CYC_DROP_TOO_SHORT : CYC_DROP_UNPAIRED);
	return 0;
}

static bool is_paired(const struct cyc_halt_call *call, const struct cyc_halt_stop *stop, bool late)
{
	if (call->pairing == CYC_PAIR_ANY)
		return true;
	if (call->pairing == CYC_PAIR_BY_EXCEPTION)
		return ICSR_VECTACTIVE(stop->icsr) == call->exception;
	return late ? stop->sp - call->end_sp + LATE_SP_RANGE <= 2 * LATE_SP_RANGE : stop->sp == call->end_sp;
}

/* It has begun again at the same depth, or a region's function has returned. */
static bool has_missed_end(const struct cyc_halt *halt, bool was_at_exit)
{
	const struct cyc_halt_call *call = &halt->call;
	const struct cyc_halt_site *site = call->site;
	const struct cyc_halt_stop *stop = &halt->stop;

	if (site->may_miss_end && stop->pc == site->site.from && stop->sp == call->entry_sp)
		return true;
	return site->site.kind == CYC_SITE_REGION && was_at_exit &&
	       stop->pc - site->function->address >= site->function->size;
}

/* False if the stop has nothing to do with the open call. */
static bool follow_call(struct cyc_halt *halt)
{
	struct cyc_halt_call *call = &halt->call;
	const struct cyc_halt_stop *stop = &halt->stop;
	const uint32_t entry = call->site->site.from;
	const bool is_switch = call->pairing == CYC_PAIR_SWITCH;
	const bool was_at_exit = call->at_exit;
	const bool late = !is_switch && cyc_halt_matched(halt, call->end);
	const bool at_end = !is_switch && (late || stop->pc == call->end);

	call->at_exit = call->traps_exits && is_exit(call->site, stop->pc) &&
			ICSR_VECTACTIVE(stop->icsr) == call->exception;
	if (is_switch && was_at_exit && ICSR_VECTACTIVE(stop->icsr) != call->exception) {
		close_call(halt, false);
	} else if (call->must_be_alone && (cyc_halt_matched(halt, entry) || stop->pc == entry)) {
		cyc_halt_drop(halt, CYC_DROP_UNPAIRED);
	} else if (at_end && is_paired(call, stop, late)) {
		if (late || calibrate(halt, call->site))
			close_call(halt, late);
	} else if (has_missed_end(halt, was_at_exit)) {
		call->site->missed_ends += call->wanted;
		/* A region that begins at a loop head comes round like this too, and then no new pass begins.
		 */
		halt->distrusts_next = stop->pc == entry && call->site->site.kind == CYC_SITE_REGION;
		cyc_halt_drop(halt, CYC_DROP_NOT_RETURNED);
	} else {
		return at_end || is_exit(call->site, stop->pc) || stop->pc == entry;
	}
	return true;
}

/* A Cortex-M7 can halt in a handler when it meets a breakpoint and an exception together, so one stray stop
 * is passed over. A breakpoint that is not ours cannot be. */
static int take_stray_stop(struct cyc_halt *halt, struct cyc_error *err)
{
	const uint32_t pc = halt->stop.pc;
	const struct cyc_function *function =
		halt->job.image ? cyc_image_function_at(halt->job.image, pc) : NULL;

	cyc_halt_drop(halt, CYC_DROP_FOREIGN_STOP);
	halt->stray_stops = pc == halt->stray_pc ? halt->stray_stops + 1 : 1;
	halt->stray_pc = pc;
	if (halt->stray_stops < MAX_STRAY_STOPS)
		return 0;
	return cyc_fail(err, CYC_UNSUPPORTED,
			"the core keeps stopping at 0x%08x%s%s, on a BKPT instruction (an assertion, "
			"semihosting) or a "
			"debugger's breakpoint; remove it first",
			pc, function ? " in " : "", function ? function->name : "");
}

int cyc_halt_take_stop(struct cyc_halt *halt, struct cyc_error *err)
{
	const bool had_call = halt->call.site;
	bool explained = had_call && follow_call(halt);

	if (halt->call.site && (explained || halt->stop_is_expected))
		return 0;
	/* The end of one region can be the start of the next. */
	for (size_t i = 0; i < halt->site_count && !halt->call.site && !halt->awaits_reset; i++) {
		struct cyc_halt_site *site = &halt->sites[(halt->turn + i) % halt->site_count];
		const bool late = !had_call && cyc_halt_matched(halt, site->site.from);

		if (!late && halt->stop.pc != site->site.from)
			continue;
		explained = true;
		halt->stray_stops = 0;
		halt->awaits_catch = false;
		if (cyc_halt_site_is_open(halt, site))
			return late || calibrate(halt, site) ? cyc_halt_open(halt, site, late, err) : 0;
	}
	halt->calibrating = NULL;
	return explained || halt->stop_is_expected ? 0 : take_stray_stop(halt, err);
}
