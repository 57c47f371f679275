/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A worker's hold on its target, and the state that it shows to others. */
#include "daemon/worker.h"

#include "daemon/log.h"

#include <string.h>

static void note_error(struct cyc_figures *figures, const char *text)
{
	cyc_figures_set_text(figures->last_error, text);
	figures->last_error_ns = cyc_clock_wall();
}

void cyc_worker_set_state(struct cyc_worker *worker, enum cyc_board_state state, const char *error)
{
	struct cyc_figures *figures = &worker->board->figures;

	pthread_mutex_lock(&worker->board->lock);
	if (figures->state != state) {
		figures->state_since_ns = cyc_clock_wall();
		if (error)
			note_error(figures, error);
	}
	figures->state = state;
	cyc_figures_set_text(figures->error, error);
	pthread_mutex_unlock(&worker->board->lock);
}

void cyc_worker_set_trouble(struct cyc_worker *worker, char *field, const char *text, const char *begins,
			    const char *ends)
{
	/* Only this thread writes the figures, so it may read them without the lock. */
	const bool had = *field;

	if (!had && !text)
		return;
	pthread_mutex_lock(&worker->board->lock);
	cyc_figures_copy_text(field, CYC_REASON_SIZE, text);
	if (!had)
		note_error(&worker->board->figures, text);
	pthread_mutex_unlock(&worker->board->lock);
	if (!had)
		cyc_log(worker->board->name, "%s: %s", begins, text);
	else if (!text && ends)
		cyc_log(worker->board->name, "%s", ends);
}

static void publish_target(struct cyc_worker *worker)
{
	const struct cyc_target *target = worker->target;
	struct cyc_figures *figures = &worker->board->figures;

	pthread_mutex_lock(&worker->board->lock);
	figures->halted = target && target->state.halted && figures->state != CYC_BOARD_BUSY;
	figures->locked_up = target && target->state.locked_up;
	if (target) {
		figures->resets += target->resets - worker->counted_resets;
		figures->halts += target->halts - worker->counted_halts;
		worker->counted_resets = target->resets;
		worker->counted_halts = target->halts;
	}
	pthread_mutex_unlock(&worker->board->lock);
}

void cyc_worker_tick(struct cyc_worker *worker)
{
	struct cyc_board *board = worker->board;

	board->alive_ns = cyc_clock_now();
	publish_target(worker);
	/* Upkeep would lengthen a job's halts. */
	if (board->figures.state != CYC_BOARD_BUSY)
		cyc_history_tend(&worker->history, board->retention_ns);
	cyc_worker_set_trouble(worker, board->figures.storage_error, cyc_history_trouble(&worker->history),
			       "nothing is being stored", "storing again");
}

/* Another probe that is plugged in while ours is away must not be taken for it. */
static void narrow_to_probe(struct cyc_probe_options *probe, const char *name)
{
	struct cyc_error stays_wide;

	if (*probe->id || *probe->usb_path || probe->kind == CYC_PROBE_OPENOCD || probe->openocd_config_count)
		return;
	if (strchr(name, ':'))
		cyc_probe_set_selector(probe, name, &stays_wide);
	else if (strchr(name, '@'))
		cyc_probe_set_usb_path(probe, strchr(name, '@') + 1, &stays_wide);
}

int cyc_worker_attach(struct cyc_worker *worker, struct cyc_error *err)
{
	struct cyc_figures *figures = &worker->board->figures;

	if (worker->target)
		return 0;

	struct cyc_target *target;
	const int status = cyc_target_open(&worker->probe, &target, err);

	if (status)
		return status;
	worker->target = target;

	const struct cyc_core_info *core = &worker->target->core;

	narrow_to_probe(&worker->probe, worker->target->link->info.name);
	worker->must_choose = true;
	worker->counted_resets = worker->target->resets;
	worker->counted_halts = worker->target->halts;
	pthread_mutex_lock(&worker->board->lock);
	cyc_figures_set_text(figures->probe, worker->target->link->info.name);
	snprintf(figures->core, sizeof(figures->core), "%s %s", core->name, core->revision);
	cyc_figures_set_text(figures->chip, core->chip ? core->chip->name : NULL);
	pthread_mutex_unlock(&worker->board->lock);
	if (worker->target->undid_killed_run)
		cyc_log(worker->board->name, "a killed run had left debug registers set; they are restored");
	return 0;
}

void cyc_worker_detach(struct cyc_worker *worker)
{
	publish_target(worker);
	cyc_target_close(worker->target);
	worker->target = NULL;
}

int cyc_worker_identify(struct cyc_worker *worker, struct cyc_error *err)
{
	struct cyc_firmware *firmware = &worker->firmware;
	const bool in_doubt = worker->must_choose || worker->target->resets != worker->chosen_at_resets;

	if (!cyc_firmware_refresh(firmware, cyc_board_swap_upload(worker->board, NULL)) && !in_doubt)
		return 0;
	worker->must_choose = true;
	worker->chosen_at_resets = worker->target->resets;

	const int status = cyc_firmware_choose(firmware, worker->target, in_doubt, err);

	if (status)
		return status;
	worker->must_choose = false;
	cyc_worker_set_trouble(worker, worker->board->figures.image_error,
			       firmware->mismatch.status ? firmware->mismatch.message : NULL,
			       "samples are kept without names", NULL);
	return 0;
}

bool cyc_worker_trusts(const struct cyc_worker *worker, const struct cyc_image *image)
{
	return worker->config->allow_halt || !image ||
	       cyc_firmware_same(image, worker->firmware.candidates[CYC_IMAGE_CONFIGURED].image);
}
