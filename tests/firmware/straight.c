/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Spends its time in code without branches; with SLEEP, it also sleeps for half of each SysTick period.
 * SLEEP_CONTROL makes that a standby (4), or has it sleep on leaving the handler (2). */
#include "field.h"

static volatile uint32_t ticks;

void SysTick_Handler(void)
{
	ticks++;
}

KEEP void straight(void)
{
	uint32_t value = 0;

	__asm__ volatile(".syntax unified\n.rept 30\nadds %0, #1\n.endr" : "+l"(value) : : "cc");
}

int main(void)
{
#ifdef SLEEP_CONTROL
	SCB_SCR = SLEEP_CONTROL;
#endif
	systick_start(4000);
	for (;;) {
		for (uint32_t i = 0; i < 50; i++)
			straight();
#ifdef SLEEP
		wait_for_interrupt();
#endif
	}
}
