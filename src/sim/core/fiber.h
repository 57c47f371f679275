/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_CORE_FIBER_H
#define CYC_SIM_CORE_FIBER_H

/* A function on a stack of its own, which can pause anywhere. Unicorn cannot stop inside an IT block, and
 * stopping it is slow, so the core pauses inside its instruction hook instead. */
struct sim_fiber;

/* body must never return. NULL when memory runs out. */
struct sim_fiber *sim_fiber_new(void (*body)(void *), void *argument);
void sim_fiber_free(struct sim_fiber *fiber);

/* Runs the body until it pauses. */
void sim_fiber_resume(struct sim_fiber *fiber);
void sim_fiber_pause(struct sim_fiber *fiber);

#endif
