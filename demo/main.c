/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "motor.h"

#define TELEMETRY_PERIOD_MS 4

volatile uint32_t uptime_ms;

void SysTick_Handler(void)
{
	uptime_ms++;
}

void TIM2_IRQHandler(void)
{
	TIM2->SR = 0;
	control_step();
	motor.steps++;
}

__attribute__((noinline)) static void idle(uint32_t since_ms)
{
	while (uptime_ms == since_ms)
		wait_for_interrupt();
}

int main(void)
{
	systick_start(1000);
	timer_start(TIM2, TIM2_IRQn, 1000);
	for (uint32_t turn = 0;; turn++) {
		uint32_t now_ms = uptime_ms;

		comms_poll();
		if (turn % TELEMETRY_PERIOD_MS == 0)
			telemetry_send();
		idle(now_ms);
	}
}
