/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_WATCH_H
#define CYC_MEASURE_CALLS_WATCH_H

/* What the poll and trace methods share: sites that take turns on the DWT's comparators, their counts, and
 * what is said of them at the end. */

#include "measure/calls/watch_plan.h"
#include "measure/jobs.h"
#include "target/comparators.h"

struct cyc_watch_site {
	struct cyc_site site;
	struct cyc_watch_plan plan;
	uint64_t calls;
	uint64_t drops[CYC_DROP_CAUSE_COUNT];
	uint64_t drops_in_a_row;
	bool is_refused; /* tasks were seen to overlap in it */
};

struct cyc_watch {
	struct cyc_job *job;
	enum cyc_method method;
	enum cyc_watch_purpose purpose;
	uint32_t comparators[1 + CYC_WATCH_MAX_EXITS]; /* the entry's first */
	size_t comparator_count;
	bool has_tasks; /* the firmware switches stacks, so calls need not end in the reverse order of entry
			 */

	struct cyc_watch_site sites[CYC_MAX_SITES];
	size_t site_count;
	struct cyc_watch_site *site; /* whose turn it is */
	uint64_t turn_ns;
	uint64_t waiting_since_ns;
	bool said_armed;
};

/* Takes up to most_comparators, plans every site, and declares them. Set job, method and purpose first. */
int cyc_watch_start(struct cyc_watch *watch, uint32_t most_comparators, struct cyc_error *err);

/* Sets the comparators for the site whose turn it is, or turns them off. */
int cyc_watch_arm(struct cyc_watch *watch, bool on, struct cyc_error *err);

/* For the site whose turn it is. The context is the watch, and at is on the host's clock. */
void cyc_watch_call(void *context, size_t exit, uint64_t low, uint64_t high, uint64_t at);
void cyc_watch_drop(void *context, enum cyc_drop_cause cause);

/* Whether another site should have the comparators. An open call gets longer, but not for ever. */
bool cyc_watch_turn_is_over(const struct cyc_watch *watch, uint64_t turn_ns, bool in_call);
void cyc_watch_next_turn(struct cyc_watch *watch);

/* Sets job->done when every site has its calls or the time-out has passed. */
void cyc_watch_check_done(struct cyc_watch *watch);

/* Says what fell short, and why. in_call: the present site was entered and has not returned. */
void cyc_watch_report(struct cyc_watch *watch, bool in_call);

#endif
