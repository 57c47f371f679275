/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/top/top.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/session.h"

#include <string.h>
#include <unistd.h>

#define SCREEN_WINDOW_NS (2 * CYC_NS_PER_S)
#define SCREEN_EVERY_NS (500 * CYC_NS_PER_MS)
#define PLAIN_EVERY_NS CYC_NS_PER_S
#define PLAIN_ROWS 10
/* Nothing is sampled while the view is made, so a costly one is made less often. */
#define SAMPLING_TO_DRAWING 10

struct top {
	struct cyc_output *output;
	struct cyc_top_window window;
	struct cyc_top_screen screen;
	char notice[CYC_ERROR_MAX];
	bool begun;
	uint64_t due_ns;
};

static int emit(void *context, const struct cyc_event *event, struct cyc_error *err)
{
	struct top *top = context;
	const struct cyc_sink sink = cyc_output_sink(top->output);
	const int status = cyc_sink_emit(&sink, event, err);

	if (event->kind == CYC_EVENT_NOTICE && !event->notice.is_failure) {
		cyc_text_copy(top->notice, sizeof(top->notice), event->notice.text);
		top->notice[strcspn(top->notice, "\n")] = '\0';
		cyc_text_clean(top->notice);
		if (!top->screen.terminal)
			fprintf(stderr, "cyccnt: %s\n", top->notice);
	}
	return status ? status : cyc_top_window_add(&top->window, event, err);
}

static int print_rows(const struct top *top, enum cyc_view view, const char *mark, struct cyc_error *err)
{
	const size_t limit = top->output->report.limit;
	struct cyc_rows rows;
	const int status =
		cyc_rows_build(top->window.recent,
			       &(struct cyc_rows_request){ .view = view, .with_states = true }, &rows, err);

	for (size_t i = 0; i < CYC_MIN(rows.count, limit ? limit : PLAIN_ROWS); i++) {
		const struct cyc_row *row = &rows.items[i];
		const bool called = view == CYC_VIEW_STACK && row->function;

		printf("%8s  %s%s%s%s\n", cyc_format_share(row->share.share).text,
		       row->kind == CYC_ROW_HANDLER ? "handler " : mark, row->name, called ? " from " : "",
		       called ? row->function->name : "");
	}
	cyc_rows_release(&rows);
	return status;
}

/* Any format but text is for a program, which must get the result and nothing else. */
static int print_block(struct top *top, bool *quit, struct cyc_error *err)
{
	const struct cyc_result *whole = top->output->result;
	const enum cyc_view view = top->output->report.by;
	int status = cyc_top_window_update(&top->window, whole, err);

	if (status || !cyc_output_is_text(top->output))
		return status;
	printf("%.0f s: %s, %s\n", cyc_seconds(whole->progress.ns),
	       top->window.recent->functions.total
		       ? cyc_phrase("load %.1f%%", 100 * cyc_top_load(top->window.recent)).text
		       : "no samples",
	       cyc_top_vitals(&top->window, whole).text);
	status = print_rows(top, view, view == CYC_VIEW_TASK ? "task " : "", err);
	if (!status && view == CYC_VIEW_FUNCTION)
		status = print_rows(top, CYC_VIEW_TASK, "task ", err);
	putchar('\n');
	/* As after `| head`. If it is worse than that, printing the result will say so. */
	*quit = fflush(stdout) != 0;
	return status;
}

/* Only once the job runs, so that a failure to start leaves the terminal alone. */
static void begin(struct top *top)
{
	const uint64_t now = cyc_clock_now();

	top->begun = true;
	top->window.last_slice_ns = now;
	top->window.length_ns = PLAIN_EVERY_NS;
	top->due_ns = now + PLAIN_EVERY_NS;
#if HAVE_CURSES
	top->screen = (struct cyc_top_screen){ .window = &top->window,
					       .whole = top->output->result,
					       .notice = top->notice,
					       .view = top->output->report.by };
	if (cyc_top_screen_open(&top->screen)) {
		top->window.length_ns = SCREEN_WINDOW_NS;
		top->due_ns = now;
	}
#else
	if (isatty(STDOUT_FILENO))
		fputs("cyccnt: this build lacks ncursesw, so top prints plain lines\n", stderr);
#endif
}

static int show(struct top *top, bool *quit, struct cyc_error *err)
{
#if HAVE_CURSES
	if (top->screen.terminal)
		return cyc_top_screen_update(&top->screen, err);
#endif
	return print_block(top, quit, err);
}

static int turn(void *context, bool *quit, struct cyc_error *err)
{
	struct top *top = context;
	int status = 0;

	if (!top->begun)
		begin(top);

	const uint64_t now = cyc_clock_now();
	const uint64_t every_ns = top->screen.terminal ? SCREEN_EVERY_NS : PLAIN_EVERY_NS;

	if (now >= top->due_ns) {
		status = show(top, quit, err);
		top->due_ns =
			CYC_MAX(top->due_ns + every_ns, now + SAMPLING_TO_DRAWING * (cyc_clock_now() - now));
		if (top->due_ns < now + every_ns / 2)
			top->due_ns = now + every_ns;
	}
#if HAVE_CURSES
	if (!status && top->screen.terminal)
		status = cyc_top_screen_listen(&top->screen, quit, err);
#endif
	return status;
}

static void end(void *context)
{
	struct top *top = context;

#if HAVE_CURSES
	cyc_top_screen_close(&top->screen);
#endif
	cyc_top_window_release(&top->window);
	top->window = (struct cyc_top_window){ 0 };
}

static int run(const struct cyc_command *command, int argc, char **argv, struct cyc_error *err)
{
	struct top top = { 0 };
	const struct cyc_viewer viewer = { { emit, &top }, turn, end };
	struct cyc_session session = { .request = cyc_request_make(CYC_JOB_SAMPLE), .viewer = &viewer };
	struct cyc_operands operands;
	int status = cyc_session_parse(&session, command, cyc_sample_options, argc, argv, &operands, err);

	top.output = &session.output;
	if (!status && cyc_remote_wanted(&session.remote))
		status = cyc_fail(err, CYC_INVALID,
				  "top needs a probe on this host, which --remote '' selects; for a daemon's "
				  "board, open "
				  "its status page or use 'cyccnt sample'");
	if (!status) {
		session.output.quiet = true;
		status = cyc_session_run(&session, err);
	}
	cyc_session_release(&session);
	return status;
}

const struct cyc_command cyc_command_top = {
	.name = "top",
	.operands = "",
	.summary = "watch the load and the hottest functions, live",
	.details = "Samples as 'cyccnt sample' does, and shows the last two seconds. Enter opens a\n"
		   "function's source lines, Tab changes the view, and q ends it with a report of the\n"
		   "whole run. Through a pipe it prints plain lines, once a second.\n\n"
		   "  cyccnt top -e firmware.elf --tasks",
	.run = run,
};
