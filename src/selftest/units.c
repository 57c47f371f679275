/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The self-test of the debug units, on a core that runs. */
#include "selftest/check.h"
#include "target/comparators.h"

#include <stdio.h>

#define HIDDEN_READINGS 16

/* Closes the lock again for one write. Firmware that had left it closed cannot be writing to the DWT. */
static int write_through_lock(struct cyc_target *target, uint32_t index, bool *is_taken,
			      struct cyc_error *err)
{
	const uint32_t original = target->watchpoints[index].original[0];
	struct cyc_batch batch = { 0 };

	cyc_batch_write(&batch, DWT_LAR, 0);
	cyc_target_queue_change(target, &batch, DWT_COMP(index), UINT32_MAX, original, original ^ 4);
	cyc_batch_write(&batch, DWT_LAR, CORESIGHT_KEY);

	const uint32_t *value = cyc_batch_read(&batch, DWT_COMP(index));
	const int status = cyc_target_run(target, &batch, err);

	*is_taken = *value == (original ^ 4);
	if (status)
		cyc_target_enable_counter(target, &(struct cyc_error){ 0 });
	return status;
}

int cyc_selftest_dwt_lock(struct cyc_selftest *test, struct cyc_error *err)
{
	struct cyc_target *target = test->target;
	const bool was_locked = (target->core.dwt_lsr & CORESIGHT_LSR_LOCKED) == CORESIGHT_LSR_LOCKED;
	bool is_bypassed = false;
	uint32_t index;

	if (target->core.counter == CYC_COUNTER_ABSENT)
		return cyc_selftest_find(test, CYC_FINDING_SKIP, "no cycle counter");
	cyc_selftest_saw_count(test, "lsr", target->core.dwt_lsr);
	if (target->core.counter == CYC_COUNTER_LOCKED)
		return cyc_selftest_find(
			test, CYC_FINDING_LIMIT,
			"the DWT ignores writes even after its key, so nothing can be timed");
	if (!was_locked)
		return cyc_selftest_find(test, CYC_FINDING_OK,
					 target->core.dwt_lsr ? "it was open"
							      : "none that a debugger can see");
	if (!cyc_watchpoint_take(target, CYC_WATCH_MATCH_WRITE, &index))
		return cyc_selftest_find(test, CYC_FINDING_SKIP, "no watchpoint is free");

	const int status = write_through_lock(target, index, &is_bypassed, err);

	cyc_selftest_saw(test, "stops_debugger", json_boolean(!is_bypassed));
	return status ? status
		      : cyc_selftest_find(test, CYC_FINDING_OK, "it was closed, and %s",
					  is_bypassed ? "a debugger's writes pass it"
						      : "stops a debugger's writes until it has its key");
}

int cyc_selftest_counter(struct cyc_selftest *test, struct cyc_error *err)
{
	const struct cyc_clock_event *measured = &test->clock.measured;
	struct cyc_error why;
	char text[CYC_SELFTEST_TEXT];

	if (cyc_target_need_counter(test->target, &why))
		return cyc_selftest_find(test, CYC_FINDING_LIMIT, "%s", why.message);

	const int status = cyc_selftest_learn_clock(test, err);

	if (status)
		return status;
	cyc_selftest_saw(test, "is_written", json_boolean(test->clock.saw_counter_jump));
	if (test->clock.saw_counter_jump)
		return cyc_selftest_find(test, CYC_FINDING_LIMIT,
					 "the firmware writes it; calls in which it does are dropped");
	if (measured->source == CYC_CLOCK_UNKNOWN)
		return cyc_selftest_find(
			test, CYC_FINDING_LIMIT,
			"its rate cannot be measured with this firmware; times need --clock");
	cyc_selftest_saw_count(test, "clock_hz", measured->hz);
	cyc_selftest_saw(test, "clock_error", json_real(measured->error));
	if (cyc_core_clock_disagrees(&test->clock, text, sizeof(text)))
		return cyc_selftest_find(test, CYC_FINDING_LIMIT, "%s", text);
	return cyc_selftest_find(test, CYC_FINDING_OK, "counts at %s, within %.2g%%",
				 cyc_format_frequency((double)measured->hz).text, 100 * measured->error);
}

int cyc_selftest_pcsr(struct cyc_selftest *test, struct cyc_error *err)
{
	const struct cyc_selftest_profile *profile = &test->profile;
	char known[64] = "";

	(void)err;
	if (!test->target->core.has_pcsr)
		return cyc_selftest_find(test, CYC_FINDING_LIMIT, "it reads 0, so nothing can be sampled");
	cyc_selftest_saw_count(test, "samples", profile->samples);
	cyc_selftest_saw_count(test, "addresses", profile->addresses);
	if (test->image) {
		cyc_selftest_saw_count(test, "in_image", profile->in_image);
		snprintf(known, sizeof(known), ", %s in the ELF", cyc_format_count(profile->in_image).text);
	}
	return cyc_selftest_find(test, profile->addresses ? CYC_FINDING_OK : CYC_FINDING_LIMIT,
				 "%s addresses in %s samples%s", cyc_format_count(profile->addresses).text,
				 cyc_format_count(profile->samples).text, known);
}

int cyc_selftest_secure(struct cyc_selftest *test, struct cyc_error *err)
{
	uint32_t hidden = 0;
	uint32_t stood = 0;
	int status = cyc_selftest_learn_clock(test, err);

	while (!status && test->clock.saw_unreadable && hidden < HIDDEN_READINGS &&
	       cyc_selftest_goes_on(test)) {
		struct cyc_batch batch = { 0 };
		const uint32_t *before = cyc_target_queue_status(&batch);
		const uint32_t *first = cyc_batch_read(&batch, DWT_PCSR);
		const uint32_t *counts = cyc_batch_read_repeated(&batch, DWT_CYCCNT, 2);
		const uint32_t *last = cyc_batch_read(&batch, DWT_PCSR);
		const uint32_t *after = cyc_target_queue_status(&batch);
		bool is_valid;

		status = cyc_selftest_reading(test, &batch, &is_valid, err);
		if (!is_valid || (*first & *last) != DWT_PCSR_NONE ||
		    (*before | *after) & (DHCSR_S_SLEEP | DHCSR_S_HALT))
			continue;
		hidden++;
		stood += counts[0] == counts[1];
	}
	if (status || hidden < HIDDEN_READINGS)
		return status ? status
			      : cyc_selftest_find(test, CYC_FINDING_SKIP,
						  "no Secure code was seen to run for long");
	cyc_selftest_saw(test, "counter_runs", json_boolean(!stood));
	return cyc_selftest_find(test, CYC_FINDING_LIMIT, "some code hides from PCSR, and the counter %s",
				 stood ? "stands still there, so calls into it come out short"
				       : "runs on there");
}

int cyc_selftest_freeze(struct cyc_selftest *test, struct cyc_error *err)
{
	const struct cyc_chip *chip = test->target->core.chip;
	bool frozen = false;

	if (!chip || !chip->watchdogs[0].address)
		return cyc_selftest_find(test, CYC_FINDING_SKIP, "%s",
					 chip && chip->pauses_itself
						 ? "this chip pauses its watchdog by itself"
						 : "cyccnt knows no bits that stop this chip's watchdog");

	const int status = cyc_target_freeze_watchdogs(test->target, &frozen, err);

	cyc_selftest_saw(test, "watchdogs", json_boolean(frozen));
	return status ? status
		      : cyc_selftest_find(test, frozen ? CYC_FINDING_OK : CYC_FINDING_LIMIT,
					  "the chip %s the bits that stop its watchdogs in a halt",
					  frozen ? "takes" : "ignores");
}
