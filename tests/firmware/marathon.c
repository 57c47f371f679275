/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One call takes ten thousand million cycles, nearly all of them asleep. */
#include "field.h"

#define TICK_CYCLES 10000000u

static volatile uint32_t ticks;

void SysTick_Handler(void)
{
	ticks++;
}

KEEP void marathon(void)
{
	for (const uint32_t start = ticks; ticks - start <= 1000;)
		wait_for_interrupt();
}

int main(void)
{
	SYSTICK->LOAD = TICK_CYCLES - 1;
	SYSTICK->VAL = 0;
	SYSTICK->CTRL = 7;
	for (;;)
		marathon();
}
