/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_TEXT_TEXT_H
#define CYC_REPORT_TEXT_TEXT_H

#include "report/cores.h"
#include "report/page.h"
#include "report/report.h"

/* The sections of the text and Markdown reports. */

int cyc_text_timing(struct cyc_page *page, const struct cyc_report *report, size_t index,
		    struct cyc_error *err);
/* repeated: some core has several readings. */
void cyc_text_cores(struct cyc_page *page, const struct cyc_report *report, const struct cyc_cores *cores,
		    bool repeated);
void cyc_text_irq(struct cyc_page *page, const struct cyc_result *result, const struct cyc_irq *irq);
int cyc_text_profile(struct cyc_page *page, const struct cyc_report *report, struct cyc_error *err);
void cyc_text_listing(struct cyc_page *page, const struct cyc_report *report);

#endif
