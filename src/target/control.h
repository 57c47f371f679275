/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_CONTROL_H
#define CYC_TARGET_CONTROL_H

#include "target/target.h"

#define CYC_NO_HALT "the core does not halt on request; it may be in a deep sleep"

/* Halting, stepping and resuming. A job claims the core first; cyc_target_restore() gives it back running or
 * halted, as it was found. */
int cyc_control_claim(struct cyc_target *target, struct cyc_error *err);

/* For a claimed core: cyc_target_restore() will leave it halted. */
void cyc_control_keep_halted(struct cyc_target *target);

/* Each keeps target->state.masked as it will be once the batch has run. */
void cyc_control_queue_halt(struct cyc_target *target, struct cyc_batch *batch);
/* These three are for a halted core. A step always masks interrupts. */
void cyc_control_queue_mask(struct cyc_target *target, struct cyc_batch *batch, bool masked);
void cyc_control_queue_resume(struct cyc_target *target, struct cyc_batch *batch, bool masked);
void cyc_control_queue_step(struct cyc_target *target, struct cyc_batch *batch);

/* Turns halting debug off, which also resumes a halted core. */
void cyc_control_queue_detach(struct cyc_target *target, struct cyc_batch *batch);

/* Sees it through, whatever state the core is in. */
int cyc_control_halt(struct cyc_target *target, struct cyc_error *err);

/* Ends the group unless the core halts soon. */
void cyc_control_queue_wait(struct cyc_batch *batch);

/* Ends the group unless a breakpoint, and nothing else, stops the core soon: what stopped it before must have
 * been forgotten. A reset that was caught is never forgotten here. */
void cyc_control_queue_wait_for_breakpoint(struct cyc_batch *batch);
void cyc_control_queue_forget_breakpoint(struct cyc_batch *batch);
void cyc_control_queue_forget_stops(struct cyc_batch *batch);

/* The core has been seen halted; that halt counts towards target->halts, once. */
void cyc_control_count_halt(struct cyc_target *target);

/* A batch has stopped the core and resumed it again. */
void cyc_control_count_passed_halt(struct cyc_target *target);

/* The read of one core register, for a halted core. */
struct cyc_register_read {
	const uint32_t *dhcsr;
	const uint32_t *value;
};

struct cyc_register_read cyc_control_queue_register(struct cyc_batch *batch, enum cyc_core_register number);

/* Without the check, for a core that has always delivered in time. */
const uint32_t *cyc_control_queue_quick_register(struct cyc_batch *batch, enum cyc_core_register number);

/* Fetches a register for the guard alone. */
void cyc_control_queue_select(struct cyc_batch *batch, enum cyc_core_register number);

/* Ends the group unless the last register that was read holds this value. */
void cyc_control_queue_guard(struct cyc_batch *batch, uint32_t value);

/* For a halted core: makes that guard fail until a register is read again. */
void cyc_control_queue_unguard(struct cyc_batch *batch, uint32_t value);

/* After the batch has run: false if the core had not delivered the value in time. */
bool cyc_control_take_register(struct cyc_target *target, struct cyc_register_read read, uint32_t *value);

/* Reads count registers from first upward, however slow the core is. */
int cyc_control_read_registers(struct cyc_target *target, enum cyc_core_register first, uint32_t *values,
			       size_t count, struct cyc_error *err);

int cyc_control_write_register(struct cyc_target *target, enum cyc_core_register number, uint32_t value,
			       struct cyc_error *err);

/* Requests a system reset. */
int cyc_control_reset(struct cyc_target *target, struct cyc_error *err);

/* For a reset that shows in another way than in DHCSR, whose flag a wait may have swallowed. */
void cyc_control_count_reset(struct cyc_target *target);

/* For claims.c. */
int cyc_control_enable(struct cyc_target *target, struct cyc_error *err);

#endif
