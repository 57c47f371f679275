/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/systick.h"

#include <string.h>

/* What an STM32 divides the core clock by when CLKSOURCE is 0. Other vendors use unrelated clocks. */
#define STM32_DIVIDER 8

/* The order matters: restoring stops it first, and then clears it. */
static int borrow(struct cyc_target *target, uint32_t *csr, uint32_t *reload, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };

	cyc_target_queue_change(target, &batch, SYST_RVR, SYST_MAX, *reload, SYST_MAX);
	cyc_target_queue_change(target, &batch, SYST_CVR, SYST_MAX, 0, 0);
	cyc_target_queue_change(target, &batch, SYST_CSR, SYST_CSR_SETTINGS, *csr & SYST_CSR_SETTINGS,
				SYST_CSR_ENABLE | SYST_CSR_CLKSOURCE);

	const uint32_t *words = cyc_batch_read_block(&batch, SYST_CSR, 2);
	const int status = cyc_target_run(target, &batch, err);

	*csr = words[0];
	*reload = words[1];
	if (!status && !(*csr & SYST_CSR_ENABLE))
		return cyc_fail(err, CYC_UNSUPPORTED,
				"this %s has no cycle counter, and no SysTick to use in its place%s",
				target->core.name,
				target->core.has_pcsr ? "; 'cyccnt sample' still works" : "");
	return status;
}

static bool is_ours(const struct cyc_target *target)
{
	const struct cyc_journal_entry *entry = cyc_journal_find(&target->journal, SYST_CSR);

	return entry && entry->mask;
}

int cyc_systick_examine(struct cyc_target *target, struct cyc_systick *systick, bool is_guarded,
			struct cyc_error *err)
{
	const struct cyc_chip *chip = target->core.chip;
	uint32_t words[2];
	int status = cyc_target_read(target, SYST_CSR, words, 2, err);

	if (status)
		return status;
	cyc_journal_yield_systick(&target->journal, words);

	/* With TICKINT set it is only pausing, as in tickless idle. A reload value may be kept for later, and
	 * only a watchpoint gives us the chance to put that back in time. */
	const bool is_free = !(words[0] & (SYST_CSR_ENABLE | SYST_CSR_TICKINT)) && !systick->is_firmwares &&
			     (is_guarded || !words[1] || words[1] == SYST_MAX);

	status = is_free ? borrow(target, &words[0], &words[1], err) : 0;
	if (status)
		return status;
	systick->is_borrowed = is_ours(target);
	systick->period = words[0] & SYST_CSR_ENABLE && words[1] ? words[1] + 1 : 0;
	systick->interrupts = words[0] & SYST_CSR_TICKINT;
	systick->scale = words[0] & SYST_CSR_CLKSOURCE ? 1 : STM32_DIVIDER;
	if (systick->period && systick->scale > 1 && !(chip && strncmp(chip->name, "STM32", 5) == 0))
		return cyc_fail(err, CYC_UNSUPPORTED,
				"this %s has no cycle counter, and the firmware runs SysTick from another "
				"clock than the "
				"core's; have it set SysTick's CLKSOURCE bit",
				target->core.name);
	return 0;
}

int cyc_systick_yield(struct cyc_target *target, struct cyc_systick *systick, struct cyc_error *err)
{
	const struct cyc_journal_entry *reload = cyc_journal_find(&target->journal, SYST_RVR);
	uint32_t current = 0;
	int status = is_ours(target) ? cyc_target_read(target, SYST_RVR, &current, 1, err) : 0;

	/* The firmware has only started it, and counts on the reload value that it set earlier. */
	if (!status && current == SYST_MAX && reload->original && reload->original != SYST_MAX) {
		struct cyc_batch batch = { 0 };

		cyc_batch_write(&batch, SYST_RVR, reload->original);
		cyc_batch_write(&batch, SYST_CVR, 0);
		status = cyc_target_run(target, &batch, err);
	}
	if (status)
		return status;
	cyc_journal_yield_systick(&target->journal, NULL);
	systick->is_firmwares = true;
	return cyc_systick_examine(target, systick, true, err);
}
