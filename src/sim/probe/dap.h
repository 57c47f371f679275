/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_PROBE_DAP_H
#define CYC_SIM_PROBE_DAP_H

#include "base/bytes.h"
#include "sim/probe/usb.h"

#define SIM_DAP_MAX_PACKET 4096U
#define SIM_DAP_TIMESTAMP_HZ 1000000U

/* A CMSIS-DAP probe that behaves as Arm's reference firmware does: it hides posted reads, retries WAIT, and
 * makes one extra AP read in a match read. A request that is cut short, or whose answer would not fit a
 * packet, is answered FF. An answer that fills its last USB packet is not followed by an empty one. Answers
 * that a killed program did not read stay queued. */
struct sim_dap {
	struct sim_usb *usb;
	bool connected, data_phase;
	bool line; /* SWDIO after the latest clock */
	uint8_t idle_cycles, swo_transport, swo_mode;
	uint16_t wait_retries, match_retries;
	uint32_t match_mask;
	double last_swo; /* when the third endpoint last sent */

	uint8_t request[2 * SIM_DAP_MAX_PACKET], response[SIM_DAP_MAX_PACKET + 8];
	size_t request_size, request_at, response_size;
	bool oversized; /* the request was cut short, or the response does not fit */
};

/* The next bytes of the request, or of the response, as a little-endian number. */
static inline uint32_t sim_dap_take(struct sim_dap *dap, unsigned size)
{
	uint32_t value = 0;

	if (dap->request_at + size > dap->request_size) {
		dap->oversized = true;
		return 0;
	}
	for (unsigned i = 0; i < size; i++)
		value |= (uint32_t)dap->request[dap->request_at++] << 8 * i;
	return value;
}

static inline void sim_dap_give(struct sim_dap *dap, uint32_t value, unsigned size)
{
	if (dap->response_size + size > dap->usb->port->board->config.packet_size) {
		dap->oversized = true;
		return;
	}
	cyc_put_le32(dap->response + dap->response_size, value);
	dap->response_size += size;
}

/* dap_transfer.c */
void sim_dap_transfer(struct sim_dap *dap);
void sim_dap_transfer_block(struct sim_dap *dap);

#endif
