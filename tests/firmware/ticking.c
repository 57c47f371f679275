/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function of 300 us at 16 MHz, under a 1 kHz tick. */
#include "field.h"

static volatile uint32_t ticks;

void SysTick_Handler(void)
{
	ticks++;
}

KEEP void fixed(void)
{
	burn(685);
}

int main(void)
{
	systick_start(1000);
	for (;;) {
		fixed();
		burn(20);
	}
}
