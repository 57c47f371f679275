/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_CLI_SESSION_H
#define CYC_CLI_SESSION_H

#include "cli/output/output.h"
#include "cli/remote/remote.h"
#include "measure/choose.h"

/* A live view of a job. Its functions get the context of its sink. */
struct cyc_viewer {
	struct cyc_sink sink; /* gets the events, and passes them on to the output */
	int (*turn)(void *context, bool *quit, struct cyc_error *err); /* after each step */
	void (*end)(void *context); /* once the job is over or failed to start; before anything is printed */
};

/* The values of -e. */
struct cyc_elf_list {
	const char *files[CYC_IMAGE_MAX_FILES];
	size_t count;
};

int cyc_elf_list_add(struct cyc_elf_list *list, const char *text, struct cyc_error *err);

/* What the commands that need a board share: its options, opening it, and running a job on it. */
struct cyc_session {
	struct cyc_probe_options probe;
	struct cyc_elf_list elf;
	uint32_t offset;
	struct cyc_request request;
	struct cyc_remote remote;

	struct cyc_image *image;
	struct cyc_target *target;
	struct cyc_output output;
	const struct cyc_viewer *viewer; /* may be NULL */
};

/* Their settings are a struct cyc_session. */
extern const struct cyc_option cyc_image_options[];
extern const struct cyc_option cyc_probe_option_table[];

/* Those of `sample` and `top`; their settings are a struct cyc_request. */
extern const struct cyc_option cyc_sample_options[];

/* Parses the options of a command that runs a job: its own, whose settings are session->request, then the
 * image's, the probe's and the output's. */
int cyc_session_parse(struct cyc_session *session, const struct cyc_command *command,
		      const struct cyc_option *options, int argc, char **argv, struct cyc_operands *operands,
		      struct cyc_error *err);

/* Options that `measure`, `tree` and `irq` share; their settings are a struct cyc_request. */
int cyc_session_set_method(void *settings, const char *text, struct cyc_error *err);
int cyc_session_set_count(void *settings, const char *text, struct cyc_error *err);
int cyc_session_set_duration(void *settings, const char *text, struct cyc_error *err);
int cyc_session_set_timeout(void *settings, const char *text, struct cyc_error *err);
int cyc_session_set_freeze(void *settings, const char *text, struct cyc_error *err);

/* What `decode` shares: the value of --clock, and -e with --offset. Without a file, image stays as it is. */
int cyc_session_parse_clock(const char *text, uint64_t *hz, struct cyc_error *err);
int cyc_session_open_elf(const struct cyc_elf_list *elf, uint32_t offset, struct cyc_image **image,
			 struct cyc_error *err);

int cyc_session_open_image(struct cyc_session *session, struct cyc_error *err);
int cyc_session_open_target(struct cyc_session *session, struct cyc_error *err);

/* Runs session->request to its end or to a signal, and prints and saves what it found, even if it then
 * failed. Returns an exit status or a negative code. */
int cyc_session_run(struct cyc_session *session, struct cyc_error *err);

void cyc_session_release(struct cyc_session *session);

/* --format text|json, for the commands that print no result; its settings are a bool, true for JSON. */
extern const struct cyc_option cyc_text_or_json_options[];

#endif
