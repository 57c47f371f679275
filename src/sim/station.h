/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_STATION_H
#define CYC_SIM_STATION_H

#include "sim/probe/usb.h"
#include "sim/rig.h"

#include <pthread.h>

/* The most bytes of a reply to a verb in one message. */
#define SIM_CONTROL_CHUNK 32768U

#define SIM_MAX_CLIENTS 64U

/* The longest that the core runs at a stretch. */
#define SIM_SLICE_NS 1e6

/* A board, its probe and its socket, and the thread that keeps them in step with the host's clock. */
struct sim_station {
	struct sim_rig *rig;
	struct sim_port port;
	struct sim_usb usb;
	bool plugged;
	unsigned address, pluggings;
	double slipped;     /* nanoseconds by which virtual time has given up following the host's */
	double last_packet; /* in virtual time */

	int listener, stopper;
	struct sim_client *clients[SIM_MAX_CLIENTS];
	size_t client_count;
	uint64_t sessions;
	pthread_t thread;
	bool started;
	uint8_t payload[SIM_MAX_PAYLOAD + 1];
};

/* station.c. Free the station after a failure too. */
int sim_station_new(struct sim_station **result, const struct sim_config *config, struct cyc_error *err);
int sim_station_start(struct sim_station *station, struct sim_rig *rig, struct cyc_error *err);
void sim_station_stop(struct sim_station *station);
void sim_station_free(struct sim_station *station);

/* station_state.c. For the station's own thread, or once it has stopped. */
void sim_station_catch_up(struct sim_station *station, double target);
int sim_station_plug(struct sim_station *station, bool plugged, struct cyc_error *err);
void sim_station_hang_up(struct sim_station *station, struct sim_client *client);

/* The board's entry in the truth file, to be freed; NULL when memory runs out. */
char *sim_station_truth(struct sim_station *station);

/* control.c: the verbs of --control. */
void sim_control_serve(struct sim_station *station, struct sim_client *client, char *line);
void sim_control_check_waits(struct sim_station *station);

/* The other end, inside COMMAND. With board SIM_UNSET, `truth` covers all boards and the rest board 0. */
int sim_control_send(const char *line, uint64_t board, FILE *out, struct cyc_error *err);

#endif
