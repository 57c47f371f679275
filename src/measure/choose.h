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
	bool sites_trace;   /* the core can trace every site of the request */
};

/* The methods to try, best first. Only a job in the background has more than one. */
struct cyc_choice {
	enum cyc_method methods[3];
	size_t count;
};

/* A pure function. The request has passed cyc_request_check(). */
struct cyc_choice cyc_choose(const struct cyc_request *request, const struct cyc_choice_facts *facts);

/* The same, with the facts of this target. */
struct cyc_choice cyc_choose_for(const struct cyc_request *request, const struct cyc_target *target,
				 struct cyc_image *image, bool is_background);

/* Starts the job with the best method, as cyc_job_start() does. The job's request names that method. */
int cyc_choose_and_start(const struct cyc_request *request, struct cyc_target *target,
			 struct cyc_image *image, const struct cyc_sink *sink, struct cyc_job **job,
			 struct cyc_error *err);

#endif
