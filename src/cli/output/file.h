/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_CLI_OUTPUT_FILE_H
#define CYC_CLI_OUTPUT_FILE_H

#include "base/replace.h"

#include <stdio.h>

/* Fails if path could not be written, and changes nothing. */
int cyc_output_file_check(const char *path, struct cyc_error *err);

/* True for a plain file that is not empty. */
bool cyc_output_file_has_content(const char *path);

/* Fails if writing path would destroy input. */
int cyc_output_file_spare(const char *path, const char *input, struct cyc_error *err);

/* A file that takes its name only once it is whole, so that a failure leaves the old one. */
struct cyc_output_file {
	FILE *out;
	const char *path;
	struct cyc_replacement replacement; /* none for a device or a pipe, which is written in place */
};

int cyc_output_file_open(const char *path, struct cyc_output_file *file, struct cyc_error *err);

/* Keeps the file if status is 0, and returns status or its own failure. */
int cyc_output_file_close(struct cyc_output_file *file, int status, struct cyc_error *err);

#endif
