/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A board's thread: it keeps hold of the probe, and serves the queue before it samples. */
#include "daemon/worker.h"

#define IDLE_NS (200 * CYC_NS_PER_MS)

static void take_config(struct cyc_worker *worker)
{
	struct cyc_board *board = worker->board;

	pthread_mutex_lock(&board->lock);

	const bool is_new = board->config != board->config_used;

	pthread_mutex_unlock(&board->lock);
	if (!is_new)
		return;
	cyc_background_stop(worker, true);
	cyc_worker_detach(worker);
	cyc_firmware_release(&worker->firmware);
	pthread_mutex_lock(&board->lock);
	cyc_board_config_free(board->config_used);
	worker->config = board->config_used = board->config;
	cyc_figures_configure(&board->figures, worker->config);
	pthread_mutex_unlock(&board->lock);
	worker->probe = worker->config->probe;
	worker->firmware.candidates[CYC_IMAGE_UPLOADED].paths[0] = board->upload_path;
	worker->firmware.candidates[CYC_IMAGE_UPLOADED].path_count = 1;
	for (size_t i = 0; i < worker->config->elf_count; i++)
		worker->firmware.candidates[CYC_IMAGE_CONFIGURED].paths[i] = worker->config->elves[i];
	worker->firmware.candidates[CYC_IMAGE_CONFIGURED].path_count = worker->config->elf_count;
	worker->firmware.offset = worker->config->offset;
	worker->background.turns = (struct cyc_turns){ 0 };
	worker->retry_ns = 0;
}

/* How long the worker may wait for a ticket. */
static uint64_t idle_until(const struct cyc_worker *worker)
{
	const struct cyc_background *background = &worker->background;

	if (!worker->target)
		return CYC_MIN(worker->retry_ns, cyc_clock_now() + IDLE_NS);
	return background->active && !background->sampler && !background->turns.job
		       ? cyc_clock_now() + IDLE_NS
		       : 0;
}

static void go_round(struct cyc_worker *worker)
{
	struct cyc_ticket *ticket = cyc_ticket_take(worker->board, NULL, idle_until(worker));
	struct cyc_error err;

	take_config(worker);
	if (ticket)
		cyc_serve_ticket(worker, ticket);
	else if ((worker->target || cyc_clock_now() >= worker->retry_ns) &&
		 (cyc_worker_attach(worker, &err) || cyc_background_step(worker, &err)))
		cyc_worker_lose(worker, &err);
	cyc_worker_tick(worker);
}

void *cyc_worker_main(void *board)
{
	struct cyc_worker worker = { .board = board };

	worker.history.path = worker.board->history_path;
	while (!worker.board->stopping)
		go_round(&worker);
	cyc_background_stop(&worker, true);
	cyc_worker_detach(&worker);
	cyc_history_release(&worker.history);
	cyc_firmware_release(&worker.firmware);
	cyc_labels_release(&worker.labels);
	return NULL;
}
