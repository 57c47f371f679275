/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A configuration as text, which is also how two are compared. */
#include "daemon/config.h"

#include "result/names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void print_text(FILE *out, const char *key, const char *text)
{
	if (text && *text)
		fprintf(out, strchr(text, '"') ? "%s = '%s'\n" : "%s = \"%s\"\n", key, text);
}

static void print_number(FILE *out, const char *key, uint64_t number)
{
	if (number)
		fprintf(out, "%s = %" PRIu64 "\n", key, number);
}

static void print_board(const struct cyc_board_config *board, FILE *out)
{
	const struct cyc_probe_options *probe = &board->probe;

	fprintf(out, "\n[board %s]\n", board->name);
	if (probe->kind != CYC_PROBE_ANY)
		fprintf(out, "probe = %s%s%s\n", cyc_probe_kind_name(probe->kind), *probe->id ? ":" : "",
			probe->id);
	print_text(out, "usb_path", probe->usb_path);
	for (size_t i = 0; i < probe->openocd_config_count; i++)
		print_text(out, "openocd_config", probe->openocd_configs[i]);
	print_number(out, "core", probe->core);
	if (probe->has_ap)
		fprintf(out, "ap = %" PRIu32 "\n", probe->ap);
	if (probe->speed_hz == CYC_SPEED_AUTO)
		print_text(out, "speed", "auto");
	else
		print_number(out, "speed", probe->speed_hz);
	print_number(out, "swo", probe->swo_baud);
	for (size_t i = 0; i < board->elf_count; i++)
		print_text(out, "elf", board->elves[i]);
	print_number(out, "offset", board->offset);
	print_number(out, "clock", board->clock_hz);
	fprintf(out, "rate = %" PRIu64 "\n", board->rate_hz);
	for (size_t i = 0; i < board->timed_count; i++) {
		const struct cyc_timed *timed = &board->timed[i];

		if (!timed->is_period)
			print_text(out, timed->is_irq ? "irq" : "measure", timed->what);
		if (timed->budget)
			fprintf(out, "budget = \"%s:%smax<=%" PRIu64 "%s\"\n", timed->what,
				timed->is_period ? "period." : "", timed->budget,
				timed->budget_in_ns ? "ns" : "");
	}
	for (size_t i = 0; i < board->watched_count; i++)
		print_text(out, "watch", board->watched[i]);
	fprintf(out, "method = %s\nallow_halt = %s\n", cyc_method_name(board->method),
		board->allow_halt ? "yes" : "no");
}

void cyc_config_print(const struct cyc_config *config, FILE *out)
{
	fprintf(out, "[daemon]\nlisten = %s\n", cyc_address_format(&config->listen).text);
	print_text(out, "data_dir", config->data_dir);
	fprintf(out, "retention = %" PRIu64 "s\n", config->retention_ns / CYC_NS_PER_S);
	print_text(out, "token_file", config->token_file);
	print_text(out, "group", config->group);
	for (size_t i = 0; i < config->boards.count; i++)
		print_board(config->boards.items[i], out);
}

static char *board_as_text(const struct cyc_board_config *board)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	print_board(board, out);
	fclose(out);
	return text;
}

bool cyc_board_config_equal(const struct cyc_board_config *a, const struct cyc_board_config *b)
{
	char *first = board_as_text(a);
	char *second = board_as_text(b);
	const bool equal = first && second && strcmp(first, second) == 0;

	free(first);
	free(second);
	return equal;
}
