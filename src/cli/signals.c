/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/cli.h"

#include <signal.h>

static volatile sig_atomic_t caught;

static void note_signal(int number)
{
	caught = number;
}

void cyc_signals_catch(void)
{
	/* SA_RESTART spares writes to a pipe; sleeps and polls end early all the same. */
	const struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESTART };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGHUP, &action, NULL);
	sigaction(SIGQUIT, &action, NULL);
	sigaction(SIGALRM, &action, NULL);
	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGUSR2, &action, NULL);
}

void cyc_signals_allow_suspend(bool allowed)
{
	signal(SIGTSTP, allowed ? SIG_DFL : SIG_IGN);
	signal(SIGTTOU, allowed ? SIG_DFL : SIG_IGN);
}

bool cyc_signal_caught(void)
{
	return caught != 0;
}
