/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_SAMPLE_STACKS_H
#define CYC_MEASURE_SAMPLE_STACKS_H

#include "base/random.h"
#include "measure/jobs.h"
#include "target/stops/stops.h"

/* Call stacks, from brief halts at random moments. */
struct cyc_stacks {
	struct cyc_job *job;
	struct cyc_stops stops;
	struct cyc_random random;
	uint64_t due_ns;
	bool holds_core;
};

int cyc_stacks_check(const struct cyc_request *request, const struct cyc_image *image, struct cyc_error *err);

/* stacks starts zeroed. */
int cyc_stacks_start(struct cyc_stacks *stacks, struct cyc_job *job, struct cyc_error *err);

/* Halts, emits the stack, resumes and sets due_ns. A core that someone else has halted is left so. */
int cyc_stacks_take(struct cyc_stacks *stacks, struct cyc_error *err);

/* Resumes the core if a failure left it in our halt. */
int cyc_stacks_let_go(struct cyc_stacks *stacks, struct cyc_error *err);

#endif
