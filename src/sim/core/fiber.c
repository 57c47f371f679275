/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fortified longjmp refuses to change stacks. */
#undef _FORTIFY_SOURCE

#include "sim/core/fiber.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <ucontext.h>

#define STACK_BYTES (1024 * 1024)

/* ucontext only starts the fiber: each swapcontext is a system call, and a fast probe needs two million
 * switches a second. */
struct sim_fiber {
	void (*body)(void *);
	void *argument;
	bool started;
	ucontext_t start;
	sigjmp_buf inside, outside;
	char stack[];
};

/* makecontext passes only ints. */
static void enter(unsigned high, unsigned low)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	struct sim_fiber *fiber = (struct sim_fiber *)(uintptr_t)((uint64_t)high << 32 | low);

	fiber->body(fiber->argument);
}

struct sim_fiber *sim_fiber_new(void (*body)(void *), void *argument)
{
	struct sim_fiber *fiber = calloc(1, sizeof(*fiber) + STACK_BYTES);

	if (fiber) {
		fiber->body = body;
		fiber->argument = argument;
	}
	return fiber;
}

void sim_fiber_free(struct sim_fiber *fiber)
{
	free(fiber);
}

static void start(struct sim_fiber *fiber)
{
	fiber->started = true;
	getcontext(&fiber->start);
	fiber->start.uc_stack = (stack_t){ .ss_sp = fiber->stack, .ss_size = STACK_BYTES };
	makecontext(&fiber->start, (void (*)(void))enter, 2, (unsigned)((uint64_t)(uintptr_t)fiber >> 32),
		    (unsigned)(uintptr_t)fiber);
	setcontext(&fiber->start);
}

void sim_fiber_resume(struct sim_fiber *fiber)
{
	if (sigsetjmp(fiber->outside, 0))
		return;
	if (!fiber->started)
		start(fiber);
	siglongjmp(fiber->inside, 1);
}

void sim_fiber_pause(struct sim_fiber *fiber)
{
	if (!sigsetjmp(fiber->inside, 0))
		siglongjmp(fiber->outside, 1);
}
