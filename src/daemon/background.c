/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sampling in the background. Nothing is counted or stored until a later check of the target has shown the
 * same firmware, so a board that is flashed behind our back never has samples under the old names. */
#include "daemon/worker.h"

#include "base/text.h"
#include "daemon/log.h"

#include <stdlib.h>
#include <string.h>

/* With the recorder's own second, a kill loses under two. */
#define CHECK_NS (300 * CYC_NS_PER_MS)
/* A chip may drop the link for a moment in a reset or in standby. */
#define GIVE_UP_NS (2 * CYC_NS_PER_S)
#define FIRST_BACK_OFF_NS (125 * CYC_NS_PER_MS)
#define LONGEST_BACK_OFF_NS (2 * CYC_NS_PER_S)

static void drop_held(struct cyc_background *background)
{
	for (size_t i = 0; i < background->held.count; i++) {
		cyc_map_release(&background->held.items[i].pcs);
		cyc_call_details_release(&background->held.items[i].details);
		free(background->held.items[i].text);
	}
	background->held.count = 0;
}

static void release_held(struct cyc_worker *worker)
{
	struct cyc_background *background = &worker->background;
	struct cyc_board *board = worker->board;

	pthread_mutex_lock(&board->lock);
	for (size_t i = 0; i < background->held.count; i++) {
		struct cyc_event *event = &background->held.items[i].event;

		if (event->kind == CYC_EVENT_SLICE) {
			event->slice.pcs = &background->held.items[i].pcs;
			event->slice.tasks = NULL;
			cyc_board_feed_taps(board, background->image, &event->slice);
		}
		if (event->kind == CYC_EVENT_CALL && event->call.details)
			event->call.details = &background->held.items[i].details;
		cyc_figures_add(&board->figures, &worker->labels, background->image, event);
	}
	board->figures.gauge_count = background->gauges.count;
	memcpy(board->figures.gauges, background->gauges.gauges,
	       background->gauges.count * sizeof(struct cyc_gauge));
	worker->clock_hz = board->figures.clock_hz;
	pthread_mutex_unlock(&board->lock);
	for (size_t i = 0; i < background->held.count; i++)
		cyc_history_add(&worker->history, &background->held.items[i].event);
	drop_held(background);
}

static int start(struct cyc_worker *worker, struct cyc_error *err)
{
	struct cyc_background *background = &worker->background;
	struct cyc_figures *figures = &worker->board->figures;
	const bool was_away = worker->in_outage || figures->state == CYC_BOARD_STARTING;
	int status = cyc_worker_identify(worker, err);

	if (status)
		return status;
	background->active = true;
	background->image = cyc_image_ref(worker->firmware.current);
	background->check_ns = cyc_clock_now() + CHECK_NS;

	const bool is_new = background->image &&
			    strcmp(cyc_image_info(background->image)->hash, figures->image_hash) != 0;

	pthread_mutex_lock(&worker->board->lock);
	cyc_figures_set_image(figures, &worker->labels, background->image);
	pthread_mutex_unlock(&worker->board->lock);
	cyc_gauges_find(&background->gauges, worker->config, background->image,
			cyc_worker_trusts(worker, background->image));
	cyc_history_begin(&worker->history, background->image);
	status = cyc_background_start_sampler(worker, err);
	if (status)
		return status;
	if (was_away)
		cyc_log(figures->name, "up: %s on %s%s%s", figures->core, figures->probe,
			*figures->error ? ", but not sampled: " : "", figures->error);
	if (is_new) {
		cyc_log(figures->name, "the firmware is %s (%.12s)", figures->image_name,
			figures->image_hash);
		background->turns = (struct cyc_turns){ 0 };
	}
	worker->in_outage = false;
	return 0;
}

static size_t newest_pcs(const struct cyc_background *background, uint32_t pcs[CYC_SPOT_PCS])
{
	size_t count = 0;

	for (size_t i = background->held.count; i-- > 0;) {
		const struct cyc_map *map = &background->held.items[i].pcs;

		for (size_t entry = map->size; entry-- > 0 && count < CYC_SPOT_PCS;)
			pcs[count++] = (uint32_t)map->entries[entry].key;
	}
	return count;
}

/* Releases what is held if the firmware is the same. */
static int check(struct cyc_worker *worker, bool *same, struct cyc_error *err)
{
	struct cyc_background *background = &worker->background;
	uint32_t pcs[CYC_SPOT_PCS];
	const size_t count = newest_pcs(background, pcs);
	bool suspect = false;

	cyc_gauges_read(&background->gauges, worker->target);

	int status = cyc_firmware_spot_check(&worker->firmware, worker->target, pcs, count, &suspect, err);

	worker->must_choose |= suspect || status;
	if (!status)
		status = cyc_worker_identify(worker, err);
	*same = cyc_firmware_same(worker->firmware.current, background->image);
	if (!status && *same)
		release_held(worker);
	return status;
}

void cyc_background_stop(struct cyc_worker *worker, bool keep)
{
	struct cyc_background *background = &worker->background;
	struct cyc_error shows_in_the_next_step;
	bool same;

	if (!background->active)
		return;
	cyc_turns_stop(worker);
	cyc_background_stop_sampler(worker);
	if (keep)
		check(worker, &same, &shows_in_the_next_step);
	/* An old value would pass for the present one. */
	pthread_mutex_lock(&worker->board->lock);
	worker->board->figures.gauge_count = 0;
	pthread_mutex_unlock(&worker->board->lock);
	drop_held(background);
	free(background->held.items);
	cyc_history_end(&worker->history);
	cyc_image_unref(background->image);
	*background = (struct cyc_background){ .turns = background->turns };
}

void cyc_worker_lose(struct cyc_worker *worker, const struct cyc_error *why)
{
	char text[CYC_ERROR_MAX];

	/* The advice is for someone who runs the command. */
	cyc_text_copy(text, sizeof(text), why->message);
	if (strstr(text, " and run the command again"))
		*strstr(text, " and run the command again") = '\0';
	cyc_worker_set_state(worker, CYC_BOARD_DOWN, text);
	cyc_background_stop(worker, false);
	cyc_worker_detach(worker);
	if (!worker->in_outage) {
		cyc_log(worker->board->name, "down, and retried until it is back: %s", text);
		pthread_mutex_lock(&worker->board->lock);
		worker->board->figures.outages++;
		pthread_mutex_unlock(&worker->board->lock);
		worker->back_off_ns = FIRST_BACK_OFF_NS;
	}
	worker->in_outage = true;
	worker->retry_ns = cyc_clock_now() + worker->back_off_ns;
	worker->back_off_ns = CYC_MIN(2 * worker->back_off_ns, LONGEST_BACK_OFF_NS);
}

static int check_in_time(struct cyc_worker *worker, struct cyc_error *err)
{
	struct cyc_background *background = &worker->background;
	const uint64_t now = cyc_clock_now();
	bool same = true;

	if (now < background->check_ns)
		return 0;

	const int status = check(worker, &same, err);

	background->check_ns = cyc_clock_now() + CHECK_NS;
	if (!status || !background->failing_since_ns)
		background->failing_since_ns = status ? now : 0;
	if (status)
		return cyc_link_may_recover(status) && now - background->failing_since_ns < GIVE_UP_NS
			       ? 0
			       : status;
	if (!same)
		cyc_background_stop(worker, false);
	return 0;
}

int cyc_background_step(struct cyc_worker *worker, struct cyc_error *err)
{
	struct cyc_background *background = &worker->background;
	int status = background->active ? 0 : start(worker, err);

	if (!status && background->sampler && !background->turns.is_alone)
		status = cyc_job_step(background->sampler, err);
	/* Comparators are set only by the addresses of an image that is above suspicion. */
	if (!status && (background->turns.job ||
			(!worker->must_choose && worker->target->resets == worker->chosen_at_resets)))
		status = cyc_turns_step(worker, err);
	return status ? status : check_in_time(worker, err);
}
