/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_CLI_SHEET_H
#define CYC_CLI_SHEET_H

/* For the commands that describe a board in JSON, and print that or a sheet of text made from it. */

#include <jansson.h>

/* "" and 0 for a key that is missing. */
const char *cyc_sheet_text(const json_t *object, const char *key);
double cyc_sheet_number(const json_t *object, const char *key);

/* Ends a line that has reached the column indent, and goes on under it where the text is too long. */
void cyc_sheet_wrap(const char *text, size_t indent);

void cyc_sheet_print_json(const json_t *root);

#endif
