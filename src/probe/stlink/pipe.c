/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An ST-Link's bulk endpoints, through asynchronous libusb. */
#include "probe/stlink/stlink.h"

#include "base/clock.h"
#include "probe/usb.h"

#include <libusb.h>
#include <stdlib.h>

#define PRODUCT_V1 0x3744
#define PRODUCT_V2 0x3748
#define PRODUCT_V3_LOADER 0x374d
#define PRODUCT_V3PWR_LOADER 0x3755

#define INTERFACE 0
#define ANSWER_ENDPOINT 0x81
#define RESET_NS CYC_NS_PER_S

struct usb_pipe {
	struct cyc_stlink_pipe pipe;
	struct cyc_probe probe;
	libusb_context *context;
	libusb_device_handle *handle;
	struct libusb_transfer *transfers[CYC_STLINK_MAX_MESSAGES + 1];
	size_t started, finished;
	int idle; /* an int, for libusb's event loop */
};

static void LIBUSB_CALL on_done(struct libusb_transfer *transfer)
{
	struct usb_pipe *usb = transfer->user_data;

	usb->idle = ++usb->finished == usb->started;
}

static bool start(struct usb_pipe *usb, uint8_t endpoint, struct cyc_stlink_message message,
		  uint32_t timeout_ms)
{
	/* libusb takes the bytes that it sends as writable too. */
	const union {
		const uint8_t *given;
		uint8_t *writable;
	} bytes = { message.bytes };
	struct libusb_transfer *transfer = usb->transfers[usb->started];

	libusb_fill_bulk_transfer(transfer, usb->handle, endpoint, bytes.writable, (int)message.size, on_done,
				  usb, timeout_ms);
	if (libusb_submit_transfer(transfer))
		return false;
	usb->started++;
	return true;
}

static bool start_all(struct usb_pipe *usb, const struct cyc_stlink_exchange *exchange)
{
	const bool is_v2 = usb->probe.product_id == PRODUCT_V2;
	const uint8_t trace_endpoint = is_v2 ? 0x83 : 0x82;

	usb->started = usb->finished = 0;
	for (size_t i = 0; i < CYC_STLINK_MAX_MESSAGES && exchange->messages[i].size; i++) {
		if (!start(usb, is_v2 ? 0x02 : 0x01, exchange->messages[i], exchange->timeout_ms))
			return false;
	}
	return !exchange->answer_size ||
	       start(usb, exchange->is_trace ? trace_endpoint : ANSWER_ENDPOINT,
		     (struct cyc_stlink_message){ exchange->answer, exchange->answer_size },
		     exchange->timeout_ms);
}

static int usb_exchange(struct cyc_stlink_pipe *pipe, struct cyc_stlink_exchange *exchange,
			struct cyc_error *err)
{
	struct usb_pipe *usb = (struct usb_pipe *)pipe;
	const bool started = start_all(usb, exchange);

	for (usb->idle = !usb->started; !usb->idle;)
		libusb_handle_events_completed(usb->context, &usb->idle);
	if (!started)
		return cyc_probe_fail_unplugged(err);
	exchange->timed_out = false;
	exchange->received =
		exchange->answer_size ? (size_t)usb->transfers[usb->started - 1]->actual_length : 0;
	for (size_t i = 0; i < usb->started; i++) {
		const struct libusb_transfer *transfer = usb->transfers[i];

		/* If the host slept through the deadline, a transfer can be both whole and timed out. */
		if (transfer->status == LIBUSB_TRANSFER_TIMED_OUT)
			exchange->timed_out |= transfer->actual_length < transfer->length;
		else if (transfer->status == LIBUSB_TRANSFER_OVERFLOW)
			return cyc_fail(err, CYC_GARBLED, "one is too long");
		else if (transfer->status != LIBUSB_TRANSFER_COMPLETED)
			return cyc_probe_fail_unplugged(err);
	}
	return 0;
}

static int claim(struct usb_pipe *usb, struct cyc_error *err)
{
	const int status = cyc_usb_open(usb->context, &usb->probe, &usb->handle, err);
	const int code = status ? 0 : libusb_claim_interface(usb->handle, INTERFACE);

	return code ? cyc_usb_fail(&usb->probe, code, err) : status;
}

static void release(struct usb_pipe *usb)
{
	if (usb->handle) {
		libusb_release_interface(usb->handle, INTERFACE);
		libusb_close(usb->handle);
	}
	usb->handle = NULL;
}

/* The reset fails if the probe comes back as a new device, which is then opened all the same. */
static int usb_reset(struct cyc_stlink_pipe *pipe, struct cyc_error *err)
{
	struct usb_pipe *usb = (struct usb_pipe *)pipe;

	libusb_reset_device(usb->handle);
	release(usb);
	cyc_clock_sleep_until(cyc_clock_now() + RESET_NS);
	return claim(usb, err);
}

static void usb_close(struct cyc_stlink_pipe *pipe)
{
	struct usb_pipe *usb = (struct usb_pipe *)pipe;

	release(usb);
	for (size_t i = 0; i < CYC_COUNT(usb->transfers); i++)
		libusb_free_transfer(usb->transfers[i]);
	if (usb->context)
		libusb_exit(usb->context);
	free(usb);
}

static int set_up(struct usb_pipe *usb, struct cyc_error *err)
{
	for (size_t i = 0; i < CYC_COUNT(usb->transfers); i++) {
		usb->transfers[i] = libusb_alloc_transfer(0);
		if (!usb->transfers[i])
			return cyc_fail_memory(err);
	}

	const int code = libusb_init(&usb->context);

	return code ? cyc_usb_fail(&usb->probe, code, err) : claim(usb, err);
}

int cyc_stlink_pipe_open(const struct cyc_probe *probe, struct cyc_stlink_pipe **pipe, struct cyc_error *err)
{
	static const struct cyc_stlink_pipe_ops ops = { .exchange = usb_exchange,
							.reset = usb_reset,
							.close = usb_close };

	if (probe->product_id == PRODUCT_V1)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"an ST-Link/V1 works only through OpenOCD; use -f interface/stlink.cfg -f "
				"target/CHIP.cfg");
	if (probe->product_id == PRODUCT_V3_LOADER || probe->product_id == PRODUCT_V3PWR_LOADER)
		return cyc_fail(err, CYC_NO_PROBE,
				"the ST-Link is waiting for a firmware update; finish the update, or plug it "
				"in again");

	struct usb_pipe *usb = calloc(1, sizeof(*usb));

	if (!usb)
		return cyc_fail_memory(err);
	usb->pipe.ops = &ops;
	usb->probe = *probe;

	const int status = set_up(usb, err);

	if (status)
		usb_close(&usb->pipe);
	else
		*pipe = &usb->pipe;
	return status;
}
