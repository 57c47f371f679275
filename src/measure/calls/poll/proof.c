/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether MATCHED can be polled. ARMv8-M promises it; on ARMv7-M it depends on how the chip was built. */
#include "measure/calls/poll/poll.h"

#include "base/array.h"
#include "base/clock.h"

#define PROOF_NS (150 * CYC_NS_PER_MS)
#define SAMPLES 100
#define TRIALS_PER_ADDRESS 4
/* The fewest, however slow this computer is; and the most. */
#define FEWEST_TRIALS 60
#define MOST_TRIALS 400
#define CONVINCING_MISSES 3
#define CONVINCING_MATCHES 16
#define FLAG_READS 5

enum verdict {
	UNKNOWN,
	WORKS,
	NEVER_SET,
	ALWAYS_SET,
	UNSTEADY,
};

/* Two comparators watch one address, so that each is a witness for the other. */
struct proof {
	struct cyc_target *target;
	enum cyc_watch_purpose purpose;
	uint32_t index, witness;
	uint32_t samples[SAMPLES];
	bool matched;
	bool witnessed; /* the witness's flag was set for a longer time, which holds that of the other's */
};

/* Arms the comparators if they are not so already, and samples the PC between reads of their flags. */
static int try_address(struct proof *proof, uint32_t address, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };

	cyc_watchpoint_queue(proof->target, &batch, proof->witness, proof->purpose, address);
	cyc_watchpoint_queue(proof->target, &batch, proof->index, proof->purpose, address);

	const int armed = cyc_target_run(proof->target, &batch, err);
	const size_t count =
		CYC_MIN(SAMPLES, CYC_MAX(proof->target->link->info.reads_per_packet, 32) - 2 * FLAG_READS);

	cyc_batch_clear(&batch);
	cyc_watchpoint_queue_read(&batch, proof->witness);
	cyc_watchpoint_queue_read(&batch, proof->index);

	const uint32_t *samples = cyc_batch_read_repeated(&batch, DWT_PCSR, count);
	const uint32_t *flag = cyc_watchpoint_queue_read(&batch, proof->index);
	const uint32_t *witness = cyc_watchpoint_queue_read(&batch, proof->witness);
	const int status = armed ? armed : cyc_link_run(proof->target->link, &batch, err);
	/* A batch that fails may have read a flag and lost it, a sleeping chip may read as 0, and standby may
	 * have turned the comparators off. */
	const bool is_valid = !status && *flag & DWT_FUNCTION_KIND && *witness & DWT_FUNCTION_KIND;

	for (size_t i = 0; i < SAMPLES; i++)
		proof->samples[i] =
			is_valid && i < count && samples[i] != DWT_PCSR_NONE ? samples[i] & ~1U : 0;
	proof->matched = is_valid && *flag & DWT_FUNCTION_MATCHED;
	proof->witnessed = is_valid && *witness & DWT_FUNCTION_MATCHED;
	return armed || !cyc_link_may_recover(status) ? status : 0;
}

/* How often the core was seen to come to an address. One that it stays at may be a WFI. */
static size_t arrivals(const struct proof *proof, uint32_t address)
{
	size_t count = 0;

	for (size_t i = 1; address && i < SAMPLES; i++)
		count += proof->samples[i] == address && proof->samples[i - 1] != address;
	return count;
}

static uint32_t hottest(const struct proof *proof, uint32_t so_far)
{
	uint32_t best = so_far ? so_far : proof->samples[0];

	for (size_t i = 1; i < SAMPLES; i++) {
		if (arrivals(proof, proof->samples[i]) > arrivals(proof, best))
			best = proof->samples[i];
	}
	return best;
}

static int judge(struct proof *proof, enum verdict *verdict, struct cyc_error *err)
{
	const uint64_t deadline_ns = cyc_clock_now() + PROOF_NS;
	int status = try_address(proof, CYC_NEVER_EXECUTED, err);
	uint32_t address = 0;
	size_t misses = 0, matches = 0;

	*verdict = proof->matched ? ALWAYS_SET : UNKNOWN;
	for (size_t trials = 0;
	     !status && *verdict == UNKNOWN && proof->target->core.has_pcsr &&
	     (misses || trials < FEWEST_TRIALS ? trials < MOST_TRIALS : cyc_clock_now() < deadline_ns);
	     trials++) {
		if (!address || trials % TRIALS_PER_ADDRESS == 0)
			address = hottest(proof, address);
		status = try_address(proof, address ? address : CYC_NEVER_EXECUTED, err);
		matches += proof->matched;
		misses += proof->matched ? !proof->witnessed : arrivals(proof, address) > 0;
		if (proof->matched && !address)
			*verdict = ALWAYS_SET;
		else if (misses >= CONVINCING_MISSES || (misses && matches))
			*verdict = matches ? UNSTEADY : NEVER_SET;
		else if (matches == CONVINCING_MATCHES)
			*verdict = WORKS;
	}
	if (*verdict == UNKNOWN && matches)
		*verdict = WORKS;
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

	if (!cyc_watchpoint_take(target, proof.purpose, &proof.index) ||
	    !cyc_watchpoint_take(target, proof.purpose, &proof.witness))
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
		verdict == NEVER_SET  ? "stays clear unless they halt the core"
		: verdict == UNSTEADY ? "misses some matches"
				      : "is set even for code that never runs");
}
