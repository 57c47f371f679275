/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job behind `cyccnt irq --masked`. It waits at the instructions that may raise a mask (turns.c), follows
 * each stretch from there (stretches.c), and gives it to the timing of its place. */
#include "measure/jobs.h"

#include "base/map.h"
#include "base/units.h"
#include "measure/calls/halt/prepare.h"
#include "measure/masked/stretches.h"
#include "measure/masked/turns.h"
#include "target/stops/calibrate.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_PLACES 4000 /* as many as a recording holds */
/* One that is open for so long when the run is cancelled may be the longest. */
#define LONG_STRETCH_NS (200 * CYC_NS_PER_MS)
#define MAX_HELD 32
#define MAX_STEPS_INTO_HELPER 32
#define CALL_BYTES 4
#define QUIET_POLL_NS CYC_NS_PER_MS
/* So many resets, each so soon after a stop, are taken for a watchdog's. */
#define MAX_RESETS 4
#define WATCHDOG_NS (500 * CYC_NS_PER_MS)

struct masked {
	struct cyc_job job;
	struct cyc_masks masks;
	struct cyc_turns turns;
	struct cyc_stops stops;
	struct cyc_stretches stretches;
	struct cyc_halt_sites no_sites;
	struct cyc_map ids;                /* by place and raising instruction: the timing's, plus 1 */
	struct cyc_stretch held[MAX_HELD]; /* until the cost of a stop is known */
	size_t held_count;
	uint32_t steps_left; /* from a call into its helper, as far as this address: */
	uint32_t steps_to;
	uint64_t progress_ns, stop_ns;
	uint64_t resets, suspect_resets;
	bool has_figure, saw_sleep, saw_too_many_stops, lacks_places;
};

int cyc_masked_check(const struct cyc_request *request, struct cyc_image *image, struct cyc_error *err)
{
	struct cyc_masks masks;
	struct cyc_turns turns = { 0 };

	if (!image)
		return cyc_fail(err, CYC_INVALID, "--masked needs the firmware's ELF; give it with -e");

	int status = cyc_masks_find(image, &masks, err);

	if (!status)
		status = cyc_turns_choose(&turns, &masks, request, err);
	free(turns.raisers.items);
	cyc_masks_release(&masks);
	return status;
}

/* False if there is no room for another. */
static bool declare(struct masked *masked, uint32_t place, uint32_t raised_at, enum cyc_place state,
		    uint32_t *id)
{
	const uint64_t key = (uint64_t)place << 32 | raised_at;
	const uint64_t known = cyc_map_get(&masked->ids, key);

	*id = (uint32_t)(known ? known - 1 : masked->ids.size);
	if (known)
		return true;
	if (*id == MAX_PLACES || !cyc_map_add(&masked->ids, key, *id + 1)) {
		masked->lacks_places = true;
		return false;
	}

	const char *owner = cyc_masks_owner(&masked->masks, place);
	char address[16];

	snprintf(address, sizeof(address), "0x%08" PRIx32, place);

	const struct cyc_timing_event timing = {
		.id = *id,
		.name = owner ? owner : address,
		.method = CYC_METHOD_HALT,
		.address = place,
		.end_address = raised_at,
		.calibrated = masked->stops.overhead.resumes,
		.overhead = (uint32_t)cyc_overhead_of_stop(&masked->stops.overhead).best,
		.own = true,
		.place = state,
	};

	cyc_job_emit(&masked->job, (struct cyc_event){ .kind = CYC_EVENT_TIMING, .timing = timing });
	return true;
}

static void report_stretch(struct masked *masked, const struct cyc_stretch *stretch)
{
	const struct cyc_bounds bounds = cyc_overhead_subtract(&masked->stops.overhead, stretch->span);
	const struct cyc_call call = { .cycles = bounds.best,
				       .low = bounds.low,
				       .high = bounds.high,
				       .interrupted = stretch->interrupted };
	uint32_t id;

	if (!declare(masked, stretch->place, stretch->raised_at, CYC_PLACE_RAN, &id))
		return;
	masked->has_figure |= stretch->cause == CYC_DROP_CAUSE_COUNT;
	if (stretch->cause == CYC_DROP_CAUSE_COUNT)
		cyc_job_emit_at(
			&masked->job, stretch->at_ns,
			(struct cyc_event){ .kind = CYC_EVENT_CALL, .call = { .id = id, .call = call } });
	else
		cyc_job_emit(&masked->job,
			     (struct cyc_event){ .kind = CYC_EVENT_DROP, .drop = { id, stretch->cause, 1 } });
}

static void report_held(struct masked *masked)
{
	for (size_t i = 0; i < masked->held_count; i++)
		report_stretch(masked, &masked->held[i]);
	masked->held_count = 0;
}

/* The one that a stretch counts for, or NULL if it is not wanted. */
static struct cyc_raiser *raiser_of(const struct masked *masked, const struct cyc_stretch *stretch)
{
	struct cyc_raiser *call = cyc_turns_find(&masked->turns, stretch->returns_to - CALL_BYTES);

	return call && call->raised_at == stretch->raised_at
		       ? call
		       : cyc_turns_find(&masked->turns, stretch->raised_at);
}

static void take_stretch(void *context, const struct cyc_stretch *stretch)
{
	struct masked *masked = context;
	struct cyc_raiser *raiser = raiser_of(masked, stretch);

	if (stretch->interrupted || stretch->cause == CYC_DROP_INTERRUPTED ||
	    stretch->cause == CYC_DROP_UNPAIRED)
		cyc_turns_take_gap(&masked->turns);
	if (!raiser || (masked->turns.wanted && raiser->stretches == masked->turns.wanted))
		return;
	raiser->stretches++;
	/* One that is costly to follow waits for its next turn. */
	raiser->is_armed &= stretch->cause == CYC_DROP_CAUSE_COUNT;
	masked->saw_sleep |= stretch->slept;
	masked->saw_too_many_stops |= masked->stretches.stop_count > CYC_MAX_STRETCH_STOPS;
	masked->progress_ns = cyc_clock_now();
	masked->held[masked->held_count++] = *stretch;
	if (masked->held_count == MAX_HELD || !cyc_overhead_wants_step(&masked->stops.overhead))
		report_held(masked);
}

static void print_line(void *context, const char *line)
{
	cyc_job_notice(context, CYC_NOTICE_STATUS, "semihosting: %s", line);
}

static int masked_start(struct cyc_job *job, struct cyc_error *err)
{
	struct masked *masked = (struct masked *)job;
	const struct cyc_stops_setup setup = { .purpose = CYC_STOPS_TIMING,
					       .print = print_line,
					       .context = job };
	struct cyc_halt_findings findings;
	bool watchdogs_frozen;
	int status = job->image ? cyc_masks_find(job->image, &masked->masks, err)
				: cyc_masked_check(&job->request, NULL, err);

	if (!status)
		status = cyc_turns_choose(&masked->turns, &masked->masks, &job->request, err);
	if (!status)
		status = cyc_halt_examine(job, &masked->no_sites, &findings, err);
	if (!status)
		status = cyc_turns_start(&masked->turns, job->target, err);
	if (!status)
		status = cyc_job_freeze(job, &watchdogs_frozen, err);
	if (!status)
		status = cyc_stops_start(&masked->stops, job->target, &setup, err);
	if (!status)
		status = cyc_halt_fit(job, &masked->no_sites, &findings, &masked->stops, err);
	if (status)
		return status;
	if (!findings.counts_secure)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "this core's counter stops in Secure code, so time there is left out");
	masked->stops.clock_hz = job->clock_hz;
	masked->stretches = (struct cyc_stretches){
		.stops = &masked->stops, .masks = &masked->masks, .finish = take_stretch, .context = masked
	};
	masked->resets = job->target->resets;
	masked->progress_ns = cyc_clock_now();
	return 0;
}

/* Interrupts that became pending in a stretch run first, even if the next one begins at once. */
static int await_raiser(struct masked *masked, struct cyc_error *err)
{
	const struct cyc_move move = { .traps = cyc_turns_traps(&masked->turns), .comes_back = true };
	const uint64_t since_ns = cyc_clock_now();
	const int status = cyc_stops_move(&masked->stops, &move, err);

	if (!status && !masked->stops.stop.halted) {
		cyc_clock_sleep_until(cyc_clock_now() + QUIET_POLL_NS);
		cyc_turns_take_run(&masked->turns, cyc_clock_now() - since_ns);
	} else if (!status) {
		cyc_turns_take_run(&masked->turns, 0);
	}
	return status;
}

static int advance(struct masked *masked, struct cyc_error *err)
{
	struct cyc_stops *stops = &masked->stops;
	const struct cyc_stop *stop = &stops->stop;
	const uint64_t timeout_ns = masked->job.request.timeout_ns;
	struct cyc_raiser *raiser = stop->halted ? cyc_turns_find(&masked->turns, stop->pc) : NULL;
	struct cyc_raiser *call =
		stop->halted ? cyc_turns_find(&masked->turns, (stop->lr & ~1U) - CALL_BYTES) : NULL;

	if (raiser)
		raiser->ran = true;
	/* Inside another stretch, the core does not stop at the call itself. */
	if (call && call->raised_at == stop->pc)
		call->ran = true;
	if (stop->halted)
		masked->stop_ns = stop->at_ns;
	if (masked->stretches.count && timeout_ns &&
	    cyc_clock_now() - masked->stretches.open[0].at_ns > timeout_ns)
		cyc_stretches_drop(&masked->stretches, CYC_DROP_NOT_RETURNED);
	if (masked->stretches.count || !stop->halted || stop->loss)
		masked->steps_left = 0;
	if (masked->stretches.count)
		return cyc_stretches_advance(&masked->stretches, err);
	if (masked->steps_left) {
		masked->steps_left = stop->pc == masked->steps_to ? 0 : masked->steps_left - 1;
		return cyc_stretches_advance(&masked->stretches, err);
	}
	if (!raiser || !raiser->is_reachable || stop->masked)
		return await_raiser(masked, err);
	if (!stops->overhead.resumes) {
		const int status = cyc_stops_calibrate(stops, CYC_LONG_CALIBRATION, err);

		if (status || !stop->halted)
			return status;
	}
	cyc_turns_take_hit(&masked->turns, raiser);
	masked->steps_to = raiser->raised_at;
	masked->steps_left = raiser->raised_at == stop->pc ? 0 : MAX_STEPS_INTO_HELPER;
	return cyc_stretches_advance(&masked->stretches, err);
}

static int check_health(struct masked *masked, struct cyc_error *err)
{
	const struct cyc_target *target = masked->job.target;

	if (target->resets != masked->resets)
		masked->suspect_resets += cyc_clock_now() - masked->stop_ns < WATCHDOG_NS;
	masked->resets = target->resets;
	if (masked->suspect_resets >= MAX_RESETS)
		return cyc_fail(
			err, CYC_UNSUPPORTED,
			"the target reset %d times; the likely cause is a watchdog that runs on while "
			"the core is halted",
			MAX_RESETS);
	if (target->state.locked_up)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"the core is locked up, after a fault inside a fault handler; reset it");
	return 0;
}

static bool is_over(const struct masked *masked)
{
	const struct cyc_request *request = &masked->job.request;
	const uint64_t now = cyc_clock_now();

	/* An open stretch may be the longest. But a sleep may last for ever. */
	if (masked->steps_left || (masked->stretches.count && !masked->stretches.wakes_at))
		return false;
	if (request->count && cyc_turns_have_enough(&masked->turns))
		return true;
	if (request->duration_ns)
		return now - masked->job.start_ns >= request->duration_ns &&
		       (masked->stretches.count || cyc_turns_went_round(&masked->turns));
	return request->timeout_ns && now - masked->progress_ns > request->timeout_ns;
}

static int masked_step(struct cyc_job *job, uint64_t deadline_ns, struct cyc_error *err)
{
	struct masked *masked = (struct masked *)job;
	int status = 0;

	while (!status && !job->done && cyc_clock_now() < deadline_ns) {
		status = advance(masked, err);
		if (!status)
			status = check_health(masked, err);
		job->done = !status && is_over(masked);
	}
	job->cycles += masked->stops.counter.cycles.total;
	job->halted_ns += masked->stops.halted_ns;
	masked->stops.counter.cycles.total = masked->stops.halted_ns = 0;
	return status;
}

static void masked_interrupt(struct cyc_job *job)
{
	struct masked *masked = (struct masked *)job;

	cyc_stops_forget(&masked->stops);
	cyc_stretches_drop(&masked->stretches, CYC_DROP_LINK);
	cyc_turns_take_gap(&masked->turns);
}

/* What is said of an instruction at which no stretch began. One that only puts back an old value is no place.
 */
static enum cyc_place state_of(const struct cyc_raiser *raiser)
{
	if (raiser->stretches || raiser->has_callers || raiser->write.effect == CYC_MASK_RESTORES)
		return CYC_PLACE_NONE;
	if (raiser->ran)
		return raiser->write.effect == CYC_MASK_RAISES ? CYC_PLACE_NESTED : CYC_PLACE_NONE;
	if (!raiser->was_watched)
		return CYC_PLACE_UNWATCHED;
	return raiser->was_left_out ? CYC_PLACE_NOT_SEEN : CYC_PLACE_NEVER_RAN;
}

static void report_places(struct masked *masked)
{
	struct cyc_job *job = &masked->job;
	const struct cyc_turns *turns = &masked->turns;
	const struct cyc_stop *stop = &masked->stops.stop;
	size_t reachable = 0;

	/* The run ended before the core could begin a stretch there. */
	struct cyc_raiser *last = stop->halted ? cyc_turns_find(turns, stop->pc) : NULL;

	if (last && !last->ran)
		last->was_left_out = true;
	for (size_t i = 0; i < turns->raisers.count; i++) {
		const struct cyc_raiser *raiser = &turns->raisers.items[i];
		uint32_t id;

		reachable += raiser->is_reachable;
		if (state_of(raiser))
			declare(masked, raiser->write.address, raiser->raised_at, state_of(raiser), &id);
	}
	if (reachable > turns->breakpoints)
		cyc_job_notice(
			job, CYC_NOTICE_NOTE,
			"%zu instructions that may mask interrupts took turns on %zu breakpoints, so a "
			"rare stretch may have been missed; watch for longer, or name some functions",
			reachable, turns->breakpoints);
	if (reachable < turns->raisers.count)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "this core's breakpoints do not reach code in RAM, so no stretch that begins "
			       "there was waited for");
	if (!masked->has_figure && !job->failed)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "no stretch with interrupts off was timed; a longer -t waits for one");
	if (masked->lacks_places)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "only the first %d places are listed; name some functions", MAX_PLACES);
}

static void report(struct masked *masked)
{
	struct cyc_job *job = &masked->job;
	const struct cyc_bounds overhead = cyc_overhead_of_stop(&masked->stops.overhead);

	if (masked->stretches.count && !masked->stretches.wakes_at &&
	    cyc_clock_now() - masked->stretches.open[0].at_ns > LONG_STRETCH_NS)
		cyc_stretches_drop(&masked->stretches, CYC_DROP_NOT_RETURNED);
	report_held(masked);
	/* Any other that the end cut short matters only as the first of its place. */
	for (size_t i = 0; i < masked->stretches.count; i++) {
		struct cyc_stretch *stretch = &masked->stretches.open[i];
		struct cyc_raiser *raiser = raiser_of(masked, stretch);

		stretch->cause = CYC_DROP_NOT_RETURNED;
		if (raiser && !raiser->stretches++)
			report_stretch(masked, stretch);
	}
	report_places(masked);
	if (masked->saw_sleep)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "sleep inside a stretch is left out, since an interrupt ends it at once");
	if (masked->saw_too_many_stops)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "a stretch that needed more than %d stops was dropped as unwatched; 'cyccnt "
			       "measure' can time its function",
			       CYC_MAX_STRETCH_STOPS);
	if (masked->stops.overhead.resumes && overhead.low != overhead.high)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "a stop costs from %" PRIu64 " to %" PRIu64
			       " cycles, so the figures are bounds",
			       overhead.low, overhead.high);
}

static void masked_finish(struct cyc_job *job, bool started)
{
	struct masked *masked = (struct masked *)job;

	if (started)
		report(masked);
	cyc_map_release(&masked->ids);
	cyc_map_release(&masked->stretches.waiters);
	free(masked->turns.raisers.items);
	cyc_masks_release(&masked->masks);
}

const struct cyc_job_ops cyc_masked_job = {
	.size = sizeof(struct masked),
	.start = masked_start,
	.step = masked_step,
	.interrupt = masked_interrupt,
	.finish = masked_finish,
};
