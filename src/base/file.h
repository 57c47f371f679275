/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_BASE_FILE_H
#define CYC_BASE_FILE_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

/* A whole file in memory, with a NUL after its last byte. free() its bytes. */
struct cyc_file {
	char *bytes;
	size_t size;
};

/* "-" is standard input. A file of more than limit bytes is refused. */
int cyc_file_read(const char *path, size_t limit, struct cyc_file *file, struct cyc_error *err);

/* Undoes what editors and spreadsheets do to text: drops a byte order mark, turns UTF-16 into UTF-8, and
 * every line ending into '\n'. It may still hold NUL bytes. */
int cyc_file_as_text(struct cyc_file *file, struct cyc_error *err);

#endif
