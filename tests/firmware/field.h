/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shared by the firmware of the field cases. */
#ifndef FIELD_H
#define FIELD_H

#include "board.h"

#ifdef __clang__
#define KEEP __attribute__((noinline, used))
#else
#define KEEP __attribute__((noipa, used))
#endif

#define DEMCR (*(volatile uint32_t *)0xE000EDFCu)
#define DWT_CTRL (*(volatile uint32_t *)0xE0001000u)
#define DWT_CYCCNT (*(volatile uint32_t *)0xE0001004u)
#define SCB_SCR (*(volatile uint32_t *)0xE000ED10u)

static volatile uint32_t sink;

/* About 7 cycles a turn. */
static inline __attribute__((always_inline)) void burn(uint32_t turns)
{
	while (turns--)
		(void)sink;
}

static inline void start_counter(void)
{
	DEMCR |= 1u << 24;
	DWT_CTRL |= 1;
}

#endif
