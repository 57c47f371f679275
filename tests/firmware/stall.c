/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Calls that wait for one tick of 1,000 cycles. After IRQ 6, every second one waits for 800. */
#include "field.h"

static volatile uint32_t ticks, slow_wait = 1;

void SysTick_Handler(void)
{
	ticks++;
}

void EXTI0_IRQHandler(void)
{
	slow_wait = 800;
}

KEEP void step(uint32_t wait)
{
	for (const uint32_t start = ticks; ticks - start < wait;)
		;
}

int main(void)
{
	irq_enable(EXTI0_IRQn);
	systick_start(16000);
	for (;;) {
		step(1);
		burn(1000);
		step(slow_wait);
		burn(1000);
	}
}
