/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The self-test of how late a watchpoint stops the core: in instructions, counted along code that has no
 * branches, and in cycles. */
#include "image/code/opcodes.h"
#include "selftest/check.h"
#include "target/comparators.h"

#include <stdio.h>

#define STRETCHES 3
#define TRIALS 9
/* Instructions that fill the pipeline before the watched one, in a stretch that can spare them. */
#define RUN_UP 2
#define LONG_STRETCH 10

struct delays {
	uint32_t index;
	struct cyc_extremes instructions; /* from the watched one on, so 0 is a stop before it */
	uint32_t at_least;                /* where the stretch ended first */
	struct cyc_extremes cycles;
};

/* A core that cannot be sampled shows its hot addresses where it is halted. */
static int find_addresses(struct cyc_selftest *test, struct cyc_error *err)
{
	struct cyc_selftest_profile *profile = &test->profile;
	int status = 0;

	while (!status && profile->hot_count < CYC_COUNT(profile->hot) && cyc_selftest_goes_on(test)) {
		struct cyc_selftest_stop stop = { 0 };

		status = cyc_selftest_rest(test, &stop, err);
		profile->hot[profile->hot_count] = stop.pc;
		profile->hot_count += !status;
	}
	return status;
}

/* From a stop to the one that a watchpoint causes, or a breakpoint on end, unless that is NULL. *is_watched
 * tells the two apart. */
static int watch(struct cyc_selftest *test, uint32_t index, uint32_t address, const uint32_t *end,
		 struct cyc_selftest_stop *stop, bool *is_watched, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };

	cyc_batch_write(&batch, DFSR, DFSR_DWTTRAP);
	cyc_watchpoint_queue(test->target, &batch, index, CYC_WATCH_HALT_ON_PC, address);

	int status = cyc_target_run(test->target, &batch, err);

	if (!status)
		status = cyc_selftest_nudge(test, end, stop, err);
	cyc_batch_clear(&batch);
	cyc_watchpoint_queue(test->target, &batch, index, CYC_WATCH_OFF, 0);

	const uint32_t *dfsr = cyc_batch_read(&batch, DFSR);

	if (!status)
		status = cyc_target_run(test->target, &batch, err);
	*is_watched = !status && stop->came && *dfsr & DFSR_DWTTRAP;
	return status;
}

/* The breakpoint at the end keeps a loop from bringing the core back into the stretch. */
static int count_instructions(struct cyc_selftest *test, const struct cyc_selftest_stretch *stretch,
			      struct delays *delays, struct cyc_selftest_stop *stop, struct cyc_error *err)
{
	const uint32_t first = stretch->length >= LONG_STRETCH ? RUN_UP : 0;
	const uint32_t *end = &stretch->addresses[stretch->length];
	bool is_watched;
	int status = cyc_selftest_run_to(test, stretch->addresses[0], stop, err);

	if (status || !stop->came)
		return status;
	status = watch(test, delays->index, stretch->addresses[first], end, stop, &is_watched, err);
	if (!status && stop->came && stop->pc == *end)
		delays->at_least = CYC_MAX(delays->at_least, (uint32_t)stretch->length - first);
	for (uint32_t i = first; is_watched && i < stretch->length; i++) {
		if (stop->pc == stretch->addresses[i])
			cyc_extremes_add(&delays->instructions, i - first);
	}
	return status;
}

/* A masked interrupt can end a sleep, whose cycles are no delay of the watchpoint's. */
static int may_have_slept(struct cyc_selftest *test, uint32_t pc, bool *slept, struct cyc_error *err)
{
	uint16_t code[CYC_SELFTEST_STRETCH_LENGTH];
	const int status =
		cyc_selftest_read_code(test, pc - (uint32_t)sizeof(code), code, CYC_COUNT(code), err);

	for (size_t i = 0; i < CYC_COUNT(code); i++)
		*slept |= cyc_opcode_sleeps(code[i]);
	return status;
}

static int count_cycles(struct cyc_selftest *test, struct delays *delays, struct cyc_selftest_stop *stop,
			struct cyc_error *err)
{
	const uint32_t start = stop->cyccnt;
	bool is_watched = false;
	bool slept = false;
	int status = watch(test, delays->index, stop->pc, NULL, stop, &is_watched, err);

	if (is_watched && test->profile.sleeps && stop->cyccnt - start > CYC_LATE_STOP_CYCLES)
		status = may_have_slept(test, stop->pc, &slept, err);
	if (is_watched && !slept)
		cyc_extremes_add(&delays->cycles, stop->cyccnt - start);
	return status;
}

static int judge(struct cyc_selftest *test, const struct delays *delays)
{
	const bool is_late = delays->cycles.most > CYC_LATE_STOP_CYCLES;
	char instructions[96] = "instructions could not be counted";
	char cycles[96] = "";

	if (!delays->instructions.count && !delays->cycles.count)
		return cyc_selftest_find(test, CYC_FINDING_SKIP,
					 "no stop by a watchpoint could be timed or counted");
	if (delays->at_least > delays->instructions.most) {
		cyc_selftest_saw_count(test, "instructions_at_least", delays->at_least);
		snprintf(instructions, sizeof(instructions),
			 "%u instructions or more run, from the watched one on", delays->at_least);
	} else if (delays->instructions.count) {
		snprintf(instructions, sizeof(instructions),
			 "instructions that run, from the watched one on: %s",
			 cyc_selftest_saw_range(test, "instructions", delays->instructions).text);
	}
	if (delays->cycles.count)
		snprintf(cycles, sizeof(cycles), "; %s cycles with the stop, where cyccnt allows %d",
			 cyc_selftest_saw_range(test, "cycles", delays->cycles).text, CYC_LATE_STOP_CYCLES);
	return cyc_selftest_find(test, is_late ? CYC_FINDING_FAIL : CYC_FINDING_OK, "%s%s", instructions,
				 cycles);
}

int cyc_selftest_watchpoint_delay(struct cyc_selftest *test, struct cyc_error *err)
{
	struct cyc_selftest_stretch stretches[STRETCHES];
	struct delays delays = { 0 };
	size_t count = 0;

	if (test->target->core.counter == CYC_COUNTER_LOCKED ||
	    !cyc_watchpoint_take(test->target, CYC_WATCH_HALT_ON_PC, &delays.index))
		return cyc_selftest_find(test, CYC_FINDING_SKIP, "the DWT is locked");

	int status = test->target->core.has_pcsr ? 0 : find_addresses(test, err);

	if (!status)
		status = cyc_selftest_find_stretches(test, stretches, STRETCHES, &count, err);
	for (uint32_t i = 0; !status && i < TRIALS && cyc_selftest_goes_on(test); i++) {
		struct cyc_selftest_stop stop = { 0 };

		status = count ? count_instructions(test, &stretches[i % count], &delays, &stop, err)
			       : cyc_selftest_rest(test, &stop, err);
		if (!status && test->target->core.counter == CYC_COUNTER_READY)
			status = count_cycles(test, &delays, &stop, err);
	}
	return status ? status : judge(test, &delays);
}
