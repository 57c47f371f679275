/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_IMAGE_SITE_H
#define CYC_IMAGE_SITE_H

#include "image/image.h"

enum cyc_site_kind {
	CYC_SITE_FUNCTION,
	CYC_SITE_REGION,
};

#define CYC_SITE_MAX_COPIES 8
#define CYC_SITE_MAX_INLINED 64

/* Addresses in order. */
struct cyc_copies {
	uint32_t addresses[CYC_SITE_MAX_COPIES];
	size_t count;
};

static inline bool cyc_copies_hold(const struct cyc_copies *copies, uint32_t address)
{
	for (size_t i = 0; i < copies->count; i++) {
		if (copies->addresses[i] == address)
			return true;
	}
	return false;
}

/* What the user asked to time, as addresses. */
struct cyc_site {
	enum cyc_site_kind kind;
	char name[256]; /* for reports: the function's name, or the region as typed */
	uint32_t from;
	uint32_t to; /* regions only */
	/* The compiler may have copied a region's first or last line onto several paths. from and to are the
	 * first of these. A function has one start and no end. */
	struct cyc_copies starts, ends;
	char note[512]; /* what the user should know of the choice (inlined copies, lines moved), or "" */

	bool is_inlined;     /* a region that is one copy of an inlined function; every way out is an end */
	uint32_t scope;      /* which copy, for this folder */
	bool starts_at_loop; /* a pass through that copy can come to its start again */
	bool leaves_caller;  /* it can also end by a return or a tail call, and may have no other end */
	bool misses_copies;  /* the function has inlined copies or clones that are not timed */
};

struct cyc_site_list {
	struct cyc_site *items;
	size_t count, capacity;
};

/* WHAT is func, file.c:func, a C++ or Rust name, an address, or FROM..TO of two file.c:LINE or addresses.
 * Without an image (NULL) only addresses work. Fails with CYC_INVALID, naming the candidates. */
int cyc_site_resolve(struct cyc_image *image, const char *what, struct cyc_site *site, struct cyc_error *err);

/* The same, for a method that can time inlined copies and clones too. site is the function if the compiler
 * has kept it, else its first copy, and has the note on all. more gets the other copies; free its items, also
 * after a failure. */
int cyc_site_resolve_copies(struct cyc_image *image, const char *what, struct cyc_site *site,
			    struct cyc_site_list *more, struct cyc_error *err);

#endif
