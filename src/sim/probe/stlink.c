/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An ST-Link's commands. Each is 16 bytes, and is followed by a payload, an answer or nothing. */
#include "sim/probe/stlink.h"

#include "base/bytes.h"

#include <string.h>

#define DEBUG 0xf2
#define NEVER 99U

#define AIRCR 0xe000ed0cU
#define SYSRESETREQ 0x05fa0004U
#define DHCSR 0xe000edf0U
#define DCRSR 0xe000edf4U
#define DCRDR 0xe000edf8U
#define DCRSR_WRITE (1U << 16)
#define CORE_REGISTERS 21U

#define V2_UART_HZ 72000000U
#define V2_MAX_BAUD 2250000U
#define V3_UART_HZ 384000000U
#define V2_TRACE_BYTES 4096U
#define V3_TRACE_BYTES 16384U

enum {
	READ_32 = 0x07,
	WRITE_32 = 0x08,
	READ_8 = 0x0c,
	WRITE_8 = 0x0d,
	READ_CORE = 0x33,
	READ_WORD = 0x36,
	READ_PORT = 0x45,
	READ_16 = 0x47,
	WRITE_16 = 0x48,
	OPEN_AP = 0x4b,
	WRITE_SAME = 0x50,
	LIST_OUT = 0x51,
	LIST_IN = 0x52,
	READ_SAME = 0x54,
};

static const uint32_t v3_khz[] = { 24000, 8000, 3300, 1000, 200, 50, 5 };

static uint32_t word_at(const struct sim_stlink *stlink, size_t offset)
{
	return cyc_get_le32(stlink->command + offset);
}

static void get_version(struct sim_stlink *stlink)
{
	const unsigned firmware = (unsigned)sim_stlink_config(stlink)->stlink_firmware;
	const unsigned storage = sim_stlink_config(stlink)->probe == SIM_STLINK ? 26 : 7;
	const unsigned version = sim_stlink_is_v3(stlink) ? 3U << 12 : 2U << 12 | firmware << 6 | storage;

	stlink->answer[0] = (uint8_t)(version >> 8);
	stlink->answer[1] = (uint8_t)version;
	cyc_put_le16(stlink->answer + 2, stlink->usb->device.vendor);
	cyc_put_le16(stlink->answer + 4, stlink->usb->device.product_id);
}

static void get_long_version(struct sim_stlink *stlink)
{
	stlink->answer[0] = 3;
	stlink->answer[2] = (uint8_t)sim_stlink_config(stlink)->stlink_firmware;
	stlink->answer[3] = 3;
	cyc_put_le16(stlink->answer + 8, stlink->usb->device.vendor);
	cyc_put_le16(stlink->answer + 10, stlink->usb->device.product_id);
}

static void get_mode(struct sim_stlink *stlink)
{
	stlink->answer[0] = (uint8_t)stlink->mode;
}

static void get_voltage(struct sim_stlink *stlink)
{
	cyc_put_le32(stlink->answer, 1600);
	cyc_put_le32(stlink->answer + 4, stlink->usb->port->board->powered ? 2200 : 0);
}

static void leave_dfu(struct sim_stlink *stlink)
{
	if (stlink->mode == SIM_STLINK_DFU)
		stlink->mode = SIM_STLINK_IDLE;
}

static void leave_debug(struct sim_stlink *stlink)
{
	if (stlink->mode != SIM_STLINK_DEBUG)
		return;
	sim_stlink_disconnect(stlink);
	stlink->mode = SIM_STLINK_IDLE;
}

static void enter_swd(struct sim_stlink *stlink)
{
	uint32_t dpidr;

	if (stlink->usb->port->swo.active)
		sim_stlink_refuse(stlink, SIM_STLINK_OK, "a connection while it captures SWO");
	if (stlink->command[2] != 0xa3) {
		stlink->answer[0] = SIM_STLINK_NO_IDCODE;
		return;
	}
	stlink->mode = SIM_STLINK_DEBUG;
	stlink->answer[0] = (uint8_t)sim_stlink_connect(stlink, &dpidr);
}

static void give(struct sim_stlink *stlink, enum sim_stlink_status status, uint32_t value)
{
	stlink->answer[0] = (uint8_t)status;
	cyc_put_le32(stlink->answer + 4, value);
}

static void read_dpidr(struct sim_stlink *stlink)
{
	uint32_t dpidr = 0;
	const enum sim_stlink_status status = sim_stlink_register(stlink, SIM_STLINK_DP, 0, true, &dpidr);

	give(stlink, status, dpidr);
}

static void read_bare_dpidr(struct sim_stlink *stlink)
{
	read_dpidr(stlink);
	memcpy(stlink->answer, stlink->answer + 4, 4);
}

static void use_clock(struct sim_stlink *stlink, uint32_t khz)
{
	stlink->khz = khz;
	stlink->usb->port->clock_ns = 1e6 * stlink->prescaler / khz;
}

static void set_divisor(struct sim_stlink *stlink)
{
	static const uint16_t clocks[][2] = { { 0, 4000 }, { 1, 1800 }, { 2, 1200 }, { 3, 950 },
					      { 7, 480 },  { 15, 240 }, { 31, 125 }, { 40, 100 },
					      { 79, 50 },  { 158, 25 }, { 265, 15 }, { 798, 5 } };

	for (size_t i = 0; i < CYC_COUNT(clocks); i++) {
		if (clocks[i][0] == cyc_get_le16(stlink->command + 2)) {
			use_clock(stlink, clocks[i][1]);
			give(stlink, SIM_STLINK_OK, 0);
			return;
		}
	}
	give(stlink, sim_stlink_refuse(stlink, SIM_STLINK_BAD_FREQUENCY, "a divisor that no client uses"), 0);
}

static void set_frequency(struct sim_stlink *stlink)
{
	size_t i = 0;

	while (i < CYC_COUNT(v3_khz) && v3_khz[i] / stlink->prescaler > word_at(stlink, 4))
		i++;
	if (i < CYC_COUNT(v3_khz))
		use_clock(stlink, v3_khz[i]);
	give(stlink, i < CYC_COUNT(v3_khz) ? SIM_STLINK_OK : SIM_STLINK_BAD_COMMAND,
	     stlink->khz / stlink->prescaler);
}

static void list_frequencies(struct sim_stlink *stlink)
{
	give(stlink, SIM_STLINK_OK, stlink->khz / stlink->prescaler);
	stlink->answer[8] = CYC_COUNT(v3_khz);
	for (size_t i = 0; i < CYC_COUNT(v3_khz); i++)
		cyc_put_le32(stlink->answer + 12 + 4 * i, v3_khz[i] / stlink->prescaler);
}

static void set_prescaler(struct sim_stlink *stlink)
{
	const unsigned prescaler = stlink->command[2];
	const bool is_valid = prescaler == 1 || prescaler == 2 || prescaler == 4;

	if (is_valid)
		stlink->prescaler = prescaler;
	use_clock(stlink, stlink->khz);
	give(stlink, is_valid ? SIM_STLINK_CLOCK_SET : SIM_STLINK_BAD_FREQUENCY, 0);
}

static void open_ap(struct sim_stlink *stlink)
{
	give(stlink, sim_stlink_open_ap(stlink, stlink->command[2], stlink->command[1] == OPEN_AP), 0);
}

static void access_port(struct sim_stlink *stlink)
{
	uint32_t value = word_at(stlink, 6);
	const enum sim_stlink_status status = sim_stlink_register(stlink, cyc_get_le16(stlink->command + 2),
								  cyc_get_le16(stlink->command + 4),
								  stlink->command[1] == READ_PORT, &value);

	give(stlink, status, value);
}

static void access_memory(struct sim_stlink *stlink)
{
	const unsigned op = stlink->command[1];
	const struct sim_stlink_transfer transfer = {
		.ap = stlink->command[8],
		.csw = word_at(stlink, 8) & ~0xffU,
		.address = word_at(stlink, 2),
		.length = cyc_get_le16(stlink->command + 6),
		.width = op == READ_8 || op == WRITE_8     ? 1
			 : op == READ_16 || op == WRITE_16 ? 2
							   : 4,
		.reads = op == READ_8 || op == READ_16 || op == READ_32 || op == READ_SAME,
		.stays = op == READ_SAME || op == WRITE_SAME,
	};

	sim_stlink_memory(stlink, &transfer, transfer.reads ? stlink->answer : stlink->payload);
}

static void get_memory_status(struct sim_stlink *stlink)
{
	give(stlink, stlink->memory_status,
	     stlink->memory_status == SIM_STLINK_OK ? 0 : stlink->fault_address);
}

static enum sim_stlink_status move_word(struct sim_stlink *stlink, unsigned ap, uint32_t address, bool reads,
					uint8_t *bytes)
{
	const struct sim_stlink_transfer transfer = {
		.ap = ap, .address = address, .length = 4, .width = 4, .reads = reads
	};
	const enum sim_stlink_status earlier = stlink->memory_status;
	const enum sim_stlink_status status = sim_stlink_memory(stlink, &transfer, bytes);

	stlink->memory_status = earlier;
	return status;
}

static enum sim_stlink_status write_word(struct sim_stlink *stlink, unsigned ap, uint32_t address,
					 uint32_t value)
{
	uint8_t bytes[4];

	cyc_put_le32(bytes, value);
	return move_word(stlink, ap, address, false, bytes);
}

static void access_word(struct sim_stlink *stlink)
{
	const uint32_t address = word_at(stlink, 2);

	stlink->answer[0] =
		(uint8_t)(stlink->command[1] == READ_WORD
				  ? move_word(stlink, stlink->command[6], address, true, stlink->answer + 4)
				  : write_word(stlink, stlink->command[10], address, word_at(stlink, 6)));
}

static enum sim_stlink_status select_register(struct sim_stlink *stlink, unsigned ap, uint32_t selector)
{
	const enum sim_stlink_status status = write_word(stlink, ap, DCRSR, selector);
	uint8_t dhcsr[4];

	return status == SIM_STLINK_OK && sim_stlink_config(stlink)->stlink_contrary
		       ? move_word(stlink, ap, DHCSR, true, dhcsr)
		       : status;
}

static void read_core_registers(struct sim_stlink *stlink)
{
	const bool just_one = stlink->command[1] == READ_CORE;
	const unsigned ap = stlink->command[just_one ? 3 : 2];
	enum sim_stlink_status status = SIM_STLINK_OK;

	for (size_t i = 0; i < (just_one ? 1 : CORE_REGISTERS) && status == SIM_STLINK_OK; i++) {
		status = select_register(stlink, ap, just_one ? stlink->command[2] : (uint32_t)i);
		if (status == SIM_STLINK_OK)
			status = move_word(stlink, ap, DCRDR, true, stlink->answer + 4 + 4 * i);
	}
	stlink->answer[0] = (uint8_t)status;
}

static void write_core_register(struct sim_stlink *stlink)
{
	enum sim_stlink_status status = write_word(stlink, stlink->command[7], DCRDR, word_at(stlink, 3));

	if (status == SIM_STLINK_OK)
		status = select_register(stlink, stlink->command[7], stlink->command[2] | DCRSR_WRITE);
	give(stlink, status, 0);
}

/* 0 holds the pin low, 1 lets it go, and 2 does both. */
static void drive_reset(struct sim_stlink *stlink)
{
	if (stlink->command[2] != 1)
		sim_port_hold_reset(stlink->usb->port, true);
	if (stlink->command[2])
		sim_port_hold_reset(stlink->usb->port, false);
	give(stlink, SIM_STLINK_OK, 0);
}

static void reset_system(struct sim_stlink *stlink)
{
	stlink->command[2] = 2;
	if (sim_stlink_config(stlink)->stlink_contrary)
		drive_reset(stlink);
	else
		give(stlink, write_word(stlink, 0, AIRCR, SYSRESETREQ), 0);
}

static size_t most_items(const struct sim_stlink *stlink)
{
	return sim_stlink_is_v3(stlink) ? SIM_STLINK_V3_ITEMS : SIM_STLINK_V2_ITEMS;
}

static void take_list(struct sim_stlink *stlink)
{
	if (!word_at(stlink, 2) || word_at(stlink, 2) > most_items(stlink)) {
		sim_stlink_refuse(stlink, SIM_STLINK_BAD_COMMAND, "a list that is empty or too long");
		return;
	}
	stlink->items = word_at(stlink, 2);
	if (!sim_stlink_config(stlink)->stlink_contrary)
		sim_stlink_run_list(stlink);
}

static void give_list(struct sim_stlink *stlink)
{
	if (!stlink->items)
		sim_stlink_refuse(stlink, SIM_STLINK_BAD_COMMAND, "a request for results without a list");
	else if (sim_stlink_config(stlink)->stlink_contrary)
		sim_stlink_run_list(stlink);
	stlink->items = 0;
}

static void give_list_limit(struct sim_stlink *stlink)
{
	cyc_put_le16(stlink->answer, (uint16_t)most_items(stlink));
}

/* The probe does not say which rate it has taken. */
static uint32_t nearest_baud(const struct sim_stlink *stlink, uint32_t wanted)
{
	const uint32_t hz = sim_stlink_is_v3(stlink) ? V3_UART_HZ / stlink->prescaler : V2_UART_HZ;
	const uint32_t divider = (hz + wanted / 2) / wanted;

	if (sim_stlink_is_v3(stlink))
		return hz / (divider < 32 ? CYC_MAX(divider, 24) : (hz / 2 + wanted / 2) / wanted * 2);
	return CYC_MIN(sim_stlink_config(stlink)->stlink_contrary ? wanted : hz / CYC_MAX(divider, 1),
		       V2_MAX_BAUD);
}

static void stop_trace(struct sim_stlink *stlink)
{
	stlink->usb->port->swo.active = false;
	give(stlink, SIM_STLINK_OK, 0);
}

static void start_trace(struct sim_stlink *stlink)
{
	struct sim_swo *swo = &stlink->usb->port->swo;
	const size_t capacity = cyc_get_le16(stlink->command + 2);

	if (swo->active)
		sim_stlink_refuse(stlink, SIM_STLINK_OK, "a second start of SWO without a stop");
	if (capacity < 2 || capacity > (sim_stlink_is_v3(stlink) ? V3_TRACE_BYTES : V2_TRACE_BYTES) ||
	    !word_at(stlink, 4)) {
		give(stlink,
		     sim_stlink_refuse(stlink, SIM_STLINK_NO_SWO, "a size or a rate that SWO cannot have"),
		     0);
		return;
	}
	sim_port_take_swo(stlink->usb->port, NULL, 0);
	stlink->trace_capacity = capacity;
	swo->baud = nearest_baud(stlink, word_at(stlink, 4));
	swo->manchester = false;
	/* As on the clones whose SWO pin is not wired. */
	if (sim_stlink_config(stlink)->swo != SIM_SWO_NONE)
		sim_swo_start(swo);
	give(stlink, SIM_STLINK_OK, 0);
}

/* The buffer has two halves. When both are full, the older one is overwritten, and nothing says so. */
static void count_trace(struct sim_stlink *stlink)
{
	const size_t half = stlink->trace_capacity / 2;
	size_t size = stlink->trace_size, lost = 0;

	if (stlink->usb->port->swo.active)
		size += sim_port_take_swo(stlink->usb->port, stlink->trace + size,
					  sizeof(stlink->trace) - size);
	while (half && size - lost > stlink->trace_capacity)
		lost += half;
	stlink->trace_size = size - lost;
	memmove(stlink->trace, stlink->trace + lost, stlink->trace_size);
	cyc_put_le16(stlink->answer, (uint16_t)stlink->trace_size);
}

static size_t take_trace(struct sim_usb *usb, uint8_t *bytes, size_t max)
{
	struct sim_stlink *stlink = usb->probe;
	const size_t size = CYC_MIN(max, stlink->trace_size);

	memcpy(bytes, stlink->trace, size);
	stlink->trace_size -= size;
	memmove(stlink->trace, stlink->trace + size, stlink->trace_size);
	return size;
}

/* Sizes that follow from a command's arguments. */
enum {
	ANSWERS_MEMORY = -1,
	TAKES_MEMORY = -2,
	ANSWERS_LIST = -3,
	TAKES_LIST = -4
};

static const struct command {
	uint8_t group, op; /* op is 0 if the group has only one */
	int size;          /* of the answer */
	enum sim_stlink_mode least_mode;
	uint8_t v2_since, v3_since;
	void (*run)(struct sim_stlink *stlink);
} commands[] = {
	{ 0xf1, 0, 6, SIM_STLINK_DFU, 0, 0, get_version },
	{ 0xfb, 0, 12, SIM_STLINK_DFU, NEVER, 0, get_long_version },
	{ 0xf5, 0, 2, SIM_STLINK_DFU, 0, 0, get_mode },
	{ 0xf3, 0x07, 0, SIM_STLINK_DFU, 0, 0, leave_dfu },
	{ 0xf7, 0, 8, SIM_STLINK_IDLE, 13, 0, get_voltage },
	{ DEBUG, 0x21, 0, SIM_STLINK_DFU, 0, 0, leave_debug },
	{ DEBUG, 0x30, 2, SIM_STLINK_IDLE, 0, 0, enter_swd },
	{ DEBUG, 0x43, 2, SIM_STLINK_IDLE, 22, NEVER, set_divisor },
	{ DEBUG, 0x61, 8, SIM_STLINK_IDLE, NEVER, 0, set_frequency },
	{ DEBUG, 0x62, 52, SIM_STLINK_IDLE, NEVER, 0, list_frequencies },
	{ DEBUG, 0x63, 8, SIM_STLINK_IDLE, NEVER, 0, set_prescaler },
	{ DEBUG, 0x3c, 2, SIM_STLINK_IDLE, 0, 0, drive_reset },
	{ DEBUG, 0x41, 2, SIM_STLINK_IDLE, 13, 0, stop_trace },
	{ DEBUG, 0x40, 2, SIM_STLINK_DEBUG, 13, 0, start_trace },
	{ DEBUG, 0x42, 2, SIM_STLINK_DEBUG, 13, 0, count_trace },
	{ DEBUG, 0x22, 4, SIM_STLINK_DEBUG, 0, NEVER, read_bare_dpidr },
	{ DEBUG, 0x31, 12, SIM_STLINK_DEBUG, 0, 0, read_dpidr },
	{ DEBUG, 0x32, 2, SIM_STLINK_DEBUG, 0, 0, reset_system },
	{ DEBUG, READ_CORE, 8, SIM_STLINK_DEBUG, 0, 0, read_core_registers },
	{ DEBUG, 0x34, 2, SIM_STLINK_DEBUG, 0, 0, write_core_register },
	{ DEBUG, 0x3a, 88, SIM_STLINK_DEBUG, 0, 0, read_core_registers },
	{ DEBUG, 0x35, 2, SIM_STLINK_DEBUG, 0, 0, access_word },
	{ DEBUG, READ_WORD, 8, SIM_STLINK_DEBUG, 0, 0, access_word },
	{ DEBUG, 0x3b, 2, SIM_STLINK_DEBUG, 0, NEVER, get_memory_status },
	{ DEBUG, 0x3e, 12, SIM_STLINK_DEBUG, 15, 0, get_memory_status },
	{ DEBUG, READ_PORT, 8, SIM_STLINK_DEBUG, 24, 0, access_port },
	{ DEBUG, 0x46, 2, SIM_STLINK_DEBUG, 24, 0, access_port },
	{ DEBUG, OPEN_AP, 2, SIM_STLINK_DEBUG, 28, 0, open_ap },
	{ DEBUG, 0x4c, 2, SIM_STLINK_DEBUG, 28, 0, open_ap },
	{ DEBUG, READ_32, ANSWERS_MEMORY, SIM_STLINK_DEBUG, 0, 0, access_memory },
	{ DEBUG, WRITE_32, TAKES_MEMORY, SIM_STLINK_DEBUG, 0, 0, access_memory },
	{ DEBUG, READ_8, ANSWERS_MEMORY, SIM_STLINK_DEBUG, 0, 0, access_memory },
	{ DEBUG, WRITE_8, TAKES_MEMORY, SIM_STLINK_DEBUG, 0, 0, access_memory },
	{ DEBUG, READ_16, ANSWERS_MEMORY, SIM_STLINK_DEBUG, 26, 0, access_memory },
	{ DEBUG, WRITE_16, TAKES_MEMORY, SIM_STLINK_DEBUG, 26, 0, access_memory },
	{ DEBUG, READ_SAME, ANSWERS_MEMORY, SIM_STLINK_DEBUG, 32, 2, access_memory },
	{ DEBUG, WRITE_SAME, TAKES_MEMORY, SIM_STLINK_DEBUG, 26, 0, access_memory },
	{ DEBUG, LIST_OUT, TAKES_LIST, SIM_STLINK_DEBUG, 32, 2, take_list },
	{ DEBUG, LIST_IN, ANSWERS_LIST, SIM_STLINK_DEBUG, 32, 2, give_list },
	{ DEBUG, 0x53, 2, SIM_STLINK_DEBUG, 32, 2, give_list_limit },
};

static const struct command *find_command(const struct sim_stlink *stlink)
{
	static const struct command unknown = { .size = 2, .v2_since = NEVER, .v3_since = NEVER };

	for (const struct command *command = commands; command < commands + CYC_COUNT(commands); command++)
		if (command->group == stlink->command[0] &&
		    (!command->op || command->op == stlink->command[1]))
			return command;
	return &unknown;
}

static size_t answer_size(const struct sim_stlink *stlink, const struct command *command)
{
	const size_t length = cyc_get_le16(stlink->command + 6);

	if (command->size == ANSWERS_MEMORY)
		return length == 1 ? 2 : CYC_MIN(length, SIM_STLINK_MAX_MEMORY_BYTES);
	if (command->size == ANSWERS_LIST)
		return stlink->items ? 8 * stlink->items : 2;
	return (size_t)CYC_MAX(command->size, 0);
}

static size_t payload_size(const struct sim_stlink *stlink, const struct command *command)
{
	const size_t items = word_at(stlink, 2);

	if (command->size == TAKES_MEMORY)
		return cyc_get_le16(stlink->command + 6);
	return command->size == TAKES_LIST ? (items + 3) / 4 * 4 + 4 * items : 0;
}

/* USB has a checksum, so only the length can be wrong, never the data. */
static void send_answer(struct sim_stlink *stlink, size_t size)
{
	struct sim_usb *usb = stlink->usb;

	if (!sim_usb_garbles(usb))
		sim_usb_answer(usb, stlink->answer, size, false);
	else if (cyc_random_below(&usb->port->random, 2))
		sim_usb_answer(usb, stlink->answer, (size_t)cyc_random_below(&usb->port->random, size), true);
	else
		sim_usb_answer(usb, stlink->answer, size % usb->device.endpoint_size ? size + 1 : size - 1,
			       true);
}

static void run_command(struct sim_stlink *stlink)
{
	const struct command *command = find_command(stlink);

	if (stlink->items && command->size != ANSWERS_LIST) {
		sim_stlink_refuse(stlink, SIM_STLINK_OK, "another command between a list and its results");
		stlink->items = 0;
	}

	const size_t size = answer_size(stlink, command);
	enum sim_stlink_status refusal = SIM_STLINK_OK;

	if (!stlink->items)
		memset(stlink->answer, 0, size);
	if (!sim_stlink_has(stlink, command->v2_since, command->v3_since) || !command->run)
		refusal = sim_stlink_refuse(stlink, SIM_STLINK_UNKNOWN_COMMAND,
					    "a command that its firmware lacks");
	else if (stlink->mode < command->least_mode)
		refusal = sim_stlink_refuse(stlink, SIM_STLINK_BAD_COMMAND, "a command in the wrong mode");
	else
		command->run(stlink);
	if (refusal != SIM_STLINK_OK)
		give(stlink, stlink->memory_status = refusal, 0);
	else if (sim_stlink_config(stlink)->stlink_contrary && command->run != access_memory)
		stlink->memory_status = SIM_STLINK_OK;
	if (size)
		send_answer(stlink, size);
}

static void receive(struct sim_usb *usb, const uint8_t *bytes, size_t size)
{
	struct sim_stlink *stlink = usb->probe;

	if (!stlink->usb) {
		stlink->usb = usb;
		stlink->prescaler = 1;
		stlink->payload_wanted =
			sim_stlink_config(stlink)->stlink_stuck ? SIM_STLINK_MAX_MEMORY_BYTES : 0;
		stlink->memory_status = SIM_STLINK_OK;
		use_clock(stlink, sim_stlink_is_v3(stlink) ? 1000 : 1800);
	}
	if (stlink->payload_size < stlink->payload_wanted) {
		if (stlink->payload_size + size <= sizeof(stlink->payload))
			memcpy(stlink->payload + stlink->payload_size, bytes, size);
		stlink->payload_size += size;
	} else if (size != sizeof(stlink->command) || sim_usb_has_unread_answer(usb)) {
		sim_stlink_refuse(stlink, SIM_STLINK_OK,
				  size != sizeof(stlink->command) ? "a command that is not 16 bytes"
								  : "a command while an answer is unread");
		return;
	} else {
		usb->port->board->truth.counts[SIM_PACKETS]++;
		memcpy(stlink->command, bytes, size);
		stlink->payload_size = 0;
		stlink->payload_wanted = payload_size(stlink, find_command(stlink));
	}
	if (stlink->payload_size >= stlink->payload_wanted)
		run_command(stlink);
}

static void reset(struct sim_usb *usb)
{
	struct sim_stlink *stlink = usb->probe;

	stlink->payload_wanted = stlink->items = stlink->trace_size = 0;
}

const struct sim_firmware sim_stlink = {
	.size = sizeof(struct sim_stlink), .receive = receive, .take_trace = take_trace, .reset = reset
};
