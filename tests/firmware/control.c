/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A control loop: a 10 kHz handler calls a step, one run in 16 of which takes a longer path. It interrupts a
 * main loop at several depths of its stack. Each macro changes one thing:
 *   NESTED  a short and more urgent handler comes at 3.1 kHz
 *   LATE    the main loop now and then holds interrupts off for over two periods
 *   MOTOR   TIM1 has live outputs
 *   ASLEEP  there is no main loop: the core sleeps as each handler returns
 *   GUARD   EXTI0's handler sets up the first DWT comparator as a stack guard */
#include "board.h"

#define CASE __attribute__((noipa, used))
#define REG(address) (*(volatile uint32_t *)(address))

volatile uint32_t sink;
static uint32_t state = 1, runs;

/* A turn takes 4 cycles. */
static inline __attribute__((always_inline)) void spin(uint32_t turns)
{
	__asm__ volatile(".syntax unified\nnop\n1:\tsubs %0, #1\n\tbne 1b" : "+l"(turns) : : "cc", "memory");
}

/* It has no stack frame. */
CASE uint32_t read_current(void)
{
	return sink;
}

CASE void control_step(void)
{
	sink = read_current() + 1;
	spin(++runs % 16 ? 85 : 145);
}

void TIM2_IRQHandler(void)
{
	TIM2->SR = 0;
	control_step();
	sink++;
}

void TIM3_IRQHandler(void)
{
	TIM3->SR = 0;
	spin(10);
}

#ifdef GUARD
void EXTI0_IRQHandler(void)
{
	REG(0xE0001020) = 0x20004000;
	REG(0xE0001024) = 5;
	REG(0xE0001028) = 6;
}
#endif

CASE void filter(uint32_t turns)
{
	volatile uint32_t taps[6];

	taps[0] = read_current();
	spin(turns);
	sink = taps[0];
}

CASE void work(void)
{
	filter(2000);
	spin(2000);
}

int main(void)
{
#ifdef MOTOR
	REG(0x40023844) |= 1;
	REG(0x40010020) = 1;
	REG(0x40010044) = 0x8000;
#endif
	NVIC_IPR[TIM2_IRQn] = 0x80;
	irq_enable(EXTI0_IRQn);
	timer_start(TIM2, TIM2_IRQn, 10000);
#ifdef NESTED
	timer_start(TIM3, TIM3_IRQn, 3100);
#endif
#ifdef ASLEEP
	REG(0xE000ED10) = 2;
	for (;;)
		wait_for_interrupt();
#endif
	for (;;) {
		state = state * 1664525u + 1013904223u;
		work();
#ifdef LATE
		__asm__ volatile("cpsid i" ::: "memory");
		spin(1000);
		__asm__ volatile("cpsie i" ::: "memory");
		spin(40000);
#endif
		filter(500 + (state >> 22));
		spin(2000);
	}
}
