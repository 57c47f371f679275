/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A task that a long handler wakes, and that gives way through a short one. */
#include "field.h"

enum task {
	BACKGROUND,
	WOKEN
};

volatile uint32_t current_task;

void PendSV_Handler(void)
{
	if (current_task == BACKGROUND)
		burn(200);
	current_task = current_task == BACKGROUND ? WOKEN : BACKGROUND;
}

int main(void)
{
	for (;;) {
		burn(current_task == WOKEN ? 200 : 330);
		SCB_ICSR = 1u << 28;
		__asm volatile("dsb; isb");
	}
}
