/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_HTML_QUOTES_H
#define CYC_REPORT_HTML_QUOTES_H

#include "base/array.h"
#include "report/phrases.h"

/* Lines of the source files that an image names, as they are on this machine now. */

struct cyc_quoted_file;

/* Zero-initialise it. */
struct cyc_quotes {
	CYC_ARRAY(struct cyc_quoted_file) files;
	size_t bytes; /* held by all files */
};

/* Clean text with spaces for tabs, cut where it is too long; empty if it cannot be had. line counts from 1.
 * path may be NULL, and must outlive quotes. */
struct cyc_phrase cyc_quotes_line(struct cyc_quotes *quotes, const struct cyc_image *image, const char *path,
				  uint32_t line);
void cyc_quotes_release(struct cyc_quotes *quotes);

#endif
