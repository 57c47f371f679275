/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Batches over shifted bits. Only the host can judge a wait, so a batch is cut into trips: each runs up to a
 * wait and reads that wait's word. */
#include "probe/swd/swd.h"

#include "base/array.h"
#include "base/clock.h"

#include <string.h>

#define WAIT_NS (2 * CYC_NS_PER_MS)
#define LOOKS_NS CYC_NS_PER_MS
#define MAX_LOOKS 256
/* Odd, so that each wait of a batch has its turn. */
#define LOOKS_FALL_EVERY 7

#define DCRDR 0xe000edf8U
#define DWT_CTRL 0xe0001000U
#define DWT_PCSR 0xe000101cU

/* The accesses of a batch that travel together. */
struct trip {
	size_t first;
	size_t end;
	size_t wait;   /* its index; end if there is none */
	size_t looks;  /* reads of the wait's word */
	size_t met_at; /* the look from which the word has held its value, from 1; 0 if the last look missed
			*/
	bool second_unmet;
};

/* A read, or a look for a wait, that may be made in vain, or twice. */
static bool is_harmless(const struct cyc_access *access, enum cyc_access_kind kind)
{
	return access->kind == kind &&
	       (access->address == DCRDR || (access->address >= DWT_CTRL && access->address <= DWT_PCSR));
}

static struct trip plan_trip(const struct cyc_batch *batch, size_t first, size_t looks)
{
	const size_t room = CYC_BATCH_MAX_VALUES - batch->value_count;
	struct trip trip = { .first = first, .wait = first, .looks = CYC_MAX(CYC_MIN(looks, room), 1) };

	while (trip.wait < batch->access_count && batch->accesses[trip.wait].kind != CYC_ACCESS_WAIT)
		trip.wait++;
	trip.end = trip.wait;
	if (trip.wait == batch->access_count || (!room && trip.wait > first))
		return trip;
	/* A second wait straight after it gets one look, in the same trip. */
	if (trip.wait + 1 < batch->access_count && room > trip.looks &&
	    is_harmless(&batch->accesses[trip.wait + 1], CYC_ACCESS_WAIT) &&
	    batch->accesses[trip.wait + 1].group == batch->accesses[trip.wait].group) {
		trip.end = trip.wait + 2;
		return trip;
	}
	/* Reads ride along behind the wait only if that saves the last trip. */
	for (trip.end++; room && trip.end < batch->access_count &&
			 is_harmless(&batch->accesses[trip.end], CYC_ACCESS_READ);)
		trip.end++;
	if (trip.end < batch->access_count)
		trip.end = trip.wait + 1;
	return trip;
}

static void copy_accesses(const struct cyc_batch *batch, const struct trip *trip, struct cyc_batch *plain)
{
	cyc_batch_clear(plain);
	for (size_t i = trip->first; i < trip->end; i++) {
		const struct cyc_access *access = &batch->accesses[i];

		if (access->kind == CYC_ACCESS_WRITE)
			cyc_batch_write(plain, access->address, access->value);
		else if (access->kind == CYC_ACCESS_BLOCK)
			cyc_batch_read_block(plain, access->address, access->count);
		else
			cyc_batch_read_repeated(plain, access->address,
						i == trip->wait ? trip->looks : CYC_MAX(access->count, 1));
	}
}

static void copy_values(struct cyc_batch *batch, struct trip *trip, const struct cyc_batch *plain)
{
	for (size_t i = trip->first; i < trip->end; i++) {
		const struct cyc_access *access = &batch->accesses[i];
		const uint32_t *values = plain->values + plain->accesses[i - trip->first].slot;

		memcpy(batch->values + access->slot, values, access->count * sizeof(*values));
		if (i > trip->wait && access->kind == CYC_ACCESS_WAIT)
			trip->second_unmet = (values[0] & access->mask) != access->value;
		if (i != trip->wait)
			continue;
		for (size_t look = trip->looks; look && (values[look - 1] & access->mask) == access->value;)
			trip->met_at = look--;
	}
}

static int run_trip(struct cyc_swd *swd, struct cyc_batch *batch, struct trip *trip, struct cyc_error *err)
{
	struct cyc_batch *plain = &swd->trip;
	struct cyc_batch_cursor cursor = { 0 };
	struct cyc_packet packet = {
		.transfers = swd->transfers,
		.max_transfers = CYC_COUNT(swd->transfers),
		.max_request_bytes = SIZE_MAX,
		.max_reads = SIZE_MAX,
	};

	copy_accesses(batch, trip, plain);
	while (cursor.access < plain->access_count) {
		cyc_adi_pack(&swd->adi, plain, &cursor, &packet);

		const int status = cyc_swd_transfer(swd, packet.transfers, packet.count, plain, err);

		if (status) {
			batch->completed = CYC_MIN(trip->first + plain->completed, trip->wait);
			return status;
		}
	}
	copy_values(batch, trip, plain);
	return 0;
}

/* A look too many costs one transfer, and one too few a whole trip, so they rise fast and fall slowly. */
static size_t learn_looks(struct cyc_swd *swd, size_t looks, bool in_first_trip, size_t met_at)
{
	const uint64_t look_ns = CYC_SWD_TRANSFER_CLOCKS * CYC_NS_PER_S / swd->adi.link.info.speed_hz;

	if (!met_at)
		return looks;
	if (in_first_trip)
		return ++swd->waits_met % LOOKS_FALL_EVERY ? looks : looks - (looks - met_at + 15) / 16;
	return CYC_MIN(looks + looks / 8 + 2, CYC_MIN(LOOKS_NS / look_ns + 1, MAX_LOOKS));
}

/* Runs the next trip, and more for as long as its wait deserves. Moves *next on. */
static int run_to_wait(struct cyc_swd *swd, struct cyc_batch *batch, size_t *next, size_t *looks,
		       struct cyc_error *err)
{
	struct trip trip = plan_trip(batch, *next, *looks);
	int status = run_trip(swd, batch, &trip, err);

	*next = trip.end;
	if (status || trip.wait == trip.end)
		return status;

	const uint64_t deadline = cyc_clock_now() + WAIT_NS;
	const uint8_t group = batch->accesses[trip.wait].group;
	const bool in_first_trip = trip.met_at;

	while (!status && !trip.met_at && cyc_clock_now() < deadline) {
		trip = plan_trip(batch, trip.wait, 1);
		status = run_trip(swd, batch, &trip, err);
	}
	*looks = learn_looks(swd, *looks, in_first_trip, trip.met_at);
	if (trip.met_at && !trip.second_unmet)
		return status;
	cyc_batch_miss(batch, trip.wait + (trip.met_at != 0));
	while (*next < batch->access_count && batch->accesses[*next].group == group)
		++*next;
	return status;
}

void cyc_swd_submit(struct cyc_link *link, struct cyc_batch *batch)
{
	struct cyc_swd *swd = (struct cyc_swd *)link;
	int status = link->failure.status == CYC_NO_PROBE ? CYC_NO_PROBE : 0;

	for (size_t next = 0, waits = 0; !status && next < batch->access_count; waits++) {
		size_t once = 1;

		status = run_to_wait(swd, batch, &next,
				     waits < CYC_COUNT(swd->looks) ? &swd->looks[waits] : &once,
				     &link->failure);
	}
	batch->failed = status != 0;
	if (status)
		cyc_adi_recover(&swd->adi, status);
}
