/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/probe/device.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/clock.h"

#include <glib.h>
#include <string.h>

enum {
	DEVICE = 1,
	CONFIGURATION,
	STRING,
	INTERFACE,
	ENDPOINT,
	HID = 0x21,
	HID_REPORT
};
enum {
	GET_STATUS = 0,
	GET_DESCRIPTOR = 6,
	GET_CONFIGURATION = 8
};

#define SERIAL_STRING 3U

#define LOW(value) (uint8_t)(value)
#define HIGH(value) (uint8_t)((value) >> 8)

static void append(struct sim_device *device, const uint8_t *descriptor)
{
	memcpy(device->descriptors + device->descriptors_size, descriptor, descriptor[0]);
	device->descriptors_size += descriptor[0];
}

static void append_endpoint(struct sim_device *device, uint8_t address)
{
	append(device, (uint8_t[]){ 7, ENDPOINT, address, device->is_hid ? 3 : 2, LOW(device->endpoint_size),
				    HIGH(device->endpoint_size), device->is_hid });
}

/* One vendor-defined input report and one output report. */
static int describe_reports(const struct sim_device *device, uint8_t *answer)
{
	const uint8_t items[] = { 0x06,
				  0,
				  0xff,
				  0x09,
				  1,
				  0xa1,
				  1,
				  0x15,
				  0,
				  0x26,
				  0xff,
				  0,
				  0x75,
				  8,
				  0x96,
				  LOW(device->endpoint_size),
				  HIGH(device->endpoint_size),
				  0x09,
				  1,
				  0x81,
				  2,
				  0x09,
				  1,
				  0x91,
				  2,
				  0xc0 };

	memcpy(answer, items, sizeof(items));
	return sizeof(items);
}

static void build_descriptors(struct sim_device *device, bool is_jlink)
{
	uint8_t reports[32], subclass = is_jlink ? 0xff : 0;

	append(device, (uint8_t[]){ 18, DEVICE, 0, 2, 0, 0, 0, 64, LOW(device->vendor), HIGH(device->vendor),
				    LOW(device->product_id), HIGH(device->product_id), LOW(device->release),
				    HIGH(device->release), 1, 2, *device->serial ? 3 : 0, 1 });
	append(device, (uint8_t[]){ 9, CONFIGURATION, 0, 0, 1, 1, 0, 0x80, 50 });
	append(device, (uint8_t[]){ 9, INTERFACE, 0, 0, device->swo_endpoint ? 3 : 2,
				    device->is_hid ? 3 : 0xff, subclass, subclass, 4 });
	if (device->is_hid)
		append(device, (uint8_t[]){ 9, HID, 0x11, 1, 0, 1, HID_REPORT,
					    (uint8_t)describe_reports(device, reports), 0 });
	append_endpoint(device, device->out_endpoint);
	append_endpoint(device, SIM_IN_ENDPOINT);
	if (device->swo_endpoint)
		append_endpoint(device, device->swo_endpoint);
	cyc_put_le16(device->descriptors + SIM_DEVICE_DESCRIPTOR_BYTES + 2,
		     (uint16_t)(device->descriptors_size - SIM_DEVICE_DESCRIPTOR_BYTES));
}

static void pose_as_model(struct sim_device *device, enum sim_dap_model model)
{
	static const struct {
		uint16_t vendor, product_id, release;
		const char *product;
	} models[] = {
		[SIM_DAP_OLD_DEBUGPROBE] = { 0x2e8a, 0x000c, 0x0103, "Virtual Debug Probe (CMSIS-DAP)" },
		[SIM_DAP_RS] = { 0x1209, 0x4853, 0x0100, "Virtual CMSIS_DAP" },
		[SIM_DAP_ORBTRACE] = { 0x1209, 0x3443, 0x0100, "Virtual Orbtrace CMSIS-DAP" },
		[SIM_DAP_EDBG] = { 0x03eb, 0x2111, 0x0101, "Virtual EDBG CMSIS-DAP" },
		[SIM_DAP_WCH_LINK] = { 0x1a86, 0x8012, 0x0100, "Virtual WCH-Link" },
	};

	device->vendor = models[model].vendor;
	device->product_id = models[model].product_id;
	device->release = models[model].release;
	device->product = device->interface = models[model].product;
}

void sim_device_describe(struct sim_device *device, const struct sim_config *config)
{
	static const struct sim_device models[] = {
		[SIM_CMSIS_DAP] = { 0x0d28, 0x0204, 0, "cyccnt", "Virtual CMSIS-DAP", "CMSIS-DAP v2", "SIM" },
		[SIM_CMSIS_DAP_V1] = { 0x0d28, 0x0204, 0, "cyccnt", "Virtual CMSIS-DAP", "CMSIS-DAP v1",
				       "SIM", .is_hid = true },
		[SIM_JLINK] = { 0x1366, 0x0101, 512, "cyccnt", "Virtual J-Link", "BULK interface",
				"00090000" },
		[SIM_STLINK] = { 0x0483, 0x374b, 64, "cyccnt", "Virtual STLink", "ST-Link Debug",
				 "0670FF00000000000000", .swo_endpoint = 0x82 },
		[SIM_STLINK_V2] = { 0x0483, 0x3748, 64, "cyccnt", "Virtual STLink V2", "ST Link",
				    "55FF6C00000000000000", .packs_serial = true, .swo_endpoint = 0x83 },
		[SIM_STLINK_V3] = { 0x0483, 0x374e, 512, "cyccnt", "Virtual STLINK-V3", "ST-Link Debug",
				    "002A0000000000000000", .swo_endpoint = 0x82 },
	};

	*device = models[config->probe];
	device->release = 0x0100;
	if (config->dap_model && config->probe <= SIM_CMSIS_DAP_V1)
		pose_as_model(device, (enum sim_dap_model)config->dap_model);
	device->out_endpoint = config->probe == SIM_STLINK_V2 ? 0x02 : 0x01;
	if (config->serial || config->no_serial)
		snprintf(device->serial, sizeof(device->serial), "%s",
			 config->no_serial ? "" : config->serial);
	else
		snprintf(device->serial + strlen(device->serial), 8, "%04u",
			 config->index % SIM_MAX_BOARDS + 1);
	if (device->is_hid) {
		device->endpoint_size = (uint16_t)CYC_MIN(config->packet_size, 1024);
		device->interval = device->endpoint_size == 64 ? CYC_NS_PER_MS : 125 * CYC_NS_PER_US;
	} else if (config->probe == SIM_CMSIS_DAP) {
		device->endpoint_size = config->packet_size < 512 ? 64 : 512;
		device->swo_endpoint = config->swo == SIM_SWO_ENDPOINT ? 0x82 : 0;
	}
	build_descriptors(device, config->probe == SIM_JLINK);
}

static int describe_string(const struct sim_device *device, unsigned index, uint8_t *answer)
{
	const char *strings[] = { NULL, device->maker, device->product, device->serial, device->interface };
	size_t size = 2;

	if (index >= CYC_COUNT(strings) || (index && !*strings[index]))
		return -1;
	if (!index) {
		cyc_put_le16(answer + size, 0x0409);
		size += 2;
	}
	for (const char *text = strings[index]; text && *text; text++, size += 2) {
		int unit = (uint8_t)*text;

		if (device->packs_serial && index == SERIAL_STRING && g_ascii_isxdigit(text[0]) &&
		    g_ascii_isxdigit(text[1])) {
			unit = g_ascii_xdigit_value(text[0]) << 4 | g_ascii_xdigit_value(text[1]);
			text++;
		}
		cyc_put_le16(answer + size, (uint16_t)unit);
	}
	answer[0] = (uint8_t)size;
	answer[1] = STRING;
	return (int)size;
}

static int describe(const struct sim_device *device, unsigned type, unsigned index, uint8_t *answer)
{
	size_t start = type == DEVICE ? 0 : SIM_DEVICE_DESCRIPTOR_BYTES;
	size_t end = type == DEVICE ? SIM_DEVICE_DESCRIPTOR_BYTES : device->descriptors_size;

	if (type == STRING)
		return describe_string(device, index, answer);
	if (type == HID_REPORT && device->is_hid)
		return describe_reports(device, answer);
	if (type != DEVICE && type != CONFIGURATION)
		return -1;
	memcpy(answer, device->descriptors + start, end - start);
	return (int)(end - start);
}

int sim_device_control(const struct sim_device *device, const uint8_t *setup, uint8_t *answer)
{
	if (!(setup[0] & 0x80))
		return cyc_get_le16(setup + 6) ? -1 : 0;
	if (setup[0] & 0x60)
		return -1;
	if (setup[1] == GET_DESCRIPTOR)
		return describe(device, setup[3], setup[2], answer);
	cyc_put_le16(answer, setup[1] == GET_CONFIGURATION);
	return setup[1] == GET_STATUS ? 2 : setup[1] == GET_CONFIGURATION ? 1 : -1;
}
