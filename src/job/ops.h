/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_JOB_OPS_H
#define CYC_JOB_OPS_H

/* What each kind of job is built on. */

#include "firmware/core_clock.h"
#include "job/job.h"

#define CYC_JOB_STEP_NS (40 * CYC_NS_PER_MS)

struct cyc_job_ops {
	size_t size; /* of the job's own struct, which begins with struct cyc_job and starts zeroed */
	int (*start)(struct cyc_job *job, struct cyc_error *err);
	/* Sets job->done at the end. After a failure that may pass, it is not called until resume has been.
	 */
	int (*step)(struct cyc_job *job, uint64_t deadline_ns, struct cyc_error *err);
	/* A step failed: nothing is known of what the target did since the last good batch. */
	void (*interrupt)(struct cyc_job *job);
	/* Optional. The link works again, and the target has been armed again. */
	int (*resume)(struct cyc_job *job, struct cyc_error *err);
	/* Optional; see cyc_job_open_since(). */
	uint64_t (*open_since)(const struct cyc_job *job);
	/* Emits what is left and frees what the job holds. started is false if start failed. The debug
	 * registers are restored afterwards. */
	void (*finish)(struct cyc_job *job, bool started);
};

struct cyc_job {
	const struct cyc_job_ops *ops;
	struct cyc_request request;
	struct cyc_target *target;
	struct cyc_image *image;
	bool done;
	bool failed;
	bool yields_to_pwm; /* it halts though nobody insisted, so it ends if a motor starts */
	uint64_t start_ns;  /* on the host's clock: when start returned */
	uint64_t clock_hz;  /* as last emitted, or 0 */

	/* Running totals, which each kind adds to. */
	uint64_t cycles;
	uint64_t halted_ns;

	/* job.c's own. */
	struct cyc_sink sink;
	int sink_status;
	struct cyc_error sink_error;
	uint32_t mark;
	struct cyc_progress_event reported;
	uint64_t failing_since_ns;
	uint64_t pwm_checked_ns;
	bool broken;
	bool link_dropped;
	uint64_t link_errors;
	uint64_t link_drops;
	struct cyc_error link_error;
};

/* A failure of the sink is kept, and ends the job at the end of the step. at_ns is on the host's clock. */
void cyc_job_emit(struct cyc_job *job, struct cyc_event event);
void cyc_job_emit_at(struct cyc_job *job, uint64_t at_ns, struct cyc_event event);
void cyc_job_notice(struct cyc_job *job, enum cyc_notice_level level, const char *format, ...)
	CYC_PRINTF(3, 4);
void cyc_job_set_clock(struct cyc_job *job, struct cyc_clock_event clock);

/* Unless the request gives the clock, they emit it; the second measures it first. */
void cyc_job_adopt_clock(struct cyc_job *job, const struct cyc_core_clock *clock);
int cyc_job_find_clock(struct cyc_job *job, struct cyc_error *err);

/* For a job that times by halts: where it can, keeps the counter running in sleep and freezes the watchdogs.
 * It freezes the timers if asked to, or fails. */
int cyc_job_freeze(struct cyc_job *job, bool *watchdogs_frozen, struct cyc_error *err);

#endif
