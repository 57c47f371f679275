/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_STLINK_STLINK_H
#define CYC_PROBE_STLINK_STLINK_H

#include "probe/discovery.h"

#define CYC_STLINK_MAX_MESSAGES 3

struct cyc_stlink_message {
	const uint8_t *bytes;
	size_t size;
};

/* What goes to the probe, each message in a USB transfer of its own, and room for what comes back. */
struct cyc_stlink_exchange {
	struct cyc_stlink_message messages[CYC_STLINK_MAX_MESSAGES]; /* up to the first that is empty */
	uint8_t *answer;
	size_t answer_size; /* may be 0 */
	bool is_trace;      /* the answer comes from the SWO endpoint */
	uint32_t timeout_ms;

	/* The outcome. */
	size_t received;
	bool timed_out;
};

struct cyc_stlink_pipe;

struct cyc_stlink_pipe_ops {
	/* Starts all the transfers at once, so that a program which is killed leaves no command without its
	 * payload, and waits for them. A time-out is no failure; CYC_GARBLED means that too much came. */
	int (*exchange)(struct cyc_stlink_pipe *pipe, struct cyc_stlink_exchange *exchange,
			struct cyc_error *err);
	/* Resets the USB device, and opens it again. */
	int (*reset)(struct cyc_stlink_pipe *pipe, struct cyc_error *err);
	void (*close)(struct cyc_stlink_pipe *pipe);
};

struct cyc_stlink_pipe {
	const struct cyc_stlink_pipe_ops *ops;
};

int cyc_stlink_pipe_open(const struct cyc_probe *probe, struct cyc_stlink_pipe **pipe, struct cyc_error *err);

/* Sets the probe up and attaches. The link owns the pipe, which is closed after a failure too. */
int cyc_stlink_open(struct cyc_stlink_pipe *pipe, const struct cyc_probe *probe,
		    const struct cyc_probe_options *options, struct cyc_link **link, struct cyc_error *err);

#endif
