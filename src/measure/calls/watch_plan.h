/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_WATCH_PLAN_H
#define CYC_MEASURE_CALLS_WATCH_PLAN_H

#include "image/site.h"
#include "result/event.h"

#define CYC_WATCH_MAX_EXITS 7

/* An instruction whose match ends a call, and the cycles from that match to the true end. */
struct cyc_watch_exit {
	uint32_t address;
	uint32_t usual_cycles;
	uint32_t most_cycles;
};

/* Where comparators must sit to see every call of a site begin and end, without a look at the stack. */
struct cyc_watch_plan {
	uint32_t entry;
	struct cyc_watch_exit exits[CYC_WATCH_MAX_EXITS];
	size_t exit_count;
};

struct cyc_watch_means {
	enum cyc_method method; /* poll or trace */
	size_t comparators;
	bool is_handler;
};

/* Fails with CYC_UNSUPPORTED and the reason where no figure could be trusted. image may be NULL. */
int cyc_watch_plan_make(struct cyc_image *image, const struct cyc_site *site, struct cyc_watch_means means,
			struct cyc_watch_plan *plan, struct cyc_error *err);

/* A call from the least and the most cycles between the matches of its entry and of an exit. */
struct cyc_call cyc_watch_figure(const struct cyc_watch_exit *exit, uint64_t low, uint64_t high);

#endif
