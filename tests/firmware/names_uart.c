/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Part of names.elf: one of two static init functions, inlining, and the compiler's clones. */
#include <stdint.h>

extern volatile uint32_t sink;

typedef struct task {
	uint32_t *top;
	uint8_t priority;
	char name[16];
} task_t;

task_t *volatile current_task;

__attribute__((noipa)) static void init(void)
{
	sink = 1;
}

static inline __attribute__((always_inline)) void everywhere(uint32_t value)
{
	sink = value * 5; /* inlined: from */
	sink = sink + 1;
	sink = sink ^ 3; /* inlined: to */
}

__attribute__((used)) static inline __attribute__((always_inline)) void also_kept(void)
{
	sink = sink + 77;
}

void uart_start(void)
{
	uint32_t unused = sink;

	init();
	/* no code here */
	everywhere(unused);
	also_kept();
	sink = 2;
}

/* The compiler's choice of clones changes with its version, so these take the names by hand. */
#define CLONE(function, symbol, value)                                                                       \
	static void function(void) __asm__(symbol);                                                          \
	__attribute__((noipa)) static void function(void)                                                    \
	{                                                                                                    \
		sink = value;                                                                                \
	}

CLONE(clone_1, "pid_step.constprop.0", 21)
CLONE(clone_2, "mix.isra.0", 22)
CLONE(clone_3, "parse", 23)
CLONE(clone_4, "parse.part.0", 24)
CLONE(clone_5, "parse.cold", 25)
CLONE(clone_6, "flush.part.0", 26)
CLONE(clone_7, "tick.lto_priv.0", 27)
CLONE(clone_8, "send.constprop.0", 28)
CLONE(clone_9, "send.constprop.1.isra.0", 29)

void clones_run(void)
{
	everywhere(sink);
	clone_1();
	clone_2();
	clone_3();
	clone_4();
	clone_5();
	clone_6();
	clone_7();
	clone_8();
	clone_9();
}
