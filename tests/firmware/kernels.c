/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The variables by which each known kernel says what runs. Two tasks of one name take 1/2 and 1/4 of the
 * time, and the last quarter is spent in PendSV with no task. */
#include "field.h"

struct task {
	struct task *link;
	uint32_t priority;
#if defined(FREERTOS_SMP)
	char pcTaskName[8];
#elif defined(THREADX)
	const char *tx_thread_name;
#elif defined(ZEPHYR) || defined(NUTTX)
	char name[8];
#else
	const char *name;
#endif
};

struct task tasks[2] = { { 0, 1, "worker" }, { 0, 2, "worker" } };

#if defined(FREERTOS_SMP)
struct task *volatile pxCurrentTCBs[2];
#define CURRENT pxCurrentTCBs[0]
#elif defined(THREADX)
struct task *volatile _tx_thread_current_ptr;
#define CURRENT _tx_thread_current_ptr
#elif defined(ZEPHYR)
struct {
	struct {
		uint32_t nested, irq_stack;
		struct task *volatile current;
	} cpus[1];
} _kernel;
#define CURRENT _kernel.cpus[0].current
#elif defined(CHIBIOS)
struct {
	struct {
		uint32_t queue[3];
		struct task *volatile current;
	} rlist;
} ch0, ch1;
#define CURRENT ch0.rlist.current
#elif defined(RTX)
struct {
	uint32_t kernel[5];
	struct {
		struct {
			struct task *volatile curr;
		} run;
	} thread;
} osRtxInfo;
#define CURRENT osRtxInfo.thread.run.curr
#elif defined(NUTTX)
struct {
	void *volatile head, *tail;
} g_readytorun;
struct task *g_running_tasks[1];
#define CURRENT g_readytorun.head
#else
struct {
	uint32_t ticks;
	struct task *volatile running;
} own_state, *volatile own_kernel = &own_state;
#define CURRENT own_kernel->running
#endif

void PendSV_Handler(void)
{
	CURRENT = 0;
	burn(2000);
	CURRENT = &tasks[0];
}

int main(void)
{
	for (;;) {
		SCB_ICSR = 1u << 28;
		burn(4000);
		CURRENT = &tasks[1];
		burn(2000);
	}
}
