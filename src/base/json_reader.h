/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_BASE_JSON_READER_H
#define CYC_BASE_JSON_READER_H

#include <jansson.h>

/* json_loadb(), but text that holds more than max_values values is refused before its tree is built, which
 * takes up to 50 times the size of the text. bytes may be NULL if size is 0, and problem may be NULL. */
json_t *cyc_json_read(const char *bytes, size_t size, size_t max_values, size_t flags, json_error_t *problem);

/* Makes every string in a tree clean text, newlines aside, and drops the members whose keys are not. */
void cyc_json_clean(json_t *json);

#endif
