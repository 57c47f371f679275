/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_MEASURE_CALLS_SITES_H
#define CYC_MEASURE_CALLS_SITES_H

/* What the image tells of a thing to time, before the run: where it starts and ends, and what it may do
 * between. */

#include "image/code/hazards.h"
#include "image/site.h"

#define CYC_MAX_EXITS 6

/* How the stop that ends a call is told from another activation's. */
enum cyc_pairing {
	CYC_PAIR_BY_SP,
	CYC_PAIR_BY_EXCEPTION, /* the same handler, or thread mode, is active */
	CYC_PAIR_ANY,
	CYC_PAIR_SWITCH, /* a context switch ends wherever a step leaves the handler */
};

struct cyc_call_site {
	struct cyc_site site;
	const struct cyc_function *function; /* that holds all of it; NULL if unknown */

	/* Of a region. To pair by sp, the size of the function's frame at each start and each end. */
	enum cyc_pairing pairing;
	uint32_t start_frames[CYC_SITE_MAX_COPIES], end_frames[CYC_SITE_MAX_COPIES];

	/* All of its return instructions and those of its tail calls, or none. A step from one reaches a
	 * return address that no breakpoint does. For a region, the ways out of its function. */
	uint32_t exits[CYC_MAX_EXITS];
	size_t exit_count;
	uint32_t only_return; /* where its one call in the image returns to, or 0 */

	/* Each is true if the image does not show otherwise. */
	bool entry_is_loop;
	bool may_recurse;
	bool may_miss_end; /* a region; or a function in a program that has longjmp or exceptions */
	bool may_call;
	bool may_request; /* an exception, by a write to the System Control Space */
	bool may_svc;
	bool may_break; /* by a BKPT instruction */

	bool switches_stack;
	bool names_counter;
	bool names_software_irq;
	/* Where a call begins to wait: */
	struct cyc_places sleeps; /* at once */
	struct cyc_places yields; /* at once; its SVC handler switches tasks there */
	struct cyc_places spins;  /* on coming there again */
	struct cyc_places polls;  /* the same, if the loop's pointer turns out to lead to RAM */
};

/* What is the same for all sites. */
struct cyc_site_context {
	struct cyc_image *image; /* may be NULL */
	struct cyc_places sleeps;
	struct cyc_hazards svc;
	uint32_t software_irq; /* see cyc_chip; the caller sets it */
	bool jumps_far;
	bool wants_only_return; /* it takes a pass over the whole image */
};

/* svc_handler may be NULL. */
int cyc_site_context_make(struct cyc_image *image, const uint32_t *svc_handler,
			  struct cyc_site_context *context, struct cyc_error *err);

/* Fills in all but site->site. */
int cyc_call_site_analyse(struct cyc_call_site *site, const struct cyc_site_context *context,
			  struct cyc_error *err);

bool cyc_call_site_is_exit(const struct cyc_call_site *site, uint32_t address);

#endif
