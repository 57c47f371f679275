/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/handlers/blocks.h"

#include "base/array.h"
#include "base/clock.h"

#include <math.h>

#define FEWEST_READS 8
#define MOST_READS 1024
/* What the read of DHCSR after a block takes of a packet. */
#define STATUS_READS 2
#define FIRST_BLOCKS 6
#define TOLERATED_UNEVEN 24
/* A read is taken between two instructions at the soonest, and a WAIT makes it late. */
#define READ_JITTER 32
#define MOST_UNEVENNESS 4

int cyc_blocks_read(struct cyc_blocks *blocks, uint32_t address, struct cyc_error *err)
{
	struct cyc_target *target = blocks->target;
	const size_t most = CYC_MIN(target->link->info.reads_per_packet - STATUS_READS, MOST_READS);
	/* Of random length, so that the blocks cannot keep step with a timer. */
	const size_t count = most - cyc_random_below(&blocks->random, most / 4);
	const uint64_t resets = target->resets;
	const bool was_halted = target->state.halted;

	cyc_batch_clear(&blocks->batch);
	blocks->values = cyc_batch_read_repeated(&blocks->batch, address, count);

	const uint32_t *dhcsr = cyc_target_queue_status(&blocks->batch);
	const int status = cyc_link_run(target->link, &blocks->batch, err);

	if (!status)
		cyc_target_take_status(target, *dhcsr);
	blocks->count = status || was_halted || target->state.halted || target->resets != resets ? 0 : count;
	return status;
}

static uint32_t step_at(const struct cyc_blocks *blocks, size_t i)
{
	const uint32_t before = blocks->values[i - 1], after = blocks->values[i];
	const uint32_t period = blocks->systick.period;

	return period ? (before + period - after) % period * blocks->systick.scale : after - before;
}

/* False if the counter stood still for a part of the block, as in sleep, or was written. */
static bool take_counter(struct cyc_blocks *blocks)
{
	struct cyc_spacing *spacing = &blocks->spacing;
	uint32_t least = UINT32_MAX, most = 0;
	double cycles = 0;

	for (size_t i = 1; i < blocks->count; i++) {
		least = CYC_MIN(least, step_at(blocks, i));
		most = CYC_MAX(most, step_at(blocks, i));
		cycles += step_at(blocks, i);
	}

	const double steps = (double)blocks->count - 1;
	const double mean = cycles / steps;

	if (mean < 1 || least + READ_JITTER < mean * 3 / 4 || most > mean * MOST_UNEVENNESS + READ_JITTER)
		return false;
	spacing->least = blocks->blocks > 0 ? CYC_MIN(spacing->least, least) : least;
	spacing->most = CYC_MAX(spacing->most, most);
	blocks->blocks++;
	blocks->steps += steps;
	blocks->cycles += cycles;
	blocks->mean_squares += mean * mean * steps;
	spacing->mean = blocks->cycles / blocks->steps;

	const double variance = fmax(blocks->mean_squares / blocks->steps - spacing->mean * spacing->mean, 0);

	spacing->error = 3 * sqrt(variance / blocks->blocks) / spacing->mean + 1 / blocks->cycles;
	return true;
}

/* The control register is read as seldom as can be, since that may take COUNTFLAG from the firmware. */
static int follow_systick(struct cyc_blocks *blocks, struct cyc_error *err)
{
	struct cyc_systick *systick = &blocks->systick;
	uint32_t reload = 0;
	int status = systick->period ? cyc_target_read(blocks->target, SYST_RVR, &reload, 1, err) : 0;

	if (!status && (!systick->period || (systick->is_borrowed && reload + 1 != systick->period)))
		status = cyc_systick_examine(blocks->target, systick, false, err);
	else if (!status && reload)
		systick->period = reload + 1;
	if (status || systick->period)
		return status;
	return cyc_fail(err, CYC_UNSUPPORTED,
			"the time of the samples is unknown: no cycle counter runs all the time, and the "
			"firmware has "
			"paused SysTick");
}

int cyc_blocks_calibrate(struct cyc_blocks *blocks, struct cyc_error *err)
{
	int status = blocks->systick.period ? follow_systick(blocks, err) : 0;

	if (!status)
		status = cyc_blocks_read(blocks, blocks->systick.period ? SYST_CVR : DWT_CYCCNT, err);
	if (status || !blocks->count)
		return status;
	blocks->uneven_in_a_row = take_counter(blocks) ? 0 : blocks->uneven_in_a_row + 1;
	if (blocks->uneven_in_a_row < TOLERATED_UNEVEN)
		return 0;
	return cyc_fail(err, CYC_UNSUPPORTED,
			"the time of the samples is unknown, since the counter does not advance evenly "
			"between them: the probe "
			"pauses, or the counter stands still in sleep");
}

static int calibrate_first(struct cyc_blocks *blocks, struct cyc_error *err)
{
	int status = 0;

	*blocks = (struct cyc_blocks){ .target = blocks->target,
				       .random = blocks->random,
				       .systick = blocks->systick };
	for (uint32_t tries = 0; !status && blocks->blocks < FIRST_BLOCKS; tries++) {
		status = cyc_blocks_calibrate(blocks, err);
		if (tries < 4 * TOLERATED_UNEVEN && cyc_link_may_recover(status))
			status = 0;
		else if (!status && (blocks->target->state.halted || tries >= 4 * TOLERATED_UNEVEN))
			return cyc_fail(err, CYC_UNSUPPORTED,
					"the core is halted, or keeps resetting; resume it in your debugger");
	}
	return status;
}

int cyc_blocks_start(struct cyc_blocks *blocks, struct cyc_target *target, struct cyc_error *err)
{
	const struct cyc_link_info *link = &target->link->info;

	blocks->target = target;
	blocks->random.state = cyc_clock_now();
	if (link->is_indirect || link->reads_per_packet < FEWEST_READS)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"through OpenOCD, samples come too slowly to time handlers; let cyccnt drive "
				"the probe itself");
	if (target->sleep_bus == CYC_SLEEP_STALLS)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"this chip answers WAIT while it sleeps, so too many samples would fall just "
				"after each wake-up");

	int status = cyc_target_count_sleep(target, err);

	if (!status && target->core.counter == CYC_COUNTER_READY)
		status = calibrate_first(blocks, err);
	if ((status && status != CYC_UNSUPPORTED) || blocks->blocks >= FIRST_BLOCKS || target->state.halted)
		return status;
	/* SysTick runs on in sleep, and nearly every core has it. */
	status = follow_systick(blocks, err);
	return status ? status : calibrate_first(blocks, err);
}

int cyc_blocks_count(struct cyc_blocks *blocks, uint32_t comparator, enum cyc_watch_purpose purpose,
		     uint32_t address, struct cyc_run_counts *counts, struct cyc_error *err)
{
	struct cyc_target *target = blocks->target;
	struct cyc_batch batch = { 0 };
	const uint32_t *words = cyc_watchpoint_queue_check(&batch, comparator);
	int status = cyc_target_run(target, &batch, err);
	bool matched;

	if (status || !cyc_watchpoint_take_check(target, comparator, words, &matched))
		return status;
	/* A halting comparator is harmless only while halting debug is off. */
	if (purpose == CYC_WATCH_HALT_ON_PC && target->state.debug_enabled)
		purpose = CYC_WATCH_OFF;
	cyc_batch_clear(&batch);
	cyc_watchpoint_queue(target, &batch, comparator, purpose, address);
	if (batch.access_count)
		status = cyc_target_run(target, &batch, err);
	if (!status)
		status = cyc_blocks_read(blocks, DWT_FUNCTION(comparator), err);
	if (!status && blocks->count && blocks->values[blocks->count - 1] & DWT_FUNCTION_KIND)
		cyc_runs_take_flags(counts, blocks->values, blocks->count);
	return status;
}
