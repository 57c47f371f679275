/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "motor.h"

#include <math.h>

#define PWM_PERIOD 800
#define FULL_SPEED_RPM 6000.0f

volatile struct motor_state motor = { .setpoint_rpm = 1500 };

static struct pid speed_loop = { .kp = 0.0008f, .ki = 0.00002f, .kd = 0.0001f };

/* No motor is wired up, so a first-order model with a noisy sensor stands in for it. */
static float speed_rpm;
static float angle;

static int32_t sensor_noise(void)
{
	static uint32_t state = 1;

	state = state * 1664525u + 1013904223u;
	return (int32_t)(state >> 26) - 32;
}

/* Runs from RAM, so that it goes on while flash is being written. It limits the slew of the duty. */
RAM_FUNCTION uint32_t pwm_update(int32_t drive)
{
	uint32_t wanted = (uint32_t)(PWM_PERIOD / 2 + drive);

	for (int step = 0; step < 24 && motor.duty != wanted; step++)
		motor.duty += motor.duty < wanted ? 1u : -1u;
	return motor.duty;
}

void control_step(void)
{
	int32_t measured_rpm = (int32_t)speed_rpm + sensor_noise();
	float drive = pid_step(&speed_loop, (float)(motor.setpoint_rpm - measured_rpm));

	pwm_update((int32_t)(drive * (PWM_PERIOD * 0.5f)));
	speed_rpm += (drive * FULL_SPEED_RPM - speed_rpm) * 0.02f;
	angle += speed_rpm * 0.0001f;
	if (fabsf(angle) > 1.5f)
		angle = 0.0f;
	motor.current_ma[motor.steps % HISTORY_LENGTH] = (int32_t)(2000.0f * drive * sinf(angle));
	motor.speed_rpm = measured_rpm;
}
