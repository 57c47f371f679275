/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Functions that need an interrupt in different ways, and some that need none. Each faults if it was kept
 * waiting. TICK runs SysTick at 1 kHz; TIMER runs a timer that is pending at every stop; TALKS logs by
 * semihosting. */
#include "field.h"

#define NVIC_ISPR (*(volatile uint32_t *)0xE000E200u)
#define DHCSR (*(volatile uint32_t *)0xE000EDF0u)
#define DWT_COMP0 ((volatile uint32_t *)0xE0001020u)
#define PENDSVSET (1u << 28)

static volatile uint32_t ticks, switches, answers;

static void require(int condition)
{
	if (!condition)
		__builtin_trap();
}

KEEP void plain(void)
{
	burn(50);
}

/* Over three ticks. */
KEEP void lengthy(void)
{
	burn(7000);
}

void SVC_Handler(void)
{
	burn(30);
}

KEEP void calls_kernel(void)
{
	__asm__ volatile("svc 1" ::: "memory");
	sink++;
}

void PendSV_Handler(void)
{
	burn(40);
	switches++;
}

/* As an RTOS does: it asks for a switch in a critical section, and gets it when that ends. */
KEEP void yields(void)
{
	const uint32_t before = switches;

	__asm__ volatile("cpsid i" ::: "memory");
	SCB_ICSR = PENDSVSET;
	burn(4);
	__asm__ volatile("cpsie i\n isb" ::: "memory");
	require(switches != before);
}

/* It makes a supervisor call, and does its work only if interrupts are on. */
void EXTI0_IRQHandler(void)
{
	uint32_t masked;

	__asm__ volatile("mrs %0, primask" : "=r"(masked));
	require(!masked);
	__asm__ volatile("svc 0" ::: "memory");
	EXTI->PR = 1;
	answers++;
}

KEEP void raises(void)
{
	const uint32_t before = answers;

	NVIC_ISPR = 1u << EXTI0_IRQn;
	__asm__ volatile("dsb\n isb" ::: "memory");
	require(answers != before);
}

KEEP void triggers(void)
{
	const uint32_t before = answers;

	EXTI->SWIER = 1;
	burn(4);
	require(answers != before);
}

void SysTick_Handler(void)
{
	ticks++;
}

KEEP void spins(void)
{
	for (const uint32_t start = ticks; ticks - start < 2;)
		;
}

KEEP void nap(void)
{
	wait_for_interrupt();
}

KEEP void sleeps(void)
{
	for (const uint32_t start = ticks; ticks == start;)
		nap();
}

void TIM2_IRQHandler(void)
{
	TIM2->SR = 0;
	burn(20);
}

/* A kernel guards a stack with the first DWT comparator. */
void TIM3_IRQHandler(void)
{
	DWT_COMP0[0] = 0x20010000;
	DWT_COMP0[1] = 5;
	DWT_COMP0[2] = 6;
}

/* A failed assertion. */
void NMI_Handler(void)
{
	__asm__ volatile("bkpt 0");
}

/* A motor starts: TIM1 gets its clock, a channel and its main output. */
void EXTI1_IRQHandler(void)
{
	*(volatile uint32_t *)0x40023844 |= 1;
	*(volatile uint32_t *)0x40010020 = 1;
	*(volatile uint32_t *)0x40010044 = 0x8000;
}

KEEP void talks(void)
{
	register uint32_t operation __asm__("r0") = 4; /* SYS_WRITE0 */
	register const char *text __asm__("r1") = "still here\n";

	if (DHCSR & 1)
		__asm__ volatile("bkpt 0xab" : "+r"(operation) : "r"(text) : "memory");
	burn(10);
}

int main(void)
{
	NVIC_IPR[EXTI0_IRQn] = 0x80;
#ifdef TIMER
	EXTI->IMR = 1;
	irq_enable(EXTI0_IRQn);
	irq_enable(TIM3_IRQn);
	irq_enable(EXTI1_IRQn);
	timer_start(TIM2, TIM2_IRQn, 5000);
#endif
#ifdef TICK
	systick_start(1000);
#endif
	for (;;) {
		plain();
		lengthy();
		calls_kernel();
		yields();
#ifdef TIMER
		raises();
		triggers();
#endif
#ifdef TICK
		spins();
		sleeps();
#endif
#ifdef TALKS
		talks();
#endif
	}
}
