/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "firmware/core_clock.h"

#include "base/clock.h"
#include "base/units.h"
#include "firmware/sampler.h"
#include "firmware/systick_clock.h"

#include <math.h>
#include <stdio.h>

#define SLICE_NS (15 * CYC_NS_PER_MS)
#define SLICES_PER_ROUND 8
#define MAX_ROUNDS 4
#define GOOD_ERROR 0.005
#define CONFIRMING_ERROR 0.03
/* A measurement that is too rough to report can still rule out a clock this many times off. */
#define ROUGH_FACTOR 3
/* An internal RC oscillator is this far from its nominal value. */
#define OSCILLATOR_TOLERANCE 0.03
#define SLOWEST_HZ 30000
#define FASTEST_HZ 2000000000

uint64_t cyc_core_clock_read_firmware(struct cyc_target *target, const struct cyc_image *image)
{
	struct cyc_error ignored;
	uint32_t address;
	uint32_t size;
	uint32_t hz;

	if (!image || !cyc_image_variable(image, "SystemCoreClock", &address, &size) || size != 4 ||
	    address % 4 || cyc_target_read_awake(target, address, &hz, &ignored))
		return 0;
	/* Before start-up code has run, it holds anything. Clocks are round. */
	return hz >= SLOWEST_HZ && hz <= FASTEST_HZ && (hz % 1000 == 0 || hz % 32768 == 0) ? hz : 0;
}

static double distance(const struct cyc_core_clock *clock)
{
	return fabs((double)clock->firmware_hz / (double)clock->measured.hz - 1);
}

struct cyc_clock_event cyc_core_clock_choose(const struct cyc_core_clock *clock)
{
	const struct cyc_clock_event *measured = &clock->measured;
	const bool is_rough = measured->source == CYC_CLOCK_UNKNOWN;
	const bool fits_roughly = clock->firmware_hz < ROUGH_FACTOR * measured->hz &&
				  measured->hz < ROUGH_FACTOR * clock->firmware_hz;

	if (clock->firmware_hz &&
	    (is_rough ? !measured->hz || fits_roughly
		      : measured->error > GOOD_ERROR && distance(clock) <= 2 * measured->error))
		return (struct cyc_clock_event){ .hz = clock->firmware_hz, .source = CYC_CLOCK_FIRMWARE };
	return is_rough ? (struct cyc_clock_event){ 0 } : *measured;
}

bool cyc_core_clock_disagrees(const struct cyc_core_clock *clock, char *text, size_t size)
{
	if (!clock->firmware_hz || clock->measured.source == CYC_CLOCK_UNKNOWN ||
	    distance(clock) <= OSCILLATOR_TOLERANCE + 2 * clock->measured.error)
		return false;
	snprintf(text, size, "SystemCoreClock says %s, but the core runs at %s; times use the measured clock",
		 cyc_format_frequency((double)clock->firmware_hz).text,
		 cyc_format_frequency((double)clock->measured.hz).text);
	return true;
}

static int sample_round(struct cyc_sampler *sampler, struct cyc_error *err)
{
	for (uint32_t slice = 1; slice <= SLICES_PER_ROUND; slice++) {
		int status = cyc_sampler_run(sampler, cyc_clock_now() + SLICE_NS, err);

		if (!status && slice == SLICES_PER_ROUND)
			status = cyc_sampler_settle(sampler, err);
		/* The counter goes on through a passing fault, and a reset shows in the next reading. */
		if (status && !cyc_link_may_recover(status))
			return status;
		cyc_sampler_close_slice(sampler);
		cyc_sampler_next_slice(sampler);
	}
	return 0;
}

static bool is_good_enough(const struct cyc_core_clock *clock)
{
	const double error = clock->measured.error;

	return clock->measured.hz &&
	       (error <= GOOD_ERROR ||
		(error <= CONFIRMING_ERROR && cyc_core_clock_choose(clock).source == CYC_CLOCK_FIRMWARE));
}

int cyc_core_clock_measure(struct cyc_target *target, const struct cyc_image *image,
			   struct cyc_core_clock *clock, struct cyc_error *err)
{
	struct cyc_sampler sampler = { 0 };

	*clock = (struct cyc_core_clock){ .firmware_hz = cyc_core_clock_read_firmware(target, image) };
	if (target->state.halted || target->sleep_bus == CYC_SLEEP_STALLS)
		return 0;
	if (target->core.counter == CYC_COUNTER_ABSENT)
		return cyc_systick_clock_measure(target, &clock->measured, err);
	if (target->core.counter != CYC_COUNTER_READY)
		return 0;

	int status = cyc_sampler_start(&sampler, target, image, 0, 0, err);

	for (uint32_t round = 0; round < MAX_ROUNDS && !status && !is_good_enough(clock); round++) {
		status = sample_round(&sampler, err);
		clock->measured = cyc_sampler_clock(&sampler);
	}
	clock->saw_counter_jump = sampler.counter_jumps;
	clock->saw_unreadable = sampler.total_unreadable * 100 > sampler.total_samples;
	cyc_sampler_release(&sampler);
	return status;
}
