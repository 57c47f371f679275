/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Drivers that start a timer and wait a short while for it, or do not wait. STRICT faults at a time-out. */
#include "field.h"

#define NVIC_ISPR ((volatile uint32_t *)0xE000E200u)
#define HIGH_IRQ 40
#define TIMEOUT_TURNS 500

struct device {
	uint32_t id;
	volatile uint32_t done;
};

static struct device device;
static volatile uint32_t aborted, timeouts, answers;
static void (*vectors[16 + HIGH_IRQ + 1])(void) __attribute__((aligned(256)));

static inline __attribute__((always_inline)) void start(struct timer *timer, uint32_t interrupts)
{
	timer->CNT = 0;
	timer->ARR = 300;
	timer->DIER = interrupts;
	timer->CR1 = 1;
}

void TIM3_IRQHandler(void)
{
	TIM3->CR1 = 0;
	TIM3->SR = 0;
	device.done = 1;
}

KEEP void time_out(void)
{
#ifdef STRICT
	__builtin_trap();
#endif
	timeouts++;
}

KEEP void waits_briefly(void)
{
	uint32_t turns = TIMEOUT_TURNS;

	device.done = 0;
	start(TIM3, 1);
	while (!device.done && --turns)
		;
	if (!turns)
		time_out();
}

KEEP void waits_by_pointer(struct device *by)
{
	uint32_t turns = TIMEOUT_TURNS;

	by->done = 0;
	start(TIM3, 1);
	while (!by->done && --turns)
		;
	if (!turns)
		time_out();
}

KEEP void polls_timer(struct timer *timer)
{
	start(timer, 0);
	while (!(timer->SR & 1))
		;
	timer->CR1 = 0;
	timer->SR = 0;
}

KEEP void only_starts(void)
{
	burn(40);
	start(TIM3, 1);
}

KEEP uint32_t computes(uint32_t value)
{
	for (uint32_t i = 0; i < 100 && !aborted; i++)
		value = value * value + 1;
	return value;
}

static void answer(void)
{
	answers++;
}

KEEP void raises_high(void)
{
	const uint32_t before = answers;

	NVIC_ISPR[HIGH_IRQ / 32] = 1u << HIGH_IRQ % 32;
	__asm__ volatile("dsb\n isb" ::: "memory");
	if (answers == before)
		__builtin_trap();
}

/* For 8 ms at 16 MHz, which is longer than the core runs with interrupts held off. */
static inline __attribute__((always_inline)) void poll_long(struct timer *timer)
{
	timer->PSC = 425;
	start(timer, 0);
	while (!(timer->SR & 1))
		;
	timer->CR1 = 0;
	timer->SR = 0;
}

KEEP void polls_long(void)
{
	poll_long(TIM2);
}

KEEP void polls_long_by_pointer(struct timer *timer)
{
	poll_long(timer);
}

KEEP void polls_and_calls(void (*then)(void))
{
	for (volatile uint32_t turn = 0; turn < 2; turn++) {
		poll_long(TIM2);
		then();
	}
}

KEEP void sets_up_once(void)
{
	if (!answers++)
		poll_long(TIM2);
	burn(20);
}

int main(void)
{
#ifdef LONG
	for (;;) {
		sets_up_once();
		polls_and_calls(time_out);
		polls_long();
		polls_long_by_pointer(TIM2);
	}
#endif
	vectors[3] = HardFault_Handler;
	vectors[16 + TIM3_IRQn] = TIM3_IRQHandler;
	vectors[16 + HIGH_IRQ] = answer;
	SCB_VTOR = (uintptr_t)vectors;
	irq_enable(TIM3_IRQn);
	NVIC_ISER[HIGH_IRQ / 32] = 1u << HIGH_IRQ % 32;
	for (;;) {
		waits_briefly();
		waits_by_pointer(&device);
		polls_timer(TIM2);
		only_starts();
		sink = computes(sink);
#if __ARM_ARCH > 6
		raises_high();
#endif
	}
}
