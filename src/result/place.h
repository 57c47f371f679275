/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_RESULT_PLACE_H
#define CYC_RESULT_PLACE_H

/* `irq --masked` gives a timing for each place that holds interrupts off. Its calls are the stretches that
 * began there, its address is the place, and its end address is the instruction that raised the mask: another
 * one if the place calls a helper. Several places may have one name. Recordings hold this enum. */
enum cyc_place {
	CYC_PLACE_NONE, /* a timing of any other kind */
	CYC_PLACE_RAN,
	CYC_PLACE_NESTED,    /* it ran, but only with those interrupts off already */
	CYC_PLACE_NEVER_RAN, /* and it had a breakpoint all the time */
	CYC_PLACE_NOT_SEEN,  /* it had a breakpoint for a part of the time */
	CYC_PLACE_UNWATCHED,
	CYC_PLACE_COUNT,
};

#endif
