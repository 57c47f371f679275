/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For the simulator's own tests: assembly whose cycles can be counted by hand, from the model in
 * docs/simulator.md. It runs one round each millisecond. With TASKS, two tasks run instead. */
#include "board.h"

#define FUNCTION(name, body)                                                                                 \
	void name(void);                                                                                     \
	__asm__(".pushsection .text.counted, \"ax\", %progbits\n.syntax unified\n.balign 4\n.global " #name  \
		"\n.type " #name ", %function\n.thumb_func\n" #name ":\n" body "\n.ltorg\n.size " #name      \
		", . - " #name "\n.popsection")

#define SCB_SCR (*(volatile uint32_t *)0xE000ED10u)

volatile uint32_t rounds;
volatile uint32_t deep_sleep;

/* 1 + 5 + (4 * 3 + 1) + 3 = 22 */
FUNCTION(leaf, "movs r0, #5; 1: subs r0, #1; bne 1b; bx lr");

/* 1 + 3 + 22 = 26 */
FUNCTION(tail, "nop; b leaf");

/* With r0 = 4: 4 + (3 * 3 + 1) + 3 = 17 */
FUNCTION(loop, "subs r0, #1; bne loop; bx lr");

/* 3 + 2 + 1 + (3 + 17) + (3 + 2) = 31 */
FUNCTION(caller, "push {r4, lr}; ldr r4, [sp]; movs r0, #4; bl loop; pop {r4, pc}");

/* 1 + entry + the handler's 12 + 3 */
FUNCTION(service, "svc #0; bx lr");

/* 1 + 1 + 10 for the return */
FUNCTION(SVC_Handler, "nop; bx lr");

/* Pends IRQ 6 and holds it off for 1 + 4 + (3 * 3 + 1) + 1 = 16 cycles. */
FUNCTION(critical, "ldr r0, =0xE000E200; movs r1, #0x40; cpsid i; str r1, [r0];"
		   "movs r0, #4; 1: subs r0, #1; bne 1b; cpsie i; bx lr");

/* Pends IRQ 29, which nests, and IRQ 28, which is chained. Its own code takes 2 + 2 + 2 + 1 = 7. */
FUNCTION(EXTI0_IRQHandler, "ldr r0, =0xE000E200; movs r1, #3; lsls r1, #28; str r1, [r0]; bx lr");
FUNCTION(TIM2_IRQHandler, "nop; nop; bx lr");

#ifdef __ARM_FP
FUNCTION(TIM3_IRQHandler, "vmov s0, r1; bx lr");
#else
FUNCTION(TIM3_IRQHandler, "nop; bx lr");
#endif

#if __ARM_ARCH > 6
/* 1 + 1 + 1 + 1 + 2 + 3 + 7 + 3 = 19 */
FUNCTION(conditional, "cmp r0, r0; itte ne; addne r0, #1; ldrne r0, [sp]; ldreq r0, [sp]; ldrd r0, r1, [sp];"
		      "udiv r0, r0, r1; bx lr");

/* Pends IRQ 28 under BASEPRI and holds it off for 2 + 1 = 3 cycles; the fault is for a wrong read-back. */
FUNCTION(ceiling, "ldr r0, =0xE000E200; ldr r1, =0x10000000; movs r2, #0x80; movs r3, #0; msr basepri, r2;"
		  "mrs r2, basepri; cmp r2, #0x80; beq 1f; udf #0;"
		  "1: str r1, [r0]; ldr r0, [sp]; msr basepri, r3; bx lr");
#endif

#ifdef TASKS
volatile uint32_t *volatile current_task;
volatile uint32_t first_task, second_task; /* their stack pointers */

/* 1 + 3000 + (2999 * 3 + 1) + 3 = 12,002 */
FUNCTION(task_work, "movw r0, #3000; 1: subs r0, #1; bne 1b; bx lr");
FUNCTION(task_body, "1: bl task_work; b 1b");

FUNCTION(PendSV_Handler, "ldr r3, =current_task; ldr r2, [r3]; cbz r2, 1f; mrs r0, psp; str r0, [r2];"
			 "1: ldr r0, =first_task; cmp r0, r2; it eq; ldreq r0, =second_task; str r0, [r3];"
			 "ldr r0, [r0]; msr psp, r0; movs r0, #1; msr control, r0; orr lr, #4; bx lr");

/* The first task gets three ticks in four. */
void SysTick_Handler(void)
{
	if (current_task != &first_task || ++rounds % 3 == 0)
		SCB_ICSR = 1u << 28;
}

static uint32_t first_frame(uint32_t *stack)
{
	stack[62] = (uintptr_t)task_body;
	stack[63] = 1u << 24;
	return (uintptr_t)&stack[56];
}

int main(void)
{
	static uint32_t stacks[2][64] __attribute__((aligned(8)));

	first_task = first_frame(stacks[0]);
	second_task = first_frame(stacks[1]);
	SCB_SHPR3 = 0xFFu << 16;
	systick_start(1000);
	for (;;) {
	}
}
#else
FUNCTION(SysTick_Handler, "bx lr");

static void keep_float_across_interrupts(void)
{
#ifdef __ARM_FP
	uint32_t kept;

	__asm__ volatile("vmov s0, %1; bl critical; vmov %0, s0"
			 : "=r"(kept)
			 : "r"(rounds)
			 : "r0", "r1", "lr", "s0", "cc");
	if (kept != rounds)
		__builtin_trap();
#else
	critical();
#endif
}

int main(void)
{
	NVIC_IPR[EXTI0_IRQn] = 0x80;
	NVIC_IPR[TIM2_IRQn] = 0x80;
	irq_enable(EXTI0_IRQn);
	irq_enable(TIM2_IRQn);
	irq_enable(TIM3_IRQn);
	systick_start(1000);
	for (;; rounds++) {
		SCB_SCR = deep_sleep << 2;
		wait_for_interrupt();
		tail();
		caller();
		service();
		keep_float_across_interrupts();
#if __ARM_ARCH > 6
		conditional();
		ceiling();
#endif
	}
}
#endif
