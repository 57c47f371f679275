/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TRACE_FRAMES_H
#define CYC_TRACE_FRAMES_H

/* Dated accesses to words of the stack into calls of one function. Each comparator watches the word at which
 * the function's push begins at one depth of one stack, so tasks and recursion stay apart. */

#include "image/code/frame.h"
#include "trace/calls.h"

struct cyc_frame_slot {
	/* The owner may read these, and clear the whole. */
	uint64_t pushes, calls;
	bool is_open;

	struct cyc_open_call call;
};

/* Zero-initialise it and set the first three. The client gets the time from the push to a pop. */
struct cyc_frame_pair {
	struct cyc_call_client client;
	const struct cyc_frame_layout *layout;
	bool sees_exceptions;

	struct cyc_frame_slot slots[CYC_TRACE_COMPARATORS];
	uint64_t push_end; /* until then the last push may still be storing */
};

void cyc_frame_pair_take(struct cyc_frame_pair *pair, const struct cyc_trace_event *event);

#endif
