/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/handlers/sampler.h"

#include "base/array.h"
#include "measure/calls/poll/poll.h"

#include <math.h>
#include <stdlib.h>

#define NVIC_IPR 0xe000e400U
#define SHPR1 0xe000ed18U
#define FIRST_CONFIGURABLE 4

#define BLOCKS_PER_CALIBRATION 16
#define SHORTEST_NS (300 * CYC_NS_PER_MS)
/* With a count of runs to time, sampling goes on until the errors are this small, or for this long. */
#define GOOD_ERROR 0.006
#define REFINING_NS (2 * CYC_NS_PER_S)
#define GLANCE_NS (60 * CYC_NS_PER_MS)
/* Polling dates a call within twelve reads, and wants it to be some times that long. */
#define POLLABLE_SAMPLES 60
#define CHECK_BATCHES 8
#define CHECK_READS 60
#define CONVINCING_SAMPLES 12

struct cyc_handler_sampler {
	struct cyc_job *job;
	const struct cyc_vectors *vectors;
	struct cyc_handler_client client;
	struct cyc_blocks blocks;
	struct cyc_runs runs;
	double means[CYC_MAX_EXCEPTIONS]; /* the latest estimates of the durations, or 0 */
	uint64_t whole_runs[CYC_MAX_EXCEPTIONS];
	uint64_t block_count, resets;
	uint64_t start_ns, last_ns, last_run_ns;
	double cycles;

	bool has_tried_flags;
	enum cyc_watch_purpose purpose; /* off if there is no comparator to count with */
	uint32_t comparator;
	uint32_t counted; /* the exception that had it last */
};

static void take_single(void *context, uint32_t exception, enum cyc_irq_series series, uint32_t samples)
{
	struct cyc_handler_sampler *sampler = context;
	const bool may_be_missed = cyc_runs_need_flags(&sampler->runs, exception);

	/* Where runs are missed, a period may be several, and a run needs the mean to say how short it is. */
	if (!sampler->client.wants(sampler->client.context, exception) ||
	    (may_be_missed && (series == CYC_IRQ_PERIOD || !(sampler->means[exception] > 0))))
		return;
	sampler->whole_runs[exception] += series == CYC_IRQ_DURATION;
	sampler->client.figure(
		sampler->client.context, exception, series,
		cyc_runs_figure(series, samples, &sampler->blocks.spacing, sampler->means[exception]));
}

static int read_priorities(struct cyc_target *target, uint32_t count, int16_t *priorities,
			   struct cyc_error *err)
{
	uint32_t words[CYC_MAX_EXCEPTIONS / 4] = { 0 };
	int status = cyc_target_read(target, SHPR1, words + FIRST_CONFIGURABLE / 4, 3, err);

	if (!status && count > CYC_EXCEPTION_IRQ0)
		status = cyc_target_read(target, NVIC_IPR, words + CYC_EXCEPTION_IRQ0 / 4,
					 (count - CYC_EXCEPTION_IRQ0) / 4, err);
	for (uint32_t i = 0; i < CYC_MAX_EXCEPTIONS; i++)
		priorities[i] = (int16_t)(i < FIRST_CONFIGURABLE ? (int)i - FIRST_CONFIGURABLE
								 : (int)(words[i / 4] >> i % 4 * 8 & 0xff));
	return status;
}

int cyc_handlers_check_icsr(struct cyc_target *target, struct cyc_image *image,
			    const struct cyc_vectors *vectors, uint32_t *active, bool *contradicts,
			    struct cyc_error *err)
{
	uint32_t in_handlers = 0;
	int status = 0;

	*active = 0;
	for (uint32_t i = 0;
	     i < 4 * CHECK_BATCHES && !status && !*active && (i < CHECK_BATCHES || in_handlers); i++) {
		struct cyc_batch batch = { 0 };
		const uint32_t *pcs = cyc_batch_read_repeated(&batch, DWT_PCSR, CHECK_READS);
		const uint32_t *icsr = cyc_batch_read_repeated(&batch, ICSR, CHECK_READS);

		status = cyc_target_run(target, &batch, err);
		for (size_t j = 0; !status && j < CHECK_READS; j++) {
			const struct cyc_function *function =
				image ? cyc_image_function_at(image, pcs[j] & ~1U) : NULL;

			/* A PC that stays may be that of a core asleep after the handler. */
			in_handlers += function && j && pcs[j] != pcs[j - 1] &&
				       cyc_vectors_exception_of(vectors, function->address);
			*active += ICSR_VECTACTIVE(icsr[j]) != 0;
		}
	}
	*contradicts = !*active && in_handlers >= CONVINCING_SAMPLES;
	return status;
}

int cyc_handler_sampler_new(struct cyc_job *job, const struct cyc_vectors *vectors,
			    const struct cyc_handler_client *client, struct cyc_handler_sampler **made,
			    struct cyc_error *err)
{
	struct cyc_handler_sampler *sampler = *made = calloc(1, sizeof(*sampler));
	bool contradicts = false;
	uint32_t active;

	if (!sampler)
		return cyc_fail_memory(err);
	sampler->job = job;
	sampler->vectors = vectors;
	sampler->client = *client;
	sampler->runs.single = take_single;
	sampler->runs.context = sampler;
	sampler->resets = job->target->resets;

	int status = cyc_blocks_start(&sampler->blocks, job->target, err);

	if (!status)
		status = read_priorities(job->target, vectors->count, sampler->runs.priorities, err);
	if (!status)
		status =
			cyc_handlers_check_icsr(job->target, job->image, vectors, &active, &contradicts, err);
	sampler->start_ns = sampler->last_run_ns = sampler->last_ns = cyc_clock_now();
	if (status || !contradicts)
		return status;
	return cyc_fail(err, CYC_UNSUPPORTED,
			"while this core runs, its ICSR does not show the handler that is active");
}

void cyc_handler_sampler_free(struct cyc_handler_sampler *sampler)
{
	free(sampler);
}

static int take_comparator(struct cyc_handler_sampler *sampler, struct cyc_error *err)
{
	struct cyc_target *target = sampler->job->target;
	int status = cyc_comparators_survey(target, err);

	if (!status)
		status = cyc_poll_prove(target, &sampler->purpose, err);
	if (status || !cyc_watchpoint_take(target, sampler->purpose, &sampler->comparator))
		sampler->purpose = CYC_WATCH_OFF;
	sampler->has_tried_flags = !status || status == CYC_UNSUPPORTED;
	return sampler->has_tried_flags ? 0 : status;
}

/* The handlers that need it take turns on one comparator. */
static int count_by_flag(struct cyc_handler_sampler *sampler, struct cyc_error *err)
{
	const struct cyc_vectors *vectors = sampler->vectors;

	for (uint32_t i = 1; i <= vectors->count; i++) {
		const uint32_t exception = (sampler->counted + i) % vectors->count;

		if (!cyc_runs_need_flags(&sampler->runs, exception) || !vectors->has_handler[exception] ||
		    !sampler->client.wants(sampler->client.context, exception) ||
		    cyc_vectors_is_shared(vectors, exception))
			continue;
		sampler->counted = exception;
		if (!sampler->has_tried_flags)
			return cyc_clock_now() - sampler->start_ns < GLANCE_NS
				       ? 0
				       : take_comparator(sampler, err);
		return sampler->purpose == CYC_WATCH_OFF
			       ? 0
			       : cyc_blocks_count(&sampler->blocks, sampler->comparator, sampler->purpose,
						  vectors->handlers[exception],
						  &sampler->runs.counts[exception], err);
	}
	return 0;
}

/* Up to the number after which a handler no longer keeps the job waiting. */
static double entries_wanted(const struct cyc_handler_sampler *sampler)
{
	const double enough =
		sampler->job->request.count ? 2 * (double)sampler->job->request.count : INFINITY;
	double entries = 0;

	for (uint32_t i = 0; i < CYC_MAX_EXCEPTIONS; i++)
		if (sampler->runs.counts[i].entries > 0 && sampler->client.wants(sampler->client.context, i))
			entries += fmin(sampler->runs.counts[i].entries, enough);
	return entries;
}

static int read_block(struct cyc_handler_sampler *sampler, struct cyc_error *err)
{
	struct cyc_blocks *blocks = &sampler->blocks;
	struct cyc_target *target = sampler->job->target;

	if (sampler->resets != target->resets) {
		sampler->resets = target->resets;
		return cyc_target_rearm(target, err);
	}
	if (++sampler->block_count % BLOCKS_PER_CALIBRATION == 0)
		return cyc_blocks_calibrate(blocks, err);

	const int status = cyc_blocks_read(blocks, ICSR, err);

	if (blocks->count)
		cyc_runs_take(&sampler->runs, blocks->values, blocks->count);
	return status ? status : count_by_flag(sampler, err);
}

int cyc_handler_sampler_step(struct cyc_handler_sampler *sampler, uint64_t deadline_ns, struct cyc_error *err)
{
	struct cyc_job *job = sampler->job;
	const double entries = entries_wanted(sampler);
	/* Firmware may change a priority at any time. */
	int status = read_priorities(job->target, sampler->vectors->count, sampler->runs.priorities, err);

	while (!status && cyc_clock_now() < deadline_ns)
		status = read_block(sampler, err);
	for (uint32_t i = 0; i < CYC_MAX_EXCEPTIONS; i++) {
		struct cyc_run_estimate estimate;

		sampler->means[i] = cyc_runs_estimate(&sampler->runs, i, &sampler->blocks.spacing, &estimate)
					    ? estimate.duration.best
					    : 0;
	}

	const uint64_t now = cyc_clock_now();

	if (!job->target->state.halted)
		sampler->cycles += cyc_seconds(now - sampler->last_ns) * (double)job->clock_hz;
	job->cycles = (uint64_t)sampler->cycles;
	sampler->last_ns = now;
	if (entries_wanted(sampler) > entries)
		sampler->last_run_ns = now;
	return status;
}

bool cyc_handler_sampler_timed_out(const struct cyc_handler_sampler *sampler)
{
	const struct cyc_request *request = &sampler->job->request;

	return !request->duration_ns && request->timeout_ns &&
	       sampler->last_ns - sampler->last_run_ns > request->timeout_ns;
}

bool cyc_handler_sampler_is_done(const struct cyc_handler_sampler *sampler)
{
	const struct cyc_request *request = &sampler->job->request;
	const uint64_t age_ns = cyc_clock_now() - sampler->start_ns;
	bool has_all = request->count && age_ns > SHORTEST_NS && entries_wanted(sampler) > 0;

	if (request->duration_ns && age_ns >= request->duration_ns)
		return true;
	if (cyc_handler_sampler_timed_out(sampler))
		return true;
	for (uint32_t i = 0; has_all && i < CYC_MAX_EXCEPTIONS; i++) {
		const double entries = sampler->runs.counts[i].entries;
		struct cyc_run_estimate estimate;

		if (!sampler->client.wants(sampler->client.context, i) ||
		    (!request->what_count && entries < 1))
			continue;
		if (age_ns > REFINING_NS)
			has_all = sampler->whole_runs[i] >= request->count ||
				  entries >= 2 * (double)request->count;
		else
			has_all = sampler->whole_runs[i] >= request->count &&
				  cyc_runs_estimate(&sampler->runs, i, &sampler->blocks.spacing, &estimate) &&
				  estimate.error <= GOOD_ERROR;
	}
	return has_all;
}

static void give_estimates(struct cyc_handler_sampler *sampler, uint32_t exception,
			   const struct cyc_run_estimate *found)
{
	const struct cyc_handler_client *client = &sampler->client;
	const struct cyc_interval *period = &found->period;
	/* Without a clock, only the time that was sampled is known. The clock itself may be half a percent
	 * off. */
	const double cycles =
		sampler->cycles > 0 ? sampler->cycles : sampler->runs.samples * sampler->blocks.spacing.mean;
	const struct cyc_interval runs = { cycles / period->best, 0.995 * cycles / period->high,
					   1.005 * cycles / period->low };

	client->estimate(client->context, exception, CYC_IRQ_DURATION,
			 &(struct cyc_estimate){ runs, found->duration });
	if (sampler->runs.counts[exception].was_preempted)
		client->estimate(client->context, exception, CYC_IRQ_OWN,
				 &(struct cyc_estimate){ runs, found->own });
	client->estimate(client->context, exception, CYC_IRQ_PERIOD, &(struct cyc_estimate){ runs, *period });
}

void cyc_handler_sampler_report(struct cyc_handler_sampler *sampler)
{
	for (uint32_t i = 0; i < CYC_MAX_EXCEPTIONS; i++) {
		const struct cyc_run_counts *counts = &sampler->runs.counts[i];
		struct cyc_run_estimate estimate;
		struct cyc_label spare;

		if (counts->own.sum < 1 || !sampler->client.wants(sampler->client.context, i))
			continue;
		if (cyc_runs_estimate(&sampler->runs, i, &sampler->blocks.spacing, &estimate)) {
			give_estimates(sampler, i, &estimate);
			continue;
		}
		sampler->client.drop(sampler->client.context, i,
				     counts->brief > 0 ? CYC_DROP_TOO_SHORT : CYC_DROP_UNPAIRED);
		cyc_job_notice(sampler->job,
			       sampler->job->request.what_count ? CYC_NOTICE_INCOMPLETE : CYC_NOTICE_NOTE,
			       "%s: it takes %.2g%% of the time, but its runs are %s to count with samples "
			       "%.0f cycles apart; %suse --swo BAUD",
			       cyc_vectors_name(sampler->vectors, sampler->job->image, i, &spare),
			       100 * counts->own.sum / sampler->runs.samples,
			       counts->brief > 0 ? "too short or too close together" : "too few",
			       sampler->blocks.spacing.mean,
			       counts->brief <= 0                                   ? "sample for longer, or "
			       : cyc_link_may_go_faster(sampler->job->target->link) ? "raise --speed, or "
										    : "");
	}
}

int cyc_handlers_are_short(struct cyc_target *target, const uint32_t *exceptions, size_t count,
			   bool *are_short, struct cyc_error *err)
{
	const uint64_t deadline_ns = cyc_clock_now() + GLANCE_NS;
	struct cyc_blocks blocks = { .target = target, .random = { deadline_ns } };
	double samples[CYC_MAX_SITES] = { 0 }, entries[CYC_MAX_SITES] = { 0 };
	int status = 0;

	*are_short = false;
	if (target->link->info.is_indirect)
		return 0;
	for (uint32_t read = 0; !*are_short && (read < CHECK_BATCHES || cyc_clock_now() < deadline_ns);
	     read++) {
		status = cyc_blocks_read(&blocks, ICSR, err);
		if (status && !cyc_link_may_recover(status))
			return status;
		*are_short = read >= CHECK_BATCHES - 1;
		for (size_t which = 0; which < count; which++) {
			for (size_t i = 1; i < blocks.count; i++) {
				const bool is_active = ICSR_VECTACTIVE(blocks.values[i]) == exceptions[which];

				samples[which] += is_active;
				entries[which] += is_active &&
						  ICSR_VECTACTIVE(blocks.values[i - 1]) != exceptions[which];
			}
			*are_short &= samples[which] < entries[which] * POLLABLE_SAMPLES;
		}
	}
	return 0;
}
