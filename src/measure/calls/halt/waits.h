/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_HALT_WAITS_H
#define CYC_MEASURE_CALLS_HALT_WAITS_H

/* Interrupts are held off in a call, but never one that it is counting on, and none for long. At each stop
 * this decides whether the held calls go on, are paused so that pending handlers run, or are set free. */

#include "measure/calls/halt/plan.h"

#define CYC_WAITS_IRQ_WORDS 8

/* Set the first two, and zero the rest. */
struct cyc_waits {
	const struct cyc_plan *plan;
	struct cyc_image *image;                /* may be NULL */
	bool may_free;                          /* calls from their start; the job sets it before each stop */
	uint64_t masked_cycles;                 /* since interrupts were last let in */
	uint32_t piled_up[CYC_WAITS_IRQ_WORDS]; /* the IRQs that come in any long halt */
};

/* After the tracker has had the stop, and calls that start there have been opened. */
void cyc_waits_take(struct cyc_waits *waits, const struct cyc_stop *stop);

/* Before that, if the core is halted at pc. The first stop at a loop that polls through a pointer tells
 * whether it waits for an interrupt. */
int cyc_waits_learn_poll(struct cyc_waits *waits, uint32_t pc, struct cyc_error *err);

/* For a call that has returned. True if it ran free because the one before polled a peripheral, but was too
 * short for that: the first may have set something up. It must not count, and later calls are held again. */
bool cyc_waits_was_freed_in_vain(struct cyc_waits *waits, const struct cyc_open_call *call);

/* At the end of a long halt. */
int cyc_waits_learn_piled_up(struct cyc_waits *waits, struct cyc_error *err);
bool cyc_waits_saw_pile_up(const struct cyc_waits *waits);

/* After cyc_waits_take(). Peripherals go on during the stop at which a call begins to wait, so one that the
 * call has started answers too soon. If a site's first call shows that, it is passed over, and the later ones
 * run without such a stop. */
int cyc_waits_learn_answers(struct cyc_waits *waits, struct cyc_error *err);

#endif
