/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CSV of watched variables, a row a sample, for a caller that writes it while the samples come. */
#ifndef CYC_REPORT_EXPORT_CSV_H
#define CYC_REPORT_EXPORT_CSV_H

#include "result/values.h"

#include <stdio.h>

void cyc_csv_sample_titles(FILE *out, const struct cyc_values *values);

/* row has a value for each variable. */
void cyc_csv_sample(FILE *out, const struct cyc_values *values, const struct cyc_sample_stamp *stamp,
		    const union cyc_value *row);

#endif
