/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Batches over shifted bits. Only the host can judge a wait, so a batch is cut into parts: each runs up to a
 * wait and reads that wait's word. */
#include "probe/swd/swd.h"

#include "base/array.h"
#include "base/clock.h"

#include <string.h>

#define WAIT_NS (2 * CYC_NS_PER_MS)
#define POLLS_NS CYC_NS_PER_MS
#define MAX_POLLS 256
/* Odd, so that each wait of a batch has its turn. */
#define POLLS_FALL_EVERY 7

#define DCRDR 0xe000edf8U
#define DWT_CTRL 0xe0001000U
#define DWT_PCSR 0xe000101cU

/* The accesses of a batch that travel together. */
struct part {
	size_t first;
	size_t end;
	size_t wait;   /* its index; end if there is none */
	size_t polls;  /* reads of the wait's word */
	size_t met_at; /* the poll from which the word has held its value, from 1; 0 if the last poll missed
			*/
	bool second_unmet;
};

/* A read, or a look for a wait, that may be made in vain, or twice. */
static bool is_harmless(const struct cyc_access *access, enum cyc_access_kind kind)
{
	return access->kind == kind &&
	       (access->address == DCRDR || (access->address >= DWT_CTRL && access->address <= DWT_PCSR));
}

static struct part plan_part(const struct cyc_batch *batch, size_t first, size_t polls)
{
	const size_t room = CYC_BATCH_MAX_VALUES - batch->value_count;
	struct part part = { .first = first, .wait = first, .polls = CYC_MAX(CYC_MIN(polls, room), 1) };

	while (part.wait < batch->access_count && batch->accesses[part.wait].kind != CYC_ACCESS_WAIT)
		part.wait++;
	part.end = part.wait;
	if (part.wait == batch->access_count || (!room && part.wait > first))
		return part;
	/* A second wait straight after it gets one poll, in the same part. */
	if (part.wait + 1 < batch->access_count && room > part.polls &&
	    is_harmless(&batch->accesses[part.wait + 1], CYC_ACCESS_WAIT) &&
	    batch->accesses[part.wait + 1].group == batch->accesses[part.wait].group) {
		part.end = part.wait + 2;
		return part;
	}
	/* Reads are sent behind the wait only if that saves the last part. */
	for (part.end++; room && part.end < batch->access_count &&
			 is_harmless(&batch->accesses[part.end], CYC_ACCESS_READ);)
		part.end++;
	if (part.end < batch->access_count)
		part.end = part.wait + 1;
	return part;
}

static void copy_accesses(const struct cyc_batch *batch, const struct part *part, struct cyc_batch *plain)
{
	cyc_batch_clear(plain);
	for (size_t i = part->first; i < part->end; i++) {
		const struct cyc_access *access = &batch->accesses[i];

		if (access->kind == CYC_ACCESS_WRITE)
			cyc_batch_write(plain, access->address, access->value);
		else if (access->kind == CYC_ACCESS_BLOCK)
			cyc_batch_read_block(plain, access->address, access->count);
		else
			cyc_batch_read_repeated(plain, access->address,
						i == part->wait ? part->polls : CYC_MAX(access->count, 1));
	}
}

static void copy_values(struct cyc_batch *batch, struct part *part, const struct cyc_batch *plain)
{
	for (size_t i = part->first; i < part->end; i++) {
		const struct cyc_access *access = &batch->accesses[i];
		const uint32_t *values = plain->values + plain->accesses[i - part->first].slot;

		memcpy(batch->values + access->slot, values, access->count * sizeof(*values));
		if (i > part->wait && access->kind == CYC_ACCESS_WAIT)
			part->second_unmet = (values[0] & access->mask) != access->value;
		if (i != part->wait)
			continue;
		for (size_t poll = part->polls; poll && (values[poll - 1] & access->mask) == access->value;)
			part->met_at = poll--;
	}
}

static int run_part(struct cyc_swd *swd, struct cyc_batch *batch, struct part *part, struct cyc_error *err)
{
	struct cyc_batch *plain = &swd->part;
	struct cyc_batch_cursor cursor = { 0 };
	struct cyc_packet packet = {
		.transfers = swd->transfers,
		.max_transfers = CYC_COUNT(swd->transfers),
		.max_request_bytes = SIZE_MAX,
		.max_reads = SIZE_MAX,
	};

	copy_accesses(batch, part, plain);
	while (cursor.access < plain->access_count) {
		cyc_adi_pack(&swd->adi, plain, &cursor, &packet);

		const int status = cyc_swd_transfer(swd, packet.transfers, packet.count, plain, err);

		if (status) {
			batch->completed = CYC_MIN(part->first + plain->completed, part->wait);
			return status;
		}
	}
	copy_values(batch, part, plain);
	return 0;
}

/* A poll too many costs one transfer, and one too few a whole part, so they rise fast and fall slowly. */
static size_t learn_polls(struct cyc_swd *swd, size_t polls, bool in_first_part, size_t met_at)
{
	const uint64_t poll_ns = CYC_SWD_TRANSFER_CLOCKS * CYC_NS_PER_S / swd->adi.link.info.speed_hz;

	if (!met_at)
		return polls;
	if (in_first_part)
		return ++swd->waits_met % POLLS_FALL_EVERY ? polls : polls - (polls - met_at + 15) / 16;
	return CYC_MIN(polls + polls / 8 + 2, CYC_MIN(POLLS_NS / poll_ns + 1, MAX_POLLS));
}

/* Runs the next part, and more for as long as its wait deserves. Moves *next on. */
static int run_to_wait(struct cyc_swd *swd, struct cyc_batch *batch, size_t *next, size_t *polls,
		       struct cyc_error *err)
{
	struct part part = plan_part(batch, *next, *polls);
	int status = run_part(swd, batch, &part, err);

	*next = part.end;
	if (status || part.wait == part.end)
		return status;

	const uint64_t deadline = cyc_clock_now() + WAIT_NS;
	const uint8_t group = batch->accesses[part.wait].group;
	const bool in_first_part = part.met_at;

	while (!status && !part.met_at && cyc_clock_now() < deadline) {
		part = plan_part(batch, part.wait, 1);
		status = run_part(swd, batch, &part, err);
	}
	*polls = learn_polls(swd, *polls, in_first_part, part.met_at);
	if (part.met_at && !part.second_unmet)
		return status;
	cyc_batch_miss(batch, part.wait + (part.met_at != 0));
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
				     waits < CYC_COUNT(swd->polls) ? &swd->polls[waits] : &once,
				     &link->failure);
	}
	batch->failed = status != 0;
	if (status)
		cyc_adi_recover(&swd->adi, status);
}
