/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chips that stop their bus clock in sleep answer the debugger with zeros or with WAIT. DHCSR still works. */
#include "target/target.h"

#include "base/array.h"

#define READINGS 24
#define CONVINCING_READINGS 8
/* Clearly longer on the wire than a read elsewhere and the way back. */
#define CONTROL_READS 9

struct evidence {
	uint32_t asleep;
	uint32_t long_sleeps; /* that outlast a read */
	bool works;
	bool zero;
};

static int reading(struct cyc_target *target, struct evidence *evidence, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };
	const uint32_t *before = cyc_batch_read_repeated(&batch, DHCSR, CONTROL_READS);
	const uint32_t *cpuid = cyc_batch_read(&batch, CPUID);
	const uint32_t *after = cyc_target_queue_status(&batch);
	const int status = cyc_target_run(target, &batch, err);
	bool slept = true;

	if (status)
		return status;
	for (size_t i = 1; i < CONTROL_READS; i++)
		slept &= cyc_target_slept_between(DHCSR_S_SLEEP, before[i]);
	for (size_t i = 0; i < CONTROL_READS; i++)
		cyc_target_take_status(target, before[i]);
	cyc_target_take_status(target, *after);
	evidence->asleep += ((*before | *after) & DHCSR_S_SLEEP) != 0;
	evidence->long_sleeps += slept;
	evidence->zero |= !*cpuid;
	evidence->works |= *cpuid && cyc_target_slept_between(before[CONTROL_READS - 1], *after);
	return 0;
}

int cyc_target_examine_sleep(struct cyc_target *target, bool sleeps, struct cyc_error *err)
{
	struct evidence evidence = { 0 };

	for (uint32_t i = 0; i < (sleeps || evidence.asleep ? 4 * READINGS : READINGS / 4); i++) {
		const int status = reading(target, &evidence, err);

		if (status)
			return status;
		if (evidence.zero || evidence.works || evidence.long_sleeps >= CONVINCING_READINGS)
			break;
		cyc_target_pause_at_random();
	}
	if (evidence.zero)
		target->sleep_bus = CYC_SLEEP_READS_ZERO;
	else if (!evidence.works && evidence.long_sleeps >= CONVINCING_READINGS)
		target->sleep_bus = CYC_SLEEP_STALLS;
	else if (sleeps || evidence.works)
		target->sleep_bus = CYC_SLEEP_WORKS;
	return 0;
}

void cyc_target_met_zeros(struct cyc_target *target)
{
	if (target->sleep_bus != CYC_SLEEP_CLOCK_KEPT)
		target->sleep_bus = CYC_SLEEP_READS_ZERO;
}

int cyc_target_count_sleep(struct cyc_target *target, struct cyc_error *err)
{
	const struct cyc_chip *chip = target->core.chip;

	if (!chip || !chip->sleep_clock.address)
		return 0;
	return cyc_target_change(target, chip->sleep_clock.address, chip->sleep_clock.mask,
				 chip->sleep_clock.mask, err);
}

int cyc_target_keep_clock_in_sleep(struct cyc_target *target, struct cyc_error *err)
{
	const struct cyc_chip *chip = target->core.chip;

	if (!cyc_target_sleep_spoils_reads(target) || !chip || !chip->sleep_clock.address)
		return 0;

	const int status = cyc_target_count_sleep(target, err);

	if (status)
		return status;
	target->unclocked_bus = target->sleep_bus;
	target->sleep_bus = CYC_SLEEP_CLOCK_KEPT;
	return 0;
}

/* The first two words of a vector table never change, and are never equal. */
static int is_memory_spoilt(struct cyc_target *target, bool *is_spoilt, struct cyc_error *err)
{
	const size_t count = CYC_MAX(CYC_MIN(target->link->info.reads_per_packet, 64) / 2, 4) - 2;
	uint32_t table = 0, first = 0;
	int status = cyc_target_read(target, VTOR, &table, 1, err);
	bool sleeps = target->sleep_bus != CYC_SLEEP_UNKNOWN;

	*is_spoilt = false;
	for (uint32_t i = 0; !status && !*is_spoilt && i < (sleeps ? READINGS : READINGS / 4); i++) {
		struct cyc_batch batch = { 0 };
		const uint32_t *stack = cyc_batch_read_repeated(&batch, table, count);
		const uint32_t *reset = cyc_batch_read(&batch, table + 4);
		const uint32_t *dhcsr = cyc_target_queue_status(&batch);

		status = cyc_target_run(target, &batch, err);
		if (status)
			break;
		cyc_target_take_status(target, *dhcsr);
		sleeps |= target->state.asleep;
		first = i ? first : *stack;
		*is_spoilt = target->state.asleep && *reset == first;
		for (size_t j = 0; j < count; j++)
			*is_spoilt |= stack[j] != first;
		if (sleeps)
			cyc_target_pause_at_random();
	}
	return status == CYC_FAULT ? 0 : status;
}

int cyc_target_need_memory(struct cyc_target *target, struct cyc_error *err)
{
	const struct cyc_chip *chip = target->core.chip;
	bool is_spoilt;
	const int status = is_memory_spoilt(target, &is_spoilt, err);

	if (status || !is_spoilt)
		return status;
	if (chip && chip->sleep_clock.address)
		return cyc_target_count_sleep(target, err);
	return cyc_fail(
		err, CYC_UNSUPPORTED,
		"this chip's memory cannot be read while the core sleeps; have the firmware keep the debug "
		"clock on in sleep, or not sleep");
}

int cyc_target_read_cpuid(struct cyc_target *target, uint32_t *cpuid, struct cyc_error *err)
{
	int status = cyc_target_read(target, CPUID, cpuid, 1, err);

	if (!status && !*cpuid) {
		cyc_target_met_zeros(target);
		status = cyc_target_read(target, CPUID, cpuid, 1, err);
	}
	if (status || *cpuid)
		return status;
	return cyc_fail(
		err, CYC_NO_TARGET,
		"the core reads as 0 and does not wake; wake it, or have the firmware keep the debug clock "
		"on in sleep");
}
