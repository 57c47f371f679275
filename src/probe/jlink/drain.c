/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probe/jlink/jlink.h"
#include "probe/usb.h"

#include <libusb.h>
#include <string.h>

#define GET_CAPABILITIES 0xe8
#define CAPABILITIES_SIZE 4
#define GET_STATUS 0x07
#define STATUS_SIZE 8

/* Longer than the longest shift. */
#define ANSWER_TIMEOUT_MS 700
#define QUIET_MS 5
#define MAX_STALE_ANSWERS 1000
#define FILLER_SIZE 64
#define LONGEST_COMMAND 16388

struct pipe {
	libusb_device_handle *handle;
	uint8_t in;
	uint8_t out;
};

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

static void ask(const struct pipe *pipe, uint8_t command, int count)
{
	uint8_t commands[FILLER_SIZE];
	int sent;

	memset(commands, command, sizeof(commands));
	libusb_bulk_transfer(pipe->handle, pipe->out, commands, count, &sent, ANSWER_TIMEOUT_MS);
}

/* Reads until the probe is quiet after an answer that may be ours, by its size. False if nothing came. */
static bool read_answers(const struct pipe *pipe, int our_size, unsigned int first_timeout_ms)
{
	unsigned int timeout_ms = first_timeout_ms;
	uint32_t count = 0;

	for (; count < MAX_STALE_ANSWERS; count++) {
		uint8_t answer[2048];
		int size;

		if (libusb_bulk_transfer(pipe->handle, pipe->in, answer, sizeof(answer), &size, timeout_ms))
			break;
		timeout_ms = size == our_size ? QUIET_MS : ANSWER_TIMEOUT_MS;
	}
	return count > 0;
}

static void end_command(const struct pipe *pipe)
{
	read_answers(pipe, CAPABILITIES_SIZE, QUIET_MS);
	/* A stale answer may still be in the making, but it comes before the answer to this. */
	ask(pipe, GET_CAPABILITIES, 1);
	if (read_answers(pipe, CAPABILITIES_SIZE, ANSWER_TIMEOUT_MS))
		return;
	/* The probe waits for the rest of a long command. As SWD, these bytes hold no valid request. */
	for (size_t sent = 0; sent < LONGEST_COMMAND; sent += FILLER_SIZE) {
		ask(pipe, GET_CAPABILITIES, FILLER_SIZE);
		if (read_answers(pipe, CAPABILITIES_SIZE, 1))
			return;
	}
	read_answers(pipe, CAPABILITIES_SIZE, ANSWER_TIMEOUT_MS);
}

static void drain_pipe(const struct pipe *pipe)
{
	end_command(pipe);
	/* A pause among many equal answers can pass for the end, but not for this one. */
	ask(pipe, GET_STATUS, 1);
	read_answers(pipe, STATUS_SIZE, ANSWER_TIMEOUT_MS);
}

static int drain_interface(libusb_device_handle *handle, const struct libusb_interface_descriptor *interface)
{
	const int code = libusb_claim_interface(handle, interface->bInterfaceNumber);
	struct pipe pipe = { .handle = handle };

	if (code)
		return code;
	for (uint8_t i = 0; i < interface->bNumEndpoints; i++) {
		const uint8_t address = interface->endpoint[i].bEndpointAddress;

		*(address & LIBUSB_ENDPOINT_IN ? &pipe.in : &pipe.out) = address;
	}
	drain_pipe(&pipe);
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
