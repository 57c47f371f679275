/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job behind `cyccnt measure --method poll`: streams rounds of the counter and the comparators' flags. */
#include "measure/calls/poll/poll.h"

#include "base/array.h"
#include "measure/calls/poll/pair.h"
#include "measure/calls/watch.h"
#include "probe/stream.h"
#include "target/cycles.h"

#define TURN_NS (200 * CYC_NS_PER_MS)
/* Room for firmware that speeds its clock up. */
#define CLOCK_MARGIN 2
/* Each read has an address of its own, and so takes 6 bytes of a request where a repeated one takes 4 of the
 * answer. */
#define READS_PER_BATCH(reads_per_packet) ((reads_per_packet)*2 / 3)
#define FEWEST_READS_PER_BATCH 30
/* After the rounds: the guard, DWT_CTRL and DHCSR. */
#define CHECK_READS 3

struct poll {
	struct cyc_job job;
	struct cyc_watch watch;
	struct cyc_poll_pair pair;
	struct cyc_stream *stream;
	uint64_t resets;
	uint64_t last_sent_ns;
	bool needs_arming;
	bool counts_sleep; /* the counter has been seen to run while the core slept */
};

static size_t round_size(const struct poll *poll)
{
	return 2 + poll->watch.site->plan.watched_exits + poll->watch.site->plan.hazard_count;
}

static void fill(void *context, struct cyc_batch *batch)
{
	const struct poll *poll = context;
	const struct cyc_watch *watch = &poll->watch;
	const size_t wanted = READS_PER_BATCH(poll->job.target->link->info.reads_per_packet);
	const size_t reads = CYC_MIN(CYC_MAX(wanted, FEWEST_READS_PER_BATCH), CYC_BATCH_MAX_ACCESSES);

	for (size_t round = 0; round < (reads - CHECK_READS) / round_size(poll); round++) {
		cyc_batch_read(batch, DWT_CYCCNT);
		for (size_t i = 0; i + 1 < round_size(poll); i++)
			cyc_watchpoint_queue_read(batch, watch->comparators[i]);
	}
	cyc_batch_read(batch, poll->pair.is_guarded
				      ? DWT_FUNCTION(watch->comparators[watch->means.comparators - 1])
				      : DWT_CTRL);
	cyc_batch_read(batch, DWT_CTRL);
	cyc_target_queue_status(batch);
}

/* A comparator that is off or the firmware's, or a DWT without power, reads without our function. */
static bool is_still_armed(const struct poll *poll, const uint32_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const size_t place = i % round_size(poll);

		if (place &&
		    (values[i] ^ poll->job.target->watchpoints[poll->watch.comparators[place - 1]].value[2]) &
			    DWT_FUNCTION_KIND)
			return false;
	}
	return true;
}

static void take_flags(const struct poll *poll, const uint32_t *flags, struct cyc_poll_round *round)
{
	const struct cyc_watch_plan *plan = &poll->watch.site->plan;

	round->entered = *flags++ & DWT_FUNCTION_MATCHED;
	for (size_t i = 0; i < plan->watched_exits; i++)
		round->exits |= *flags++ & DWT_FUNCTION_MATCHED ? 1U << i : 0;
	for (size_t i = 0; i < plan->hazard_count; i++) {
		const bool matched = *flags++ & DWT_FUNCTION_MATCHED;

		round->switched |= matched && !plan->hazards[i].is_sleep;
		round->slept |= matched && plan->hazards[i].is_sleep && !poll->counts_sleep;
	}
}

static void take_rounds(struct poll *poll, const struct cyc_stream_item *item, size_t count)
{
	const double fastest =
		poll->job.clock_hz ? CLOCK_MARGIN * (double)poll->job.clock_hz : CYC_FASTEST_CLOCK_HZ;

	for (size_t at = 0; at < count; at += round_size(poll)) {
		const uint32_t *values = item->batch.values + at;
		const uint64_t since_ns = at ? item->sent_ns : poll->last_sent_ns;
		struct cyc_poll_round round = {
			.counter = values[0],
			.follows_pause = !at,
			.most_cycles = (uint64_t)(fastest * cyc_seconds(item->done_ns - since_ns)),
			.at = item->sent_ns + (item->done_ns - item->sent_ns) * at / count,
		};

		take_flags(poll, values + 1, &round);
		cyc_poll_pair_take(&poll->pair, &round);
	}
}

static void discard_rounds(struct poll *poll, const uint32_t *values, size_t count, enum cyc_drop_cause cause)
{
	cyc_poll_pair_break(&poll->pair, cause);
	for (size_t at = 0; at < count; at += round_size(poll)) {
		if (values[at + 1] & DWT_FUNCTION_MATCHED)
			cyc_watch_drop(&poll->watch, cause);
	}
}

/* The checks at a batch's end vouch for all its rounds, so no figure is given before they have passed. */
static int take(void *context, const struct cyc_stream_item *item, int status, struct cyc_error *err)
{
	struct poll *poll = context;
	struct cyc_target *target = poll->job.target;
	const uint32_t *values = item->batch.values;
	const size_t count = item->batch.value_count - CHECK_READS;

	if (status)
		return status;
	poll->counts_sleep |=
		cyc_target_slept_between(target->state.asleep ? DHCSR_S_SLEEP : 0, values[count + 2]) &&
		values[round_size(poll)] != values[0];
	cyc_target_take_status(target, values[count + 2]);
	if (poll->watch.purpose == CYC_WATCH_HALT_ON_PC && target->state.debug_enabled)
		return cyc_fail(
			err, CYC_UNSUPPORTED,
			"a debugger has attached, and with one this chip cannot be polled without halts");

	const bool was_reset = target->resets != poll->resets || !is_still_armed(poll, values, count);
	const bool was_stopped = !(values[count + 1] & DWT_CTRL_CYCCNTENA);
	const bool was_written = poll->pair.is_guarded && values[count] & DWT_FUNCTION_MATCHED;

	poll->needs_arming |= was_reset || was_stopped;
	if ((was_stopped || was_written) && !was_reset)
		discard_rounds(poll, values, count, CYC_DROP_COUNTER_CHANGED);
	else if (poll->needs_arming)
		discard_rounds(poll, values, count, CYC_DROP_RESET);
	else if (target->state.halted)
		discard_rounds(poll, values, count, CYC_DROP_FOREIGN_STOP);
	else
		take_rounds(poll, item, count);
	poll->last_sent_ns = item->sent_ns;
	return 0;
}

static int arm(struct poll *poll, struct cyc_error *err)
{
	struct cyc_watch *watch = &poll->watch;
	struct cyc_batch batch = { 0 };
	bool has_yielded;
	int status = cyc_watch_yield(watch, &has_yielded, err);

	if (!status)
		status = cyc_watch_arm(watch, true, err);
	if (status)
		return status;
	poll->pair.restarts = watch->site->plan.is_partial;
	poll->pair.has_strays = watch->site->plan.has_strays && watch->site->site.kind == CYC_SITE_FUNCTION;
	/* If the last comparator is spare, it watches for writes to the counter. */
	poll->pair.is_guarded = round_size(poll) <= watch->means.comparators;
	if (poll->pair.is_guarded)
		cyc_watchpoint_queue(poll->job.target, &batch,
				     watch->comparators[watch->means.comparators - 1], watch->write_purpose,
				     DWT_CYCCNT);
	status = cyc_target_run(poll->job.target, &batch, err);
	poll->resets = poll->job.target->resets;
	poll->needs_arming = status != 0;
	return status;
}

static int poll_start(struct cyc_job *job, struct cyc_error *err)
{
	struct poll *poll = (struct poll *)job;
	const struct cyc_stream_client client = { .fill = fill, .take = take, .context = poll };
	int status = cyc_target_need_counter(job->target, err);

	poll->watch.job = job;
	poll->pair.client = (struct cyc_call_client){ cyc_watch_call, cyc_watch_drop, &poll->watch };
	if (!status)
		status = cyc_comparators_survey(job->target, err);
	if (!status)
		status = cyc_poll_prove(job->target, &poll->watch.purpose, err);
	poll->watch.write_purpose =
		poll->watch.purpose == CYC_WATCH_HALT_ON_PC ? CYC_WATCH_HALT_ON_WRITE : CYC_WATCH_MATCH_WRITE;
	if (!status)
		status = cyc_watch_start(&poll->watch, CYC_METHOD_POLL, err);
	if (!status)
		status = cyc_target_count_sleep(job->target, err);
	if (!status)
		status = cyc_job_find_clock(job, err);
	if (!status)
		status = arm(poll, err);
	return status ? status : cyc_stream_new(job->target->link, &client, 0, &poll->stream, err);
}

static uint64_t poll_open_since(const struct cyc_job *job)
{
	const struct cyc_poll_pair *pair = &((const struct poll *)job)->pair;

	return cyc_poll_pair_in_call(pair) ? pair->at : 0;
}

static int change_setup(struct poll *poll, struct cyc_error *err)
{
	int status = cyc_stream_drain(poll->stream, err);

	if (!status && poll->needs_arming)
		status = cyc_target_rearm(poll->job.target, err);
	if (status)
		return status;
	if (cyc_watch_turn_is_over(&poll->watch, TURN_NS, false))
		cyc_watch_next_turn(&poll->watch, poll_open_since(&poll->job));
	poll->pair.state = CYC_POLL_UNSTARTED;
	return arm(poll, err);
}

static int poll_step(struct cyc_job *job, uint64_t deadline_ns, struct cyc_error *err)
{
	struct poll *poll = (struct poll *)job;
	struct cyc_watch *watch = &poll->watch;
	int status = 0;

	if (poll->needs_arming || cyc_watch_turn_is_over(watch, TURN_NS, cyc_poll_pair_in_call(&poll->pair)))
		status = change_setup(poll, err);
	if (!status)
		status = cyc_stream_step(poll->stream, deadline_ns, err);
	job->cycles = poll->pair.cycles;
	cyc_watch_check_done(watch);
	return status;
}

static void poll_interrupt(struct cyc_job *job)
{
	struct poll *poll = (struct poll *)job;

	cyc_stream_discard(poll->stream);
	cyc_poll_pair_break(&poll->pair, CYC_DROP_LINK);
	poll->needs_arming = true;
}

static int poll_resume(struct cyc_job *job, struct cyc_error *err)
{
	return arm((struct poll *)job, err);
}

static void poll_finish(struct cyc_job *job, bool started)
{
	struct poll *poll = (struct poll *)job;

	cyc_stream_free(poll->stream);
	if (started)
		cyc_watch_report(&poll->watch, cyc_poll_pair_in_call(&poll->pair));
}

const struct cyc_job_ops cyc_poll_job = {
	.size = sizeof(struct poll),
	.start = poll_start,
	.step = poll_step,
	.interrupt = poll_interrupt,
	.resume = poll_resume,
	.open_since = poll_open_since,
	.finish = poll_finish,
};
