/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The link to the host. A frame is a length byte and that many bytes of payload. */
#include "motor.h"

#include <stdio.h>

#define FRAME_MAX 80

static uint8_t received[FRAME_MAX];
static uint8_t to_send[FRAME_MAX];
static volatile uint32_t last_checksum;

__attribute__((noinline)) uint32_t frame_checksum(const uint8_t *frame)
{
	return crc32(frame + 1, frame[0]);
}

/* No host is wired up, so this makes up its commands: a new speed about twice a second. */
static void receive_frame(void)
{
	uint32_t now_ms = uptime_ms;

	received[0] = (uint8_t)(24 + now_ms * 7 % 17);
	received[1] = (uint8_t)(10 + now_ms / 512 % 4 * 10);
	for (size_t i = 2; i <= received[0]; i++)
		received[i] = (uint8_t)(now_ms + i);
}

void comms_poll(void)
{
	receive_frame();
	last_checksum = frame_checksum(received);
	motor.setpoint_rpm = received[1] * 100;
}

void telemetry_send(void)
{
	int32_t samples[HISTORY_LENGTH];

	for (size_t i = 0; i < HISTORY_LENGTH; i++)
		samples[i] = motor.current_ma[i];
	to_send[0] =
		(uint8_t)snprintf((char *)to_send + 1, FRAME_MAX - 1, "rpm=%ld i=%ld peak=%ld",
				  motor.speed_rpm, current_median(), current_peak(samples, HISTORY_LENGTH));
	last_checksum = frame_checksum(to_send);
}
