/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CHOOSE_H
#define CYC_MEASURE_CHOOSE_H

#include "job/job.h"

/* Checks the request against the image alone, so that a mistake is caught before a probe is opened. */
int cyc_choose_check(const struct cyc_request *request, struct cyc_image *image, struct cyc_error *err);

/* What the choice depends on, beside the request. */
struct cyc_choice_facts {
	bool is_background; /* nobody waits for the job, so a halt is the last resort */
	bool has_swo;       /* the user has said that the pin is wired */
	bool has_live_pwm;  /* a halt would leave a motor or a power stage without its control loop */
	bool has_trace;     /* the core has an ITM */
	bool sites_sample;  /* every site is a handler, and polling would do it no better */
	bool is_hopeless;   /* a site is far too short for polling */
	bool sites_trace;   /* the core can trace a site of the request; the trace job refuses any other */
};

/* The methods to try, best first. Only a job in the background has more than one. There is none if the
 * request needs a halt and may not have it. */
struct cyc_choice {
	enum cyc_method methods[3];
	size_t count;
	struct cyc_error why_no_trace; /* has a status if SWO is there and cannot serve */
	const char *why_no_halt;       /* if the facts, and not the request, rule halts out */
};

/* A pure function. The request has passed cyc_request_check(). */
struct cyc_choice cyc_choose(const struct cyc_request *request, const struct cyc_choice_facts *facts);

/* The same with the facts of this target. It fails with the cause if there is no method. */
int cyc_choose_for(const struct cyc_request *request, struct cyc_target *target, struct cyc_image *image,
		   bool is_background, struct cyc_choice *choice, struct cyc_error *err);

/* For work that can leave its halts out: *why is why it must, or NULL. */
int cyc_choose_halts(const struct cyc_request *request, struct cyc_target *target, const char **why,
		     struct cyc_error *err);

/* Starts the job with the best method, as cyc_job_start() does. The job's request names that method. */
int cyc_choose_and_start(const struct cyc_request *request, struct cyc_target *target,
			 struct cyc_image *image, const struct cyc_sink *sink, struct cyc_job **job,
			 struct cyc_error *err);

#endif
