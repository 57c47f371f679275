/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What both the station's thread and the verbs of --control do to a station. */
#include "sim/station.h"

#include <math.h>
#include <time.h>

#define SLICE_TICKS 4e6
#define TOLERATED_LAG_NS 50e6
#define JUDGED_AFTER_NS 10e6
#define LONGEST_CATCH_UP_NS 400e6
#define TOLERATED_SLIP 0.002

static double thread_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* A host that was merely busy is caught up with. A core that cannot be emulated in real time would make
 * every answer later than the one before, so its clock is set back instead. */
void sim_station_catch_up(struct sim_station *station, double target)
{
	struct sim_port *port = &station->port;
	double slice = fmin(SIM_SLICE_NS, SLICE_TICKS * 1e9 / (double)port->board->config.clock_hz);
	double began = sim_usb_now(&station->usb), judged_from = 0, worked_from = 0;

	do {
		sim_port_run(port, fmin(target, port->ns + slice));

		double now = sim_usb_now(&station->usb), lag = now - port->ns;

		if (lag < TOLERATED_LAG_NS)
			continue;
		if (worked_from == 0) {
			worked_from = thread_time();
			judged_from = port->ns;
		} else if (thread_time() - worked_from > fmax(JUDGED_AFTER_NS, port->ns - judged_from) ||
			   now - began > LONGEST_CATCH_UP_NS) {
			sim_usb_slip(&station->usb, lag);
			station->slipped += lag;
			return;
		}
	} while (port->ns < target);
}

void sim_station_hang_up(struct sim_station *station, struct sim_client *client)
{
	if (client->fd < 0)
		return;
	sim_usb_forget(&station->usb, client);
	close(client->fd);
	client->fd = -1;
	client->awaited = -1;
	client->session = 0;
}

static const struct sim_firmware *firmware_of(uint64_t probe)
{
	return probe >= SIM_STLINK ? &sim_stlink : probe == SIM_JLINK ? &sim_jlink : &sim_cmsis_dap;
}

int sim_station_plug(struct sim_station *station, bool plugged, struct cyc_error *err)
{
	unsigned index = station->port.board->config.index;

	if (plugged == station->plugged)
		return 0;
	station->plugged = plugged;
	if (plugged) {
		sim_usb_open(&station->usb, &station->port, firmware_of(station->port.board->config.probe));
		station->address = SIM_FIRST_ADDRESS + index + station->pluggings++ % 3 * SIM_ADDRESS_STRIDE;
		return sim_rig_plug(station->rig, index, station->address, &station->usb.device, err);
	}
	sim_rig_unplug(station->rig, index);
	for (size_t i = 0; i < station->client_count; i++)
		if (station->clients[i]->session)
			sim_station_hang_up(station, station->clients[i]);
	sim_usb_close(&station->usb);
	sim_port_hold_reset(&station->port, false);
	return 0;
}

char *sim_station_truth(struct sim_station *station)
{
	json_t *report = sim_truth_report(station->port.board);
	char *text = NULL;

	if (!json_object_update_new(
		    report,
		    json_pack("{ss sb sf}", "serial",
			      g_str_is_ascii(station->usb.device.serial) ? station->usb.device.serial : "?",
			      "behind", station->slipped > TOLERATED_SLIP * station->port.ns,
			      "slipped_seconds", station->slipped / 1e9)))
		text = json_dumps(report, JSON_COMPACT);
	json_decref(report);
	return text;
}
