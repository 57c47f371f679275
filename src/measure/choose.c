/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/choose.h"

#include "image/site.h"
#include "measure/calls/swo/trace.h"
#include "measure/jobs.h"

int cyc_choose_check(const struct cyc_request *request, struct cyc_image *image, struct cyc_error *err)
{
	int status = cyc_request_check(request, err);

	if (!status && request->kind == CYC_JOB_SAMPLE)
		return cyc_sample_check(request, image, err);
	for (size_t i = 0; request->kind == CYC_JOB_MEASURE && i < request->what_count && !status; i++) {
		struct cyc_site site;

		status = cyc_site_resolve(image, request->what[i], &site, err);
	}
	return status;
}

static const struct cyc_job_ops *choose_ops(const struct cyc_request *request,
					    const struct cyc_target *target, struct cyc_image *image)
{
	if (request->kind != CYC_JOB_MEASURE)
		return request->kind == CYC_JOB_IRQ ? &cyc_irq_job : &cyc_sample_job;
	if (request->method == CYC_METHOD_HALT || cyc_request_halting_option(request))
		return &cyc_halt_job;
	if (request->method == CYC_METHOD_TRACE ||
	    (request->method == CYC_METHOD_AUTO && cyc_trace_suits(request, target, image)))
		return &cyc_trace_job;
	return request->method == CYC_METHOD_POLL || request->no_halt ? &cyc_poll_job : &cyc_halt_job;
}

int cyc_choose_and_start(const struct cyc_request *request, struct cyc_target *target,
			 struct cyc_image *image, const struct cyc_sink *sink, struct cyc_job **job,
			 struct cyc_error *err)
{
	const int status = cyc_request_check(request, err);

	return status ? status
		      : cyc_job_start(choose_ops(request, target, image), request, target, image, sink, job,
				      err);
}
