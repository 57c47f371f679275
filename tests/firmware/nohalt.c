/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Work for the methods that never halt. One macro picks the main loop:
 *   (none)  one function of each shape, with random gaps
 *   VARIED  calls of four lengths that no bounds can confuse, with gaps down to nothing
 *   FAST    2,000 calls a second, and recursion
 *   FLOOD   short calls back to back, more than any SWO link can carry
 *   SLEEP   sleep between the calls, and inside one
 *   BLINK   a sleep of a few cycles, behind a pointer
 *   MEDDLE  functions that write the cycle counter
 *   TASKS   two tasks that are preempted inside one function */
#include "board.h"

#define CASE __attribute__((noipa, used))
#define CYCCNT (*(volatile uint32_t *)0xE0001004u)
/* A turn of spin() takes 4 cycles. */
#define MILLISECOND 4000

volatile uint32_t sink;
static uint32_t state = 1;

static inline __attribute__((always_inline)) uint32_t pick(uint32_t low, uint32_t high)
{
	state = state * 1664525u + 1013904223u;
	return low + ((state >> 16) * (high - low + 1) >> 16);
}

static inline __attribute__((always_inline)) void spin(uint32_t turns)
{
	__asm__ volatile("nop\n1:\tsubs %0, #1\n\tbne 1b" : "+r"(turns) : : "cc", "memory");
}

CASE void work(uint32_t turns)
{
	spin(turns);
}

CASE void brief(void)
{
	sink++;
}

CASE void crowded(void)
{
	spin(MILLISECOND / 2);
}

CASE void callee(void)
{
	spin(MILLISECOND / 2);
}

CASE void tail_caller(void)
{
	spin(MILLISECOND / 2);
	callee();
}

/* Its address is taken, so only the return of its callee tells where it ends. */
CASE void hooked(void)
{
	sink++;
	callee();
}

void (*volatile hook)(void) = hooked;

/* The first return is passed over in every call. */
__attribute__((naked, noipa, used)) void conditional(uint32_t turns __attribute__((unused)))
{
	__asm__("cmp r0, #0\n\tit eq\n\tbxeq lr\n1:\tsubs r0, #1\n\tbne 1b\n\tbx lr");
}

__attribute__((naked, noipa, used)) void two_exits(uint32_t turns __attribute__((unused)))
{
	__asm__("push {r4, lr}\n\tands r4, r0, #1\n1:\tsubs r0, #1\n\tbne 1b\n\tcbz r4, 2f\n\tpop {r4, pc}\n"
		"2:\tnop\n\tpop {r4, pc}");
}

__attribute__((naked, noipa, used)) void loop_head(uint32_t turns __attribute__((unused)))
{
	__asm__("1:\tsubs r0, #1\n\tbne 1b\n\tbx lr");
}

CASE void recurse(uint32_t depth)
{
	spin(pick(50, 100));
	if (depth > 1)
		recurse(depth - 1);
	spin(pick(50, 100));
}

CASE void nap(void)
{
	spin(MILLISECOND / 8);
	wait_for_interrupt();
	spin(MILLISECOND / 8);
}

#ifdef BLINK
CASE void blink(void)
{
	while (SYSTICK->VAL > 60)
		;
	wait_for_interrupt();
}

void (*volatile sleep_hook)(void) = blink;

CASE void blinker(void)
{
	sleep_hook();
	spin(MILLISECOND / 4);
}
#endif

CASE void zeroer(void)
{
	spin(MILLISECOND / 2);
	CYCCNT = 0;
	spin(MILLISECOND / 2);
}

/* Too little for the host's clock to notice. */
CASE void advancer(void)
{
	spin(MILLISECOND / 2);
	CYCCNT += 8000;
	spin(MILLISECOND / 2);
}

CASE void never_called(void)
{
	sink--;
}

#ifdef TASKS
static uint32_t stacks[2][128] __attribute__((aligned(8)));
uint32_t *other_stack;

static void task(void)
{
	for (;;) {
		work(pick(MILLISECOND / 4, 3 * MILLISECOND));
		spin(pick(MILLISECOND, 4 * MILLISECOND));
	}
}

__attribute__((naked)) void PendSV_Handler(void)
{
	__asm__("mrs r0, psp\n\tstmdb r0!, {r4-r11}\n\tldr r1, =other_stack\n\tldr r2, [r1]\n\tstr r0, [r1]\n"
		"\tldmia r2!, {r4-r11}\n\tmsr psp, r2\n\tbx lr\n\t.ltorg");
}

void SysTick_Handler(void)
{
	SCB_ICSR = 1u << 28;
}

int main(void)
{
	other_stack = &stacks[1][128 - 16];
	other_stack[14] = (uintptr_t)task & ~1u;
	other_stack[15] = 1u << 24;
	systick_start(700);
	__asm__ volatile("msr psp, %0\n\tmsr control, %1\n\tisb\n\tbx %2"
			 :
			 : "r"(&stacks[0][128]), "r"(2), "r"(task));
}
#else
void SysTick_Handler(void)
{
	sink++;
}

static inline void run_shapes(void)
{
	work(MILLISECOND);
	spin(pick(1500, 2000));
	tail_caller();
	spin(pick(100, 200));
	conditional(pick(MILLISECOND, MILLISECOND + 20));
	two_exits(pick(MILLISECOND, MILLISECOND + 20));
	brief();
	for (int i = 0; i < 2; i++)
		crowded();
	hook();
	loop_head(3);
	recurse(2);
}

int main(void)
{
#if defined SLEEP || defined BLINK
	systick_start(250);
#endif
	for (;;) {
#if defined VARIED
		work(1000 + 1200 * pick(0, 3) + pick(0, 20));
		spin(pick(1, 2000));
#elif defined FAST
		const uint32_t turns = pick(100, 1000);

		work(turns);
		recurse(pick(1, 3));
		spin(1600 - turns);
#elif defined FLOOD
		for (uint32_t i = pick(1, 40); i; i--)
			work(1u << pick(0, 5));
		spin(pick(1, 400));
#elif defined SLEEP
		work(pick(MILLISECOND / 2, MILLISECOND / 2 + 50));
		nap();
		wait_for_interrupt();
#elif defined BLINK
		blinker();
		spin(MILLISECOND);
#elif defined MEDDLE
		zeroer();
		for (int i = 0; i < 40; i++) {
			spin(MILLISECOND);
			advancer();
		}
#else
		run_shapes();
#endif
	}
}
#endif
