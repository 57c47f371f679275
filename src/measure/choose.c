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
	if (!status && request->kind == CYC_JOB_WATCH)
		return cyc_variables_check(request, image, err);
	for (size_t i = 0; request->kind == CYC_JOB_MEASURE && i < request->what_count && !status; i++) {
		struct cyc_site site;

		status = cyc_site_resolve(image, request->what[i], &site, err);
	}
	return status;
}

static struct cyc_choice only(enum cyc_method method)
{
	return (struct cyc_choice){ { method }, 1 };
}

struct cyc_choice cyc_choose(const struct cyc_request *request, const struct cyc_choice_facts *facts)
{
	struct cyc_choice choice = { 0 };

	if (request->method != CYC_METHOD_AUTO || request->kind == CYC_JOB_SAMPLE ||
	    request->kind == CYC_JOB_WATCH)
		return only(request->method);
	if (request->kind == CYC_JOB_IRQ)
		return only(facts->has_swo || request->no_halt ? CYC_METHOD_TRACE : CYC_METHOD_HALT);
	if (cyc_request_halting_option(request))
		return only(CYC_METHOD_HALT);
	if (facts->has_swo && facts->sites_trace)
		choice.methods[choice.count++] = CYC_METHOD_TRACE;
	if (request->no_halt || facts->is_background)
		choice.methods[choice.count++] = CYC_METHOD_POLL;
	if (!request->no_halt)
		choice.methods[choice.count++] = CYC_METHOD_HALT;
	return facts->is_background ? choice : only(choice.methods[0]);
}

struct cyc_choice cyc_choose_for(const struct cyc_request *request, const struct cyc_target *target,
				 struct cyc_image *image, bool is_background)
{
	struct cyc_choice_facts facts = { .is_background = is_background,
					  .has_swo = target->link->info.swo_baud };

	facts.sites_trace =
		facts.has_swo && request->kind == CYC_JOB_MEASURE && cyc_trace_suits(request, target, image);
	return cyc_choose(request, &facts);
}

static const struct cyc_job_ops *ops_of(const struct cyc_request *request)
{
	if (request->kind == CYC_JOB_WATCH)
		return &cyc_variables_job;
	if (request->kind != CYC_JOB_MEASURE)
		return request->kind == CYC_JOB_IRQ ? &cyc_irq_job : &cyc_sample_job;
	if (request->method == CYC_METHOD_HALT)
		return &cyc_halt_job;
	return request->method == CYC_METHOD_TRACE ? &cyc_trace_job : &cyc_poll_job;
}

int cyc_choose_and_start(const struct cyc_request *request, struct cyc_target *target,
			 struct cyc_image *image, const struct cyc_sink *sink, struct cyc_job **job,
			 struct cyc_error *err)
{
	struct cyc_request chosen = *request;
	const int status = cyc_request_check(request, err);

	if (status)
		return status;
	chosen.method = cyc_choose_for(request, target, image, false).methods[0];
	return cyc_job_start(ops_of(&chosen), &chosen, target, image, sink, job, err);
}
