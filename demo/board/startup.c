/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "board.h"

typedef void handler(void);

/* From board.ld. */
extern uint32_t data_load[], data_start[], data_end[];
extern uint32_t ramfunc_load[], ramfunc_start[], ramfunc_end[];
extern uint32_t bss_start[], bss_end[], stack_top[];
extern handler *init_array_start[], *init_array_end[];

int main(void);
void Default_Handler(void);

__attribute__((used)) uint32_t SystemCoreClock = 16000000;

void Default_Handler(void)
{
	for (;;) {
	}
}

#define WEAK __attribute__((weak, alias("Default_Handler")))
void NMI_Handler(void) WEAK;
void HardFault_Handler(void) WEAK;
void MemManage_Handler(void) WEAK;
void BusFault_Handler(void) WEAK;
void UsageFault_Handler(void) WEAK;
void SVC_Handler(void) WEAK;
void DebugMon_Handler(void) WEAK;
void PendSV_Handler(void) WEAK;
void SysTick_Handler(void) WEAK;
void EXTI0_IRQHandler(void) WEAK;
void EXTI1_IRQHandler(void) WEAK;
void TIM2_IRQHandler(void) WEAK;
void TIM3_IRQHandler(void) WEAK;

__attribute__((section(".isr_vector"), used)) static handler *const vectors[16 + 32] = {
	[0] = (handler *)stack_top,
	[1] = Reset_Handler,
	[2] = NMI_Handler,
	[3] = HardFault_Handler,
	[4] = MemManage_Handler,
	[5] = BusFault_Handler,
	[6] = UsageFault_Handler,
	[11] = SVC_Handler,
	[12] = DebugMon_Handler,
	[14] = PendSV_Handler,
	[15] = SysTick_Handler,
	[16 ... 16 + EXTI0_IRQn - 1] = Default_Handler,
	[16 + EXTI0_IRQn] = EXTI0_IRQHandler,
	[16 + EXTI1_IRQn] = EXTI1_IRQHandler,
	[16 + EXTI1_IRQn + 1 ... 16 + TIM2_IRQn - 1] = Default_Handler,
	[16 + TIM2_IRQn] = TIM2_IRQHandler,
	[16 + TIM3_IRQn] = TIM3_IRQHandler,
	[16 + TIM3_IRQn + 1 ... 16 + 31] = Default_Handler,
};

static void copy_words(volatile uint32_t *to, const uint32_t *end, const uint32_t *from)
{
	while ((uintptr_t)to < (uintptr_t)end)
		*to++ = *from++;
}

void Reset_Handler(void)
{
#ifdef __ARM_FP
	SCB_CPACR |= 0xFu << 20;
	__asm__ volatile("dsb\n\tisb" ::: "memory");
#endif
	SCB_VTOR = (uintptr_t)vectors;
	copy_words(data_start, data_end, data_load);
	copy_words(ramfunc_start, ramfunc_end, ramfunc_load);
	for (volatile uint32_t *word = bss_start; (uintptr_t)word < (uintptr_t)bss_end; word++)
		*word = 0;
	__asm__ volatile("" ::: "memory");
	for (handler **init = init_array_start; (uintptr_t)init < (uintptr_t)init_array_end; init++)
		(*init)();
	main();
	for (;;) {
	}
}
