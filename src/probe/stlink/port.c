/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The debug port and its access ports, as an ST-Link shows them: it wakes the one and selects the others. */
#include "probe/stlink/link.h"

#include "base/bytes.h"

enum command {
	LEAVE_DEBUG = 0x21,
	ENTER_DEBUG = 0x30,
	READ_DPIDR = 0x31,
	READ_REGISTER = 0x45,
	WRITE_REGISTER = 0x46,
	OPEN_PORT = 0x4b,
	CLOSE_PORT = 0x4c,
};

#define ENTER_SWD 0xa3
#define DEBUG_PORT 0xffffU
#define BAD_PORT 0x1d
#define IS_ADIV6(dpidr) (((dpidr) >> 12 & 0xf) == 3)

/* This closes the access ports too. */
void cyc_stlink_leave_debug(struct cyc_stlink *stlink)
{
	static const uint8_t leave[CYC_STLINK_COMMAND_BYTES] = { CYC_STLINK_DEBUG, LEAVE_DEBUG };
	struct cyc_error ignored;

	if (stlink->in_debug_mode)
		cyc_stlink_ask(stlink, leave, NULL, 0, &ignored);
	stlink->in_debug_mode = stlink->has_open_port = stlink->has_csw = false;
}

static int wake(struct cyc_adi *adi, struct cyc_error *err)
{
	static const uint8_t enter[CYC_STLINK_COMMAND_BYTES] = { CYC_STLINK_DEBUG, ENTER_DEBUG, ENTER_SWD };
	static const uint8_t identify[CYC_STLINK_COMMAND_BYTES] = { CYC_STLINK_DEBUG, READ_DPIDR };
	struct cyc_stlink *stlink = (struct cyc_stlink *)adi;
	uint8_t answer[12];
	/* A capture that goes on through this gives old bytes back as zeros. */
	int status = stlink->trace_baud ? cyc_stlink_swo_pause(stlink, err) : 0;

	if (status)
		return status;
	cyc_stlink_leave_debug(stlink);
	stlink->in_debug_mode = true;
	status = cyc_stlink_ask(stlink, enter, answer, 2, err);
	if (!status)
		status = cyc_stlink_check(answer[0], NULL, err);
	if (!status)
		status = cyc_stlink_ask(stlink, identify, answer, sizeof(answer), err);
	if (!status)
		status = cyc_stlink_check(answer[0], NULL, err);
	if (status)
		return status;
	adi->dpidr = cyc_get_le32(answer + 4);
	if (IS_ADIV6(adi->dpidr))
		return cyc_fail(err, CYC_UNSUPPORTED,
				"an ST-Link cannot reach this chip's access ports (ADIv6); use a CMSIS-DAP "
				"probe or a J-Link");
	return stlink->trace_baud ? cyc_stlink_swo_resume(stlink, err) : 0;
}

/* The probe has room for only a few, so one is open at a time. V2J28 reports a failure for each close. */
static int open_port(struct cyc_stlink *stlink, uint8_t port, struct cyc_error *err)
{
	const uint8_t close_old[CYC_STLINK_COMMAND_BYTES] = { CYC_STLINK_DEBUG, CLOSE_PORT,
							      stlink->open_port };
	const uint8_t open_new[CYC_STLINK_COMMAND_BYTES] = { CYC_STLINK_DEBUG, OPEN_PORT, port };
	uint8_t answer[2];

	if (!cyc_stlink_has(stlink, CYC_STLINK_OPENS_PORTS) ||
	    (stlink->has_open_port && stlink->open_port == port))
		return 0;

	int status =
		stlink->has_open_port ? cyc_stlink_ask(stlink, close_old, answer, sizeof(answer), err) : 0;

	if (!status)
		status = cyc_stlink_ask(stlink, open_new, answer, sizeof(answer), err);
	if (!status)
		status = cyc_stlink_check(answer[0], NULL, err);
	stlink->has_open_port = !status;
	stlink->open_port = port;
	stlink->has_csw = false;
	return status;
}

static int access_register(struct cyc_stlink *stlink, const struct cyc_transfer *transfer,
			   struct cyc_error *err)
{
	const bool is_ap = transfer->request & CYC_REQUEST_AP;
	const bool reads = transfer->request & CYC_REQUEST_READ;
	const uint8_t port = (uint8_t)(stlink->select >> 24);
	const uint32_t address =
		(is_ap ? stlink->select & 0xf0 : 0) | (transfer->request & CYC_REQUEST_ADDRESS);
	const bool reads_idr = is_ap && reads && address == AP_IDR;
	uint8_t command[CYC_STLINK_COMMAND_BYTES] = { CYC_STLINK_DEBUG,
						      reads ? READ_REGISTER : WRITE_REGISTER };
	uint8_t answer[8];
	int status = is_ap && !reads_idr ? open_port(stlink, port, err) : 0;

	if (status)
		return status;
	cyc_put_le16(command + 2, is_ap ? port : DEBUG_PORT);
	cyc_put_le16(command + 4, (uint16_t)address);
	cyc_put_le32(command + 6, reads ? 0 : transfer->value);
	stlink->has_csw &= !is_ap || reads || address != AP_CSW;
	/* An access to memory is never repeated. */
	if (is_ap && address == AP_DRW)
		status = cyc_stlink_send(stlink, command, answer, reads ? 8 : 2, err);
	else
		status = cyc_stlink_ask(stlink, command, answer, reads ? 8 : 2, err);
	if (status)
		return status;
	/* A port beyond the last that the probe knows is as good as absent. */
	if (reads_idr && port && answer[0] == BAD_PORT) {
		*transfer->into = 0;
		return 0;
	}
	if (reads)
		*transfer->into = cyc_get_le32(answer + 4);
	return cyc_stlink_check(answer[0], NULL, err);
}

static int transfer(struct cyc_adi *adi, const struct cyc_transfer *transfers, size_t count,
		    struct cyc_error *err)
{
	struct cyc_stlink *stlink = (struct cyc_stlink *)adi;
	uint32_t ignored;
	const struct cyc_transfer flush = { .request = CYC_REQUEST_READ | DP_RDBUFF, .into = &ignored };
	bool write_is_open = false;
	int status = 0;

	for (size_t i = 0; i < count && !status; i++) {
		if (transfers[i].request == DP_SELECT) {
			stlink->select = transfers[i].value;
			continue;
		}
		status = access_register(stlink, &transfers[i], err);
		write_is_open =
			(transfers[i].request & (CYC_REQUEST_AP | CYC_REQUEST_READ)) == CYC_REQUEST_AP;
	}
	/* The probe answers a write to an access port before it is complete. */
	return !status && write_is_open ? access_register(stlink, &flush, err) : status;
}

const struct cyc_wire_ops cyc_stlink_wire = { .wake = wake, .transfer = transfer };

void cyc_stlink_recover(struct cyc_stlink *stlink, int status)
{
	struct cyc_error ignored;

	/* Firmware that gives no access to ABORT clears the sticky flags when it connects. */
	if (cyc_stlink_has(stlink, CYC_STLINK_HAS_REGISTERS))
		cyc_adi_recover(&stlink->adi, status);
	else if (status != CYC_NO_PROBE)
		wake(&stlink->adi, &ignored);
}

int cyc_stlink_prepare_port(struct cyc_stlink *stlink, struct cyc_error *err)
{
	const struct cyc_transfer set_csw[] = {
		{ .request = DP_SELECT, .value = stlink->adi.ap_select },
		{ .request = CYC_REQUEST_AP | AP_CSW, .value = stlink->adi.csw },
	};
	int status = open_port(stlink, (uint8_t)(stlink->adi.ap_select >> 24), err);

	/* A list has no CSW of its own, and keeps the upper bits that it finds. */
	if (!status && !stlink->has_csw && cyc_stlink_has(stlink, CYC_STLINK_HAS_LISTS)) {
		status = transfer(&stlink->adi, set_csw, CYC_COUNT(set_csw), err);
		stlink->has_csw = !status;
	}
	return status;
}
