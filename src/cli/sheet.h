/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_CLI_SHEET_H
#define CYC_CLI_SHEET_H

/* For the commands that describe a board in JSON, and print that or a sheet of text made from it. */

#include "cli/members.h"

/* Ends a line that has reached the column indent, and goes on under it where the text is too long. */
void cyc_sheet_wrap(const char *text, size_t indent);

void cyc_sheet_print_json(const json_t *root);

#endif
