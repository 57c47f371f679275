/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The `measure` and `irq` keys. Comparators are few, so functions are timed one at a time. All interrupts
 * share one turn, which is that of the first. */
#include "daemon/worker.h"

#include "firmware/vectors.h"

#define TURN_NS CYC_NS_PER_S
/* Polling is blind between its steps, and a call across such a gap would get very wide bounds. So it has the
 * link for a whole turn, which doubles while no call fits into it, and then rests for a multiple of that
 * time. */
#define POLL_TURN_NS (250 * CYC_NS_PER_MS)
#define MAX_DOUBLINGS 4
#define REST_FACTOR 4
/* Finding the stack frames takes a part of each turn. */
#define FRAMES_TURN_NS (4 * CYC_NS_PER_S)
/* Sampling gives its means at its end. */
#define SAMPLING_NS (2 * CYC_NS_PER_S)
/* A turn goes on until its last call has returned, or has lasted this long. */
#define LONGEST_CALL_NS (4 * CYC_NS_PER_S)
#define RETRY_NS (60 * CYC_NS_PER_S)
/* Halting disturbs the firmware and stops the sampler, so it comes in short bursts. */
#define BURST_CALLS 10
#define BURST_NS (500 * CYC_NS_PER_MS)
#define BURST_EVERY_NS (5 * CYC_NS_PER_S)

static bool is_irq_turn(const struct cyc_worker *worker)
{
	return worker->config->timed[worker->background.turns.index].is_irq;
}

static void set_trouble_of(struct cyc_worker *worker, size_t index, const char *text)
{
	struct cyc_timed_figures *timed = &worker->board->figures.timed[index];
	char begins[CYC_LABEL_SIZE + 32];

	snprintf(begins, sizeof(begins), "%s is not timed", timed->name);
	cyc_worker_set_trouble(worker, timed->error, text, begins, NULL);
}

/* Of all that the turn is for, but for an interrupt that has the trouble of a wrong name. */
static void set_trouble(struct cyc_worker *worker, const char *text)
{
	for (size_t i = 0; i < worker->config->timed_count; i++) {
		if (is_irq_turn(worker)
			    ? worker->config->timed[i].is_irq && !worker->background.turns.is_unknown[i]
			    : i == worker->background.turns.index)
			set_trouble_of(worker, i, text);
	}
}

/* Budgets go by the name in the configuration. */
static const char *irq_name(const struct cyc_worker *worker, uint32_t exception)
{
	size_t i = 0;

	while (i + 1 < worker->config->timed_count && worker->board->figures.timed[i].exception != exception)
		i++;
	return worker->config->timed[i].what;
}

/* Fails if the firmware has none of them. */
static int resolve_irqs(struct cyc_worker *worker, struct cyc_error *err)
{
	const struct cyc_board_config *config = worker->config;
	struct cyc_vectors vectors;
	const int status = cyc_vectors_read(worker->target, &vectors, err);
	bool has_any = false;

	for (size_t i = 0; i < config->timed_count && !status; i++) {
		uint32_t exception = 0;

		if (!config->timed[i].is_irq)
			continue;

		int failed = cyc_vectors_resolve(&vectors, worker->background.image, config->timed[i].what,
						 &exception, err);

		if (!failed && exception >= vectors.count)
			failed = cyc_fail(err, CYC_INVALID, "this core has no IRQ %s", config->timed[i].what);
		if (failed)
			set_trouble_of(worker, i, err->message);
		worker->background.turns.is_unknown[i] = failed;
		has_any |= !failed;
		pthread_mutex_lock(&worker->board->lock);
		worker->board->figures.timed[i].exception = failed ? 0 : exception;
		pthread_mutex_unlock(&worker->board->lock);
	}
	return status || has_any ? status : CYC_INVALID;
}

/* A job numbers its one timing 0, and counts the time and the resets that the sampler has counted too. */
static int take(void *context, const struct cyc_event *event, struct cyc_error *err)
{
	struct cyc_worker *worker = context;
	struct cyc_turns *turns = &worker->background.turns;
	struct cyc_event own = *event;

	switch (event->kind) {
	case CYC_EVENT_TIMING:
		turns->method = event->timing.method;
		own.timing.id = turns->index;
		own.timing.name = worker->config->timed[turns->index].what;
		break;
	case CYC_EVENT_CALL:
		own.call.id = turns->index;
		turns->has_calls = true;
		break;
	case CYC_EVENT_DROP:
		own.drop.id = turns->index;
		break;
	case CYC_EVENT_IRQ:
		own.irq.name = irq_name(worker, event->irq.exception);
		break;
	case CYC_EVENT_IRQ_FIGURE:
		/* Weeks of single runs would fill any disk. */
		own.irq_figure.is_summed = true;
		turns->has_calls = true;
		break;
	case CYC_EVENT_IRQ_DROP:
		break;
	case CYC_EVENT_ESTIMATE:
		own.estimate.id = event->estimate.is_irq ? event->estimate.id : turns->index;
		turns->has_calls = true;
		break;
	case CYC_EVENT_NOTICE:
		if (event->notice.level == CYC_NOTICE_INCOMPLETE && !turns->complaint.status)
			cyc_error_set(&turns->complaint, CYC_UNSUPPORTED, "%s", event->notice.text);
		return 0;
	case CYC_EVENT_CLOCK:
		if (worker->clock_hz || worker->background.sampler)
			return 0;
		break;
	case CYC_EVENT_PROGRESS:
		/* Even an empty one lets the recorder write. */
		if (worker->background.sampler)
			own.progress = (struct cyc_progress_event){ 0 };
		break;
	default:
		if (worker->background.sampler)
			return 0;
	}
	return cyc_background_hold(worker, &own, turns->start_ns, err);
}

static struct cyc_request make_request(const struct cyc_worker *worker)
{
	const struct cyc_board_config *config = worker->config;
	const struct cyc_turns *turns = &worker->background.turns;
	struct cyc_request request = cyc_request_make(is_irq_turn(worker) ? CYC_JOB_IRQ : CYC_JOB_MEASURE);

	for (size_t i = 0; i < config->timed_count; i++) {
		if (is_irq_turn(worker) ? config->timed[i].is_irq && !turns->is_unknown[i]
					: i == turns->index)
			request.what[request.what_count++] = config->timed[i].what;
	}
	request.method =
		is_irq_turn(worker) && config->method == CYC_METHOD_POLL ? CYC_METHOD_SAMPLE : config->method;
	request.no_halt = !worker->config->allow_halt;
	if (request.kind == CYC_JOB_MEASURE)
		request.measure.spares_link = config->timed[turns->index].budget;
	request.timeout_ns = 0;
	request.image_checked = true;
	request.clock_hz = worker->config->clock_hz ? worker->config->clock_hz : worker->clock_hz;
	return request;
}

static int start(struct cyc_worker *worker, enum cyc_method method, struct cyc_error *err)
{
	const struct cyc_sink sink = { take, worker };
	struct cyc_request request = make_request(worker);
	struct cyc_turns *turns = &worker->background.turns;

	request.method = turns->method = method;
	request.duration_ns = method == CYC_METHOD_SAMPLE ? SAMPLING_NS : 0;
	request.count = method == CYC_METHOD_HALT ? BURST_CALLS : 0;
	turns->start_ns = cyc_clock_now();
	turns->due_ns = 0;
	turns->has_calls = false;
	turns->complaint.status = CYC_OK;

	const int status = cyc_choose_and_start(&request, worker->target, worker->background.image, &sink,
						&turns->job, err);

	turns->start_ns = cyc_clock_now();
	turns->is_alone = !status && worker->background.sampler &&
			  (method == CYC_METHOD_POLL || method == CYC_METHOD_SAMPLE);
	return status;
}

static bool has_endless_call(const struct cyc_turns *turns)
{
	const uint64_t since_ns = cyc_job_open_since(turns->job);

	return since_ns && since_ns + LONGEST_CALL_NS < cyc_clock_now();
}

/* The turn's time is up. To cut off a call that began in it would hide just the longest ones. */
static bool awaits_call(struct cyc_turns *turns)
{
	const uint64_t since_ns = cyc_job_open_since(turns->job);

	if (!turns->due_ns)
		turns->due_ns = cyc_clock_now();
	return since_ns && since_ns <= turns->due_ns && !has_endless_call(turns);
}

void cyc_turns_stop(struct cyc_worker *worker)
{
	struct cyc_turns *turns = &worker->background.turns;
	struct cyc_error shows_in_the_next_step;

	if (turns->job && has_endless_call(turns))
		take(worker,
		     &(struct cyc_event){ .kind = CYC_EVENT_DROP,
					  .at_ns = cyc_clock_now() - turns->start_ns,
					  .drop = { .cause = CYC_DROP_NOT_RETURNED, .count = 1 } },
		     &shows_in_the_next_step);
	if (turns->job)
		cyc_job_finish(turns->job, &shows_in_the_next_step);
	if (turns->job && turns->is_alone) {
		uint8_t *misses = &turns->misses[turns->index];

		*misses = (uint8_t)(turns->has_calls ? *misses - (*misses > 0)
						     : CYC_MIN(*misses + 1, MAX_DOUBLINGS));
		turns->rest_ns = cyc_clock_now() + REST_FACTOR * (cyc_clock_now() - turns->start_ns);
	}
	turns->is_alone = false;
	turns->job = NULL;
}

/* A function that cannot be timed waits; only a failure of the link is the board's. */
static int judge(struct cyc_worker *worker, int status, const struct cyc_error *err)
{
	struct cyc_turns *turns = &worker->background.turns;

	if (status == CYC_INVALID || status == CYC_UNSUPPORTED) {
		turns->retry_ns[turns->index] = cyc_clock_now() + RETRY_NS;
		set_trouble(worker, err->message);
		return 0;
	}
	if (!status && turns->has_calls)
		set_trouble(worker, NULL);
	return cyc_link_may_recover(status) ? 0 : status;
}

static int burst(struct cyc_worker *worker, struct cyc_error *err)
{
	struct cyc_turns *turns = &worker->background.turns;

	/* A halt that the sampler did not see would lower the clock that it measures. */
	cyc_background_stop_sampler(worker);

	int status = start(worker, CYC_METHOD_HALT, err);

	while (!status && !cyc_job_done(turns->job) &&
	       (cyc_clock_now() - turns->start_ns < BURST_NS || awaits_call(turns)))
		status = cyc_job_step(turns->job, err);
	cyc_turns_stop(worker);
	turns->retry_ns[turns->index] = cyc_clock_now() + BURST_EVERY_NS * worker->config->timed_count;
	status = judge(worker, status, err);
	return status ? status : cyc_background_start_sampler(worker, err);
}

static bool has_turn(const struct cyc_board_config *config, size_t index)
{
	for (size_t i = 0; config->timed[index].is_irq && i < index; i++)
		if (config->timed[i].is_irq)
			return false;
	return true;
}

/* Moves on to the next function that is due; false if there is none. */
static bool advance(const struct cyc_worker *worker, uint32_t *index)
{
	const size_t count = worker->config->timed_count;

	for (size_t step = 1; step <= count; step++) {
		const size_t next = (*index + step) % count;

		if (has_turn(worker->config, next) &&
		    cyc_clock_now() >= worker->background.turns.retry_ns[next]) {
			*index = (uint32_t)next;
			return true;
		}
	}
	return false;
}

static int begin_turn(struct cyc_worker *worker, struct cyc_error *err)
{
	struct cyc_turns *turns = &worker->background.turns;

	/* Someone else has stopped it, and the halt method would run it on. */
	if (worker->target->state.halted || worker->target->state.locked_up)
		return 0;
	/* The sampler finds the clock first, which spares each turn the measuring. */
	if ((worker->background.sampler && !worker->clock_hz &&
	     cyc_clock_now() - worker->background.sampler_start_ns < TURN_NS) ||
	    cyc_clock_now() < turns->rest_ns || !advance(worker, &turns->index))
		return 0;
	if (!worker->background.image && worker->firmware.mismatch.status)
		return judge(worker, cyc_fail(err, CYC_INVALID, "no image matches the firmware"), err);
	if (is_irq_turn(worker) && resolve_irqs(worker, err))
		return judge(worker, err->status, err);

	const struct cyc_request request = make_request(worker);
	struct cyc_choice choice;
	int status = cyc_choose_for(&request, worker->target, worker->background.image, true, &choice, err);

	if (status)
		return judge(worker, status, err);
	status = CYC_UNSUPPORTED;
	for (size_t i = 0; i < choice.count && status == CYC_UNSUPPORTED; i++) {
		if (choice.methods[i] == CYC_METHOD_HALT)
			return burst(worker, err);
		status = start(worker, choice.methods[i], err);
	}
	return judge(worker, status, err);
}

static bool turn_is_over(const struct cyc_worker *worker)
{
	const struct cyc_turns *turns = &worker->background.turns;
	const uint64_t age_ns = cyc_clock_now() - turns->start_ns;
	uint32_t next = turns->index;

	if (turns->is_alone)
		return age_ns >= POLL_TURN_NS << turns->misses[turns->index];
	return age_ns >= (turns->method == CYC_METHOD_FRAMES ? FRAMES_TURN_NS : TURN_NS) &&
	       advance(worker, &next) && next != turns->index;
}

int cyc_turns_step(struct cyc_worker *worker, struct cyc_error *err)
{
	struct cyc_turns *turns = &worker->background.turns;

	if (!turns->job)
		return begin_turn(worker, err);

	int status = cyc_job_step(turns->job, err);
	const bool is_done = !status && cyc_job_done(turns->job);

	if (status || is_done || (turn_is_over(worker) && !awaits_call(turns)))
		cyc_turns_stop(worker);

	const bool gave_up = is_done && (turns->method != CYC_METHOD_SAMPLE ||
					 (!turns->has_calls && turns->complaint.status));

	if (gave_up)
		status = cyc_fail(err, CYC_UNSUPPORTED, "%s",
				  turns->complaint.status ? turns->complaint.message : "the method gave up");
	return judge(worker, status, err);
}
