/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A 10 kHz handler for `cyccnt tree --no-halt`. At 16 MHz, small_step() has 3% of the time. The main loop
 * calls common() too. */
#include "board.h"

#define CALLED __attribute__((noipa, used))

static volatile uint32_t sink;

/* A turn takes 4 cycles. */
static inline __attribute__((always_inline)) void spin(uint32_t turns)
{
	__asm__ volatile("1:\tsubs %0, #1\n\tbne 1b" : "+l"(turns) : : "cc", "memory");
}

CALLED static void small_step(void)
{
	spin(11);
}

CALLED static void large_step(void)
{
	spin(80);
}

CALLED static void common(uint32_t turns)
{
	spin(turns);
}

void TIM2_IRQHandler(void)
{
	TIM2->SR = 0;
	small_step();
	large_step();
	common(40);
	sink++;
}

int main(void)
{
	timer_start(TIM2, TIM2_IRQn, 10000);
	for (;;) {
		common(1000);
		spin(777);
	}
}
