/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/station.h"

#include "base/clock.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>

/* How often the core is run when nothing asks for it: often while a debugger is at work, so that the next
 * packet finds little to catch up on. */
#define BUSY_TICK_NS 500e3
#define IDLE_TICK_NS 4e6
#define BUSY_FOR_NS 50e6

static int open_device(struct sim_station *station, struct sim_client *client, uint64_t address)
{
	if (!station->plugged || address != station->address)
		return -ENODEV;
	if (station->port.board->config.access == SIM_ACCESS_DENIED)
		return -EACCES;
	client->session = ++station->sessions;
	return 0;
}

static int claim_device(struct sim_station *station, uint64_t session)
{
	for (size_t i = 0; i < station->client_count; i++)
		if (session && station->clients[i]->session == session)
			return sim_usb_claim(&station->usb, station->clients[i]);
	return -ENODEV;
}

static void serve(struct sim_station *station, struct sim_client *client, struct sim_message *message)
{
	if (message->type == SIM_OPEN || message->type == SIM_CLAIM) {
		message->status = message->type == SIM_OPEN ? open_device(station, client, message->id)
							    : claim_device(station, message->id);
		message->id = client->session;
		sim_socket_send(client->fd, *message, NULL, 0, MSG_DONTWAIT);
	} else if (message->type == SIM_CONTROL) {
		sim_control_serve(station, client, (char *)station->payload);
	} else if (message->type == SIM_SUBMIT && client->session) {
		sim_usb_submit(&station->usb, client, message, station->payload);
	} else if (message->type == SIM_DISCARD) {
		sim_usb_discard(&station->usb, client, message->id);
	} else if (message->type == SIM_RESET && client->session) {
		sim_usb_reset(&station->usb);
	} else if (message->type == SIM_RELEASE && station->usb.owner == client) {
		station->usb.owner = NULL;
	}
}

static void read_client(struct sim_station *station, struct sim_client *client)
{
	struct sim_message message;

	while (client->fd >= 0) {
		ssize_t size = sim_socket_receive(client->fd, &message, station->payload, SIM_MAX_PAYLOAD,
						  MSG_DONTWAIT);

		if (size < 0) {
			if (errno != EAGAIN)
				sim_station_hang_up(station, client);
			return;
		}
		station->payload[size] = 0;
		serve(station, client, &message);
	}
}

static void accept_client(struct sim_station *station)
{
	int fd = accept4(station->listener, NULL, NULL, SOCK_CLOEXEC);

	if (fd >= 0) {
		struct sim_client *client = station->clients[station->client_count++] =
			g_new(struct sim_client, 1);

		*client = (struct sim_client){ .fd = fd, .awaited = -1 };
	}
}

static void sweep_clients(struct sim_station *station)
{
	size_t kept = 0;

	for (size_t i = 0; i < station->client_count; i++) {
		if (station->clients[i]->fd >= 0)
			station->clients[kept++] = station->clients[i];
		else
			g_free(station->clients[i]);
	}
	station->client_count = kept;
}

/* Serves the sockets until one has spoken or the time has passed. False when told to stop. */
static bool listen_for(struct sim_station *station, double ns)
{
	struct pollfd fds[SIM_MAX_CLIENTS + 2];
	struct timespec timeout = { .tv_nsec = (long)fmax(ns, 0) };

	sweep_clients(station);

	size_t count = station->client_count;

	for (size_t i = 0; i < count; i++)
		fds[i] = (struct pollfd){ station->clients[i]->fd, POLLIN, 0 };
	fds[count] = (struct pollfd){ station->listener, count < SIM_MAX_CLIENTS ? POLLIN : 0, 0 };
	fds[count + 1] = (struct pollfd){ station->stopper, POLLIN, 0 };
	if (ppoll(fds, count + 2, &timeout, NULL) <= 0)
		return true;
	/* Oldest first, so that a program which closes the probe and claims it again finds it free. */
	for (size_t i = 0; i < count; i++)
		if (fds[i].revents)
			read_client(station, station->clients[i]);
	if (fds[count].revents & POLLIN)
		accept_client(station);
	return !fds[count + 1].revents;
}

/* The probe deals with a packet as soon as it is known, at the virtual time of its arrival, which may lie
 * ahead of the host's clock. Only its answer waits. Returns how long there is nothing to do. */
static double work(struct sim_station *station)
{
	struct sim_usb *usb = &station->usb;
	double now = sim_usb_now(usb),
	       tick = now - station->last_packet < BUSY_FOR_NS || station->port.swo.active ? BUSY_TICK_NS
											   : IDLE_TICK_NS;

	sim_usb_deliver(usb);
	if (isfinite(sim_usb_next_arrival(usb))) {
		sim_station_catch_up(station, sim_usb_next_arrival(usb));
		sim_usb_process(usb);
		station->last_packet = station->port.ns;
	} else if (now >= station->port.ns + tick) {
		sim_station_catch_up(station, now);
	}
	sim_control_check_waits(station);

	double next = fmin(sim_usb_deliver(usb), station->port.ns + tick);

	return isfinite(sim_usb_next_arrival(usb)) ? 0 : fmin(next - sim_usb_now(usb), IDLE_TICK_NS);
}

static void *run(void *context)
{
	struct sim_station *station = context;

	/* The default slack of 50 us would be nearly half a USB round trip. */
	prctl(PR_SET_TIMERSLACK, 1);
	while (listen_for(station, work(station)))
		continue;
	sim_station_catch_up(station, sim_usb_now(&station->usb));
	return NULL;
}

int sim_station_new(struct sim_station **result, const struct sim_config *config, struct cyc_error *err)
{
	struct sim_station *station = *result = calloc(1, sizeof(*station));

	if (!station)
		return cyc_fail_memory(err);
	station->listener = station->stopper = -1;
	return sim_port_open(&station->port, config, err);
}

int sim_station_start(struct sim_station *station, struct sim_rig *rig, struct cyc_error *err)
{
	struct sockaddr_un address;

	station->rig = rig;
	station->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	station->stopper = eventfd(0, EFD_CLOEXEC);
	if (station->listener < 0 || station->stopper < 0 ||
	    sim_socket_address(&address, sim_rig_folder(rig), station->port.board->config.index) ||
	    bind(station->listener, (struct sockaddr *)&address, sizeof(address)) ||
	    listen(station->listener, SIM_MAX_CLIENTS))
		return cyc_fail(err, CYC_SYSTEM, "cannot make a socket in %s: %s; set TMPDIR to a short path",
				sim_rig_folder(rig), strerror(errno));
	if (sim_station_plug(station, true, err))
		return err->status;
	/* The firmware is through its start-up before anyone can look. */
	sim_port_run(&station->port,
		     fmin(SIM_SLICE_NS * 10, 1e15 / (double)station->port.board->config.clock_hz));
	station->usb.epoch = cyc_clock_now() - (uint64_t)station->port.ns;
	station->started = !pthread_create(&station->thread, NULL, run, station);
	return station->started ? 0 : cyc_fail(err, CYC_SYSTEM, "cannot start a thread");
}

void sim_station_stop(struct sim_station *station)
{
	if (!station || !station->started)
		return;
	eventfd_write(station->stopper, 1);
	pthread_join(station->thread, NULL);
	station->started = false;
}

void sim_station_free(struct sim_station *station)
{
	if (!station)
		return;
	sim_station_stop(station);
	for (size_t i = 0; i < station->client_count; i++)
		sim_station_hang_up(station, station->clients[i]);
	sweep_clients(station);
	sim_usb_close(&station->usb);
	sim_port_close(&station->port);
	if (station->listener >= 0)
		close(station->listener);
	if (station->stopper >= 0)
		close(station->stopper);
	free(station);
}
