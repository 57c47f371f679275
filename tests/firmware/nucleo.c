/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The firmware of docs/nucleo.md. It has the names and the call structure of a CubeMX project: a tick, a
 * timer whose handler reaches the user's callback through the HAL, and a main loop that waits in HAL_Delay().
 */
#include "field.h"

struct tim_handle {
	struct timer *instance;
};

static struct tim_handle htim2 = { TIM2 };
volatile uint32_t uwTick;
volatile int32_t duty;

void SysTick_Handler(void)
{
	uwTick++;
}

KEEP uint32_t HAL_GetTick(void)
{
	return uwTick;
}

KEEP void HAL_Delay(uint32_t milliseconds)
{
	const uint32_t start = HAL_GetTick();

	while (HAL_GetTick() - start <= milliseconds) {
	}
}

KEEP void update_gains(void)
{
	static volatile int32_t gains[64] __attribute__((used));

	for (int32_t i = 0; i < 64; i++)
		gains[i] = 4096 / (i + 1);
}

KEEP void control_step(void)
{
	static uint32_t steps;

	if (++steps % 16 == 0)
		update_gains();
	for (int i = 0; i < 8; i++)
		duty += (500 - duty) / 8;
}

KEEP void HAL_TIM_PeriodElapsedCallback(const struct tim_handle *htim)
{
	if (htim->instance == TIM2)
		control_step();
}

KEEP void HAL_TIM_IRQHandler(const struct tim_handle *htim)
{
	if (htim->instance->SR & 1) {
		htim->instance->SR = 0;
		HAL_TIM_PeriodElapsedCallback(htim);
	}
}

void TIM2_IRQHandler(void)
{
	HAL_TIM_IRQHandler(&htim2);
}

int main(void)
{
	systick_start(1000);
	timer_start(TIM2, TIM2_IRQn, 1000);
	for (;;)
		HAL_Delay(100);
}
