/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starts and stops a private OpenOCD. */
#include "probe/openocd/link.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define STOP_NS (2 * CYC_NS_PER_S)
#define CANNOT_RUN "cyccnt cannot run openocd\n"
#define SHOWN_LINES 5
/* Standard input, output and error. */
#define STREAMS 3

/* A port would run any command for any user of the host, so the Tcl server gets standard input and output,
 * and what the files print goes to the log. A file may set ports of its own, and may call init, after which
 * they cannot be changed. */
static const char prologue[] = "rename stdout _cyccnt_stdout; alias stdout stderr\n"
			       "proc _cyccnt_ports {} {\n"
			       "  if {[command mode] ne {config}} return\n"
			       "  bindto 127.0.0.1; tcl_port pipe; gdb_port disabled; telnet_port disabled\n"
			       "  foreach name [target names] {catch {$name configure -gdb-port disabled}}\n"
			       "}\n"
			       "rename init _cyccnt_init; proc init {} {_cyccnt_ports; _cyccnt_init}";

/* OpenOCD pastes the argument of its own -f into Tcl, so the names go through the environment. Its log
 * explains failures, and a file may have sent it elsewhere. */
#define CONFIG_VARIABLE "CYCCNT_OPENOCD_CONFIG_"
static const char epilogue[] =
	"for {set _cyccnt_i 0} {[info exists env(" CONFIG_VARIABLE "$_cyccnt_i)]} {incr _cyccnt_i} {\n"
	"  script $env(" CONFIG_VARIABLE "$_cyccnt_i)\n"
	"}\n"
	"_cyccnt_ports; log_output default; debug_level 2; format {}";

static void free_environment(char **environment, size_t owned)
{
	for (size_t i = 0; environment && i < owned; i++)
		free(environment[i]);
	free(environment);
}

/* The first options->openocd_config_count strings are its own. */
static char **make_environment(const struct cyc_probe_options *options)
{
	size_t count = 0;

	while (environ[count])
		count++;

	char **environment = calloc(options->openocd_config_count + count + 1, sizeof(*environment));
	size_t used = 0;

	for (; environment && used < options->openocd_config_count; used++) {
		if (asprintf(&environment[used], CONFIG_VARIABLE "%zu=%s", used,
			     options->openocd_configs[used]) < 0) {
			free_environment(environment, used);
			return NULL;
		}
	}
	for (size_t i = 0; environment && i < count; i++) {
		if (strncmp(environ[i], CONFIG_VARIABLE, strlen(CONFIG_VARIABLE)) != 0)
			environment[used++] = environ[i];
	}
	return environment;
}

/* Other threads may hold locks, so only system calls are made here. */
static _Noreturn void become_openocd(char *const *arguments, char *const *environment, const int *streams,
				     pid_t parent)
{
	sigset_t none;

	/* Out of reach of the terminal's Ctrl-C: the target is restored through it afterwards. */
	setsid();
	if (prctl(PR_SET_PDEATHSIG, (unsigned long)SIGKILL) || getppid() != parent)
		_exit(EXIT_FAILURE);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	for (int stream = 0; stream < STREAMS; stream++)
		dup2(streams[stream], stream);
	execvpe(arguments[0], arguments, environment);
	_exit(write(STDERR_FILENO, CANNOT_RUN, strlen(CANNOT_RUN)) < 0 ? EXIT_FAILURE : 127);
}

static void close_streams(const int *streams, size_t count)
{
	for (size_t i = 0; i < count; i++)
		close(streams[i]);
}

/* OpenOCD makes its input non-blocking and cannot take a short write, so each direction has its own socket.
 */
static int open_streams(int *ours, int *its, struct cyc_error *err)
{
	for (size_t i = 0; i < STREAMS; i++) {
		int ends[2];

		if (i == STDERR_FILENO ? pipe2(ends, O_CLOEXEC)
				       : socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
			cyc_error_set(err, CYC_SYSTEM, "cannot start OpenOCD: %s", strerror(errno));
			close_streams(ours, i);
			close_streams(its, i);
			return CYC_SYSTEM;
		}
		ours[i] = ends[0];
		its[i] = ends[1];
		fcntl(ours[i], F_SETFL, O_NONBLOCK);
	}
	return 0;
}

static int spawn(struct cyc_openocd_child *child, char *script, char *const *environment, int *answers,
		 struct cyc_error *err)
{
	char program[] = "openocd";
	char option[] = "-c";
	char *const arguments[] = { program, option, script, NULL };
	const pid_t parent = getpid();
	int ours[STREAMS];
	int its[STREAMS];

	if (open_streams(ours, its, err))
		return CYC_SYSTEM;

	const pid_t pid = fork();
	const int error = errno;

	if (!pid)
		become_openocd(arguments, environment, its, parent);
	close_streams(its, STREAMS);
	if (pid < 0) {
		close_streams(ours, STREAMS);
		return cyc_fail(err, CYC_SYSTEM, "cannot start OpenOCD: %s", strerror(error));
	}
	*child = (struct cyc_openocd_child){ .pid = pid,
					     .input = ours[STDIN_FILENO],
					     .output = ours[STDERR_FILENO] };
	*answers = ours[STDOUT_FILENO];
	return 0;
}

/* True if it took any bytes. */
static bool read_output(struct cyc_openocd_child *child)
{
	const size_t half = sizeof(child->log) / 2;

	if (!child->pid || child->output < 0)
		return false;
	if (child->log_size >= half) {
		memmove(child->log, child->log + child->log_size - (half - 1), half);
		child->log_size = half - 1;
	}

	const ssize_t count = read(child->output, child->log + child->log_size, half);

	if (!count) {
		close(child->output);
		child->output = -1;
	}
	child->log_size += (size_t)CYC_MAX(count, 0);
	child->log[child->log_size] = '\0';
	return count > 0;
}

void cyc_openocd_child_listen(struct cyc_openocd_child *child)
{
	/* What a pipe holds; one that never stops printing must not keep us here. */
	for (size_t i = 0; i < 32 && read_output(child); i++)
		continue;
}

/* False once its output has closed, or at the deadline. */
static bool await_output(struct cyc_openocd_child *child, uint64_t deadline_ns)
{
	const uint64_t now = cyc_clock_now();
	struct pollfd fd = { .fd = child->output, .events = POLLIN };

	if (child->output < 0 || now >= deadline_ns)
		return false;
	poll(&fd, 1, (int)((deadline_ns - now) / CYC_NS_PER_MS) + 1);
	read_output(child);
	return true;
}

int cyc_openocd_child_fail_start(struct cyc_openocd_child *child, struct cyc_error *err)
{
	for (const uint64_t deadline_ns = cyc_clock_now() + STOP_NS; await_output(child, deadline_ns);)
		continue;
	if (strcmp(child->log, CANNOT_RUN) != 0)
		return cyc_fail(err, CYC_NO_PROBE, "OpenOCD %s",
				child->output < 0 ? "did not start" : "hangs at its start");
	child->log[child->log_size = 0] = '\0';
	return cyc_fail(err, CYC_NO_PROBE,
			"this probe is reached through OpenOCD, and there is no openocd on the PATH; install "
			"version 0.12 or later");
}

int cyc_openocd_child_start(struct cyc_openocd_child *child, const char *setup,
			    const struct cyc_probe_options *options, int *answers, struct cyc_error *err)
{
	char **environment = make_environment(options);
	char script[sizeof(prologue) + sizeof(epilogue) + 1024];

	if (!environment)
		return cyc_fail_memory(err);
	snprintf(script, sizeof(script), "%s\n%s\n%s", prologue, setup ? setup : "", epilogue);

	const int status = spawn(child, script, environment, answers, err);

	free_environment(environment, options->openocd_config_count);
	return status;
}

/* Its banner and its progress say nothing about a failure, and the rest of a Tcl trace is about our script.
 */
static bool is_complaint(const char *line)
{
	static const char *const chatter[] = {
		"Info :",     "Open On-Chip", "Licensed ",          "For bug reports", "\thttp",
		"DEPRECATED", "in procedure", "at file \"embedded", "shutdown"
	};

	for (size_t i = 0; i < CYC_COUNT(chatter); i++) {
		if (strncmp(line, chatter[i], strlen(chatter[i])) == 0)
			return false;
	}
	return line[strspn(line, " \t\r")] != '\0';
}

void cyc_openocd_child_explain(struct cyc_openocd_child *child, struct cyc_error *err)
{
	char log[sizeof(child->log)];
	char *lines[SHOWN_LINES];
	char *rest = NULL;
	size_t count = 0;

	cyc_openocd_child_listen(child);
	memcpy(log, child->log, sizeof(log));
	for (char *line = strtok_r(log, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		if (is_complaint(line) && (!count || strcmp(line, lines[(count - 1) % SHOWN_LINES]) != 0))
			lines[count++ % SHOWN_LINES] = line;
	}
	for (size_t i = count - CYC_MIN(count, SHOWN_LINES); i < count; i++)
		cyc_error_append(err, "\n  openocd: %.200s", cyc_text_clean(lines[i % SHOWN_LINES]));
}

void cyc_openocd_child_stop(struct cyc_openocd_child *child, bool hung)
{
	if (!child->pid)
		return;
	/* Asked first, so that it lets go of the probe in good order. Its output closes when it has ended. */
	kill(child->pid, SIGTERM);
	for (const uint64_t deadline_ns = cyc_clock_now() + STOP_NS;
	     !hung && await_output(child, deadline_ns);)
		continue;
	kill(child->pid, SIGKILL);
	while (waitpid(child->pid, NULL, 0) < 0 && errno == EINTR)
		continue;
	if (child->output >= 0)
		close(child->output);
	close(child->input);
	child->pid = 0;
}
