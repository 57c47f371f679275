/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The self-test has to make do with the firmware that it finds: where it runs, and whether it sleeps. */
#include "base/bytes.h"
#include "base/map.h"
#include "firmware/machine.h"
#include "image/code/opcodes.h"
#include "selftest/check.h"
#include "target/comparators.h"

#include <stdlib.h>

#define READING_SAMPLES 100
#define FEWEST_READINGS 100
#define ENOUGH_ADDRESSES 400
#define LONGEST_PAUSE_NS CYC_NS_PER_MS
#define CODE_HALFWORDS (2 * CYC_SELFTEST_STRETCH_LENGTH)

int cyc_selftest_reading(struct cyc_selftest *test, struct cyc_batch *batch, bool *is_valid,
			 struct cyc_error *err)
{
	cyc_clock_sleep_until(cyc_clock_now() + cyc_random_below(&test->random, LONGEST_PAUSE_NS));

	const int status = cyc_link_run(test->target->link, batch, err);

	*is_valid = !status;
	for (size_t i = 0; i < batch->access_count && !status; i++) {
		if (batch->accesses[i].address == DHCSR)
			cyc_target_take_status(test->target, batch->values[batch->accesses[i].slot]);
	}
	return status != CYC_NO_TARGET && cyc_link_may_recover(status) ? 0 : status;
}

/* An address at which the core stays may be a WFI, so only arrivals make it hot. */
static int sample(struct cyc_selftest *test, struct cyc_map *arrivals, struct cyc_error *err)
{
	struct cyc_selftest_profile *profile = &test->profile;
	const size_t count = CYC_MIN(READING_SAMPLES, test->target->link->info.reads_per_packet);
	struct cyc_batch batch = { 0 };

	cyc_target_queue_status(&batch);

	const uint32_t *pcs = cyc_batch_read_repeated(&batch, DWT_PCSR, count);
	bool is_valid;
	int status = cyc_selftest_reading(test, &batch, &is_valid, err);

	/* It may have been sleep that failed the reading. */
	if (!status && !is_valid)
		status = cyc_target_poll(test->target, err);
	profile->sleeps |= test->target->state.asleep;
	if (!is_valid)
		return status;
	profile->samples += count;
	for (size_t i = 0; i < count; i++) {
		if (!pcs[i] || pcs[i] == DWT_PCSR_NONE)
			continue;
		profile->addresses++;
		profile->in_image += test->image && cyc_image_function_at(test->image, pcs[i] & ~1U);
		if (!cyc_map_add(arrivals, pcs[i] & ~1U, i && pcs[i] != pcs[i - 1]))
			return cyc_fail_memory(err);
	}
	return 0;
}

static int by_count_downward(const void *a, const void *b)
{
	return CYC_COMPARE(((const struct cyc_count *)b)->count, ((const struct cyc_count *)a)->count);
}

int cyc_selftest_learn_profile(struct cyc_selftest *test, struct cyc_error *err)
{
	struct cyc_selftest_profile *profile = &test->profile;
	const uint64_t wanted = test->target->core.has_pcsr ? ENOUGH_ADDRESSES : 0;
	struct cyc_map arrivals = { 0 };
	int status = 0;

	if (test->has_profile)
		return 0;
	*profile = (struct cyc_selftest_profile){ 0 };
	for (uint32_t reading = 0; !status && (reading < FEWEST_READINGS || profile->addresses < wanted) &&
				   cyc_selftest_goes_on(test);
	     reading++)
		status = sample(test, &arrivals, err);
	if (arrivals.size)
		qsort(arrivals.entries, arrivals.size, sizeof(*arrivals.entries), by_count_downward);
	for (; profile->hot_count < CYC_MIN(arrivals.size, CYC_COUNT(profile->hot)); profile->hot_count++)
		profile->hot[profile->hot_count] = (uint32_t)arrivals.entries[profile->hot_count].key;
	cyc_map_release(&arrivals);
	if (!status && profile->sleeps && test->target->sleep_bus == CYC_SLEEP_UNKNOWN)
		status = cyc_target_examine_sleep(test->target, true, err);
	test->has_profile = !status;
	return status;
}

int cyc_selftest_learn_clock(struct cyc_selftest *test, struct cyc_error *err)
{
	const int status =
		test->has_clock ? 0 : cyc_core_clock_measure(test->target, test->image, &test->clock, err);

	test->has_clock = !status;
	return status;
}

int cyc_selftest_read_code(struct cyc_selftest *test, uint32_t address, uint16_t *halfwords, size_t count,
			   struct cyc_error *err)
{
	uint32_t words[CODE_HALFWORDS / 2 + 1] = { 0 };
	const size_t skipped = address / 2 % 2;
	const size_t word_count = (skipped + count + 1) / 2;
	int status = 0;

	if (test->image && cyc_image_function_at(test->image, address)) {
		for (uint32_t i = 0; i < count; i++) {
			const uint8_t *bytes = cyc_image_bytes(test->image, address + 2 * i, 2);

			halfwords[i] = bytes ? cyc_get_le16(bytes) : 0;
		}
		return 0;
	}
	if (cyc_machine_is_memory(address) && cyc_machine_is_memory(address + sizeof(words))) {
		status = cyc_target_read(test->target, address & ~3U, words, word_count, err);
		if (!status && !words[0])
			status = cyc_target_read_awake(test->target, address & ~3U, &words[0], err);
	}
	for (size_t i = 0; i < count; i++)
		halfwords[i] = (uint16_t)(words[(skipped + i) / 2] >> (skipped + i) % 2 * 16);
	return status == CYC_FAULT ? 0 : status;
}

/* Whether an instruction is sure to be followed by the next; it may err towards no. See the Armv8-M
 * Architecture Reference Manual, C2.2 and C2.3. */
static bool is_plain(uint16_t first, uint16_t second)
{
	static const struct {
		uint32_t mask, value;
	} others[] = {
		{ 0xffff0000, 0x00000000 }, /* what could not be read */
		{ 0xff000000, 0x47000000 }, /* bx, blx */
		{ 0xfd870000, 0x44870000 }, /* add pc, mov pc */
		{ 0xf5000000, 0xb1000000 }, /* cbz, cbnz */
		{ 0xff000000, 0xbd000000 }, /* pop pc */
		{ 0xfe000000, 0xbe000000 }, /* bkpt, it, and hints such as wfi */
		{ 0xf0000000, 0xd0000000 }, /* conditional branches, udf, svc */
		{ 0xf8000000, 0xe0000000 }, /* b */
		{ 0xfe108000, 0xe8108000 }, /* ldm with pc, tbb, tbh */
		{ 0xf8008000, 0xf0008000 }, /* wide branches, and control */
		{ 0xfe10f000, 0xf810f000 }, /* ldr pc */
	};

	for (size_t i = 0; i < CYC_COUNT(others); i++) {
		if ((((uint32_t)first << 16 | second) & others[i].mask) == others[i].value)
			return false;
	}
	return true;
}

static int by_length_downward(const void *a, const void *b)
{
	return CYC_COMPARE(((const struct cyc_selftest_stretch *)b)->length,
			   ((const struct cyc_selftest_stretch *)a)->length);
}

int cyc_selftest_find_stretches(struct cyc_selftest *test, struct cyc_selftest_stretch *stretches,
				size_t capacity, size_t *count, struct cyc_error *err)
{
	struct cyc_selftest_stretch all[CYC_SELFTEST_HOT_ADDRESSES] = { 0 };

	for (size_t i = 0; i < test->profile.hot_count && cyc_selftest_goes_on(test); i++) {
		struct cyc_selftest_stretch *stretch = &all[i];
		uint16_t code[CODE_HALFWORDS];

		if (!cyc_breakpoint_reaches(test->target, test->profile.hot[i]))
			continue;

		const int status =
			cyc_selftest_read_code(test, test->profile.hot[i], code, CYC_COUNT(code), err);

		if (status)
			return status;
		stretch->addresses[0] = test->profile.hot[i];
		for (uint32_t at = 0;
		     stretch->length < CYC_SELFTEST_STRETCH_LENGTH && is_plain(code[at], code[at + 1]);) {
			at += cyc_opcode_is_wide(code[at]) ? 2 : 1;
			stretch->addresses[++stretch->length] = stretch->addresses[0] + 2 * at;
		}
	}
	qsort(all, CYC_COUNT(all), sizeof(*all), by_length_downward);
	for (*count = 0; *count < capacity && all[*count].length; ++*count)
		stretches[*count] = all[*count];
	return 0;
}
