/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_SWO_FRAMES_H
#define CYC_MEASURE_CALLS_SWO_FRAMES_H

/* Tracing on ARMv7-M, which sends no packet when the PC matches, but does when a word of data is used. It
 * finds a function's stack frames in the running firmware, and keeps the comparators on the best of them. */

#include "measure/calls/swo/slots.h"
#include "measure/calls/watch.h"
#include "measure/swo_capture.h"

/* What is known of one site. It outlasts the site's turns. */
struct cyc_frame_site {
	struct cyc_slots slots;
	struct cyc_interval rate; /* calls a cycle; 0 if unknown */
	double expected, timed;   /* calls while it was watched */
	bool was_scanned, had_packets;
};

/* Zero-initialise it, and set the first three. */
struct cyc_frames {
	struct cyc_watch *watch;
	struct cyc_capture *capture;
	struct cyc_call_client client;
	struct cyc_frame_pair pair;

	/* The rest is private. */
	struct cyc_frame_site sites[CYC_MAX_SITES];
	uint32_t armed[CYC_TRACE_COMPARATORS]; /* the addresses, in the order of the watch's comparators */
	uint32_t stack_top;
	size_t area_index;
	uint32_t area_at, area_end;
	uint32_t scans;
	uint64_t round_ns, drained_ns;
	uint64_t round_time, round_overflows, round_drops, round_calls;
	uint64_t search_overflows;
	bool reports;
};

/* Before the capture opens: counts the calls of each such site for a moment, to tell later what share was
 * seen. */
int cyc_frames_prepare(struct cyc_frames *frames, struct cyc_error *err);

int cyc_frames_begin_turn(struct cyc_frames *frames, struct cyc_error *err);
void cyc_frames_take(struct cyc_frames *frames, const struct cyc_trace_event *event);

/* In place of cyc_capture_step(). */
int cyc_frames_step(struct cyc_frames *frames, uint64_t deadline_ns, struct cyc_error *err);

/* Sets the comparators again, after a reset. */
int cyc_frames_arm(struct cyc_frames *frames, struct cyc_error *err);

bool cyc_frames_is_searching(const struct cyc_frames *frames);

/* Counts the calls that were not seen so far. The capture has been flushed. */
void cyc_frames_end_turn(struct cyc_frames *frames);

/* Says what share of each site's calls was seen. */
void cyc_frames_report(const struct cyc_frames *frames);

#endif
