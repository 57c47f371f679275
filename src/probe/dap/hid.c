/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CMSIS-DAP v1: HID reports, through hidapi. */
#include "probe/dap/dap.h"

#include <hidapi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct hid {
	struct cyc_dap_pipe pipe;
	hid_device *device;
	uint8_t answer[CYC_DAP_MAX_PACKET];
};

static int report_send(struct cyc_dap_pipe *pipe, const uint8_t *request, size_t size, struct cyc_error *err)
{
	const struct hid *hid = (struct hid *)pipe;
	/* The report's number, 0, comes first. */
	uint8_t report[1 + CYC_DAP_MAX_PACKET] = { 0 };

	memcpy(report + 1, request, size);
	return hid_write(hid->device, report, 1 + pipe->packet_size) < 0 ? cyc_probe_fail_unplugged(err) : 0;
}

static int report_receive(struct cyc_dap_pipe *pipe, uint32_t timeout_ms, const uint8_t **answer,
			  size_t *size, struct cyc_error *err)
{
	struct hid *hid = (struct hid *)pipe;
	const int length = hid_read_timeout(hid->device, hid->answer, sizeof(hid->answer), (int)timeout_ms);

	if (length < 0)
		return cyc_probe_fail_unplugged(err);
	*answer = hid->answer;
	*size = (size_t)length;
	return 0;
}

/* No hid_exit(): other threads may have probes open. */
static void report_close(struct cyc_dap_pipe *pipe)
{
	struct hid *hid = (struct hid *)pipe;

	hid_close(hid->device);
	free(hid);
}

int cyc_dap_hid_open(const struct cyc_probe *probe, struct cyc_dap_pipe **pipe, struct cyc_error *err)
{
	static const struct cyc_dap_pipe_ops ops = { .send = report_send,
						     .receive = report_receive,
						     .close = report_close };
	struct hid *hid = calloc(1, sizeof(*hid));
	char path[64];

	if (!hid)
		return cyc_fail_memory(err);
	/* hidapi-libusb names an interface as Linux does: socket, configuration, number. */
	snprintf(path, sizeof(path), "%s:%u.%u", probe->usb_path, probe->configuration, probe->interface);
	hid->device = hid_open_path(path);
	if (!hid->device) {
		free(hid);
		return cyc_probe_fail_held(probe, err);
	}
	hid->pipe = (struct cyc_dap_pipe){
		.ops = &ops,
		.packet_size = CYC_MIN(CYC_MAX(probe->endpoint_size, CYC_DAP_MIN_PACKET), CYC_DAP_MAX_PACKET),
		.pads = true,
	};
	*pipe = &hid->pipe;
	return 0;
}
