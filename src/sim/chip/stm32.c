/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The peripherals of the STM32 chips. */
#include "sim/chip/vendor.h"

#include "base/array.h"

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

static const struct sim_timer_unit portable_timers[] = {
	{ 0x40000000, 0, 0x08, 0, 28, 28, true },
	{ 0x40000400, 0, 0x08, 1, 29, 29, false },
};
/* clang-format on */

const struct sim_vendor sim_stm32f4 = { SIM_TIMERS(f4_timers) };
const struct sim_vendor sim_stm32f7 = { SIM_TIMERS(f4_timers) };
const struct sim_vendor sim_stm32g0 = { SIM_TIMERS(g0_timers) };
const struct sim_vendor sim_stm32l5 = { SIM_TIMERS(l5_timers) };
const struct sim_vendor sim_plain_chip = { SIM_TIMERS(portable_timers) };
