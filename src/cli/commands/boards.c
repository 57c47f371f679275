/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/session.h"

#include <string.h>

#define COLUMNS 5
#define CELL_SIZE 168

struct row {
	char cells[COLUMNS][CELL_SIZE];
};

static struct row row_of(const json_t *board)
{
	const json_t *image = json_object_get(board, "image");
	struct row row;

	cyc_text_copy(row.cells[0], CELL_SIZE, cyc_member_text(board, "name"));
	cyc_text_copy(row.cells[1], CELL_SIZE, cyc_member_text(board, "state"));
	cyc_text_copy(row.cells[2], CELL_SIZE, cyc_member_text(board, "probe"));
	cyc_text_copy(row.cells[3], CELL_SIZE,
		      json_is_true(json_object_get(board, "allow_halt")) ? "yes" : "no");
	snprintf(row.cells[4], CELL_SIZE, image ? "%s (%.8s)" : "%s%s", cyc_member_text(image, "name"),
		 cyc_member_text(image, "hash"));
	for (size_t i = 0; i < COLUMNS; i++) {
		if (!*cyc_text_clean(row.cells[i]))
			cyc_text_copy(row.cells[i], CELL_SIZE, "-");
	}
	return row;
}

static void print_row(const struct row *row, const int widths[COLUMNS])
{
	for (size_t i = 0; i < COLUMNS - 1; i++)
		printf("%-*s  ", widths[i], row->cells[i]);
	puts(row->cells[COLUMNS - 1]);
}

static void print_trouble(const char *subject, const char *verb, const char *reason)
{
	char text[CYC_ERROR_MAX];

	snprintf(text, sizeof(text), "  %s%s%s", subject, verb, reason);
	if (*reason)
		puts(cyc_text_clean(text));
}

/* The daemon keeps trying, and calls that no error. */
static void print_timing_trouble(const json_t *timing)
{
	const json_int_t dropped = json_integer_value(json_object_get(timing, "dropped"));
	const bool polled = strcmp(cyc_member_text(timing, "method"), "poll") == 0;
	const char *name = cyc_member_text(timing, "name");

	if (*cyc_member_text(timing, "error"))
		print_trouble(name, " is not timed: ", cyc_member_text(timing, "error"));
	else if (dropped > 0 && !json_integer_value(json_object_get(timing, "count")))
		print_trouble(name, " has no figure yet: ",
			      cyc_phrase("%s dropped%s", cyc_phrase_count((uint64_t)dropped, "call").text,
					 polled ? "; if it is too short to poll, raise 'speed', or set "
						  "'method = halt' and 'allow_halt = yes'"
						: "")
				      .text);
	print_trouble(name, "'s budget is not being checked: ", cyc_member_text(timing, "budget_error"));
}

static void print_troubles(const json_t *board)
{
	const json_t *timings = json_object_get(board, "timings");

	print_trouble("", "", cyc_member_text(board, "error"));
	print_trouble("", "", json_is_true(json_object_get(board, "halted")) ? "the core is halted" : "");
	print_trouble("", "",
		      json_is_true(json_object_get(board, "locked_up")) ? "the core is locked up" : "");
	print_trouble("", "no names: ", cyc_member_text(board, "image_error"));
	print_trouble("", "nothing is stored: ", cyc_member_text(board, "storage_error"));
	for (size_t i = 0; i < json_array_size(timings); i++)
		print_timing_trouble(json_array_get(timings, i));
}

static void print_table(const json_t *boards)
{
	static const struct row heading = { { "BOARD", "STATE", "PROBE", "HALTS", "IMAGE" } };
	int widths[COLUMNS] = { 0 };

	for (size_t i = 0; i <= json_array_size(boards); i++) {
		const struct row row = i ? row_of(json_array_get(boards, i - 1)) : heading;

		for (size_t column = 0; column < COLUMNS; column++)
			widths[column] = CYC_MAX(widths[column], (int)strlen(row.cells[column]));
	}
	print_row(&heading, widths);
	for (size_t i = 0; i < json_array_size(boards); i++) {
		const struct row row = row_of(json_array_get(boards, i));

		print_row(&row, widths);
		print_troubles(json_array_get(boards, i));
	}
}

static int run(const struct cyc_command *command, int argc, char **argv, struct cyc_error *err)
{
	struct cyc_remote remote = { 0 };
	bool json = false;
	const struct cyc_option_group groups[] = {
		{ "Options", cyc_text_or_json_options, &json },
		{ "Daemon", cyc_remote_daemon_options, &remote },
		{ 0 },
	};
	struct cyc_operands operands;
	json_t *answer = NULL;
	int status = cyc_options_parse(command, groups, argc, argv, &operands, err);

	if (!status)
		status = cyc_remote_prepare(&remote, false, err);
	if (!status)
		status = cyc_remote_ask(&remote,
					(struct cyc_remote_request){ "GET", .path = "/api/v1/boards" },
					&answer, err);
	if (!status && json) {
		json_dumpf(answer, stdout, JSON_INDENT(2));
		putchar('\n');
	} else if (!status) {
		print_table(json_object_get(answer, "boards"));
	}
	json_decref(answer);
	return status;
}

const struct cyc_command cyc_command_boards = {
	.name = "boards",
	.operands = "",
	.summary = "list a daemon's boards",
	.details = "Shows each board of a cyccntd, with its state and any errors. Without --remote or\n"
		   "CYCCNT_REMOTE it asks the daemon on this host.\n\n"
		   "  cyccnt boards --remote http://lab:9763",
	.run = run,
};
