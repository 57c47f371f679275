/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a batch's memory accesses into as few bytes of DP and AP transfers as it can. */
#include "probe/adi/adi.h"

#include "base/array.h"

#define WINDOW_MASK 0xfU
/* TAR is only sure to increment inside a block of this size. */
#define INCREMENT_BLOCK 0x400U
/* Entering and leaving the banked registers costs as much as two writes to TAR. */
#define BANKED_MIN_ADDRESSES 3

struct packer {
	const struct cyc_adi *adi;
	struct cyc_batch *batch;
	struct cyc_packet packet;
	struct cyc_adi_cache cache;
	struct cyc_batch_cursor cursor;
	bool has_wait;
	bool masks_differ; /* so the probe's depends on which wait ends the packet */
	bool full;
};

static void add(struct packer *packer, uint32_t request, uint32_t value, uint32_t *into)
{
	struct cyc_packet *packet = &packer->packet;
	const size_t bytes = into ? 1 : 5;

	if (packet->count == packet->max_transfers ||
	    packet->request_bytes + bytes > packet->max_request_bytes ||
	    (into && packet->reads == packet->max_reads))
		packer->full = true;
	if (packer->full)
		return;

	struct cyc_transfer *transfer = &packet->transfers[packet->count++];

	*transfer = (struct cyc_transfer){ .request = (uint8_t)request,
					   .value = value,
					   .access = (uint8_t)packer->cursor.access };
	transfer->into = into;
	packet->request_bytes += bytes;
	packet->reads += into != NULL;
}

static void select_bank(struct packer *packer, uint32_t bank)
{
	if (packer->cache.has_bank && packer->cache.bank == bank)
		return;
	add(packer, DP_SELECT, packer->adi->ap_select + bank, NULL);
	packer->cache.has_bank = true;
	packer->cache.bank = bank;
}

static void set_increment(struct packer *packer, bool increments)
{
	if (packer->cache.has_csw && packer->cache.increments == increments)
		return;
	select_bank(packer, AP_CSW);
	add(packer, CYC_REQUEST_AP | AP_CSW, packer->adi->csw | (increments ? CSW_INCREMENT : 0), NULL);
	packer->cache.has_csw = true;
	packer->cache.increments = increments;
}

static void set_tar(struct packer *packer, uint32_t address)
{
	select_bank(packer, AP_CSW);
	if (packer->cache.has_tar && packer->cache.tar == address)
		return;
	add(packer, CYC_REQUEST_AP | AP_TAR, address, NULL);
	packer->cache.has_tar = true;
	packer->cache.tar = address;
}

/* How often the address changes while the group stays inside the 16-byte window of the next access. */
static size_t addresses_in_window(const struct packer *packer)
{
	const struct cyc_access *first = &packer->batch->accesses[packer->cursor.access];
	const struct cyc_access *end = packer->batch->accesses + packer->batch->access_count;
	size_t count = 1;

	for (const struct cyc_access *next = first + 1; next < end; next++) {
		if (next->group != first->group || next->kind == CYC_ACCESS_BLOCK ||
		    (next->address ^ first->address) & ~WINDOW_MASK)
			break;
		count += next->address != next[-1].address;
	}
	return count;
}

/* Points the port at an address, and returns the request for the AP register that reaches it. */
static uint32_t reach(struct packer *packer, uint32_t address)
{
	const struct cyc_adi_cache *cache = &packer->cache;

	set_increment(packer, false);

	const bool in_window = cache->has_tar && !((cache->tar ^ address) & ~WINDOW_MASK);

	if (!(in_window && cache->has_bank && cache->bank == AP_BD0)) {
		const bool banked = addresses_in_window(packer) >= BANKED_MIN_ADDRESSES;

		if (!banked || !in_window)
			set_tar(packer, address);
		if (!banked)
			return CYC_REQUEST_AP | AP_DRW;
		select_bank(packer, AP_BD0);
	}
	return CYC_REQUEST_AP | (address & CYC_REQUEST_ADDRESS);
}

static void pack_block_word(struct packer *packer, uint32_t address, uint32_t *into)
{
	set_increment(packer, true);
	set_tar(packer, address);
	add(packer, CYC_REQUEST_AP | CYC_REQUEST_READ | AP_DRW, 0, into);
	packer->cache.tar += 4;
	packer->cache.has_tar = packer->cache.tar % INCREMENT_BLOCK != 0;
}

static void pack_wait(struct packer *packer, const struct cyc_access *access)
{
	const uint32_t request = reach(packer, access->address);

	if (!packer->cache.has_mask || packer->cache.mask != access->mask) {
		add(packer, CYC_REQUEST_MASK, access->mask, NULL);
		packer->masks_differ |= packer->has_wait;
	}
	packer->cache.has_mask = true;
	packer->cache.mask = access->mask;
	add(packer, request | CYC_REQUEST_READ | CYC_REQUEST_MATCH, access->value, NULL);
	packer->has_wait = true;
}

/* The rest of a repeated read, as far as it fits; the port already points at it. */
static void pack_repeats(struct packer *packer, const struct cyc_access *access, uint32_t request)
{
	const struct cyc_packet *packet = &packer->packet;
	const size_t room =
		CYC_MIN(CYC_MIN(packet->max_transfers - packet->count, packet->max_reads - packet->reads),
			packet->max_request_bytes - packet->request_bytes);

	for (size_t i = 0; i < room && packer->cursor.word + 1 < access->count; i++)
		add(packer, request, 0, &packer->batch->values[access->slot + ++packer->cursor.word]);
}

static void pack_next(struct packer *packer)
{
	const struct cyc_access *access = &packer->batch->accesses[packer->cursor.access];
	uint32_t *into = packer->batch->values + access->slot + packer->cursor.word;

	if (access->kind == CYC_ACCESS_READ) {
		const uint32_t request = reach(packer, access->address) | CYC_REQUEST_READ;

		add(packer, request, 0, into);
		pack_repeats(packer, access, request);
	} else if (access->kind == CYC_ACCESS_BLOCK) {
		pack_block_word(packer, access->address + 4 * (uint32_t)packer->cursor.word, into);
	} else if (access->kind == CYC_ACCESS_WRITE) {
		add(packer, reach(packer, access->address), access->value, NULL);
	} else {
		pack_wait(packer, access);
	}
	if (++packer->cursor.word >= access->count)
		packer->cursor = (struct cyc_batch_cursor){ .access = packer->cursor.access + 1 };
}

static bool has_kind(const struct cyc_batch *batch, size_t from, enum cyc_access_kind kind)
{
	for (size_t i = from; i < batch->access_count; i++) {
		if (batch->accesses[i].kind == kind)
			return true;
	}
	return false;
}

static bool is_packet_over(const struct packer *packer)
{
	const struct cyc_access *accesses = packer->batch->accesses;
	const size_t i = packer->cursor.access;

	return i == packer->batch->access_count ||
	       (packer->has_wait && accesses[i].group != accesses[i - 1].group);
}

bool cyc_adi_pack(struct cyc_adi *adi, struct cyc_batch *batch, struct cyc_batch_cursor *cursor,
		  struct cyc_packet *packet)
{
	packet->count = packet->request_bytes = packet->reads = 0;

	struct packer packer = {
		.adi = adi, .batch = batch, .packet = *packet, .cache = adi->cache, .cursor = *cursor
	};

	/* A packet in flight before this one may stop short. Its failure voids our reads, but a write must
	 * not go to wherever TAR was left, so a packet that may write sets the port up itself. With
	 * overrun detection, nothing runs behind a failure. */
	if (!adi->detect_overruns && has_kind(batch, cursor->access, CYC_ACCESS_WRITE))
		packer.cache.has_bank = packer.cache.has_tar = false;

	/* The last place where the packet may end: anywhere up to a wait, and then only with that group. */
	struct packer last = packer;

	while (!is_packet_over(&packer)) {
		pack_next(&packer);
		if (packer.full)
			break;
		if (!packer.has_wait || is_packet_over(&packer))
			last = packer;
	}
	/* An unmet wait leaves the port somewhere in the middle. */
	if (last.has_wait) {
		last.cache.has_bank = last.cache.has_tar = false;
		last.cache.has_mask = !last.masks_differ;
		last.cache.has_csw = !has_kind(batch, cursor->access, CYC_ACCESS_BLOCK);
	}
	adi->cache = last.cache;
	*cursor = last.cursor;
	*packet = last.packet;
	return packet->count > 0;
}
