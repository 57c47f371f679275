/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/probe/dap.h"

#include "base/bytes.h"

enum {
	MATCH_VALUE = 0x10,
	MATCH_MASK = 0x20,
	TIMESTAMP = 0x80
};

#define MISMATCH 0x10U
#define ORBTRACE_MISMATCH 0x20U
#define ABORT 0U

/* What a DAP_Transfer carries from one request to the next. */
struct run {
	struct sim_dap *dap;
	bool posted;    /* an AP read's data has yet to be collected */
	bool unchecked; /* the last request was a write, whose error would show only on the next */
};

static unsigned exchange(struct sim_dap *dap, unsigned request, uint32_t *data)
{
	struct sim_port *port = dap->usb->port;
	unsigned ack, retries = dap->wait_retries;

	do
		ack = sim_wire_transfer(port, request & 0xf, data, dap->data_phase);
	while (ack == SIM_WAIT && retries--);
	if (ack == SIM_OK)
		port->ns += dap->idle_cycles * port->clock_ns;
	return ack;
}

static void stamp(struct sim_dap *dap, unsigned request)
{
	if (request & TIMESTAMP)
		sim_dap_give(dap, (uint32_t)(uint64_t)(dap->usb->port->ns * (SIM_DAP_TIMESTAMP_HZ / 1e9)), 4);
}

static unsigned read_into_response(struct sim_dap *dap, unsigned request)
{
	uint32_t data = 0;
	unsigned ack = exchange(dap, request, &data);

	if (ack == SIM_OK)
		sim_dap_give(dap, data, 4);
	return ack;
}

static bool is_model(const struct sim_dap *dap, enum sim_dap_model model)
{
	return dap->usb->port->board->config.dap_model == model;
}

/* Every AP read starts another, so the last one started here is never looked at. */
static unsigned read_until_match(struct sim_dap *dap, unsigned request, uint32_t wanted)
{
	uint32_t data = 0;
	unsigned retries = dap->match_retries,
		 ack = request & SIM_AP ? exchange(dap, request, &data) : SIM_OK;

	while (ack == SIM_OK) {
		ack = exchange(dap, request, &data);
		if ((data & dap->match_mask) == wanted && !is_model(dap, SIM_DAP_ORBTRACE))
			break;
		if (ack != SIM_OK || !retries--)
			return ack | (is_model(dap, SIM_DAP_ORBTRACE) ? ORBTRACE_MISMATCH : MISMATCH);
		/* This can take long, and earlier answers must not wait for it. */
		if (retries % 16 == 0)
			sim_usb_deliver(dap->usb);
	}
	return ack;
}

static unsigned run_request(struct run *run, unsigned request, uint32_t data)
{
	struct sim_dap *dap = run->dap;
	bool posts = (request & (SIM_AP | SIM_READ | MATCH_VALUE)) == (SIM_AP | SIM_READ);
	unsigned ack = SIM_OK;

	if (run->posted && (ack = read_into_response(dap, posts ? request : SIM_RDBUFF)) != SIM_OK)
		return ack;
	if (request & SIM_READ && request & MATCH_VALUE) {
		ack = read_until_match(dap, request, data);
	} else if (!(request & SIM_READ) && request & MATCH_MASK) {
		dap->match_mask = data;
		run->posted = false;
		return is_model(dap, SIM_DAP_ORBTRACE) ? exchange(dap, ABORT, &data) : SIM_OK;
	} else {
		if (!(posts && run->posted) && (ack = exchange(dap, request, &data)) != SIM_OK)
			return ack;
		stamp(dap, request);
		if (request & SIM_READ && !posts)
			sim_dap_give(dap, data, 4);
	}
	run->posted = posts;
	run->unchecked = !(request & SIM_READ);
	return ack;
}

void sim_dap_transfer(struct sim_dap *dap)
{
	struct run run = { .dap = dap };
	size_t head = dap->response_size;
	unsigned count = sim_dap_take(dap, 2) >> 8, done = 0, ack = 0;
	uint32_t data;

	sim_dap_give(dap, 0, 2);
	for (unsigned i = 0; i < count; i++) {
		unsigned request = sim_dap_take(dap, 1);

		data = !(request & SIM_READ) || request & MATCH_VALUE ? sim_dap_take(dap, 4) : 0;
		if (done == i && dap->connected && !dap->oversized &&
		    (ack = run_request(&run, request, data)) == SIM_OK)
			done++;
	}
	if (ack && ack != SIM_OK && is_model(dap, SIM_DAP_RS))
		done++;
	if (ack == SIM_OK && run.posted)
		ack = read_into_response(dap, SIM_RDBUFF);
	else if (ack == SIM_OK && run.unchecked)
		ack = exchange(dap, SIM_RDBUFF, &data);
	dap->response[head] = (uint8_t)done;
	dap->response[head + 1] = (uint8_t)ack;
}

void sim_dap_transfer_block(struct sim_dap *dap)
{
	size_t head = dap->response_size;
	unsigned count = sim_dap_take(dap, 3) >> 8, request = sim_dap_take(dap, 1), done = 0;
	unsigned ack = count && dap->connected ? SIM_OK : 0;
	bool posts = request & SIM_READ && request & SIM_AP;
	uint32_t data = 0;

	sim_dap_give(dap, 0, 3);
	if (ack && posts)
		ack = exchange(dap, request, &data);
	for (unsigned i = 0; i < count && !dap->oversized; i++) {
		data = request & SIM_READ ? 0 : sim_dap_take(dap, 4);
		if (ack != SIM_OK || dap->oversized)
			continue;
		ack = request & SIM_READ
			      ? read_into_response(dap, posts && i + 1 == count ? SIM_RDBUFF : request)
			      : exchange(dap, request, &data);
		done += ack == SIM_OK;
	}
	if (ack == SIM_OK && !(request & SIM_READ))
		ack = exchange(dap, SIM_RDBUFF, &data);
	cyc_put_le16(dap->response + head, (uint16_t)done);
	dap->response[head + 2] = (uint8_t)ack;
}
