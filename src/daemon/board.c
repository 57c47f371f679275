/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/board.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* Longer than the slowest probe needs to compare a large image. */
#define STUCK_NS (60 * CYC_NS_PER_S)

static char *path_for(const char *folder, const char *name, const char *ending)
{
	char *path;

	return asprintf(&path, "%s/%s%s", folder, name, ending) < 0 ? NULL : path;
}

int cyc_board_start(struct cyc_board_config *config, const char *data_dir, uint64_t retention_ns,
		    void *(*worker)(void *board), struct cyc_board **board, struct cyc_error *err)
{
	struct cyc_board *made = calloc(1, sizeof(*made));
	pthread_condattr_t attributes;

	if (!made) {
		cyc_board_config_free(config);
		return cyc_fail_memory(err);
	}
	pthread_mutex_init(&made->lock, NULL);
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&made->changed, &attributes);
	pthread_condattr_destroy(&attributes);
	cyc_text_copy(made->name, sizeof(made->name), config->name);
	cyc_text_copy(made->figures.name, sizeof(made->figures.name), config->name);
	cyc_figures_configure(&made->figures, config);
	made->figures.state_since_ns = cyc_clock_wall();
	made->references = 1;
	made->retention_ns = retention_ns;
	made->alive_ns = cyc_clock_now();
	made->config = config;
	made->history_path = path_for(data_dir, made->name, ".cyc");
	made->upload_path = path_for(data_dir, made->name, ".uploaded.elf");
	if (!made->history_path || !made->upload_path ||
	    pthread_create(&made->thread, NULL, worker, made) != 0) {
		cyc_error_set(err, CYC_SYSTEM, "no memory or thread is left for board %s", made->name);
		cyc_board_unref(made);
		return CYC_SYSTEM;
	}
	*board = made;
	return 0;
}

bool cyc_board_configure(struct cyc_board *board, struct cyc_board_config *config)
{
	pthread_mutex_lock(&board->lock);

	const bool differs = !cyc_board_config_equal(board->config, config);
	struct cyc_board_config *unwanted = differs ? board->config : config;

	if (differs)
		board->config = config;
	if (unwanted != board->config_used)
		cyc_board_config_free(unwanted);
	pthread_mutex_unlock(&board->lock);
	return differs;
}

void cyc_board_stop(struct cyc_board *board)
{
	pthread_mutex_lock(&board->lock);
	board->stopping = true;
	pthread_cond_broadcast(&board->changed);
	pthread_mutex_unlock(&board->lock);
}

void cyc_board_join(struct cyc_board *board)
{
	pthread_join(board->thread, NULL);
}

struct cyc_board *cyc_board_ref(struct cyc_board *board)
{
	board->references++;
	return board;
}

void cyc_board_unref(struct cyc_board *board)
{
	if (!board || --board->references)
		return;
	if (board->config_used != board->config)
		cyc_board_config_free(board->config_used);
	cyc_board_config_free(board->config);
	pthread_cond_destroy(&board->changed);
	pthread_mutex_destroy(&board->lock);
	cyc_image_unref(board->upload);
	free(board->history_path);
	free(board->upload_path);
	free(board);
}

void cyc_board_figures(struct cyc_board *board, struct cyc_figures *figures)
{
	pthread_mutex_lock(&board->lock);
	*figures = board->figures;
	for (const struct cyc_ticket *ticket = board->tickets; ticket; ticket = ticket->next)
		figures->queued += !ticket->running;
	pthread_mutex_unlock(&board->lock);
	if (board->alive_ns + STUCK_NS < cyc_clock_now()) {
		figures->state = CYC_BOARD_DOWN;
		cyc_figures_set_text(figures->error,
				     "the probe or the disk has not answered for over a minute");
	}
	cyc_figures_review_budgets(figures, cyc_clock_now());
}

struct cyc_image *cyc_board_swap_upload(struct cyc_board *board, struct cyc_image *image)
{
	pthread_mutex_lock(&board->lock);

	struct cyc_image *waiting = board->upload;

	board->upload = image;
	pthread_mutex_unlock(&board->lock);
	return waiting;
}

bool cyc_board_wait(struct cyc_board *board, uint64_t deadline_ns)
{
	const struct timespec until = { (time_t)(deadline_ns / CYC_NS_PER_S),
					(long)(deadline_ns % CYC_NS_PER_S) };

	return cyc_clock_now() < deadline_ns &&
	       pthread_cond_timedwait(&board->changed, &board->lock, &until) == 0;
}
