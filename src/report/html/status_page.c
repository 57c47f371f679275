/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/html/status_page.h"

#include "report/html/html.h"

void cyc_status_page_write(FILE *out)
{
	cyc_html_begin(out, CYC_HTML_STATUS, "cyccntd");
	fputs("<pre id=\"plain\">This page needs scripts. The boards are listed at api/v1/boards.</pre>\n",
	      out);
	cyc_html_end(out, CYC_HTML_STATUS);
}
