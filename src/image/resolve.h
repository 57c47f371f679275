/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of cyc_site_resolve(). Private to this folder. */
#ifndef CYC_IMAGE_RESOLVE_H
#define CYC_IMAGE_RESOLVE_H

#include "image/internal.h"
#include "image/site.h"

/* A list in a message stops after this many. */
#define CYC_MAX_LISTED 10

/* Adds a sentence to the site's note. */
void cyc_site_note(struct cyc_site *site, const char *format, ...) CYC_PRINTF(2, 3);

/* Drops the Thumb bit; fails if the image (which may be NULL) shows that no instruction starts there. */
int cyc_site_parse_address(const struct cyc_image *image, const char *text, uint32_t *address,
			   struct cyc_error *err);

/* more is NULL where inlined copies cannot be timed. */
int cyc_site_resolve_name(struct cyc_image *image, const char *what, struct cyc_site *site,
			  struct cyc_site_list *more, struct cyc_error *err);
int cyc_site_resolve_region(struct cyc_image *image, const char *from, const char *to, struct cyc_site *site,
			    struct cyc_error *err);

/* The inlined copies of kept, or if that is NULL of the function with this name. */
struct cyc_inlined_query {
	struct cyc_image *image;
	const struct cyc_symbol *kept;
	const char *name;
	const char *file; /* or NULL */
};

bool cyc_inlined_exists(const struct cyc_inlined_query *query);

/* Fails with a list of the copies. */
int cyc_inlined_refuse(const struct cyc_inlined_query *query, const char *reason, struct cyc_error *err);
void cyc_inlined_note_missed(const struct cyc_inlined_query *query, struct cyc_site *site);

/* Names the site after copies that exist; fails if they are of several functions. */
int cyc_inlined_name(const struct cyc_inlined_query *query, struct cyc_site *site, struct cyc_error *err);

/* Adds the copies that can be timed, and tells of all in the site's note. */
int cyc_inlined_collect(const struct cyc_inlined_query *query, struct cyc_site *site,
			struct cyc_site_list *copies, struct cyc_error *err);

/* The colon of file.c:LINE, or NULL if the text is something else. */
const char *cyc_site_line_colon(const char *text);

/* The function or label of that exact name, or NULL. */
const struct cyc_symbol *cyc_site_code_symbol(const struct cyc_image *image, const char *text);

#endif
