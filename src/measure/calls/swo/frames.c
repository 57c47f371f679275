/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/swo/frames.h"

#include "base/array.h"
#include "firmware/machine.h"
#include "measure/calls/poll/poll.h"
#include "measure/handlers/blocks.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define COUNTING_NS (60 * CYC_NS_PER_MS)
/* Where calls are seen, counting goes on for this many, up to so many times as long. */
#define COUNTED_CALLS 200
#define MOST_COUNTING 5
#define CHUNK_WORDS 256U
#define PIECE_WORDS 128U
#define CHUNK_BYTES (4 * CHUNK_WORDS)
/* Of the main stack: the part that is read again and again, and the part that is read now and then. */
#define HOT_CHUNKS 2
#define DEEP_CHUNKS 16
#define FIRST_SCANS 24
#define FREQUENT_HZ 400
#define TRIAL_CALLS 200
#define SHORTEST_ROUND_NS (15 * CYC_NS_PER_MS)
#define SEEKING_ROUND_NS (200 * CYC_NS_PER_MS)
#define ROUND_NS CYC_NS_PER_S
#define CALLS_PER_TOLERATED_LOSS 50
#define PLAIN_SHARE_POINTS 12
#define SCANS_WITHOUT_CALLS 6

static struct cyc_frame_site *site_of(struct cyc_frames *frames)
{
	return &frames->sites[frames->watch->site - frames->watch->sites];
}

static int count_calls(struct cyc_frames *frames, struct cyc_blocks *blocks, enum cyc_watch_purpose purpose,
		       size_t index, struct cyc_error *err)
{
	const uint64_t start_ns = cyc_clock_now();
	struct cyc_interval *rate = &frames->sites[index].rate;
	struct cyc_run_counts counts = { 0 };
	int status = 0;

	for (int i = 0;
	     (!status || cyc_link_may_recover(status)) &&
	     (i < 8 ||
	      cyc_clock_now() - start_ns <
		      COUNTING_NS * (counts.flags > 0 && counts.flags < COUNTED_CALLS ? MOST_COUNTING : 1));
	     i++)
		status = cyc_blocks_count(blocks, frames->watch->comparators[0], purpose,
					  frames->watch->sites[index].plan.entry, &counts, err);
	if (!cyc_runs_flag_rate(&counts, rate))
		*rate = (struct cyc_interval){ 0 };
	*rate = (struct cyc_interval){ rate->best / blocks->spacing.mean, rate->low / blocks->spacing.mean,
				       rate->high / blocks->spacing.mean };
	return cyc_link_may_recover(status) ? 0 : status;
}

int cyc_frames_prepare(struct cyc_frames *frames, struct cyc_error *err)
{
	struct cyc_watch *watch = frames->watch;
	struct cyc_target *target = watch->job->target;
	enum cyc_watch_purpose purpose;
	struct cyc_blocks blocks = { 0 };
	bool has_frames = false;

	for (size_t i = 0; i < watch->site_count; i++)
		has_frames |= watch->sites[i].plan.kind == CYC_WATCH_BY_FRAME;
	if (!has_frames)
		return 0;

	int status = cyc_target_read_vector(target, CYC_VECTOR_STACK, &frames->stack_top, err);

	if (status)
		return status;
	cyc_comparators_release(target);
	status = cyc_poll_prove(target, &purpose, err);
	if (!status)
		status = cyc_blocks_start(&blocks, target, err);
	for (size_t i = 0; i < watch->site_count && !status; i++) {
		if (watch->sites[i].plan.kind == CYC_WATCH_BY_FRAME)
			status = count_calls(frames, &blocks, purpose, i, err);
	}
	/* Without a count, the share is unknown and says so. */
	return status && status != CYC_UNSUPPORTED ? status : cyc_watch_arm(watch, false, err);
}

static int scan_chunk(struct cyc_frames *frames, uint32_t address, uint32_t end, struct cyc_error *err)
{
	const struct cyc_job *job = frames->watch->job;
	const struct cyc_frame_layout *layout = &frames->watch->site->plan.frame;
	const size_t count = CYC_MIN((end - address) / 4, CHUNK_WORDS);
	uint32_t words[CHUNK_WORDS];

	if (!count || !cyc_machine_is_memory(address))
		return 0;

	int status = 0;

	for (size_t at = 0; at < count && !status; at += PIECE_WORDS) {
		status = cyc_capture_read(frames->capture, err);
		if (!status)
			status = cyc_target_read(job->target, address + 4 * (uint32_t)at, words + at,
						 CYC_MIN(count - at, PIECE_WORDS), err);
	}
	for (size_t i = 0; !status && i < count; i++)
		for (size_t clue = 0; words[i] & 1 && clue < layout->clue_count; clue++)
			if (cyc_frame_clue_fits(job->image, &layout->clues[clue], words[i]))
				cyc_slots_sight(&site_of(frames)->slots,
						address + 4 * (uint32_t)i - layout->clues[clue].distance);
	return status == CYC_FAULT ? 0 : status;
}

static int scan_main_stack(struct cyc_frames *frames, uint32_t chunk, struct cyc_error *err)
{
	const uint32_t end = (frames->stack_top & ~3U) - chunk * CHUNK_BYTES;

	return scan_chunk(frames, end - CHUNK_BYTES, end, err);
}

/* Tasks' stacks lie in large variables, and a stack is in use at its top. */
static int scan_areas(struct cyc_frames *frames, struct cyc_error *err)
{
	uint32_t address, size;

	if (frames->area_at >= frames->area_end) {
		if (!cyc_frame_stack_area(frames->watch->job->image, &frames->area_index, &address, &size)) {
			frames->area_index = 0;
			return scan_main_stack(
				frames, HOT_CHUNKS + frames->scans / 2 % (DEEP_CHUNKS - HOT_CHUNKS), err);
		}
		frames->area_at = (address + 3) & ~3U;
		frames->area_end = (address + size) & ~3U;
	}
	address = frames->area_at;
	frames->area_at += CYC_MIN(CHUNK_BYTES, frames->area_end - address);
	return scan_chunk(frames, address, frames->area_at, err);
}

static int scan(struct cyc_frames *frames, struct cyc_error *err)
{
	const uint32_t scans = frames->scans++;

	return scans % 2 ? scan_areas(frames, err) : scan_main_stack(frames, scans / 2 % 4 == 3, err);
}

int cyc_frames_arm(struct cyc_frames *frames, struct cyc_error *err)
{
	const struct cyc_watch *watch = frames->watch;
	struct cyc_batch batch = { 0 };

	for (size_t i = 0; i < watch->means.comparators; i++)
		cyc_watchpoint_queue(watch->job->target, &batch, watch->comparators[i],
				     frames->armed[i] ? CYC_WATCH_TRACE_ACCESS : CYC_WATCH_OFF,
				     frames->armed[i]);
	return batch.access_count ? cyc_target_run(watch->job->target, &batch, err) : 0;
}

static uint32_t wanted_at(const struct cyc_slots *slots, size_t place)
{
	return slots->watched[place] ? slots->watched[place]->address : 0;
}

static void clear_tallies(struct cyc_frames *frames)
{
	for (size_t i = 0; i < CYC_TRACE_COMPARATORS; i++)
		frames->pair.slots[i].pushes = frames->pair.slots[i].calls = 0;
	frames->round_time = cyc_timeline_now(&frames->capture->timeline);
	frames->round_overflows = frames->capture->timeline.overflows;
	frames->round_drops = 0;
	frames->round_calls = frames->watch->site->calls;
}

static int begin_round(struct cyc_frames *frames, struct cyc_error *err)
{
	const struct cyc_slots *slots = &site_of(frames)->slots;

	for (size_t i = 0; i < slots->comparators; i++) {
		frames->pair.slots[i].is_open &= frames->armed[i] != 0;
		frames->armed[i] = wanted_at(slots, i);
	}
	/* What the search has lost is no loss to the result. */
	if (!frames->reports && slots->has_settled)
		frames->capture->excused_overflows +=
			frames->capture->timeline.overflows - frames->search_overflows;
	frames->reports = slots->has_settled;
	frames->drained_ns = 0;
	clear_tallies(frames);

	const int status = cyc_frames_arm(frames, err);

	frames->round_ns = cyc_clock_now();
	return status;
}

static void take_call(void *context, const struct cyc_paired_call *call)
{
	struct cyc_frames *frames = context;

	if (frames->reports)
		frames->client.call(frames->client.context, call);
}

static void take_drop(void *context, enum cyc_drop_cause cause)
{
	struct cyc_frames *frames = context;

	frames->round_drops++;
	if (frames->reports)
		frames->client.drop(frames->client.context, cause);
}

int cyc_frames_begin_turn(struct cyc_frames *frames, struct cyc_error *err)
{
	struct cyc_frame_site *site = site_of(frames);
	struct cyc_slots *slots = &site->slots;
	int status = 0;

	frames->pair = (struct cyc_frame_pair){ .client = { take_call, take_drop, frames },
						.layout = &frames->watch->site->plan.frame };
	frames->reports = false;
	frames->search_overflows = frames->capture->timeline.overflows;
	memset(frames->armed, 0, sizeof(frames->armed));
	if (site->was_scanned && slots->comparators == frames->watch->means.comparators)
		return begin_round(frames, err);
	*slots = (struct cyc_slots){ .comparators = frames->watch->means.comparators,
				     .is_frequent = site->rate.best * (double)frames->watch->job->clock_hz >=
						    FREQUENT_HZ };
	for (uint32_t i = 0; i < FIRST_SCANS && !status; i++)
		status = scan(frames, err);
	site->was_scanned = !status;
	cyc_slots_next_round(slots, frames->pair.slots, 0, false);
	if (!status)
		status = cyc_capture_flush(frames->capture, err);
	return status ? status : begin_round(frames, err);
}

void cyc_frames_take(struct cyc_frames *frames, const struct cyc_trace_event *event)
{
	struct cyc_trace_event placed = *event;

	/* The pairing numbers the comparators as the watch does. */
	if (event->kind == CYC_ITM_DATA_PC) {
		placed.source = CYC_TRACE_COMPARATORS;
		for (uint32_t i = 0; i < frames->watch->means.comparators; i++)
			placed.source = frames->watch->comparators[i] == event->source ? i : placed.source;
		site_of(frames)->had_packets = true;
	}
	cyc_frame_pair_take(&frames->pair, &placed);
}

/* Calls are dropped in proportion to those that were reported, which may be fewer than were timed. */
void cyc_frames_end_turn(struct cyc_frames *frames)
{
	struct cyc_frame_site *site = site_of(frames);
	struct cyc_watch *watch = frames->watch;
	const double cycles = (double)(cyc_timeline_now(&frames->capture->timeline) - frames->round_time);
	double pushes = 0, calls = 0;

	for (size_t i = 0; i < CYC_TRACE_COMPARATORS; i++) {
		pushes += (double)frames->pair.slots[i].pushes;
		calls += (double)frames->pair.slots[i].calls;
	}
	if (!frames->reports)
		return;
	site->expected += site->rate.best * cycles;
	site->timed += calls;
	if (calls < 1 || site->rate.low * cycles < pushes + 2 * sqrt(pushes) + 2)
		return;

	const double unseen = (site->rate.best * cycles - pushes) *
			      (double)(watch->site->calls - frames->round_calls) / calls;
	const struct cyc_drop_event drop = { .id = (uint32_t)(watch->site - watch->sites),
					     .cause = CYC_DROP_UNWATCHED,
					     .count = (uint64_t)unseen };

	if (drop.count)
		cyc_job_emit(watch->job, (struct cyc_event){ .kind = CYC_EVENT_DROP, .drop = drop });
}

/* A packet names only its comparator, so one that moves rests until its packets have all come. */
static int end_round(struct cyc_frames *frames, struct cyc_error *err)
{
	struct cyc_slots *slots = &site_of(frames)->slots;
	const struct cyc_timeline *timeline = &frames->capture->timeline;
	int status = cyc_capture_flush(frames->capture, err);
	const uint64_t losses = timeline->overflows - frames->round_overflows + frames->round_drops;
	uint64_t calls = 0;
	bool moves = false;

	if (status)
		return status;
	cyc_frames_end_turn(frames);
	for (size_t i = 0; i < slots->comparators; i++)
		calls += frames->pair.slots[i].calls;
	cyc_slots_next_round(slots, frames->pair.slots, cyc_timeline_now(timeline) - frames->round_time,
			     losses * CALLS_PER_TOLERATED_LOSS > calls);
	for (size_t i = 0; i < slots->comparators; i++) {
		moves |= frames->armed[i] && frames->armed[i] != wanted_at(slots, i);
		frames->armed[i] = frames->armed[i] == wanted_at(slots, i) ? frames->armed[i] : 0;
	}
	if (!moves)
		return begin_round(frames, err);
	clear_tallies(frames);
	status = cyc_frames_arm(frames, err);
	frames->drained_ns = cyc_capture_drain_time(frames->capture);
	return status;
}

static uint64_t round_end(struct cyc_frames *frames)
{
	const struct cyc_frame_site *site = site_of(frames);
	const struct cyc_watch *watch = frames->watch;
	const bool is_crowded = frames->capture->timeline.overflows != frames->round_overflows &&
				cyc_slots_are_on_trial(&site->slots);
	const uint64_t latency_ns = watch->job->target->link->info.is_indirect ? SEEKING_ROUND_NS : 0;

	if (site->slots.is_frequent && (!frames->reports || is_crowded))
		return frames->round_ns + latency_ns +
		       CYC_MAX(SHORTEST_ROUND_NS,
			       (uint64_t)(TRIAL_CALLS / (site->rate.best * (double)watch->job->clock_hz) *
					  CYC_NS_PER_S));
	return frames->round_ns + (site->timed > 0 && !is_crowded ? ROUND_NS : SEEKING_ROUND_NS);
}

int cyc_frames_step(struct cyc_frames *frames, uint64_t deadline_ns, struct cyc_error *err)
{
	struct cyc_capture *capture = frames->capture;
	const uint64_t due_ns = frames->drained_ns ? frames->drained_ns : round_end(frames);
	const uint32_t scans =
		site_of(frames)->timed > 0 || site_of(frames)->slots.kept_yield > 0 ? 1 : SCANS_WITHOUT_CALLS;
	int status = 0;

	for (uint32_t i = 0; !status && i < scans && cyc_clock_now() + CYC_JOB_STEP_NS / 2 < deadline_ns; i++)
		status = scan(frames, err);
	if (!status)
		status = cyc_capture_step(
			capture, CYC_MAX(CYC_MIN(deadline_ns, due_ns), cyc_clock_now()) + 2 * CYC_NS_PER_MS,
			err);
	if (status || capture->was_rearmed || capture->read_ns < due_ns)
		return status;
	if (!frames->drained_ns)
		return end_round(frames, err);
	if (!capture->is_drained)
		return 0;
	status = cyc_capture_flush(capture, err);
	cyc_frames_end_turn(frames);
	return status ? status : begin_round(frames, err);
}

bool cyc_frames_is_searching(const struct cyc_frames *frames)
{
	return !frames->reports;
}

static struct cyc_label share_of(const struct cyc_frame_site *site)
{
	struct cyc_label label = { "an unknown share" };

	if (site->expected <= 0)
		return label;

	const double share = 100 * site->timed / site->expected;
	const double low = fmin(share * site->rate.best / site->rate.high, 100);
	const double high = fmin(share * site->rate.best / site->rate.low, 100);

	if (high - low > PLAIN_SHARE_POINTS)
		snprintf(label.text, sizeof(label.text), "%.0f%% to %.0f%%", low, high);
	else
		snprintf(label.text, sizeof(label.text), "about %.0f%%", fmin(share, 100));
	return label;
}

void cyc_frames_report(const struct cyc_frames *frames)
{
	const struct cyc_watch *watch = frames->watch;

	for (size_t i = 0; i < watch->site_count; i++) {
		const struct cyc_frame_site *site = &frames->sites[i];
		const char *name = watch->sites[i].site.name;
		const char *others = watch->sites[i].plan.frame.has_other_ways
					     ? ", and those that skip its push or end in a tail call,"
					     : "";

		if (watch->sites[i].plan.kind != CYC_WATCH_BY_FRAME)
			continue;
		if (watch->sites[i].calls)
			cyc_job_notice(
				watch->job, CYC_NOTICE_NOTE,
				"%s: %s of its calls were timed; calls at other stack depths%s are not seen",
				name, share_of(site).text, others);
		else if (site->rate.best > 0)
			cyc_job_notice(watch->job, CYC_NOTICE_NOTE,
				       "%s: it runs, but %s; time its caller, or use --method halt", name,
				       !site->slots.count ? "its frame was not found on a stack"
				       : site->had_packets
					       ? "no complete call was seen at the likely addresses of its "
						 "stack frame; a higher --swo may help"
					       : "this core sent no packet for its stack frame");
	}
}
