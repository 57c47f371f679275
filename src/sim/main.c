/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/station.h"

#include "base/text.h"

#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

/* As env(1) and timeout(1) have them, so that they differ from COMMAND's own. */
enum {
	EXIT_OWN_FAILURE = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127
};

static int complain(struct cyc_error *err, int exit_status)
{
	fprintf(stderr, "cyccnt-sim: %s\n", cyc_text_clean_lines(err->message));
	return exit_status;
}

/* Signals that are meant for COMMAND, and the one that tells of its end. */
static void fill_signals(sigset_t *signals)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD };

	sigemptyset(signals);
	for (size_t i = 0; i < CYC_COUNT(numbers); i++)
		sigaddset(signals, numbers[i]);
}

/* Returns COMMAND's exit status, as a shell gives it. */
static int run_command(char **command, const sigset_t *signals, const sigset_t *original_mask)
{
	posix_spawnattr_t attributes;
	struct cyc_error err;
	sigset_t defaults;
	siginfo_t info;
	pid_t child;
	int status;

	/* A shell starts background jobs with SIGINT ignored; one that is passed on must still count. */
	sigemptyset(&defaults);
	sigaddset(&defaults, SIGINT);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	posix_spawnattr_setsigmask(&attributes, original_mask);
	posix_spawnattr_setsigdefault(&attributes, &defaults);
	status = posix_spawnp(&child, command[0], NULL, &attributes, command, environ);
	posix_spawnattr_destroy(&attributes);
	if (status) {
		cyc_error_set(&err, CYC_SYSTEM, "cannot run %s: %s", command[0], strerror(status));
		return complain(&err, status == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
	}
	while (waitpid(child, &status, WNOHANG) != child) {
		/* What the terminal sends has reached COMMAND already. */
		if (sigwaitinfo(signals, &info) > 0 && info.si_signo != SIGCHLD && info.si_code != SI_KERNEL)
			kill(child, info.si_signo);
	}
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static int write_truth(FILE *file, const struct sim_options *options, struct sim_station **stations,
		       struct cyc_error *err)
{
	fputs("{\"boards\":[", file);
	for (unsigned i = 0; i < options->board_count; i++) {
		char *text = sim_station_truth(stations[i]);

		if (!text)
			return cyc_fail_memory(err);
		fprintf(file, "%s%s", i ? "," : "", text);
		free(text);
	}
	fputs("]}\n", file);
	if (fflush(file) || ferror(file))
		return cyc_fail(err, CYC_SYSTEM, "cannot write %s: %s", options->truth, strerror(errno));
	return 0;
}

static int set_up(const struct sim_options *options, struct sim_station **stations, struct sim_rig **rig,
		  FILE **truth, struct cyc_error *err)
{
	for (unsigned i = 0; i < options->board_count; i++)
		if (sim_station_new(&stations[i], &options->boards[i], err))
			return err->status;
	if (options->truth && !(*truth = fopen(options->truth, "we")))
		return cyc_fail(err, CYC_INVALID, "cannot write %s: %s", options->truth, strerror(errno));
	if (sim_rig_new(rig, err))
		return err->status;
	for (unsigned i = 0; i < options->board_count; i++)
		if (sim_station_start(stations[i], *rig, err))
			return err->status;
	return 0;
}

static int simulate(const struct sim_options *options)
{
	struct sim_station *stations[SIM_MAX_BOARDS] = { 0 };
	struct sim_rig *rig = NULL;
	struct cyc_error err;
	sigset_t signals, original_mask;
	FILE *truth = NULL;

	fill_signals(&signals);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, &original_mask);

	int failed = set_up(options, stations, &rig, &truth, &err);
	int status = failed ? 0 : run_command(options->command, &signals, &original_mask);

	for (unsigned i = 0; i < options->board_count; i++)
		sim_station_stop(stations[i]);
	if (!failed && truth)
		failed = write_truth(truth, options, stations, &err);
	if (truth)
		fclose(truth);
	for (unsigned i = 0; i < options->board_count; i++)
		sim_station_free(stations[i]);
	sim_rig_free(rig);
	return failed ? complain(&err, EXIT_OWN_FAILURE) : status;
}

int main(int argc, char **argv)
{
	struct sim_options options = { .control_board = SIM_UNSET };
	struct cyc_error err;

	(void)argc;
	if (sim_options_parse(&options, argv, &err))
		return complain(&err, EXIT_OWN_FAILURE);
	if (options.help) {
		sim_options_help(stdout);
		return 0;
	}
	if (options.version) {
		puts("cyccnt-sim " PACKAGE_VERSION);
		return 0;
	}
	if (options.control)
		return sim_control_send(options.control, options.control_board, stdout, &err)
			       ? complain(&err, EXIT_OWN_FAILURE)
			       : 0;
	return sim_rig_preload(argv, &err) ? complain(&err, EXIT_OWN_FAILURE) : simulate(&options);
}
