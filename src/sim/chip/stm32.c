/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The peripherals of the STM32 chips. */
#include "sim/chip/vendor.h"

/* clang-format off */
#define F4_APB1 0x40023840, 0x08
#define F4_APB2 0x40023844, 0x0c
#define G0_APB1 0x4002103c, 0x08
#define G0_APB2 0x40021040, 0x0c
#define L5_APB1 0x40021058, 0x08
#define L5_APB2 0x40021060, 0x10

static const struct sim_timer_unit f4_timers[] = {
	{ 0x40000000, F4_APB1, 0, 28, 28, true },   /* TIM2 */
	{ 0x40000400, F4_APB1, 1, 29, 29, false },  /* TIM3 */
	{ 0x40000800, F4_APB1, 2, 30, 30, false },  /* TIM4 */
	{ 0x40000c00, F4_APB1, 3, 50, 50, true },   /* TIM5 */
	{ 0x40001000, F4_APB1, 4, 54, 54, false },  /* TIM6 */
	{ 0x40001400, F4_APB1, 5, 55, 55, false },  /* TIM7 */
	{ 0x40001800, F4_APB1, 6, 43, 43, false },  /* TIM12 */
	{ 0x40001c00, F4_APB1, 7, 44, 44, false },  /* TIM13 */
	{ 0x40002000, F4_APB1, 8, 45, 45, false },  /* TIM14 */
	{ 0x40010000, F4_APB2, 0, 25, 27, false },  /* TIM1 */
	{ 0x40010400, F4_APB2, 1, 44, 46, false },  /* TIM8 */
	{ 0x40014000, F4_APB2, 16, 24, 24, false }, /* TIM9 */
	{ 0x40014400, F4_APB2, 17, 25, 25, false }, /* TIM10 */
	{ 0x40014800, F4_APB2, 18, 26, 26, false }, /* TIM11 */
};

static const struct sim_timer_unit g0_timers[] = {
	{ 0x40000000, G0_APB1, 0, 15, 15, true },   /* TIM2 */
	{ 0x40000400, G0_APB1, 1, 16, 16, false },  /* TIM3 */
	{ 0x40000800, G0_APB1, 2, 16, 16, false },  /* TIM4 */
	{ 0x40001000, G0_APB1, 4, 17, 17, false },  /* TIM6 */
	{ 0x40001400, G0_APB1, 5, 18, 18, false },  /* TIM7 */
	{ 0x40012c00, G0_APB2, 11, 13, 14, false }, /* TIM1 */
	{ 0x40002000, G0_APB2, 15, 19, 19, false }, /* TIM14 */
	{ 0x40014000, G0_APB2, 16, 20, 20, false }, /* TIM15 */
	{ 0x40014400, G0_APB2, 17, 21, 21, false }, /* TIM16 */
	{ 0x40014800, G0_APB2, 18, 22, 22, false }, /* TIM17 */
};

static const struct sim_timer_unit l5_timers[] = {
	{ 0x40000000, L5_APB1, 0, 45, 45, true },   /* TIM2 */
	{ 0x40000400, L5_APB1, 1, 46, 46, false },  /* TIM3 */
	{ 0x40000800, L5_APB1, 2, 47, 47, false },  /* TIM4 */
	{ 0x40000c00, L5_APB1, 3, 48, 48, true },   /* TIM5 */
	{ 0x40001000, L5_APB1, 4, 49, 49, false },  /* TIM6 */
	{ 0x40001400, L5_APB1, 5, 50, 50, false },  /* TIM7 */
	{ 0x40012c00, L5_APB2, 11, 42, 44, false }, /* TIM1 */
	{ 0x40013400, L5_APB2, 13, 52, 54, false }, /* TIM8 */
	{ 0x40014000, L5_APB2, 16, 69, 69, false }, /* TIM15 */
	{ 0x40014400, L5_APB2, 17, 70, 70, false }, /* TIM16 */
	{ 0x40014800, L5_APB2, 18, 71, 71, false }, /* TIM17 */
};

const struct sim_timer_unit sim_portable_timers[2] = {
	{ 0x40000000, 0, 0x08, 0, 28, 28, true },
	{ 0x40000400, 0, 0x08, 1, 29, 29, false },
};

/* The real-time clock enters its set-up mode at once, and its registers are always in step. */
#define RTC_RULES SIM_FOLLOWS(0x4000280c, 0x40, 0x4000280c, 0x80), SIM_FIXED(0x4000280c, 0x27, 0x27)

#define F4_RCC 0x40023800
#define F4_PWR 0x40007000
static const struct sim_rule f4_rules[] = {
	SIM_RESET(F4_RCC, 0x83), SIM_RESET(F4_RCC + 4, 0x24003010), SIM_RESET(F4_PWR, 0xc000),
	SIM_READY(F4_RCC, 0x15010001U),                 /* HSI, HSE and the PLLs */
	SIM_FOLLOWS(F4_RCC + 8, 0xc, F4_RCC + 8, 3),    /* the clock switch */
	SIM_READY(F4_RCC + 0x70, 1U),                   /* LSE */
	SIM_READY(F4_RCC + 0x74, 1U),                   /* LSI */
	SIM_FIXED(F4_PWR + 4, 0x4000, 0x4000),          /* the voltage scale */
	SIM_FOLLOWS(F4_PWR + 4, 0x30000, F4_PWR, 0x30000), /* over-drive */
	SIM_FOLLOWS(F4_PWR + 4, 8, F4_PWR + 4, 0x200),  /* the backup regulator */
	SIM_FIXED(0x40023c0c, UINT32_MAX, 0),           /* flash is never busy, and has no errors */
	RTC_RULES,
};

#define G0_RCC 0x40021000
#define G0_PWR 0x40007000
static const struct sim_rule g0_rules[] = {
	SIM_RESET(G0_RCC, 0x500), SIM_RESET(G0_RCC + 0xc, 0x1000), SIM_RESET(G0_PWR, 0x208),
	SIM_FOLLOWS(G0_RCC, 0x400, G0_RCC, 0x100),      /* HSI */
	SIM_READY(G0_RCC, 0x01410000U),                 /* HSE, HSI48 and the PLL */
	SIM_FOLLOWS(G0_RCC + 8, 0x38, G0_RCC + 8, 7),   /* the clock switch */
	SIM_READY(G0_RCC + 0x5c, 1U),                   /* LSE */
	SIM_READY(G0_RCC + 0x60, 1U),                   /* LSI */
	SIM_FIXED(G0_PWR + 0x14, 0x180, 0x180),         /* flash and the low-power regulator have power */
	SIM_FOLLOWS(G0_PWR + 0x14, 0x200, G0_PWR, 0x4000), /* low-power run */
	SIM_FIXED(0x40022010, UINT32_MAX, 0),           /* flash */
	RTC_RULES,
};

#define L5_RCC 0x40021000
#define L5_PWR 0x40007000
static const struct sim_rule l5_rules[] = {
	SIM_RESET(L5_RCC, 0x63), SIM_RESET(L5_RCC + 0xc, 0x1000), SIM_RESET(L5_RCC + 0x94, 0x600), SIM_RESET(L5_PWR, 0x400),
	SIM_READY(L5_RCC, 0x15010001U),                 /* MSI, HSE and the PLLs */
	SIM_FOLLOWS(L5_RCC, 0x400, L5_RCC, 0x100),      /* HSI */
	SIM_FOLLOWS(L5_RCC + 8, 0xc, L5_RCC + 8, 3),    /* the clock switch */
	SIM_READY(L5_RCC + 0x90, 1U),                   /* LSE */
	SIM_FOLLOWS(L5_RCC + 0x90, 0x800, L5_RCC + 0x90, 0x80), /* LSE as a system clock */
	SIM_READY(L5_RCC + 0x94, 1U),                   /* LSI */
	SIM_READY(L5_RCC + 0x98, 1U),                   /* HSI48 */
	SIM_FOLLOWS(L5_PWR + 0x14, 0x200, L5_PWR, 0x4000), /* low-power run */
	SIM_FIXED(0x40022020, UINT32_MAX, 0),           /* flash */
	SIM_FIXED(0x40030404, 3, 2),                    /* the instruction cache has been emptied */
	RTC_RULES,
};

static const struct sim_uart_layout old_usart = {
	.data = 4, .status = 0, .control = 0xc, .divider = 8, .divider_scale = 256,
	.sends = 0x2008, .interrupts = 0xc0, .idle = 0xc0, .busy = 0,
};
#define NEW_USART .data = 0x28, .status = 0x1c, .control = 0, .divider = 0xc, \
	.sends = 0x9, .interrupts = 0xc0, .idle = 0x6000c0, .busy = 0x600000
static const struct sim_uart_layout usart = { NEW_USART, .divider_scale = 256 };
static const struct sim_uart_layout lpuart = { NEW_USART, .divider_scale = 1 };

#define F4_UARTS(kind) { kind, 0x40011000, 37 }, { kind, 0x40004400, 38 }, { kind, 0x40004800, 39 }, \
	{ kind, 0x40004c00, 52 }, { kind, 0x40005000, 53 }, { kind, 0x40011400, 71 }, { kind, 0x40007800, 82 }, \
	{ kind, 0x40007c00, 83 }
static const struct sim_uart_unit f4_uarts[] = { F4_UARTS(&old_usart) };
static const struct sim_uart_unit f7_uarts[] = { F4_UARTS(&usart) };
static const struct sim_uart_unit g0_uarts[] = {
	{ &usart, 0x40013800, 27 }, { &usart, 0x40004400, 28 }, { &usart, 0x40004800, 29 }, { &usart, 0x40004c00, 29 },
	{ &usart, 0x40005000, 29 }, { &lpuart, 0x40008000, 29 }, { &lpuart, 0x40008400, 28 },
};
static const struct sim_uart_unit l5_uarts[] = {
	{ &usart, 0x40013800, 61 }, { &usart, 0x40004400, 62 }, { &usart, 0x40004800, 63 }, { &usart, 0x40004c00, 64 },
	{ &usart, 0x40005000, 65 }, { &lpuart, 0x40008000, 66 },
};
/* clang-format on */

const struct sim_vendor sim_stm32f4 = { SIM_TIMERS(f4_timers), SIM_RULES(f4_rules), SIM_UARTS(f4_uarts),
					.has_bit_band = true };
const struct sim_vendor sim_stm32f7 = { SIM_TIMERS(f4_timers), SIM_RULES(f4_rules), SIM_UARTS(f7_uarts) };
const struct sim_vendor sim_stm32g0 = { SIM_TIMERS(g0_timers), SIM_RULES(g0_rules), SIM_UARTS(g0_uarts) };
const struct sim_vendor sim_stm32l5 = { SIM_TIMERS(l5_timers), SIM_RULES(l5_rules), SIM_UARTS(l5_uarts) };
const struct sim_vendor sim_plain_chip = { SIM_TIMERS(sim_portable_timers) };
