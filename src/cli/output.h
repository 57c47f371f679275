/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_CLI_OUTPUT_H
#define CYC_CLI_OUTPUT_H

#include "cli/cli.h"
#include "image/image.h"
#include "report/report.h"

/* Where a command's findings go: standard output, -o files, a recording, the budgets, and on standard
 * error the notices and the progress line. */
struct cyc_output;

/* --format, -o, --label, --budget and the like; their settings are a struct cyc_output. */
extern const struct cyc_option cyc_output_options[];

int cyc_output_new(struct cyc_output **output, struct cyc_error *err);
void cyc_output_free(struct cyc_output *output);

/* Call it before measuring: it refuses files that cannot be written. image may be NULL. For the progress
 * line, calls_wanted is the number for each timing and duration_ns the run's length; 0 where open. */
int cyc_output_begin(struct cyc_output *output, struct cyc_image *image, uint64_t calls_wanted,
		     uint64_t duration_ns, struct cyc_error *err);

/* Only that refusal, for a result that will be made elsewhere. */
int cyc_output_check_files(const struct cyc_output *output, struct cyc_error *err);

struct cyc_sink cyc_output_sink(struct cyc_output *output);

/* True once a call, a drop, a sample or an interrupt has come. */
bool cyc_output_has_figures(const struct cyc_output *output);

/* Prints and saves the result. Returns the exit status that it earns (done, over budget, incomplete), or a
 * negative code. Without this call, files named by -o stay as they were. */
int cyc_output_end(struct cyc_output *output, struct cyc_error *err);

/* In place of begin, sink and end: prints and saves a result that was made elsewhere. */
int cyc_output_show(struct cyc_output *output, struct cyc_result *result, struct cyc_error *err);

/* Fails if -o names a file that the command reads. */
int cyc_output_spare(const struct cyc_output *output, const char *input, struct cyc_error *err);

/* What the sink has added up so far, for a live view; NULL before cyc_output_begin(). */
const struct cyc_result *cyc_output_result(const struct cyc_output *output);

/* What the options ask for. */
const struct cyc_format *cyc_output_format(const struct cyc_output *output);
const struct cyc_report *cyc_output_report(const struct cyc_output *output);

/* Keeps the progress line, calls and notices off standard error, for a command that owns the screen. */
void cyc_output_quiet(struct cyc_output *output);

/* What a stream can show, by whether it is a terminal, NO_COLOR, TERM and the locale's variables. */
bool cyc_stream_has_colour(FILE *stream);
bool cyc_stream_has_unicode(FILE *stream);

#endif
