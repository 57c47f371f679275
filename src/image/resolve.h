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

int cyc_site_resolve_name(struct cyc_image *image, const char *what, struct cyc_site *site,
			  struct cyc_error *err);
int cyc_site_resolve_region(struct cyc_image *image, const char *from, const char *to, struct cyc_site *site,
			    struct cyc_error *err);

/* The colon of file.c:LINE, or NULL if the text is something else. */
const char *cyc_site_line_colon(const char *text);

/* The function or label of that exact name, or NULL. */
const struct cyc_symbol *cyc_site_code_symbol(const struct cyc_image *image, const char *text);

#endif
