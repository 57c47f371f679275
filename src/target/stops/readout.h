/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_STOPS_READOUT_H
#define CYC_TARGET_STOPS_READOUT_H

/* The end of every batch of the stop loop: it reads where the core is, and all that could spoil a figure. */

#include "target/control.h"
#include "target/stops/traps.h"

struct cyc_readout {
	/* Where the batch's results will be. */
	uint8_t group;
	struct cyc_register_read pc, sp, lr, special;
	const uint32_t *dhcsr_before, *counter, *reload, *exccnt, *icsr, *word, *dwt_ctrl, *fp_ctrl, *dfsr,
		*dhcsr;

	bool registers_were_late;
	uint32_t retaken_counter, retaken_exccnt;
};

/* The registers are read in the present group, which may begin with a wait. word_address may be 0. */
void cyc_readout_queue(struct cyc_readout *readout, struct cyc_batch *batch,
		       const struct cyc_counter *counter, struct cyc_traps *traps, uint32_t word_address);

/* Fills in where the core is. */
int cyc_readout_take(struct cyc_readout *readout, const struct cyc_batch *batch, struct cyc_target *target,
		     struct cyc_stop *stop, struct cyc_error *err);

/* A DWT that was off has given junk. Once it is on again, this replaces what was read of its counters. */
int cyc_readout_retake_counters(struct cyc_readout *readout, struct cyc_target *target,
				const struct cyc_counter *counter, struct cyc_error *err);

static inline bool cyc_readout_saw_counter_move(const struct cyc_readout *readout)
{
	return readout->counter[0] != readout->counter[1];
}

#endif
