/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Delays by the cycle counter, which it turns on itself only with OWN_COUNTER. */
#include "field.h"

KEEP void delay_cycles(uint32_t cycles)
{
	const uint32_t start = DWT_CYCCNT;

	while (DWT_CYCCNT - start < cycles)
		burn(10);
}

KEEP void beat(void)
{
	sink++;
}

int main(void)
{
#ifdef OWN_COUNTER
	start_counter();
#endif
	for (;;) {
		delay_cycles(20000);
		beat();
	}
}
