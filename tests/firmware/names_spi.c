/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Part of names.elf: the other static init, and a pointer to a struct that this file cannot see into. */
#include <stdint.h>

extern volatile uint32_t sink;
extern struct task *volatile current_task;

__attribute__((noipa)) static void init(void)
{
	sink = 3;
}

void spi_start(void)
{
	init();
	sink = current_task != 0;
}
