/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "motor.h"

static inline float clamp(float value, float limit)
{
	if (value > limit)
		return limit;
	return value < -limit ? -limit : value;
}

float pid_step(struct pid *pid, float error)
{
	float change = error - pid->last_error;

	pid->last_error = error;
	pid->integral = clamp(pid->integral + pid->ki * error, 1.0f);
	return clamp(pid->kp * error + pid->integral + pid->kd * change, 1.0f);
}
