/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/remote/remote.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_PORT ":9763"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-"
#define MAX_BOARD_NAME 64
#define MAX_TOKEN_FILE_BYTES 8192

CYC_TEXT_OPTION(struct cyc_remote, url)
CYC_TEXT_OPTION(struct cyc_remote, board)
CYC_TEXT_OPTION(struct cyc_remote, token_file)

static int set_wait(void *settings, const char *text, struct cyc_error *err)
{
	struct cyc_remote *remote = settings;

	remote->has_wait = true;
	return cyc_parse_duration(text, &remote->wait_ns, err);
}

#define DAEMON_OPTIONS                                                                                       \
	{ "remote", 0, "URL", "a cyccntd, such as http://lab:9763 (CYCCNT_REMOTE)", set_url },               \
	{                                                                                                    \
		"token-file", 0, "FILE", "its token (CYCCNT_TOKEN holds the token itself)", set_token_file   \
	}

const struct cyc_option cyc_remote_daemon_options[] = { DAEMON_OPTIONS, { 0 } };

const struct cyc_option cyc_remote_options[] = {
	DAEMON_OPTIONS,
	{ "board", 0, "NAME", "which of its boards (the only one)", set_board },
	{ "wait", 0, "5m", "give up if the board's turn has not come by then", set_wait },
	{ 0 },
};

static const char *url_of(const struct cyc_remote *remote)
{
	const char *url = remote->url ? remote->url : getenv("CYCCNT_REMOTE");

	return url ? url : "";
}

bool cyc_remote_wanted(const struct cyc_remote *remote)
{
	return *url_of(remote) || remote->board;
}

/* How many arguments the option at word takes up, or 0 if it is none of ours. */
static int width_of(const char *word)
{
	for (const struct cyc_option *option = cyc_remote_options; option->name; option++) {
		const size_t length = strlen(option->name);

		if (strncmp(word, "--", 2) == 0 && strncmp(word + 2, option->name, length) == 0 &&
		    (!word[2 + length] || word[2 + length] == '='))
			return word[2 + length] ? 1 : 2;
	}
	return 0;
}

void cyc_remote_reorder(int argc, char **argv)
{
	int at = 1;

	while (at < argc && width_of(argv[at]))
		at += width_of(argv[at]);
	if (at >= argc)
		return;

	char *command = argv[at];

	memmove(argv + 2, argv + 1, (size_t)(at - 1) * sizeof(*argv));
	argv[1] = command;
}

static int set_base(struct cyc_remote *remote, struct cyc_error *err)
{
	const char *url = *url_of(remote) ? url_of(remote) : "127.0.0.1";
	const bool has_scheme = strstr(url, "://");
	const char *after_host = url + strcspn(url, *url == '[' ? "]" : ":/");
	const bool lacks_port = !has_scheme && !after_host[*after_host == ']'];
	const int size = snprintf(remote->base, sizeof(remote->base), "%s%s%s", has_scheme ? "" : "http://",
				  url, lacks_port ? DEFAULT_PORT : "");

	if (size >= (int)sizeof(remote->base) || strpbrk(url, " ?#@") ||
	    (strncasecmp(remote->base, "http://", 7) != 0 && strncasecmp(remote->base, "https://", 8) != 0))
		return cyc_fail(err, CYC_INVALID, "--remote: '%.200s' is not a URL such as http://lab:9763",
				url);
	for (char *end = remote->base + size - 1; *end == '/'; end--)
		*end = '\0';
	return 0;
}

static int read_token(struct cyc_remote *remote, struct cyc_error *err)
{
	const char *variable = getenv("CYCCNT_TOKEN");
	struct cyc_file file = { 0 };
	int status = 0;

	if (remote->token_file) {
		status = cyc_file_read(remote->token_file, MAX_TOKEN_FILE_BYTES, &file, err);
		if (!status)
			status = cyc_file_as_text(&file, err);
	} else if (!(file.bytes = strdup(variable ? variable : ""))) {
		return cyc_fail_memory(err);
	}

	const char *token = status ? "" : cyc_text_trim(file.bytes);

	if (strlen(token) >= sizeof(remote->token) || token[strspn(token, NAME_CHARACTERS "~+/=")])
		status = cyc_fail(err, CYC_INVALID, "%s must hold the token and nothing else",
				  remote->token_file ? remote->token_file : "CYCCNT_TOKEN");
	cyc_text_copy(remote->token, sizeof(remote->token), token);
	free(file.bytes);
	return status;
}

static int set_board_path(struct cyc_remote *remote, const char *name, struct cyc_error *err)
{
	if (!*name || *name == '.' || name[strspn(name, NAME_CHARACTERS)] || strlen(name) > MAX_BOARD_NAME)
		return cyc_fail(err, CYC_INVALID,
				"'%.100s' cannot be a board's name; 'cyccnt boards' lists them", name);
	snprintf(remote->board_path, sizeof(remote->board_path), "/api/v1/boards/%s", name);
	return 0;
}

static int choose_board(struct cyc_remote *remote, struct cyc_error *err)
{
	json_t *answer = NULL;
	int status = cyc_remote_ask(remote, (struct cyc_remote_request){ "GET", .path = "/api/v1/boards" },
				    &answer, err);
	const json_t *boards = json_object_get(answer, "boards");

	if (!status && json_array_size(boards) == 1) {
		status = set_board_path(remote, cyc_member_text(json_array_get(boards, 0), "name"), err);
	} else if (!status) {
		status = cyc_fail(err, CYC_INVALID, "choose one of the daemon's boards with --board:");
		for (size_t i = 0; i < json_array_size(boards); i++)
			cyc_error_append(err, "%s %s", i ? "," : "",
					 cyc_member_text(json_array_get(boards, i), "name"));
	}
	json_decref(answer);
	return status;
}

int cyc_remote_prepare(struct cyc_remote *remote, bool for_board, struct cyc_error *err)
{
	int status = set_base(remote, err);

	if (!status)
		status = read_token(remote, err);
	if (status || !for_board)
		return status;
	return remote->board ? set_board_path(remote, remote->board, err) : choose_board(remote, err);
}

struct cyc_route_text cyc_remote_route(const struct cyc_remote *remote, bool queues, const char *format, ...)
{
	struct cyc_route_text route;
	char wait[40] = "";
	char rest[200];
	va_list args;

	va_start(args, format);
	vsnprintf(rest, sizeof(rest), format, args);
	va_end(args);
	if (queues && remote->has_wait)
		snprintf(wait, sizeof(wait), "%cwait=%.3f", strchr(rest, '?') ? '&' : '?',
			 cyc_seconds(remote->wait_ns));
	snprintf(route.text, sizeof(route.text), "%s%s%s", remote->board_path, rest, wait);
	return route;
}

void cyc_remote_show(const json_t *line)
{
	const char *event = cyc_member_text(line, "event");
	const json_int_t ahead = json_integer_value(json_object_get(line, "ahead"));
	char text[CYC_ERROR_MAX];

	cyc_text_copy(text, sizeof(text), cyc_member_text(line, "text"));
	if (strcmp(event, "notice") == 0)
		fprintf(stderr, "cyccnt: %s\n", cyc_text_clean_lines(text));
	else if (strcmp(event, "queued") == 0 && ahead)
		fprintf(stderr, "cyccnt: waiting for the board, behind %" JSON_INTEGER_FORMAT " other%s\n",
			ahead, ahead == 1 ? "" : "s");
}

int cyc_remote_outcome(const json_t *line, struct cyc_error *err)
{
	if (!json_object_get(line, "error"))
		return 0;
	cyc_error_set(err,
		      json_integer_value(json_object_get(line, "exit_status")) == CYC_STATUS_USAGE
			      ? CYC_INVALID
			      : CYC_NO_TARGET,
		      "%s", cyc_member_text(line, "error"));
	return err->status;
}
