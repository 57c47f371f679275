/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An STM32F4-like board that runs on its 16 MHz internal oscillator. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct systick {
	volatile uint32_t CTRL, LOAD, VAL, CALIB;
};

struct timer {
	volatile uint32_t CR1, CR2, SMCR, DIER, SR, EGR, CCMR1, CCMR2, CCER, CNT, PSC, ARR;
};

struct exti {
	volatile uint32_t IMR, EMR, RTSR, FTSR, SWIER, PR;
};

struct iwdg {
	volatile uint32_t KR, PR, RLR, SR;
};

#define SYSTICK ((struct systick *)0xE000E010u)
#define TIM2 ((struct timer *)0x40000000u)
#define TIM3 ((struct timer *)0x40000400u)
#define IWDG ((struct iwdg *)0x40003000u)
#define EXTI ((struct exti *)0x40013C00u)
#define NVIC_ISER ((volatile uint32_t *)0xE000E100u)
#define NVIC_IPR ((volatile uint8_t *)0xE000E400u)
#define SCB_ICSR (*(volatile uint32_t *)0xE000ED04u)
#define SCB_VTOR (*(volatile uint32_t *)0xE000ED08u)
#define SCB_SHPR3 (*(volatile uint32_t *)0xE000ED20u)
#define SCB_CPACR (*(volatile uint32_t *)0xE000ED88u)

enum irq {
	EXTI0_IRQn = 6,
	EXTI1_IRQn = 7,
	TIM2_IRQn = 28,
	TIM3_IRQn = 29,
};

/* Start-up code copies such a function to RAM. */
#ifdef __clang__
#define RAM_FUNCTION __attribute__((section(".ramfunc"), noinline))
#define FAR_FUNCTION
#else
#define RAM_FUNCTION __attribute__((section(".ramfunc"), noinline, long_call))
#define FAR_FUNCTION __attribute__((long_call))
#endif

extern uint32_t SystemCoreClock;

void Reset_Handler(void);
void NMI_Handler(void);
void HardFault_Handler(void);
void MemManage_Handler(void);
void BusFault_Handler(void);
void UsageFault_Handler(void);
void SVC_Handler(void);
void DebugMon_Handler(void);
void PendSV_Handler(void);
void SysTick_Handler(void);
void EXTI0_IRQHandler(void);
void EXTI1_IRQHandler(void);
void TIM2_IRQHandler(void);
void TIM3_IRQHandler(void);

static inline void irq_enable(enum irq irq)
{
	NVIC_ISER[irq / 32] = 1u << irq % 32;
}

static inline void systick_start(uint32_t hertz)
{
	SYSTICK->LOAD = SystemCoreClock / hertz - 1;
	SYSTICK->VAL = 0;
	SYSTICK->CTRL = 7; /* core clock, interrupt, enable */
}

/* Its handler must clear SR. */
static inline void timer_start(struct timer *timer, enum irq irq, uint32_t hertz)
{
	timer->PSC = 0;
	timer->ARR = SystemCoreClock / hertz - 1;
	timer->DIER = 1;
	timer->CR1 = 1;
	irq_enable(irq);
}

static inline void wait_for_interrupt(void)
{
	__asm__ volatile("wfi" ::: "memory");
}

#ifdef __cplusplus
}
#endif

#endif
