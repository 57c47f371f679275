/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an ST-Link does on the wire for its commands. */
#include "sim/probe/stlink.h"

#include "base/bytes.h"

#include <string.h>

#define WAIT_RETRIES 4
#define POWER_UP_POLLS 100
#define POWER_REQUESTS 0x50000000U
#define POWER_ACKS 0xa0000000U
#define CLEAR_STICKY 0x1eU
#define ORUNDETECT 1U
/* Privileged data accesses that are marked as the debugger's, and are not cacheable. */
#define DEFAULT_CSW 0x23000000U
#define CSW_INCREMENT 0x10U
#define CSW_PACKED 0x20U
#define INCREMENT_BLOCK 0x400U
#define JUNK 0xdeadbeefU

enum {
	ABORT = 0,
	CTRL_STAT = 4,
	SELECT = 8,
	CSW = 0,
	TAR = 4,
	DRW = 0xc,
	IDR = 0xfc
};

enum {
	ITEM_ADDRESS = 1,
	ITEM_WRITE = 2,
	ITEM_READ = 3,
	ITEM_AP = 5
};

enum sim_stlink_status sim_stlink_refuse(struct sim_stlink *stlink, enum sim_stlink_status status,
					 const char *what)
{
	if (!stlink->usb->port->board->truth.counts[SIM_VIOLATIONS]++)
		fprintf(stderr, "cyccnt-sim: the ST-Link got %s (%02x %02x)\n", what, stlink->command[0],
			stlink->command[1]);
	return status;
}

static enum sim_stlink_status exchange(struct sim_stlink *stlink, unsigned request, uint32_t *data)
{
	const unsigned first =
		request & SIM_AP || request == SIM_RDBUFF ? SIM_STLINK_AP_WAIT : SIM_STLINK_DP_WAIT;
	unsigned retries = WAIT_RETRIES;
	enum sim_ack ack;

	do
		ack = sim_wire_transfer(stlink->usb->port, request, data, false);
	while (ack == SIM_WAIT && retries--);
	if (ack == SIM_FAULT && sim_stlink_config(stlink)->stlink_contrary)
		sim_wire_transfer(stlink->usb->port, ABORT, &(uint32_t){ CLEAR_STICKY }, false);
	if (ack == SIM_OK)
		return SIM_STLINK_OK;
	return first + (ack == SIM_WAIT ? 0 : ack == SIM_FAULT ? 1 : ack == SIM_SILENT ? 2 : 3);
}

static enum sim_stlink_status select_bank(struct sim_stlink *stlink, uint32_t select)
{
	if (stlink->has_select && stlink->select == select)
		return SIM_STLINK_OK;

	const enum sim_stlink_status status = exchange(stlink, SELECT, &select);

	stlink->select = select;
	stlink->has_select = status == SIM_STLINK_OK;
	return status;
}

static enum sim_stlink_status write_ap(struct sim_stlink *stlink, unsigned ap, unsigned address,
				       uint32_t value)
{
	enum sim_stlink_status status = select_bank(stlink, ap << 24 | (address & 0xf0));

	if (status == SIM_STLINK_OK)
		status = exchange(stlink, SIM_AP | (address & SIM_ADDRESS), &value);
	if (address == CSW && status == SIM_STLINK_OK)
		stlink->csw[ap] = value;
	return status;
}

static enum sim_stlink_status read_ap(struct sim_stlink *stlink, unsigned ap, unsigned address,
				      uint32_t *value)
{
	enum sim_stlink_status status = select_bank(stlink, ap << 24 | (address & 0xf0));

	if (status == SIM_STLINK_OK)
		status = exchange(stlink, SIM_AP | SIM_READ | (address & SIM_ADDRESS), value);
	return status == SIM_STLINK_OK ? exchange(stlink, SIM_RDBUFF, value) : status;
}

static void shift_out(struct sim_port *port, uint64_t bits, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		sim_wire_clock(port, true, bits >> i & 1);
}

enum sim_stlink_status sim_stlink_connect(struct sim_stlink *stlink, uint32_t *dpidr)
{
	struct sim_port *port = stlink->usb->port;
	uint32_t state = 0;

	stlink->has_select = false;
	memset(stlink->csw, 0, sizeof(stlink->csw));
	/* A line reset, the switch from JTAG, another line reset, and idle clocks. */
	shift_out(port, UINT64_MAX, 56);
	shift_out(port, 0xe79e, 16);
	shift_out(port, UINT64_MAX, 56);
	shift_out(port, 0, 8);
	if (exchange(stlink, SIM_READ, dpidr) != SIM_STLINK_OK)
		return SIM_STLINK_NO_IDCODE;
	exchange(stlink, ABORT, &(uint32_t){ CLEAR_STICKY });
	select_bank(stlink, 0);
	exchange(stlink, CTRL_STAT, &(uint32_t){ POWER_REQUESTS });
	for (unsigned i = 0; i < POWER_UP_POLLS && (state & POWER_ACKS) != POWER_ACKS; i++)
		exchange(stlink, SIM_READ | CTRL_STAT, &state);
	return (state & POWER_ACKS) == POWER_ACKS ? SIM_STLINK_OK : SIM_STLINK_NO_POWER_UP;
}

void sim_stlink_disconnect(struct sim_stlink *stlink)
{
	stlink->open_aps = 0;
	sim_port_hold_reset(stlink->usb->port, false);
	if (sim_stlink_config(stlink)->stlink_contrary && select_bank(stlink, 0) == SIM_STLINK_OK)
		exchange(stlink, CTRL_STAT, &(uint32_t){ 0 });
}

static bool is_beyond_aps(const struct sim_stlink *stlink, unsigned ap)
{
	return ap > (sim_stlink_has(stlink, 30, 0) ? 8U : 3U);
}

enum sim_stlink_status sim_stlink_open_ap(struct sim_stlink *stlink, unsigned ap, bool open)
{
	if (is_beyond_aps(stlink, ap))
		return SIM_STLINK_BAD_AP;
	stlink->open_aps = (stlink->open_aps & ~(1U << ap)) | (uint32_t)open << ap;
	/* The first firmware that has the command closes the port and reports a failure. */
	return open || sim_stlink_has(stlink, 29, 0) ? SIM_STLINK_OK : SIM_STLINK_BAD_COMMAND;
}

static enum sim_stlink_status check_ap(struct sim_stlink *stlink, unsigned ap)
{
	if (is_beyond_aps(stlink, ap))
		return SIM_STLINK_BAD_AP;
	if (sim_stlink_has(stlink, 28, 0) && !(stlink->open_aps >> ap & 1))
		return sim_stlink_refuse(stlink, SIM_STLINK_BAD_AP, "an access port that is not open");
	return SIM_STLINK_OK;
}

static enum sim_stlink_status access_dp(struct sim_stlink *stlink, unsigned address, bool reads,
					uint32_t *value)
{
	const unsigned offset = address & SIM_ADDRESS;
	enum sim_stlink_status status = SIM_STLINK_OK;

	if (address >> 4 && !sim_stlink_has(stlink, 32, 2))
		return sim_stlink_refuse(stlink, SIM_STLINK_BAD_COMMAND, "a bank that its firmware lacks");
	if (!reads && address == CTRL_STAT && *value & ORUNDETECT)
		return sim_stlink_refuse(stlink, SIM_STLINK_BAD_COMMAND, "overrun detection");
	/* While a sticky flag is set, SELECT cannot be written, but CTRL/STAT can be read. */
	if (offset == CTRL_STAT && (stlink->select & 0xf) != (address >> 4 & 0xf))
		status = select_bank(stlink, (stlink->select & ~0xfU) | (address >> 4 & 0xf));
	if (!reads && offset == SELECT)
		return select_bank(stlink, *value);
	return status == SIM_STLINK_OK ? exchange(stlink, offset | (reads ? SIM_READ : 0), value) : status;
}

enum sim_stlink_status sim_stlink_register(struct sim_stlink *stlink, unsigned ap, unsigned address,
					   bool reads, uint32_t *value)
{
	if (ap == SIM_STLINK_DP)
		return access_dp(stlink, address, reads, value);

	const enum sim_stlink_status status =
		reads && address == IDR && !is_beyond_aps(stlink, ap) ? SIM_STLINK_OK : check_ap(stlink, ap);

	if (status != SIM_STLINK_OK)
		return status;
	if (!reads && address == CSW && *value & CSW_PACKED)
		return sim_stlink_refuse(stlink, SIM_STLINK_BAD_COMMAND, "packed transfers");
	return reads ? read_ap(stlink, ap, address, value) : write_ap(stlink, ap, address, *value);
}

static enum sim_stlink_status set_csw(struct sim_stlink *stlink, unsigned ap, uint32_t csw)
{
	return stlink->csw[ap] == csw ? SIM_STLINK_OK : write_ap(stlink, ap, CSW, csw);
}

static enum sim_stlink_status check_transfer(struct sim_stlink *stlink,
					     const struct sim_stlink_transfer *transfer)
{
	const size_t most = transfer->width > 1             ? SIM_STLINK_MAX_MEMORY_BYTES
			    : sim_stlink_has(stlink, 99, 6) ? 512
							    : 64;

	if (!transfer->length || transfer->length > most)
		return sim_stlink_refuse(stlink, SIM_STLINK_BAD_COMMAND, "a length that it cannot transfer");
	if ((transfer->address | transfer->length) % transfer->width)
		return sim_stlink_refuse(stlink, SIM_STLINK_BAD_ALIGNMENT, "a transfer that is not aligned");
	if ((transfer->ap || transfer->csw) && !sim_stlink_has(stlink, 32, 2))
		return sim_stlink_refuse(stlink, SIM_STLINK_BAD_COMMAND,
					 "a port or a CSW too early for its firmware");
	/* OpenOCD does this, so the transfer is made unless the other reading is asked for. */
	if (!transfer->stays && transfer->address % INCREMENT_BLOCK + transfer->length > INCREMENT_BLOCK) {
		sim_stlink_refuse(stlink, SIM_STLINK_BAD_ALIGNMENT, "a transfer across a 1 KiB boundary");
		if (sim_stlink_config(stlink)->stlink_contrary)
			return SIM_STLINK_BAD_ALIGNMENT;
	}
	/* st-info never opens the first port, and uses it with the default CSW. */
	return transfer->ap || transfer->csw || transfer->stays ? check_ap(stlink, transfer->ap)
								: SIM_STLINK_OK;
}

/* A part of a transfer that needs TAR to be written only once. */
static enum sim_stlink_status move(struct sim_stlink *stlink, const struct sim_stlink_transfer *part,
				   uint8_t *bytes)
{
	enum sim_stlink_status status = write_ap(stlink, part->ap, TAR, part->address);
	uint32_t word = 0;

	stlink->fault_address = part->address;
	if (status == SIM_STLINK_OK && part->reads)
		status = exchange(stlink, SIM_AP | SIM_READ | DRW, &word);
	for (size_t at = 0; at < part->length && status == SIM_STLINK_OK; at += part->width) {
		const bool is_last = at + part->width == part->length;
		uint8_t lanes[4] = { 0 };

		stlink->fault_address = part->address + (part->stays ? 0 : (uint32_t)at);
		if (part->reads) {
			status = exchange(stlink, is_last ? SIM_RDBUFF : SIM_AP | SIM_READ | DRW, &word);
			cyc_put_le32(lanes, word);
			memcpy(bytes + at, lanes + stlink->fault_address % 4, part->width);
			continue;
		}
		memcpy(lanes + stlink->fault_address % 4, bytes + at, part->width);
		word = cyc_get_le32(lanes);
		status = exchange(stlink, SIM_AP | DRW, &word);
		if (is_last && status == SIM_STLINK_OK)
			status = exchange(stlink, SIM_RDBUFF, &word);
	}
	return status;
}

enum sim_stlink_status sim_stlink_memory(struct sim_stlink *stlink,
					 const struct sim_stlink_transfer *transfer, uint8_t *bytes)
{
	const uint32_t csw = (transfer->csw ? transfer->csw : DEFAULT_CSW) |
			     (transfer->stays ? 0 : CSW_INCREMENT) | transfer->width / 2;
	enum sim_stlink_status status = check_transfer(stlink, transfer);
	struct sim_stlink_transfer part = *transfer;

	if (status == SIM_STLINK_OK)
		status = set_csw(stlink, transfer->ap, csw);
	for (size_t at = 0; at < transfer->length && status == SIM_STLINK_OK; at += part.length) {
		part.address = transfer->address + (uint32_t)at;
		if (!part.stays)
			part.length = CYC_MIN(transfer->length - at,
					      INCREMENT_BLOCK - part.address % INCREMENT_BLOCK);
		status = move(stlink, &part, bytes + at);
	}
	return stlink->memory_status = status;
}

struct list {
	bool has_ap;
	unsigned ap;
	uint32_t write_address;
};

static enum sim_stlink_status run_item(struct sim_stlink *stlink, struct list *list, unsigned kind,
				       uint32_t operand, uint8_t *result)
{
	if (kind == ITEM_AP) {
		list->has_ap = true;
		list->ap = operand & 0xff;
		return check_ap(stlink, operand);
	}
	if (!list->has_ap || !kind || kind > ITEM_READ)
		return sim_stlink_refuse(stlink, SIM_STLINK_BAD_COMMAND, "a list that no client sends");
	if (kind != ITEM_WRITE && operand % 4)
		return sim_stlink_refuse(stlink, SIM_STLINK_BAD_ALIGNMENT, "an item that is not aligned");
	if (kind == ITEM_ADDRESS || (kind == ITEM_READ && sim_stlink_config(stlink)->stlink_contrary))
		list->write_address = operand;
	if (kind == ITEM_ADDRESS)
		return SIM_STLINK_OK;

	const bool keeps_csw = stlink->csw[list->ap] && !sim_stlink_config(stlink)->list_resets_csw;
	const uint32_t upper = keeps_csw ? stlink->csw[list->ap] & ~0xffU : DEFAULT_CSW;
	const struct sim_stlink_transfer word = { .ap = list->ap,
						  .address =
							  kind == ITEM_READ ? operand : list->write_address,
						  .length = 4,
						  .width = 4,
						  .reads = kind == ITEM_READ };
	const enum sim_stlink_status status = set_csw(stlink, list->ap, upper | 2);
	uint8_t written[4];

	cyc_put_le32(written, operand);
	return status == SIM_STLINK_OK ? move(stlink, &word, word.reads ? result : written) : status;
}

void sim_stlink_run_list(struct sim_stlink *stlink)
{
	const uint64_t after_failure = sim_stlink_config(stlink)->list_failure;
	const uint8_t *operands = stlink->payload + (stlink->items + 3) / 4 * 4;
	enum sim_stlink_status failure = SIM_STLINK_OK;
	struct list list = { 0 };

	for (size_t i = 0; i < stlink->items; i++) {
		uint8_t *result = stlink->answer + 4 * i;
		enum sim_stlink_status status = after_failure == SIM_LIST_HIDES ? SIM_STLINK_OK : failure;

		cyc_put_le32(result, stlink->payload[i] == ITEM_READ ? JUNK : 0);
		if (failure == SIM_STLINK_OK || after_failure == SIM_LIST_CONTINUES)
			failure = status = run_item(stlink, &list, stlink->payload[i],
						    cyc_get_le32(operands + 4 * i), result);
		cyc_put_le32(result + 4 * stlink->items, status);
	}
}
