/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job behind `cyccnt watch`. Each batch reads the cycle counter, some samples of all variables, and the
 * counter again; the samples' stamps are spread evenly between the two. */
#include "measure/jobs.h"

#include "base/units.h"
#include "measure/watch/plan.h"
#include "probe/stream.h"
#include "target/cycles.h"

#include <string.h>

#define STATUS_EVERY_NS (20 * CYC_NS_PER_MS)
/* Up to this rate each sample has a batch, and so a tight stamp, of its own. */
#define PACKETS_PER_SECOND 2000
/* Of a batch, for the counter and the status. */
#define OWN_ACCESSES 4
/* An access to a new address takes this many reads' worth of a packet. */
#define ACCESS_COST 2

struct watched_variable {
	struct cyc_variable variable;
	struct cyc_read_plan plan;
	uint64_t misses[CYC_MISS_COUNT];
};

/* What a batch in flight was filled with. */
struct watch_batch {
	struct cyc_read_plan plans[CYC_MAX_VARIABLES];
	size_t samples;
	bool has_first_stamp;
	bool has_status;
};

struct variable_job {
	struct cyc_job job;
	struct watched_variable variables[CYC_MAX_VARIABLES];
	size_t count;
	bool is_one_word;
	bool is_unbroken; /* one word at the link's limit: a batch's last stamp is the next one's first */
	size_t samples_per_batch;

	struct cyc_stream *stream;
	struct watch_batch batches[CYC_LINK_MAX_DEPTH];
	uint64_t filled, taken;
	uint64_t status_due_ns;
	uint64_t last_done_ns;
	uint64_t resets;
	bool needs_rearm;
	bool saw_sleep;

	struct cyc_cycles cycles;
	uint64_t counter_breaks;
	uint64_t samples;
	struct cyc_sample_stamp stamps[CYC_BATCH_MAX_VALUES];
	union cyc_value values[CYC_BATCH_MAX_VALUES];
};

_Static_assert(CYC_MAX_SITES <= CYC_MAX_VARIABLES, "a request holds no more variables than a result");

static int resolve(const struct cyc_request *request, struct cyc_image *image,
		   struct watched_variable variables[CYC_MAX_VARIABLES], struct cyc_error *err)
{
	size_t accesses = OWN_ACCESSES;

	for (size_t i = 0; i < request->what_count; i++) {
		struct cyc_variable *variable = &variables[i].variable;

		if (cyc_variable_resolve(image, request->what[i], variable, err) ||
		    cyc_variable_check(variable, request->what[i], err))
			return CYC_INVALID;
		for (size_t k = 0; k < i; k++)
			if (!strcmp(request->what[k], request->what[i]))
				return cyc_fail(err, CYC_INVALID, "'%s' is named twice", request->what[i]);
		accesses += cyc_read_plan_accesses(variable);
	}
	if (accesses > CYC_BATCH_MAX_ACCESSES)
		return cyc_fail(
			err, CYC_INVALID,
			"these variables need %zu reads a sample, which exceeds the limit of %d; name fewer "
			"that lie behind pointers",
			accesses - OWN_ACCESSES, CYC_BATCH_MAX_ACCESSES - OWN_ACCESSES);
	return 0;
}

int cyc_variables_check(const struct cyc_request *request, struct cyc_image *image, struct cyc_error *err)
{
	struct watched_variable variables[CYC_MAX_VARIABLES];

	return resolve(request, image, variables, err);
}

static bool has_counter(const struct variable_job *watch)
{
	return watch->job.target->core.counter == CYC_COUNTER_READY;
}

/* Without a counter, a register that is never 0 still shows whether the chip could be read. */
static uint32_t stamp_address(const struct variable_job *watch)
{
	return has_counter(watch) ? DWT_CYCCNT : CPUID;
}

static void fill(void *context, struct cyc_batch *batch)
{
	struct variable_job *watch = context;
	struct watch_batch *filled = &watch->batches[watch->filled++ % CYC_LINK_MAX_DEPTH];
	const uint64_t now = cyc_clock_now();

	filled->has_status = now >= watch->status_due_ns;
	filled->samples = watch->samples_per_batch;
	/* So that the batch still fits one packet. */
	if (watch->is_unbroken && filled->has_status && filled->samples > 2)
		filled->samples -= 2;
	for (size_t i = 0; i < watch->count; i++)
		filled->plans[i] = watch->variables[i].plan;
	filled->has_first_stamp = !watch->is_unbroken || (has_counter(watch) && !watch->cycles.running);
	if (filled->has_first_stamp)
		cyc_batch_read(batch, stamp_address(watch));
	if (watch->is_one_word)
		cyc_batch_read_repeated(batch, watch->variables[0].variable.address & ~3U, filled->samples);
	for (size_t sample = 0; !watch->is_one_word && sample < filled->samples; sample++)
		for (size_t i = 0; i < watch->count; i++)
			cyc_read_plan_queue(&watch->variables[i].variable, &filled->plans[i], batch);
	cyc_batch_read(batch, stamp_address(watch));
	if (filled->has_status) {
		cyc_batch_read(batch, has_counter(watch) ? DWT_CTRL : CPUID);
		cyc_target_queue_status(batch);
		watch->status_due_ns = now + STATUS_EVERY_NS;
	}
}

static void take_status(struct variable_job *watch, uint32_t control, uint32_t dhcsr)
{
	struct cyc_target *target = watch->job.target;

	cyc_target_take_status(target, dhcsr);
	watch->saw_sleep |= target->state.asleep;
	if (target->resets != watch->resets ||
	    (has_counter(watch) && control && !(control & DWT_CTRL_CYCCNTENA)))
		watch->needs_rearm = true;
	watch->resets = target->resets;
}

static uint64_t advance(struct variable_job *watch, uint32_t cyccnt, const struct cyc_stream_item *item)
{
	if (has_counter(watch) && !watch->needs_rearm && !cyc_target_is_hidden(watch->job.target, cyccnt))
		watch->counter_breaks +=
			cyc_cycles_advance(&watch->cycles, cyccnt,
					   (struct cyc_moment){ item->sent_ns, item->done_ns },
					   watch->job.clock_hz) == CYC_CYCLES_JUMPED;
	return watch->cycles.total;
}

/* Returns the mask of the variables that have a value. */
static uint32_t take_sample(struct variable_job *watch, const struct watch_batch *filled,
			    const uint32_t **words, bool distrusts_zero, union cyc_value *row)
{
	uint32_t known = 0;

	for (size_t i = 0; i < watch->count; i++) {
		struct watched_variable *watched = &watch->variables[i];
		const uint32_t *first = *words;
		enum cyc_miss miss = cyc_read_plan_take(&watched->variable, &filled->plans[i], words,
							&watched->plan, &row[i]);

		for (; distrusts_zero && first < *words; first++)
			miss = *first ? miss : CYC_MISS_ASLEEP;
		watched->misses[miss]++;
		known |= (uint32_t)(miss == CYC_MISS_NONE) << i;
	}
	return known;
}

static int take(void *context, const struct cyc_stream_item *item, int status, struct cyc_error *err)
{
	struct variable_job *watch = context;
	struct cyc_target *target = watch->job.target;
	const struct watch_batch *filled = &watch->batches[watch->taken++ % CYC_LINK_MAX_DEPTH];
	const uint32_t *words = item->batch.values;

	(void)err;
	if (status)
		return status;

	const uint32_t *last = words + item->batch.value_count - (filled->has_status ? 3 : 1);

	if (filled->has_status)
		take_status(watch, last[1], last[2]);

	/* Until it is known what this chip does in sleep, a stamp of 0 may be the first sign. */
	const bool distrusts_zero =
		cyc_target_reads_zero(target) ||
		(target->sleep_bus == CYC_SLEEP_UNKNOWN && (!*last || (filled->has_first_stamp && !*words)));
	const uint64_t from = filled->has_first_stamp ? advance(watch, *words++, item) : watch->cycles.total;
	const uint64_t span = advance(watch, *last, item) - from;
	/* A batch waits for those before it. */
	const uint64_t start_ns = CYC_MAX(item->sent_ns, watch->last_done_ns);
	const uint64_t parts = filled->samples + 1;

	for (size_t i = 0; i < filled->samples; i++)
		watch->stamps[i] = (struct cyc_sample_stamp){
			.at_ns = (item->done_ns - start_ns) * (i + 1) / parts,
			.cycles = from + span * (i + 1) / parts,
			.known = take_sample(watch, filled, &words, distrusts_zero,
					     watch->values + i * watch->count),
		};
	watch->last_done_ns = item->done_ns;
	watch->samples += filled->samples;
	watch->job.cycles = watch->cycles.total;
	cyc_job_emit_at(&watch->job, start_ns,
			(struct cyc_event){ .kind = CYC_EVENT_VALUES,
					    .values = { watch->stamps, watch->values, filled->samples,
							has_counter(watch), span - span / parts } });
	return 0;
}

static int renew_plans(struct variable_job *watch, struct cyc_error *err)
{
	for (size_t i = 0; i < watch->count; i++) {
		struct watched_variable *watched = &watch->variables[i];
		const int status =
			cyc_read_plan_renew(watch->job.target, &watched->variable, &watched->plan, err);

		if (status == CYC_FAULT && !watch->stream)
			return cyc_fail(err, CYC_INVALID,
					"'%s' cannot be read: the chip refuses the address 0x%08x",
					watch->job.request.what[i], watched->variable.address);
		if (status)
			return status;
	}
	return 0;
}

static int handle_sleep(struct cyc_target *target, bool sleeps, struct cyc_error *err)
{
	int status =
		target->sleep_bus == CYC_SLEEP_UNKNOWN ? cyc_target_examine_sleep(target, sleeps, err) : 0;

	if (!status)
		status = cyc_target_keep_clock_in_sleep(target, err);
	return status ? status : cyc_target_need_memory(target, err);
}

static void declare(struct variable_job *watch, uint32_t id)
{
	const struct cyc_variable *variable = &watch->variables[id].variable;
	const char *name = watch->job.request.what[id];
	const uint32_t place =
		variable->pointer_count ? variable->offsets[variable->pointer_count - 1] : variable->address;
	const bool may_tear = cyc_variable_words(variable, place) > 1;

	cyc_job_emit(&watch->job, (struct cyc_event){ .kind = CYC_EVENT_VARIABLE,
						      .variable = { id, name, variable->type, may_tear } });
	if (may_tear)
		cyc_job_notice(&watch->job, CYC_NOTICE_NOTE,
			       "%s spans more than one word, so a value may be torn: half old and half new, "
			       "if it is "
			       "read between the firmware's two stores",
			       name);
	if (variable->type.kind == CYC_VALUE_UNTYPED)
		cyc_job_notice(&watch->job, CYC_NOTICE_NOTE,
			       "%s is shown as plain bits, since the ELF does not give its type; build its "
			       "file with -g",
			       name);
}

/* Returns the time from one batch to the next, or 0 for the link's limit. */
static uint64_t plan_batches(struct variable_job *watch)
{
	const size_t room = CYC_MIN(watch->job.target->link->info.reads_per_packet, CYC_BATCH_MAX_VALUES - 3);
	const uint64_t rate_hz = watch->job.request.watch.rate_hz;
	size_t accesses = 0;

	for (size_t i = 0; i < watch->count; i++)
		accesses += cyc_read_plan_accesses(&watch->variables[i].variable);
	watch->is_one_word = accesses == 1;
	watch->is_unbroken = watch->is_one_word && !rate_hz;

	const size_t fitting = watch->is_one_word
				       ? room - CYC_MIN(room, watch->is_unbroken ? 1U : 2U)
				       : CYC_MIN(room / ACCESS_COST, CYC_BATCH_MAX_ACCESSES - OWN_ACCESSES) /
						 CYC_MAX(accesses, 1);

	watch->samples_per_batch = CYC_MAX(fitting, 1);
	if (!rate_hz)
		return 0;

	/* A slow link cannot carry that many batches, and needs larger ones. */
	const uint64_t possible = watch->job.target->link->info.depth * CYC_NS_PER_S / 4 /
				  CYC_MAX(watch->job.target->round_trip_ns, 1);
	const uint64_t batches = CYC_MAX(CYC_MIN(possible, PACKETS_PER_SECOND), 1);

	watch->samples_per_batch = CYC_MIN(watch->samples_per_batch, (rate_hz + batches - 1) / batches);
	return watch->samples_per_batch * CYC_NS_PER_S / rate_hz;
}

static int watch_start(struct cyc_job *job, struct cyc_error *err)
{
	struct variable_job *watch = (struct variable_job *)job;
	const struct cyc_stream_client client = { .fill = fill, .take = take, .context = watch };
	int status = resolve(&job->request, job->image, watch->variables, err);

	watch->count = job->request.what_count;
	if (!status)
		status = handle_sleep(job->target, false, err);
	if (!status)
		status = cyc_job_find_clock(job, err);
	if (!status)
		status = renew_plans(watch, err);
	if (status)
		return status;
	watch->resets = job->target->resets;
	for (uint32_t id = 0; id < watch->count; id++)
		declare(watch, id);
	if (job->target->state.halted)
		cyc_job_notice(
			job, CYC_NOTICE_NOTE,
			"the core was found halted, and watching leaves it so; resume it in your debugger");
	return cyc_stream_new(job->target->link, &client, plan_batches(watch), &watch->stream, err);
}

static void watch_interrupt(struct cyc_job *job)
{
	struct variable_job *watch = (struct variable_job *)job;

	cyc_stream_discard(watch->stream);
	watch->taken = watch->filled;
}

/* A pointer may have led to an address without memory. */
static int watch_resume(struct cyc_job *job, struct cyc_error *err)
{
	return renew_plans((struct variable_job *)job, err);
}

static int watch_step(struct cyc_job *job, uint64_t deadline_ns, struct cyc_error *err)
{
	struct variable_job *watch = (struct variable_job *)job;
	const uint64_t end_ns =
		job->request.duration_ns ? job->start_ns + job->request.duration_ns : UINT64_MAX;
	int status = cyc_stream_step(watch->stream, CYC_MIN(deadline_ns, end_ns), err);
	const bool meets_sleep = watch->saw_sleep && job->target->sleep_bus == CYC_SLEEP_UNKNOWN;

	job->done = cyc_clock_now() >= end_ns;
	if (!status && (job->done || meets_sleep || watch->needs_rearm))
		status = cyc_stream_drain(watch->stream, err);
	if (!status && meets_sleep)
		status = handle_sleep(job->target, true, err);
	if (!status && watch->needs_rearm && !(status = cyc_target_rearm(job->target, err))) {
		watch->needs_rearm = watch->cycles.running = false;
		watch->counter_breaks++;
	}
	return status;
}

static void report_misses(struct variable_job *watch, size_t index)
{
	static const char *const causes[CYC_MISS_COUNT] = {
		[CYC_MISS_NULL] = "a pointer to it was null",
		[CYC_MISS_NOT_MEMORY] =
			"a pointer to it led to a peripheral or to no memory, and only RAM is read",
		[CYC_MISS_MOVED] =
			"a pointer to it had just moved, so its short-lived targets are undercounted",
		[CYC_MISS_TORN] = "it changed between the reads of its words",
		[CYC_MISS_ASLEEP] = "the chip read as 0 while its core slept",
	};
	const uint64_t *misses = watch->variables[index].misses;
	const bool has_none = watch->samples && !misses[CYC_MISS_NONE];

	for (enum cyc_miss miss = CYC_MISS_NONE + 1; miss < CYC_MISS_COUNT; miss++)
		if (misses[miss])
			cyc_job_notice(&watch->job, has_none ? CYC_NOTICE_INCOMPLETE : CYC_NOTICE_NOTE,
				       "%s has no value in %s of %s samples: %s",
				       watch->job.request.what[index], cyc_format_count(misses[miss]).text,
				       cyc_format_count(watch->samples).text, causes[miss]);
}

static void watch_finish(struct cyc_job *job, bool started)
{
	struct variable_job *watch = (struct variable_job *)job;

	cyc_stream_free(watch->stream);
	if (!started)
		return;
	for (size_t i = 0; i < watch->count; i++)
		report_misses(watch, i);
	if (watch->counter_breaks && has_counter(watch))
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "the cycle counter was reset, written or stopped (%s seen), so later "
			       "timestamps are short by some cycles; the seconds are not affected",
			       cyc_format_count(watch->counter_breaks).text);
	if (job->done && !watch->samples)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE,
			       "no sample was taken; watch for longer or at a higher rate");
	if (!job->done && !job->failed && job->request.duration_ns)
		cyc_job_notice(job, CYC_NOTICE_INCOMPLETE, "interrupted before the %s were over",
			       cyc_format_seconds(cyc_seconds(job->request.duration_ns)).text);
}

const struct cyc_job_ops cyc_variables_job = {
	.size = sizeof(struct variable_job),
	.start = watch_start,
	.step = watch_step,
	.interrupt = watch_interrupt,
	.resume = watch_resume,
	.finish = watch_finish,
};
