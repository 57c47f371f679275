/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_BASE_RANDOM_H
#define CYC_BASE_RANDOM_H

#include <stdint.h>

/* SplitMix64: small, seeded and good enough for jitter and tests. Any state is a valid seed. */
struct cyc_random {
	uint64_t state;
};

static inline uint64_t cyc_random_next(struct cyc_random *random)
{
	uint64_t z = random->state += UINT64_C(0x9e3779b97f4a7c15);

	z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
	return z ^ z >> 31;
}

/* From 0 to bound - 1; 0 when bound is 0. */
static inline uint64_t cyc_random_below(struct cyc_random *random, uint64_t bound)
{
	return bound ? cyc_random_next(random) % bound : 0;
}

#endif
