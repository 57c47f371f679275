/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the firmware's variables from a target, halted or running. */
#ifndef CYC_FIRMWARE_VARIABLES_H
#define CYC_FIRMWARE_VARIABLES_H

#include "image/data/variable.h"
#include "target/target.h"

/* Fails with CYC_INVALID if the variable lies among the peripherals, where reading can have effects, unless
 * the user gave its address. */
int cyc_variable_check(const struct cyc_variable *variable, const char *expression, struct cyc_error *err);

/* Where a variable's pointers led: addresses[i] holds pointer i, and the last holds the value. */
struct cyc_variable_path {
	uint32_t addresses[CYC_VARIABLE_MAX_POINTERS + 1];
	enum {
		CYC_PATH_FOUND,
		CYC_PATH_NULL,       /* a pointer is null */
		CYC_PATH_NOT_MEMORY, /* a pointer leads to a peripheral, or to nothing */
	} end;
};

/* What the pointer with this value, number index of the variable's, leads to. Returns whether it is found. */
bool cyc_variable_step(const struct cyc_variable *variable, size_t index, uint32_t pointer,
		       struct cyc_variable_path *path);

/* Takes a round trip for each pointer. It fails only if the link does. */
int cyc_variable_follow(struct cyc_target *target, const struct cyc_variable *variable,
			struct cyc_variable_path *path, struct cyc_error *err);

/* Reads a scalar that lies at address. Its upper words are read before and after its lowest, so a 64-bit
 * counter gives a true value however fast it counts. The second moves *words past those reads, and returns
 * false if the upper words changed. */
void cyc_variable_queue(const struct cyc_variable *variable, uint32_t address, struct cyc_batch *batch);
bool cyc_variable_take(const struct cyc_variable *variable, uint32_t address, const uint32_t **words,
		       union cyc_value *value);

/* Follows a scalar's pointers and reads it. *found is false if they lead nowhere, or if it keeps changing
 * between its words. */
int cyc_variable_read(struct cyc_target *target, const struct cyc_variable *variable, union cyc_value *value,
		      bool *found, struct cyc_error *err);

#endif
