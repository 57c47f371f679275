/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/array.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/remote/remote.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#define POINT_AT_COMMAND(name) &cyc_command_##name,
static const struct cyc_command *const commands[] = { CYC_COMMANDS(POINT_AT_COMMAND) NULL };

static void print_help(FILE *out)
{
	fputs("Usage: cyccnt COMMAND [OPTIONS]\n\n"
	      "Counts the cycles of unmodified Cortex-M firmware through an SWD probe.\n\nCommands:\n",
	      out);
	for (size_t i = 0; commands[i]; i++)
		fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nStart with 'cyccnt info -e firmware.elf'. 'cyccnt COMMAND --help' lists a command's "
	      "options.\n",
	      out);
}

static void print_version(void)
{
	puts(PACKAGE_STRING);
	if (!HAVE_CMSIS_DAP)
		puts("Built without CMSIS-DAP v2 probes (libusb).");
	if (!HAVE_HID)
		puts("Built without CMSIS-DAP v1 probes (hidapi).");
	if (!HAVE_JLINK)
		puts("Built without J-Link probes (libjaylink).");
	if (!HAVE_REMOTE)
		puts("Built without --remote, boards and lend (libcurl).");
	if (!HAVE_CURSES)
		puts("Built without the full screen of top (ncursesw).");
}

static int dispatch(int argc, char **argv, struct cyc_error *err)
{
	struct cyc_nearest nearest = { .typed = argv[0] };

	for (size_t i = 0; commands[i]; i++) {
		if (strcmp(argv[0], commands[i]->name) == 0)
			return commands[i]->run(commands[i], argc, argv, err);
		cyc_nearest_offer(&nearest, commands[i]->name);
	}
	if (argv[0][0] == '-')
		return cyc_fail(err, CYC_INVALID,
				"'%s' is not a command; options follow the command, see 'cyccnt --help'",
				argv[0]);
	if (nearest.best)
		return cyc_fail(err, CYC_INVALID, "unknown command '%s'; did you mean '%s'?", argv[0],
				nearest.best);
	return cyc_fail(err, CYC_INVALID, "unknown command '%s'; 'cyccnt --help' lists them", argv[0]);
}

static int run(int argc, char **argv, struct cyc_error *err)
{
	static char help_option[] = "--help";

	if (argc < 2) {
		print_help(stderr);
		return CYC_STATUS_USAGE;
	}
	if (strcmp(argv[1], "--version") == 0) {
		print_version();
		return CYC_STATUS_DONE;
	}
	if (strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "-h") != 0 && strcmp(argv[1], "help") != 0)
		return dispatch(argc - 1, argv + 1, err);
	if (argc > 2)
		return dispatch(2, (char *[]){ argv[2], help_option, NULL }, err);
	print_help(stdout);
	return CYC_STATUS_DONE;
}

int main(int argc, char **argv)
{
	struct cyc_error err = { 0 };

	/* A closed pipe must not end the program while the target is still halted. */
	signal(SIGPIPE, SIG_IGN);
	cyc_remote_reorder(argc, argv);

	int status = run(argc, argv, &err);

	if (status >= 0 && fflush(stdout) != 0 && errno != EPIPE)
		status = cyc_fail(&err, CYC_SYSTEM, "cannot write to standard output: %s", strerror(errno));
	if (status >= 0)
		return status;
	fprintf(stderr, "cyccnt: %s\n", cyc_text_clean_lines(err.message));
	return status == CYC_INVALID || status == CYC_SYSTEM ? CYC_STATUS_USAGE : CYC_STATUS_TARGET;
}
