/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_FIRMWARE_MACHINE_H
#define CYC_FIRMWARE_MACHINE_H

#include "image/unwind.h"
#include "target/target.h"

/* False for the peripheral and system regions, where reading can have effects. An address that comes from the
 * target's own data is checked before it is followed. */
static inline bool cyc_machine_is_memory(uint32_t address)
{
	return address < 0x40000000U || (address >= 0x60000000U && address < 0xa0000000U) ||
	       (address >= 0xc0000000U && address < 0xe0000000U);
}

/* The call stack of a halted core, innermost first. */
int cyc_machine_unwind(struct cyc_target *target, struct cyc_image *image, struct cyc_frame *frames,
		       size_t capacity, size_t *count, struct cyc_error *err);

/* Whether a core that is halted at the head of a loop waits there for a variable in RAM. */
int cyc_machine_spins(struct cyc_target *target, struct cyc_image *image, bool *spins, struct cyc_error *err);

#endif
