/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CMSIS-DAP back end: batches as DAP_Transfer packets, as many in flight as the probe has buffers. */
#include "probe/dap/link.h"

#include "base/bytes.h"

#define DAP_TRANSFER 0x05
#define HEADER_SIZE 3
#define ACK_MASK 0x07U
#define ACK_PARITY_ERROR 0x08U
#define ACK_MISMATCH 0x10U

static int send_transfers(struct cyc_dap *dap, const struct cyc_transfer *transfers, size_t count,
			  struct cyc_error *err)
{
	uint8_t request[CYC_DAP_MAX_PACKET];
	size_t size = HEADER_SIZE;

	request[0] = DAP_TRANSFER;
	request[1] = 0;
	request[2] = (uint8_t)count;
	for (size_t i = 0; i < count; i++) {
		request[size++] = transfers[i].request;
		if (!transfers[i].into) {
			cyc_put_le32(request + size, transfers[i].value);
			size += 4;
		}
	}
	return cyc_dap_send(dap, request, size, err);
}

/* Stores the values of the first done transfers, if the answer holds just those. */
static int take_values(struct cyc_dap *dap, const struct cyc_transfer *transfers, size_t done,
		       const uint8_t *answer, size_t size, struct cyc_error *err)
{
	size_t at = HEADER_SIZE;

	for (size_t i = 0; i < done; i++) {
		if (!transfers[i].into)
			continue;
		if (at + 4 > size)
			return cyc_dap_fail_garbled(dap, "one is too short", err);
		*transfers[i].into = cyc_get_le32(answer + at);
		at += 4;
	}
	if (dap->pipe->pads ? size < dap->pipe->packet_size : size != at)
		return cyc_dap_fail_garbled(dap, "one has the wrong length", err);
	return 0;
}

static bool is_wait(const struct cyc_transfer *transfers, size_t count, size_t index)
{
	return index < count && transfers[index].request & CYC_REQUEST_MATCH;
}

/* Arm's firmware leaves the unmet wait out of its count, and dap-rs counts it. Of two waits in a row, the
 * first is blamed until the probe has shown which it does. */
static size_t find_unmet(struct cyc_dap *dap, const struct cyc_transfer *transfers, size_t count,
			 size_t counted)
{
	const bool may_be_counted = counted && counted <= count && is_wait(transfers, count, counted - 1);

	dap->counts_as_arm |= !may_be_counted && is_wait(transfers, count, counted);
	return may_be_counted && !dap->counts_as_arm ? counted - 1 : counted;
}

/* batch is the one that the transfers serve, or NULL. */
static int receive_transfers(struct cyc_dap *dap, const struct cyc_transfer *transfers, size_t count,
			     struct cyc_batch *batch, struct cyc_error *err)
{
	const uint8_t *answer;
	size_t size;
	const int status = cyc_dap_receive(dap, DAP_TRANSFER, HEADER_SIZE, &answer, &size, err);

	if (status)
		return status;

	const uint32_t ack = answer[2];
	const bool unmet = ack == (CYC_ACK_OK | ACK_MISMATCH);
	const size_t done = unmet ? find_unmet(dap, transfers, count, answer[1]) : answer[1];

	if (done > count || (ack == CYC_ACK_OK && done != count) ||
	    (unmet && !is_wait(transfers, count, done)))
		return cyc_dap_fail_garbled(dap, "one has the wrong count", err);

	/* The count can take in a posted read whose data never came, so the one before may be at fault. */
	const size_t reached = transfers[done ? done - 1 : 0].access;

	if (batch)
		batch->completed = reached;
	if (batch && unmet)
		cyc_batch_miss(batch, transfers[done].access);
	if (ack == CYC_ACK_OK || unmet)
		return take_values(dap, transfers, done, answer, size, err);
	if (ack & ACK_PARITY_ERROR)
		return cyc_fail(
			err, CYC_GARBLED,
			"data from the target has a parity error; shorten the wires or lower --speed");
	return cyc_adi_fail(ack & ACK_MASK, batch ? &batch->accesses[reached] : NULL, err);
}

int cyc_dap_transfer(struct cyc_adi *adi, const struct cyc_transfer *transfers, size_t count,
		     struct cyc_error *err)
{
	struct cyc_dap *dap = (struct cyc_dap *)adi;

	cyc_dap_land_all(dap);

	const int status = send_transfers(dap, transfers, count, err);

	return status ? status : receive_transfers(dap, transfers, count, NULL, err);
}

static struct cyc_dap_flight *take_oldest(struct cyc_dap *dap)
{
	struct cyc_dap_flight *flight = &dap->flights[dap->oldest];

	dap->oldest = (dap->oldest + 1) % CYC_LINK_MAX_DEPTH;
	dap->in_flight--;
	flight->batch->pending--;
	return flight;
}

/* Packets that were queued behind a failed one still run. Their answers are taken and not believed. */
static void abandon(struct cyc_dap *dap)
{
	struct cyc_error *failure = &dap->adi.link.failure;

	while (dap->in_flight) {
		struct cyc_error err;
		const uint8_t *answer;
		size_t size;

		take_oldest(dap)->batch->failed = true;
		if (failure->status != CYC_NO_PROBE &&
		    cyc_dap_receive(dap, DAP_TRANSFER, HEADER_SIZE, &answer, &size, &err) == CYC_NO_PROBE)
			*failure = err;
	}
	cyc_adi_recover(&dap->adi, failure->status);
}

/* False if it failed. */
static bool land_oldest(struct cyc_dap *dap)
{
	const struct cyc_dap_flight *flight = take_oldest(dap);

	if (!receive_transfers(dap, flight->transfers, flight->count, flight->batch, &dap->adi.link.failure))
		return true;
	flight->batch->failed = true;
	abandon(dap);
	return false;
}

void cyc_dap_land_all(struct cyc_dap *dap)
{
	while (dap->in_flight)
		land_oldest(dap);
}

static int launch(struct cyc_dap *dap, struct cyc_batch *batch, struct cyc_batch_cursor *cursor)
{
	struct cyc_link *link = &dap->adi.link;
	struct cyc_dap_flight *flight = &dap->flights[(dap->oldest + dap->in_flight) % CYC_LINK_MAX_DEPTH];
	/* One byte short of a full packet, which some probes follow with an empty one and others wait on. */
	struct cyc_packet packet = {
		.transfers = flight->transfers,
		.max_transfers = CYC_DAP_MAX_TRANSFERS,
		.max_request_bytes = dap->pipe->packet_size - 1 - HEADER_SIZE,
		.max_reads = link->info.reads_per_packet,
	};

	if (!cyc_adi_pack(&dap->adi, batch, cursor, &packet))
		return cyc_fail(&link->failure, CYC_UNSUPPORTED,
				"a group does not fit one packet; this is a bug");

	const int status = send_transfers(dap, packet.transfers, packet.count, &link->failure);

	if (status)
		return status;
	flight->batch = batch;
	flight->count = packet.count;
	batch->pending++;
	dap->in_flight++;
	return 0;
}

void cyc_dap_submit(struct cyc_link *link, struct cyc_batch *batch)
{
	struct cyc_dap *dap = (struct cyc_dap *)link;
	struct cyc_batch_cursor cursor = { 0 };

	batch->failed = link->failure.status == CYC_NO_PROBE;
	while (cursor.access < batch->access_count && !batch->failed) {
		if (dap->in_flight == link->info.depth) {
			batch->failed = !land_oldest(dap);
		} else if (launch(dap, batch, &cursor)) {
			batch->failed = true;
			abandon(dap);
		}
	}
}

void cyc_dap_collect(struct cyc_link *link, struct cyc_batch *batch)
{
	while (batch->pending)
		land_oldest((struct cyc_dap *)link);
}
