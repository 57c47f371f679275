/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/watch.h"

#include "base/array.h"
#include "firmware/vectors.h"

#include <inttypes.h>

#define SAY_ARMED_NS (500 * CYC_NS_PER_MS)
#define LONGEST_TURN_NS (5 * CYC_NS_PER_S)
/* A site with so many drops and not one figure is hopeless. */
#define HOPELESS_DROPS 5000
/* Above one drop for this many figures, the figures may not be typical. */
#define CALLS_PER_TOLERATED_DROP 10

static int add_site(struct cyc_watch *watch, const char *what, const struct cyc_vectors *vectors,
		    struct cyc_error *err)
{
	struct cyc_watch_site *site = &watch->sites[watch->site_count];
	const int status = cyc_site_resolve(watch->job->image, what, &site->site, err);

	if (status)
		return status;
	for (size_t i = 0; i < watch->site_count; i++) {
		if (watch->sites[i].site.from == site->site.from && watch->sites[i].site.to == site->site.to)
			return 0;
	}

	const struct cyc_watch_means means = {
		.method = watch->method,
		.comparators = watch->comparator_count,
		.is_handler = cyc_vectors_exception_of(vectors, site->site.from) != 0,
	};

	watch->site_count++;
	return cyc_watch_plan_make(watch->job->image, &site->site, means, &site->plan, err);
}

static void declare(struct cyc_watch *watch, const struct cyc_watch_site *site)
{
	const struct cyc_timing_event timing = {
		.id = (uint32_t)(site - watch->sites),
		.name = site->site.name,
		.method = watch->method,
		.address = site->site.from,
		.end_address = site->site.to,
	};

	cyc_job_emit(watch->job, (struct cyc_event){ .kind = CYC_EVENT_TIMING, .timing = timing });
	if (site->site.note[0])
		cyc_job_notice(watch->job, CYC_NOTICE_NOTE, "%s", site->site.note);
}

static int take_comparators(struct cyc_watch *watch, uint32_t most, struct cyc_error *err)
{
	struct cyc_target *target = watch->job->target;
	int status = cyc_comparators_survey(target, err);
	uint32_t index;

	while (!status && watch->comparator_count < CYC_COUNT(watch->comparators) &&
	       cyc_watchpoint_take(target, watch->purpose, &index) && index < most)
		watch->comparators[watch->comparator_count++] = index;
	if (!status)
		status = cyc_target_poll(target, err);
	/* A job without an end can wait for it to run. */
	if (!status && target->state.halted && watch->job->request.count)
		return cyc_fail(
			err, CYC_UNSUPPORTED,
			"the core is halted, and a method that never halts leaves it so; resume it in "
			"your debugger, or use --method halt");
	return status;
}

int cyc_watch_start(struct cyc_watch *watch, uint32_t most_comparators, struct cyc_error *err)
{
	struct cyc_job *job = watch->job;
	struct cyc_vectors vectors;
	int status = take_comparators(watch, most_comparators, err);

	if (!status)
		status = cyc_vectors_read(job->target, &vectors, err);
	if (!status)
		status = cyc_vectors_switch_tasks(&vectors, job->image, &watch->has_tasks, err);
	for (size_t i = 0; i < job->request.what_count && !status; i++)
		status = add_site(watch, job->request.what[i], &vectors, err);
	if (status)
		return status;
	for (size_t i = 0; i < watch->site_count; i++)
		declare(watch, &watch->sites[i]);
	if (watch->has_tasks && watch->method == CYC_METHOD_TRACE)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "the firmware switches tasks; a call in which it does is dropped, so the "
			       "longest may be missing");
	else if (watch->has_tasks)
		cyc_job_notice(
			job, CYC_NOTICE_NOTE,
			"the firmware switches tasks, and comparators cannot tell one task's call from "
			"another's; the figures hold for code that only one task is in at a time");
	watch->site = watch->sites;
	return 0;
}

int cyc_watch_arm(struct cyc_watch *watch, bool on, struct cyc_error *err)
{
	const struct cyc_watch_plan *plan = &watch->site->plan;
	struct cyc_batch batch = { 0 };

	/* The entry last, so that no call can be seen to begin while its end is not watched. */
	cyc_watchpoint_queue(watch->job->target, &batch, watch->comparators[0], CYC_WATCH_OFF, 0);
	for (size_t i = 0; i + 1 < watch->comparator_count; i++)
		cyc_watchpoint_queue(watch->job->target, &batch, watch->comparators[i + 1],
				     on && i < plan->exit_count ? watch->purpose : CYC_WATCH_OFF,
				     plan->exits[i].address);
	if (on)
		cyc_watchpoint_queue(watch->job->target, &batch, watch->comparators[0], watch->purpose,
				     plan->entry);
	if (!watch->turn_ns)
		watch->turn_ns = watch->waiting_since_ns = cyc_clock_now();
	return cyc_target_run(watch->job->target, &batch, err);
}

static bool is_hopeless(const struct cyc_watch *watch, const struct cyc_watch_site *site)
{
	return site->is_refused || (watch->job->request.count && site->drops_in_a_row >= HOPELESS_DROPS);
}

static bool is_open(const struct cyc_watch *watch, const struct cyc_watch_site *site)
{
	const uint64_t count = watch->job->request.count;

	return (!count || site->calls < count) && !is_hopeless(watch, site);
}

void cyc_watch_call(void *context, size_t exit, uint64_t low, uint64_t high, uint64_t at)
{
	struct cyc_watch *watch = context;
	struct cyc_watch_site *site = watch->site;
	const struct cyc_call_event call = { .id = (uint32_t)(site - watch->sites),
					     .call = cyc_watch_figure(&site->plan.exits[exit], low, high) };

	if (!is_open(watch, site))
		return;
	cyc_job_emit_at(watch->job, at, (struct cyc_event){ .kind = CYC_EVENT_CALL, .call = call });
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

	if (!is_open(watch, site))
		return;
	cyc_job_emit(watch->job, (struct cyc_event){ .kind = CYC_EVENT_DROP, .drop = drop });
	site->drops[cause]++;
	site->drops_in_a_row += !site->calls;
	watch->said_armed = true;
}

static size_t count_open(const struct cyc_watch *watch)
{
	size_t count = 0;

	for (size_t i = 0; i < watch->site_count; i++)
		count += is_open(watch, &watch->sites[i]);
	return count;
}

bool cyc_watch_turn_is_over(const struct cyc_watch *watch, uint64_t turn_ns, bool in_call)
{
	const uint64_t timeout_ns = watch->job->request.timeout_ns;

	/* Every site must have had a turn by the time-out. */
	if (timeout_ns)
		turn_ns = CYC_MIN(turn_ns, timeout_ns / 2);
	if (!is_open(watch, watch->site))
		return count_open(watch) > 0;
	return count_open(watch) > 1 &&
	       cyc_clock_now() - watch->turn_ns > (in_call ? LONGEST_TURN_NS : turn_ns);
}

void cyc_watch_next_turn(struct cyc_watch *watch)
{
	for (size_t i = 0; i < watch->site_count; i++) {
		watch->site = &watch->sites[(size_t)(watch->site - watch->sites + 1) % watch->site_count];
		if (is_open(watch, watch->site))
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

static const char *advice(const struct cyc_watch *watch, enum cyc_drop_cause cause)
{
	switch (cause) {
	case CYC_DROP_TOO_SHORT:
		return "they are too short for polling at this speed, or fell into its gaps on a busy "
		       "computer; raise --speed, time a caller, or use --method trace or halt";
	case CYC_DROP_UNPAIRED:
		return watch->method == CYC_METHOD_POLL ? "they come too close together to tell apart; raise "
							  "--speed, time a caller, or "
							  "use --method trace or halt"
							: "they overlap, or end unseen; use --method halt";
	case CYC_DROP_OVERFLOW:
		return "the SWO link lost or delayed their packets; raise --swo, or time something that is "
		       "longer or rarer";
	case CYC_DROP_COUNTER_CHANGED:
		return "the cycle counter was written, or stood still as it can in sleep; use --method trace "
		       "or halt";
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

	if (site->is_refused)
		cyc_job_notice(
			job, CYC_NOTICE_INCOMPLETE,
			"%s: it was entered again before it had returned, perhaps by another task, so its "
			"calls cannot be paired and those before may be wrong; use --method halt",
			name);
	else if (!job->done)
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
			       advice(watch, commonest));
	if (!job->failed && (site->is_refused || site->calls < job->request.count))
		report_shortfall(watch, site, drops, in_call);
}

void cyc_watch_report(struct cyc_watch *watch, bool in_call)
{
	for (size_t i = 0; i < watch->site_count; i++)
		report_site(watch, &watch->sites[i], in_call && watch->site == &watch->sites[i]);
	if (in_call && watch->job->done)
		cyc_watch_drop(watch, CYC_DROP_NOT_RETURNED);
}
