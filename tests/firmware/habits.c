/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Calls that come from one place, and are alike, nearly every time. With TROUBLE, one in 64 does that. */
#include "field.h"

#define ZERO_COUNTER DWT_CYCCNT = 0
#define STOP_TRACE DEMCR &= ~(1u << 24)
#define BREAK __asm__ volatile("bkpt")

/* Longer than a probe waits for a halt. */
#define LONG_TURNS 9000

static volatile uint32_t turn;

static inline __attribute__((always_inline)) void work(uint32_t turns)
{
	burn(turn % 83 == 20 ? LONG_TURNS : turns);
#ifdef TROUBLE
	if (turn % 64 == 30)
		TROUBLE;
	burn(5);
#endif
}

/* These two stay leaves, so that LR at the return address is what it was at the entry. */
KEEP void two_callers(uint32_t turns, uint32_t second, uint32_t third, uint32_t fourth)
{
	sink = second + third + fourth;
	work(turns);
}

KEEP void one_caller(uint32_t turns, uint32_t second, uint32_t third, uint32_t fourth)
{
	sink = second + third + fourth;
	work(turns);
}

KEEP void usual_way(void)
{
	two_callers(10 + turn % 50, turn, turn + 1, turn + 2);
	one_caller(10 + turn % 50, turn, turn + 1, turn + 2);
#ifdef ENABLES_LATE
	/* A watchpoint stops the core here, with LR and SP as at the entry. */
	if (turn == 30)
		DWT_CTRL |= 1;
	burn(3);
#endif
	sink = 1;
}

KEEP void deeper_way(void)
{
	usual_way();
	sink = 2;
}

void SysTick_Handler(void)
{
	sink = 0;
}

int main(void)
{
	systick_start(1000);
	for (;; turn++) {
		if (turn % 97 == 60)
			two_callers(3, 0, 0, 0);
		if (turn % 89 == 40)
			deeper_way();
		else
			usual_way();
		if (turn % 101 == 80)
			burn(LONG_TURNS);
	}
}
