/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Watched variables in each format that can hold them. Nothing is written if the result has none. */
#ifndef CYC_REPORT_VARIABLES_H
#define CYC_REPORT_VARIABLES_H

#include "report/json_writer.h"
#include "report/page.h"
#include "result/values.h"

/* The table alone, and the section of the report that holds it. */
void cyc_variables_table(struct cyc_page *page, const struct cyc_values *values);
void cyc_variables_text(struct cyc_page *page, const struct cyc_values *values);

/* Members of an open object: the figures, and the data of the HTML report's plots. */
void cyc_variables_json(struct cyc_json *json, const struct cyc_values *values);
void cyc_variables_plots(struct cyc_json *json, const struct cyc_values *values);

/* A number, or null for NaN and infinity. */
void cyc_json_value(struct cyc_json *json, const char *key, const struct cyc_value_type *type,
		    union cyc_value value);

#endif
