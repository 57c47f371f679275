/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Changing debug registers through the journal, and putting them back. */
#include "target/control.h"
#include "target/release.h"
#include "target/target.h"

#define ALL_COMPARATORS UINT32_MAX

static bool is_comparator(uint32_t address)
{
	return (address >= FP_COMP(0) && address < FP_COMP(CYC_MAX_BREAKPOINTS)) ||
	       (address >= DWT_COMP(0) && address < DWT_COMP(CYC_MAX_WATCHPOINTS));
}

static bool is_dwt_function(uint32_t address)
{
	return is_comparator(address) && address < FP_CTRL && address % 16 == DWT_FUNCTION(0) % 16;
}

/* Writes the masked bits if they differ. current is what the register holds. */
static int put_bits(struct cyc_target *target, uint32_t address, uint32_t mask, uint32_t current,
		    uint32_t value, struct cyc_error *err)
{
	if (!((current ^ value) & mask))
		return 0;
	return cyc_target_write(target, address,
				(current & ~mask) | (value & mask) | (address == FP_CTRL ? FP_CTRL_KEY : 0),
				err);
}

int cyc_target_change(struct cyc_target *target, uint32_t address, uint32_t mask, uint32_t value,
		      struct cyc_error *err)
{
	uint32_t current;
	const int status = cyc_target_read(target, address, &current, 1, err);

	if (status)
		return status;
	if (!cyc_journal_record(&target->journal, address, mask, current, value))
		return cyc_fail(err, CYC_UNSUPPORTED,
				"the journal of debug registers is full; this is a bug");
	return put_bits(target, address, mask, current, value, err);
}

void cyc_target_queue_change(struct cyc_target *target, struct cyc_batch *batch, uint32_t address,
			     uint32_t mask, uint32_t original, uint32_t value)
{
	if (!cyc_journal_record(&target->journal, address, mask, original, value))
		batch->overflowed = true;
	cyc_batch_write(batch, address, value);
}

uint32_t cyc_target_mark(const struct cyc_target *target)
{
	return target->journal.file->count;
}

/* A DWT comparator and SysTick have several registers, which stay together if the firmware has taken them.
 * This is for the one that is restored first. */
static int yield_if_taken(struct cyc_target *target, uint32_t address, struct cyc_error *err)
{
	const uint32_t index = (address - DWT_FUNCTION(0)) / 16;
	uint32_t words[3];
	int status = 0;

	if (is_dwt_function(address) && !(status = cyc_target_read(target, DWT_COMP(index), words, 3, err)))
		cyc_journal_yield_comparator(&target->journal, index, words);
	if (address == SYST_CSR && !(status = cyc_target_read(target, SYST_CSR, words, 2, err)))
		cyc_journal_yield_systick(&target->journal, words);
	return status;
}

/* With only_if_ours, a register that someone has set since is left alone. */
static int undo(struct cyc_target *target, const struct cyc_journal_entry *entry, bool only_if_ours,
		struct cyc_error *err)
{
	uint32_t current;

	if (entry->address == DHCSR)
		return cyc_release_core(target, entry->original, err);

	int status = entry->mask ? yield_if_taken(target, entry->address, err) : 0;

	if (status || !entry->mask)
		return status;
	if (entry->address == SYST_CVR)
		return cyc_target_write(target, SYST_CVR, 0, err);
	if (is_comparator(entry->address) && !only_if_ours)
		return cyc_target_write(target, entry->address, entry->original & entry->mask, err);
	status = cyc_target_read(target, entry->address, &current, 1, err);
	if (status || (only_if_ours && !cyc_journal_matches(entry, current)))
		return status;
	/* The other bits of a word that reads as 0 in sleep are best known from when we first read it. */
	if (!current && !target->state.halted && (entry->original || cyc_target_reads_zero(target)))
		current = entry->original ^ entry->mask;
	return put_bits(target, entry->address, entry->mask, current, entry->original, err);
}

static bool holds_clock_on(const struct cyc_target *target)
{
	const struct cyc_chip *chip = target->core.chip;
	const struct cyc_journal_entry *entry =
		chip ? cyc_journal_find(&target->journal, chip->sleep_clock.address) : NULL;

	return entry && entry->mask & chip->sleep_clock.mask;
}

static void note_restored(struct cyc_target *target)
{
	if (target->sleep_bus == CYC_SLEEP_CLOCK_KEPT && !holds_clock_on(target))
		target->sleep_bus = target->unclocked_bus;
}

/* Halts a claimed core in whose sleep nothing could be put back. */
static int wake(struct cyc_target *target, struct cyc_error *err)
{
	if (target->sleep_bus == CYC_SLEEP_WORKS || holds_clock_on(target))
		return 0;

	const int status = cyc_target_poll(target, err);
	const bool may_sleep = target->state.asleep || target->sleep_bus != CYC_SLEEP_UNKNOWN;

	return status || target->state.halted || !may_sleep ? status : cyc_control_halt(target, err);
}

/* Their writes may never have landed, so the next command must not take an unchanged register for the work of
 * another debugger. */
static void doubt_last_changes(struct cyc_target *target)
{
	struct cyc_journal_file *file = target->journal.file;

	for (uint32_t i = target->landed_changes; i < file->count; i++)
		file->entries[i].recent[CYC_JOURNAL_RECENT - 1] = file->entries[i].original;
}

int cyc_target_restore(struct cyc_target *target, uint32_t mark, struct cyc_error *err)
{
	struct cyc_journal_file *file = target->journal.file;
	const struct cyc_journal_entry *control = cyc_journal_find(&target->journal, DHCSR);

	/* The entry for DHCSR lets the core run again. If this fails, so does what follows, and says more. */
	if (control && control >= file->entries + mark)
		wake(target, err);

	for (; file->count > mark; file->count--) {
		const int status = undo(target, &file->entries[file->count - 1], false, err);

		target->restore_failed = status != 0;
		if (status) {
			doubt_last_changes(target);
			cyc_error_append(
				err,
				"\nThe target may be halted or hold breakpoints; the next cyccnt command "
				"on this probe undoes that");
			return status;
		}
	}
	note_restored(target);
	return 0;
}

static bool arms_comparator(uint32_t address)
{
	return is_dwt_function(address) || (is_comparator(address) && address >= FP_CTRL);
}

/* Whether the core is as the killed run left it, or a power cycle or another debugger has been since. Both
 * clear the comparators. */
static int is_as_left(struct cyc_target *target, bool *as_left, struct cyc_error *err)
{
	const struct cyc_journal_file *file = target->journal.file;
	bool any_armed = false;
	bool any_changed = false;

	for (uint32_t i = 0; i < file->count; i++) {
		const struct cyc_journal_entry *entry = &file->entries[i];
		uint32_t current;

		if (!arms_comparator(entry->address))
			continue;

		const int status = cyc_target_read(target, entry->address, &current, 1, err);

		if (status)
			return status;
		any_armed |= cyc_journal_matches(entry, current) && (current ^ entry->original) & entry->mask;
		any_changed |= !cyc_journal_matches(entry, current);
	}
	/* An OpenOCD that we started has wiped the traces, but a core that was left halted still is. */
	*as_left = any_armed || !any_changed || target->link->info.wiped_comparators;
	return 0;
}

int cyc_target_undo_killed_run(struct cyc_target *target, struct cyc_error *err)
{
	struct cyc_journal_file *file = target->journal.file;
	bool as_left = false;

	if (!file->count)
		return 0;

	int status = is_as_left(target, &as_left, err);

	target->undid_killed_run = as_left;
	while (!status && file->count) {
		const struct cyc_journal_entry *entry = &file->entries[file->count - 1];

		if (as_left || (entry->address != DHCSR && entry->address != FP_CTRL))
			status = undo(target, entry, true, err);
		/* It may be another board by now, with nothing at a vendor's address. */
		if (status == CYC_FAULT)
			status = 0;
		file->count -= !status;
	}
	return status;
}

int cyc_target_rearm(struct cyc_target *target, struct cyc_error *err)
{
	const struct cyc_journal_file *file = target->journal.file;
	int status = cyc_target_enable_counter(target, err);

	target->lost_comparators = ALL_COMPARATORS;
	for (uint32_t i = 0; i < file->count && !status; i++) {
		const struct cyc_journal_entry *entry = &file->entries[i];
		uint32_t current;

		/* After a reset, SysTick may be the firmware's already. */
		if (is_comparator(entry->address) ||
		    (entry->address >= SYST_CSR && entry->address <= SYST_CVR))
			continue;
		if (entry->address == DHCSR) {
			status = cyc_control_enable(target, err);
			continue;
		}
		status = cyc_target_read(target, entry->address, &current, 1, err);
		/* Asleep, it cannot be told what was lost; the next halt shows it. */
		if (!status && !(target->state.asleep && cyc_target_is_hidden(target, current)))
			status =
				put_bits(target, entry->address, entry->mask, current, entry->recent[0], err);
		/* FP_CTRL is what shows a loss, so it must not outlast the counter's set-up. */
		if (!status && entry->address == FP_CTRL && !(current & FP_CTRL_ENABLE))
			status = cyc_target_enable_counter(target, err);
	}
	return status;
}
