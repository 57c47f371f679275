/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TRACE_TIMELINE_H
#define CYC_TRACE_TIMELINE_H

/* ITM packets into dated events, each with a verdict on whether it can be believed. It knows nothing of a
 * target.
 *
 * SWO has no checksum, and a stream that lost bytes can still parse. So events are held back while evidence
 * gathers. The timestamps between two periodic PC samples must add up to their period,
 * which proves that stretch whole, and shows whether this core's timestamps are one short. A stretch with
 * sleep in it is longer and proves nothing, so it is believed only while the link shows no loss nearby. */

#include "result/event.h"
#include "trace/itm.h"

#define CYC_TIMELINE_HELD 8192
#define CYC_TIMELINE_WARY_EVENTS 2048 /* for a live link */

struct cyc_trace_event {
	enum cyc_itm_kind
		kind; /* an exception, a match, the PC of a data access, or a PC sample of any kind */
	uint32_t source;
	uint32_t value;
	uint64_t time;  /* cycles; a difference holds only if no gap lies between */
	uint64_t slack; /* a difference of times may be too large by the difference of this */
	bool is_exact;  /* else it happened at some time before that */
	bool is_sound;  /* else it may be made of other packets' bytes, and a gap lies on both sides */
	bool after_gap; /* events or time may be missing before it */
	enum cyc_drop_cause gap_cause;
};

struct cyc_timeline_entry {
	uint64_t ticks, stamps;
	uint32_t value;
	uint8_t kind, source, gap_cause;
	bool is_exact, after_gap;
	bool is_proven, is_spoilt, is_near_loss;
};

/* Zero-initialise it and set the first four. It owns nothing. */
struct cyc_timeline {
	void (*handler)(void *context, const struct cyc_trace_event *event);
	void *context;
	uint32_t wary_events;   /* how many on each side of a silent loss need proof */
	uint32_t sample_period; /* cycles between PC samples, or 0 to learn it */

	uint64_t overflows;
	uint64_t losses;      /* that nobody announced */
	uint64_t stamps;      /* timestamps seen */
	uint64_t proofs;      /* stretches that added up */
	bool doubts_stamps;   /* until a proof, they may or may not be one short */
	int64_t skew;         /* by how much the last stretch was too long */
	uint32_t equal_skews; /* stretches in a row that were off by just that */
	bool stamps_whole;    /* they are not one short */

	/* The rest is private. Entries are numbered from the start of the stream. */
	struct cyc_timeline_entry held[CYC_TIMELINE_HELD];
	uint64_t released, dated, count;
	uint64_t ticks;
	uint64_t slack, slack_stamps;
	uint64_t wary_until;
	uint32_t packets; /* since the last restart, up to a few */
	uint32_t skip;
	bool last_is_held, last_is_stamp;
	bool gap;
	enum cyc_drop_cause gap_cause;
	bool owes_gap;

	bool has_anchor;
	uint64_t anchor, anchor_ticks, anchor_stamps;
	uint32_t samples; /* since the anchor */
	uint64_t candidate_period;
	uint64_t proofs_in_a_row, long_stretches;

	bool knows_exception, between_exceptions;
	uint32_t exception;
};

/* A cyc_itm_handler, whose context is the timeline. */
void cyc_timeline_take(void *context, const struct cyc_itm_packet *packet);

/* Hands over the events before a number that count held at some earlier time. */
void cyc_timeline_release(struct cyc_timeline *timeline, uint64_t until);

/* The stream starts afresh, perhaps inside a packet. With spoil, nothing that is still held is believed. */
void cyc_timeline_restart(struct cyc_timeline *timeline, enum cyc_drop_cause cause, bool spoil);

/* Exception trace was off for a while, so the next such packet need not fit the last. */
void cyc_timeline_forget_exception(struct cyc_timeline *timeline);

/* The time of the newest timestamp. */
uint64_t cyc_timeline_now(const struct cyc_timeline *timeline);

#endif
