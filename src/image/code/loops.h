/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_IMAGE_CODE_LOOPS_H
#define CYC_IMAGE_CODE_LOOPS_H

/* Tells a loop that waits for an interrupt from one that computes. A loop waits if a way out of it depends on
 * memory that the loop reads at a fixed place and never writes, and on nothing that changes from turn to
 * turn. */

#include "image/unwind.h"

/* In rising order of what they say about waiting. */
enum cyc_loop_kind {
	CYC_LOOP_COMPUTES, /* or polls a peripheral; or there is no loop */
	CYC_LOOP_UNKNOWN,  /* it calls something that cannot be followed */
	CYC_LOOP_POLLS,    /* it waits, but perhaps for a peripheral; or it also computes */
	CYC_LOOP_POINTS,   /* it spins if a pointer leads to RAM, which only the running program can tell */
	CYC_LOOP_SPINS,    /* only a change of a variable in RAM can end it, or a limit on its turns */
};

/* The loop from head to the branch at tail. */
enum cyc_loop_kind cyc_loop_examine(struct cyc_image *image, const struct cyc_function *function,
				    uint32_t head, uint32_t tail);

/* Whether the loop at whose head a core is halted spins, with the pointers that it has now. */
bool cyc_loop_spins_now(struct cyc_image *image, const struct cyc_machine *core);

/* The loops that a stopped core is in. */
struct cyc_loops {
	enum cyc_loop_kind kind; /* the highest */
	uint32_t head;           /* that loop's first address */
	bool may_poll_device; /* one does nothing but wait for a peripheral, or for what a pointer leads to */
};

/* Around pc, and around the call that lr returns from, if that called pc's function. lr may be 0. */
struct cyc_loops cyc_loops_around(struct cyc_image *image, uint32_t pc, uint32_t lr);

#endif
