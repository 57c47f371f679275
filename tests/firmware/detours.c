/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Calls that do not go straight from their entry to their end, or whose counter does not. */
#include "field.h"

#include <setjmp.h>

#define LABEL(name) __asm__ volatile(".global " name "\n" name ": nop" ::: "memory")

static volatile uint32_t ticks;
static volatile uint32_t turn;
static jmp_buf catcher;

void TIM2_IRQHandler(void)
{
	TIM2->SR = 0;
	ticks++;
}

/* It reaches the region's end in one call of four. */
KEEP void returns_early(void)
{
	LABEL("early_from");
	if (turn % 4)
		return;
	burn(10);
	LABEL("early_to");
	sink = 2;
}

KEEP void throws(void)
{
	burn(10);
	if (turn % 2)
		longjmp(catcher, 1);
	sink = 3;
}

KEEP void pauses_counter(void)
{
	DWT_CTRL &= ~1u;
	burn(100);
	DWT_CTRL |= 1;
	burn(10);
}

KEEP void enables_counter(void)
{
	burn(10);
	DWT_CTRL |= 1;
	burn(10);
}

KEEP void naps(void)
{
	for (const uint32_t start = ticks; ticks - start < 3;)
		wait_for_interrupt();
}

int main(void)
{
	timer_start(TIM2, TIM2_IRQn, 100);
#ifdef SLEEP_ON_EXIT
	SCB_SCR = 2;
#endif
	for (;; turn++) {
		returns_early();
		if (setjmp(catcher))
			continue;
		throws();
		pauses_counter();
		enables_counter();
		burn(300);
		if (turn % 16 == 14)
			naps();
	}
}
