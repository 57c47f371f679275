/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job/whereabouts.h"

#include "base/array.h"
#include "firmware/machine.h"
#include "image/source.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define CFSR 0xe000ed28U
#define CFSR_MMFAR_VALID (1U << 7)
#define CFSR_BFAR_VALID (1U << 15)
/* From CFSR on. */
enum fault_word {
	FAULT_CFSR,
	FAULT_HFSR,
	FAULT_DFSR,
	FAULT_MMFAR,
	FAULT_BFAR,
	FAULT_WORDS
};

#define READINGS 40
#define READING_PAUSE_NS (230 * CYC_NS_PER_US)
#define FIRST_FAULT 3
#define MAX_FRAMES 16

struct place {
	char text[200];
};

struct sample {
	uint32_t pc, exception;
	bool asleep, has_pc;
};

static const char *const fault_names[] = { "HardFault", "MemManage", "BusFault", "UsageFault",
					   "SecureFault" };

/* By the bits of CFSR (ARMv7-M manual, B3.2.15). */
static const char *const causes[] = {
	[0] = "an instruction fetch that the MPU forbids",
	[1] = "a data access that the MPU forbids",
	[3] = "a stack that the MPU forbids, on return from an exception",
	[4] = "a stack that the MPU forbids, on entry to an exception",
	[8] = "a bus error on an instruction fetch",
	[9] = "a bus error on a data access",
	[10] = "a bus error on an earlier write",
	[11] = "a bus error on the stack, on return from an exception",
	[12] = "a bus error on the stack, on entry to an exception",
	[16] = "an undefined instruction",
	[17] = "a branch to an even address",
	[18] = "a bad exception return",
	[19] = "a floating-point instruction with the FPU off",
	[20] = "a stack overflow",
	[24] = "an unaligned access",
	[25] = "a division by zero",
};

static struct place name_place(struct cyc_image *image, uint32_t pc, bool with_line)
{
	struct cyc_source chain[CYC_SOURCE_MAX_DEPTH];
	const size_t depth = image ? cyc_source_at(image, pc, chain, CYC_COUNT(chain)) : 0;
	struct place place;

	if (!depth)
		snprintf(place.text, sizeof(place.text), "at 0x%08" PRIx32, pc);
	else if (with_line && chain[0].file && chain[0].line)
		snprintf(place.text, sizeof(place.text), "in %.100s (%.60s:%" PRIu32 ")",
			 chain[depth - 1].function, basename(chain[0].file), chain[0].line);
	else
		snprintf(place.text, sizeof(place.text), "in %.100s", chain[depth - 1].function);
	return place;
}

static struct place name_cause(struct cyc_target *target)
{
	uint32_t words[FAULT_WORDS] = { 0 };
	struct place cause = { "" };

	/* ARMv6-M keeps no cause. */
	if (target->core.architecture & (CYC_ARMV7M | CYC_ARMV8M_MAINLINE))
		cyc_target_read(target, CFSR, words, FAULT_WORDS, &(struct cyc_error){ 0 });
	for (size_t bit = 0; bit < CYC_COUNT(causes) && !cause.text[0]; bit++) {
		if (!causes[bit] || !(words[FAULT_CFSR] >> bit & 1))
			continue;

		const int length = snprintf(cause.text, sizeof(cause.text), ", after %s", causes[bit]);

		if (words[FAULT_CFSR] & (CFSR_MMFAR_VALID | CFSR_BFAR_VALID))
			snprintf(cause.text + length, sizeof(cause.text) - (size_t)length, " to 0x%08" PRIx32,
				 words[words[FAULT_CFSR] & CFSR_BFAR_VALID ? FAULT_BFAR : FAULT_MMFAR]);
	}
	return cause;
}

static void say_fault(struct cyc_job *job, struct cyc_stops *stops, uint32_t exception)
{
	struct cyc_frame frames[MAX_FRAMES];
	struct cyc_error ignored;
	size_t count = 0, frame = 1;

	if (stops && job->image && !cyc_stops_halt(stops, &ignored))
		cyc_machine_unwind(job->target, job->image, frames, MAX_FRAMES, &count, &ignored);
	while (frame < count && !frames[frame].interrupted)
		frame++;
	cyc_job_notice(job, CYC_NOTICE_NOTE, "the core is in its %s handler%s%s%s",
		       fault_names[exception - FIRST_FAULT], name_cause(job->target).text,
		       frame < count ? "; the fault came " : "",
		       frame < count ? name_place(job->image, frames[frame].pc, true).text : "");
}

static int take_sample(struct cyc_target *target, struct cyc_stops *stops, struct sample *sample,
		       struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };
	const uint32_t *pcsr = cyc_batch_read(&batch, DWT_PCSR);
	const uint32_t *icsr = cyc_batch_read(&batch, ICSR);
	const uint32_t *dhcsr = cyc_target_queue_status(&batch);
	int status = cyc_target_run(target, &batch, err);

	if (status)
		return status;
	cyc_target_take_status(target, *dhcsr);
	*sample = (struct sample){ .pc = *pcsr,
				   .exception = ICSR_VECTACTIVE(*icsr),
				   .asleep = target->state.asleep,
				   .has_pc = *pcsr && *pcsr != DWT_PCSR_NONE };
	if (!stops || sample->asleep || target->state.locked_up ||
	    (target->core.has_pcsr && !target->state.halted))
		return 0;
	status = cyc_stops_halt(stops, err);
	sample->pc = stops->stop.pc;
	sample->has_pc = !status;
	return status ? status : cyc_stops_let_run(stops, err);
}

static bool is_alike(const struct cyc_image *image, const struct sample *a, const struct sample *b)
{
	const struct cyc_function *function = image ? cyc_image_function_at(image, a->pc) : NULL;

	if (a->asleep || b->asleep || !a->has_pc || !b->has_pc)
		return a->asleep == b->asleep && (a->asleep || a->has_pc == b->has_pc);
	return function ? cyc_function_holds(function, b->pc) : a->pc / 16 == b->pc / 16;
}

static void say_most_seen(struct cyc_job *job, const struct sample *samples, size_t count)
{
	const struct sample *most = samples;
	size_t most_count = 0;

	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		size_t alike = 0;

		for (size_t i = 0; i < count; i++)
			alike += is_alike(job->image, sample, &samples[i]);
		most = alike > most_count ? sample : most;
		most_count = CYC_MAX(most_count, alike);
	}
	if (most->asleep || most->has_pc)
		cyc_job_notice(job, CYC_NOTICE_NOTE, "the core is now %s, in %zu of %zu samples",
			       most->asleep ? "asleep"
					    : name_place(job->image, most->pc, most_count == count).text,
			       most_count, count);
}

void cyc_job_say_whereabouts(struct cyc_job *job, struct cyc_stops *stops)
{
	struct cyc_target *target = job->target;
	const size_t wanted = target->core.has_pcsr ? READINGS : READINGS / 8;
	struct sample samples[READINGS];
	struct cyc_error ignored;
	size_t count = 0;

	if (job->broken)
		return;
	/* These stops are not the job's. */
	if (stops) {
		stops->setup.take = NULL;
		if (cyc_stops_let_run(stops, &ignored))
			return;
	}
	for (; count < wanted && !take_sample(target, stops, &samples[count], &ignored); count++)
		cyc_clock_sleep_until(cyc_clock_now() + READING_PAUSE_NS);
	if (count < wanted)
		return;
	if (target->state.locked_up)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "the core is locked up, by a fault inside a fault handler%s",
			       name_cause(target).text);
	else if (samples[0].exception == samples[count - 1].exception &&
		 samples[0].exception - FIRST_FAULT < CYC_COUNT(fault_names))
		say_fault(job, stops, samples[0].exception);
	else if (target->state.halted && !stops)
		cyc_job_notice(job, CYC_NOTICE_NOTE, "the core is halted; resume it in your debugger");
	else
		say_most_seen(job, samples, count);
}
