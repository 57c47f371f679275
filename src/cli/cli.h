/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_CLI_CLI_H
#define CYC_CLI_CLI_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

enum cyc_exit_status {
	CYC_STATUS_DONE = 0,
	CYC_STATUS_OVER_BUDGET = 1,
	CYC_STATUS_USAGE = 2,
	CYC_STATUS_TARGET = 3,
	CYC_STATUS_INCOMPLETE = 4,
};

/* One option. Help, parsing and the answer to a misspelling all come from these tables. */
struct cyc_option {
	const char *name;  /* without the dashes */
	char letter;       /* or 0 */
	const char *value; /* its name in the help, or NULL for a switch */
	const char *help;
	/* Stores the text (NULL for a switch) in the group's settings. The text outlives the command. */
	int (*set)(void *settings, const char *text, struct cyc_error *err);
};

/* Defines set_FIELD, for a switch that sets a bool in settings of that type. */
#define CYC_SWITCH(type, field) CYC_SWITCH_AT(type, field, field)
#define CYC_SWITCH_AT(type, name, field)                                                                     \
	static int set_##name(void *settings, const char *text, struct cyc_error *err)                       \
	{                                                                                                    \
		(void)text;                                                                                  \
		(void)err;                                                                                   \
		((type *)settings)->field = true;                                                            \
		return 0;                                                                                    \
	}

/* The same for an option whose text is kept as it is. */
#define CYC_TEXT_OPTION(type, field)                                                                         \
	static int set_##field(void *settings, const char *text, struct cyc_error *err)                      \
	{                                                                                                    \
		(void)err;                                                                                   \
		((type *)settings)->field = text;                                                            \
		return 0;                                                                                    \
	}

struct cyc_option_group {
	const char *title;
	const struct cyc_option *options; /* ends with { 0 } */
	void *settings;
};

struct cyc_command {
	const char *name;
	const char *operands; /* for the usage line */
	const char *summary;  /* one line */
	const char *details;  /* for --help: a paragraph and examples */
	/* argv[0] is the command's name. Returns an exit status, or a negative code with err filled, which
	 * main prints and turns into one. */
	int (*run)(const struct cyc_command *command, int argc, char **argv, struct cyc_error *err);
};

struct cyc_operands {
	char **items;
	size_t count;
};

/* Parses a command's options; groups ends with { 0 }. After --help it prints the help and exits. */
int cyc_options_parse(const struct cyc_command *command, const struct cyc_option_group *groups, int argc,
		      char **argv, struct cyc_operands *operands, struct cyc_error *err);

/* From now on SIGINT, SIGTERM and SIGHUP only make cyc_signal_caught() true. */
void cyc_signals_catch(void);
bool cyc_signal_caught(void);

/* Ctrl-Z must not put the program to sleep while it may hold the core halted. */
void cyc_signals_allow_suspend(bool allowed);

#endif
