/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_ASCEND_NUMBER_H
#define CYC_ASCEND_NUMBER_H

#include "base/error.h"

#include <stdint.h>

/* A count as a spreadsheet saves it: 1234, 1,234, 1.234, 1 234, 1'234, 1234.00, ="1234", 0x4d2. No digit is
 * ever guessed. An empty cell and -1 are all ones. */
int cyc_parse_cell(const char *text, uint64_t *value, struct cyc_error *err);

#endif
