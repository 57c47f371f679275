/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The self-test of MATCHED. It wants a match every time that a PC sample proves the address to have run, and
 * then asks whether the poll method's quicker check would have been fooled. */
#include "measure/calls/poll/poll.h"
#include "selftest/check.h"

#define SAMPLES 100
#define READINGS 24
#define READINGS_PER_ADDRESS 16
#define TRIED_ADDRESSES 4
/* PCSR may lag, so the first samples can be from before the flag was cleared. */
#define STALE_SAMPLES 1

struct trial {
	enum cyc_watch_purpose purpose;
	uint32_t index;
	uint32_t readings, matches;
};

/* Counts the reading if the address is sure to have run in it, or is the one that never does. */
static int reading(struct cyc_selftest *test, struct trial *trial, uint32_t address, struct cyc_error *err)
{
	struct cyc_target *target = test->target;
	const size_t count = CYC_MIN(SAMPLES, target->link->info.reads_per_packet);
	struct cyc_batch batch = { 0 };
	bool is_valid = false;

	cyc_watchpoint_queue(target, &batch, trial->index, trial->purpose, address);

	int status = batch.access_count ? cyc_target_run(target, &batch, err) : 0;

	cyc_batch_clear(&batch);

	const uint32_t *before = cyc_watchpoint_queue_read(&batch, trial->index);
	const uint32_t *pcs = cyc_batch_read_repeated(&batch, DWT_PCSR, count);
	const uint32_t *after = cyc_watchpoint_queue_read(&batch, trial->index);
	bool counts = address == CYC_NEVER_EXECUTED;

	if (!status)
		status = cyc_selftest_reading(test, &batch, &is_valid, err);
	/* A chip that reads as 0 in sleep has said nothing. */
	if (!is_valid || ((!*before || !*after) && cyc_target_reads_zero(target)))
		return status;
	/* Unless the core was seen to arrive, it may be asleep at that address. */
	for (size_t i = STALE_SAMPLES; i < count; i++)
		counts |= (pcs[i] & ~1U) == address && (pcs[i] != pcs[i - 1] || !test->profile.sleeps);
	trial->readings += counts;
	trial->matches += counts && *after & DWT_FUNCTION_MATCHED;
	return 0;
}

/* The unused address comes second, so that it also shows a flag that reading does not clear. */
static int try_both(struct cyc_selftest *test, struct trial *hot, struct trial *unused, struct cyc_error *err)
{
	const size_t choice = CYC_MIN(test->profile.hot_count, TRIED_ADDRESSES);
	int status = 0;

	for (uint32_t i = 0; !status && hot->readings < READINGS && cyc_selftest_goes_on(test); i++)
		status = reading(test, hot, test->profile.hot[i / READINGS_PER_ADDRESS % choice], err);
	test->deadline_ns += CYC_NS_PER_S;
	while (!status && unused->readings < READINGS && cyc_selftest_goes_on(test))
		status = reading(test, unused, CYC_NEVER_EXECUTED, err);
	return status;
}

/* Whether the poll method could come to rely on comparators that are set so. */
static int is_relied_on(struct cyc_target *target, const struct trial *hot, bool *is_used,
			struct cyc_error *err)
{
	enum cyc_watch_purpose chosen = CYC_WATCH_OFF;

	cyc_comparators_release(target);

	const int status = cyc_poll_prove(target, &chosen, err);

	*is_used = !status && chosen == hot->purpose;
	return status == CYC_UNSUPPORTED ? 0 : status;
}

static int check(struct cyc_selftest *test, enum cyc_watch_purpose purpose, struct cyc_error *err)
{
	const uint32_t mark = cyc_target_mark(test->target);
	struct trial hot = { .purpose = purpose };
	bool is_used = false;

	if (test->target->core.counter == CYC_COUNTER_LOCKED)
		return cyc_selftest_find(test, CYC_FINDING_SKIP, "the DWT is locked");
	if (!test->profile.hot_count || !cyc_watchpoint_take(test->target, purpose, &hot.index))
		return cyc_selftest_find(test, CYC_FINDING_SKIP, "no address was seen to run");

	struct trial unused = hot;
	int status = try_both(test, &hot, &unused, err);
	const bool works = hot.matches == hot.readings && !unused.matches;

	if (!status && !works)
		status = cyc_target_restore(test->target, mark, err);
	if (!status && !works && test->target->core.counter == CYC_COUNTER_READY)
		status = is_relied_on(test->target, &hot, &is_used, err);
	if (status)
		return status;
	if (works && (!hot.readings || !unused.readings))
		return cyc_selftest_find(test, CYC_FINDING_SKIP, "no address was seen to run again");
	cyc_selftest_saw(test, "hot", json_pack("{si si}", "looks", hot.readings, "matches", hot.matches));
	cyc_selftest_saw(test, "unused",
			 json_pack("{si si}", "looks", unused.readings, "matches", unused.matches));
	return cyc_selftest_find(test,
				 works     ? CYC_FINDING_OK
				 : is_used ? CYC_FINDING_FAIL
					   : CYC_FINDING_LIMIT,
				 "hot address %u of %u times, unused one %u of %u%s", hot.matches,
				 hot.readings, unused.matches, unused.readings,
				 works     ? ""
				 : is_used ? "; yet --method poll can come to rely on it"
					   : "; --method poll does not use it");
}

int cyc_selftest_matched(struct cyc_selftest *test, struct cyc_error *err)
{
	if (test->target->core.architecture == CYC_ARMV6M)
		return cyc_selftest_find(test, CYC_FINDING_SKIP, "ARMv6-M has only the fallback");
	return check(test, CYC_WATCH_MATCH_PC, err);
}

int cyc_selftest_matched_fallback(struct cyc_selftest *test, struct cyc_error *err)
{
	bool are_ignored = false;
	const int status = cyc_watchpoints_are_ignored(test->target, &are_ignored, err);

	if (status || are_ignored)
		return status ? status : check(test, CYC_WATCH_HALT_ON_PC, err);
	return cyc_selftest_find(test, CYC_FINDING_SKIP,
				 "it would stop the core, since a debugger or a monitor is on");
}
