/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TRACE_EXCEPTIONS_H
#define CYC_TRACE_EXCEPTIONS_H

/* Dated exception packets into durations and periods. It knows nothing of a target. */

#include "trace/timeline.h"

#define CYC_MAX_EXCEPTIONS 512
#define CYC_EXCEPTION_SVCALL 11
#define CYC_EXCEPTION_PENDSV 14
#define CYC_EXCEPTION_SYSTICK 15
#define CYC_EXCEPTION_IRQ0 16

/* Each level needs a priority of its own. */
#define CYC_IRQ_MAX_DEPTH 132

struct cyc_irq_client {
	/* at dates the entry, on the timeline's scale. A run's own time comes before its duration. */
	void (*figure)(void *context, uint32_t exception, enum cyc_irq_series series, struct cyc_call figure,
		       uint64_t at);
	void (*drop)(void *context, uint32_t exception, enum cyc_drop_cause cause);
	void *context;
};

struct cyc_irq_run {
	uint32_t exception;
	uint64_t start, slack;
	uint64_t nested, nested_runs;
	bool is_exact;
	bool nested_is_exact;
};

/* Zero-initialise it and set the client. */
struct cyc_irq_pair {
	struct cyc_irq_client client;
	uint64_t entries[CYC_MAX_EXCEPTIONS];       /* that can be believed */
	uint64_t nested_runs;                       /* in the run that the client is being given */
	struct cyc_irq_run runs[CYC_IRQ_MAX_DEPTH]; /* those that are open */
	size_t depth;

	/* The rest is private. */
	uint64_t gaps;
	struct {
		uint64_t time, slack;
		uint64_t stretch; /* gaps plus 1 at the time, or 0 */
	} last_entry[CYC_MAX_EXCEPTIONS];
};

void cyc_irq_pair_take(struct cyc_irq_pair *pair, const struct cyc_trace_event *event);

#endif
