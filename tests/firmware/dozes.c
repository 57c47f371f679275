/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Busy until the first press of its button, and asleep between the later ones. */
#include "field.h"

static volatile uint32_t presses;

KEEP void on_button(void)
{
	burn(40);
}

void EXTI0_IRQHandler(void)
{
	if (presses++)
		on_button();
	sink = 0;
}

int main(void)
{
	irq_enable(EXTI0_IRQn);
	while (!presses)
		burn(5);
	for (;;)
		wait_for_interrupt();
}
