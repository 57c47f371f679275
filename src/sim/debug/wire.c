/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/debug/port.h"

#define RESET_ONES 50U
#define JTAG_TO_SWD 0xe79eU
#define SWD_TO_JTAG 0xe73cU
#define SWD_TO_DORMANT 0xe3bcU
#define JTAG_TO_DORMANT 0x33bbbbbaU
#define TARGETSEL 0xcU

/* Clocks of a transfer, from its start bit. The target drives a bit from the edge before it. */
enum {
	PARK = 7,
	ACK = 8,
	READ_DATA = 11,
	TURNED = 12,
	WRITE_DATA = 13,
	LAST = 45
};

static bool parity(uint64_t bits)
{
	return __builtin_parityll(bits);
}

/* The selection alert, four low clocks, and the activation code of SWD. */
static bool heard_wake_up(const uint64_t *history)
{
	return history[2] >> 52 == 0x1a0 &&
	       (history[2] << 12 | history[1] >> 52) == UINT64_C(0x19bc0ea2e3ddafe9) &&
	       (history[1] << 12 | history[0] >> 52) == UINT64_C(0x86852d956209f392);
}

static void switch_protocol(struct sim_port *port)
{
	struct sim_wire *wire = &port->wire;
	uint64_t code = wire->since_reset == 16 ? wire->history[2] >> 48 : 0;
	bool has_dormant = sim_dp_version(port) >= 2;

	if (wire->state == SIM_WIRE_DORMANT) {
		if (heard_wake_up(wire->history))
			wire->state = SIM_WIRE_CONFUSED;
	} else if (wire->state == SIM_WIRE_JTAG) {
		if (code == JTAG_TO_SWD)
			wire->state = SIM_WIRE_CONFUSED;
		else if (has_dormant && wire->history[2] >> 33 == JTAG_TO_DORMANT)
			wire->state = SIM_WIRE_DORMANT;
	} else if (code == SWD_TO_DORMANT && has_dormant) {
		wire->state = SIM_WIRE_DORMANT;
	} else if (code == SWD_TO_JTAG && port->board->chip->family != SIM_RP) {
		wire->state = SIM_WIRE_JTAG;
	} else if (wire->ones >= RESET_ONES) {
		wire->state = SIM_WIRE_RESET;
		sim_dp_line_reset(port);
	}
}

static void listen(struct sim_port *port, bool level)
{
	struct sim_wire *wire = &port->wire;

	wire->history[0] = wire->history[0] >> 1 | wire->history[1] << 63;
	wire->history[1] = wire->history[1] >> 1 | wire->history[2] << 63;
	wire->history[2] = wire->history[2] >> 1 | (level ? UINT64_C(1) << 63 : 0);
	wire->ones = level ? wire->ones + 1 : 0;
	wire->since_reset = wire->ones >= RESET_ONES ? 0 : CYC_MIN(wire->since_reset + 1, 100);
	if (wire->state < SIM_WIRE_CONFUSED || wire->since_reset <= 16)
		switch_protocol(port);
}

static void answer_request(struct sim_port *port)
{
	struct sim_wire *wire = &port->wire;
	uint32_t data = 0;

	wire->request = wire->data >> 1 & 0xf;
	if (parity(wire->data & 0x3e) || (wire->data & 0xc0) != 0x80) {
		wire->state = SIM_WIRE_CONFUSED;
		return;
	}
	wire->ack = sim_dp_request(port, wire->request, &data);
	wire->data = wire->request & SIM_READ ? data | (uint64_t)parity(data) << 32 : 0;
	if (wire->ack == SIM_SILENT && wire->request != TARGETSEL)
		wire->state = SIM_WIRE_CONFUSED;
}

static void end_packet(struct sim_port *port)
{
	struct sim_wire *wire = &port->wire;

	wire->state = SIM_WIRE_IDLE;
	if (wire->request & SIM_READ || wire->ack == SIM_WAIT || wire->ack == SIM_FAULT)
		return;
	if (parity(wire->data))
		sim_dp_bad_parity(port);
	else
		sim_dp_write(port, wire->request, (uint32_t)wire->data);
}

static bool clock_packet(struct sim_port *port, bool level)
{
	struct sim_wire *wire = &port->wire;
	unsigned at = wire->position++;

	if (at <= PARK) {
		wire->data |= (uint64_t)level << at;
		if (at == PARK)
			answer_request(port);
		return true;
	}
	if (at < READ_DATA)
		return wire->ack >> (at - ACK) & 1;
	if (at >= WRITE_DATA && !(wire->request & SIM_READ))
		wire->data |= (uint64_t)level << (at - WRITE_DATA);
	if (at == LAST || (at == TURNED && (wire->ack == SIM_WAIT || wire->ack == SIM_FAULT) &&
			   !sim_dp_detects_overrun(port)))
		end_packet(port);
	return wire->request & SIM_READ && wire->ack == SIM_OK && at <= READ_DATA + 32
		       ? wire->data >> (at - READ_DATA) & 1
		       : true;
}

bool sim_wire_clock(struct sim_port *port, bool driven, bool level)
{
	struct sim_wire *wire = &port->wire;
	bool line = true;

	port->ns += port->clock_ns;
	if (wire->state != SIM_WIRE_PACKET && !sim_dp_is_alive(port))
		return driven && level;
	/* The line has a pull-up. */
	level |= !driven;
	if (wire->state == SIM_WIRE_IDLE && level) {
		wire->state = SIM_WIRE_PACKET;
		wire->position = 0;
		wire->data = 0;
	}
	if (wire->state == SIM_WIRE_PACKET)
		line = clock_packet(port, level);
	else if (wire->state == SIM_WIRE_RESET && wire->since_reset)
		wire->state = level ? SIM_WIRE_CONFUSED : SIM_WIRE_IDLE;
	if (driven)
		listen(port, level);
	else
		wire->ones = 0;
	return driven ? level : line;
}

enum sim_ack sim_wire_transfer(struct sim_port *port, unsigned request, uint32_t *data, bool data_phase)
{
	struct sim_wire *wire = &port->wire;
	enum sim_ack ack = SIM_SILENT;

	port->ns += ACK * port->clock_ns;
	if (sim_dp_is_alive(port) && wire->state == SIM_WIRE_IDLE)
		ack = sim_dp_request(port, request, data);

	bool refused = ack == SIM_WAIT || ack == SIM_FAULT;

	port->ns += ((refused && !data_phase ? TURNED : LAST) + 1 - ACK) * port->clock_ns;
	wire->ones = 0;
	wire->since_reset = 100;
	if (ack == SIM_OK && !(request & SIM_READ))
		sim_dp_write(port, request, *data);
	/* A probe that leaves out a data phase which the target expects loses step with it. */
	if (wire->state > SIM_WIRE_CONFUSED &&
	    (ack == SIM_SILENT || (refused && !data_phase && sim_dp_detects_overrun(port))))
		wire->state = SIM_WIRE_CONFUSED;
	return ack;
}
