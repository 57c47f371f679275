/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The self-test of sleep. Only reads count between two of DHCSR which prove that the core slept all along. */
#include "firmware/machine.h"
#include "image/code/opcodes.h"
#include "selftest/check.h"

#define READINGS 12
#define BURST 100
#define TOO_SHORT "no sleep lasted for a few reads in a row"

struct sleep_reads {
	uint32_t readings;
	uint32_t moved; /* looks in which the word changed */
	uint32_t zeros, blanks;
	uint32_t other; /* the last value that was neither */
};

static int read_asleep(struct cyc_selftest *test, uint32_t address, size_t count, struct sleep_reads *reads,
		       struct cyc_error *err)
{
	int status = 0;

	*reads = (struct sleep_reads){ 0 };
	while (!status && reads->readings < READINGS && cyc_selftest_goes_on(test)) {
		struct cyc_batch batch = { 0 };
		const uint32_t *before = cyc_target_queue_status(&batch);
		const uint32_t *values = cyc_batch_read_repeated(&batch, address, count);
		const uint32_t *after = cyc_target_queue_status(&batch);
		bool is_valid;

		status = cyc_selftest_reading(test, &batch, &is_valid, err);
		/* A counter that stands on a core that is not halted needs no other proof. */
		if (!is_valid ||
		    !(cyc_target_slept_between(*before, *after) ||
		      (count > 1 && values[0] == values[1] && (*before | *after) & DHCSR_S_SLEEP)))
			continue;
		reads->readings++;
		reads->moved += values[0] != values[count - 1];
		reads->zeros += !values[0];
		reads->blanks += values[0] == DWT_PCSR_NONE;
		if (values[0] && values[0] != DWT_PCSR_NONE)
			reads->other = values[0];
	}
	return status;
}

static int find_bus(struct cyc_selftest *test, enum cyc_finding verdict, const char *reads, const char *text)
{
	const bool is_kept = test->target->sleep_bus == CYC_SLEEP_CLOCK_KEPT;

	cyc_selftest_saw(test, "reads", json_string(reads));
	cyc_selftest_saw(test, "clock_kept", json_boolean(is_kept));
	return cyc_selftest_find(test, verdict, "%s%s", text,
				 is_kept ? ", so cyccnt keeps the clock on, also in the other checks" : "");
}

/* Bursts of reads catch the core awake too. */
static int always_reads_as(struct cyc_selftest *test, uint32_t address, uint32_t value, bool *is_steady,
			   struct cyc_error *err)
{
	const size_t count = CYC_MIN(BURST, test->target->link->info.reads_per_packet);
	int status = 0;

	*is_steady = true;
	for (uint32_t i = 0; !status && *is_steady && i < 2 * READINGS && cyc_selftest_goes_on(test); i++) {
		struct cyc_batch batch = { 0 };
		const uint32_t *values = cyc_batch_read_repeated(&batch, address, count);
		bool is_valid;

		status = cyc_selftest_reading(test, &batch, &is_valid, err);
		for (size_t j = 0; is_valid && j < count; j++)
			*is_steady &= values[j] == value;
	}
	return status;
}

/* A word of code that the core runs is not zero, and does not change. */
static int check_memory(struct cyc_selftest *test, struct cyc_error *err)
{
	const uint32_t address = test->profile.hot[0] & ~3U;
	struct sleep_reads reads = { 0 };
	bool is_steady = true;
	uint32_t word = 0;
	int status = test->profile.hot_count && cyc_machine_is_memory(address)
			     ? cyc_target_read_awake(test->target, address, &word, err)
			     : 0;

	if (status == CYC_FAULT || (!status && !word))
		return find_bus(test, CYC_FINDING_OK, "work", "debug registers can be read");
	if (!status)
		status = read_asleep(test, address, 1, &reads, err);
	if (status || !reads.readings)
		return status ? status : cyc_selftest_find(test, CYC_FINDING_SKIP, TOO_SHORT);
	if (reads.zeros)
		return find_bus(test, CYC_FINDING_LIMIT, "zero_memory",
				"debug registers can be read, but memory reads as 0");
	status = always_reads_as(test, address, reads.other ? reads.other : UINT32_MAX, &is_steady, err);
	if (status || is_steady)
		return status ? status
			      : find_bus(test, CYC_FINDING_OK, "work",
					 "debug registers and memory can be read");
	return find_bus(test, CYC_FINDING_LIMIT, "junk_memory",
			"debug registers can be read, but memory reads as junk");
}

int cyc_selftest_sleep_bus(struct cyc_selftest *test, struct cyc_error *err)
{
	const struct cyc_target *target = test->target;
	const enum cyc_sleep_bus bus =
		target->sleep_bus == CYC_SLEEP_CLOCK_KEPT ? target->unclocked_bus : target->sleep_bus;

	if (bus == CYC_SLEEP_READS_ZERO)
		return find_bus(test, CYC_FINDING_LIMIT, "zero", "reads give 0");
	if (bus == CYC_SLEEP_STALLS)
		return find_bus(test, CYC_FINDING_LIMIT, "wait", "reads get WAIT");
	return check_memory(test, err);
}

/* Leaves reads->readings 0, with the finding made, if there is nothing to judge. */
static int read_register(struct cyc_selftest *test, uint32_t address, size_t count, struct sleep_reads *reads,
			 struct cyc_error *err)
{
	*reads = (struct sleep_reads){ 0 };
	if (cyc_target_sleep_spoils_reads(test->target))
		return cyc_selftest_find(test, CYC_FINDING_SKIP, "it cannot be read in sleep");
	cyc_selftest_find(test, CYC_FINDING_SKIP, TOO_SHORT);
	return read_asleep(test, address, count, reads, err);
}

int cyc_selftest_sleep_pcsr(struct cyc_selftest *test, struct cyc_error *err)
{
	struct sleep_reads reads;
	uint16_t before = 0;
	uint16_t at = 0;
	int status = read_register(test, DWT_PCSR, 1, &reads, err);

	if (status || !reads.readings)
		return status;
	if (!reads.other) {
		cyc_selftest_saw(test, "reads", json_string(reads.zeros ? "zero" : "none"));
		return cyc_selftest_find(test, CYC_FINDING_OK, "reads %s", reads.zeros ? "0" : "0xffffffff");
	}
	status = cyc_selftest_read_code(test, reads.other & ~1U, &at, 1, err);
	if (!status)
		status = cyc_selftest_read_code(test, (reads.other & ~1U) - 2, &before, 1, err);
	if (status || (!at && !before))
		return status ? status
			      : cyc_selftest_find(test, CYC_FINDING_SKIP,
						  "gives an address whose code cannot be read; add -e");

	const bool is_wfi = cyc_opcode_sleeps(at) || cyc_opcode_sleeps(before);

	cyc_selftest_saw(test, "reads", json_string(is_wfi ? "wfi" : "elsewhere"));
	if (is_wfi)
		return cyc_selftest_find(test, CYC_FINDING_OK,
					 "gives the address %s the WFI; sample tells sleep by the ELF",
					 cyc_opcode_sleeps(at) ? "of" : "after");
	return cyc_selftest_find(test, CYC_FINDING_OK,
				 "gives an address away from any WFI, which sample learns to take for sleep");
}

static int read_sleep_clock(struct cyc_target *target, bool *is_on, struct cyc_error *err)
{
	const struct cyc_chip *chip = target->core.chip;
	uint32_t value = 0;
	const int status = chip && chip->sleep_clock.address
				   ? cyc_target_read(target, chip->sleep_clock.address, &value, 1, err)
				   : 0;

	*is_on = chip && value & chip->sleep_clock.mask;
	return status;
}

int cyc_selftest_sleep_counter(struct cyc_selftest *test, struct cyc_error *err)
{
	const struct cyc_chip *chip = test->target->core.chip;
	const bool can_keep = chip && chip->sleep_clock.address;
	struct sleep_reads reads = { 0 };
	bool is_kept = false;
	int status = read_sleep_clock(test->target, &is_kept, err);

	if (!status)
		status = read_register(test, DWT_CYCCNT, 2, &reads, err);
	if (status || !reads.readings)
		return status;

	const bool runs = reads.moved == reads.readings;

	cyc_selftest_saw(test, "runs", json_boolean(runs));
	cyc_selftest_saw(test, "clock_kept", json_boolean(is_kept));
	return cyc_selftest_find(test, runs || can_keep ? CYC_FINDING_OK : CYC_FINDING_LIMIT,
				 "moved in %u of %u sleeps%s%s", reads.moved, reads.readings,
				 is_kept    ? ", with DBG_SLEEP on"
				 : can_keep ? ", with DBG_SLEEP off"
					    : "",
				 runs || can_keep ? "" : "; a call that sleeps gets bounds");
}

int cyc_selftest_sleep_clock(struct cyc_selftest *test, struct cyc_error *err)
{
	const struct cyc_chip *chip = test->target->core.chip;
	struct sleep_reads reads = { 0 };

	if (!chip || !chip->sleep_clock.address)
		return cyc_selftest_find(test, CYC_FINDING_SKIP,
					 "cyccnt knows no DBG_SLEEP bit on this chip");

	int status = cyc_target_count_sleep(test->target, err);

	if (!status)
		status = read_asleep(test, DWT_CYCCNT, 2, &reads, err);
	if (status || !reads.readings)
		return status ? status : cyc_selftest_find(test, CYC_FINDING_SKIP, TOO_SHORT);

	const bool runs = reads.moved == reads.readings;

	cyc_selftest_saw(test, "runs", json_boolean(runs));
	return cyc_selftest_find(test, runs ? CYC_FINDING_OK : CYC_FINDING_LIMIT,
				 "with DBG_SLEEP on, the counter moved in %u of %u sleeps%s", reads.moved,
				 reads.readings, runs ? "" : "; a call that sleeps gets bounds");
}
