/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job behind `cyccnt measure --method sample`, and `cyccnt tree --no-halt`. */
#include "measure/handlers/job.h"

#include "image/site.h"
#include "measure/handlers/sampler.h"
#include "measure/jobs.h"
#include "measure/tree/sampled.h"

#include <inttypes.h>

#define TREE_DURATION_NS (4 * CYC_NS_PER_S)
/* Of a tree's time, this part goes to counting runs, and the rest to samples of the PC. */
#define TREE_COUNTING_PART 4

struct handlers {
	struct cyc_job job;
	struct cyc_vectors vectors;
	struct cyc_handler_sampler *sampler;
	struct cyc_sampled_tree *tree;      /* NULL unless it was asked for */
	uint32_t exceptions[CYC_MAX_SITES]; /* by the id of the timing */
	uint64_t calls[CYC_MAX_SITES];
	bool was_seen[CYC_MAX_SITES];
	size_t count;
};

int cyc_handlers_resolve(const struct cyc_vectors *vectors, struct cyc_image *image, const char *what,
			 struct cyc_site *site, uint32_t *exception, struct cyc_error *err)
{
	const int status = cyc_site_resolve(image, what, site, err);

	if (status)
		return status;
	*exception = site->kind == CYC_SITE_FUNCTION ? cyc_vectors_exception_of(vectors, site->from) : 0;
	if (!*exception)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"--method sample times only handlers, and %s is not in the vector table",
				site->name);
	if (cyc_vectors_is_shared(vectors, *exception))
		return cyc_fail(err, CYC_UNSUPPORTED,
				"%s handles several exceptions; 'cyccnt irq --no-halt' times each",
				site->name);
	return 0;
}

static uint32_t id_of(const struct handlers *handlers, uint32_t exception)
{
	uint32_t id = 0;

	while (id < handlers->count && handlers->exceptions[id] != exception)
		id++;
	return id;
}

static bool wants(void *context, uint32_t exception)
{
	return id_of(context, exception) < ((struct handlers *)context)->count;
}

static void take_figure(void *context, uint32_t exception, enum cyc_irq_series series, struct cyc_call figure)
{
	struct handlers *handlers = context;
	const uint32_t id = id_of(handlers, exception);
	const uint64_t most = handlers->job.request.count;

	if (series != CYC_IRQ_DURATION || (most && handlers->calls[id] == most))
		return;
	handlers->calls[id]++;
	cyc_job_emit(&handlers->job,
		     (struct cyc_event){ .kind = CYC_EVENT_CALL, .call = { .id = id, .call = figure } });
}

static void take_estimate(void *context, uint32_t exception, enum cyc_irq_series series,
			  const struct cyc_estimate *estimate)
{
	struct handlers *handlers = context;
	const struct cyc_estimate_event event = { .id = id_of(handlers, exception),
						  .series = series,
						  .estimate = *estimate };

	handlers->was_seen[event.id] = true;
	if (handlers->tree)
		cyc_sampled_tree_take_estimate(handlers->tree, series, estimate);
	if (series != CYC_IRQ_PERIOD)
		cyc_job_emit(&handlers->job,
			     (struct cyc_event){ .kind = CYC_EVENT_ESTIMATE, .estimate = event });
}

static void take_drop(void *context, uint32_t exception, enum cyc_drop_cause cause)
{
	struct handlers *handlers = context;
	const struct cyc_drop_event drop = { .id = id_of(handlers, exception), .cause = cause, .count = 1 };

	handlers->was_seen[drop.id] = true;
	cyc_job_emit(&handlers->job, (struct cyc_event){ .kind = CYC_EVENT_DROP, .drop = drop });
}

static int add_handler(struct handlers *handlers, const char *what, struct cyc_error *err)
{
	struct cyc_site site;
	uint32_t exception;
	const int status =
		cyc_handlers_resolve(&handlers->vectors, handlers->job.image, what, &site, &exception, err);

	if (status || wants(handlers, exception))
		return status;

	const struct cyc_timing_event timing = { .id = (uint32_t)handlers->count,
						 .name = site.name,
						 .method = CYC_METHOD_SAMPLE,
						 .address = site.from };

	handlers->exceptions[handlers->count++] = exception;
	cyc_job_emit(&handlers->job, (struct cyc_event){ .kind = CYC_EVENT_TIMING, .timing = timing });
	return 0;
}

static int start_tree(struct handlers *handlers, struct cyc_error *err)
{
	struct cyc_request *request = &handlers->job.request;

	request->count = 0;
	request->duration_ns = request->duration_ns ? request->duration_ns : TREE_DURATION_NS;
	return cyc_sampled_tree_new(&handlers->job, &handlers->vectors, handlers->exceptions[0],
				    &handlers->tree, err);
}

static int start(struct cyc_job *job, struct cyc_error *err)
{
	struct handlers *handlers = (struct handlers *)job;
	const struct cyc_handler_client client = { wants, take_figure, take_estimate, take_drop, handlers };
	int status = cyc_vectors_read(job->target, &handlers->vectors, err);

	for (size_t i = 0; i < job->request.what_count && !status; i++)
		status = add_handler(handlers, job->request.what[i], err);
	if (status == CYC_UNSUPPORTED && job->request.measure.tree)
		cyc_error_prefix(err, "without halts a tree comes from samples, but ");
	if (!status)
		status = cyc_job_find_clock(job, err);
	if (!status && job->request.measure.tree)
		status = start_tree(handlers, err);
	return status ? status
		      : cyc_handler_sampler_new(job, &handlers->vectors, &client, &handlers->sampler, err);
}

static int step(struct cyc_job *job, uint64_t deadline_ns, struct cyc_error *err)
{
	struct cyc_handler_sampler *sampler = ((struct handlers *)job)->sampler;
	struct cyc_sampled_tree *tree = ((struct handlers *)job)->tree;
	int status =
		tree ? cyc_sampled_tree_step(tree, deadline_ns - CYC_JOB_STEP_NS / TREE_COUNTING_PART, err)
		     : 0;

	/* The batches that were in flight have taken some of the time. */
	if (tree)
		deadline_ns =
			CYC_MAX(deadline_ns, cyc_clock_now() + CYC_JOB_STEP_NS / TREE_COUNTING_PART / 2);
	if (!status)
		status = cyc_handler_sampler_step(sampler, deadline_ns, err);
	job->done = cyc_handler_sampler_is_done(sampler);
	return status;
}

/* Each block stands alone. */
static void interrupt(struct cyc_job *job)
{
	(void)job;
}

static void finish(struct cyc_job *job, bool started)
{
	struct handlers *handlers = (struct handlers *)job;

	if (started)
		cyc_handler_sampler_report(handlers->sampler);
	for (size_t i = 0;
	     started && !job->failed && (job->request.count || handlers->tree) && i < handlers->count; i++) {
		struct cyc_label spare;
		const char *name =
			cyc_vectors_name(&handlers->vectors, job->image, handlers->exceptions[i], &spare);

		if (!handlers->was_seen[i])
			cyc_job_notice(job, CYC_NOTICE_INCOMPLETE, "%s: never seen to run", name);
		else if (handlers->calls[i] < job->request.count &&
			 (!job->done || cyc_handler_sampler_timed_out(handlers->sampler)))
			cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
				       "%s: %s after %" PRIu64 " of %" PRIu64 " calls", name,
				       job->done ? "timed out" : "interrupted", handlers->calls[i],
				       job->request.count);
	}
	cyc_sampled_tree_free(handlers->tree);
	cyc_handler_sampler_free(handlers->sampler);
}

const struct cyc_job_ops cyc_handlers_job = {
	.size = sizeof(struct handlers),
	.start = start,
	.step = step,
	.interrupt = interrupt,
	.finish = finish,
};
