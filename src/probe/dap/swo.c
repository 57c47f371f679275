/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CMSIS-DAP back end: SWO, fetched with DAP_SWO_Data, which every probe that has SWO answers. */
#include "probe/dap/link.h"

#include "base/bytes.h"

#include <string.h>

enum command {
	DAP_SWO_TRANSPORT = 0x17,
	DAP_SWO_MODE = 0x18,
	DAP_SWO_BAUDRATE = 0x19,
	DAP_SWO_CONTROL = 0x1a,
	DAP_SWO_DATA = 0x1c,
};

#define CAPABILITY_SWO_UART 0x04U
#define TRANSPORT_POLLED 1
#define MODE_UART 1
#define STATUS_ACTIVE 0x01U
#define STATUS_ERROR_OR_OVERRUN 0xc0U
#define DATA_HEADER_SIZE 4U

static int set(struct cyc_dap *dap, enum command command, uint8_t value, struct cyc_error *err)
{
	const uint8_t request[] = { (uint8_t)command, value };
	const uint8_t *answer;
	const int status = cyc_dap_command(dap, request, sizeof(request), 2, &answer, err);

	if (!status && answer[1])
		return cyc_fail(err, CYC_UNSUPPORTED, "the probe refuses to capture SWO (command 0x%02x)",
				request[0]);
	return status;
}

int cyc_dap_swo_start(struct cyc_link *link, uint32_t baud, uint32_t trace_hz, uint32_t *actual_baud,
		      struct cyc_error *err)
{
	struct cyc_dap *dap = (struct cyc_dap *)link;
	uint8_t request[5] = { DAP_SWO_BAUDRATE };
	const uint8_t *answer;

	(void)trace_hz;
	if (!(dap->capabilities & CAPABILITY_SWO_UART))
		return cyc_fail(err, CYC_UNSUPPORTED, "this probe (%s) cannot capture SWO",
				link->info.product);
	cyc_put_le32(request + 1, baud);

	int status = set(dap, DAP_SWO_CONTROL, 0, err);

	if (!status)
		status = set(dap, DAP_SWO_TRANSPORT, TRANSPORT_POLLED, err);
	if (!status)
		status = set(dap, DAP_SWO_MODE, MODE_UART, err);
	if (!status)
		status = cyc_dap_command(dap, request, sizeof(request), sizeof(request), &answer, err);
	if (status)
		return status;
	*actual_baud = cyc_get_le32(answer + 1);
	return *actual_baud ? set(dap, DAP_SWO_CONTROL, 1, err) : 0;
}

/* Not through cyc_dap_command(), which would repeat it and hide that bytes were lost. */
static int fetch(struct cyc_dap *dap, uint8_t *bytes, size_t wanted, size_t *count, bool *lost,
		 struct cyc_error *err)
{
	uint8_t request[3] = { DAP_SWO_DATA };
	const uint8_t *answer;
	size_t size;

	cyc_put_le16(request + 1, (uint16_t)wanted);

	int status = cyc_dap_send(dap, request, sizeof(request), err);

	if (!status)
		status = cyc_dap_receive(dap, DAP_SWO_DATA, DATA_HEADER_SIZE, &answer, &size, err);
	if (status)
		return status;
	*count = cyc_get_le16(answer + 2);
	if (*count > wanted ||
	    (dap->pipe->pads ? size < dap->pipe->packet_size : size != DATA_HEADER_SIZE + *count))
		return cyc_dap_fail_garbled(dap, "one has the wrong length", err);
	memcpy(bytes, answer + DATA_HEADER_SIZE, *count);
	*lost |= answer[1] & STATUS_ERROR_OR_OVERRUN || !(answer[1] & STATUS_ACTIVE);
	return 0;
}

int cyc_dap_swo_read(struct cyc_link *link, uint8_t *bytes, size_t capacity, size_t *size, bool *lost,
		     struct cyc_error *err)
{
	struct cyc_dap *dap = (struct cyc_dap *)link;
	/* One byte short of a full packet, as for transfers. */
	const size_t room = dap->pipe->packet_size - 1 - DATA_HEADER_SIZE;
	size_t count = room;

	cyc_dap_land_all(dap);
	for (size_t packets = 0; count == room && *size + room <= capacity && packets < CYC_LINK_MAX_DEPTH;
	     packets++) {
		const int status = fetch(dap, bytes + *size, room, &count, lost, err);

		if (status)
			return status;
		*size += count;
	}
	return 0;
}

void cyc_dap_swo_stop(struct cyc_link *link)
{
	struct cyc_dap *dap = (struct cyc_dap *)link;
	struct cyc_error ignored;

	if (dap->capabilities & CAPABILITY_SWO_UART && link->failure.status != CYC_NO_PROBE)
		set(dap, DAP_SWO_CONTROL, 0, &ignored);
}
