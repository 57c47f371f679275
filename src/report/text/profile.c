/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/text/text.h"

#include "base/clock.h"
#include "report/phrases.h"

#include <string.h>

#define ROWS_SHOWN 20
#define SIDE_ROWS_SHOWN 10
#define BAR_LENGTH 14

static void share_cells(struct cyc_page *page, const struct cyc_share *share)
{
	cyc_page_cell(page, CYC_STYLE_STRONG, "%s", cyc_format_share(share->share).text);
	/* Rounded up, so that no error shows as none. */
	cyc_page_cell(page, CYC_STYLE_FAINT, "%s%.2f", cyc_page_plus_minus(page),
		      share->error * 100 + 0.00499);
	cyc_page_cell(page, CYC_STYLE_PLAIN, "%s", cyc_format_count(share->samples).text);
}

/* What stands beside a row's name. */
static void context_cell(struct cyc_page *page, enum cyc_view view, const struct cyc_row *row)
{
	const char *text = row->kind == CYC_ROW_HANDLER ? "handler" : "";

	if (view == CYC_VIEW_INSTRUCTION && row->file) {
		cyc_page_cell(page, CYC_STYLE_FAINT, "%s:%u", cyc_path_tail(row->file), (unsigned)row->line);
		return;
	}
	if (view == CYC_VIEW_STACK)
		text = row->function ? row->function->name : "-";
	else if ((view == CYC_VIEW_LINE || view == CYC_VIEW_INLINED) && row->kind == CYC_ROW_CODE)
		text = !row->function                           ? ""
		       : strcmp(row->function->name, row->name) ? row->function->name
								: "";
	cyc_page_cell(page, view == CYC_VIEW_STACK ? CYC_STYLE_PLAIN : CYC_STYLE_FAINT, "%s", text);
}

static void write_rows(struct cyc_page *page, enum cyc_view view, const struct cyc_rows *rows, size_t limit)
{
	static const char *const titles[] = { "function|",     "function|inlined in",
					      "line|function", "instruction|line",
					      "task|",         "function|called by" };
	const size_t shown = CYC_MIN(rows->count, limit);
	const bool bars = view == CYC_VIEW_FUNCTION || view == CYC_VIEW_TASK;
	double rest = 0;

	cyc_page_table(page, "rrrlll", cyc_phrase("share|error|samples||%s", titles[view]).text);
	for (size_t i = 0; i < shown; i++) {
		const struct cyc_row *row = &rows->items[i];
		const double length = bars ? BAR_LENGTH * row->share.share / rows->items[0].share.share : 0;
		const double visible = length >= 0.5 ? length : 0;
		const bool state = row->kind == CYC_ROW_STATE;

		share_cells(page, &row->share);
		cyc_page_bar(page, state ? 0 : visible, state ? visible : 0);
		cyc_page_cell(page, state ? CYC_STYLE_FAINT : CYC_STYLE_PLAIN, "%s", row->name);
		context_cell(page, view, row);
	}
	cyc_page_table_end(page);
	for (size_t i = shown; i < rows->count; i++)
		rest += rows->items[i].share.share;
	if (shown < rows->count)
		cyc_page_text(page, CYC_STYLE_FAINT, "and %s more with %s; --limit all shows them",
			      cyc_format_count(rows->count - shown).text, cyc_format_share(rest).text);
}

static void write_heading(struct cyc_page *page, const struct cyc_result *result, enum cyc_view view)
{
	const uint64_t samples = result->functions.total;
	const double seconds = cyc_seconds(result->progress.ns);

	if (view == CYC_VIEW_TASK)
		cyc_page_heading(page, "Tasks", "%s",
				 cyc_phrase_count(result->task_shares.total, "sample").text);
	else if (view == CYC_VIEW_STACK)
		cyc_page_heading(page, "Callers", "%s, taken by halting",
				 cyc_phrase_count(result->stack_count, "stack").text);
	else if (seconds > 0)
		cyc_page_heading(page, "Profile", "%s, %s a second; errors at 95%% confidence",
				 cyc_phrase_count(samples, "sample").text,
				 cyc_format_count((uint64_t)((double)samples / seconds + 0.5)).text);
	else
		cyc_page_heading(page, "Profile", "%s; errors at 95%% confidence",
				 cyc_phrase_count(samples, "sample").text);
}

static int write_view(struct cyc_page *page, const struct cyc_report *report, enum cyc_view view,
		      struct cyc_error *err)
{
	const struct cyc_rows_request request = { .view = view, .with_states = true };
	const size_t usual = view == CYC_VIEW_STACK && view != report->by ? SIDE_ROWS_SHOWN : ROWS_SHOWN;
	struct cyc_rows rows;
	const int status = cyc_rows_build(report->result, &request, &rows, err);

	if (!status && rows.count) {
		write_heading(page, report->result, view);
		write_rows(page, view, &rows, report->limit ? report->limit : usual);
	}
	cyc_rows_release(&rows);
	return status;
}

int cyc_text_profile(struct cyc_page *page, const struct cyc_report *report, struct cyc_error *err)
{
	int status = write_view(page, report, report->by, err);

	if (!status && report->by == CYC_VIEW_FUNCTION)
		status = write_view(page, report, CYC_VIEW_TASK, err);
	if (!status && report->by == CYC_VIEW_FUNCTION)
		status = write_view(page, report, CYC_VIEW_STACK, err);
	return status;
}
