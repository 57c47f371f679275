/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_CLI_OUTPUT_OUTPUT_H
#define CYC_CLI_OUTPUT_OUTPUT_H

#include "cli/output/options.h"
#include "cli/output/progress.h"
#include "cli/output/recording.h"

/* Where a command's findings go: standard output, -o files, recordings, the budgets, and on standard error
 * the notices and the progress line. Zero-initialise it. */
struct cyc_output {
	struct cyc_output_settings settings;
	bool quiet;                /* keeps standard error clear, for a command that owns the screen */
	bool has_printed;          /* the caller has written standard output itself, as the figures came */
	bool notes_told;           /* on standard error, by the caller of cyc_output_show() */
	struct cyc_result *result; /* what the sink has added up; NULL before cyc_output_begin() */

	struct cyc_report report;
	bool kept_old_file; /* so a script must not take it for this run's */
	CYC_ARRAY(struct cyc_output_recording) recordings;
	struct cyc_progress progress;
};

/* Parses a command's own options, in groups, and then the output's. */
int cyc_output_parse(struct cyc_output *output, const struct cyc_command *command,
		     const struct cyc_option_group *groups, int argc, char **argv,
		     struct cyc_operands *operands, struct cyc_error *err);
void cyc_output_release(struct cyc_output *output);

/* Fails if -o names a file that the command reads. */
int cyc_output_spare(const struct cyc_output *output, const char *input, struct cyc_error *err);

/* Call it before measuring: it refuses files that cannot be written. image may be NULL. For the progress
 * line, calls_wanted is the number for each timing and duration_ns the run's length; 0 where open. */
int cyc_output_begin(struct cyc_output *output, struct cyc_image *image, uint64_t calls_wanted,
		     uint64_t duration_ns, struct cyc_error *err);

/* Only that refusal, for a result that will be made elsewhere. */
int cyc_output_check_files(const struct cyc_output *output, struct cyc_error *err);

struct cyc_sink cyc_output_sink(struct cyc_output *output);

/* True if standard output gets the text report, which has the notes. */
bool cyc_output_is_text(const struct cyc_output *output);

/* True if that report will stand on the same screen as standard error, so that notes should wait for it. */
bool cyc_output_holds_notes(const struct cyc_output *output);

/* Prints and saves the result. Returns the exit status that it earns (done, over budget, incomplete), or a
 * negative code. Without this call, files named by -o stay as they were. */
int cyc_output_end(struct cyc_output *output, struct cyc_error *err);

/* In place of that, after the failure in err: prints and saves any figures, and adds its own failure to err.
 */
void cyc_output_salvage(struct cyc_output *output, struct cyc_error *err);

/* In place of begin, sink and end: prints and saves a result that was made elsewhere. */
int cyc_output_show(struct cyc_output *output, struct cyc_result *result, struct cyc_error *err);

#endif
