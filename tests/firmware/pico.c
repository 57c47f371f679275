/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The firmware of docs/pico.md. As under the Pico SDK, SysTick is off and delays read the RP2040's timer. */
#include "field.h"

#define TIMER_MICROSECONDS (*(volatile uint32_t *)0x40054028)

static volatile int32_t samples[32];
volatile int32_t level;

KEEP void busy_wait_us_32(uint32_t microseconds)
{
	const uint32_t start = TIMER_MICROSECONDS;

	while (TIMER_MICROSECONDS - start < microseconds)
		burn(50); /* a read of the timer is slow to simulate */
}

KEEP int32_t filter_step(int32_t sample)
{
	int32_t sum = sample;

	for (int i = 31; i > 0; i--) {
		samples[i] = samples[i - 1];
		sum += samples[i];
	}
	samples[0] = sample;
	return sum / 32;
}

int main(void)
{
	for (uint32_t turn = 0;; turn++) {
		level = filter_step((int32_t)(turn % 256));
		busy_wait_us_32(500);
	}
}
