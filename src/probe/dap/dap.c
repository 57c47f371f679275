/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CMSIS-DAP back end: setting a probe up. */
#include "probe/dap/link.h"

#include "base/bytes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum command {
	DAP_INFO = 0x00,
	DAP_CONNECT = 0x02,
	DAP_DISCONNECT = 0x03,
	DAP_TRANSFER_CONFIGURE = 0x04,
	DAP_SWJ_CLOCK = 0x11,
	DAP_SWJ_SEQUENCE = 0x12,
	DAP_SWD_CONFIGURE = 0x13,
	DAP_SWD_SEQUENCE = 0x1d,
};

enum info {
	INFO_PROTOCOL_VERSION = 0x04,
	INFO_FIRMWARE_VERSION = 0x09,
	INFO_CAPABILITIES = 0xf0,
	INFO_PACKET_COUNT = 0xfe,
	INFO_PACKET_SIZE = 0xff,
};

/* USB vendor and product. */
#define DEBUGPROBE 0x2e8a000cU
#define ORBTRACE 0x12093443U
#define DEBUGPROBE_QUEUES_SINCE 0x0220

#define PORT_SWD 1
#define SEQUENCE_INPUT 0x80
#define TARGETSEL_REQUEST 0x99

/* How long the probe repeats a wait, or a request that the target answers with WAIT, in wire time. */
#define MATCH_US 2000
#define WAIT_US 10000

/* A command whose answer is one byte. what completes "the probe cannot". */
static int order(struct cyc_dap *dap, const uint8_t *request, size_t size, uint8_t success, const char *what,
		 struct cyc_error *err)
{
	const uint8_t *answer;
	const int status = cyc_dap_command(dap, request, size, 2, &answer, err);

	if (!status && answer[1] != success)
		return cyc_fail(err, CYC_UNSUPPORTED, "the probe cannot %s", what);
	return status;
}

static int get_info(struct cyc_dap *dap, enum info id, size_t size, uint32_t *value, struct cyc_error *err)
{
	const uint8_t request[] = { DAP_INFO, (uint8_t)id };
	const uint8_t *answer;
	const int status = cyc_dap_command(dap, request, sizeof(request), 2 + size, &answer, err);

	if (status)
		return status;
	/* Only the capabilities have grown a second byte. */
	if (answer[1] != size && (id != INFO_CAPABILITIES || answer[1] != 2))
		return cyc_dap_fail_garbled(dap, "it cannot describe itself", err);
	*value = size == 1 ? answer[2] : cyc_get_le16(answer + 2);
	return 0;
}

static void append_info(struct cyc_dap *dap, enum info id, const char *label, char *text, size_t size)
{
	const uint8_t request[] = { DAP_INFO, (uint8_t)id };
	const size_t used = strlen(text);
	struct cyc_error ignored;
	const uint8_t *answer;
	size_t length;

	cyc_dap_land_all(dap);
	if (!cyc_dap_send(dap, request, sizeof(request), &ignored) &&
	    !cyc_dap_receive(dap, DAP_INFO, 2, &answer, &length, &ignored) && answer[1] > 1)
		snprintf(text + used, size - used, "%s%s %.*s", used ? ", " : "", label,
			 (int)CYC_MIN(answer[1], length - 2), (const char *)answer + 2);
}

static void dap_get_version(struct cyc_link *link, char *text, size_t size)
{
	append_info((struct cyc_dap *)link, INFO_PROTOCOL_VERSION, "CMSIS-DAP", text, size);
	append_info((struct cyc_dap *)link, INFO_FIRMWARE_VERSION, "firmware", text, size);
}

static int set_clock(struct cyc_dap *dap, uint32_t hz, struct cyc_error *err)
{
	uint8_t request[5] = { DAP_SWJ_CLOCK };

	cyc_put_le32(request + 1, hz);
	return order(dap, request, sizeof(request), 0, "run at that --speed", err);
}

static int wire_sequence(struct cyc_adi *adi, const uint8_t *bits, size_t count, struct cyc_error *err)
{
	uint8_t request[2 + 32] = { DAP_SWJ_SEQUENCE, (uint8_t)count };
	const size_t bytes = (count + 7) / 8;

	memcpy(request + 2, bits, bytes);

	const int status = order((struct cyc_dap *)adi, request, 2 + bytes, 0, "drive the SWD lines", err);

	/* An EDBG falls back to its default clock after each sequence. */
	return status ? status : set_clock((struct cyc_dap *)adi, adi->link.info.speed_hz, err);
}

static int wire_select_target(struct cyc_adi *adi, uint32_t id, struct cyc_error *err)
{
	/* The request, five clocks in which nobody answers, then the data, its parity and two idle clocks. */
	uint8_t request[] = {
		DAP_SWD_SEQUENCE, 3, 8, TARGETSEL_REQUEST, SEQUENCE_INPUT | 5, 35, 0, 0, 0, 0, 0
	};

	cyc_put_le32(request + 6, id);
	request[10] = (uint8_t)__builtin_parity(id);
	return order((struct cyc_dap *)adi, request, sizeof(request), 0, "select one port of several", err);
}

static int learn_limits(struct cyc_dap *dap, struct cyc_error *err)
{
	struct cyc_link_info *info = &dap->adi.link.info;
	uint32_t size = 0;
	uint32_t count = 0;
	uint32_t capabilities = 0;
	int status = get_info(dap, INFO_PACKET_SIZE, 2, &size, err);

	if (!status)
		status = get_info(dap, INFO_PACKET_COUNT, 1, &count, err);
	if (!status)
		status = get_info(dap, INFO_CAPABILITIES, 1, &capabilities, err);
	if (status)
		return status;
	if (size < CYC_DAP_MIN_PACKET || !count)
		return cyc_dap_fail_garbled(dap, "it reports an impossible packet size or count", err);
	dap->capabilities = (uint8_t)capabilities;
	dap->pipe->packet_size = CYC_MIN(size, CYC_DAP_MAX_PACKET);
	info->depth = CYC_MIN(count, CYC_LINK_MAX_DEPTH);
	info->reads_per_packet = (dap->pipe->packet_size - 3) / 4;
	info->waits_on_probe = true;
	return 0;
}

static void allow_for_model(struct cyc_dap *dap, const struct cyc_probe *probe)
{
	struct cyc_link_info *info = &dap->adi.link.info;
	const uint32_t id = (uint32_t)probe->vendor_id << 16 | probe->product_id;

	/* It sends a mask to the debug port's ABORT register, and does not stop reading at a match. */
	if (id == ORBTRACE)
		info->waits_on_probe = false;
	if (id == DEBUGPROBE && probe->release < DEBUGPROBE_QUEUES_SINCE) {
		info->depth = 1;
		snprintf(info->advice, sizeof(info->advice),
			 "this probe's firmware can lose queued commands, so cyccnt sends one at a time; "
			 "update it "
			 "to debugprobe 2.3.1 or later for more speed");
	}
}

static uint16_t transfers_in(uint32_t speed_hz, uint32_t us, uint16_t least)
{
	const uint64_t count = (uint64_t)speed_hz * us / 1000000 / CYC_SWD_TRANSFER_CLOCKS;

	return (uint16_t)CYC_MIN(CYC_MAX(count, least), UINT16_MAX);
}

static int dap_set_speed(struct cyc_link *link, uint32_t hz, struct cyc_error *err)
{
	struct cyc_dap *dap = (struct cyc_dap *)link;
	uint8_t retries[6] = { DAP_TRANSFER_CONFIGURE, 0 };

	cyc_put_le16(retries + 2, transfers_in(hz, WAIT_US, 100));
	cyc_put_le16(retries + 4, transfers_in(hz, MATCH_US, 4));

	const int status = set_clock(dap, hz, err);

	if (status)
		return status;
	link->info.speed_hz = hz;
	return order(dap, retries, sizeof(retries), 0, "set its retries", err);
}

static int configure(struct cyc_dap *dap, struct cyc_error *err)
{
	static const uint8_t connect[] = { DAP_CONNECT, PORT_SWD };
	static const uint8_t no_data_phase[] = { DAP_SWD_CONFIGURE, 0 };
	int status = order(dap, connect, sizeof(connect), PORT_SWD, "speak SWD", err);

	if (!status)
		status = dap_set_speed(&dap->adi.link, dap->adi.link.info.speed_hz, err);
	if (!status)
		status = order(dap, no_data_phase, sizeof(no_data_phase), 0, "set up SWD", err);
	return status;
}

static void dap_submit(struct cyc_link *link, struct cyc_batch *batch)
{
	if (link->info.waits_on_probe)
		cyc_dap_submit(link, batch);
	else
		cyc_dap_submit_waiting_on_host(link, batch);
}

static int dap_reconnect(struct cyc_link *link, struct cyc_error *err)
{
	return cyc_adi_reattach((struct cyc_adi *)link, err);
}

static void dap_close(struct cyc_link *link)
{
	static const uint8_t disconnect[] = { DAP_DISCONNECT };
	struct cyc_dap *dap = (struct cyc_dap *)link;
	struct cyc_error ignored;

	if (link->info.depth && link->failure.status != CYC_NO_PROBE)
		cyc_adi_detach(&dap->adi);
	if (link->info.depth && link->failure.status != CYC_NO_PROBE)
		order(dap, disconnect, sizeof(disconnect), 0, "let go", &ignored);
	if (dap->pipe)
		dap->pipe->ops->close(dap->pipe);
	free(dap);
}

static int open_pipe(struct cyc_dap *dap, const struct cyc_probe *probe, struct cyc_error *err)
{
	if (!probe->is_hid)
		return cyc_dap_bulk_open(probe, &dap->pipe, err);
#if HAVE_HID
	return cyc_dap_hid_open(probe, &dap->pipe, err);
#else
	return cyc_fail(
		err, CYC_UNSUPPORTED,
		"this build of cyccnt lacks hidapi, which CMSIS-DAP v1 probes need; reach the probe through "
		"OpenOCD with -f");
#endif
}

int cyc_dap_open(const struct cyc_probe *probe, const struct cyc_probe_options *options,
		 struct cyc_link **link, struct cyc_error *err)
{
	static const struct cyc_link_ops link_ops = {
		.submit = dap_submit,
		.collect = cyc_dap_collect,
		.reconnect = dap_reconnect,
		.close = dap_close,
		.get_version = dap_get_version,
		.set_speed = dap_set_speed,
		.swo_start = cyc_dap_swo_start,
		.swo_read = cyc_dap_swo_read,
		.swo_stop = cyc_dap_swo_stop,
	};
	static const struct cyc_wire_ops wire_ops = {
		.sequence = wire_sequence,
		.select_target = wire_select_target,
		.transfer = cyc_dap_transfer,
	};
	struct cyc_dap *dap = calloc(1, sizeof(*dap));

	if (!dap)
		return cyc_fail_memory(err);
	dap->adi.link.ops = &link_ops;
	dap->adi.wire = &wire_ops;
	/* The answers to a killed program's last packets are still in the probe. */
	dap->out_of_step = true;
	cyc_probe_describe(probe, options, &dap->adi.link.info);

	int status = open_pipe(dap, probe, err);

	if (!status)
		status = learn_limits(dap, err);
	if (!status)
		allow_for_model(dap, probe);
	if (!status)
		status = configure(dap, err);
	if (!status)
		status = cyc_adi_attach(&dap->adi, options, err);
	if (status) {
		dap->adi.link.failure = *err;
		dap_close(&dap->adi.link);
		return status;
	}
	*link = &dap->adi.link;
	return 0;
}
