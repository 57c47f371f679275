/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether MATCHED can be polled. ARMv8-M promises it; on ARMv7-M it depends on how the chip was built. */
#include "measure/calls/poll/poll.h"

#include "base/array.h"
#include "base/clock.h"

#define PROOF_NS (150 * CYC_NS_PER_MS)
#define SAMPLES 100
#define LOOKS_PER_ADDRESS 4
/* The fewest, however slow this computer is; and the most. */
#define FEWEST_LOOKS 60
#define MOST_LOOKS 400
#define CONVINCING_MISSES 3

enum verdict {
	UNKNOWN,
	WORKS,
	NEVER_SET,
	ALWAYS_SET,
};

struct proof {
	struct cyc_target *target;
	enum cyc_watch_purpose purpose;
	uint32_t index;
	uint32_t samples[SAMPLES];
	bool matched;
};

/* Arms the comparator if it is not so already, samples the PC, and reads the flag. */
static int look(struct proof *proof, uint32_t address, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };

	cyc_watchpoint_queue(proof->target, &batch, proof->index, proof->purpose, address);

	int status = cyc_target_run(proof->target, &batch, err);
	/* A look that fails says nothing: the flag may have been read and lost. */
	const size_t count = CYC_MIN(SAMPLES, proof->target->link->info.reads_per_packet);

	cyc_batch_clear(&batch);

	const uint32_t *samples = cyc_batch_read_repeated(&batch, DWT_PCSR, count);
	const uint32_t *function = cyc_watchpoint_queue_read(&batch, proof->index);
	const int look_status = status ? status : cyc_link_run(proof->target->link, &batch, err);

	for (size_t i = 0; i < SAMPLES; i++)
		proof->samples[i] =
			!look_status && i < count && samples[i] != DWT_PCSR_NONE ? samples[i] & ~1U : 0;
	proof->matched = !look_status && *function & DWT_FUNCTION_MATCHED;
	return status || !cyc_link_may_recover(look_status) ? look_status : 0;
}

/* How often the core was seen to come to an address. One that it stays at may be a WFI. */
static size_t arrivals(const struct proof *proof, uint32_t address)
{
	size_t count = 0;

	for (size_t i = 1; address && i < SAMPLES; i++)
		count += proof->samples[i] == address && proof->samples[i - 1] != address;
	return count;
}

static uint32_t hottest(const struct proof *proof)
{
	uint32_t best = proof->samples[0];

	for (size_t i = 1; i < SAMPLES; i++) {
		if (arrivals(proof, proof->samples[i]) > arrivals(proof, best))
			best = proof->samples[i];
	}
	return best;
}

static int judge(struct proof *proof, enum verdict *verdict, struct cyc_error *err)
{
	const uint64_t deadline_ns = cyc_clock_now() + PROOF_NS;
	int status = look(proof, CYC_NEVER_EXECUTED, err);
	uint32_t address = 0;
	size_t misses = 0;

	*verdict = proof->matched ? ALWAYS_SET : UNKNOWN;
	for (size_t looks = 0;
	     !status && *verdict == UNKNOWN && proof->target->core.has_pcsr &&
	     (misses || looks < FEWEST_LOOKS ? looks < MOST_LOOKS : cyc_clock_now() < deadline_ns);
	     looks++) {
		if (!address || looks % LOOKS_PER_ADDRESS == 0)
			address = hottest(proof);
		status = look(proof, address ? address : CYC_NEVER_EXECUTED, err);
		misses += arrivals(proof, address) > 0;
		if (proof->matched)
			*verdict = address ? WORKS : ALWAYS_SET;
		else if (misses == CONVINCING_MISSES)
			*verdict = NEVER_SET;
	}
	return status;
}

static int try_purposes(struct proof *proof, enum verdict *verdict, struct cyc_error *err)
{
	bool ignores = false;
	int status = judge(proof, verdict, err);

	if (!status && *verdict == NEVER_SET)
		status = cyc_watchpoints_are_ignored(proof->target, &ignores, err);
	if (status || !ignores)
		return status;
	proof->purpose = CYC_WATCH_HALT_ON_PC;
	status = judge(proof, verdict, err);
	if (*verdict == UNKNOWN)
		*verdict = NEVER_SET;
	return status;
}

int cyc_poll_prove(struct cyc_target *target, enum cyc_watch_purpose *purpose, struct cyc_error *err)
{
	struct proof proof = { .target = target, .purpose = CYC_WATCH_MATCH_PC };
	const uint32_t mark = cyc_target_mark(target);
	enum verdict verdict = UNKNOWN;
	struct cyc_error late;

	if (cyc_watchpoints_free(target, proof.purpose) < 2 ||
	    !cyc_watchpoint_take(target, proof.purpose, &proof.index))
		return cyc_fail(
			err, CYC_UNSUPPORTED,
			"polling needs two free DWT comparators; remove your debugger's watchpoints, or "
			"use --method halt");

	int status = try_purposes(&proof, &verdict, err);
	const int restored = cyc_target_restore(target, mark, status ? &late : err);

	if (!status)
		status = restored ? restored : cyc_comparators_survey(target, err);
	*purpose = proof.purpose;
	if (status || verdict == WORKS || verdict == UNKNOWN)
		return status;
	return cyc_fail(
		err, CYC_UNSUPPORTED,
		"this %s cannot be polled: its comparators' MATCHED flag %s; use --method halt, or 'cyccnt "
		"sample', which never halts",
		target->core.name,
		verdict == NEVER_SET ? "stays clear unless they halt the core"
				     : "is set even for code that never runs");
}
