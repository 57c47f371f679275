/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_PROBE_USB_H
#define CYC_SIM_PROBE_USB_H

#include "sim/debug/port.h"
#include "sim/probe/device.h"
#include "sim/probe/protocol.h"

#include <glib.h>

/* A connection to a board's socket. */
struct sim_client {
	int fd;
	uint64_t session;     /* not 0 once it has opened the device */
	uint64_t completions; /* sent so far */
	uint64_t last_answer; /* the number of the completion that carried the latest answer */
	int awaited;          /* the count that a `wait` verb waits for, or -1 */
	uint64_t awaited_value;
};

struct sim_usb;

/* A probe's firmware. Its state is `size` zeroed bytes at usb->probe, lost when it is unplugged. */
struct sim_firmware {
	size_t size;
	/* One USB packet from the host, at the port's present time. */
	void (*receive)(struct sim_usb *usb, const uint8_t *bytes, size_t size);
	/* The SWO bytes that go to the third endpoint now. NULL if there is no such endpoint. */
	size_t (*take_trace)(struct sim_usb *usb, uint8_t *bytes, size_t max);
	/* After a USB reset. May be NULL. */
	void (*reset)(struct sim_usb *usb);
};

extern const struct sim_firmware sim_cmsis_dap, sim_jlink, sim_stlink;

/* The host controller and the cable: it queues transfers, and delays them as USB would.
 * Times are virtual nanoseconds. */
struct sim_usb {
	struct sim_device device;
	const struct sim_firmware *firmware; /* NULL while it is unplugged */
	void *probe;
	struct sim_port *port;
	uint64_t epoch; /* the host's clock at virtual time 0 */
	struct sim_client *owner;
	GQueue out, in, swo; /* transfers that wait for the probe */
	GQueue answers;      /* that wait for a transfer */
	GQueue done;         /* transfers on their way back, the earliest first */
	double next_out, next_in;
	double out_resumed; /* when the probe last got a free buffer after having none */
};

void sim_usb_open(struct sim_usb *usb, struct sim_port *port, const struct sim_firmware *firmware);

/* Unplugs it: every transfer and answer is lost. */
void sim_usb_close(struct sim_usb *usb);
double sim_usb_now(const struct sim_usb *usb);

/* A USB reset: the answers that wait in the probe are lost. */
void sim_usb_reset(struct sim_usb *usb);

/* Sets virtual time back against the host's clock. */
void sim_usb_slip(struct sim_usb *usb, double ns);

/* Returns 0 or a negative errno. */
int sim_usb_claim(struct sim_usb *usb, struct sim_client *client);
void sim_usb_submit(struct sim_usb *usb, struct sim_client *client, const struct sim_message *message,
		    const uint8_t *payload);
void sim_usb_discard(struct sim_usb *usb, struct sim_client *client, uint64_t id);

/* Its transfers are dropped; answers stay in the probe. */
void sim_usb_forget(struct sim_usb *usb, struct sim_client *client);

/* When the probe gets its next transfer, or INFINITY; and the probe dealing with it. */
double sim_usb_next_arrival(const struct sim_usb *usb);
void sim_usb_process(struct sim_usb *usb);

/* Sends the completions that are due. Returns when the next is, or INFINITY. */
double sim_usb_deliver(struct sim_usb *usb);

/* For the firmware. Without `ends`, an answer that fills its last packet leaves the transfer open. */
void sim_usb_answer(struct sim_usb *usb, const uint8_t *bytes, size_t size, bool ends);
bool sim_usb_garbles(struct sim_usb *usb);
bool sim_usb_has_unread_answer(const struct sim_usb *usb);

#endif
