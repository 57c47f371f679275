/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/clock.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/session.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_NS (20 * CYC_NS_PER_MS)

/* As a shell has them. */
#define STATUS_NOT_RUNNABLE 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNALLED 128

struct lease {
	struct cyc_remote remote;
	struct cyc_elf_list elf;
	struct cyc_image *sent;
	struct cyc_remote_call *call; /* NULL once the lease is lost */
};

static volatile sig_atomic_t signal_to_pass_on;

static int add_elf(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_elf_list_add(&((struct lease *)settings)->elf, text, err);
}

static const struct cyc_option options[] = {
	{ "elf", 'e', "FILE", "the image that the command flashes; may be repeated", add_elf },
	{ 0 },
};

static void warn(const char *what, struct cyc_error *err)
{
	fprintf(stderr, "cyccnt: %s: %s\n", what, cyc_text_clean_lines(err->message));
}

static int send_image(struct lease *lease, struct cyc_error *err)
{
	const struct cyc_route_text route = cyc_remote_route(&lease->remote, false, "/elf");
	struct cyc_image *image = NULL;
	int status = cyc_session_open_elf(&lease->elf, 0, &image, err);
	const struct cyc_image_info *info = image ? cyc_image_info(image) : NULL;

	if (info && (!lease->sent || strcmp(info->hash, cyc_image_info(lease->sent)->hash) != 0))
		status = cyc_remote_ask(
			&lease->remote,
			(struct cyc_remote_request){ "PUT", route.text, info->bytes, info->size }, NULL, err);
	cyc_image_unref(lease->sent);
	lease->sent = status ? NULL : cyc_image_ref(image);
	cyc_image_unref(image);
	return status;
}

/* Sets started to the line that grants the lease, when it comes. The lease's end is a failure. */
static int hear(struct lease *lease, json_t **started, struct cyc_error *err)
{
	json_t *line = NULL;
	int status = cyc_remote_call_next(lease->call, &line, err);
	const char *event = cyc_member_text(line, "event");

	cyc_remote_show(line);
	if (strcmp(event, "end") == 0)
		status = cyc_remote_outcome(line, err) ? err->status
						       : cyc_fail(err, CYC_NO_PROBE, "someone else ended it");
	if (started && strcmp(event, "started") == 0)
		*started = line;
	else
		json_decref(line);
	return status;
}

static int set_environment(const json_t *grant, struct cyc_error *err)
{
	static const char *const variables[][2] = {
		{ "CYCCNT_PROBE_SERIAL", "serial" },
		{ "CYCCNT_PROBE", "probe" },
		{ "CYCCNT_USB_PATH", "usb_path" },
		{ "CYCCNT_LEASE", "id" },
	};

	for (size_t i = 0; i < sizeof(variables) / sizeof(*variables); i++) {
		if (setenv(variables[i][0], cyc_member_text(grant, variables[i][1]), 1) != 0)
			return cyc_fail_memory(err);
	}
	/* The command has the probe, so its own cyccnt is to use that. */
	unsetenv("CYCCNT_REMOTE");
	return 0;
}

/* The terminal signals the command itself, and a debugger outlives its Ctrl-C. */
static void note_signal(int number, siginfo_t *info, void *context)
{
	(void)context;
	if (info->si_code != SI_KERNEL || number == SIGHUP)
		signal_to_pass_on = number;
}

static int spawn(char **words, pid_t *child)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	const struct sigaction action = { .sa_sigaction = note_signal, .sa_flags = SA_SIGINFO | SA_RESTART };
	posix_spawnattr_t attributes;
	sigset_t ignored_here;

	for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++)
		sigaction(numbers[i], &action, NULL);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&ignored_here);
	sigaddset(&ignored_here, SIGPIPE);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &ignored_here);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

	const int cause = posix_spawnp(child, words[0], NULL, &attributes, words, environ);

	posix_spawnattr_destroy(&attributes);
	return cause;
}

/* A flasher that is stopped halfway is worse than one without a lease, so the command always runs on. */
static int run_command(struct lease *lease, char **words)
{
	struct cyc_error err;
	pid_t child;
	int ending = 0;
	const int cause = spawn(words, &child);

	if (cause) {
		cyc_error_set(&err, CYC_INVALID, "%s: %s", words[0], strerror(cause));
		warn("cannot run the command", &err);
		return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_RUNNABLE;
	}
	while (waitpid(child, &ending, WNOHANG) == 0) {
		const int number = signal_to_pass_on;

		if (number) {
			signal_to_pass_on = 0;
			kill(child, number);
		}
		if (!lease->call) {
			cyc_clock_sleep_until(cyc_clock_now() + POLL_NS);
		} else if (hear(lease, NULL, &err)) {
			warn("the lease is over while the command still runs", &err);
			cyc_remote_call_close(lease->call);
			lease->call = NULL;
		}
	}
	return WIFSIGNALED(ending) ? STATUS_SIGNALLED + WTERMSIG(ending) : WEXITSTATUS(ending);
}

static int lend(struct lease *lease, char **words, struct cyc_error *err)
{
	const struct cyc_route_text route = cyc_remote_route(&lease->remote, true, "/lease");
	json_t *grant = NULL;
	int status = cyc_remote_call_open(
		&lease->remote, (struct cyc_remote_request){ "POST", route.text, "", 0 }, &lease->call, err);

	while (!status && !grant)
		status = hear(lease, &grant, err);
	if (!status)
		status = set_environment(grant, err);
	json_decref(grant);
	if (status)
		return status;
	/* Once now, in case we are killed; and again afterwards, since the command may be what builds it. */
	send_image(lease, err);
	status = run_command(lease, words);
	if (!send_image(lease, err))
		return status;
	if (!status) {
		cyc_error_prefix(err, "the command succeeded, but the daemon did not get the image: ");
		return err->status;
	}
	warn("the daemon did not get the image", err);
	return status;
}

static int run(const struct cyc_command *command, int argc, char **argv, struct cyc_error *err)
{
	struct lease lease = { 0 };
	const struct cyc_option_group groups[] = {
		{ "Options", options, &lease },
		{ "Daemon", cyc_remote_options, &lease.remote },
		{ 0 },
	};
	struct cyc_operands operands;
	int own = 1;

	while (own < argc && strcmp(argv[own], "--") != 0)
		own++;

	int status = cyc_options_parse(command, groups, own, argv, &operands, err);

	if (!status && (operands.count || own + 1 >= argc))
		status = cyc_fail(
			err, CYC_INVALID,
			"give the command after '--', as in 'cyccnt lend --board motor -- make flash'");
	if (!status)
		status = cyc_remote_prepare(&lease.remote, true, err);
	if (!status)
		status = lend(&lease, argv + own + 1, err);
	cyc_remote_call_close(lease.call);
	cyc_image_unref(lease.sent);
	return status;
}

const struct cyc_command cyc_command_lend = {
	.name = "lend",
	.operands = "-- COMMAND...",
	.summary = "borrow a daemon's probe while a command runs",
	.details = "Waits for the board's turn, has the daemon release its probe, and runs COMMAND here\n"
		   "with CYCCNT_PROBE_SERIAL set. A cyccnt inside COMMAND uses that probe. The exit status\n"
		   "is COMMAND's.\n\n"
		   "  cyccnt lend --board motor -e new.elf -- sh -c 'make flash && cyccnt measure -e new.elf "
		   "crc32'",
	.run = run,
};
