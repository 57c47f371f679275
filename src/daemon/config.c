/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "daemon/config.h"

#include "base/file.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_RETENTION_NS (7 * 24 * 3600 * CYC_NS_PER_S)
#define DEFAULT_RATE_HZ 1000
#define MIN_TOKEN 16
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-"

int cyc_config_init(struct cyc_config *config, const char *folder, struct cyc_error *err)
{
	*config = (struct cyc_config){ .folder = strdup(folder), .retention_ns = DEFAULT_RETENTION_NS };
	return config->folder ? cyc_address_parse("localhost", &config->listen, err) : cyc_fail_memory(err);
}

void cyc_board_config_free(struct cyc_board_config *board)
{
	if (!board)
		return;
	for (size_t i = 0; i < board->probe.openocd_config_count; i++) {
		char *owned;

		memcpy(&owned, &board->probe.openocd_configs[i], sizeof(owned));
		free(owned);
	}
	for (size_t i = 0; i < board->timed_count; i++) {
		free(board->timed[i].what);
		free(board->timed[i].budget_text);
	}
	for (size_t i = 0; i < board->watched_count; i++)
		free(board->watched[i]);
	for (size_t i = 0; i < board->elf_count; i++)
		free(board->elves[i]);
	free(board);
}

void cyc_config_release(struct cyc_config *config)
{
	for (size_t i = 0; i < config->boards.count; i++)
		cyc_board_config_free(config->boards.items[i]);
	free(config->boards.items);
	free(config->folder);
	free(config->data_dir);
	free(config->token_file);
	free(config->group);
	*config = (struct cyc_config){ 0 };
}

int cyc_config_add_board(struct cyc_config *config, const char *name, unsigned line,
			 struct cyc_board_config **board, struct cyc_error *err)
{
	/* It stands in file names, routes and labels. */
	if (!*name || strchr(".-", *name) || name[strspn(name, NAME_CHARACTERS)] ||
	    strlen(name) > CYC_MAX_BOARD_NAME)
		return cyc_fail(
			err, CYC_INVALID,
			"a board's name, as in [board motor], has 1 to %d letters, digits, '.', '_' and "
			"'-', and begins with neither '.' nor '-'",
			CYC_MAX_BOARD_NAME);
	for (size_t i = 0; i < config->boards.count; i++) {
		if (strcasecmp(config->boards.items[i]->name, name) == 0)
			return cyc_fail(err, CYC_INVALID, "board %s is on line %u already", name,
					config->boards.items[i]->line);
	}
	if (config->boards.count == CYC_MAX_BOARDS)
		return cyc_fail(err, CYC_INVALID, "one daemon serves at most %d boards", CYC_MAX_BOARDS);

	struct cyc_board_config *made = calloc(1, sizeof(*made));
	struct cyc_board_config **slot =
		made ? cyc_array_extend(&config->boards.items, &config->boards.count,
					&config->boards.capacity, sizeof(struct cyc_board_config *))
		     : NULL;

	if (!slot) {
		free(made);
		return cyc_fail_memory(err);
	}
	cyc_text_copy(made->name, sizeof(made->name), name);
	made->rate_hz = DEFAULT_RATE_HZ;
	made->line = line;
	*board = *slot = made;
	return 0;
}

static bool is_on_usb(const struct cyc_probe_options *probe)
{
	return probe->kind != CYC_PROBE_OPENOCD && !probe->openocd_config_count;
}

static bool share_a_probe(const struct cyc_probe_options *a, const struct cyc_probe_options *b)
{
	if (!is_on_usb(a) || !is_on_usb(b))
		return false;
	if (*a->usb_path && *b->usb_path)
		return strcmp(a->usb_path, b->usb_path) == 0;
	return *a->id && a->kind == b->kind && strcasecmp(a->id, b->id) == 0;
}

static int check_board(const struct cyc_config *config, size_t index, struct cyc_error *err)
{
	const struct cyc_board_config *board = config->boards.items[index];

	if (config->boards.count > 1 && is_on_usb(&board->probe) && !*board->probe.id &&
	    !*board->probe.usb_path)
		return cyc_fail(err, CYC_INVALID,
				"with several boards, each needs 'probe = KIND:SERIAL' or 'usb_path'; "
				"'cyccnt probes' lists them");
	for (size_t i = 0; i < index; i++) {
		if (share_a_probe(&config->boards.items[i]->probe, &board->probe))
			return cyc_fail(err, CYC_INVALID, "board %s has this probe already",
					config->boards.items[i]->name);
	}
	if (board->method == CYC_METHOD_HALT && !board->allow_halt)
		return cyc_fail(err, CYC_INVALID, "'method = halt' needs 'allow_halt = yes'");
	return 0;
}

int cyc_config_read_token(struct cyc_config *config, struct cyc_error *err)
{
	struct cyc_file file = { 0 };
	int status = cyc_file_read(config->token_file, 16 * CYC_MAX_TOKEN, &file, err);

	if (!status)
		status = cyc_file_as_text(&file, err);

	const char *token = status ? "" : cyc_text_trim(file.bytes);

	if (!status && (strlen(token) < MIN_TOKEN || strlen(token) > CYC_MAX_TOKEN ||
			token[strspn(token, NAME_CHARACTERS "~+/=")]))
		status = cyc_fail(err, CYC_INVALID,
				  "%s must hold one token of %d to %d letters, digits and '._~+/=-'; "
				  "'head -c 24 /dev/urandom | base64' makes one",
				  config->token_file, MIN_TOKEN, CYC_MAX_TOKEN);
	if (!status)
		cyc_text_copy(config->access.token, sizeof(config->access.token), token);
	else
		cyc_error_prefix(err, "token_file: ");
	free(file.bytes);
	return status;
}

static int choose_data_dir(struct cyc_config *config, struct cyc_error *err)
{
	static const char *const choices[][2] = {
		{ "STATE_DIRECTORY", "" },
		{ "XDG_STATE_HOME", "/cyccnt/history" },
		{ "HOME", "/.local/state/cyccnt/history" },
	};

	for (size_t i = 0; i < CYC_COUNT(choices); i++) {
		const char *base = getenv(choices[i][0]);
		char *path;

		if (!base || *base != '/')
			continue;
		if (asprintf(&path, "%s%s", base, choices[i][1]) < 0)
			return cyc_fail_memory(err);
		config->data_dir = path;
		return 0;
	}
	return cyc_fail(err, CYC_INVALID, "there is no home folder, so data_dir must be given");
}

int cyc_config_finish(struct cyc_config *config, const char *path, struct cyc_error *err)
{
	int status = 0;

	for (size_t i = 0; i < config->boards.count; i++) {
		const struct cyc_board_config *board = config->boards.items[i];

		status = check_board(config, i, err);
		if (status && path)
			cyc_error_prefix(err, "%s:%u: board %s: ", path, board->line, board->name);
		if (status)
			return status;
	}
	if (!config->boards.count)
		status = cyc_fail(err, CYC_INVALID, "there is no board; add a section such as [board motor]");
	else if (config->token_file)
		status = cyc_config_read_token(config, err);
	else if (!cyc_address_is_loopback(&config->listen))
		status =
			cyc_fail(err, CYC_INVALID,
				 "other hosts can reach %s, so it needs a token_file; or listen on 127.0.0.1",
				 cyc_address_format(&config->listen).text);
	if (!status && !config->data_dir)
		status = choose_data_dir(config, err);
	if (status && path)
		cyc_error_prefix(err, "%s: ", path);
	return status;
}
