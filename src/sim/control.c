/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a board does on a --control verb. */
#include "sim/station.h"

#include "base/units.h"

#include <stdlib.h>
#include <string.h>

struct request {
	struct sim_station *station;
	struct sim_client *client;
	struct sim_board *board;
	char *argument; /* the rest of the line */
	char *reply;    /* to be freed */
};

static char *take_word(char **line)
{
	char *word = *line, *end = word + strcspn(word, " ");

	*line = end + strspn(end, " ");
	*end = 0;
	return word;
}

static int truth(struct request *request, struct cyc_error *err)
{
	request->reply = sim_station_truth(request->station);
	return request->reply ? 0 : cyc_fail_memory(err);
}

static int unplug(struct request *request, struct cyc_error *err)
{
	return sim_station_plug(request->station, false, err);
}

static int plug(struct request *request, struct cyc_error *err)
{
	return sim_station_plug(request->station, true, err);
}

static int reset(struct request *request, struct cyc_error *err)
{
	if (!request->board->powered)
		return cyc_fail(err, CYC_INVALID, "the board has no power");
	sim_board_restart(request->board);
	return 0;
}

static int wipe(struct request *request, struct cyc_error *err)
{
	(void)err;
	sim_board_wipe(request->board, SIM_WIPE_UNITS);
	return 0;
}

static int drop_link(struct request *request, struct cyc_error *err)
{
	(void)err;
	sim_board_wipe(request->board, SIM_WIPE_ALL);
	request->board->link_drops++;
	return 0;
}

static int power(struct request *request, struct cyc_error *err)
{
	struct sim_port *port = &request->station->port;
	bool on = !strcmp(request->argument, "on");

	if (!on && strcmp(request->argument, "off") != 0)
		return cyc_fail(err, CYC_INVALID, "it takes on or off");
	for (size_t i = 0; i < CYC_COUNT(port->cores) && port->cores[i]; i++)
		sim_board_power(port->cores[i], on);
	return 0;
}

static int raise_irq(struct request *request, struct cyc_error *err)
{
	uint64_t irq;

	if (cyc_parse_integer(request->argument, 0, SIM_EXCEPTIONS - SIM_IRQ0 - 1, &irq, err))
		return err->status;
	sim_nvic_pend(request->board, SIM_IRQ0 + (unsigned)irq, request->board->cpu.now);
	return 0;
}

static int load(struct request *request, struct cyc_error *err)
{
	return sim_board_load(request->board, request->argument, err);
}

static int set(struct request *request, struct cyc_error *err)
{
	struct sim_config *config = &request->board->config;
	const char *const names[] = { "wait", "fault", "garble", "swo-loss" },
			  *name = take_word(&request->argument);
	double *shares[] = { &config->wait, &config->fault, &config->garble, &config->swo_loss };

	for (size_t i = 0; i < CYC_COUNT(names); i++)
		if (!strcmp(name, names[i]))
			return cyc_parse_percent(request->argument, shares[i], err);
	if (!strcmp(name, "max-swd"))
		return cyc_parse_frequency(request->argument, &config->max_swd_hz, err);
	return cyc_fail(
		err, CYC_INVALID,
		"it takes wait, fault, garble or swo-loss, and a percentage; or max-swd and a frequency");
}

/* The counts of the truth file, and after them its cycles. */
static uint64_t count_of(const struct sim_board *board, int index)
{
	return index == SIM_COUNTS ? sim_cpu_cycles(&board->cpu) : board->truth.counts[index];
}

static int await(struct request *request, struct cyc_error *err)
{
	const char *name = take_word(&request->argument);
	bool relative = *request->argument == '+';
	int index = SIM_COUNTS;
	uint64_t value;

	/* From the end, so that "resets" means all of them. */
	while (index >= 0 && strcmp(name, index == SIM_COUNTS ? "cycles" : sim_count_names[index]) != 0)
		index--;
	if (index < 0)
		return cyc_fail(err, CYC_INVALID,
				"'%s' is no count of the truth file, such as halts, pcsr_reads or cycles",
				name);
	if (cyc_parse_integer(request->argument + relative, 0, INT64_MAX, &value, err))
		return err->status;
	request->client->awaited = index;
	request->client->awaited_value = value + (relative ? count_of(request->board, index) : 0);
	return 0;
}

static void reply(struct sim_station *station, struct sim_client *client, int status, const char *text)
{
	struct sim_message message = { .type = SIM_CONTROL, .status = status };
	size_t left = strlen(text), size;

	do {
		size = CYC_MIN(left, SIM_CONTROL_CHUNK);
		left -= size;
		text += size;
	} while (sim_socket_send(client->fd, message, text - size, size, 0) >= 0 && left);
	sim_station_hang_up(station, client);
}

static int run_verb(struct request *request, struct cyc_error *err)
{
	static const struct {
		const char *name;
		bool takes_argument;
		int (*run)(struct request *, struct cyc_error *);
	} verbs[] = {
		{ "truth", false, truth }, { "unplug", false, unplug },  { "plug", false, plug },
		{ "reset", false, reset }, { "wipe", false, wipe },      { "drop-link", false, drop_link },
		{ "power", true, power },  { "raise", true, raise_irq }, { "load", true, load },
		{ "set", true, set },      { "wait", true, await },
	};
	const char *name = take_word(&request->argument);

	for (size_t i = 0; i < CYC_COUNT(verbs); i++) {
		if (strcmp(name, verbs[i].name) != 0)
			continue;
		if (*request->argument && !verbs[i].takes_argument)
			return cyc_fail(err, CYC_INVALID, "%s takes no argument; --board N picks a board",
					name);
		if (!verbs[i].run(request, err))
			return 0;
		cyc_error_prefix(err, "%s: ", name);
		return err->status;
	}
	return cyc_fail(err, CYC_INVALID, "unknown verb '%s'; see cyccnt-sim --help", name);
}

void sim_control_serve(struct sim_station *station, struct sim_client *client, char *line)
{
	struct request request = { station, client, station->port.board, line + strspn(line, " "), NULL };
	struct cyc_error err;

	sim_station_catch_up(station, sim_usb_now(&station->usb));
	if (run_verb(&request, &err))
		reply(station, client, err.status, err.message);
	else if (client->awaited < 0)
		reply(station, client, 0, request.reply ? request.reply : "");
	free(request.reply);
}

void sim_control_check_waits(struct sim_station *station)
{
	for (size_t i = 0; i < station->client_count; i++) {
		struct sim_client *client = station->clients[i];

		if (client->awaited >= 0 &&
		    count_of(station->port.board, client->awaited) >= client->awaited_value)
			reply(station, client, 0, "");
	}
}
