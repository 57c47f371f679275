/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Critical sections of many shapes, for `cyccnt irq --masked`. With STUCK, the ones that are hard to follow.
 */
#include "board.h"

#define APART __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

volatile uint32_t ticks, rounds, sink, wants_repair;
static uint32_t nesting;

INLINED void spin(uint32_t turns)
{
	__asm__ volatile(".syntax unified\n1:\tsubs %0, #1\n\tbne 1b" : "+l"(turns) : : "cc", "memory");
}

INLINED uint32_t lock(void)
{
	uint32_t old;

	__asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(old) : : "memory");
	return old;
}

INLINED void unlock(uint32_t old)
{
	__asm__ volatile("msr primask, %0" : : "r"(old) : "memory");
}

#if __ARM_ARCH > 6
#define RAISE() __asm__ volatile("mov r3, #0x50\n\tmsr basepri, r3" : : : "r3", "memory")
#define LOWER() __asm__ volatile("mov r3, #0\n\tmsr basepri, r3" : : : "r3", "memory")
#else
#define RAISE() __asm__ volatile("cpsid i" : : : "memory")
#define LOWER() __asm__ volatile("cpsie i" : : : "memory")
#endif

APART void enter_critical(void)
{
	RAISE();
	nesting++;
}

APART void exit_critical(void)
{
	if (!--nesting)
		LOWER();
}

void SysTick_Handler(void)
{
	ticks++;
}

#ifdef STUCK
static void nothing(void)
{
}

static void (*volatile hook)(void) = nothing;

/* SysTick is above BASEPRI. */
APART void await_tick(void)
{
	enter_critical();
	for (const uint32_t before = ticks; ticks == before;)
		continue;
	exit_critical();
}

APART void idle(void)
{
	__asm__ volatile("cpsid i\n\twfi\n\tcpsie i" : : : "memory");
}

APART void lock_out_faults(void)
{
	RAISE();
	spin(10);
	__asm__ volatile("cpsid f" : : : "memory");
	spin(20);
	__asm__ volatile("cpsie f" : : : "memory");
	LOWER();
}

APART void call_hooks(void)
{
	const uint32_t old = lock();

	for (uint32_t i = 0; i < 1000; i++)
		hook();
	unlock(old);
}

int main(void)
{
	systick_start(1000);
	for (;; rounds++) {
		await_tick();
		idle();
		lock_out_faults();
		call_hooks();
	}
}
#else
APART void checksum(void)
{
	spin(20);
}

static void (*volatile hook)(void) = checksum;

INLINED void flush_log(void)
{
	const uint32_t old = lock(); /* flush_log locks */

	spin(150);
	unlock(old);
}

APART void queue_send(void)
{
	enter_critical(); /* queue_send locks */
	checksum();
	exit_critical();
	sink++;
}

APART void rebalance(void)
{
	enter_critical();
	queue_send();
	hook();
	switch (rounds % 8) {
	case 0:
		spin(300);
		break;
	case 1:
		sink += 3;
		break;
	case 2:
		sink ^= ticks;
		break;
	case 3:
		checksum();
		break;
	case 4:
		sink = 0;
		break;
	}
	exit_critical();
	sink++;
}

APART void repair(void)
{
	__asm__ volatile("cpsid i" : : : "memory");
	spin(1000);
	__asm__ volatile("cpsie i" : : : "memory");
}

APART void rotate_keys(void)
{
	enter_critical();
	spin(700);
	exit_critical();
	sink++;
}

APART void erase(void)
{
	enter_critical();
	spin(2000);
	exit_critical();
	sink++;
}

int main(void)
{
	systick_start(100);
	for (;; rounds++) {
		flush_log();
		queue_send();
		rebalance();
		if (wants_repair)
			repair();
		if (wants_repair > 1)
			erase();
		if (rounds % 256 == 255)
			rotate_keys();
		spin(100 + rounds % 7);
	}
}
#endif
