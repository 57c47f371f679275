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
	bool ends_unseen; /* in this turn, a call may have left by an exit that had no comparator */
};

struct cyc_watch {
	struct cyc_job *job;
	struct cyc_watch_means means;
	struct cyc_vectors vectors;
	enum cyc_watch_purpose purpose;            /* of a comparator on an instruction */
	enum cyc_watch_purpose write_purpose;      /* of one on a word that is written */
	uint32_t comparators[CYC_MAX_WATCHPOINTS]; /* for the entry, then the exits, then the hazards */

	struct cyc_watch_site sites[CYC_MAX_SITES];
	size_t site_count;
	struct cyc_watch_site *site; /* whose turn it is */
	uint64_t turn_ns;
	uint64_t waiting_since_ns;
	bool said_armed;
};

struct cyc_watch_fit {
	size_t planned;           /* sites that the method can time */
	struct cyc_error why_not; /* of the last that it cannot */
	bool has_brief;           /* a site has neither a loop nor a call */
};

/* Tries the method's plans. It changes nothing on the target. */
int cyc_watch_check_sites(const struct cyc_request *request, struct cyc_target *target,
			  struct cyc_image *image, enum cyc_method method, struct cyc_watch_fit *fit,
			  struct cyc_error *err);

/* Takes the free comparators, plans every site, and declares them. Set job and the purposes first. */
int cyc_watch_start(struct cyc_watch *watch, enum cyc_method method, struct cyc_error *err);

/* Leaves those comparators to the firmware that it has set up for itself, and then plans anew, or fails. */
int cyc_watch_yield(struct cyc_watch *watch, bool *has_yielded, struct cyc_error *err);

/* Sets the comparators on the instructions of the site whose turn it is, and turns the others off. */
int cyc_watch_arm(struct cyc_watch *watch, bool on, struct cyc_error *err);

/* For the site whose turn it is. The context is the watch, and at is on the host's clock. */
void cyc_watch_call(void *context, const struct cyc_paired_call *call);
void cyc_watch_drop(void *context, enum cyc_drop_cause cause);

/* Whether the site takes more calls. */
bool cyc_watch_is_open(const struct cyc_watch *watch, const struct cyc_watch_site *site);

/* Whether another site, or other exits, should have the comparators. An open call gets longer, but not for
 * ever. */
bool cyc_watch_turn_is_over(const struct cyc_watch *watch, uint64_t turn_ns, bool in_call);

/* open_since_ns is when the oldest call that is still open began, or 0. */
void cyc_watch_next_turn(struct cyc_watch *watch, uint64_t open_since_ns);

/* Sets job->done when every site has its calls or the time-out has passed. */
void cyc_watch_check_done(struct cyc_watch *watch);

/* Says what fell short, and why. in_call: the present site was entered and has not returned. */
void cyc_watch_report(struct cyc_watch *watch, bool in_call);

#endif
