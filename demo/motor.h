/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A speed controller for a small motor: a 1 kHz control loop, and telemetry from the main loop. */
#ifndef MOTOR_H
#define MOTOR_H

#include "board.h"

#include <stddef.h>

#define HISTORY_LENGTH 16

struct pid {
	float kp, ki, kd;
	float integral;
	float last_error;
};

struct motor_state {
	int32_t setpoint_rpm;
	int32_t speed_rpm;
	uint32_t duty;
	int32_t current_ma[HISTORY_LENGTH]; /* a ring */
	uint32_t steps;
};

extern volatile struct motor_state motor;
extern volatile uint32_t uptime_ms;

/* The drive, from -1 to 1. */
float pid_step(struct pid *pid, float error);
void control_step(void);
RAM_FUNCTION uint32_t pwm_update(int32_t drive);

int32_t current_median(void);
int32_t current_peak(const int32_t *samples, size_t count);

uint32_t crc32(const void *data, size_t size);
uint32_t frame_checksum(const uint8_t *frame);
void comms_poll(void);
void telemetry_send(void);

#endif
