/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/timeline.h"

#include "base/array.h"

/* A stream may begin inside a packet, and the decoder falls into step within so many. */
#define SETTLING_PACKETS 6
/* A timestamp comes without a packet only when its counter is full, at two million. */
#define FULL_COUNTER 1000000
/* The DWT samples every 64 or 1024 cycles, times 1 to 16. */
#define IS_SAMPLE_PERIOD(cycles)                                                                             \
	((cycles) && (cycles) <= 16384 && (cycles) % ((cycles) > 1024 ? 1024 : 64) == 0)
/* After so many proofs in a row, a stretch that is too long is likelier a loss than a first sleep. */
#define WAKEFUL_PROOFS 64
#define HABITUAL_SLEEPS 2
/* One stretch that adds up in the other way may be chance. */
#define SETTLED_PROOFS 1

static struct cyc_timeline_entry *entry_at(struct cyc_timeline *timeline, uint64_t number)
{
	return &timeline->held[number % CYC_TIMELINE_HELD];
}

static bool is_pc_sample(enum cyc_itm_kind kind)
{
	return kind == CYC_ITM_PC_SAMPLE || kind == CYC_ITM_SLEEP_SAMPLE || kind == CYC_ITM_HIDDEN_SAMPLE;
}

static uint64_t cycles_of(const struct cyc_timeline *timeline, uint64_t ticks, uint64_t stamps)
{
	return ticks + (timeline->stamps_whole ? 0 : stamps);
}

uint64_t cyc_timeline_now(const struct cyc_timeline *timeline)
{
	return cycles_of(timeline, timeline->ticks, timeline->stamps);
}

static void release_one(struct cyc_timeline *timeline)
{
	const struct cyc_timeline_entry *entry = entry_at(timeline, timeline->released++);
	const bool is_sound = !entry->is_spoilt && (entry->is_proven || !entry->is_near_loss);
	/* Whole samples can vanish without upsetting a sum, so on a lossy link no figure may span one. */
	const bool ends_stretch = entry->is_near_loss && is_pc_sample(entry->kind);

	timeline->slack +=
		timeline->doubts_stamps && !timeline->proofs ? entry->stamps - timeline->slack_stamps : 0;
	timeline->slack_stamps = entry->stamps;

	const struct cyc_trace_event event = {
		.kind = entry->kind,
		.source = entry->source,
		.value = entry->value,
		.time = cycles_of(timeline, entry->ticks, entry->stamps),
		.slack = timeline->slack,
		.is_exact = entry->is_exact,
		.is_sound = is_sound,
		.after_gap = entry->after_gap || timeline->owes_gap || !is_sound,
		.gap_cause = entry->gap_cause,
	};

	timeline->owes_gap = !is_sound || ends_stretch;
	timeline->dated = CYC_MAX(timeline->dated, timeline->released);
	timeline->handler(timeline->context, &event);
}

void cyc_timeline_release(struct cyc_timeline *timeline, uint64_t until)
{
	while (timeline->released < CYC_MIN(until, timeline->count))
		release_one(timeline);
}

/* What follows cannot be related to what came before. */
static void cut(struct cyc_timeline *timeline, enum cyc_drop_cause cause)
{
	timeline->dated = timeline->count;
	timeline->gap = true;
	timeline->gap_cause = cause;
	timeline->has_anchor = timeline->knows_exception = timeline->last_is_stamp = false;
}

static void spoil_from(struct cyc_timeline *timeline, uint64_t first, enum cyc_drop_cause cause)
{
	for (uint64_t i = CYC_MAX(first, timeline->released); i < timeline->count; i++) {
		entry_at(timeline, i)->is_spoilt = true;
		entry_at(timeline, i)->gap_cause = (uint8_t)cause;
	}
}

static void note_loss(struct cyc_timeline *timeline)
{
	const uint64_t first = timeline->count - CYC_MIN(timeline->count, timeline->wary_events);

	if (timeline->packets > SETTLING_PACKETS) {
		/* Those before wary_until have been marked already. */
		for (uint64_t i = CYC_MAX(CYC_MAX(first, timeline->released), timeline->wary_until);
		     i < timeline->count; i++)
			entry_at(timeline, i)->is_near_loss = true;
		timeline->wary_until = timeline->count + timeline->wary_events;
		timeline->losses++;
	}
	cut(timeline, CYC_DROP_OVERFLOW);
}

void cyc_timeline_restart(struct cyc_timeline *timeline, enum cyc_drop_cause cause, bool spoil)
{
	if (spoil)
		spoil_from(timeline, 0, cause);
	cut(timeline, cause);
	timeline->packets = 0;
	timeline->skip = SETTLING_PACKETS;
}

void cyc_timeline_forget_exception(struct cyc_timeline *timeline)
{
	timeline->knows_exception = false;
}

static void learn_period(struct cyc_timeline *timeline, uint64_t ticks, uint64_t stamps)
{
	const uint64_t cycles = IS_SAMPLE_PERIOD(ticks + stamps) ? ticks + stamps
				: IS_SAMPLE_PERIOD(ticks)        ? ticks
								 : 0;

	if (timeline->samples == 1 && cycles == timeline->candidate_period)
		timeline->sample_period = (uint32_t)cycles;
	timeline->candidate_period = cycles;
}

static void prove_stretch(struct cyc_timeline *timeline)
{
	for (uint64_t i = CYC_MAX(timeline->anchor, timeline->released); i < timeline->count; i++)
		entry_at(timeline, i)->is_proven = true;
	timeline->proofs++;
	timeline->proofs_in_a_row++;
}

static void judge_stretch(struct cyc_timeline *timeline)
{
	const uint64_t ticks = timeline->ticks - timeline->anchor_ticks;
	const uint64_t stamps = timeline->stamps - timeline->anchor_stamps;

	if (!timeline->sample_period)
		learn_period(timeline, ticks, stamps);

	const uint64_t wanted = (uint64_t)timeline->sample_period * timeline->samples;

	if (!wanted)
		return;
	if (timeline->proofs <= SETTLED_PROOFS && wanted == ticks + (timeline->stamps_whole ? stamps : 0)) {
		timeline->stamps_whole = !timeline->stamps_whole;
		timeline->owes_gap = true;
		timeline->proofs = 0;
	}

	const uint64_t cycles = cycles_of(timeline, ticks, stamps);
	const int64_t skew = (int64_t)(cycles - wanted);

	timeline->equal_skews = skew && skew == timeline->skew ? timeline->equal_skews + 1 : 0;
	timeline->skew = skew;
	if (cycles == wanted) {
		prove_stretch(timeline);
		return;
	}
	if (cycles < wanted) {
		spoil_from(timeline, timeline->anchor, CYC_DROP_OVERFLOW);
		note_loss(timeline);
	} else if (timeline->proofs_in_a_row >= WAKEFUL_PROOFS &&
		   timeline->long_stretches < HABITUAL_SLEEPS) {
		spoil_from(timeline, timeline->anchor, CYC_DROP_OVERFLOW);
	}
	timeline->long_stretches += cycles > wanted;
	timeline->proofs_in_a_row = 0;
}

static void take_exact_sample(struct cyc_timeline *timeline)
{
	if (timeline->has_anchor)
		judge_stretch(timeline);
	timeline->has_anchor = true;
	timeline->anchor = timeline->count;
	timeline->anchor_ticks = timeline->ticks;
	timeline->anchor_stamps = timeline->stamps;
	timeline->samples = 0;
}

/* A timestamp follows its packets, and is exact for the last of them only. */
static void take_stamp(struct cyc_timeline *timeline, const struct cyc_itm_packet *packet)
{
	const bool is_exact = packet->source == CYC_ITM_EXACT;
	const uint64_t first = timeline->dated;

	if (timeline->last_is_stamp && is_exact && packet->value < FULL_COUNTER)
		note_loss(timeline);
	timeline->ticks += packet->value;
	timeline->stamps++;
	timeline->dated = timeline->count;
	for (uint64_t i = first; i < timeline->count; i++) {
		struct cyc_timeline_entry *entry = entry_at(timeline, i);

		entry->ticks = timeline->ticks;
		entry->stamps = timeline->stamps;
		entry->is_exact = is_exact && timeline->last_is_held && i + 1 == timeline->count;
		/* Two events in one cycle are rare, and look just like a timestamp that was lost. */
		entry->after_gap |= is_exact && i > first;
		if (entry->is_exact && is_pc_sample(entry->kind))
			take_exact_sample(timeline);
	}
}

/* Only the running handler can exit, and only an exit is followed by a return. */
static void check_exception(struct cyc_timeline *timeline, const struct cyc_itm_packet *packet)
{
	const bool is_running = !timeline->between_exceptions && packet->value == timeline->exception;
	const bool fits = packet->source == CYC_ITM_ENTER  ? packet->value && !is_running
			  : packet->source == CYC_ITM_EXIT ? is_running
							   : timeline->between_exceptions;

	if (timeline->knows_exception && !fits)
		note_loss(timeline);
	timeline->knows_exception = true;
	timeline->between_exceptions = packet->source == CYC_ITM_EXIT;
	timeline->exception = (uint32_t)packet->value;
}

static void hold(struct cyc_timeline *timeline, const struct cyc_itm_packet *packet, bool is_suspect)
{
	if (timeline->count - timeline->released == CYC_TIMELINE_HELD)
		release_one(timeline);
	*entry_at(timeline, timeline->count) = (struct cyc_timeline_entry){
		.ticks = timeline->ticks,
		.stamps = timeline->stamps,
		.value = (uint32_t)packet->value,
		.kind = (uint8_t)packet->kind,
		.source = packet->source,
		.gap_cause = (uint8_t)(timeline->gap ? timeline->gap_cause : CYC_DROP_OVERFLOW),
		.after_gap = timeline->gap,
		.is_spoilt = is_suspect,
		.is_near_loss = timeline->count < timeline->wary_until,
	};
	timeline->count++;
	timeline->gap = false;
	timeline->samples += is_pc_sample(packet->kind);
}

void cyc_timeline_take(void *context, const struct cyc_itm_packet *packet)
{
	struct cyc_timeline *timeline = context;
	const enum cyc_itm_kind kind = packet->kind;
	const bool is_event = kind == CYC_ITM_EXCEPTION || kind == CYC_ITM_MATCH || kind == CYC_ITM_DATA_PC ||
			      is_pc_sample(kind);

	if (timeline->skip) {
		timeline->skip--;
		return;
	}
	timeline->packets += timeline->packets <= SETTLING_PACKETS;
	timeline->overflows += kind == CYC_ITM_OVERFLOW && !packet->suspect;
	if (kind == CYC_ITM_DAMAGE)
		note_loss(timeline);
	else if (kind == CYC_ITM_OVERFLOW || packet->suspect)
		cut(timeline, CYC_DROP_OVERFLOW);
	else if (kind == CYC_ITM_TIMESTAMP)
		take_stamp(timeline, packet);
	else if (kind == CYC_ITM_EXCEPTION)
		check_exception(timeline, packet);
	if (is_event)
		hold(timeline, packet, packet->suspect);
	if (kind != CYC_ITM_SYNC)
		timeline->last_is_held = is_event;
	timeline->last_is_stamp = kind == CYC_ITM_TIMESTAMP && !packet->suspect;
}
