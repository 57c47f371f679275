/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/choose.h"

#include "base/array.h"
#include "image/site.h"
#include "job/ops.h"
#include "measure/calls/watch.h"
#include "measure/handlers/job.h"
#include "measure/handlers/sampler.h"
#include "measure/jobs.h"
#include "target/pwm.h"
#include "target/swo.h"

#include <stdlib.h>

int cyc_choose_check(const struct cyc_request *request, struct cyc_image *image, struct cyc_error *err)
{
	int status = cyc_request_check(request, err);

	if (!status && request->kind == CYC_JOB_IRQ && request->irq.masked)
		return cyc_masked_check(request, image, err);
	if (!status && cyc_request_wants_tree(request) && !image)
		return cyc_fail(err, CYC_INVALID, "a tree needs the firmware's ELF; give it with -e");
	if (!status && request->kind == CYC_JOB_SAMPLE)
		return cyc_sample_check(request, image, err);
	if (!status && request->kind == CYC_JOB_WATCH)
		return cyc_variables_check(request, image, err);
	for (size_t i = 0; request->kind == CYC_JOB_MEASURE && i < request->what_count && !status; i++) {
		const bool may_halt = !request->no_halt && (request->method == CYC_METHOD_AUTO ||
							    request->method == CYC_METHOD_HALT);
		struct cyc_site_list more = { 0 };
		struct cyc_site site;

		status =
			cyc_site_resolve_copies(image, request->what[i], &site, may_halt ? &more : NULL, err);
		free(more.items);
	}
	return status;
}

static const char *why_no_halt(const struct cyc_request *request, const struct cyc_choice_facts *facts)
{
	if (request->method != CYC_METHOD_AUTO || request->no_halt)
		return NULL;
	if (facts->has_live_pwm)
		return "a motor-control timer has live outputs";
	return facts->has_swo ? "SWO is in use, which means no halts" : NULL;
}

static const char *halting_option(const struct cyc_request *request)
{
	return request->kind == CYC_JOB_SAMPLE && request->sample.stacks
		       ? "--stacks"
		       : cyc_request_halting_option(request);
}

static void offer(struct cyc_choice *choice, bool suits, enum cyc_method method)
{
	if (suits)
		choice->methods[choice->count++] = method;
}

struct cyc_choice cyc_choose(const struct cyc_request *request, const struct cyc_choice_facts *facts)
{
	struct cyc_choice choice = { .why_no_halt = why_no_halt(request, facts) };
	const bool may_halt = !request->no_halt && !choice.why_no_halt;
	const bool avoids_halts = !may_halt || facts->is_background;

	if (request->method != CYC_METHOD_AUTO) {
		offer(&choice, true, request->method);
	} else if (halting_option(request)) {
		offer(&choice, may_halt, CYC_METHOD_HALT);
	} else if (request->kind == CYC_JOB_SAMPLE || request->kind == CYC_JOB_WATCH) {
		return (struct cyc_choice){ .count = 1 };
	} else if (cyc_request_wants_tree(request)) {
		offer(&choice, true, may_halt ? CYC_METHOD_HALT : CYC_METHOD_SAMPLE);
	} else if (request->kind == CYC_JOB_IRQ) {
		offer(&choice, facts->has_swo && facts->has_trace, CYC_METHOD_TRACE);
		offer(&choice, avoids_halts, CYC_METHOD_SAMPLE);
		offer(&choice, may_halt, CYC_METHOD_HALT);
	} else {
		offer(&choice, facts->has_swo && (facts->sites_trace || facts->is_hopeless),
		      CYC_METHOD_TRACE);
		offer(&choice, avoids_halts, facts->sites_sample ? CYC_METHOD_SAMPLE : CYC_METHOD_POLL);
		offer(&choice, may_halt, CYC_METHOD_HALT);
	}
	if (!facts->is_background)
		choice.count = CYC_MIN(choice.count, 1);
	return choice;
}

static int find_dangers(const struct cyc_request *request, struct cyc_target *target,
			struct cyc_choice_facts *facts, struct cyc_error *err)
{
	struct cyc_live_pwm live = { 0 };
	const bool is_open = request->method == CYC_METHOD_AUTO && !request->no_halt;
	const int status = is_open ? cyc_target_find_live_pwm(target, &live, err) : 0;

	facts->has_swo = target->link->info.swo_baud;
	facts->has_live_pwm = live.count;
	return status;
}

int cyc_choose_halts(const struct cyc_request *request, struct cyc_target *target, const char **why,
		     struct cyc_error *err)
{
	struct cyc_choice_facts facts = { 0 };
	const int status = find_dangers(request, target, &facts, err);

	*why = why_no_halt(request, &facts);
	return status;
}

static int examine_handlers(const struct cyc_request *request, struct cyc_target *target,
			    struct cyc_image *image, struct cyc_choice_facts *facts, struct cyc_error *err)
{
	uint32_t exceptions[CYC_MAX_SITES];
	struct cyc_vectors vectors;
	struct cyc_error why;
	struct cyc_site site;
	struct cyc_watch_fit fit;
	int status = cyc_vectors_read(target, &vectors, err);

	for (size_t i = 0; i < request->what_count; i++) {
		if (status ||
		    cyc_handlers_resolve(&vectors, image, request->what[i], &site, &exceptions[i], &why))
			return status;
	}
	status = cyc_watch_check_sites(request, target, image, CYC_METHOD_POLL, &fit, err);
	facts->sites_sample = target->core.counter != CYC_COUNTER_READY || fit.has_brief ||
			      fit.planned < request->what_count;
	return status || facts->sites_sample ? status
					     : cyc_handlers_are_short(target, exceptions, request->what_count,
								      &facts->sites_sample, err);
}

int cyc_choose_for(const struct cyc_request *request, struct cyc_target *target, struct cyc_image *image,
		   bool is_background, struct cyc_choice *choice, struct cyc_error *err)
{
	struct cyc_choice_facts facts = { .is_background = is_background };
	const bool only_samples = request->kind == CYC_JOB_WATCH ||
				  (request->kind == CYC_JOB_SAMPLE && !request->sample.stacks);
	const bool has_sites = request->kind == CYC_JOB_MEASURE && request->method == CYC_METHOD_AUTO &&
			       !halting_option(request) && !request->measure.tree;
	struct cyc_watch_fit fit = { 0 };
	int status = only_samples ? 0 : find_dangers(request, target, &facts, err);

	facts.has_trace = target->core.has_trace;
	if (!status && has_sites && facts.has_swo && !cyc_swo_port_check(target, &fit.why_not))
		status = cyc_watch_check_sites(request, target, image, CYC_METHOD_TRACE, &fit, err);
	facts.sites_trace = fit.planned > 0;
	facts.is_hopeless = fit.has_brief;
	if (!status && has_sites && !facts.sites_trace &&
	    cyc_choose(request, &facts).methods[0] != CYC_METHOD_HALT)
		status = examine_handlers(request, target, image, &facts, err);
	*choice = cyc_choose(request, &facts);
	choice->why_no_trace = fit.why_not;
	if (status || choice->count)
		return status;
	return cyc_fail(
		err, CYC_UNSUPPORTED, "%s halts the core, but %s; add --method halt if a halt can do no harm",
		halting_option(request), choice->why_no_halt ? choice->why_no_halt : "halts are forbidden");
}

static const struct cyc_job_ops *ops_of(const struct cyc_request *request)
{
	if (request->kind == CYC_JOB_IRQ && request->irq.masked)
		return &cyc_masked_job;
	if (request->kind == CYC_JOB_WATCH)
		return &cyc_variables_job;
	if (request->kind != CYC_JOB_MEASURE)
		return request->kind == CYC_JOB_IRQ ? &cyc_irq_job : &cyc_sample_job;
	if (request->method == CYC_METHOD_HALT)
		return &cyc_halt_job;
	if (request->method == CYC_METHOD_SAMPLE)
		return &cyc_handlers_job;
	return request->method == CYC_METHOD_TRACE ? &cyc_trace_job : &cyc_poll_job;
}

int cyc_choose_and_start(const struct cyc_request *request, struct cyc_target *target,
			 struct cyc_image *image, const struct cyc_sink *sink, struct cyc_job **job,
			 struct cyc_error *err)
{
	struct cyc_request chosen = *request;
	struct cyc_choice choice;
	int status = cyc_request_wants_tree(request) ? cyc_choose_check(request, image, err)
						     : cyc_request_check(request, err);

	if (!status)
		status = cyc_choose_for(request, target, image, false, &choice, err);
	if (status)
		return status;
	chosen.method = choice.methods[0];
	status = cyc_job_start(ops_of(&chosen), &chosen, target, image, sink, job, err);
	if (!status)
		(*job)->yields_to_pwm =
			request->method == CYC_METHOD_AUTO && chosen.method == CYC_METHOD_HALT;
	if (choice.why_no_trace.status && chosen.method != CYC_METHOD_TRACE && !status)
		cyc_job_notice(*job, CYC_NOTICE_NOTE, "SWO is not used: %s", choice.why_no_trace.message);
	if (choice.why_no_trace.status && chosen.method != CYC_METHOD_TRACE && status == CYC_UNSUPPORTED)
		cyc_error_append(err, "\n%s", choice.why_no_trace.message);
	if (!choice.why_no_halt)
		return status;
	if (status == CYC_UNSUPPORTED)
		cyc_error_append(err, "\nThe core was not halted, because %s; --method halt halts it anyway",
				 choice.why_no_halt);
	if (!status && !target->link->info.swo_baud)
		cyc_job_notice(*job, CYC_NOTICE_NOTE,
			       "the core is not halted, because %s; --method halt halts it anyway",
			       choice.why_no_halt);
	return status;
}
