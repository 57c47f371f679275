/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/watch.h"

#include "base/array.h"
#include "image/code/hazards.h"
#include "job/whereabouts.h"
#include "result/result.h"
#include "trace/calls.h"

#include <inttypes.h>
#include <stdlib.h>

#define CORTEX_M7 0xc27
#define SAY_ARMED_NS (500 * CYC_NS_PER_MS)
#define LONGEST_TURN_NS (5 * CYC_NS_PER_S)
/* A site with so many drops and not one figure is hopeless. */
#define HOPELESS_DROPS 5000
/* Above one drop for this many figures, the figures may not be typical. */
#define CALLS_PER_TOLERATED_DROP 10

static int add_site(struct cyc_watch *watch, const char *what, struct cyc_error *err)
{
	struct cyc_watch_site *site = &watch->sites[watch->site_count];
	const int status = cyc_site_resolve(watch->job->image, what, &site->site, err);

	if (status)
		return status;
	for (size_t i = 0; i < watch->site_count; i++) {
		if (watch->sites[i].site.from == site->site.from && watch->sites[i].site.to == site->site.to)
			return 0;
	}
	watch->site_count++;
	return cyc_watch_plan_make(watch->job->image, &site->site, &watch->means, &site->plan, err);
}

static void declare(struct cyc_watch *watch, const struct cyc_watch_site *site)
{
	const struct cyc_timing_event timing = {
		.id = (uint32_t)(site - watch->sites),
		.name = site->site.name,
		.method = site->plan.kind == CYC_WATCH_BY_FRAME ? CYC_METHOD_FRAMES : watch->means.method,
		.address = site->site.from,
		.end_address = site->site.to,
	};

	cyc_job_emit(watch->job, (struct cyc_event){ .kind = CYC_EVENT_TIMING, .timing = timing });
	if (site->site.note[0])
		cyc_job_notice(watch->job, CYC_NOTICE_NOTE, "%s", site->site.note);
	if (site->site.misses_copies)
		cyc_job_emit(watch->job, (struct cyc_event){ .kind = CYC_EVENT_DROP,
							     .drop = { timing.id, CYC_DROP_UNWATCHED, 1 } });
}

static int examine(struct cyc_target *target, struct cyc_image *image, enum cyc_method method,
		   struct cyc_watch *watch, struct cyc_error *err)
{
	const bool traces = method == CYC_METHOD_TRACE;
	struct cyc_watch_means *means = &watch->means;
	int status = cyc_comparators_survey(target, err);
	uint32_t index;

	*means = (struct cyc_watch_means){
		.method = method,
		.vectors = &watch->vectors,
		.core = target->link->info.core,
		.traces_exceptions = traces,
		.traces_frames = traces && target->core.architecture == CYC_ARMV7M,
		.is_dual_issue = target->core.part == CORTEX_M7,
		.sleep_may_stop_counter =
			!traces && !(target->core.chip && target->core.chip->sleep_clock.address),
		.must_guard_counter = !traces && (!image || cyc_hazards_name_counter(image)),
	};
	while (!status && cyc_watchpoint_take(target, CYC_WATCH_MATCH_PC, &index) &&
	       (!traces || index < CYC_TRACE_COMPARATORS))
		watch->comparators[means->comparators++] = index;
	/* Without the table the plans would miss handlers and task switches, but need not be refused for it.
	 */
	if (!status && watch->job && target->sleep_bus != CYC_SLEEP_UNKNOWN)
		cyc_target_need_memory(target, err);
	return status ? status : cyc_vectors_read(target, &watch->vectors, err);
}

int cyc_watch_check_sites(const struct cyc_request *request, struct cyc_target *target,
			  struct cyc_image *image, enum cyc_method method, struct cyc_watch_fit *fit,
			  struct cyc_error *err)
{
	struct cyc_watch *watch = calloc(1, sizeof(*watch));

	*fit = (struct cyc_watch_fit){ 0 };
	if (!watch)
		return cyc_fail_memory(err);

	struct cyc_watch_site *site = watch->sites;
	int status = examine(target, image, method, watch, err);

	for (size_t i = 0; i < request->what_count && !status; i++) {
		if ((status = cyc_site_resolve(image, request->what[i], &site->site, err)))
			break;

		const struct cyc_function *function =
			image ? cyc_image_function_at(image, site->site.from) : NULL;

		fit->has_brief |= function && cyc_frame_is_brief(image, function);
		fit->planned +=
			!cyc_watch_plan_make(image, &site->site, &watch->means, &site->plan, &fit->why_not);
	}
	cyc_comparators_release(target);
	free(watch);
	return status;
}

int cyc_watch_start(struct cyc_watch *watch, enum cyc_method method, struct cyc_error *err)
{
	struct cyc_job *job = watch->job;
	int status = examine(job->target, job->image, method, watch, err);

	if (!status)
		status = cyc_target_poll(job->target, err);
	/* A job without an end can wait for it to run. */
	if (!status && job->target->state.halted && job->request.count)
		return cyc_fail(
			err, CYC_UNSUPPORTED,
			"the core is halted, and a method that never halts leaves it so; resume it in "
			"your debugger, or use --method halt");
	for (size_t i = 0; i < job->request.what_count && !status; i++)
		status = add_site(watch, job->request.what[i], err);
	for (size_t i = 0; i < watch->site_count && !status; i++)
		declare(watch, &watch->sites[i]);
	watch->site = watch->sites;
	return status;
}

int cyc_watch_yield(struct cyc_watch *watch, bool *has_yielded, struct cyc_error *err)
{
	const uint32_t *words[CYC_MAX_WATCHPOINTS];
	const size_t count = watch->means.comparators;
	struct cyc_batch batch = { 0 };
	size_t kept = 0;
	bool matched;

	*has_yielded = false;
	for (size_t i = 0; i < count; i++)
		words[i] = cyc_watchpoint_queue_check(&batch, watch->comparators[i]);

	int status = count ? cyc_target_run(watch->job->target, &batch, err) : 0;

	for (size_t i = 0; i < count && !status; i++) {
		if (cyc_watchpoint_take_check(watch->job->target, watch->comparators[i], words[i], &matched))
			watch->comparators[kept++] = watch->comparators[i];
	}
	if (status || kept == count)
		return status;
	*has_yielded = true;
	watch->means.comparators = kept;
	cyc_job_notice(watch->job, CYC_NOTICE_NOTE,
		       "the firmware took a DWT comparator for itself, so cyccnt no longer uses it");
	for (size_t i = 0; i < watch->site_count && !status; i++)
		status = cyc_watch_plan_make(watch->job->image, &watch->sites[i].site, &watch->means,
					     &watch->sites[i].plan, err);
	return status;
}

int cyc_watch_arm(struct cyc_watch *watch, bool on, struct cyc_error *err)
{
	const struct cyc_watch_plan *plan = &watch->site->plan;
	struct cyc_target *target = watch->job->target;
	struct cyc_batch batch = { 0 };
	const uint32_t *next = watch->comparators + 1;

	for (size_t i = 0; i < watch->means.comparators; i++)
		cyc_watchpoint_queue(target, &batch, watch->comparators[i], CYC_WATCH_OFF, 0);
	on &= plan->kind == CYC_WATCH_BY_PC;
	for (size_t i = 0; on && i < plan->watched_exits; i++)
		cyc_watchpoint_queue(target, &batch, *next++, watch->purpose, plan->exits[i].address);
	for (size_t i = 0; on && i < plan->hazard_count; i++)
		cyc_watchpoint_queue(target, &batch, *next++,
				     plan->hazards[i].is_variable ? watch->write_purpose : watch->purpose,
				     plan->hazards[i].address);
	/* The entry last, so that no call can be seen to begin while its end is not watched. */
	if (on)
		cyc_watchpoint_queue(target, &batch, watch->comparators[0], watch->purpose, plan->entry);
	if (!watch->turn_ns)
		watch->turn_ns = watch->waiting_since_ns = cyc_clock_now();
	return batch.access_count ? cyc_target_run(target, &batch, err) : 0;
}

bool cyc_watch_is_open(const struct cyc_watch *watch, const struct cyc_watch_site *site)
{
	const uint64_t count = watch->job->request.count;

	return !count || (site->calls < count && site->drops_in_a_row < HOPELESS_DROPS);
}

void cyc_watch_call(void *context, const struct cyc_paired_call *call)
{
	struct cyc_watch *watch = context;
	struct cyc_watch_site *site = watch->site;
	struct cyc_call_event event = cyc_watch_figure(&site->plan.exits[call->exit], call);

	if (site->plan.exits[call->exit].is_lost)
		cyc_watch_drop(watch, CYC_DROP_UNWATCHED);
	if (site->plan.exits[call->exit].is_lost || !cyc_watch_is_open(watch, site))
		return;
	event.id = (uint32_t)(site - watch->sites);
	cyc_job_emit_at(watch->job, call->at, (struct cyc_event){ .kind = CYC_EVENT_CALL, .call = event });
	site->plan.exits[call->exit].is_used = true;
	site->calls++;
	site->drops_in_a_row = 0;
	watch->waiting_since_ns = cyc_clock_now();
	watch->said_armed = true;
}

void cyc_watch_drop(void *context, enum cyc_drop_cause cause)
{
	struct cyc_watch *watch = context;
	struct cyc_watch_site *site = watch->site;
	const struct cyc_drop_event drop = { .id = (uint32_t)(site - watch->sites),
					     .cause = cause,
					     .count = 1 };

	if (!cyc_watch_is_open(watch, site))
		return;
	cyc_job_emit(watch->job, (struct cyc_event){ .kind = CYC_EVENT_DROP, .drop = drop });
	site->drops[cause]++;
	site->drops_in_a_row += !site->calls;
	site->ends_unseen |= cause == CYC_DROP_UNPAIRED;
	watch->said_armed = true;
}

static bool wants_other_exits(const struct cyc_watch *watch)
{
	return watch->site->ends_unseen && cyc_watch_plan_can_rotate(&watch->site->plan);
}

static size_t count_open(const struct cyc_watch *watch)
{
	size_t count = 0;

	for (size_t i = 0; i < watch->site_count; i++)
		count += cyc_watch_is_open(watch, &watch->sites[i]);
	return count;
}

bool cyc_watch_turn_is_over(const struct cyc_watch *watch, uint64_t turn_ns, bool in_call)
{
	const uint64_t timeout_ns = watch->job->request.timeout_ns;

	/* Every site must have had a turn by the time-out. */
	if (timeout_ns)
		turn_ns = CYC_MIN(turn_ns, timeout_ns / 2);
	if (!cyc_watch_is_open(watch, watch->site))
		return count_open(watch) > 0;
	if (wants_other_exits(watch) && cyc_clock_now() - watch->turn_ns > turn_ns / 4)
		return true;
	return count_open(watch) > 1 &&
	       cyc_clock_now() - watch->turn_ns > (in_call ? LONGEST_TURN_NS : turn_ns);
}

void cyc_watch_next_turn(struct cyc_watch *watch, uint64_t open_since_ns)
{
	/* A call that began only lately is like those in the others' turns, which nobody sees either. */
	if (open_since_ns && open_since_ns + LONGEST_TURN_NS / 2 < cyc_clock_now())
		cyc_watch_drop(watch, CYC_DROP_NOT_RETURNED);
	if (wants_other_exits(watch))
		cyc_watch_plan_rotate(&watch->site->plan);
	watch->site->ends_unseen = false;
	for (size_t i = 0; i < watch->site_count; i++) {
		watch->site = &watch->sites[(size_t)(watch->site - watch->sites + 1) % watch->site_count];
		if (cyc_watch_is_open(watch, watch->site))
			break;
	}
	watch->turn_ns = cyc_clock_now();
}

/* Each site is watched for its share of the time only, so each gets the whole time-out. */
static bool has_timed_out(const struct cyc_watch *watch)
{
	const uint64_t timeout_ns = watch->job->request.timeout_ns;

	return timeout_ns &&
	       (cyc_clock_now() - watch->waiting_since_ns) / CYC_MAX(count_open(watch), 1) > timeout_ns;
}

void cyc_watch_check_done(struct cyc_watch *watch)
{
	watch->job->done = !count_open(watch) || has_timed_out(watch);
	if (!watch->said_armed && cyc_clock_now() - watch->waiting_since_ns > SAY_ARMED_NS) {
		cyc_job_notice(watch->job, CYC_NOTICE_STATUS, "armed; waiting for a call");
		watch->said_armed = true;
	}
}

#define NO_POLLING "time a caller, or use --swo BAUD or --method halt"

static const char *advice(const struct cyc_watch *watch, const struct cyc_watch_plan *plan,
			  enum cyc_drop_cause cause)
{
	const bool may_go_faster = cyc_link_may_go_faster(watch->job->target->link);

	switch (cause) {
	case CYC_DROP_TOO_SHORT:
		return may_go_faster
			       ? "they are too short for polling at this speed; raise --speed, " NO_POLLING
			       : "they are too short for polling with this probe; " NO_POLLING;
	case CYC_DROP_HOST_STALLED:
		return "they are too short for the gaps in the polling, which a J-Link or a busy computer "
		       "leaves; " NO_POLLING;
	case CYC_DROP_UNWATCHED:
		return "they left by a tail call or a conditional return; time a caller, or use --method "
		       "halt";
	case CYC_DROP_UNPAIRED:
		if (plan->is_partial)
			return "they may have left by exits that had no comparator; time a caller, or use "
			       "--method halt";
		if (plan->ends_at_pendsv || (plan->hazard_count && !plan->hazards[0].is_sleep))
			return "they came too close to other calls, or tasks were switched in them; time a "
			       "caller, or use --method halt";
		if (watch->means.method != CYC_METHOD_POLL)
			return "they overlap, or their ends were not seen; use --method halt";
		return may_go_faster
			       ? "they come too close together to tell apart; raise --speed, " NO_POLLING
			       : "they come too close together to tell apart; " NO_POLLING;
	case CYC_DROP_OVERFLOW:
		return "the SWO link lost or delayed their packets; raise --swo, or time something that is "
		       "longer or rarer";
	case CYC_DROP_COUNTER_CHANGED:
		return "the cycle counter was written, or stood still as it can in sleep; use --swo BAUD or "
		       "--method halt";
	case CYC_DROP_RESET:
		return "the target keeps resetting, or losing its debug set-up in sleep";
	case CYC_DROP_FOREIGN_STOP:
		return "something else halts the core";
	default:
		return "the link keeps failing or stalling; shorten the wires or lower --speed";
	}
}

static void report_shortfall(struct cyc_watch *watch, const struct cyc_watch_site *site, uint64_t drops,
			     bool in_call)
{
	struct cyc_job *job = watch->job;
	const struct cyc_label timeout = cyc_format_seconds(cyc_seconds(job->request.timeout_ns));
	const char *name = site->site.name;

	if (!job->done)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "%s: interrupted after %" PRIu64 " of %" PRIu64 " calls", name, site->calls,
			       job->request.count);
	else if (drops && !site->calls)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE, "%s: every call was dropped", name);
	else if (in_call && !drops)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "%s: entered, not returned within %s; a longer --timeout waits for it", name,
			       timeout.text);
	else if (!site->calls)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE, "%s: never seen to be entered in %s%s", name,
			       timeout.text,
			       watch->site_count > 1 ? "; it was watched in turns, so time it alone" : "");
	else
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "%s: %" PRIu64 " of %" PRIu64
			       " calls, then none for %s; ask for fewer with -n, "
			       "or wait longer with --timeout",
			       name, site->calls, job->request.count, timeout.text);
}

static void report_site(struct cyc_watch *watch, const struct cyc_watch_site *site, bool in_call)
{
	const struct cyc_job *job = watch->job;
	enum cyc_drop_cause commonest = 0;
	uint64_t drops = 0;

	for (enum cyc_drop_cause cause = 0; cause < CYC_DROP_CAUSE_COUNT; cause++) {
		drops += site->drops[cause];
		if (site->drops[cause] > site->drops[commonest])
			commonest = cause;
	}
	if (drops * CALLS_PER_TOLERATED_DROP > site->calls)
		cyc_job_notice(watch->job, CYC_NOTICE_NOTE, "%s: calls were dropped%s: %s", site->site.name,
			       site->calls ? ", so the rest may not be typical" : "",
			       advice(watch, &site->plan, commonest));
	if (!job->failed && site->calls < job->request.count)
		report_shortfall(watch, site, drops, in_call);
}

void cyc_watch_report(struct cyc_watch *watch, bool in_call)
{
	for (size_t i = 0; i < watch->site_count; i++)
		report_site(watch, &watch->sites[i], in_call && watch->site == &watch->sites[i]);
	if (watch->job->done && !watch->job->failed && count_open(watch) &&
	    !cyc_drops_total(watch->site->drops))
		cyc_job_say_whereabouts(watch->job, NULL);
	if (in_call && watch->job->done)
		cyc_watch_drop(watch, CYC_DROP_NOT_RETURNED);
}
