/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probe/jlink.h"
#include "probe/usb.h"

#include <libusb.h>

/* Longer than the probe takes to shift a batch of samples. */
#define DRAIN_TIMEOUT_MS 20
#define MAX_STALE_ANSWERS 64

/* The interface that libjaylink takes. */
static const struct libusb_interface_descriptor *find_interface(const struct libusb_config_descriptor *config)
{
	for (uint8_t i = 0; i < config->bNumInterfaces; i++) {
		const struct libusb_interface_descriptor *interface = config->interface[i].altsetting;

		if (interface && interface->bInterfaceClass == LIBUSB_CLASS_VENDOR_SPEC &&
		    interface->bInterfaceSubClass == LIBUSB_CLASS_VENDOR_SPEC &&
		    interface->bNumEndpoints >= 2)
			return interface;
	}
	return NULL;
}

static int drain_interface(libusb_device_handle *handle, const struct libusb_interface_descriptor *interface)
{
	const int code = libusb_claim_interface(handle, interface->bInterfaceNumber);
	uint8_t endpoint = 0;

	if (code)
		return code;
	for (uint8_t i = 0; i < interface->bNumEndpoints; i++) {
		if (interface->endpoint[i].bEndpointAddress & LIBUSB_ENDPOINT_IN)
			endpoint = interface->endpoint[i].bEndpointAddress;
	}
	for (uint32_t i = 0; endpoint && i < MAX_STALE_ANSWERS; i++) {
		uint8_t stale[2048];
		int size;

		if (libusb_bulk_transfer(handle, endpoint, stale, sizeof(stale), &size, DRAIN_TIMEOUT_MS))
			break;
	}
	return libusb_release_interface(handle, interface->bInterfaceNumber);
}

static int drain_device(libusb_device_handle *handle, const struct cyc_probe *probe, struct cyc_error *err)
{
	struct libusb_config_descriptor *config;
	int code = libusb_get_active_config_descriptor(libusb_get_device(handle), &config);

	if (code)
		return cyc_usb_fail(probe, code, err);

	const struct libusb_interface_descriptor *interface = find_interface(config);

	code = interface ? drain_interface(handle, interface) : LIBUSB_ERROR_NOT_SUPPORTED;
	libusb_free_config_descriptor(config);
	return code ? cyc_usb_fail(probe, code, err) : 0;
}

int cyc_jlink_drain(const struct cyc_probe *probe, struct cyc_error *err)
{
	libusb_context *context;
	libusb_device_handle *handle;
	const int code = libusb_init(&context);

	if (code)
		return cyc_usb_fail(probe, code, err);

	int status = cyc_usb_open(context, probe, &handle, err);

	if (!status) {
		status = drain_device(handle, probe, err);
		libusb_close(handle);
	}
	libusb_exit(context);
	return status;
}
