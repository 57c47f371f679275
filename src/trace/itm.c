/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/itm.h"

#define SYNC_ZEROS 5
#define SYNC_END 0x80
#define CONTINUES 0x80
#define PORTS_PER_PAGE 32

/* Random bytes come to about one in six; a real link's damage to less than one in a thousand. */
#define GARBAGE_ONE_IN 32

static void deliver(struct cyc_itm *itm, const struct cyc_itm_packet *packet)
{
	if (packet->kind > CYC_ITM_DAMAGE && !packet->suspect)
		itm->counts.trusted_bytes += 1u + packet->size;
	if (itm->handler)
		itm->handler(itm->context, packet);
}

static void release_one(struct cyc_itm *itm)
{
	deliver(itm, &itm->held[itm->first_held]);
	itm->first_held = (uint8_t)((itm->first_held + 1) % CYC_ITM_SUSPECT_PACKETS);
	itm->held_count--;
}

static void release_all(struct cyc_itm *itm)
{
	while (itm->held_count)
		release_one(itm);
}

static void distrust_neighbours(struct cyc_itm *itm)
{
	for (size_t i = 0; i < CYC_ITM_SUSPECT_PACKETS; i++)
		itm->held[i].suspect = true;
	release_all(itm);
	itm->distrust = CYC_ITM_SUSPECT_PACKETS;
	itm->page = 0;
}

/* Reports the junk that ends at an offset, as one packet however long it is. */
static void report_damage(struct cyc_itm *itm, uint64_t end)
{
	const struct cyc_itm_packet packet = { .kind = CYC_ITM_DAMAGE,
					       .value = itm->junk,
					       .offset = end - itm->junk };

	itm->junk = 0;
	itm->counts.damages++;
	deliver(itm, &packet);
}

static void add_junk(struct cyc_itm *itm, uint64_t size)
{
	distrust_neighbours(itm);
	itm->junk += size;
	itm->counts.damaged_bytes += size;
	itm->wanted = 0;
}

static void hold(struct cyc_itm *itm, struct cyc_itm_packet *packet)
{
	if (itm->junk)
		report_damage(itm, packet->offset);
	if (itm->held_count == CYC_ITM_SUSPECT_PACKETS)
		release_one(itm);
	packet->suspect = itm->distrust > 0;
	itm->distrust = (uint8_t)(itm->distrust - packet->suspect);
	itm->held[(itm->first_held + itm->held_count++) % CYC_ITM_SUSPECT_PACKETS] = *packet;
}

/* Settles what only the payload tells. False if the protocol has no such packet. */
static bool interpret(struct cyc_itm *itm, struct cyc_itm_packet *packet)
{
	switch (packet->kind) {
	case CYC_ITM_EXCEPTION:
		packet->source = packet->value >> 12 & 3;
		packet->value &= 0x1FF;
		return packet->source != 0;
	case CYC_ITM_SLEEP_SAMPLE:
		packet->kind = packet->value ? CYC_ITM_HIDDEN_SAMPLE : CYC_ITM_SLEEP_SAMPLE;
		return packet->value == 0 || packet->value == 0xFF;
	case CYC_ITM_DATA_PC:
		if (packet->size == 1 && packet->value & 1) {
			packet->kind = CYC_ITM_MATCH;
			return packet->value == 1;
		}
		return true;
	case CYC_ITM_COUNTER:
		return packet->value < 0x40;
	case CYC_ITM_EXTENSION:
		packet->value = packet->value << 3 | (packet->header >> 4 & 7);
		if (!(packet->header & 0x84) && !itm->distrust)
			itm->page = (uint8_t)packet->value;
		return true;
	case CYC_ITM_OVERFLOW:
		itm->counts.overflows++;
		return true;
	default:
		return true;
	}
}

static void close_packet(struct cyc_itm *itm)
{
	itm->wanted = 0;
	if (interpret(itm, &itm->open))
		hold(itm, &itm->open);
	else
		add_junk(itm, 1u + itm->open.size);
}

static enum cyc_itm_kind hardware_kind(uint8_t header)
{
	if (header >> 6 == 1)
		return header & 8 ? CYC_ITM_DATA_ADDRESS : CYC_ITM_DATA_PC;
	if (header >> 6 == 2)
		return header & 8 ? CYC_ITM_DATA_WRITE : CYC_ITM_DATA_READ;
	switch (header) {
	case 0x05:
		return CYC_ITM_COUNTER;
	case 0x0E:
		return CYC_ITM_EXCEPTION;
	case 0x15:
		return CYC_ITM_SLEEP_SAMPLE;
	case 0x17:
		return CYC_ITM_PC_SAMPLE;
	case 0x1D:
		return CYC_ITM_PMU_OVERFLOW;
	default:
		return CYC_ITM_DAMAGE;
	}
}

static void open_packet(struct cyc_itm *itm, uint8_t header)
{
	struct cyc_itm_packet *packet = &itm->open;

	*packet = (struct cyc_itm_packet){ .kind = CYC_ITM_DAMAGE,
					   .header = header,
					   .offset = itm->counts.bytes };
	if (header & 3) {
		packet->kind = header & 4 ? hardware_kind(header) : CYC_ITM_STIMULUS;
		if (!(header & 4))
			packet->source = (uint8_t)(itm->page * PORTS_PER_PAGE + (header >> 3));
		else if (header >= 0x40)
			packet->source = header >> 4 & 3;
		itm->wanted = (header & 3) == 3 ? 4 : header & 3;
	} else if (header == 0x70) {
		packet->kind = CYC_ITM_OVERFLOW;
	} else if ((header & 0x8F) == 0) {
		packet->kind = CYC_ITM_TIMESTAMP;
		packet->value = header >> 4;
	} else if ((header & 0xCF) == 0xC0) {
		packet->kind = CYC_ITM_TIMESTAMP;
		packet->source = header >> 4 & 3;
		itm->wanted = 4;
	} else if (header == 0x94 || header == 0xB4) {
		packet->kind = header == 0x94 ? CYC_ITM_GLOBAL_LOW : CYC_ITM_GLOBAL_HIGH;
		itm->wanted = header == 0x94 ? 4 : 6;
	} else if (header & 8) {
		packet->kind = CYC_ITM_EXTENSION;
		itm->wanted = header & CONTINUES ? 4 : 0;
	}
	if (packet->kind == CYC_ITM_DAMAGE)
		add_junk(itm, 1);
	else if (!itm->wanted)
		close_packet(itm);
}

static void take_payload(struct cyc_itm *itm, uint8_t byte)
{
	struct cyc_itm_packet *packet = &itm->open;
	const bool is_last = packet->size + 1 == itm->wanted;

	if (packet->header & 3) {
		packet->value |= (uint64_t)byte << 8 * packet->size++;
		if (is_last)
			close_packet(itm);
		return;
	}
	/* Only an extension's last byte has eight bits of payload. */
	const bool continues = byte & CONTINUES && !(is_last && packet->kind == CYC_ITM_EXTENSION);

	packet->value |= (uint64_t)(continues ? byte & 0x7F : byte) << 7 * packet->size++;
	if (!continues)
		close_packet(itm);
	else if (is_last)
		add_junk(itm, 1u + packet->size);
}

/* No payload has five zeros in a row, so a sync shows whatever state the decoder is in. */
static void take_sync(struct cyc_itm *itm)
{
	const struct cyc_itm_packet packet = { .kind = CYC_ITM_SYNC,
					       .offset = itm->counts.bytes - itm->loose_zeros };
	/* Then a packet that was cut off has taken some of them for its own. */
	const bool was_out_of_step = itm->loose_zeros < SYNC_ZEROS;

	if (was_out_of_step)
		distrust_neighbours(itm);
	if (was_out_of_step || itm->junk)
		report_damage(itm, packet.offset);
	release_all(itm);
	itm->distrust = itm->page = 0;
	itm->counts.syncs++;
	deliver(itm, &packet);
}

static void take_header(struct cyc_itm *itm, uint8_t byte)
{
	if (byte == 0) {
		itm->loose_zeros++;
		return;
	}
	if (byte == SYNC_END && itm->zeros >= SYNC_ZEROS) {
		take_sync(itm);
	} else {
		if (itm->loose_zeros)
			add_junk(itm, itm->loose_zeros);
		open_packet(itm, byte);
	}
	itm->loose_zeros = 0;
}

void cyc_itm_feed(struct cyc_itm *itm, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (itm->wanted)
			take_payload(itm, bytes[i]);
		else
			take_header(itm, bytes[i]);
		itm->zeros = bytes[i] ? 0 : itm->zeros + 1;
		itm->counts.bytes++;
	}
}

static uint64_t unfinished_bytes(const struct cyc_itm *itm)
{
	return itm->wanted ? 1u + itm->open.size : itm->loose_zeros;
}

void cyc_itm_flush(struct cyc_itm *itm)
{
	release_all(itm);
	if (itm->junk)
		report_damage(itm, itm->counts.bytes - unfinished_bytes(itm));
}

void cyc_itm_lose(struct cyc_itm *itm)
{
	add_junk(itm, unfinished_bytes(itm));
	itm->zeros = itm->loose_zeros = 0;
	report_damage(itm, itm->counts.bytes);
}

void cyc_itm_finish(struct cyc_itm *itm)
{
	cyc_itm_flush(itm);
	if (unfinished_bytes(itm))
		cyc_itm_lose(itm);
}

bool cyc_itm_is_garbage(const struct cyc_itm *itm)
{
	const uint64_t stuck_low = itm->loose_zeros > 16 * SYNC_ZEROS ? itm->loose_zeros : 0;
	const uint64_t damaged = itm->counts.damaged_bytes + stuck_low;

	/* A short capture that starts and ends inside packets is still a capture. */
	if (damaged <= 8 && itm->counts.trusted_bytes > 2 * damaged)
		return false;
	return damaged > itm->counts.bytes / GARBAGE_ONE_IN;
}
