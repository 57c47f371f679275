/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/gate/diff.h"

#include "report/json_writer.h"
#include "report/phrases.h"

#include <math.h>

#define CLOCK_TOLERANCE 0.02
#define NOTABLE_CHANGE 0.01

static const char *const kind_names[] = { "same", "unclear", "faster", "slower", "new",
					  "gone", "untimed", "unlike", "dropped" };

static bool has_old_figure(const struct cyc_change *change)
{
	return change->kind != CYC_CHANGE_NEW && change->kind != CYC_CHANGE_UNTIMED;
}

static bool has_new_figure(const struct cyc_change *change)
{
	return change->kind != CYC_CHANGE_GONE && change->kind != CYC_CHANGE_UNTIMED;
}

static struct cyc_label format_figure(const struct cyc_change *change, double figure)
{
	return change->is_share ? cyc_format_share(figure) : cyc_format_cycles(figure);
}

static enum cyc_style style_of(const struct cyc_change *change)
{
	if (change->fails)
		return CYC_STYLE_BAD;
	if (change->kind == CYC_CHANGE_SAME)
		return CYC_STYLE_FAINT;
	return change->kind == CYC_CHANGE_FASTER ? CYC_STYLE_GOOD : CYC_STYLE_WARNING;
}

static void write_row(struct cyc_page *page, const struct cyc_change *change)
{
	const bool paired = change->kind < CYC_CHANGE_NEW;

	cyc_page_cell(page, CYC_STYLE_PLAIN, "%s%s%s%s", change->name, change->aspect ? " " : "",
		      change->aspect ? change->aspect : "", change->clean_only ? " (clean)" : "");
	cyc_page_cell(page, CYC_STYLE_PLAIN, "%s",
		      has_old_figure(change) ? format_figure(change, change->before).text : "");
	cyc_page_cell(page, CYC_STYLE_PLAIN, "%s",
		      has_new_figure(change) ? format_figure(change, change->after).text : "");
	cyc_page_cell(page, style_of(change), "%s",
		      paired ? cyc_phrase("%+.2f%%", change->change * 100).text : "");
	cyc_page_cell(page, CYC_STYLE_FAINT, "%s",
		      paired ? cyc_phrase("%s%.2f%%", cyc_page_plus_minus(page), change->noise * 100).text
			     : "");
	cyc_page_cell(page, style_of(change), "%s%s", kind_names[change->kind],
		      change->fails ? ", fails" : "");
}

static void write_table(const struct cyc_diff *diff, struct cyc_page *page, bool shares)
{
	cyc_page_gap(page);
	cyc_page_table(page, "lrrrrl",
		       shares ? "share of samples|old|new|change|noise|"
			      : "mean cycles|old|new|change|noise|");
	for (size_t i = 0; i < diff->changes.count; i++)
		if (diff->changes.items[i].is_share == shares)
			write_row(page, &diff->changes.items[i]);
	cyc_page_table_end(page);
}

/* A path that is seldom taken makes the noise great, and its callee is still worth naming. */
static bool has_cause(const struct cyc_change *change)
{
	return change->cause.node && change->kind < CYC_CHANGE_NEW &&
	       (change->kind == CYC_CHANGE_SLOWER || change->change >= NOTABLE_CHANGE);
}

static void write_causes(const struct cyc_diff *diff, struct cyc_page *page)
{
	for (size_t i = 0; i < diff->changes.count; i++)
		if (has_cause(&diff->changes.items[i]))
			cyc_page_heading(page, diff->changes.items[i].name, "a mean call now spends %s",
					 cyc_tree_cause_phrase(&diff->changes.items[i].cause).text);
}

static const char *title_of(const struct cyc_summary *summary, const char *otherwise)
{
	return summary->label ? summary->label : otherwise;
}

static void write_failures(const struct cyc_diff *diff, struct cyc_page *page)
{
	size_t gone = 0;
	size_t untimed = 0;
	size_t unlike = 0;

	for (size_t i = 0; i < diff->changes.count; i++) {
		const struct cyc_change *change = &diff->changes.items[i];

		gone += change->fails && change->kind == CYC_CHANGE_GONE;
		untimed += change->fails && change->kind == CYC_CHANGE_UNTIMED;
		unlike += change->kind == CYC_CHANGE_UNLIKE || change->kind == CYC_CHANGE_DROPPED;
	}
	if (unlike)
		cyc_page_line(page, CYC_STYLE_BAD, "Failed: %s cannot be compared.",
			      cyc_phrase_count(unlike, "figure").text);
	if (diff->failures > gone + untimed + unlike)
		cyc_page_line(page, CYC_STYLE_BAD, "Failed: %s over %g%% slower.",
			      cyc_phrase_count(diff->failures - gone - untimed - unlike, "figure").text,
			      diff->limit * 100);
	if (gone)
		cyc_page_line(page, CYC_STYLE_BAD, "Failed: %s no longer measured.",
			      cyc_phrase_count(gone, "figure").text);
	if (untimed)
		cyc_page_line(page, CYC_STYLE_BAD, "Failed: no call was timed for %s.",
			      cyc_phrase_count(untimed, "name").text);
}

static void write_remarks(const struct cyc_diff *diff, struct cyc_page *page, const size_t *counts)
{
	const double old_hz = diff->before->clock_hz;
	const double new_hz = diff->after->clock_hz;

	cyc_page_gap(page);
	if (counts[CYC_CHANGE_UNLIKE])
		cyc_page_line(page, CYC_STYLE_WARNING,
			      "Unlike: one result has own time, and the other has elapsed time with "
			      "interrupts. Measure both with the same method and options.");
	if (counts[CYC_CHANGE_DROPPED])
		cyc_page_line(page, CYC_STYLE_WARNING,
			      "Dropped: the new run lost clearly more of its calls, and they may be the slow "
			      "ones. Its report says why.");
	if (counts[CYC_CHANGE_UNCLEAR])
		cyc_page_line(page, CYC_STYLE_WARNING,
			      "Unclear: over the limit, but within the noise. More calls (-n) will tell; "
			      "with bounds, a higher --speed or another --method.");
	if (old_hz > 0 && new_hz > 0 && fabs(new_hz / old_hz - 1) > CLOCK_TOLERANCE)
		cyc_page_line(page, CYC_STYLE_WARNING,
			      "The clocks differ, %s and %s; cycles are compared, not time.",
			      cyc_format_frequency(old_hz).text, cyc_format_frequency(new_hz).text);
	if (diff->before->incomplete)
		cyc_page_line(page, CYC_STYLE_WARNING, "The old result is incomplete.");
	if (diff->after->incomplete)
		cyc_page_line(page, CYC_STYLE_WARNING, "The new result is incomplete.");
	if (diff->failures)
		write_failures(diff, page);
	else if (diff->gated && !diff->after->incomplete)
		cyc_page_line(page, CYC_STYLE_GOOD, "Passed: nothing is clearly over %g%% slower.",
			      diff->limit * 100);
}

int cyc_diff_write_page(const struct cyc_diff *diff, struct cyc_page *page, struct cyc_error *err)
{
	size_t counts[CYC_COUNT(kind_names)] = { 0 };

	for (size_t i = 0; i < diff->changes.count; i++)
		counts[diff->changes.items[i].kind]++;
	cyc_page_line(page, CYC_STYLE_STRONG, "From %s to %s: %zu slower, %zu faster, %zu within noise",
		      title_of(diff->before, "old"), title_of(diff->after, "new"), counts[CYC_CHANGE_SLOWER],
		      counts[CYC_CHANGE_FASTER], counts[CYC_CHANGE_SAME] + counts[CYC_CHANGE_UNCLEAR]);
	write_table(diff, page, false);
	write_table(diff, page, true);
	write_causes(diff, page);
	write_remarks(diff, page, counts);
	return cyc_page_finish(page, err);
}

void cyc_diff_write_json(const struct cyc_diff *diff, FILE *out)
{
	struct cyc_json json = { .out = out };

	cyc_json_open(&json, NULL, '{');
	cyc_json_count(&json, "schema", 1);
	if (diff->gated)
		cyc_json_number(&json, "max_regression", diff->limit);
	cyc_json_count(&json, "failures", diff->failures);
	if (diff->after->incomplete)
		cyc_json_bool(&json, "incomplete", true);
	cyc_json_open(&json, "changes", '[');
	for (size_t i = 0; i < diff->changes.count; i++) {
		const struct cyc_change *change = &diff->changes.items[i];

		cyc_json_open_flat(&json, NULL, '{');
		cyc_json_string(&json, "name", change->name);
		cyc_json_string(&json, "series", change->aspect);
		cyc_json_string(&json, "figure",
				change->is_share     ? "share"
				: change->clean_only ? "clean.mean"
						     : "mean");
		if (has_old_figure(change))
			cyc_json_number(&json, "old", change->before);
		if (has_new_figure(change))
			cyc_json_number(&json, "new", change->after);
		if (change->kind < CYC_CHANGE_NEW) {
			cyc_json_number(&json, "change", change->change);
			cyc_json_number(&json, "noise", change->noise);
		}
		if (has_cause(change)) {
			cyc_json_string(&json, "callee", change->cause.node->name);
			cyc_json_number(&json, "callee_cycles", change->cause.cycles);
		}
		cyc_json_string(&json, "verdict", kind_names[change->kind]);
		cyc_json_bool(&json, "fails", change->fails);
		cyc_json_close(&json, '}');
	}
	cyc_json_close(&json, ']');
	cyc_json_close(&json, '}');
}
