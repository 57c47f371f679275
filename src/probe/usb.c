/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probe/usb.h"

#include "base/text.h"

#include <libusb.h>
#include <stdio.h>
#include <string.h>

#define MAX_HUB_DEPTH 7
#define VENDOR_SEGGER 0x1366
#define VENDOR_ST 0x0483
#define PACKED_SERIAL_BYTES 12

struct device {
	libusb_device_handle *handle; /* NULL if it cannot be opened */
	struct cyc_probe probe;
};

static void get_path(libusb_device *device, char *path, size_t size)
{
	uint8_t ports[MAX_HUB_DEPTH];
	const int depth = libusb_get_port_numbers(device, ports, sizeof(ports));
	size_t used = (size_t)snprintf(path, size, "%u", libusb_get_bus_number(device));

	for (int i = 0; i < depth && used < size; i++)
		used += (size_t)snprintf(path + used, size - used, "%c%u", i ? '.' : '-', ports[i]);
}

/* From the device itself; without permission to ask it, from the copy that Linux keeps in attribute. */
static void get_string(const struct device *device, uint8_t index, const char *attribute, char *text,
		       size_t size)
{
	char path[128];

	text[0] = '\0';
	if (!index)
		return;
	if (!device->handle ||
	    libusb_get_string_descriptor_ascii(device->handle, index, (unsigned char *)text, (int)size) < 0) {
		snprintf(path, sizeof(path), "/sys/bus/usb/devices/%s%s", device->probe.usb_path, attribute);

		FILE *file = fopen(path, "re");

		if (!file || !fgets(text, (int)size, file))
			text[0] = '\0';
		if (file)
			fclose(file);
		text[strcspn(text, "\n")] = '\0';
	}
	cyc_text_clean(text);
}

/* An old ST-Link/V2 gives the 12 bytes of its serial number as characters. Other tools show them in hex. */
static void unpack_stlink_serial(struct device *device, uint8_t index)
{
	uint8_t raw[64];

	if (!device->handle || !index ||
	    libusb_get_string_descriptor(device->handle, index, 0x0409, raw, sizeof(raw)) !=
		    2 + 2 * PACKED_SERIAL_BYTES)
		return;
	for (size_t i = 0; i < PACKED_SERIAL_BYTES; i++)
		snprintf(device->probe.serial + 2 * i, 3, "%02X", raw[2 + 2 * i]);
}

static bool is_endpoint(const struct libusb_interface_descriptor *interface, uint8_t index, uint8_t direction)
{
	return index < interface->bNumEndpoints &&
	       (interface->endpoint[index].bmAttributes & LIBUSB_TRANSFER_TYPE_MASK) ==
		       LIBUSB_TRANSFER_TYPE_BULK &&
	       (interface->endpoint[index].bEndpointAddress & LIBUSB_ENDPOINT_DIR_MASK) == direction;
}

/* Serial ports and drives on the same probe have bulk endpoints and similar names; KitProg3 uses class 0. */
static bool may_be_dap_v2(const struct libusb_interface_descriptor *interface)
{
	return (interface->bInterfaceClass == LIBUSB_CLASS_VENDOR_SPEC || interface->bInterfaceClass == 0) &&
	       is_endpoint(interface, 0, LIBUSB_ENDPOINT_OUT) &&
	       is_endpoint(interface, 1, LIBUSB_ENDPOINT_IN);
}

/* Keyboards and mice have a boot protocol. */
static bool may_be_dap_v1(const struct libusb_interface_descriptor *interface)
{
	return interface->bInterfaceClass == LIBUSB_CLASS_HID && !interface->bInterfaceProtocol &&
	       interface->bNumEndpoints;
}

static void use_interface(struct cyc_probe *probe, const struct libusb_interface_descriptor *interface)
{
	probe->kind = CYC_PROBE_CMSIS_DAP;
	probe->is_hid = interface->bInterfaceClass == LIBUSB_CLASS_HID;
	probe->interface = interface->bInterfaceNumber;
	probe->endpoint_size = interface->endpoint[0].wMaxPacketSize & 0x7ff;
	if (probe->is_hid)
		return;
	probe->endpoint_out = interface->endpoint[0].bEndpointAddress;
	probe->endpoint_in = interface->endpoint[1].bEndpointAddress;
}

static bool names_dap(const char *text)
{
	return strstr(text, "CMSIS-DAP") || strstr(text, "CMSIS_DAP");
}

/* It and its clones speak CMSIS-DAP without saying so. */
static bool is_wch_link(const struct cyc_probe *probe)
{
	const uint32_t id = (uint32_t)probe->vendor_id << 16 | probe->product_id;

	return id == 0x1a868011 || id == 0x1a868012 || id == 0x2a868011;
}

/* Version 2 beats version 1, and an interface that has the name beats one whose device has it. */
static void find_dap_interface(struct device *device, const struct libusb_config_descriptor *config)
{
	const bool product_is_dap = names_dap(device->probe.product) || is_wch_link(&device->probe);
	uint32_t best = 0;

	device->probe.configuration = config->bConfigurationValue;

	for (uint8_t i = 0; i < config->bNumInterfaces; i++) {
		const struct libusb_interface_descriptor *interface = config->interface[i].altsetting;
		char attribute[32];
		char name[128];

		if (!interface || !(may_be_dap_v2(interface) || may_be_dap_v1(interface)))
			continue;
		snprintf(attribute, sizeof(attribute), ":%u.%u/interface", config->bConfigurationValue,
			 interface->bInterfaceNumber);
		get_string(device, interface->iInterface, attribute, name, sizeof(name));

		const bool named = names_dap(name);
		uint32_t rank = named ? 4 : 1;

		if (may_be_dap_v1(interface))
			rank = named ? 3 : 2;
		if ((named || product_is_dap) && rank > best) {
			best = rank;
			use_interface(&device->probe, interface);
		}
	}
}

static enum cyc_probe_kind kind_by_id(uint16_t vendor, uint16_t product)
{
	static const uint16_t stlinks[] = { 0x3742, 0x3744, 0x3748, 0x374a, 0x374b, 0x374d, 0x374e,
					    0x374f, 0x3752, 0x3753, 0x3754, 0x3755, 0x3757 };

	for (size_t i = 0; vendor == VENDOR_ST && i < CYC_COUNT(stlinks); i++) {
		if (product == stlinks[i])
			return CYC_PROBE_STLINK;
	}
	return vendor == VENDOR_SEGGER ? CYC_PROBE_JLINK : CYC_PROBE_ANY;
}

static bool is_worth_opening(const struct libusb_config_descriptor *config)
{
	for (uint8_t i = 0; i < config->bNumInterfaces; i++) {
		const struct libusb_interface_descriptor *interface = config->interface[i].altsetting;

		if (interface && (may_be_dap_v2(interface) || may_be_dap_v1(interface)))
			return true;
	}
	return false;
}

/* The kind is CYC_PROBE_ANY for what is no probe. */
static struct cyc_probe identify(libusb_device *usb)
{
	struct libusb_device_descriptor descriptor;
	struct libusb_config_descriptor *config;
	struct device device = { 0 };
	struct cyc_probe *probe = &device.probe;

	if (libusb_get_device_descriptor(usb, &descriptor) || libusb_get_config_descriptor(usb, 0, &config))
		return *probe;
	probe->vendor_id = descriptor.idVendor;
	probe->product_id = descriptor.idProduct;
	probe->release = descriptor.bcdDevice;
	probe->kind = kind_by_id(descriptor.idVendor, descriptor.idProduct);
	if (probe->kind != CYC_PROBE_ANY || is_worth_opening(config)) {
		get_path(usb, probe->usb_path, sizeof(probe->usb_path));
		probe->denied = libusb_open(usb, &device.handle) == LIBUSB_ERROR_ACCESS;
		get_string(&device, descriptor.iProduct, "/product", probe->product, sizeof(probe->product));
		find_dap_interface(&device, config);
		if (probe->kind != CYC_PROBE_ANY)
			get_string(&device, descriptor.iSerialNumber, "/serial", probe->serial,
				   sizeof(probe->serial));
		if (probe->kind == CYC_PROBE_STLINK)
			unpack_stlink_serial(&device, descriptor.iSerialNumber);
		libusb_close(device.handle);
	}
	libusb_free_config_descriptor(config);
	return *probe;
}

int cyc_usb_scan(cyc_probe_list *list, struct cyc_error *err)
{
	libusb_context *context;
	libusb_device **devices;
	int status = 0;

	/* It fails where there is no USB at all, as in a container: that is no probe, not an error. */
	if (libusb_init(&context))
		return 0;

	const ssize_t count = libusb_get_device_list(context, &devices);

	for (ssize_t i = 0; i < count && !status; i++) {
		const struct cyc_probe probe = identify(devices[i]);

		if (probe.kind == CYC_PROBE_ANY)
			continue;

		struct cyc_probe *slot = cyc_array_push(list);

		if (slot)
			*slot = probe;
		else
			status = cyc_fail_memory(err);
	}
	if (count >= 0)
		libusb_free_device_list(devices, 1);
	libusb_exit(context);
	return status;
}

int cyc_usb_fail(const struct cyc_probe *probe, int code, struct cyc_error *err)
{
	if (code == LIBUSB_ERROR_ACCESS)
		return cyc_probe_fail_denied(probe, err);
	if (code == LIBUSB_ERROR_BUSY)
		return cyc_probe_fail_held(probe, err);
	if (code == LIBUSB_ERROR_NO_DEVICE)
		return cyc_probe_fail_unplugged(err);
	return cyc_fail(err, CYC_NO_PROBE, "cannot open the probe at USB %s (%s); plug it in again",
			probe->usb_path, libusb_strerror(code));
}

int cyc_usb_open(libusb_context *context, const struct cyc_probe *probe, libusb_device_handle **handle,
		 struct cyc_error *err)
{
	libusb_device **devices;
	const ssize_t count = libusb_get_device_list(context, &devices);
	int code = LIBUSB_ERROR_NO_DEVICE;

	if (count < 0)
		return cyc_usb_fail(probe, (int)count, err);
	for (ssize_t i = 0; i < count && code; i++) {
		char path[sizeof(probe->usb_path)];

		get_path(devices[i], path, sizeof(path));
		if (strcmp(path, probe->usb_path) == 0)
			code = libusb_open(devices[i], handle);
	}
	libusb_free_device_list(devices, 1);
	return code ? cyc_usb_fail(probe, code, err) : 0;
}
