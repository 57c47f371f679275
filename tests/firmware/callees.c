/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Calls of every kind, for `cyccnt tree`. Every fourth call of decode() takes a slow path. */
#include "board.h"

#include <setjmp.h>
#include <string.h>

#ifndef ROWS
#define ROWS 40
#endif
#define CALLED __attribute__((noinline, used))
#define INLINED static inline __attribute__((always_inline))

static volatile uint32_t sink, ticks, divisor = 7, length = 11;
static volatile float gain = 1.5f;
static volatile uint32_t table[64];
static char from[16] = "a short frame", to[16];
static jmp_buf way_out;

INLINED uint32_t clamp(uint32_t value)
{
	sink = value;
	return value > 90 ? 90 : value;
}

CALLED static uint32_t leaf(uint32_t value)
{
	sink = value;
	return value * 3 + sink;
}

INLINED uint32_t scale(uint32_t value)
{
	return clamp(leaf(value)) + clamp(sink);
}

CALLED static uint32_t ends_in_leaf(uint32_t value)
{
	return leaf(value + sink);
}

CALLED static uint32_t fibonacci(uint32_t n)
{
	if (n < 2)
		return sink & 1;

	const uint32_t sum = fibonacci(n - 1) + fibonacci(n - 2);

	sink = sum;
	return sum;
}

static uint32_t (*volatile const by_kind[])(uint32_t) = { leaf, ends_in_leaf };

CALLED static uint32_t dispatch(uint32_t kind)
{
	switch (kind % 8) {
	case 0:
		return leaf(1) + 1;
	case 1:
		return by_kind[1](kind);
	case 2:
		return ends_in_leaf(2) + 5;
	case 3:
		return scale(kind);
	case 4:
		return fibonacci(1) + 9;
	case 5:
		return sink + 3;
	case 6:
		return by_kind[0](6) ^ 1;
	default:
		return 0;
	}
}

CALLED static void rebuild_table(void)
{
	for (uint32_t i = 0; i < ROWS; i++)
		table[i % 64] = sink + i;
}

void SVC_Handler(void)
{
	sink = leaf(4) + 1;
}

CALLED static void decode(uint32_t turn)
{
	sink = 2;
	memcpy(to, from, length);
	for (uint32_t kind = 0; kind < length - 3; kind++)
		sink = dispatch(kind);
	if (turn % 4 == 3)
		rebuild_table();
	sink = fibonacci(length - 8);
	sink = scale(1000 / divisor);
	sink = (uint32_t)(gain * 2.5f);
	__asm__ volatile("svc 0" ::: "memory");
	sink = 0;
}

CALLED static void give_up(void)
{
	longjmp(way_out, 1);
}

CALLED static void jumps(void)
{
	if (!setjmp(way_out))
		give_up();
	sink = leaf(1);
}

CALLED static void waits(void)
{
	const uint32_t start = ticks + leaf(0);

	while (ticks - start < 2)
		continue;
	sink = leaf(0) - sink;
	sink = 0;
}

CALLED static uint32_t get_tick(void)
{
	return ticks;
}

/* gcc keeps start in a register that a callee may change, since it knows that this one does not. */
CALLED static void delay(uint32_t count)
{
	const uint32_t start = get_tick();

	while (get_tick() - start < count)
		continue;
}

CALLED static void yield(uint32_t request)
{
	SCB_ICSR = request;
	__asm__ volatile("dsb\n\tisb" ::: "memory");
}

CALLED static void send(uint32_t request)
{
	yield(request);
	sink = leaf(1);
}

/* It stands for another task, which runs the same code. */
void PendSV_Handler(void)
{
	send(0);
	sink = 0;
}

CALLED static void pauses(void)
{
	delay(1);
	send(1u << 28);
	rebuild_table();
	sink = 0;
}

#ifndef TURNS
#define TURNS 300
#endif

CALLED static void churn(void)
{
	for (uint32_t i = 0; i < TURNS; i++)
		leaf(i);
	sink = 0;
}

CALLED static void busy(void)
{
	churn();
	sink = ends_in_leaf(1);
}

#define DEFINE(n)                                                                                            \
	CALLED static void callee##n(void)                                                                   \
	{                                                                                                    \
		sink = 1##n;                                                                                 \
	}
#define CALL(n) callee##n();
#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)

TEN(DEFINE, 0)
TEN(DEFINE, 1)
TEN(DEFINE, 2)

CALLED static void thirty(void)
{
	TEN(CALL, 0)
	TEN(CALL, 1)
	TEN(CALL, 2)
	sink = 0;
}

void SysTick_Handler(void)
{
	ticks++;
}

int main(void)
{
	*(volatile uint32_t *)0xe000e014 = 19999;
	*(volatile uint32_t *)0xe000e010 = 7;
	for (volatile uint32_t turn = 0;; turn++) {
		decode(turn);
		jumps();
		thirty();
		busy();
		if (turn % 16 == 0)
			waits();
		if (turn % 16 == 8)
			pauses();
	}
}
