/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_SEMIHOSTING_H
#define CYC_TARGET_SEMIHOSTING_H

/* Semihosting is how firmware asks a debugger to print or to open a file: it runs BKPT 0xAB, with the
 * operation in r0 and its argument in r1. cyccnt answers as a debugger with a console and no files would. It
 * never writes the firmware's memory. All of this is for a halted core. */

#include "target/target.h"

#define CYC_SEMIHOSTING_TEXT 256

int cyc_semihosting_is_at(struct cyc_target *target, uint32_t pc, bool *is_call, struct cyc_error *err);

/* Answers the call at pc, and moves the core past it. text gets what the firmware prints, not cleaned, and
 * cut to CYC_SEMIHOSTING_TEXT. Fails if the firmware says that it has ended. */
int cyc_semihosting_serve(struct cyc_target *target, uint32_t pc, char *text, struct cyc_error *err);

/* For a job that does not halt, beside a debugger that has been told to stop polling: lets that debugger
 * answer a call at which the core was last seen halted. */
int cyc_semihosting_pass_on(struct cyc_target *target, struct cyc_error *err);

/* For a core that was just claimed, halted. If it only waits for another debugger to answer a call, it is to
 * run afterwards, and *was_halted is cleared. */
int cyc_semihosting_excuse_halt(struct cyc_target *target, bool *was_halted, struct cyc_error *err);

/* Before halting debug is turned off: moves the core past any BKPT instruction that it stands at. *is_near
 * says whether firmware that uses semihosting has another call within the next few instructions. */
int cyc_semihosting_pass(struct cyc_target *target, bool *is_near, struct cyc_error *err);

#endif
