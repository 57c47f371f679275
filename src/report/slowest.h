/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_REPORT_SLOWEST_H
#define CYC_REPORT_SLOWEST_H

/* The slowest call, and the values that were recorded with each call. */

#include "report/json_writer.h"
#include "report/page.h"
#include "result/result.h"

void cyc_slowest_write_text(struct cyc_page *page, const struct cyc_result *result,
			    const struct cyc_slowest *slowest);
void cyc_slowest_write_json(struct cyc_json *json, const struct cyc_result *result,
			    const struct cyc_slowest *slowest);

/* Writes the key "values", if the call has any. */
void cyc_recorded_write_json(struct cyc_json *json, const struct cyc_result *result,
			     const struct cyc_call *call);

#endif
