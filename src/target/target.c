/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/target.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ATTEMPTS 12
#define ID_ATTEMPTS 4
#define ATTEMPTS_NS (2 * CYC_NS_PER_S)
#define READ_CHUNK 1024

#define CPUID_ARCHITECTURE_MAIN 0xf
#define DWT_DEVARCH 0xe0001fbcU
#define DWT_DEVARCH_IS_V8(devarch) (((devarch)&0xfff0ffffU) == 0x47701a02U)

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

int cyc_target_read(struct cyc_target *target, uint32_t address, uint32_t *values, size_t count,
		    struct cyc_error *err)
{
	const int status = read_words(target, address, values, count, err);

	return status ? status : cyc_target_confirm_zeros(target, address, values, count, err);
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

static int identify_core(struct cyc_target *target, struct cyc_error *err)
{
	struct cyc_core_info *core = &target->core;
	uint32_t cpuid;
	uint32_t fp_ctrl;
	int status = cyc_target_read_cpuid(target, &cpuid, err);

	if (!status)
		status = cyc_target_read(target, FP_CTRL, &fp_ctrl, 1, err);
	if (status)
		return status;

	const struct cyc_core_model *model = cyc_core_model_find(cpuid);
	const bool mainline = (cpuid >> 16 & 0xf) == CPUID_ARCHITECTURE_MAIN;
	uint32_t devarch = 0;

	snprintf(core->revision, sizeof(core->revision), "r%up%u", cpuid >> 20 & 0xf, cpuid & 0xf);
	core->breakpoints = CYC_MIN(FP_CTRL_NUM_CODE(fp_ctrl), CYC_MAX_BREAKPOINTS);
	core->part = model ? model->part : 0;
	core->fpb_revision = FP_CTRL_REVISION(fp_ctrl);
	if (model) {
		cyc_text_copy(core->name, sizeof(core->name), model->name);
		core->architecture = model->architecture;
		return 0;
	}
	snprintf(core->name, sizeof(core->name), "core with CPUID 0x%08x", cpuid);
	status = cyc_target_read(target, DWT_DEVARCH, &devarch, 1, err);
	if (DWT_DEVARCH_IS_V8(devarch))
		core->architecture = mainline ? CYC_ARMV8M_MAINLINE : CYC_ARMV8M_BASELINE;
	else
		core->architecture = mainline ? CYC_ARMV7M : CYC_ARMV6M;
	return status;
}

/* 0 where another vendor's chip has nothing. */
static int read_id(struct cyc_target *target, uint32_t address, uint32_t *id, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };
	const uint32_t *value = cyc_batch_read(&batch, address);
	int status = run_with_attempts(target, &batch, ID_ATTEMPTS, err);

	*id = status ? 0 : *value;
	if (!status && !*id)
		status = cyc_target_read_awake(target, address, id, err);
	return status == CYC_FAULT ? 0 : status;
}

static int identify_chip(struct cyc_target *target, struct cyc_error *err)
{
	uint32_t address = 0;
	uint32_t id = 0;

	for (const struct cyc_chip *chip = cyc_chips; chip < cyc_chips + cyc_chip_count; chip++) {
		if (chip->architecture != target->core.architecture ||
		    (chip->part && chip->part != target->core.part))
			continue;
		if (chip->id.address != address) {
			address = chip->id.address;

			const int status = read_id(target, address, &id, err);

			if (status)
				return status;
		}
		for (size_t i = 0; i < CYC_CHIP_MAX_IDS && chip->ids[i]; i++) {
			if ((id & chip->id.mask) == chip->ids[i]) {
				target->core.chip = chip;
				return 0;
			}
		}
	}
	return 0;
}

static int examine(struct cyc_target *target, struct cyc_error *err)
{
	int status = identify_chip(target, err);

	if (!status)
		status = cyc_target_keep_clock_in_sleep(target, err);
	if (!status)
		status = cyc_target_examine_dwt(target, err);
	if (status)
		cyc_target_restore(target, 0, &(struct cyc_error){ 0 });
	/* The flag may be from power-on, long ago. */
	target->resets = 0;
	return status;
}

static int attach(struct cyc_target *target, const struct cyc_probe_options *options, struct cyc_error *err)
{
	int status = cyc_link_open(options, &target->link, err);

	if (!status)
		status = cyc_journal_open(&target->journal, target->link->info.name, target->link->info.core,
					  err);
	if (!status)
		status = cyc_target_examine_sleep(target, false, err);
	if (!status)
		status = identify_core(target, err);
	if (!status)
		status = cyc_target_undo_killed_run(target, err);
	return status ? status : examine(target, err);
}

static void release(struct cyc_target *target)
{
	cyc_journal_close(&target->journal);
	cyc_link_close(target->link);
	free(target);
}

int cyc_target_open(const struct cyc_probe_options *options, struct cyc_target **target,
		    struct cyc_error *err)
{
	struct cyc_target *opened = calloc(1, sizeof(*opened));

	if (!opened)
		return cyc_fail_memory(err);

	const int status = attach(opened, options, err);

	if (status)
		release(opened);
	else
		*target = opened;
	return status;
}

void cyc_target_close(struct cyc_target *target)
{
	struct cyc_error ignored;

	if (!target)
		return;
	if (!target->restore_failed)
		cyc_target_restore(target, 0, &ignored);
	release(target);
}
