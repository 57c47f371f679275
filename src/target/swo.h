/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_SWO_H
#define CYC_TARGET_SWO_H

#include "target/target.h"

#define CYC_SWO_SAMPLE_CYCLES 16384

/* The chip's SWO pin, and the probe that listens to it. */
struct cyc_swo_port {
	uint32_t trace_hz;
	uint32_t baud;    /* as the chip sends */
	bool has_samples; /* a PC sample comes every CYC_SWO_SAMPLE_CYCLES */
};

/* Fails with CYC_UNSUPPORTED and the cause, if the core has no ITM or --swo was not given. */
int cyc_swo_port_check(const struct cyc_target *target, struct cyc_error *err);

/* Sets up the pin, the TPIU and the ITM for raw packets with timestamps, at the link's swo_baud or the next
 * rate below that both ends can do, and proves that bytes arrive. Every change is in the journal. */
int cyc_swo_port_open(struct cyc_target *target, uint64_t core_hz, struct cyc_swo_port *port,
		      struct cyc_error *err);

int cyc_swo_port_trace_exceptions(struct cyc_target *target, bool on, struct cyc_error *err);

/* Has the DWT send a PC sample every so many cycles, a multiple of 1024 up to 16384; 0 for none. */
int cyc_swo_port_sample(struct cyc_target *target, uint32_t cycles, struct cyc_error *err);

/* The share of the link that such samples take. */
double cyc_swo_port_sample_load(const struct cyc_swo_port *port, uint64_t core_hz, uint32_t cycles);

/* Captures afresh. With rearm, it first puts back what a reset may have cleared. */
int cyc_swo_port_restart(struct cyc_target *target, const struct cyc_swo_port *port, bool rearm,
			 struct cyc_error *err);

/* Updates target->state and target->resets, and tells whether the set-up is still ours. */
int cyc_swo_port_poll(struct cyc_target *target, bool *intact, struct cyc_error *err);

#endif
