/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_FIRMWARE_CORE_CLOCK_H
#define CYC_FIRMWARE_CORE_CLOCK_H

#include "image/image.h"
#include "result/event.h"
#include "target/target.h"

/* The two witnesses of the core clock; 0 where one is missing. */
struct cyc_core_clock {
	struct cyc_clock_event measured;
	uint64_t firmware_hz; /* SystemCoreClock */
	bool saw_counter_jump;
	bool saw_unreadable;
};

/* The value of SystemCoreClock, or 0. image may be NULL. */
uint64_t cyc_core_clock_read_firmware(struct cyc_target *target, const struct cyc_image *image);

/* Samples for a tenth to half a second, without halting. */
int cyc_core_clock_measure(struct cyc_target *target, const struct cyc_image *image,
			   struct cyc_core_clock *clock, struct cyc_error *err);

/* The measured clock; or the firmware's, where that is all there is or lies within a rough measurement. */
struct cyc_clock_event cyc_core_clock_choose(const struct cyc_core_clock *clock);

/* Whether the two are too far apart to both be right; text then says so. */
bool cyc_core_clock_disagrees(const struct cyc_core_clock *clock, char *text, size_t size);

#endif
