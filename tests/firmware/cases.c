/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One function for each shape of call that is hard to time. The main loop never sleeps, and most calls take
 * a different time from the last. With TIM2_HERTZ, a fast timer is pending at every stop. */
#include "board.h"

#include <stdlib.h>

/* Keeps a case a function of its own, under its own name, at every optimisation level. */
#ifdef __clang__
#define CASE __attribute__((noinline, used))
#else
#define CASE __attribute__((noipa, used))
#endif

volatile uint32_t sink;
volatile uint32_t ticks;
volatile uint32_t timer_ticks;
volatile uint32_t call_never_called;

static uint64_t process_stack[128];

static inline __attribute__((always_inline)) uint32_t pick(uint32_t *state, uint32_t low, uint32_t high)
{
	*state = *state * 1664525u + 1013904223u;
	return low + ((*state >> 16) * (high - low + 1) >> 16);
}

static inline __attribute__((always_inline)) uint32_t spin(uint32_t turns)
{
	uint32_t sum = 0;

	while (turns--)
		sum += sink;
	return sum;
}

CASE uint32_t leaf(uint32_t turns)
{
	return spin(turns);
}

CASE uint32_t fixed(uint32_t value)
{
	sink = value;
	return (sink ^ 0x55) + (value << 3);
}

/* depth activations in all. */
CASE uint32_t recurse(uint32_t depth, uint32_t turns)
{
	uint32_t sum = spin(turns);

	if (depth > 1)
		sum ^= recurse(depth - 1, turns);
	sink = sum;
	return sum;
}

CASE uint32_t tail_callee(uint32_t turns)
{
	return spin(turns) + 1;
}

CASE uint32_t tail_caller(uint32_t turns)
{
	sink = turns;
	return tail_callee(turns + 2);
}

/* turns is at least 1. */
void loop_head(uint32_t turns);

/* Calls function(argument) with thread mode on the process stack that ends at top. */
void call_on_psp(uint32_t argument, uint32_t (*function)(uint32_t), void *top);

__asm__(".pushsection .text.assembly, \"ax\", %progbits\n"
	".syntax unified\n"
	".balign 2\n"
	".global loop_head\n"
	".type loop_head, %function\n"
	".thumb_func\n"
	"loop_head:\n"
	"	subs r0, #1\n"
	"	bne loop_head\n"
	"	bx lr\n"
	".size loop_head, . - loop_head\n"
	".global call_on_psp\n"
	".type call_on_psp, %function\n"
	".thumb_func\n"
	"call_on_psp:\n"
	"	push {r4, lr}\n"
	"	msr psp, r2\n"
	"	mrs r2, control\n"
	"	movs r4, #2\n"
	"	orrs r2, r4\n"
	"	msr control, r2\n"
	"	isb\n"
	"	blx r1\n"
	"	mrs r2, control\n"
	"	bics r2, r4\n"
	"	msr control, r2\n"
	"	isb\n"
	"	pop {r4, pc}\n"
	".size call_on_psp, . - call_on_psp\n"
	".popsection\n");

CASE uint32_t shared_work(uint32_t turns)
{
	return spin(turns) + 2;
}

CASE void shared_wrapper(uint32_t turns)
{
	sink = shared_work(turns);
}

CASE uint32_t on_psp(uint32_t turns)
{
	volatile uint32_t on_stack = turns;

	return spin(on_stack) + 3;
}

CASE RAM_FUNCTION uint32_t ram_func(uint32_t turns)
{
	return spin(turns) + 4;
}

CASE FAR_FUNCTION uint32_t called_from_ram(uint32_t turns)
{
	return spin(turns) + 5;
}

CASE RAM_FUNCTION void ram_caller(uint32_t turns)
{
	sink = called_from_ram(turns);
}

CASE void never_called(void)
{
	sink = 0xDEAD;
}

CASE void with_region(uint32_t value)
{
	sink = value;
	__asm__ volatile(".global region_from\nregion_from: nop" ::: "memory"); /* region: from */
	sink = sink * 3 + value;
	sink = sink ^ value >> 3;
	sink = sink + 7;
	__asm__ volatile(".global region_to\nregion_to: nop" ::: "memory"); /* region: to */
	sink = 0;
}

#ifdef WITH_GARBAGE
/* --gc-sections drops it, and leaves its debug information at address 0. */
void dropped_function(uint32_t turns)
{
	sink = spin(turns) * spin(turns + 1);
	sink = leaf(sink) + leaf(turns) + spin(sink);
	sink = spin(turns + 2) / (leaf(sink) + 1);
}
#endif

static int compare_words(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left;
	uint32_t b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

CASE void sort_some(uint32_t *state)
{
	uint32_t words[8];
	uint32_t count = pick(state, 4, 8);

	for (uint32_t i = 0; i < count; i++)
		words[i] = pick(state, 0, 999);
	qsort(words, count, sizeof(words[0]), compare_words);
	sink = words[0];
}

void SysTick_Handler(void)
{
	static uint32_t state = 7;

	shared_wrapper(pick(&state, 4, 40));
	ticks++;
}

#ifdef TIM2_HERTZ
void TIM2_IRQHandler(void)
{
	TIM2->SR = 0;
	timer_ticks++;
}
#endif

int main(void)
{
	uint32_t state = 1;

	systick_start(1000);
#ifdef TIM2_HERTZ
	timer_start(TIM2, TIM2_IRQn, TIM2_HERTZ);
#endif
	for (;;) {
		sink = leaf(pick(&state, 4, 40));
		sink = fixed(state);
		sink = recurse(pick(&state, 2, 5), 1 + (state >> 8) % 8);
		sink = tail_caller(pick(&state, 4, 30));
		loop_head(pick(&state, 20, 100));
		shared_wrapper(pick(&state, 4, 40));
		sort_some(&state);
		call_on_psp(pick(&state, 10, 50), on_psp, process_stack + 128);
		sink = ram_func(pick(&state, 30, 70));
		ram_caller(pick(&state, 20, 50));
		with_region(state);
#ifdef __ARM_FP
		/* Makes the floating-point context live, so that exception frames are the long kind. */
		sink = (uint32_t)((float)sink * 0.75f);
#endif
		if (call_never_called)
			never_called();
	}
}
