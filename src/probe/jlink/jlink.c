/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The J-Link back end: the probe shifts bits, and swd.h does the rest. */
#include "probe/jlink/jlink.h"

#include "base/text.h"
#include "probe/swd/swd.h"

#include <libjaylink/libjaylink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What a probe that does not tell its free memory is taken to hold. */
#define DEFAULT_BYTES 2048
#define COMMAND_OVERHEAD_BYTES 16
/* Wire time. libjaylink gives up on an answer after two seconds, and a job's step must stay short. */
#define LONGEST_SHIFT_MS 500
#define STREAM_BATCH_MS 14
/* Transfers of a streamed batch that are not reads. */
#define STREAM_OVERHEAD 16
#define MIN_STREAM_READS 15
/* libjaylink waits for each USB transfer of this size before it starts the next. A shift of n bytes sends 2n
 * + 4 and takes n + 1. */
#define USB_CHUNK_BYTES 2048
#define CHUNK_SPARE_BYTES 2

#define MAX_SWO_BYTES 65536

#define MAX_SILENCES 3
#define LEAST_TARGET_MV 1000

struct jlink {
	struct cyc_swd swd;
	struct jaylink_context *context;
	struct jaylink_device_handle *handle;
	uint8_t capabilities[JAYLINK_DEV_EXT_CAPS_SIZE];
	struct jaylink_connection connection;
	bool registered;
	bool traces;
	uint32_t silences; /* answers in a row that never came */
};

static bool can(const struct jlink *jlink, enum jaylink_device_capability capability)
{
	return jaylink_has_cap(jlink->capabilities, capability);
}

/* Turns libjaylink's code into a status. */
static int check(struct jlink *jlink, int code, struct cyc_error *err)
{
	jlink->silences = code == JAYLINK_ERR_TIMEOUT ? jlink->silences + 1 : 0;
	if (code == JAYLINK_OK)
		return 0;
	if (code == JAYLINK_ERR_MALLOC)
		return cyc_fail_memory(err);
	/* That is its code for any failed USB transfer. */
	if (code == JAYLINK_ERR || code == JAYLINK_ERR_IO)
		return cyc_probe_fail_unplugged(err);
	if (jlink->silences >= MAX_SILENCES)
		return cyc_fail(err, CYC_NO_PROBE, "the probe has stopped answering; plug it in again");
	return cyc_fail(
		err, CYC_GARBLED,
		"the probe's answers are garbled (%s); try another USB cable or port, or update its firmware",
		jaylink_strerror(code));
}

static int shift(struct cyc_swd *swd, struct cyc_swd_bits *bits, struct cyc_error *err)
{
	struct jlink *jlink = (struct jlink *)swd;
	const int code =
		jaylink_swd_io(jlink->handle, bits->driven, bits->out, bits->in, (uint16_t)bits->count);

	if (code != JAYLINK_ERR_DEV_NO_MEMORY || bits->count / 8 <= CYC_SWD_MIN_BYTES)
		return check(jlink, code, err);
	swd->max_bytes = CYC_MAX(bits->count / 16, CYC_SWD_MIN_BYTES);
	return cyc_fail(err, CYC_BUSY, "the probe is short of memory");
}

static bool is_in_socket(const struct jaylink_device *device, const char *usb_path)
{
	char path[64];
	uint8_t bus;
	uint8_t *ports;
	size_t depth;

	if (jaylink_device_get_usb_bus_ports(device, &bus, &ports, &depth))
		return false;

	size_t used = (size_t)snprintf(path, sizeof(path), "%u", bus);

	for (size_t i = 0; i < depth && used < sizeof(path); i++)
		used += (size_t)snprintf(path + used, sizeof(path) - used, "%c%u", i ? '.' : '-', ports[i]);
	free(ports);
	return strcmp(path, usb_path) == 0;
}

static int open_device(struct jlink *jlink, const struct cyc_probe *probe, struct cyc_error *err)
{
	struct jaylink_device **devices;
	int code = jaylink_init(&jlink->context);

	if (!code)
		code = jaylink_log_set_level(jlink->context, JAYLINK_LOG_LEVEL_NONE);
	/* Any other argument also broadcasts on the network. */
	if (!code)
		code = jaylink_discovery_scan(jlink->context, JAYLINK_HIF_USB);
	if (!code)
		code = jaylink_get_devices(jlink->context, &devices, NULL);
	if (code)
		return cyc_fail(err, CYC_NO_PROBE, "libjaylink cannot look for USB probes (%s)",
				jaylink_strerror(code));

	struct jaylink_device **device = devices;
	int status = 0;

	while (*device && !is_in_socket(*device, probe->usb_path))
		device++;
	if (!*device)
		status = cyc_fail(err, CYC_NO_PROBE,
				  "libjaylink %s does not know the probe at USB %s (%04x:%04x); a newer "
				  "libjaylink may",
				  jaylink_version_package_get_string(), probe->usb_path, probe->vendor_id,
				  probe->product_id);
	else if (jaylink_open(*device, &jlink->handle))
		status = cyc_probe_fail_held(probe, err);
	jaylink_free_devices(devices, true);
	return status;
}

static int introduce(struct jlink *jlink, struct cyc_error *err)
{
	struct jaylink_connection others[JAYLINK_MAX_CONNECTIONS];
	size_t count = 0;
	int code = jaylink_get_caps(jlink->handle, jlink->capabilities);

	if (!code && can(jlink, JAYLINK_DEV_CAP_GET_EXT_CAPS))
		code = jaylink_get_extended_caps(jlink->handle, jlink->capabilities);
	if (code || !can(jlink, JAYLINK_DEV_CAP_REGISTER))
		return check(jlink, code, err);
	cyc_text_copy(jlink->connection.hid, sizeof(jlink->connection.hid), "0.0.0.0");
	code = jaylink_register(jlink->handle, &jlink->connection, others, &count);
	for (size_t i = 0; !code && i < count; i++)
		jlink->registered |= others[i].handle == jlink->connection.handle;
	if (!code && !jlink->registered)
		return cyc_fail(err, CYC_NO_PROBE,
				"the J-Link has no room for another program; close one, or plug it in again");
	return check(jlink, code, err);
}

static int select_swd(struct jlink *jlink, struct cyc_error *err)
{
	uint32_t interfaces = 0;
	int code = JAYLINK_OK;

	if (can(jlink, JAYLINK_DEV_CAP_SELECT_TIF))
		code = jaylink_get_available_interfaces(jlink->handle, &interfaces);
	if (!code && !(interfaces & 1U << JAYLINK_TIF_SWD))
		return cyc_fail(err, CYC_UNSUPPORTED, "the probe cannot speak SWD");
	if (!code)
		code = jaylink_select_interface(jlink->handle, JAYLINK_TIF_SWD, NULL);
	return check(jlink, code, err);
}

/* The probe holds the directions and the levels of a whole shift. */
static int learn_limits(struct jlink *jlink, struct cyc_error *err)
{
	struct cyc_link_info *info = &jlink->swd.adi.link.info;
	const size_t clocks_per_ms = info->speed_hz / 1000;
	uint32_t memory = 2 * DEFAULT_BYTES + COMMAND_OVERHEAD_BYTES;
	const int code = can(jlink, JAYLINK_DEV_CAP_GET_FREE_MEMORY)
				 ? jaylink_get_free_memory(jlink->handle, &memory)
				 : JAYLINK_OK;

	if (code)
		return check(jlink, code, err);
	if (memory < 2 * CYC_SWD_MIN_BYTES + COMMAND_OVERHEAD_BYTES)
		return cyc_fail(err, CYC_UNSUPPORTED, "the probe has only %u bytes free; plug it in again",
				memory);

	const size_t bytes = CYC_MIN((memory - COMMAND_OVERHEAD_BYTES) / 2, CYC_SWD_MAX_BYTES);
	const size_t most = CYC_MIN(CYC_MIN(bytes, STREAM_BATCH_MS * clocks_per_ms / 8),
				    (CYC_BATCH_MAX_VALUES + STREAM_OVERHEAD) * CYC_SWD_TRANSFER_CLOCKS / 8);
	const size_t stream_bytes =
		most < USB_CHUNK_BYTES ? most : most - most % USB_CHUNK_BYTES - CHUNK_SPARE_BYTES;
	const size_t transfers = 8 * stream_bytes / CYC_SWD_TRANSFER_CLOCKS;

	jlink->swd.max_bytes =
		CYC_MAX(CYC_MIN(bytes, LONGEST_SHIFT_MS * clocks_per_ms / 8), CYC_SWD_MIN_BYTES);
	info->reads_per_packet = CYC_MAX(transfers, MIN_STREAM_READS + STREAM_OVERHEAD) - STREAM_OVERHEAD;
	info->depth = 1;
	return 0;
}

static int set_speed(struct cyc_link *link, uint32_t hz, struct cyc_error *err)
{
	struct jlink *jlink = (struct jlink *)link;
	struct jaylink_speed speed = { 0 };
	int code = can(jlink, JAYLINK_DEV_CAP_GET_SPEEDS) ? jaylink_get_speeds(jlink->handle, &speed)
							  : JAYLINK_OK;

	const uint32_t highest_hz = speed.div ? speed.freq / speed.div : 0;

	link->info.speed_is_highest = highest_hz >= 1000 && hz >= highest_hz;
	if (link->info.speed_is_highest)
		hz = highest_hz;
	/* In kHz, and the highest value means adaptive clocking. */
	hz = CYC_MIN(hz, (JAYLINK_SPEED_ADAPTIVE_CLOCKING - 1) * 1000U);
	if (!code)
		code = jaylink_set_speed(jlink->handle, (uint16_t)(hz / 1000));
	if (code)
		return check(jlink, code, err);
	link->info.speed_hz = hz;
	return learn_limits(jlink, err);
}

/* Says what the probe's voltmeter knows of a target that does not answer. */
static int explain(struct jlink *jlink, int status, struct cyc_error *err)
{
	struct jaylink_hardware_status pins;

	if (status != CYC_NO_TARGET || jaylink_get_hardware_status(jlink->handle, &pins))
		return status;
	if (pins.target_voltage < LEAST_TARGET_MV)
		return cyc_fail(
			err, CYC_NO_TARGET,
			"the target has no power: the J-Link measures %.2f V; turn it on, and check the "
			"VTref and ground wires",
			pins.target_voltage / 1000.0);
	cyc_error_append(err, " (the J-Link measures %.2f V)", pins.target_voltage / 1000.0);
	return status;
}

static void swo_stop(struct cyc_link *link)
{
	struct jlink *jlink = (struct jlink *)link;
	struct cyc_error ignored;

	if (jlink->traces && link->failure.status != CYC_NO_PROBE && !jaylink_swo_stop(jlink->handle))
		learn_limits(jlink, &ignored);
	jlink->traces = false;
}

static int swo_start(struct cyc_link *link, uint32_t baud, uint32_t trace_hz, uint32_t *actual_baud,
		     struct cyc_error *err)
{
	struct jlink *jlink = (struct jlink *)link;
	struct jaylink_swo_speed speed = { 0 };
	uint32_t memory = 0;

	(void)trace_hz;
	if (!can(jlink, JAYLINK_DEV_CAP_SWO) || !can(jlink, JAYLINK_DEV_CAP_GET_FREE_MEMORY))
		return cyc_fail(err, CYC_UNSUPPORTED, "this J-Link cannot capture SWO");

	int code = jaylink_swo_stop(jlink->handle);

	if (!code)
		code = jaylink_swo_get_speeds(jlink->handle, JAYLINK_SWO_MODE_UART, &speed);
	if (!code)
		code = jaylink_get_free_memory(jlink->handle, &memory);
	if (code)
		return check(jlink, code, err);

	const uint32_t nearest = (uint32_t)(((uint64_t)speed.freq + baud / 2) / baud);
	const uint32_t divider = CYC_MIN(CYC_MAX(nearest, speed.min_div), speed.max_div);

	*actual_baud = speed.freq / CYC_MAX(divider, 1);
	/* Its buffer comes out of the memory that shifts use too. */
	code = jaylink_swo_start(jlink->handle, JAYLINK_SWO_MODE_UART, *actual_baud,
				 CYC_MIN(memory / 4 * 3, MAX_SWO_BYTES));
	jlink->traces = !code;
	return code ? check(jlink, code, err) : learn_limits(jlink, err);
}

static int swo_read(struct cyc_link *link, uint8_t *bytes, size_t capacity, size_t *size, bool *lost,
		    struct cyc_error *err)
{
	struct jlink *jlink = (struct jlink *)link;
	uint32_t length = (uint32_t)CYC_MIN(capacity, MAX_SWO_BYTES);
	const int code = jaylink_swo_read(jlink->handle, bytes, &length);

	/* libjaylink gives this code for any flag that the probe raises, an overrun among them. */
	*lost = code == JAYLINK_ERR_DEV;
	*size = code ? 0 : length;
	return check(jlink, *lost ? JAYLINK_OK : code, err);
}

static int jlink_reconnect(struct cyc_link *link, struct cyc_error *err)
{
	return explain((struct jlink *)link, cyc_adi_reattach((struct cyc_adi *)link, err), err);
}

static void jlink_close(struct cyc_link *link)
{
	struct jlink *jlink = (struct jlink *)link;
	struct jaylink_connection others[JAYLINK_MAX_CONNECTIONS];
	size_t count;

	if (link->failure.status != CYC_NO_PROBE) {
		swo_stop(link);
		cyc_swd_release(&jlink->swd);
		if (jlink->registered)
			jaylink_unregister(jlink->handle, &jlink->connection, others, &count);
	}
	if (jlink->handle)
		jaylink_close(jlink->handle);
	if (jlink->context)
		jaylink_exit(jlink->context);
	free(jlink);
}

static void jlink_get_version(struct cyc_link *link, char *text, size_t size)
{
	char *version = NULL;
	size_t length = 0;

	if (jaylink_get_firmware_version(((struct jlink *)link)->handle, &version, &length) || !length)
		return;
	cyc_text_copy(text, size, version);
	free(version);
}

int cyc_jlink_open(const struct cyc_probe *probe, const struct cyc_probe_options *options,
		   struct cyc_link **link, struct cyc_error *err)
{
	static const struct cyc_link_ops link_ops = {
		.submit = cyc_swd_submit,
		.reconnect = jlink_reconnect,
		.close = jlink_close,
		.get_version = jlink_get_version,
		.set_speed = set_speed,
		.swo_start = swo_start,
		.swo_read = swo_read,
		.swo_stop = swo_stop,
	};
	struct jlink *jlink = calloc(1, sizeof(*jlink));

	if (!jlink)
		return cyc_fail_memory(err);

	struct cyc_adi *adi = &jlink->swd.adi;

	adi->link.ops = &link_ops;
	jlink->swd.shift = shift;
	cyc_probe_describe(probe, options, &adi->link.info);
	cyc_swd_init(&jlink->swd);

	int status = cyc_jlink_drain(probe, err);

	if (!status)
		status = open_device(jlink, probe, err);
	if (!status)
		status = introduce(jlink, err);
	if (!status)
		status = select_swd(jlink, err);
	if (!status)
		status = set_speed(&adi->link, adi->link.info.speed_hz, err);
	if (!status)
		status = explain(jlink, cyc_adi_attach(adi, options, err), err);
	if (status) {
		adi->link.failure = *err;
		jlink_close(&adi->link);
		return status;
	}
	*link = &adi->link;
	return 0;
}
