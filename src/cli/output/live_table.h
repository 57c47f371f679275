/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_CLI_OUTPUT_LIVE_TABLE_H
#define CYC_CLI_OUTPUT_LIVE_TABLE_H

#include "result/values.h"

/* Draws the watched variables on standard error, a terminal, below the cursor's line, and goes back to that
 * line. What does not fit the terminal is left out. */
void cyc_live_table_draw(const struct cyc_values *values, size_t rows, size_t columns);

#endif
