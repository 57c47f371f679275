/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Packs random batches, plays the packets on a model of a MEM-AP, and compares with doing each access
 * plainly. */
#include "suite.h"

#include "base/array.h"
#include "base/random.h"
#include "probe/adi/adi.h"

#include <string.h>

#define WORDS 1024
#define BASE 0x20000000U
#define PACKET_BYTES 60
#define PACKET_READS 15

struct model {
	uint32_t memory[WORDS];
	uint32_t select, csw, tar, mask;
};

static uint32_t *word_at(struct model *model, uint32_t address)
{
	ck_assert_uint_lt(address - BASE, 4 * WORDS);
	return &model->memory[(address - BASE) / 4];
}

static uint32_t *reach(struct model *model, uint32_t offset)
{
	if (offset == AP_CSW)
		return &model->csw;
	if (offset == AP_TAR)
		return &model->tar;
	if (offset >= AP_BD0)
		return word_at(model, (model->tar & ~0xfU) + offset - AP_BD0);

	uint32_t *word = word_at(model, model->tar);

	/* As little as the architecture promises: it wraps inside 1 KiB. */
	if (model->csw & CSW_INCREMENT)
		model->tar = (model->tar & ~0x3ffU) | ((model->tar + 4) & 0x3ffU);
	return word;
}

/* Plays the first count transfers, as a probe does: an unmet wait ends the packet. */
static void play(struct model *model, struct cyc_batch *batch, const struct cyc_transfer *transfers,
		 size_t count)
{
	for (const struct cyc_transfer *transfer = transfers; transfer < transfers + count; transfer++) {
		const uint32_t offset = transfer->request & CYC_REQUEST_ADDRESS;

		if (transfer->request & CYC_REQUEST_MASK) {
			model->mask = transfer->value;
		} else if (!(transfer->request & CYC_REQUEST_AP)) {
			ck_assert_uint_eq(offset, DP_SELECT);
			model->select = transfer->value;
		} else if (transfer->into) {
			*transfer->into = *reach(model, model->select + offset);
		} else if (!(transfer->request & CYC_REQUEST_MATCH)) {
			*reach(model, model->select + offset) = transfer->value;
		} else if ((*reach(model, model->select + offset) & model->mask) != transfer->value) {
			batch->unmet |= 1U << batch->accesses[transfer->access].group;
			return;
		}
	}
}

static void run_plainly(struct model *model, struct cyc_batch *batch)
{
	for (const struct cyc_access *access = batch->accesses;
	     access < batch->accesses + batch->access_count; access++) {
		if (!cyc_batch_met(batch, access->group))
			continue;
		if (access->kind == CYC_ACCESS_WRITE)
			*word_at(model, access->address) = access->value;
		if (access->kind == CYC_ACCESS_WAIT &&
		    (*word_at(model, access->address) & access->mask) != access->value)
			batch->unmet |= 1U << access->group;
		for (uint32_t i = 0; i < access->count; i++)
			batch->values[access->slot + i] = *word_at(
				model, access->address + (access->kind == CYC_ACCESS_BLOCK ? 4 * i : 0));
	}
}

/* Mostly inside one 16-byte window, next to a 1 KiB boundary. */
static uint32_t pick_address(struct cyc_random *random)
{
	return BASE + 0x3f0 + 4 * (uint32_t)cyc_random_below(random, cyc_random_below(random, 3) ? 4 : 12);
}

static void add_access(struct cyc_random *random, struct cyc_batch *batch, bool is_small)
{
	const uint32_t address = pick_address(random);
	const uint64_t kind = cyc_random_below(random, is_small ? 2 : 4);

	if (kind == 0)
		cyc_batch_write(batch, address, (uint32_t)cyc_random_next(random));
	else if (kind == 1)
		cyc_batch_read(batch, address);
	else if (kind == 2)
		cyc_batch_read_repeated(batch, address, cyc_random_below(random, 30));
	else
		cyc_batch_read_block(batch, address, cyc_random_below(random, 30));
}

static void make_batch(struct cyc_random *random, struct cyc_batch *batch)
{
	for (uint64_t groups = 1 + cyc_random_below(random, 4); groups--; cyc_batch_group(batch)) {
		for (uint64_t i = cyc_random_below(random, 8); i--;)
			add_access(random, batch, false);
		if (cyc_random_below(random, 2))
			continue;
		cyc_batch_wait(batch, pick_address(random), 1U << cyc_random_below(random, 2), 0);
		for (uint64_t i = cyc_random_below(random, 3); i--;)
			add_access(random, batch, true);
	}
}

static bool pack(struct cyc_adi *adi, struct cyc_batch *batch, struct cyc_batch_cursor *cursor,
		 struct cyc_transfer *transfers, size_t *count)
{
	struct cyc_packet packet = { .max_transfers = PACKET_BYTES,
				     .max_request_bytes = PACKET_BYTES,
				     .max_reads = PACKET_READS };
	size_t bytes = 0;
	size_t reads = 0;

	packet.transfers = transfers;
	if (!cyc_adi_pack(adi, batch, cursor, &packet))
		return false;
	for (size_t i = 0; i < packet.count; i++) {
		bytes += transfers[i].into ? 1 : 5;
		reads += transfers[i].into != NULL;
	}
	ck_assert(bytes <= PACKET_BYTES && reads <= PACKET_READS);
	*count = packet.count;
	return true;
}

START_TEST(packets_do_what_the_batch_says)
{
	static struct model packed, plain;
	static struct cyc_adi adi;
	struct cyc_random random = { 1 };

	for (uint32_t round = 0; round < 3000; round++) {
		struct cyc_batch batch = { 0 };
		struct cyc_batch_cursor cursor = { 0 };
		struct cyc_transfer transfers[PACKET_BYTES];
		size_t count = 0;

		make_batch(&random, &batch);

		struct cyc_batch expected = batch;

		run_plainly(&plain, &expected);
		while (cursor.access < batch.access_count && pack(&adi, &batch, &cursor, transfers, &count))
			play(&packed, &batch, transfers, count);
		ck_assert_uint_eq(cursor.access, batch.access_count);
		ck_assert_uint_eq(batch.unmet, expected.unmet);
		ck_assert_mem_eq(batch.values, expected.values, sizeof(batch.values));
		ck_assert_mem_eq(packed.memory, plain.memory, sizeof(plain.memory));
	}
}
END_TEST

START_TEST(a_write_does_not_trust_the_packet_before_it)
{
	static struct model model;
	static struct cyc_adi adi;
	struct cyc_batch reads = { 0 }, write = { 0 };
	struct cyc_transfer transfers[PACKET_BYTES];
	size_t count = 0;

	cyc_batch_read(&reads, BASE + 8);
	cyc_batch_write(&write, BASE + 8, 7);
	/* The first packet is packed, but stops short without running. */
	ck_assert(pack(&adi, &reads, &(struct cyc_batch_cursor){ 0 }, transfers, &count));
	model.select = AP_BD0;
	model.tar = BASE + 64;
	ck_assert(pack(&adi, &write, &(struct cyc_batch_cursor){ 0 }, transfers, &count));
	play(&model, &write, transfers, count);
	ck_assert_uint_eq(model.memory[2], 7);
}
END_TEST

START_TEST(a_guarded_group_is_never_split)
{
	static struct cyc_adi adi;
	struct cyc_batch batch = { 0 };
	struct cyc_transfer transfers[PACKET_BYTES];
	size_t count = 0;

	cyc_batch_wait(&batch, BASE, 1, 1);
	for (uint32_t i = 0; i < 8; i++)
		cyc_batch_write(&batch, BASE + 64 * i, i);
	ck_assert(!pack(&adi, &batch, &(struct cyc_batch_cursor){ 0 }, transfers, &count));
}
END_TEST

CYC_SUITE(adi_pack)
{
	tcase_add_test(tests, packets_do_what_the_batch_says);
	tcase_add_test(tests, a_write_does_not_trust_the_packet_before_it);
	tcase_add_test(tests, a_guarded_group_is_never_split);
}
