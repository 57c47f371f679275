/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_PWM_H
#define CYC_TARGET_PWM_H

#include "target/target.h"

/* The motor-control timers that drive their pins. A halt would leave them at their last duty cycle, with no
 * control loop behind it. */
struct cyc_live_pwm {
	uint32_t count;
	char names[32]; /* "TIM1, HRTIM"; empty if count is 0 */
};

/* Neither halts nor writes. On a chip that is not known, count is 0. */
int cyc_target_find_live_pwm(struct cyc_target *target, struct cyc_live_pwm *live, struct cyc_error *err);

#endif
