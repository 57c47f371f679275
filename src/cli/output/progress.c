/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/output/progress.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/output/live_table.h"
#include "cli/terminal.h"
#include "report/phrases.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define REDRAW_NS (100 * CYC_NS_PER_MS)
/* A call after so long a pause was probably brought about by hand, and someone waits to see it. */
#define SLOW_CALL_NS (400 * CYC_NS_PER_MS)

void cyc_progress_begin(struct cyc_progress *progress, uint64_t calls_wanted, uint64_t duration_ns,
			bool holds_notes)
{
	*progress = (struct cyc_progress){
		.holds_notes = holds_notes,
		.calls_wanted = calls_wanted,
		.duration_ns = duration_ns,
		.on_terminal = cyc_stream_is_terminal(stderr),
		.drawn_at_ns = cyc_clock_now(),
		.last_call_ns = cyc_clock_now(),
	};
}

void cyc_progress_clear(struct cyc_progress *progress)
{
	if (progress->drawn)
		fputs(progress->has_table ? "\r\033[J" : "\r\033[K", stderr);
	progress->drawn = false;
}

static struct cyc_phrase describe_work(const struct cyc_progress *progress, const struct cyc_result *result)
{
	const size_t series = result->timings.count + result->irqs.count;
	uint64_t calls = 0;

	if (result->values.variables.count)
		return cyc_phrase_count(cyc_values_count(&result->values), "sample");
	if (!series || result->functions.total)
		return cyc_phrase_count(result->functions.total, "sample");
	for (size_t i = 0; i < result->timings.count; i++)
		calls += cyc_series_size(&result->timings.items[i].series, CYC_GROUP_ALL);
	for (size_t i = 0; i < result->irqs.count; i++)
		calls += cyc_irq_count(&result->irqs.items[i]);
	if (!progress->calls_wanted)
		return cyc_phrase_count(calls, "call");
	return cyc_phrase("%s of %s", cyc_format_count(calls).text,
			  cyc_phrase_count(progress->calls_wanted * series, "call").text);
}

static void draw(struct cyc_progress *progress, const struct cyc_result *result)
{
	const uint64_t now = cyc_clock_now();
	struct winsize size = { 0 };

	if (!progress->on_terminal || now - progress->drawn_at_ns < REDRAW_NS)
		return;

	const struct cyc_phrase end =
		progress->duration_ns
			? cyc_phrase(" of %s", cyc_format_seconds(cyc_seconds(progress->duration_ns)).text)
			: cyc_phrase("%s", progress->calls_wanted ? "" : "; Ctrl-C ends it");
	const struct cyc_phrase line = cyc_phrase("%s, %.1f s%s", describe_work(progress, result).text,
						  cyc_seconds(result->progress.ns), end.text);

	/* A line that wraps cannot be drawn over. */
	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	fprintf(stderr, "\r%.*s\033[K", size.ws_col ? size.ws_col - 1 : 79, line.text);
	progress->has_table = result->values.variables.count;
	if (progress->has_table)
		cyc_live_table_draw(&result->values, size.ws_row ? size.ws_row : 24,
				    size.ws_col ? size.ws_col : 80);
	progress->drawn = true;
	progress->drawn_at_ns = now;
}

static void show_call(struct cyc_progress *progress, const struct cyc_result *result,
		      const struct cyc_call_event *event)
{
	const struct cyc_timing *timing = &result->timings.items[event->id];
	const struct cyc_call *call = &event->call;
	const uint64_t now = cyc_clock_now();
	const bool slow = now - progress->last_call_ns >= SLOW_CALL_NS;

	progress->last_call_ns = now;
	if (!slow)
		return;
	cyc_progress_clear(progress);
	fprintf(stderr, "%s: call %s: ", timing->name,
		cyc_format_count(cyc_series_size(&timing->series, CYC_GROUP_ALL)).text);
	if (call->low != call->high)
		fprintf(stderr, "%s to ", cyc_format_count(call->low).text);
	fputs(cyc_phrase_count(call->high, "cycle").text, stderr);
	if (result->clock.hz)
		fprintf(stderr, " (%s%s)", call->low != call->high ? "about " : "",
			cyc_format_time(result, (double)call->cycles).text);
	fputs(call->interrupted ? ", interrupted\n" : "\n", stderr);
}

static void show_notice(struct cyc_progress *progress, const struct cyc_notice_event *notice)
{
	char text[CYC_ERROR_MAX];

	if (notice->is_failure || (progress->holds_notes && notice->level != CYC_NOTICE_STATUS))
		return;
	cyc_text_copy(text, sizeof(text), notice->text);
	cyc_progress_clear(progress);
	fprintf(stderr, "cyccnt: %s\n", cyc_text_clean_lines(text));
}

void cyc_progress_show(struct cyc_progress *progress, const struct cyc_result *result,
		       const struct cyc_event *event)
{
	if (event->kind == CYC_EVENT_NOTICE)
		show_notice(progress, &event->notice);
	else if (event->kind == CYC_EVENT_CALL)
		show_call(progress, result, &event->call);
	else if (result->timings.count > progress->timings || event->kind == CYC_EVENT_CLOCK)
		progress->last_call_ns = cyc_clock_now(); /* setting up is no pause of the firmware's */
	progress->timings = result->timings.count;
	if (event->kind == CYC_EVENT_CALL || event->kind == CYC_EVENT_PROGRESS)
		draw(progress, result);
}
