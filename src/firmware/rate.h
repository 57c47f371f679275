/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_FIRMWARE_RATE_H
#define CYC_FIRMWARE_RATE_H

#include "target/cycles.h"

struct cyc_rate_anchor {
	uint64_t cycles;
	struct cyc_moment moment;
};

/* The counter's rate against the host's clock, over one or more unbroken segments. Zero-initialise it. */
struct cyc_rate {
	bool open;
	struct cyc_rate_anchor first;
	struct cyc_rate_anchor last;
	/* Of the segments that are closed. */
	double cycles;
	double ns;
	double doubt_ns;
};

void cyc_rate_note(struct cyc_rate *rate, uint64_t cycles, struct cyc_moment moment);
void cyc_rate_break(struct cyc_rate *rate);

/* Cycles a second, or 0 if unknown. *error is relative. */
double cyc_rate_get(const struct cyc_rate *rate, double *error);

/* A share of samples, with its error from the spread between time slices. Zero-initialise it. */
struct cyc_ratio {
	double slices;
	double part, whole;
	double part_squares, whole_squares, products;
};

void cyc_ratio_add(struct cyc_ratio *ratio, uint64_t part, uint64_t whole);

/* *error is relative, at 95%. */
double cyc_ratio_get(const struct cyc_ratio *ratio, double *error);

#endif
