/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading and writing a target through passing faults and sleep, and following its state. */
#include "target/target.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/random.h"

#include <string.h>

#define ATTEMPTS 12
#define ID_ATTEMPTS 4
#define ATTEMPTS_NS (2 * CYC_NS_PER_S)
#define READ_CHUNK 1024
#define WAKEFUL_BURSTS 4
#define SYSTEM_REGION 0xe0000000U
#define VENDOR_BLOCK 0x100U
#define WAKE_NS CYC_NS_PER_S

static int run_with_attempts(struct cyc_target *target, struct cyc_batch *batch, uint32_t fault_attempts,
			     struct cyc_error *err)
{
	const uint64_t start = cyc_clock_now();

	for (uint32_t attempt = 1;; attempt++) {
		const uint64_t sent = cyc_clock_now();
		const int status = cyc_link_run(target->link, batch, err);
		const uint64_t took = cyc_clock_now() - sent;

		if (!status && batch->access_count &&
		    (!target->round_trip_ns || took < target->round_trip_ns))
			target->round_trip_ns = took;
		if (!cyc_link_may_recover(status))
			return status;
		/* A sleeping chip answers WAIT until it wakes, so only time bounds that. */
		if (sent - start > ATTEMPTS_NS ||
		    (status != CYC_BUSY && attempt >= (status == CYC_FAULT ? fault_attempts : ATTEMPTS)))
			return status;
	}
}

int cyc_target_run(struct cyc_target *target, struct cyc_batch *batch, struct cyc_error *err)
{
	return run_with_attempts(target, batch, ATTEMPTS, err);
}

static int read_words(struct cyc_target *target, uint32_t address, uint32_t *values, size_t count,
		      struct cyc_error *err)
{
	size_t chunk = READ_CHUNK;

	/* A long read on a poor link never gets through whole, so each failure halves it. */
	while (count) {
		const size_t words = CYC_MIN(count, chunk);
		struct cyc_batch batch = { 0 };
		const uint32_t *read = cyc_batch_read_block(&batch, address, words);
		const int status = words > 1 ? cyc_link_run(target->link, &batch, err)
					     : cyc_target_run(target, &batch, err);

		if (words > 1 && cyc_link_may_recover(status)) {
			chunk = words / 2;
			continue;
		}
		if (status)
			return status;
		memcpy(values, read, words * sizeof(*values));
		values += words;
		count -= words;
		address += 4 * (uint32_t)words;
		chunk = CYC_MIN(chunk * 2, READ_CHUNK);
	}
	return 0;
}

static bool slept_through(uint32_t dhcsr)
{
	return (dhcsr & (DHCSR_S_SLEEP | DHCSR_S_RETIRE_ST)) == DHCSR_S_SLEEP;
}

bool cyc_target_slept_between(uint32_t before, uint32_t after)
{
	return before & DHCSR_S_SLEEP && slept_through(after);
}

bool cyc_target_reads_zero(const struct cyc_target *target)
{
	return target->sleep_bus == CYC_SLEEP_READS_ZERO;
}

bool cyc_target_is_hidden(const struct cyc_target *target, uint32_t value)
{
	return !value && cyc_target_reads_zero(target);
}

bool cyc_target_sleep_spoils_reads(const struct cyc_target *target)
{
	return cyc_target_reads_zero(target) || target->sleep_bus == CYC_SLEEP_STALLS;
}

void cyc_target_pause_at_random(void)
{
	struct cyc_random random = { cyc_clock_now() };

	cyc_clock_sleep_until(cyc_clock_now() + cyc_random_below(&random, CYC_NS_PER_MS));
}

int cyc_target_read_awake(struct cyc_target *target, uint32_t address, uint32_t *value, struct cyc_error *err)
{
	const size_t count = CYC_MIN(target->link->info.reads_per_packet, 64);
	const uint64_t deadline = cyc_clock_now() + WAKE_NS;
	uint32_t wakeful = 0;

	for (*value = 0; !*value && wakeful < WAKEFUL_BURSTS && cyc_clock_now() < deadline;) {
		struct cyc_batch batch = { 0 };
		const uint32_t *before = cyc_target_queue_status(&batch);
		const uint32_t *reads = cyc_batch_read_repeated(&batch, address, count - 2);
		const uint32_t *after = cyc_target_queue_status(&batch);
		const int status = cyc_target_run(target, &batch, err);

		if (status)
			return status;
		cyc_target_take_status(target, *before);
		cyc_target_take_status(target, *after);
		for (size_t i = 0; i < count - 2 && !*value; i++)
			*value = reads[i];
		/* Awake at one end only, it may have slept through all the reads between. */
		wakeful += !slept_through(*after) && !((*before ^ *after) & DHCSR_S_SLEEP);
		if (!*value && (*before | *after) & DHCSR_S_SLEEP)
			cyc_target_pause_at_random();
	}
	return 0;
}

/* Reads those debug registers again that may be hidden. */
static int confirm_zeros(struct cyc_target *target, uint32_t address, uint32_t *values, size_t count,
			 struct cyc_error *err)
{
	const struct cyc_chip *chip = target->core.chip;
	/* Some vendors' debug registers lie among the peripherals, behind the chip's ID. */
	const bool is_debug = address >= SYSTEM_REGION || (chip && address - chip->id.address < VENDOR_BLOCK);
	int status = 0;

	for (uint32_t i = 0; is_debug && i < count && !status; i++) {
		if (cyc_target_is_hidden(target, values[i]))
			status = cyc_target_read_awake(target, address + 4 * i, &values[i], err);
	}
	return status;
}

int cyc_target_read(struct cyc_target *target, uint32_t address, uint32_t *values, size_t count,
		    struct cyc_error *err)
{
	const int status = read_words(target, address, values, count, err);

	return status ? status : confirm_zeros(target, address, values, count, err);
}

int cyc_target_read_vector(struct cyc_target *target, enum cyc_vector number, uint32_t *value,
			   struct cyc_error *err)
{
	uint32_t table;
	const int status = cyc_target_read(target, VTOR, &table, 1, err);

	return status ? status : cyc_target_read_awake(target, table + 4 * number, value, err);
}

int cyc_target_write(struct cyc_target *target, uint32_t address, uint32_t value, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };

	cyc_batch_write(&batch, address, value);
	return cyc_target_run(target, &batch, err);
}

const uint32_t *cyc_target_queue_status(struct cyc_batch *batch)
{
	return cyc_batch_read(batch, DHCSR);
}

void cyc_target_take_status(struct cyc_target *target, uint32_t dhcsr)
{
	/* The bit stays up for as long as the reset lasts, and that is one reset. */
	const bool in_reset = dhcsr & DHCSR_S_RESET_ST;

	target->landed_changes = target->journal.file ? target->journal.file->count : 0;
	target->resets += in_reset && !target->in_reset;
	target->in_reset = in_reset;
	target->halt_counted &= (dhcsr & DHCSR_S_HALT) != 0;
	target->state = (struct cyc_core_state){
		.halted = dhcsr & DHCSR_S_HALT,
		.asleep = dhcsr & DHCSR_S_SLEEP,
		.locked_up = dhcsr & DHCSR_S_LOCKUP,
		.masked = (dhcsr & DHCSR_C_DEBUGEN) && (dhcsr & DHCSR_C_MASKINTS),
		.debug_enabled = dhcsr & DHCSR_C_DEBUGEN,
	};
}

int cyc_target_poll(struct cyc_target *target, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };
	const uint32_t *dhcsr = cyc_target_queue_status(&batch);
	const int status = cyc_target_run(target, &batch, err);

	if (!status)
		cyc_target_take_status(target, *dhcsr);
	return status;
}

int cyc_target_read_id(struct cyc_target *target, uint32_t address, uint32_t *id, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };
	const uint32_t *value = cyc_batch_read(&batch, address);
	int status = run_with_attempts(target, &batch, ID_ATTEMPTS, err);

	*id = status ? 0 : *value;
	/* A chip that answers WAIT in sleep gives no false zeros. */
	if (!status && !*id && target->sleep_bus != CYC_SLEEP_STALLS)
		status = cyc_target_read_awake(target, address, id, err);
	return status == CYC_FAULT ? 0 : status;
}
