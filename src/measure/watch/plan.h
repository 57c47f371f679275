/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The reads that take one sample of a variable from a running target, and what they gave. */
#ifndef CYC_MEASURE_WATCH_PLAN_H
#define CYC_MEASURE_WATCH_PLAN_H

#include "firmware/variables.h"

enum cyc_miss {
	CYC_MISS_NONE,
	CYC_MISS_NULL,
	CYC_MISS_NOT_MEMORY,
	CYC_MISS_MOVED, /* a pointer no longer led to where the value was read */
	CYC_MISS_TORN,
	CYC_MISS_ASLEEP, /* it read as 0, as everything does on this chip in sleep */
	CYC_MISS_COUNT,
};

/* A batch is filled before the pointers in it have been read, so it goes where they led last time. */
struct cyc_read_plan {
	uint32_t pointers[CYC_VARIABLE_MAX_POINTERS]; /* their last values; 0 if unknown */
	uint32_t previous;   /* what the last pointer held before; it is read too, for double buffers */
	uint32_t unreadable; /* an address at which the chip has no memory, or 0 */
};

/* The most accesses that cyc_read_plan_queue() adds. */
size_t cyc_read_plan_accesses(const struct cyc_variable *variable);

void cyc_read_plan_queue(const struct cyc_variable *variable, const struct cyc_read_plan *plan,
			 struct cyc_batch *batch);

/* Takes the words that were queued with plan, and moves *words past them. next gets the pointers as read. */
enum cyc_miss cyc_read_plan_take(const struct cyc_variable *variable, const struct cyc_read_plan *plan,
				 const uint32_t **words, struct cyc_read_plan *next, union cyc_value *value);

/* Follows the pointers one round trip at a time, and tries each address. */
int cyc_read_plan_renew(struct cyc_target *target, const struct cyc_variable *variable,
			struct cyc_read_plan *plan, struct cyc_error *err);

#endif
