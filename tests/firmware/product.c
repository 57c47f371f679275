/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What real products do: start up once, wait for a button, delay by a tick, feed a watchdog, and hang. */
#include "field.h"

static volatile uint32_t ticks;

KEEP void clock_init(void)
{
	burn(100);
}

KEEP void board_init(void)
{
	burn(200);
}

KEEP void on_button(void)
{
	burn(40 + sink++ % 8);
}

void EXTI0_IRQHandler(void)
{
	on_button();
	sink++;
}

void TIM2_IRQHandler(void)
{
	TIM2->SR = 0;
	ticks++;
}

KEEP void delay_ticks(uint32_t count)
{
	for (const uint32_t start = ticks; ticks - start < count;)
		burn(4);
}

KEEP void compute(uint32_t turn)
{
	burn(30 + turn % 16);
}

KEEP void fourth_hangs(uint32_t turn)
{
	burn(20);
	if (turn != 3)
		return;
	for (;;)
		burn(20);
}

int main(void)
{
	clock_init();
	board_init();
	irq_enable(EXTI0_IRQn);
	timer_start(TIM2, TIM2_IRQn, 1000);
#ifdef WATCHDOG
	/* 16 counts of 32 kHz / 4: 2 ms. */
	IWDG->KR = 0x5555;
	IWDG->RLR = 16;
	IWDG->KR = 0xCCCC;
#endif
	for (uint32_t turn = 0;; turn++) {
		IWDG->KR = 0xAAAA;
		compute(turn);
#ifdef HANGS
		fourth_hangs(turn);
#endif
		if (turn % 8 == 7)
			delay_ticks(1);
	}
}
