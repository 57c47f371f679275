/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_CHIP_MEMORY_H
#define CYC_SIM_CHIP_MEMORY_H

#include "sim/chip/chip.h"
#include "sim/core/thumb.h"
#include "sim/image.h"

#define SIM_MAX_REGIONS 32

struct sim_vendor;

struct sim_region {
	uint32_t start, size;
	bool writable, is_alias;
	uint8_t *bytes;
	struct sim_instruction *decoded; /* one for each halfword */
};

struct sim_memory {
	struct sim_region regions[SIM_MAX_REGIONS];
	size_t count;
	uint32_t boot_vectors; /* VTOR after a reset */
};

/* Gives the chip its flash and RAM, and whatever more the image needs. Release it after a failure too. */
int sim_memory_map(struct sim_memory *memory, const struct sim_chip *chip, const struct sim_vendor *vendor,
		   const struct sim_image *image, struct cyc_error *err);
void sim_memory_release(struct sim_memory *memory);

/* Fills RAM with junk, then loads what the image holds for it. */
void sim_memory_power_on(struct sim_memory *memory, const struct sim_image *image);

/* NULL unless one region holds the whole range. */
struct sim_region *sim_memory_region(struct sim_memory *memory, uint32_t address, uint32_t size);
uint8_t *sim_memory_at(struct sim_memory *memory, uint32_t address, uint32_t size);

#endif
