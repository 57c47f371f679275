/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `cyccnt-sim --control`: sending a verb to the simulator under which it runs. */
#include "sim/station.h"

#include <stdlib.h>
#include <string.h>

/* Appends the board's reply to text, and closes fd. */
static int converse(int fd, const char *line, GString *text, struct cyc_error *err)
{
	struct sim_message message = { .type = SIM_CONTROL };
	size_t start = text->len;
	bool answered = false;
	char chunk[SIM_CONTROL_CHUNK];

	sim_socket_send(fd, message, line, strlen(line), 0);
	for (ssize_t size; (size = sim_socket_receive(fd, &message, chunk, sizeof(chunk), 0)) >= 0;
	     answered = true)
		g_string_append_len(text, chunk, size);
	close(fd);
	if (!answered)
		return cyc_fail(err, CYC_SYSTEM, "the simulator ended before it answered");
	return message.status ? cyc_fail(err, (enum cyc_status)message.status, "%s", text->str + start) : 0;
}

int sim_control_send(const char *line, uint64_t board, FILE *out, struct cyc_error *err)
{
	const char *rig = getenv(SIM_RIG_VARIABLE);
	bool is_truth = !strcmp(line, "truth");
	unsigned first = board == SIM_UNSET ? 0 : (unsigned)board;
	int fd = rig ? sim_socket_connect(rig, first) : -1;

	if (!rig)
		return cyc_fail(err, CYC_INVALID,
				"--control works only inside the COMMAND of a running cyccnt-sim");
	if (fd < 0)
		return cyc_fail(err, CYC_INVALID, "there is no board %u", first);

	/* The simulator has a working folder of its own. */
	char *path = g_str_has_prefix(line, "load ") ? g_canonicalize_filename(line + 5, NULL) : NULL;
	char *whole = g_strconcat(path ? "load " : line, path, NULL);
	GString *text = g_string_new(NULL);
	int status = converse(fd, whole, text, err);

	for (unsigned i = 1;
	     !status && is_truth && board == SIM_UNSET && (fd = sim_socket_connect(rig, i)) >= 0; i++)
		status = converse(fd, whole, g_string_append_c(text, ','), err);
	if (!status && is_truth)
		fprintf(out, "{\"boards\":[%s]}\n", text->str);
	g_string_free(text, TRUE);
	g_free(whole);
	g_free(path);
	return status;
}
