/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a chip's motor-control timers have live outputs (ST RM0090 17.3.21, RM0364 21.3.23). None of the
 * registers that are read here changes on reading. */
#include "target/pwm.h"

#include <stdio.h>
#include <string.h>

#define TIM_CCER 0x20U
#define TIM_CCER_OUTPUTS 0x5555U
#define TIM_BDTR 0x44U
/* After a break has cleared MOE, AOE sets it again at the next update. */
#define TIM_BDTR_MOE_OR_AOE 0xc000U
#define HRTIM_OENR 0x394U
#define HRTIM_OENR_OUTPUTS 0xfffU

#define READS_PER_BURST 12
#define SLEEPING_BURSTS 8

/* Sets *bits to those of the mask that are set. A sleeping chip may answer with zeros or junk, so while it
 * sleeps the register is read many times, and a bit counts if any read shows it. */
static int read_bits(struct cyc_target *target, uint32_t address, uint32_t mask, uint32_t *bits,
		     struct cyc_error *err)
{
	bool slept = true;
	int status = 0;

	*bits = 0;
	if (cyc_target_reads_zero(target))
		status = cyc_target_read_awake(target, address, bits, err);
	for (uint32_t burst = 0; burst < SLEEPING_BURSTS && slept && !status; burst++) {
		struct cyc_batch batch = { 0 };
		const uint32_t *before = cyc_target_queue_status(&batch);
		const uint32_t *reads = cyc_batch_read_repeated(&batch, address, READS_PER_BURST);
		const uint32_t *after = cyc_target_queue_status(&batch);

		status = cyc_target_run(target, &batch, err);
		if (status)
			break;
		cyc_target_take_status(target, *before);
		cyc_target_take_status(target, *after);
		slept = (*before | *after) & DHCSR_S_SLEEP;
		for (size_t i = 0; i < READS_PER_BURST; i++)
			*bits |= reads[i];
	}
	*bits &= mask;
	return status;
}

static int read_outputs(struct cyc_target *target, const struct cyc_motor_timer *timer, uint32_t *outputs,
			struct cyc_error *err)
{
	if (timer->is_hrtim)
		return read_bits(target, timer->address + HRTIM_OENR, HRTIM_OENR_OUTPUTS, outputs, err);

	const int status = read_bits(target, timer->address + TIM_BDTR, TIM_BDTR_MOE_OR_AOE, outputs, err);

	if (status || !*outputs)
		return status;
	return read_bits(target, timer->address + TIM_CCER, TIM_CCER_OUTPUTS, outputs, err);
}

int cyc_target_find_live_pwm(struct cyc_target *target, struct cyc_live_pwm *live, struct cyc_error *err)
{
	const struct cyc_chip *chip = target->core.chip;
	uint32_t clocks;

	*live = (struct cyc_live_pwm){ 0 };
	if (!chip || !chip->motor_clocks)
		return 0;

	int status = read_bits(target, chip->motor_clocks, UINT32_MAX, &clocks, err);

	for (size_t i = 0; i < CYC_CHIP_MAX_MOTOR_TIMERS && !status; i++) {
		const struct cyc_motor_timer *timer = &chip->motor_timers[i];
		const size_t length = strlen(live->names);
		uint32_t outputs = 0;

		/* A timer that this member of the family lacks has no clock, and reading it could fault. */
		if (clocks & timer->clock_mask)
			status = read_outputs(target, timer, &outputs, err);
		if (!status && outputs)
			snprintf(live->names + length, sizeof(live->names) - length, "%s%s",
				 live->count++ ? ", " : "", timer->name);
	}
	return status;
}
