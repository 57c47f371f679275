/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What all jobs share: checks, progress, riding out faults of the link, and leaving the target as it was. */
#include "job/ops.h"

#include "base/array.h"
#include "base/units.h"
#include "firmware/core_clock.h"
#include "firmware/verify.h"
#include "probe/speed.h"
#include "target/pwm.h"
#include "target/semihosting.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROGRESS_NS (100 * CYC_NS_PER_MS)
#define PWM_CHECK_NS (200 * CYC_NS_PER_MS)
#define GIVE_UP_NS (2 * CYC_NS_PER_S)
/* A chip in standby drops the link until it wakes. */
#define GIVE_UP_ON_STANDBY_NS (10 * CYC_NS_PER_S)
#define RECONNECT_PAUSE_NS (5 * CYC_NS_PER_MS)

void cyc_job_emit_at(struct cyc_job *job, uint64_t at_ns, struct cyc_event event)
{
	event.at_ns = job->start_ns && at_ns > job->start_ns ? at_ns - job->start_ns : 0;
	/* A link that fails in every step may still be good for some calls. */
	if (event.kind == CYC_EVENT_CALL && !job->broken)
		job->failing_since_ns = 0;
	if (!job->sink_status)
		job->sink_status = cyc_sink_emit(&job->sink, &event, &job->sink_error);
}

void cyc_job_emit(struct cyc_job *job, struct cyc_event event)
{
	cyc_job_emit_at(job, cyc_clock_now(), event);
}

void cyc_job_notice(struct cyc_job *job, enum cyc_notice_level level, const char *format, ...)
{
	char text[CYC_ERROR_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	cyc_job_emit(job, (struct cyc_event){ .kind = CYC_EVENT_NOTICE,
					      .notice = { .level = level, .text = text } });
}

void cyc_job_set_clock(struct cyc_job *job, struct cyc_clock_event clock)
{
	if (!clock.hz && !job->clock_hz)
		return;
	job->clock_hz = clock.hz;
	cyc_job_emit(job, (struct cyc_event){ .kind = CYC_EVENT_CLOCK, .clock = clock });
}

void cyc_job_adopt_clock(struct cyc_job *job, const struct cyc_core_clock *clock)
{
	char text[256];

	if (job->request.clock_hz)
		return;
	cyc_job_set_clock(job, cyc_core_clock_choose(clock));
	if (cyc_core_clock_disagrees(clock, text, sizeof(text)))
		cyc_job_notice(job, CYC_NOTICE_NOTE, "%s", text);
}

int cyc_job_find_clock(struct cyc_job *job, struct cyc_error *err)
{
	struct cyc_core_clock clock = { 0 };
	const int status =
		job->request.clock_hz ? 0 : cyc_core_clock_measure(job->target, job->image, &clock, err);

	if (!status)
		cyc_job_adopt_clock(job, &clock);
	return status;
}

int cyc_job_freeze(struct cyc_job *job, bool *watchdogs_frozen, struct cyc_error *err)
{
	struct cyc_target *target = job->target;
	bool frozen = true;
	/* First, so that it is undone last: without the clock, a sleeping chip may ignore the other writes.
	 */
	int status = cyc_target_count_sleep(target, err);

	if (!status)
		status = cyc_target_freeze_watchdogs(target, watchdogs_frozen, err);
	if (!status && job->request.freeze_timers)
		status = cyc_target_freeze_timers(target, &frozen, err);
	if (status || frozen)
		return status;
	return cyc_fail(err, CYC_UNSUPPORTED, "%s; leave out --freeze timers",
			target->core.chip ? "this chip ignores the request to freeze its timers"
					  : "cyccnt does not know how to freeze this chip's timers");
}

static struct cyc_progress_event totals(const struct cyc_job *job)
{
	return (struct cyc_progress_event){
		.ns = cyc_clock_now() - job->start_ns,
		.cycles = job->cycles,
		.halts = job->target->halts,
		.halted_ns = job->halted_ns,
		.resets = job->target->resets,
	};
}

static void report_progress(struct cyc_job *job, struct cyc_progress_event now)
{
	const struct cyc_progress_event *before = &job->reported;
	const struct cyc_progress_event change = {
		.ns = now.ns - before->ns,
		.cycles = now.cycles - before->cycles,
		.halts = now.halts - before->halts,
		.halted_ns = now.halted_ns - before->halted_ns,
		.resets = now.resets - before->resets,
	};

	cyc_job_emit(job, (struct cyc_event){ .kind = CYC_EVENT_PROGRESS, .progress = change });
	job->reported = now;
}

static int sink_outcome(const struct cyc_job *job, struct cyc_error *err)
{
	if (job->sink_status)
		*err = job->sink_error;
	return job->sink_status;
}

static int check_image(struct cyc_job *job, struct cyc_error *err)
{
	struct cyc_comparison comparison;
	const struct cyc_request *request = &job->request;
	const struct cyc_verify_scope scope = { .names = request->what,
						.count = request->what_count,
						.from_boot = request->reset || request->wait_reset };
	const int status = cyc_verify_quickly(job->target, job->image, &scope, &comparison, err);

	if (status == CYC_UNSUPPORTED && request->force)
		return 0;
	if (status == CYC_UNSUPPORTED)
		cyc_error_append(err, "; --force goes on without comparing the ELF");
	if (status || !comparison.differs)
		return status;
	cyc_verify_explain(job->image, &comparison, err);
	if (!job->request.force) {
		cyc_error_append(err, "; --force goes on regardless");
		return CYC_INVALID;
	}
	cyc_job_notice(job, CYC_NOTICE_NOTE, "names may be wrong: %s", err->message);
	return 0;
}

static void describe_link(struct cyc_job *job)
{
	const struct cyc_link_info *link = &job->target->link->info;

	if (link->advice[0])
		cyc_job_notice(job, CYC_NOTICE_NOTE, "%s", link->advice);
	if (link->speed_is_auto)
		cyc_job_notice(job, CYC_NOTICE_NOTE, "the SWD clock is %s, chosen automatically",
			       cyc_format_frequency(link->speed_hz).text);
}

static int begin(struct cyc_job *job, struct cyc_error *err)
{
	struct cyc_target *target = job->target;
	char core[sizeof(target->core.name) + sizeof(target->core.revision)];
	const struct cyc_source_event source = {
		.probe = target->link->info.name,
		.core = core,
		.chip = target->core.chip ? target->core.chip->name : NULL,
	};

	snprintf(core, sizeof(core), "%s %s", target->core.name, target->core.revision);
	cyc_job_emit(job, (struct cyc_event){ .kind = CYC_EVENT_SOURCE, .source = source });
	describe_link(job);
	if (job->request.clock_hz)
		cyc_job_set_clock(job, (struct cyc_clock_event){ .hz = job->request.clock_hz,
								 .source = CYC_CLOCK_GIVEN });

	/* An earlier job may have found the need for it, and has undone it. */
	int status = cyc_target_keep_clock_in_sleep(target, err);

	if (!status)
		status = cyc_semihosting_pass_on(target, err);
	if (target->sleep_bus == CYC_SLEEP_CLOCK_KEPT)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "the chip cannot be read while it sleeps, so its clock is kept on in sleep "
			       "for this run; it "
			       "draws more current, and the counter counts sleep");
	if (!status && job->image && !job->request.image_checked)
		status = check_image(job, err);
	return status ? status : job->ops->start(job, err);
}

int cyc_job_start(const struct cyc_job_ops *ops, const struct cyc_request *request, struct cyc_target *target,
		  struct cyc_image *image, const struct cyc_sink *sink, struct cyc_job **job,
		  struct cyc_error *err)
{
	struct cyc_job *started = calloc(1, ops->size);

	if (!started)
		return cyc_fail_memory(err);
	*started = (struct cyc_job){
		.ops = ops,
		.request = *request,
		.target = target,
		.image = image,
		.sink = *sink,
		.mark = cyc_target_mark(target),
		.reported = { .halts = target->halts, .resets = target->resets },
	};

	const int status = begin(started, err);

	if (status) {
		ops->finish(started, false);
		cyc_target_restore(target, started->mark, &(struct cyc_error){ 0 });
		free(started);
		return status;
	}
	started->start_ns = cyc_clock_now();
	*job = started;
	return 0;
}

static int mend(struct cyc_job *job, struct cyc_error *err)
{
	const bool is_off = job->link_error.status == CYC_NO_TARGET;
	int status = is_off ? cyc_link_reconnect(job->target->link, err) : 0;

	job->link_dropped |= is_off;
	if (!status)
		status = cyc_target_rearm(job->target, err);
	if (!status && job->ops->resume)
		status = job->ops->resume(job, err);
	if (status) {
		cyc_clock_sleep_until(cyc_clock_now() + RECONNECT_PAUSE_NS);
		return status;
	}
	job->link_drops += job->link_dropped;
	job->link_dropped = false;
	job->broken = false;
	return 0;
}

/* 0 if the failure is worth riding out. */
static int note_failure(struct cyc_job *job, int status, struct cyc_error *err)
{
	const uint64_t now = cyc_clock_now();
	const uint64_t duration_ns = job->request.duration_ns;
	const uint64_t standby_ns = job->request.timeout_ns ? CYC_MAX(GIVE_UP_NS, job->request.timeout_ns)
							    : GIVE_UP_ON_STANDBY_NS;
	const uint64_t patience_ns = status == CYC_NO_TARGET || status == CYC_BUSY ? standby_ns : GIVE_UP_NS;

	if (!job->broken)
		job->ops->interrupt(job);
	if (!job->failing_since_ns)
		job->failing_since_ns = now;
	if (!cyc_link_may_recover(status) || now - job->failing_since_ns > patience_ns)
		return status;
	job->link_errors += !job->broken;
	job->link_error = *err;
	if (!job->broken && cyc_speed_step_down(job->target->link, status)) {
		cyc_job_notice(job, CYC_NOTICE_NOTE, "the SWD clock was lowered to %s after a link error",
			       cyc_format_frequency(job->target->link->info.speed_hz).text);
		/* The target was there all along. */
		job->link_error.status = CYC_GARBLED;
	}
	job->broken = true;
	job->done |= duration_ns && now - job->start_ns >= duration_ns;
	return 0;
}

/* Only the cause: the advice that follows it is of no use in a recording. */
static void keep_failure(struct cyc_job *job, const struct cyc_error *err)
{
	char text[CYC_ERROR_MAX];

	snprintf(text, sizeof(text), "ended early: %.*s", (int)strcspn(err->message, ";\n"), err->message);
	cyc_job_emit(job, (struct cyc_event){ .kind = CYC_EVENT_NOTICE,
					      .notice = { .level = CYC_NOTICE_INCOMPLETE,
							  .text = text,
							  .is_failure = true } });
}

static int check_pwm(struct cyc_job *job, struct cyc_error *err)
{
	const uint64_t now = cyc_clock_now();
	struct cyc_live_pwm live;

	if (!job->yields_to_pwm || job->done ||
	    now - CYC_MAX(job->pwm_checked_ns, job->start_ns) < PWM_CHECK_NS)
		return 0;
	job->pwm_checked_ns = now;

	const int status = cyc_target_find_live_pwm(job->target, &live, err);

	if (status || !live.count)
		return status;
	return cyc_fail(
		err, CYC_UNSUPPORTED,
		"the outputs of %s have gone live, so the core is no longer halted; run the command again "
		"for a method that does not halt, or add --method halt if a halt can do no harm",
		live.names);
}

int cyc_job_step(struct cyc_job *job, struct cyc_error *err)
{
	const bool mending = job->broken;
	int status = mending ? mend(job, err) : job->ops->step(job, cyc_clock_now() + CYC_JOB_STEP_NS, err);

	if (!status)
		status = cyc_semihosting_pass_on(job->target, err);
	if (!status)
		status = check_pwm(job, err);
	if (status)
		status = note_failure(job, status, err);
	else if (!mending)
		job->failing_since_ns = 0;

	const struct cyc_progress_event now = totals(job);

	if (now.ns - job->reported.ns >= PROGRESS_NS)
		report_progress(job, now);
	if (!status)
		status = sink_outcome(job, err);
	if (status && !job->failed)
		keep_failure(job, err);
	job->failed |= status != 0;
	return status;
}

bool cyc_job_done(const struct cyc_job *job)
{
	return job->done || job->failed;
}

uint64_t cyc_job_open_since(const struct cyc_job *job)
{
	return job->ops->open_since ? job->ops->open_since(job) : 0;
}

static void report_link(struct cyc_job *job)
{
	if (job->link_drops)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "the target stopped answering (%s in all), as it does in standby or without "
			       "power; it was reconnected and set up again",
			       cyc_format_count(job->link_drops).text);
	if (job->link_errors > job->link_drops && !job->failed)
		cyc_job_notice(job, CYC_NOTICE_NOTE, "link errors (%s in all) cost some data; the last: %s",
			       cyc_format_count(job->link_errors).text, job->link_error.message);
}

int cyc_job_finish(struct cyc_job *job, struct cyc_error *err)
{
	const uint64_t ns = cyc_clock_now() - job->start_ns;

	job->ops->finish(job, true);

	const bool was_halted = job->target->state.halted && cyc_target_mark(job->target) > job->mark;
	const uint64_t restore_start_ns = cyc_clock_now();
	int status = cyc_target_restore(job->target, job->mark, err);

	if (was_halted)
		job->halted_ns += cyc_clock_now() - restore_start_ns;

	struct cyc_progress_event last = totals(job);

	last.ns = CYC_MAX(ns, last.halted_ns);
	report_link(job);
	report_progress(job, last);
	if (!status)
		status = sink_outcome(job, err);
	free(job);
	return status;
}
