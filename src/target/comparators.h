/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_COMPARATORS_H
#define CYC_TARGET_COMPARATORS_H

#include "target/target.h"

/* Reads the FPB's and the DWT's comparators. Those in use are someone else's, and are never written. A job
 * calls it once, before the rest. */
int cyc_comparators_survey(struct cyc_target *target, struct cyc_error *err);

/* Once they have been restored: as after the survey, without reading them again. */
void cyc_comparators_release(struct cyc_target *target);

/* Breakpoints halt before the instruction. */
int cyc_breakpoints_enable(struct cyc_target *target, struct cyc_error *err);
uint32_t cyc_breakpoints_free(const struct cyc_target *target);
bool cyc_breakpoint_reaches(const struct cyc_target *target, uint32_t address);

/* Queues the fewest writes after which our breakpoints are at these addresses and no others. There must be
 * enough free ones, and each must reach. */
void cyc_breakpoints_queue(struct cyc_target *target, struct cyc_batch *batch, const uint32_t *addresses,
			   size_t count);

/* From the next call on, one that is left over stands at this address; 0 for none. */
void cyc_breakpoints_set_spare(struct cyc_target *target, uint32_t address);

/* The next call writes those that are on, even if they do not change. */
void cyc_breakpoints_renew(struct cyc_target *target);

/* After queued writes were skipped: the next call writes them anew. */
void cyc_breakpoints_doubt(struct cyc_target *target);

/* The System region never holds code. */
#define CYC_NEVER_EXECUTED 0xefff0000U

enum cyc_watch_purpose {
	CYC_WATCH_OFF,
	CYC_WATCH_HALT_ON_PC,    /* after the instruction, perhaps several later */
	CYC_WATCH_HALT_ON_WRITE, /* likewise */
	CYC_WATCH_MATCH_PC,      /* sets MATCHED only */
	CYC_WATCH_TRACE_PC,      /* emits a packet; ARMv8-M Mainline */
	CYC_WATCH_MATCH_WRITE,   /* sets MATCHED only */
	CYC_WATCH_TRACE_WRITE,   /* emits a packet; ARMv8-M Mainline */
	CYC_WATCH_TRACE_ACCESS,  /* emits the PC of each read and write; ARMv7-M */
};

uint32_t cyc_watchpoints_free(const struct cyc_target *target, enum cyc_watch_purpose purpose);

/* Hands out a DWT comparator that can serve the purpose, until the next survey or release; false if there is
 * none. */
bool cyc_watchpoint_take(struct cyc_target *target, enum cyc_watch_purpose purpose, uint32_t *index);

/* Queues nothing if it is set so already. Else MATCHED is clear afterwards. */
void cyc_watchpoint_queue(struct cyc_target *target, struct cyc_batch *batch, uint32_t index,
			  enum cyc_watch_purpose purpose, uint32_t address);

/* The same for a watchpoint that halts after any write to 2^bits aligned bytes. ARMv8-M needs two comparators
 * for it: *count says how many were taken, from *index upward. */
bool cyc_watchpoint_take_range(struct cyc_target *target, uint32_t *index, uint32_t *count);
void cyc_watchpoint_queue_range(struct cyc_target *target, struct cyc_batch *batch, uint32_t index, bool on,
				uint32_t address, uint32_t bits);

/* The firmware may set a comparator up for itself at any time, as a stack guard for example. These read one
 * that we have taken; the second is false if it has become the firmware's. From then on it is never written,
 * nor restored. */
const uint32_t *cyc_watchpoint_queue_check(struct cyc_batch *batch, uint32_t index);
bool cyc_watchpoint_take_check(struct cyc_target *target, uint32_t index, const uint32_t *words,
			       bool *matched);

/* With halting debug and the monitor both off, a watchpoint's event is ignored, but still sets its flag. */
int cyc_watchpoints_are_ignored(struct cyc_target *target, bool *ignored, struct cyc_error *err);

/* DWT_FUNCTION_MATCHED in the result says whether it has matched since the last such read. */
const uint32_t *cyc_watchpoint_queue_read(struct cyc_batch *batch, uint32_t index);

#endif
