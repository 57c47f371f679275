/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A handler at address 0, in instruction RAM, that takes a good share of the time. */
#include "field.h"

__attribute__((section(".ramfunc"))) void PendSV_Handler(void)
{
	sink++;
}

int main(void)
{
	for (;;)
		SCB_ICSR = 1u << 28;
}
