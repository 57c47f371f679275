/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_CHIP_HELD_H
#define CYC_SIM_CHIP_HELD_H

#include "base/map.h"

/* Firmware that has gone astray may write to all of the peripheral region. */
#define SIM_MAX_HELD 0x40000U

/* What was last written to each register; 0 at first. */
struct sim_held {
	struct cyc_map words;
};

static inline uint32_t sim_held(const struct sim_held *held, uint32_t address)
{
	return (uint32_t)cyc_map_get(&held->words, address);
}

static inline void sim_hold(struct sim_held *held, uint32_t address, uint32_t value)
{
	const bool has_room =
		held->words.size < SIM_MAX_HELD || cyc_map_find(&held->words, address) < held->words.size;
	uint64_t *word = has_room ? cyc_map_at(&held->words, address) : NULL;

	if (word)
		*word = value;
}

#endif
