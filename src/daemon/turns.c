/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The `measure` key. Comparators are few, so its functions are timed one at a time. */
#include "daemon/worker.h"

#define TURN_NS CYC_NS_PER_S
/* Polling is blind between its steps, and a call across such a gap would get very wide bounds. So it has the
 * link for a whole turn, which doubles while no call fits into it, and then rests for a multiple of that
 * time. */
#define POLL_TURN_NS (250 * CYC_NS_PER_MS)
#define MAX_DOUBLINGS 4
#define REST_FACTOR 4
#define RETRY_NS (60 * CYC_NS_PER_S)
/* Halting disturbs the firmware and stops the sampler, so it comes in short bursts. */
#define BURST_CALLS 10
#define BURST_NS (500 * CYC_NS_PER_MS)
#define BURST_EVERY_NS (5 * CYC_NS_PER_S)

static void set_trouble(struct cyc_worker *worker, const char *text)
{
	struct cyc_timed_figures *timed = &worker->board->figures.timed[worker->background.turns.index];
	char begins[CYC_LABEL_SIZE + 32];

	snprintf(begins, sizeof(begins), "%s is not timed", timed->name);
	cyc_worker_set_trouble(worker, timed->error, text, begins, NULL);
}

/* A job numbers its one timing 0, and counts the time and the resets that the sampler has counted too. */
static int take(void *context, const struct cyc_event *event, struct cyc_error *err)
{
	struct cyc_worker *worker = context;
	struct cyc_turns *turns = &worker->background.turns;
	struct cyc_event own = *event;

	switch (event->kind) {
	case CYC_EVENT_TIMING:
		turns->is_alone = event->timing.method == CYC_METHOD_POLL && worker->background.sampler;
		own.timing.id = turns->index;
		own.timing.name = worker->config->timed[turns->index].what;
		break;
	case CYC_EVENT_CALL:
		own.call.id = turns->index;
		turns->has_calls = true;
		break;
	case CYC_EVENT_DROP:
		/* The call that the end of a turn cuts off tells nothing of the firmware. */
		if (turns->finishing && event->drop.cause == CYC_DROP_NOT_RETURNED)
			return 0;
		own.drop.id = turns->index;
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
	struct cyc_request request = cyc_request_make(CYC_JOB_MEASURE);

	request.what[request.what_count++] = worker->config->timed[worker->background.turns.index].what;
	request.method = worker->config->method;
	request.no_halt = !worker->config->allow_halt;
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

	request.method = method;
	request.count = method == CYC_METHOD_HALT ? BURST_CALLS : 0;
	turns->start_ns = cyc_clock_now();
	turns->has_calls = false;
	turns->complaint.status = CYC_OK;

	const int status = cyc_choose_and_start(&request, worker->target, worker->background.image, &sink,
						&turns->job, err);

	turns->start_ns = cyc_clock_now();
	turns->is_alone &= !status;
	return status;
}

void cyc_turns_stop(struct cyc_worker *worker)
{
	struct cyc_turns *turns = &worker->background.turns;
	struct cyc_error shows_in_the_next_step;

	turns->finishing = true;
	if (turns->job)
		cyc_job_finish(turns->job, &shows_in_the_next_step);
	if (turns->job && turns->is_alone) {
		uint8_t *misses = &turns->misses[turns->index];

		*misses = (uint8_t)(turns->has_calls ? *misses - (*misses > 0)
						     : CYC_MIN(*misses + 1, MAX_DOUBLINGS));
		turns->rest_ns = cyc_clock_now() + REST_FACTOR * (cyc_clock_now() - turns->start_ns);
	}
	turns->is_alone = false;
	turns->finishing = false;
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

	while (!status && !cyc_job_done(turns->job) && cyc_clock_now() - turns->start_ns < BURST_NS)
		status = cyc_job_step(turns->job, err);
	cyc_turns_stop(worker);
	turns->retry_ns[turns->index] = cyc_clock_now() + BURST_EVERY_NS * worker->config->timed_count;
	status = judge(worker, status, err);
	return status ? status : cyc_background_start_sampler(worker, err);
}

/* Moves on to the next function that is due; false if there is none. */
static bool advance(const struct cyc_worker *worker, uint32_t *index)
{
	const size_t count = worker->config->timed_count;

	for (size_t step = 1; step <= count; step++) {
		const size_t next = (*index + step) % count;

		if (cyc_clock_now() >= worker->background.turns.retry_ns[next]) {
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
	return age_ns >= TURN_NS && advance(worker, &next) && next != turns->index;
}

int cyc_turns_step(struct cyc_worker *worker, struct cyc_error *err)
{
	struct cyc_turns *turns = &worker->background.turns;

	if (!turns->job)
		return begin_turn(worker, err);

	int status = cyc_job_step(turns->job, err);
	const bool gave_up = !status && cyc_job_done(turns->job);

	if (status || gave_up || turn_is_over(worker))
		cyc_turns_stop(worker);
	if (gave_up)
		status = cyc_fail(err, CYC_UNSUPPORTED, "%s",
				  turns->complaint.status ? turns->complaint.message : "the method gave up");
	return judge(worker, status, err);
}
