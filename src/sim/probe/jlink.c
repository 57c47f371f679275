/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A J-Link, as far as libjaylink uses one for SWD and SWO. Commands come as a stream of bytes. */

#include "sim/probe/usb.h"

#include "base/bytes.h"

#include <string.h>

#define BASE_HZ 96000000U
#define MIN_SWD_DIVIDER 2U
#define MIN_SWO_DIVIDER 4U
#define FREE_MEMORY 16384U
#define INTERFACE_SWD 1U
#define STATUS_NO_MEMORY 6U
#define SWO_OVERRUN 1U
#define SWO_ERROR 0x80000000U

enum {
	GET_VERSION = 0x01,
	SET_SPEED = 0x05,
	GET_STATUS = 0x07,
	SET_POWER = 0x08,
	REGISTER = 0x09,
	GET_SPEEDS = 0xc0,
	SELECT_INTERFACE = 0xc7,
	SWD_IO = 0xcf,
	GET_FREE_MEMORY = 0xd4,
	ASSERT_RESET = 0xdc,
	RELEASE_RESET = 0xdd,
	GET_CAPABILITIES = 0xe8,
	SWO = 0xeb,
	GET_MORE_CAPABILITIES = 0xed,
	GET_HARDWARE = 0xf0,
};

enum {
	SWO_START = 0x64,
	SWO_STOP,
	SWO_READ,
	SWO_GET_SPEEDS = 0x6e,
	CONNECT = 0x64
};

struct jlink {
	uint32_t interface;
	size_t size;
	uint8_t command[4 + 2 * 8192 + 512];
	uint8_t answer[SIM_SWO_BYTES];
};

static void answer_word(struct sim_usb *usb, uint32_t value)
{
	uint8_t bytes[4];

	cyc_put_le32(bytes, value);
	sim_usb_answer(usb, bytes, sizeof(bytes), true);
}

static size_t bytes_of(const uint8_t *swd_io)
{
	return ((size_t)cyc_get_le16(swd_io + 2) + 7) / 8;
}

static void shift_bits(struct sim_usb *usb, struct jlink *jlink)
{
	size_t bits = cyc_get_le16(jlink->command + 2), size = bytes_of(jlink->command);
	const uint8_t *driven = jlink->command + 4, *levels = driven + size;
	bool fits = 2 * size + 16 <= FREE_MEMORY;

	memset(jlink->answer, 0, size);
	for (size_t i = 0; i < bits && fits && jlink->interface == INTERFACE_SWD; i++)
		jlink->answer[i / 8] |= (uint8_t)(sim_wire_clock(usb->port, driven[i / 8] >> i % 8 & 1,
								 levels[i / 8] >> i % 8 & 1)
						  << i % 8);
	usb->port->board->truth.counts[SIM_OVERSIZED] += !fits;
	jlink->answer[size] = fits ? 0 : STATUS_NO_MEMORY;
	/* A garbled answer has a failed status, or lacks its end. */
	if (sim_usb_garbles(usb)) {
		jlink->answer[size] = 1;
		if (size && cyc_random_below(&usb->port->random, 4) == 0)
			size--;
	}
	sim_usb_answer(usb, jlink->answer, size + 1, true);
}

/* Parameters of an SWO command are a length, a tag and a value each, up to a length of 0. */
static uint32_t swo_parameter(const uint8_t *command, uint8_t tag)
{
	for (const uint8_t *at = command + 2; *at; at += 2 + *at)
		if (at[0] == 4 && at[1] == tag)
			return cyc_get_le32(at + 2);
	return 0;
}

static void read_swo(struct sim_usb *usb, struct jlink *jlink)
{
	struct sim_swo *swo = &usb->port->swo;
	uint32_t wanted = swo_parameter(jlink->command, 3);
	size_t count = sim_port_take_swo(usb->port, jlink->answer, CYC_MIN(wanted, sizeof(jlink->answer)));
	uint8_t head[8];

	cyc_put_le32(head, swo->overrun ? SWO_OVERRUN : 0);
	cyc_put_le32(head + 4, (uint32_t)count);
	swo->overrun = false;
	sim_usb_answer(usb, head, sizeof(head), true);
	if (count)
		sim_usb_answer(usb, jlink->answer, count, true);
}

static void control_swo(struct sim_usb *usb, struct jlink *jlink)
{
	struct sim_swo *swo = &usb->port->swo;
	uint32_t baud = swo_parameter(jlink->command, 2);
	uint8_t speeds[24] = { 0 };

	sim_port_take_swo(usb->port, NULL, 0);
	if (jlink->command[1] == SWO_READ) {
		read_swo(usb, jlink);
	} else if (jlink->command[1] == SWO_GET_SPEEDS) {
		cyc_put_le32(speeds + 4, BASE_HZ);
		cyc_put_le32(speeds + 8, MIN_SWO_DIVIDER);
		cyc_put_le32(speeds + 12, UINT16_MAX);
		answer_word(usb, 4 + sizeof(speeds));
		sim_usb_answer(usb, speeds, sizeof(speeds), true);
	} else if (jlink->command[1] == SWO_START && baud) {
		swo->baud = BASE_HZ / CYC_MAX((BASE_HZ + baud / 2) / baud, MIN_SWO_DIVIDER);
		swo->manchester = false;
		sim_swo_start(swo);
		answer_word(usb, 0);
	} else {
		swo->active = false;
		answer_word(usb, jlink->command[1] == SWO_STOP ? 0 : SWO_ERROR);
	}
}

/* The answer lists the programs that use the probe: four places, of which the caller gets the first. */
static void register_program(struct sim_usb *usb, const uint8_t *command)
{
	uint8_t answer[76] = { 1, 0, 4, 0, 16, 0, 4, 0 };

	if (command[1] == CONNECT) {
		memcpy(answer + 8, command + 2, 10);
		answer[18] = 1;
	}
	sim_usb_answer(usb, answer, sizeof(answer), true);
}

static void report_capabilities(struct sim_usb *usb, size_t size)
{
	/* Always 1; hardware version, speeds, free memory, interfaces, SWO, registration, the longer list. */
	uint8_t bits[32] = { 0 };
	bool has_swo = usb->port->board->config.swo != SIM_SWO_NONE;

	cyc_put_le32(bits, 1U | 1U << 1 | 1U << 9 | 1U << 11 | 1U << 17 | (uint32_t)has_swo << 23 | 1U << 27 |
				   1U << 31);
	sim_usb_answer(usb, bits, size, true);
}

static void report(struct sim_usb *usb, uint8_t command)
{
	static const uint8_t version[112] = "Virtual J-Link of cyccnt-sim";
	const struct sim_board *board = usb->port->board;
	uint8_t bytes[8] = { 0 };

	if (command == GET_VERSION) {
		cyc_put_le16(bytes, sizeof(version));
		sim_usb_answer(usb, bytes, 2, true);
		sim_usb_answer(usb, version, sizeof(version), true);
	} else if (command == GET_STATUS) {
		cyc_put_le16(bytes, board->powered ? 3300 : 0);
		bytes[6] = board->powered && !board->in_reset;
		sim_usb_answer(usb, bytes, 8, true);
	} else if (command == GET_SPEEDS) {
		cyc_put_le32(bytes, BASE_HZ);
		cyc_put_le16(bytes + 4, MIN_SWD_DIVIDER);
		sim_usb_answer(usb, bytes, 6, true);
	} else if (command == GET_CAPABILITIES || command == GET_MORE_CAPABILITIES) {
		report_capabilities(usb, command == GET_CAPABILITIES ? 4 : 32);
	} else if (command == GET_FREE_MEMORY || command == GET_HARDWARE) {
		answer_word(usb, command == GET_HARDWARE ? 110000 : FREE_MEMORY);
	}
}

static void run_command(struct sim_usb *usb, struct jlink *jlink)
{
	const uint8_t *command = jlink->command;

	usb->port->board->truth.counts[SIM_PACKETS]++;
	switch (command[0]) {
	case SWD_IO:
		shift_bits(usb, jlink);
		break;
	case SWO:
		control_swo(usb, jlink);
		break;
	case REGISTER:
		register_program(usb, command);
		break;
	case SET_SPEED:
		usb->port->clock_ns =
			CYC_MAX(1e6 / CYC_MAX(cyc_get_le16(command + 1), 1), 1e9 * MIN_SWD_DIVIDER / BASE_HZ);
		break;
	case SELECT_INTERFACE:
		/* 0xff asks which there are, and 0xfe which is selected. */
		answer_word(usb, command[1] == 0xff ? 3 : jlink->interface);
		if (command[1] <= INTERFACE_SWD)
			jlink->interface = command[1];
		break;
	case ASSERT_RESET:
	case RELEASE_RESET:
		sim_port_hold_reset(usb->port, command[0] == ASSERT_RESET);
		break;
	default:
		report(usb, command[0]);
	}
}

/* The length of the command in the buffer, as far as its bytes so far tell. */
static size_t length_of(const struct jlink *jlink)
{
	size_t at = 2;

	switch (jlink->command[0]) {
	case SWD_IO:
		return jlink->size < 4 ? 4 : 4 + 2 * bytes_of(jlink->command);
	case SWO:
		while (at < jlink->size && jlink->command[at])
			at += 2U + jlink->command[at];
		return at + 1;
	case REGISTER:
		return 14;
	case SET_SPEED:
		return 3;
	case SELECT_INTERFACE:
	case SET_POWER:
		return 2;
	default:
		return 1;
	}
}

static void receive(struct sim_usb *usb, const uint8_t *bytes, size_t size)
{
	struct jlink *jlink = usb->probe;

	if (jlink->size + size > sizeof(jlink->command))
		jlink->size = 0;
	memcpy(jlink->command + jlink->size, bytes, size);
	jlink->size += size;
	for (size_t length; jlink->size && (length = length_of(jlink)) <= jlink->size;) {
		run_command(usb, jlink);
		jlink->size -= length;
		memmove(jlink->command, jlink->command + length, jlink->size);
	}
}

const struct sim_firmware sim_jlink = { .size = sizeof(struct jlink), .receive = receive };
