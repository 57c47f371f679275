/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/fleet.h"

#include "daemon/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct roster {
	struct cyc_board *boards[CYC_MAX_BOARDS];
	size_t count;
};

struct cyc_fleet {
	char *data_dir;
	int folder;
	atomic_bool reload_failed;

	pthread_mutex_t lock;
	struct roster roster;
	struct cyc_admission access;
};

static int open_folder(struct cyc_fleet *fleet, struct cyc_error *err)
{
	char *path = fleet->data_dir;

	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	if (mkdir(path, 0700) == 0 || errno == EEXIST)
		fleet->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fleet->folder < 0)
		return cyc_fail(err, CYC_INVALID, "data_dir: cannot use %s: %s", path, strerror(errno));
	if (flock(fleet->folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		return cyc_fail(err, CYC_INVALID, "data_dir: another cyccntd uses %s; give each its own",
				path);
	return 0;
}

int cyc_fleet_new(const char *data_dir, struct cyc_fleet **fleet, struct cyc_error *err)
{
	struct cyc_fleet *made = calloc(1, sizeof(*made));

	if (!made)
		return cyc_fail_memory(err);
	pthread_mutex_init(&made->lock, NULL);
	made->folder = -1;
	made->data_dir = strdup(data_dir);

	const int status = made->data_dir ? open_folder(made, err) : cyc_fail_memory(err);

	if (status)
		cyc_fleet_free(made);
	else
		*fleet = made;
	return status;
}

static struct cyc_board *find(const struct roster *roster, const char *name)
{
	for (size_t i = 0; i < roster->count; i++) {
		if (strcmp(roster->boards[i]->name, name) == 0)
			return roster->boards[i];
	}
	return NULL;
}

/* Stops the boards that the new roster lacks, all at once. */
static void replace_roster(struct cyc_fleet *fleet, const struct roster *roster)
{
	const struct roster old = fleet->roster;

	pthread_mutex_lock(&fleet->lock);
	fleet->roster = *roster;
	pthread_mutex_unlock(&fleet->lock);
	for (size_t i = 0; i < old.count; i++) {
		if (!find(roster, old.boards[i]->name))
			cyc_board_stop(old.boards[i]);
	}
	for (size_t i = 0; i < old.count; i++) {
		if (old.boards[i]->stopping) {
			cyc_board_join(old.boards[i]);
			cyc_board_unref(old.boards[i]);
		}
	}
}

void cyc_fleet_stop(struct cyc_fleet *fleet)
{
	if (fleet)
		replace_roster(fleet, &(struct roster){ 0 });
}

void cyc_fleet_free(struct cyc_fleet *fleet)
{
	if (!fleet)
		return;
	cyc_fleet_stop(fleet);
	if (fleet->folder >= 0)
		close(fleet->folder);
	pthread_mutex_destroy(&fleet->lock);
	free(fleet->data_dir);
	free(fleet);
}

int cyc_fleet_apply(struct cyc_fleet *fleet, struct cyc_config *config, struct cyc_error *err)
{
	struct roster kept = { 0 };
	struct roster all = { 0 };
	int status = 0;

	cyc_fleet_set_access(fleet, &config->access);
	/* A board that was renamed must let go of its probe first. */
	for (size_t i = 0; i < config->boards.count; i++) {
		kept.boards[kept.count] = find(&fleet->roster, config->boards.items[i]->name);
		kept.count += kept.boards[kept.count] != NULL;
	}
	replace_roster(fleet, &kept);
	for (size_t i = 0; i < config->boards.count; i++) {
		struct cyc_board *board = find(&kept, config->boards.items[i]->name);

		if (board) {
			board->retention_ns = config->retention_ns;
			if (cyc_board_configure(board, config->boards.items[i]))
				cyc_log(board->name, "its settings have changed");
		} else if (cyc_board_start(config->boards.items[i], fleet->data_dir, config->retention_ns,
					   cyc_worker_main, &board, err)) {
			status = err->status;
			continue;
		}
		all.boards[all.count++] = board;
	}
	config->boards.count = 0;
	replace_roster(fleet, &all);
	return status;
}

void cyc_fleet_set_reload_failed(struct cyc_fleet *fleet, bool failed)
{
	fleet->reload_failed = failed;
}

bool cyc_fleet_reload_failed(struct cyc_fleet *fleet)
{
	return fleet->reload_failed;
}

int cyc_fleet_find(struct cyc_fleet *fleet, const char *name, struct cyc_board **board, struct cyc_error *err)
{
	const struct roster *roster = &fleet->roster;

	pthread_mutex_lock(&fleet->lock);
	*board = !*name && roster->count == 1 ? roster->boards[0] : find(roster, name);
	if (*board) {
		cyc_board_ref(*board);
	} else {
		if (*name)
			cyc_error_set(err, CYC_INVALID, "the daemon has no board '%.64s'; it has", name);
		else
			cyc_error_set(err, CYC_INVALID, "name one of the daemon's boards:");
		for (size_t i = 0; i < roster->count; i++)
			cyc_error_append(err, "%s %s", i ? "," : "", roster->boards[i]->name);
	}
	pthread_mutex_unlock(&fleet->lock);
	return *board ? 0 : CYC_INVALID;
}

int cyc_fleet_figures(struct cyc_fleet *fleet, struct cyc_figures **figures, size_t *count,
		      struct cyc_error *err)
{
	pthread_mutex_lock(&fleet->lock);
	*count = fleet->roster.count;
	*figures = malloc(CYC_MAX(*count, 1) * sizeof(**figures));
	for (size_t i = 0; *figures && i < *count; i++)
		cyc_board_figures(fleet->roster.boards[i], &(*figures)[i]);
	pthread_mutex_unlock(&fleet->lock);
	return *figures ? 0 : cyc_fail_memory(err);
}

void cyc_fleet_set_access(struct cyc_fleet *fleet, const struct cyc_admission *access)
{
	pthread_mutex_lock(&fleet->lock);
	fleet->access = *access;
	pthread_mutex_unlock(&fleet->lock);
}

struct cyc_admission cyc_fleet_access(struct cyc_fleet *fleet)
{
	pthread_mutex_lock(&fleet->lock);

	const struct cyc_admission access = fleet->access;

	pthread_mutex_unlock(&fleet->lock);
	return access;
}
