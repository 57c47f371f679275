/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_SWO_CAPTURE_H
#define CYC_MEASURE_SWO_CAPTURE_H

/* A live SWO stream as dated events, through resets, halts and overruns. */

#include "measure/jobs.h"
#include "target/swo.h"
#include "trace/timeline.h"

struct cyc_capture {
	struct cyc_job *job;
	struct cyc_swo_port port;
	struct cyc_itm itm;
	struct cyc_timeline timeline;
	bool is_open;
	bool was_rearmed;           /* the owner sets its comparators again, and clears this */
	bool is_drained;            /* the last read emptied the probe */
	uint64_t read_ns;           /* when that read began */
	uint64_t excused_overflows; /* that cost no figure */

	/* The rest is private. */
	bool is_idle;
	size_t largest_read;
	uint64_t resets;
	uint64_t overruns;
	uint64_t check_ns;
	uint64_t vouched; /* the events before this number came before the last good check */
	uint64_t release_ns, release_count;
	uint64_t anchor_ns, anchor_time;
};

/* Needs job->clock_hz. */
int cyc_capture_open(struct cyc_capture *capture, struct cyc_job *job,
		     void (*handler)(void *context, const struct cyc_trace_event *event), void *context,
		     struct cyc_error *err);

/* Events reach the handler a few tenths of a second late, once the target is known not to have reset. */
int cyc_capture_step(struct cyc_capture *capture, uint64_t deadline_ns, struct cyc_error *err);

/* Empties the probe once. An ST-Link V2 holds only 10 ms of trace, so other work on the link comes in short
 * pieces, with this between them. */
int cyc_capture_read(struct cyc_capture *capture, struct cyc_error *err);

/* Hands over all that has been captured so far. */
int cyc_capture_flush(struct cyc_capture *capture, struct cyc_error *err);

/* Believes nothing that is still held, and captures afresh. */
int cyc_capture_restart(struct cyc_capture *capture, enum cyc_drop_cause cause, struct cyc_error *err);

/* By when a read will have brought all that the chip has sent up to now. */
uint64_t cyc_capture_drain_time(const struct cyc_capture *capture);

/* For the job's ops of the same names. */
void cyc_capture_interrupt(struct cyc_capture *capture);
int cyc_capture_resume(struct cyc_capture *capture, struct cyc_error *err);

/* About when an event happened, on the host's clock. */
uint64_t cyc_capture_host_time(const struct cyc_capture *capture, uint64_t time);

/* Stops the probe's capture, and says what the link lost. */
void cyc_capture_close(struct cyc_capture *capture);

#endif
