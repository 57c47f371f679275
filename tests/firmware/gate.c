/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Work that a build can make a tenth slower, for `cyccnt diff`. */
#include <stdint.h>

#ifndef ROUNDS
#define ROUNDS 200
#endif

static volatile uint32_t state = 1;

__attribute__((noinline)) static void steady(void)
{
	for (uint32_t i = 0; i < ROUNDS; i++)
		state = state * 1664525u + 1013904223u;
}

/* No two runs see the same calls. */
__attribute__((noinline)) static void varying(void)
{
	for (uint32_t i = ROUNDS + (state >> 26) * ROUNDS / 200; i; i--)
		state = state * 1664525u + 1013904223u;
}

int main(void)
{
	for (;;) {
		steady();
		varying();
	}
}
