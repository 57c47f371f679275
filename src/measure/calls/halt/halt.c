/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job behind `cyccnt measure --method halt`: setting up, choosing each trip, resets and time-outs. */
#include "measure/calls/halt/halt.h"

#include "base/array.h"
#include "base/units.h"
#include "firmware/core_clock.h"
#include "target/comparators.h"
#include "target/control.h"

#define QUIET_NS (20 * CYC_NS_PER_MS)
#define QUIET_POLL_NS CYC_NS_PER_MS
/* Longer than the pause after which a call is shown at once, so that the call that answers it always is. */
#define SAY_ARMED_NS (500 * CYC_NS_PER_MS)
#define MAX_RESETS_IN_A_ROW 4
/* A reset this soon after a stop may be that stop's doing. */
#define WATCHDOG_NS (500 * CYC_NS_PER_MS)

static int resolve_sites(struct cyc_halt *halt, struct cyc_error *err)
{
	const struct cyc_request *request = &halt->job.request;

	for (size_t i = 0; i < request->what_count; i++) {
		struct cyc_halt_site *site = &halt->sites[halt->site_count];
		const int status = cyc_site_resolve(halt->job.image, request->what[i], &site->site, err);
		bool repeated = false;

		if (status)
			return status;
		for (size_t j = 0; j < halt->site_count; j++)
			repeated |= halt->sites[j].site.from == site->site.from &&
				    halt->sites[j].site.to == site->site.to;
		if (!repeated)
			site->id = (uint32_t)halt->site_count++;
	}
	return 0;
}

static int claim(struct cyc_halt *halt, struct cyc_error *err)
{
	struct cyc_target *target = halt->job.target;
	/* In this order, since they are undone in reverse: no comparator may outlive halting debug. */
	int status = cyc_target_count_sleep(target, err);

	if (!status)
		status = cyc_job_freeze(&halt->job, &halt->watchdogs_frozen, err);
	if (!status)
		status = cyc_control_claim(target, err);
	halt->found_halted = target->state.halted;
	if (!status)
		status = cyc_halt_claim_comparators(halt, err);
	if (!status)
		status = cyc_halt_sites_prepare(halt, err);
	if (!status && target->core.has_exception_counter)
		status = cyc_target_change(target, DWT_CTRL, DWT_CTRL_EXCEVTENA, DWT_CTRL_EXCEVTENA, err);
	/* A wait swallows DHCSR's reset flag, so resets are caught at their vector. */
	if (!status)
		status = cyc_target_change(target, DEMCR, DEMCR_VC_CORERESET, DEMCR_VC_CORERESET, err);
	return status ? status : cyc_target_write(target, DFSR, DFSR_VCATCH, err);
}

/* What a moment's sampling tells of the clock, and of what could spoil the figures. */
static int observe(struct cyc_halt *halt, struct cyc_error *err)
{
	struct cyc_job *job = &halt->job;
	struct cyc_core_clock clock = { 0 };
	int status = cyc_comparators_survey(job->target, err);
	const bool guarded =
		cyc_watchpoints_free(job->target, CYC_WATCH_HALT_ON_PC) > cyc_halt_watchpoints_needed(halt);

	if (!status && (!guarded || (!job->request.clock_hz && !halt->awaits_reset)))
		status = cyc_core_clock_measure(job->target, job->image, &clock, err);
	if (status)
		return status;
	/* At boot the clock is changing, so there are cycles only. */
	if (!halt->awaits_reset)
		cyc_job_adopt_clock(job, &clock);
	if (clock.saw_unreadable)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "the core runs code that hides from the debugger, as Secure code does; the "
			       "counter may stand "
			       "still there, and a call into it then comes out too short");
	if (!guarded && clock.saw_counter_jump)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"the firmware writes the cycle counter, and no DWT watchpoint is free to "
				"tell in which calls; "
				"remove your debugger's watchpoints");
	if (!guarded)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "no DWT watchpoint is free to guard the counter, so a rare write to it by the "
			       "firmware could go unseen");
	return 0;
}

static int halt_start(struct cyc_job *job, struct cyc_error *err)
{
	struct cyc_halt *halt = (struct cyc_halt *)job;
	int status = resolve_sites(halt, err);

	halt->awaits_reset = job->request.reset || job->request.wait_reset;
	if (!status)
		status = cyc_target_need_counter(job->target, err);
	if (!status)
		status = observe(halt, err);
	if (!status)
		status = claim(halt, err);
	if (status)
		return status;
	for (size_t i = 0; i < halt->site_count; i++) {
		cyc_halt_site_declare(halt, &halt->sites[i]);
		if (halt->sites[i].site.note[0])
			cyc_job_notice(job, CYC_NOTICE_NOTE, "%s", halt->sites[i].site.note);
	}
	if (halt->found_halted)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "the core was found halted; it runs for the measurement, and is left halted "
			       "elsewhere");
	if (job->request.wait_reset)
		cyc_job_notice(job, CYC_NOTICE_STATUS, "armed; reset the target now");
	halt->said_armed = job->request.wait_reset;
	halt->resets = job->target->resets;
	halt->stop_is_expected = halt->found_halted;
	halt->waiting_since_ns = halt->quiet_since_ns = halt->turn_ns = cyc_clock_now();
	return job->request.reset ? cyc_control_reset(job->target, err) : 0;
}

static bool lost_setup(const struct cyc_halt *halt)
{
	const struct cyc_target *target = halt->job.target;

	return !target->state.debug_enabled ||
	       (cyc_breakpoints_free(target) && !(halt->stop.fp_ctrl & FP_CTRL_ENABLE));
}

static int refuse_resets(const struct cyc_halt *halt, struct cyc_error *err)
{
	return cyc_fail(err, CYC_UNSUPPORTED,
			"the target reset %d times without one whole call in between; the likely cause is a "
			"watchdog%s that "
			"runs on while the core is halted, so try --no-halt",
			MAX_RESETS_IN_A_ROW, halt->watchdogs_frozen ? " outside the chip" : "");
}

static int take_reset(struct cyc_halt *halt, struct cyc_error *err)
{
	struct cyc_job *job = &halt->job;
	struct cyc_target *target = job->target;
	const bool caught = halt->stop.dfsr & DFSR_VCATCH;

	/* Its flag, its catch and a lost set-up can each show first, or alone. */
	if (target->resets == halt->resets && !(caught && halt->awaits_catch))
		cyc_control_count_reset(target);
	if (target->resets != halt->resets) {
		const bool follows_stop =
			halt->call.site || halt->stop_ns - halt->quiet_since_ns < WATCHDOG_NS;

		halt->resets_in_a_row = follows_stop ? halt->resets_in_a_row + 1 : 0;
	}
	halt->quiet_since_ns = halt->stop_ns;
	halt->boot_is_watched = caught && halt->stop.halted;
	halt->awaits_catch = !caught;
	halt->awaits_reset = false;
	cyc_halt_drop(halt, CYC_DROP_RESET);
	cyc_halt_distrust(halt);
	halt->cycles.running = false;
	for (size_t i = 0; i < halt->guard_count; i++)
		halt->guards[i].matched = false;
	halt->stop_is_expected = true;
	halt->stop.halted = false;
	if (halt->resets_in_a_row >= MAX_RESETS_IN_A_ROW)
		return refuse_resets(halt, err);

	int status = cyc_target_write(target, DFSR, DFSR_VCATCH, err);

	if (!status)
		status = cyc_target_rearm(target, err);
	halt->resets = target->resets;
	return status;
}

/* The firmware may write CYCCNT, or DWT_CTRL and so stop a counter. */
static int take_meddling(struct cyc_halt *halt, struct cyc_error *err)
{
	const uint32_t needed =
		DWT_CTRL_CYCCNTENA | (halt->job.target->core.has_exception_counter ? DWT_CTRL_EXCEVTENA : 0);
	const uint32_t missing = needed & ~halt->stop.dwt_ctrl;

	if (halt->guards[CYC_HALT_GUARD_COUNTER].matched || missing & DWT_CTRL_CYCCNTENA) {
		cyc_halt_drop(halt, CYC_DROP_COUNTER_CHANGED);
		halt->cycles.running = false;
		halt->firmware_writes_counter = true;
	}
	/* A write to DWT_CTRL that leaves the counter on costs a stop, and spoils nothing. */
	for (size_t i = 0; i < halt->guard_count; i++) {
		halt->firmware_writes_counter |= halt->guards[i].matched;
		halt->stop_is_expected |= halt->guards[i].matched;
		halt->guards[i].matched = false;
	}
	return missing ? cyc_target_rearm(halt->job.target, err) : 0;
}

static int make_trip(struct cyc_halt *halt, struct cyc_halt_trip *trip, struct cyc_error *err)
{
	if (trip->motion != CYC_HALT_WAIT && trip->motion != CYC_HALT_LOOK)
		halt->stop_is_expected = trip->motion != CYC_HALT_RESUME;
	halt->call.resumes += trip->motion == CYC_HALT_RESUME || trip->motion == CYC_HALT_STEP;

	int status = cyc_halt_run_trip(halt, trip, err);

	if (status)
		return status;
	halt->call.slept_uncounted |= halt->job.target->state.asleep && halt->stop.counter_stands;
	if (!halt->stop.fp_ctrl && halt->job.target->core.breakpoints)
		cyc_target_met_zeros(halt->job.target);
	/* Only DHCSR can be believed of a chip that reads as 0 in sleep, until it has halted. */
	if (!halt->stop.halted && cyc_target_reads_zero(halt->job.target) &&
	    halt->job.target->resets == halt->resets) {
		if (trip->ran_through)
			cyc_halt_close_passed(halt, trip);
		if (halt->stop.cyccnt)
			cyc_halt_take_cycles(halt, halt->stop.cyccnt, trip->moment);
		return 0;
	}
	if (halt->job.target->resets != halt->resets || halt->stop.dfsr & DFSR_VCATCH || lost_setup(halt))
		return take_reset(halt, err);
	status = take_meddling(halt, err);
	if (status)
		return status;
	if (trip->ran_through && halt->call.site)
		cyc_halt_close_passed(halt, trip);
	cyc_halt_take_counters(halt, &halt->stop, trip->moment);
	if (halt->stop.halted || trip->motion != CYC_HALT_WAIT)
		halt->quiet_since_ns = trip->moment.before_ns;
	return halt->stop.halted ? cyc_halt_take_stop(halt, err) : 0;
}

static int advance(struct cyc_halt *halt, uint64_t deadline_ns, struct cyc_error *err)
{
	const struct cyc_halt_call last = halt->call;
	struct cyc_halt_trip trip = cyc_halt_plan_trip(halt);
	int status =
		cyc_halt_can_streak(halt, &trip) ? cyc_halt_run_streak(halt, &trip, deadline_ns, err) : 0;

	if (!status)
		status = make_trip(halt, &trip, err);

	const bool is_like = !status && trip.ran_through && halt->call.site == last.site &&
			     halt->call.end == last.end && halt->call.end_sp == last.end_sp;

	halt->like_calls = is_like ? halt->like_calls + 1 : 0;
	return status;
}

static bool has_timed_out(const struct cyc_halt *halt)
{
	return halt->job.request.timeout_ns &&
	       cyc_clock_now() - halt->waiting_since_ns > halt->job.request.timeout_ns;
}

static void wait_quietly(struct cyc_halt *halt)
{
	const uint64_t now = cyc_clock_now();

	if (now - halt->quiet_since_ns > SAY_ARMED_NS && !halt->said_armed && !halt->call.site) {
		cyc_job_notice(&halt->job, CYC_NOTICE_STATUS, "armed; waiting for a call");
		halt->said_armed = true;
	}
	if (now - halt->quiet_since_ns > QUIET_NS)
		cyc_clock_sleep_until(now + QUIET_POLL_NS);
}

static int halt_step(struct cyc_job *job, uint64_t deadline_ns, struct cyc_error *err)
{
	struct cyc_halt *halt = (struct cyc_halt *)job;

	while (!job->done && cyc_clock_now() < deadline_ns) {
		const int status = advance(halt, deadline_ns, err);

		if (status)
			return status;
		if (job->target->state.locked_up)
			return cyc_fail(err, CYC_UNSUPPORTED,
					"the core is in lockup, after a fault inside a fault handler; reset "
					"it, or use --reset");
		job->done = !cyc_halt_count_open_sites(halt) || has_timed_out(halt);
		wait_quietly(halt);
	}
	return 0;
}

static void halt_interrupt(struct cyc_job *job)
{
	struct cyc_halt *halt = (struct cyc_halt *)job;

	cyc_halt_drop(halt, CYC_DROP_LINK);
	cyc_halt_distrust(halt);
	halt->boot_is_watched = false;
	halt->cycles.running = false;
	halt->stop.halted = false;
	halt->stop_is_expected = true;
	for (size_t i = 0; i < halt->watch_count; i++)
		halt->watches[i].matched = false;
	job->done = has_timed_out(halt);
}

static void halt_finish(struct cyc_job *job, bool started)
{
	struct cyc_halt *halt = (struct cyc_halt *)job;
	const bool timed_out = job->done && has_timed_out(halt);

	if (!started)
		return;
	if (halt->awaits_reset && timed_out) {
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE, "the target did not reset within %s",
			       cyc_format_seconds(cyc_seconds(job->request.timeout_ns)).text);
		return;
	}
	for (size_t i = 0; i < halt->site_count; i++)
		cyc_halt_site_report(halt, &halt->sites[i], timed_out);
	if (timed_out)
		cyc_halt_drop(halt, CYC_DROP_NOT_RETURNED);
}

const struct cyc_job_ops cyc_halt_job = {
	.size = sizeof(struct cyc_halt),
	.start = halt_start,
	.step = halt_step,
	.interrupt = halt_interrupt,
	.finish = halt_finish,
};
