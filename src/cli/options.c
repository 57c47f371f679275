/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/cli.h"

#include "base/text.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_OPTIONS 64
#define FIRST_LONG_ID 256

/* A command's groups, flattened for getopt_long. */
struct table {
	const struct cyc_option *options[MAX_OPTIONS];
	void *settings[MAX_OPTIONS];
	struct option longs[MAX_OPTIONS + 2];
	char shorts[2 * MAX_OPTIONS + 3];
	size_t count;
};

static void flatten(const struct cyc_option_group *groups, struct table *table)
{
	char *shorts = stpcpy(table->shorts, ":h");

	for (const struct cyc_option_group *group = groups; group->options; group++) {
		for (const struct cyc_option *option = group->options;
		     option->name && table->count < MAX_OPTIONS; option++) {
			const size_t i = table->count++;

			table->options[i] = option;
			table->settings[i] = group->settings;
			table->longs[i] = (struct option){
				.name = option->name,
				.has_arg = option->value ? required_argument : no_argument,
				.val = option->letter ? option->letter : FIRST_LONG_ID + (int)i,
			};
			if (option->letter)
				*shorts++ = option->letter;
			if (option->letter && option->value)
				*shorts++ = ':';
		}
	}
	table->longs[table->count] = (struct option){ .name = "help", .val = 'h' };
}

/* The index of the option that getopt calls id, or table->count. */
static size_t find(const struct table *table, int id)
{
	size_t i = 0;

	while (i < table->count && table->longs[i].val != id)
		i++;
	return i;
}

static void print_help(const struct cyc_command *command, const struct cyc_option_group *groups)
{
	printf("Usage: cyccnt %s [OPTIONS]%s%s\n\n%s\n", command->name, *command->operands ? " " : "",
	       command->operands, command->details);
	for (const struct cyc_option_group *group = groups; group->options; group++) {
		if (group->title)
			printf("\n%s:\n", group->title);
		for (const struct cyc_option *option = group->options; option->name; option++) {
			const char letter[] = { '-', option->letter, ',', '\0' };
			char usage[64];

			snprintf(usage, sizeof(usage), "--%s %s", option->name,
				 option->value ? option->value : "");
			printf("  %3s %-26s %s\n", option->letter ? letter : "", usage, option->help);
		}
	}
}

static int refuse(const struct cyc_command *command, const struct table *table, const char *word,
		  struct cyc_error *err)
{
	const size_t known = find(table, optopt);
	char name[64];
	struct cyc_nearest nearest = { .typed = name };

	if (known < table->count && table->options[known]->value)
		return cyc_fail(err, CYC_INVALID, "--%s needs a value: %s", table->options[known]->name,
				table->options[known]->value);
	if (known < table->count)
		return cyc_fail(err, CYC_INVALID, "--%s takes no value", table->options[known]->name);
	if (optopt)
		return cyc_fail(err, CYC_INVALID, "unknown option '-%c'; see 'cyccnt %s --help'", optopt,
				command->name);
	cyc_text_copy(name, sizeof(name), word + 2);
	name[strcspn(name, "=")] = '\0';
	for (size_t i = 0; i < table->count; i++)
		cyc_nearest_offer(&nearest, table->options[i]->name);
	if (nearest.best)
		return cyc_fail(err, CYC_INVALID, "unknown option '--%s'; did you mean --%s?", name,
				nearest.best);
	return cyc_fail(err, CYC_INVALID, "unknown option '--%s'; see 'cyccnt %s --help'", name,
			command->name);
}

int cyc_options_parse(const struct cyc_command *command, const struct cyc_option_group *groups, int argc,
		      char **argv, struct cyc_operands *operands, struct cyc_error *err)
{
	struct table table = { 0 };
	int id;

	flatten(groups, &table);
	opterr = 0;
	while ((id = getopt_long(argc, argv, table.shorts, table.longs, NULL)) != -1) {
		const size_t i = find(&table, id);

		if (id == 'h') {
			print_help(command, groups);
			exit(CYC_STATUS_DONE);
		}
		if (i == table.count)
			return refuse(command, &table, argv[optind - 1], err);

		const int status = table.options[i]->set(table.settings[i], optarg, err);

		if (status) {
			cyc_error_prefix(err, "--%s: ", table.options[i]->name);
			return status;
		}
	}
	*operands = (struct cyc_operands){ .items = argv + optind, .count = (size_t)(argc - optind) };
	if (operands->count && !*command->operands)
		return cyc_fail(err, CYC_INVALID, "unexpected '%s'; see 'cyccnt %s --help'",
				operands->items[0], command->name);
	return 0;
}
