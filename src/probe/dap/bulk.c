/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CMSIS-DAP v2: bulk endpoints, through asynchronous libusb. */
#include "probe/dap/dap.h"

#include "base/clock.h"
#include "probe/usb.h"

#include <libusb.h>
#include <stdlib.h>
#include <string.h>

#define RING_SIZE (CYC_LINK_MAX_DEPTH + 1)
#define CANCEL_TIMEOUT_MS 2000

struct slot {
	struct libusb_transfer *transfer;
	int idle; /* an int, for libusb's event loop */
	uint8_t bytes[CYC_DAP_MAX_PACKET];
};

struct ring {
	struct slot slots[RING_SIZE];
	size_t next;
};

struct bulk {
	struct cyc_dap_pipe pipe;
	struct cyc_probe probe;
	libusb_context *context;
	libusb_device_handle *handle;
	struct ring out;
	struct ring in;
	size_t awaited; /* reads that are posted, up to in.next */
};

static void LIBUSB_CALL on_done(struct libusb_transfer *transfer)
{
	*(int *)transfer->user_data = 1;
}

static void await(struct bulk *bulk, struct slot *slot, uint32_t timeout_ms)
{
	const uint64_t deadline = cyc_clock_now() + timeout_ms * CYC_NS_PER_MS;

	/* One more try after the deadline: the host may have slept through it. */
	for (bool last = false; !slot->idle && !last;) {
		const uint64_t now = cyc_clock_now();
		const uint64_t left_us = now < deadline ? (deadline - now) / CYC_NS_PER_US : 0;
		struct timeval timeout = { .tv_sec = (time_t)(left_us / 1000000),
					   .tv_usec = (suseconds_t)(left_us % 1000000) };

		last = now >= deadline;
		libusb_handle_events_timeout_completed(bulk->context, &timeout, &slot->idle);
	}
}

static void cancel(struct bulk *bulk, struct ring *ring)
{
	for (size_t i = 0; i < RING_SIZE; i++) {
		if (!ring->slots[i].idle)
			libusb_cancel_transfer(ring->slots[i].transfer);
	}
	for (size_t i = 0; i < RING_SIZE; i++)
		await(bulk, &ring->slots[i], CANCEL_TIMEOUT_MS);
}

static int post(struct bulk *bulk, struct ring *ring, uint8_t endpoint, const uint8_t *bytes, size_t size,
		struct cyc_error *err)
{
	struct slot *slot = &ring->slots[ring->next];

	await(bulk, slot, CANCEL_TIMEOUT_MS);
	if (!slot->idle)
		return cyc_fail(err, CYC_NO_PROBE, "the probe takes no more requests; plug it in again");
	if (bytes) {
		memcpy(slot->bytes, bytes, size);
		/* A request that fills its last USB packet does not end until more comes; one more byte ends
		 * it. */
		if (size % bulk->probe.endpoint_size == 0 && size < bulk->pipe.packet_size)
			slot->bytes[size++] = 0;
	}
	libusb_fill_bulk_transfer(slot->transfer, bulk->handle, endpoint, slot->bytes, (int)size, on_done,
				  &slot->idle, 0);
	if (libusb_submit_transfer(slot->transfer))
		return cyc_probe_fail_unplugged(err);
	slot->idle = 0;
	ring->next = (ring->next + 1) % RING_SIZE;
	return 0;
}

static int post_read(struct bulk *bulk, struct cyc_error *err)
{
	const int status = post(bulk, &bulk->in, bulk->probe.endpoint_in, NULL, bulk->pipe.packet_size, err);

	bulk->awaited += !status;
	return status;
}

static int bulk_send(struct cyc_dap_pipe *pipe, const uint8_t *request, size_t size, struct cyc_error *err)
{
	struct bulk *bulk = (struct bulk *)pipe;
	const int status = post(bulk, &bulk->out, bulk->probe.endpoint_out, request, size, err);

	return status ? status : post_read(bulk, err);
}

static int bulk_receive(struct cyc_dap_pipe *pipe, uint32_t timeout_ms, const uint8_t **answer, size_t *size,
			struct cyc_error *err)
{
	struct bulk *bulk = (struct bulk *)pipe;
	const int status = bulk->awaited ? 0 : post_read(bulk, err);

	if (status)
		return status;

	struct slot *slot = &bulk->in.slots[(bulk->in.next + RING_SIZE - bulk->awaited--) % RING_SIZE];

	*answer = slot->bytes;
	*size = 0;
	await(bulk, slot, timeout_ms);
	if (!slot->idle) {
		cancel(bulk, &bulk->out);
		cancel(bulk, &bulk->in);
		bulk->awaited = 0;
		return 0;
	}
	switch (slot->transfer->status) {
	case LIBUSB_TRANSFER_COMPLETED:
		*size = (size_t)slot->transfer->actual_length;
		return *size ? 0 : cyc_fail(err, CYC_GARBLED, "an empty answer");
	case LIBUSB_TRANSFER_OVERFLOW:
		return cyc_fail(err, CYC_GARBLED, "an answer longer than its packet size");
	default:
		return cyc_probe_fail_unplugged(err);
	}
}

static void bulk_close(struct cyc_dap_pipe *pipe)
{
	struct bulk *bulk = (struct bulk *)pipe;

	if (bulk->handle) {
		cancel(bulk, &bulk->out);
		cancel(bulk, &bulk->in);
		libusb_release_interface(bulk->handle, bulk->probe.interface);
		libusb_close(bulk->handle);
	}
	for (size_t i = 0; i < RING_SIZE; i++) {
		libusb_free_transfer(bulk->out.slots[i].transfer);
		libusb_free_transfer(bulk->in.slots[i].transfer);
	}
	if (bulk->context)
		libusb_exit(bulk->context);
	free(bulk);
}

static int claim(struct bulk *bulk, struct cyc_error *err)
{
	for (size_t i = 0; i < RING_SIZE; i++) {
		bulk->out.slots[i] = (struct slot){ .transfer = libusb_alloc_transfer(0), .idle = 1 };
		bulk->in.slots[i] = (struct slot){ .transfer = libusb_alloc_transfer(0), .idle = 1 };
		if (!bulk->out.slots[i].transfer || !bulk->in.slots[i].transfer)
			return cyc_fail_memory(err);
	}

	int code = libusb_init(&bulk->context);

	if (code)
		return cyc_usb_fail(&bulk->probe, code, err);

	const int status = cyc_usb_open(bulk->context, &bulk->probe, &bulk->handle, err);

	if (status)
		return status;
	code = libusb_claim_interface(bulk->handle, bulk->probe.interface);
	return code ? cyc_usb_fail(&bulk->probe, code, err) : 0;
}

int cyc_dap_bulk_open(const struct cyc_probe *probe, struct cyc_dap_pipe **pipe, struct cyc_error *err)
{
	static const struct cyc_dap_pipe_ops ops = { .send = bulk_send,
						     .receive = bulk_receive,
						     .close = bulk_close };
	struct bulk *bulk = calloc(1, sizeof(*bulk));

	if (!bulk)
		return cyc_fail_memory(err);
	/* Until the probe has said, expect the largest: what a killed run left behind may be that long. */
	bulk->pipe = (struct cyc_dap_pipe){ .ops = &ops, .packet_size = CYC_DAP_MAX_PACKET };
	bulk->probe = *probe;
	bulk->probe.endpoint_size = CYC_MAX(probe->endpoint_size, 8);

	const int status = claim(bulk, err);

	if (status)
		bulk_close(&bulk->pipe);
	else
		*pipe = &bulk->pipe;
	return status;
}
