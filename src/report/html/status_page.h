/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_HTML_STATUS_PAGE_H
#define CYC_REPORT_HTML_STATUS_PAGE_H

#include <stdio.h>

#define CYC_STATUS_PAGE_MEDIA_TYPE "text/html; charset=utf-8"

/* Writes the daemon's status page; the caller checks out for write errors. The page is always the same and
 * holds no data, so it may be served without a token: it fetches api/v1/boards and each board's result,
 * relative to its own address, and asks for the token when they answer 401. It carries its own content
 * security policy; a header may add frame-ancestors, but must not forbid its inline script and style. */
void cyc_status_page_write(FILE *out);

#endif
