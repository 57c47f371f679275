/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes the cycle counter, as home-made profiling does. */
#include "field.h"

/* The counter is small at the entry and larger at the return, so the difference looks plausible. */
KEEP void always_zeroes(void)
{
	DWT_CYCCNT = 0;
	burn(2000);
}

KEEP void zeroes_last(void)
{
	burn(20);
	DWT_CYCCNT = 0;
}

KEEP void sometimes_zeroes(uint32_t turn)
{
	burn(30);
	if (turn % 3 == 0)
		DWT_CYCCNT = 0;
	burn(400 + turn % 16);
}

KEEP void innocent(uint32_t turn)
{
	burn(50 + turn % 16);
}

int main(void)
{
	start_counter();
	DWT_CYCCNT = 0;
	for (uint32_t turn = 0;; turn++) {
#ifndef ONLY_AT_BOOT
		zeroes_last();
		always_zeroes();
		sometimes_zeroes(turn);
#endif
		innocent(turn);
	}
}
