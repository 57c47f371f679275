/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A handler at address 0, in instruction RAM, that takes a good share of the time. */
#include "field.h"

#ifdef TICK
#define HANDLER SysTick_Handler
#else
#define HANDLER PendSV_Handler
#endif

__attribute__((section(".ramfunc"))) void HANDLER(void)
{
	sink++;
}

KEEP void spin(void)
{
	burn(3000);
}

int main(void)
{
#ifdef TICK
	systick_start(4000);
	for (;;)
		spin();
#endif
	for (;;)
		SCB_ICSR = 1u << 28;
}
