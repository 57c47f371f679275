/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_RESULT_FIGURE_H
#define CYC_RESULT_FIGURE_H

/* What a measurement gives: a figure, how it was taken, or why there is none. Recordings hold these enums:
 * add to their ends only. */

#include <stdbool.h>
#include <stdint.h>

enum cyc_method {
	CYC_METHOD_AUTO, /* in requests only */
	CYC_METHOD_HALT,
	CYC_METHOD_POLL,
	CYC_METHOD_TRACE,
	CYC_METHOD_READINGS, /* counter readings that the program took itself */
	CYC_METHOD_FRAMES,   /* trace, of those calls whose stack frames have a comparator; in results only */
	CYC_METHOD_SAMPLE,
};

/* Why a call has no figure. */
enum cyc_drop_cause {
	CYC_DROP_RESET,           /* the target reset, or lost its debug set-up */
	CYC_DROP_COUNTER_CHANGED, /* the firmware wrote or stopped the counter */
	CYC_DROP_LINK,            /* an access failed during the call */
	CYC_DROP_FOREIGN_STOP,    /* something else halted the core */
	CYC_DROP_NOT_RETURNED,    /* entered, not returned */
	CYC_DROP_UNPAIRED,        /* its entry and exit could not be told from another call's */
	CYC_DROP_TOO_SHORT,       /* shorter than the method can see */
	CYC_DROP_OVERFLOW,        /* trace data was lost */
	CYC_DROP_HOST_STALLED,    /* a pause hid its ends, or a wrap of the counter */
	CYC_DROP_BAD_READING,     /* two readings that do not fit together */
	CYC_DROP_PENDING,         /* a try for latency found the interrupt pending or active */
	CYC_DROP_INTERRUPTED,     /* an interrupt had to run in a call that was to have none */
	CYC_DROP_UNWATCHED, /* no comparator was left for it; it stands for an unknown number of calls */
	CYC_DROP_CAUSE_COUNT,
};

enum cyc_irq_series {
	CYC_IRQ_DURATION, /* with nested handlers */
	CYC_IRQ_OWN,      /* without them */
	CYC_IRQ_PERIOD,
	CYC_IRQ_LATENCY,
	CYC_IRQ_SERIES_COUNT,
};

struct cyc_call {
	uint64_t cycles; /* the best estimate; exact when low equals high */
	uint64_t low;
	uint64_t high;
	bool interrupted;
	bool waited;     /* it blocked, slept or spun until an interrupt; so it is interrupted too */
	uint32_t caller; /* its return address; 0 if unknown */
	uint32_t task;   /* the id of a task event; 0 if unknown */
	uint32_t values; /* of a kept call, for cyc_recorded_get(); else 0 */
};

struct cyc_interval {
	double best, low, high;
};

/* What sampling says of all runs in a stretch of time, those that it did not see too. */
struct cyc_estimate {
	struct cyc_interval runs;
	struct cyc_interval mean;
};

#endif
