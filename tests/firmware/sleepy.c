/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sleeps for 90% of each millisecond; with DEEP, some of its sleeps are a standby. */
#include "field.h"

static volatile uint32_t ticks;

void SysTick_Handler(void)
{
	ticks++;
}

KEEP void filter(void)
{
	burn(160 + ticks % 8);
}

KEEP void report(void)
{
	burn(60);
}

int main(void)
{
	systick_start(1000);
	for (;;) {
		filter();
		report();
#ifdef DEEP
		SCB_SCR = ticks % 200 >= 190 ? 4 : 0;
#endif
		wait_for_interrupt();
	}
}
