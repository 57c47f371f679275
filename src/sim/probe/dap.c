/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/probe/dap.h"

#include "base/bytes.h"

#include <string.h>

enum {
	DAP_OK = 0,
	DAP_ERROR = 0xff
};
enum {
	TRANSFER = 5,
	TRANSFER_BLOCK = 6,
	TRANSFER_ABORT = 7,
	EXECUTE_COMMANDS = 0x7f,
	INVALID = 0xff
};
enum {
	SWO_POLLED = 1,
	SWO_ENDPOINT = 2,
	SWO_MANCHESTER = 2
};

#define PIN_RESET 0x80U
#define MAX_SWD_HZ 100000000U
#define EDBG_DEFAULT_HZ 20000U
#define UART_HZ 96000000U
#define MIN_UART_DIVIDER 4U
#define SWO_FLUSH_NS 1e6

static const struct sim_config *config_of(const struct sim_dap *dap)
{
	return &dap->usb->port->board->config;
}

static void give_status(struct sim_dap *dap, bool ok)
{
	sim_dap_give(dap, ok ? DAP_OK : DAP_ERROR, 1);
}

static void give_number(struct sim_dap *dap, uint64_t value, unsigned size)
{
	sim_dap_give(dap, size, 1);
	sim_dap_give(dap, (uint32_t)value, size);
}

static void give_text(struct sim_dap *dap, const char *text)
{
	size_t length = CYC_MIN(strlen(text), 60);

	sim_dap_give(dap, length ? (uint32_t)length + 1 : 0, 1);
	for (size_t i = 0; length && i <= length; i++)
		sim_dap_give(dap, i < length ? (uint8_t)text[i] : 0, 1);
}

static bool has_swo(const struct sim_dap *dap)
{
	return config_of(dap)->swo != SIM_SWO_NONE;
}

static void info(struct sim_dap *dap)
{
	const struct sim_device *device = &dap->usb->device;
	const char *texts[] = { "", device->maker, device->product, device->serial,
				device->is_hid ? "1.3.0" : "2.1.1" };
	uint32_t id = sim_dap_take(dap, 1);

	if (id == 0xf0) /* SWD, atomic commands and timestamps; SWO in both encodings; its endpoint */
		give_number(dap, 0x31U | (has_swo(dap) ? 0xc : 0) | (device->swo_endpoint ? 0x40 : 0), 1);
	else if (id == 0xf1)
		give_number(dap, SIM_DAP_TIMESTAMP_HZ, 4);
	else if (id == 0xfd && has_swo(dap))
		give_number(dap, SIM_SWO_BYTES, 4);
	else if (id == 0xfe)
		give_number(dap, config_of(dap)->packet_count, 1);
	else if (id == 0xff)
		give_number(dap, config_of(dap)->packet_size, 2);
	else
		give_text(dap, id < CYC_COUNT(texts) ? texts[id] : "");
}

static void host_status(struct sim_dap *dap)
{
	give_status(dap, (sim_dap_take(dap, 2) & 0xff) <= 1);
}

static void connect_port(struct sim_dap *dap)
{
	bool wants_swd = sim_dap_take(dap, 1) <= 1;

	dap->connected |= wants_swd;
	sim_dap_give(dap, wants_swd, 1);
}

static void disconnect_port(struct sim_dap *dap)
{
	dap->connected = false;
	sim_port_hold_reset(dap->usb->port, false);
	give_status(dap, true);
}

static void configure_transfers(struct sim_dap *dap)
{
	dap->idle_cycles = (uint8_t)sim_dap_take(dap, 1);
	dap->wait_retries = (uint16_t)sim_dap_take(dap, 2);
	dap->match_retries = (uint16_t)sim_dap_take(dap, 2);
	give_status(dap, true);
}

static void write_abort(struct sim_dap *dap)
{
	sim_dap_take(dap, 1);

	uint32_t value = sim_dap_take(dap, 4);

	if (dap->connected)
		sim_wire_transfer(dap->usb->port, 0, &value, dap->data_phase);
	give_status(dap, dap->connected);
}

static void delay(struct sim_dap *dap)
{
	dap->usb->port->ns += 1000.0 * sim_dap_take(dap, 2);
	give_status(dap, true);
}

static void reset_target(struct sim_dap *dap)
{
	/* It knows no sequence for this target. */
	sim_dap_give(dap, DAP_OK, 2);
}

static void set_pins(struct sim_dap *dap)
{
	struct sim_port *port = dap->usb->port;
	uint32_t levels = sim_dap_take(dap, 1), selected = sim_dap_take(dap, 1);

	sim_dap_take(dap, 4);
	if (selected & PIN_RESET)
		sim_port_hold_reset(port, !(levels & PIN_RESET));
	sim_dap_give(dap, !port->board->powered ? 0 : port->board->in_reset ? 3 : PIN_RESET | 3, 1);
}

static void set_clock(struct sim_dap *dap)
{
	uint32_t hz = sim_dap_take(dap, 4);

	if (hz)
		dap->usb->port->clock_ns = 1e9 / CYC_MIN(CYC_MAX(hz, 1000), MAX_SWD_HZ);
	give_status(dap, hz);
}

/* The pins float until the probe has been told to connect. */
static void shift_out(struct sim_dap *dap, unsigned bits)
{
	uint32_t byte = 0;

	for (unsigned i = 0; i < bits; i++, byte >>= 1) {
		if (i % 8 == 0)
			byte = sim_dap_take(dap, 1);
		if (dap->connected)
			dap->line = sim_wire_clock(dap->usb->port, true, byte & 1);
	}
}

static void shift_in(struct sim_dap *dap, unsigned bits)
{
	uint32_t byte = 0;

	for (unsigned i = 0; i < bits; i++) {
		byte |= (uint32_t)dap->line << i % 8;
		if (dap->connected)
			dap->line = sim_wire_clock(dap->usb->port, false, true);
		if (i % 8 == 7 || i + 1 == bits) {
			sim_dap_give(dap, byte, 1);
			byte = 0;
		}
	}
}

static void swj_sequence(struct sim_dap *dap)
{
	uint32_t bits = sim_dap_take(dap, 1);

	shift_out(dap, bits ? bits : 256);
	if (config_of(dap)->dap_model == SIM_DAP_EDBG)
		dap->usb->port->clock_ns = 1e9 / EDBG_DEFAULT_HZ;
	give_status(dap, true);
}

static void swd_sequence(struct sim_dap *dap)
{
	give_status(dap, true);
	for (uint32_t count = sim_dap_take(dap, 1); count; count--) {
		uint32_t head = sim_dap_take(dap, 1), bits = head & 0x3f ? head & 0x3f : 64;

		if (head & 0x80)
			shift_in(dap, bits);
		else
			shift_out(dap, bits);
	}
}

static void configure_swd(struct sim_dap *dap)
{
	dap->data_phase = sim_dap_take(dap, 1) & 4;
	give_status(dap, true);
}

static void swo_transport(struct sim_dap *dap)
{
	uint32_t transport = sim_dap_take(dap, 1);
	bool ok = !dap->usb->port->swo.active &&
		  transport <= (dap->usb->device.swo_endpoint ? SWO_ENDPOINT : SWO_POLLED);

	if (ok)
		dap->swo_transport = (uint8_t)transport;
	give_status(dap, ok);
}

static void swo_mode(struct sim_dap *dap)
{
	struct sim_swo *swo = &dap->usb->port->swo;
	uint32_t mode = sim_dap_take(dap, 1);

	dap->swo_mode = mode <= SWO_MANCHESTER ? (uint8_t)mode : 0;
	swo->manchester = mode == SWO_MANCHESTER;
	swo->active = false;
	give_status(dap, mode <= SWO_MANCHESTER);
}

static void swo_baudrate(struct sim_dap *dap)
{
	uint32_t wanted = sim_dap_take(dap, 4);
	uint32_t baud = wanted && dap->swo_mode
				? UART_HZ / CYC_MAX((UART_HZ + wanted / 2) / wanted, MIN_UART_DIVIDER)
				: 0;

	dap->usb->port->swo.baud = baud;
	sim_dap_give(dap, baud, 4);
}

static void swo_control(struct sim_dap *dap)
{
	struct sim_port *port = dap->usb->port;
	bool start = sim_dap_take(dap, 1) & 1, ready = dap->swo_mode && port->swo.baud;

	sim_port_take_swo(port, NULL, 0);
	if (start && ready && !port->swo.active)
		sim_swo_start(&port->swo);
	port->swo.active &= start;
	give_status(dap, !start || ready);
}

static void give_swo_flags(struct sim_dap *dap)
{
	struct sim_port *port = dap->usb->port;

	sim_port_take_swo(port, NULL, 0);
	sim_dap_give(dap, port->swo.active | (uint32_t)port->swo.overrun << 7, 1);
	port->swo.overrun = false;
}

static void swo_status(struct sim_dap *dap)
{
	struct sim_port *port = dap->usb->port;

	give_swo_flags(dap);
	sim_dap_give(dap, (uint32_t)sim_swo_available(&port->swo, port->board->cpu.now), 4);
}

static void swo_data(struct sim_dap *dap)
{
	size_t wanted = sim_dap_take(dap, 2), count = 0;

	give_swo_flags(dap);
	sim_dap_give(dap, 0, 2);
	if (dap->oversized)
		return;

	uint8_t *data = dap->response + dap->response_size;

	if (dap->swo_transport == SWO_POLLED)
		count = sim_port_take_swo(dap->usb->port, data,
					  CYC_MIN(wanted, config_of(dap)->packet_size - dap->response_size));
	cyc_put_le16(data - 2, (uint16_t)count);
	dap->response_size += count;
}

static void run_command(struct sim_dap *dap)
{
	static void (*const commands[])(struct sim_dap *) = {
		[0x00] = info,
		[0x01] = host_status,
		[0x02] = connect_port,
		[0x03] = disconnect_port,
		[0x04] = configure_transfers,
		[TRANSFER] = sim_dap_transfer,
		[TRANSFER_BLOCK] = sim_dap_transfer_block,
		[0x08] = write_abort,
		[0x09] = delay,
		[0x0a] = reset_target,
		[0x10] = set_pins,
		[0x11] = set_clock,
		[0x12] = swj_sequence,
		[0x13] = configure_swd,
		[0x17] = swo_transport,
		[0x18] = swo_mode,
		[0x19] = swo_baudrate,
		[0x1a] = swo_control,
		[0x1b] = swo_status,
		[0x1c] = swo_data,
		[0x1d] = swd_sequence,
	};
	uint32_t id = sim_dap_take(dap, 1);
	bool known = id < CYC_COUNT(commands) && commands[id] && (id < 0x17 || id > 0x1c || has_swo(dap));

	sim_dap_give(dap, known ? id : INVALID, 1);
	if (known)
		commands[id](dap);
}

/* USB has a checksum, so only the framing can be wrong, never the data. */
static void garble(struct sim_dap *dap)
{
	struct cyc_random *random = &dap->usb->port->random;
	size_t room = config_of(dap)->packet_size - dap->response_size;
	uint64_t kind = cyc_random_below(random, 4);
	bool has_count = dap->response[0] == TRANSFER || dap->response[0] == TRANSFER_BLOCK;

	/* A HID report always has its full length. */
	if (kind == 0 && !dap->usb->device.is_hid) {
		dap->response_size = (size_t)cyc_random_below(random, dap->response_size);
	} else if (kind == 1 && room && !dap->usb->device.is_hid) {
		for (uint64_t extra = 1 + cyc_random_below(random, CYC_MIN(room, 8)); extra; extra--)
			sim_dap_give(dap, (uint32_t)cyc_random_next(random), 1);
	} else if (kind == 2 && has_count && dap->response[dap->response[0] == TRANSFER ? 2 : 3] == SIM_OK) {
		dap->response[1] ^= (uint8_t)(1 + cyc_random_below(random, 255));
	} else {
		dap->response[0] ^= (uint8_t)(1 + cyc_random_below(random, 255));
	}
}

static void run_packet(struct sim_dap *dap)
{
	struct sim_usb *usb = dap->usb;
	uint64_t *counts = usb->port->board->truth.counts;
	uint32_t commands = 1;

	counts[SIM_PACKETS]++;
	dap->request_at = dap->response_size = 0;
	dap->oversized = false;
	/* An old debugprobe takes a command that came while it was busy as part of the one before. */
	if (dap->request[0] == TRANSFER_ABORT ||
	    (config_of(dap)->dap_model == SIM_DAP_OLD_DEBUGPROBE && sim_usb_has_unread_answer(usb)))
		return;
	if (dap->request[0] == EXECUTE_COMMANDS) {
		commands = sim_dap_take(dap, 2) >> 8;
		sim_dap_give(dap, EXECUTE_COMMANDS | commands << 8, 2);
	}
	while (commands-- && !dap->oversized)
		run_command(dap);
	/* A real probe would overrun its buffers here, and answer anything. */
	if (dap->oversized) {
		counts[SIM_OVERSIZED]++;
		dap->response[0] = INVALID;
		dap->response_size = 1;
	} else if (sim_usb_garbles(usb)) {
		garble(dap);
	}
	sim_usb_answer(usb, dap->response,
		       usb->device.is_hid ? (size_t)config_of(dap)->packet_size : dap->response_size,
		       dap->response_size == 0);
}

/* A request ends with a short USB packet or a full buffer. */
static void receive(struct sim_usb *usb, const uint8_t *bytes, size_t size)
{
	struct sim_dap *dap = usb->probe;

	if (!dap->usb) {
		dap->usb = usb;
		dap->wait_retries = 100;
	}
	memcpy(dap->request + dap->request_size, bytes, size);
	dap->request_size += size;
	if (size == usb->device.endpoint_size && dap->request_size < config_of(dap)->packet_size)
		return;
	dap->request_size = CYC_MIN(dap->request_size, (size_t)config_of(dap)->packet_size);
	if (dap->request_size)
		run_packet(dap);
	dap->request_size = 0;
}

/* The probe sends a full transfer at once, and what it has when the stream has paused. */
static size_t take_trace(struct sim_usb *usb, uint8_t *bytes, size_t max)
{
	struct sim_dap *dap = usb->probe;
	struct sim_port *port = usb->port;

	if (dap->swo_transport != SWO_ENDPOINT ||
	    (port->swo.count < max && port->ns < dap->last_swo + SWO_FLUSH_NS))
		return 0;
	dap->last_swo = port->ns;
	return sim_port_take_swo(port, bytes, max);
}

const struct sim_firmware sim_cmsis_dap = { .size = sizeof(struct sim_dap),
					    .receive = receive,
					    .take_trace = take_trace };
