/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_IMAGE_SITE_H
#define CYC_IMAGE_SITE_H

#include "image/image.h"

enum cyc_site_kind {
	CYC_SITE_FUNCTION,
	CYC_SITE_REGION,
};

/* What the user asked to time, as addresses. */
struct cyc_site {
	enum cyc_site_kind kind;
	char name[256]; /* for reports: the function's name, or the region as typed */
	uint32_t from;
	uint32_t to;    /* regions only */
	char note[512]; /* what the user should know of the choice (inlined copies, lines moved), or "" */
};

/* WHAT is func, file.c:func, a C++ or Rust name, an address, or FROM..TO of two file.c:LINE or addresses.
 * Without an image (NULL) only addresses work. Fails with CYC_INVALID, naming the candidates. */
int cyc_site_resolve(struct cyc_image *image, const char *what, struct cyc_site *site, struct cyc_error *err);

#endif
