/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A small preemptive kernel that keeps its tasks as FreeRTOS does, and switches them in PendSV. */
#include "field.h"

#include <string.h>

#define TASKS 3
#define STACK_WORDS 256
#define FRAME_WORDS 16 /* r4 to r11, then what the core stacks */

struct tskTaskControlBlock {
	uint32_t *pxTopOfStack;
	uint32_t ticks; /* of each turn */
	char pcTaskName[16];
};

struct tskTaskControlBlock *volatile pxCurrentTCB;
volatile uint8_t current_index;

static struct tskTaskControlBlock blocks[TASKS];
static uint32_t stacks[TASKS + 1][STACK_WORDS] __attribute__((aligned(8)));
static uint8_t frame_buffer[2][512];

/* Two tasks run this, from one call site, and are often switched inside it. */
KEEP void crunch(uint32_t turns)
{
	burn(turns);
}

KEEP void worker(uint32_t turns)
{
	for (uint32_t i = 0;; i++)
		crunch(turns + i % 32);
}

KEEP void copy_large(void)
{
	memcpy(frame_buffer[0], frame_buffer[1], 384 + sink);
	sink = 0;
}

KEEP void copy_small(void)
{
	memcpy(frame_buffer[1], frame_buffer[0], 128 + sink);
	sink = 0;
}

KEEP void copier(uint32_t unused)
{
	for ((void)unused;;) {
		copy_large();
		copy_small();
	}
}

void SysTick_Handler(void)
{
	static uint32_t used;

	burn(100);
	if (++used >= pxCurrentTCB->ticks) {
		used = 0;
		SCB_ICSR = 1u << 28;
	}
}

KEEP uint32_t *switch_task(uint32_t *stack)
{
	if (pxCurrentTCB)
		pxCurrentTCB->pxTopOfStack = stack;
	current_index = (uint8_t)((current_index + 1) % TASKS);
	pxCurrentTCB = &blocks[current_index];
	return pxCurrentTCB->pxTopOfStack;
}

__attribute__((naked)) void PendSV_Handler(void)
{
	__asm__ volatile("mrs r0, psp\n"
			 "stmdb r0!, {r4-r11}\n"
			 "bl switch_task\n"
			 "ldmia r0!, {r4-r11}\n"
			 "msr psp, r0\n"
			 "mvn lr, #2\n"
			 "bx lr\n");
}

static void create(uint32_t index, const char *name, void (*entry)(uint32_t), uint32_t argument,
		   uint32_t ticks)
{
	uint32_t *frame = stacks[index] + STACK_WORDS - FRAME_WORDS;

	frame[8] = argument;
	frame[14] = (uint32_t)entry & ~1u;
	frame[15] = 1u << 24;
	blocks[index].pxTopOfStack = frame;
	blocks[index].ticks = ticks;
	for (uint32_t i = 0; i < sizeof(blocks[index].pcTaskName) && name[i]; i++)
		blocks[index].pcTaskName[i] = name[i];
}

int main(void)
{
	create(0, "motor", worker, 300, 1);
	create(1, "radio", worker, 500, 2);
	/* It fills the array, so nothing ends it, and it is no text for a terminal. */
	create(2, "copy\033[31m\xff</b>=1", copier, 0, 4);
	__asm__ volatile("msr psp, %0" ::"r"(stacks[TASKS] + STACK_WORDS));
	SCB_SHPR3 = 0xF0F00000u;
	systick_start(1000);
	SCB_ICSR = 1u << 28;
	for (;;)
		wait_for_interrupt();
}
