/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stopping a chip's watchdogs and timers while its core is halted. */
#include "target/target.h"

#include "base/array.h"

/* A chip takes only the bits for the peripherals that it has, and none while its debug block has no clock. */
static int freeze(struct cyc_target *target, const struct cyc_bits *bits, size_t count, bool *frozen,
		  struct cyc_error *err)
{
	int status = 0;

	*frozen = target->core.chip->pauses_itself;
	for (size_t i = 0; i < count && bits[i].address && !status; i++) {
		uint32_t value = 0;

		status = cyc_target_change(target, bits[i].address, bits[i].mask, bits[i].mask, err);
		if (!status)
			status = cyc_target_read(target, bits[i].address, &value, 1, err);
		if (!status)
			cyc_journal_record(&target->journal, bits[i].address, bits[i].mask, value, value);
		*frozen |= (value & bits[i].mask) != 0;
	}
	return status;
}

int cyc_target_freeze_watchdogs(struct cyc_target *target, bool *frozen, struct cyc_error *err)
{
	const struct cyc_chip *chip = target->core.chip;

	*frozen = false;
	return chip ? freeze(target, chip->watchdogs, CYC_COUNT(chip->watchdogs), frozen, err) : 0;
}

int cyc_target_freeze_timers(struct cyc_target *target, bool *frozen, struct cyc_error *err)
{
	const struct cyc_chip *chip = target->core.chip;

	*frozen = false;
	return chip ? freeze(target, chip->timers, CYC_COUNT(chip->timers), frozen, err) : 0;
}
