/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Handlers that nest and tail-chain, an EXTI line that only software raises, and a main loop that spends half
 * its time in a critical section of 500 cycles. With QUIET, SysTick is the only timer. With PENDING, the
 * firmware raises the EXTI line itself, inside the critical section. */
#include "board.h"

volatile uint32_t exti_events;
static uint32_t state = 1;

/* A turn takes 4 cycles. */
static inline __attribute__((always_inline)) void spin(uint32_t turns)
{
	__asm__ volatile("1:\tsubs %0, #1\n\tbne 1b" : "+r"(turns) : : "cc", "memory");
}

void SysTick_Handler(void)
{
#ifdef QUIET
	spin(10);
#else
	spin(1000);
#endif
}

void TIM2_IRQHandler(void)
{
	TIM2->SR = 0;
	spin(60);
}

void TIM3_IRQHandler(void)
{
	TIM3->SR = 0;
	spin(200);
}

void EXTI0_IRQHandler(void)
{
	EXTI->PR = 1;
	exti_events++;
}

int main(void)
{
	EXTI->IMR = 1;
	irq_enable(EXTI0_IRQn);
	SCB_SHPR3 = 0x80u << 24;
	NVIC_IPR[TIM2_IRQn] = 0x40;
	NVIC_IPR[TIM3_IRQn] = 0x80;
	systick_start(1000);
#ifndef QUIET
	timer_start(TIM2, TIM2_IRQn, 1700);
	timer_start(TIM3, TIM3_IRQn, 730);
#endif
	for (;;) {
		__asm__ volatile("cpsid i" ::: "memory");
#ifdef PENDING
		*(volatile uint32_t *)0xe000e200u /* NVIC_ISPR0 */ = 1u << EXTI0_IRQn;
#endif
		spin(125);
		__asm__ volatile("cpsie i" ::: "memory");
		state = state * 1664525u + 1013904223u;
		spin(60 + (state >> 25));
	}
}
