/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_DEBUG_SWO_H
#define CYC_SIM_DEBUG_SWO_H

#include "base/random.h"

#include <stdbool.h>
#include <stddef.h>

#define SIM_SWO_BYTES 65536U

/* The probe's SWO receiver, which divides 96 MHz by 4 or more, and its buffer of 64 KiB. */
struct sim_swo {
	double limit; /* the highest baud rate that arrives whole, or 0 */
	bool active, manchester, overrun;
	uint32_t baud;
	unsigned doomed; /* bytes that will vanish */
	size_t head, count;
	uint8_t bytes[SIM_SWO_BYTES];
	uint64_t arrivals[SIM_SWO_BYTES]; /* in core ticks; the newest bytes may still be on their way */
	struct cyc_random random;
};

void sim_swo_start(struct sim_swo *swo);

/* A byte on the pin. At another rate or in another encoding than the receiver's, it comes out as junk. */
void sim_swo_receive(struct sim_swo *swo, uint8_t byte, uint64_t tick, double baud, bool manchester);
size_t sim_swo_available(const struct sim_swo *swo, uint64_t now);

/* Takes what has arrived. With probability loss, a few of the bytes still to come vanish: never one that
 * has been counted, since a host may wait for all that the probe reported. */
size_t sim_swo_take(struct sim_swo *swo, uint64_t now, double loss, uint8_t *bytes, size_t max);

static inline bool sim_chance(struct cyc_random *random, double share)
{
	return share > 0 && (double)(cyc_random_next(random) >> 11) * 0x1p-53 < share;
}

#endif
