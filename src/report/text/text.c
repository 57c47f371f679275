/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/text/text.h"

#include "base/clock.h"
#include "report/masked.h"
#include "report/phrases.h"
#include "report/tree/write.h"
#include "report/variables.h"

static void write_head(struct cyc_page *page, const struct cyc_result *result)
{
	const char *image = result->image ? cyc_path_tail(cyc_image_info(result->image)->name) : "";
	const char *where = result->core ? result->core : result->chip;

	if (result->label)
		cyc_page_line(page, CYC_STYLE_STRONG, "%s", result->label);
	cyc_page_line(page, CYC_STYLE_FAINT, "%s%s%s%s%s", image, *image && where ? " on " : "",
		      where ? where : "", *image || where ? ", " : "", cyc_phrase_clock(result).text);
}

static void write_budgets(struct cyc_page *page, const struct cyc_budgets *budgets)
{
	const size_t failed = cyc_budgets_failed(budgets);

	if (failed)
		cyc_page_heading(page, "Budgets", "%zu of %zu failed", failed, budgets->count);
	else
		cyc_page_heading(page, "Budgets", "%zu of %zu met", budgets->count, budgets->count);
	cyc_page_table(page, "lll", page->markdown ? "verdict|budget|measured" : "");
	for (size_t i = 0; i < budgets->count; i++) {
		const struct cyc_budget *budget = &budgets->items[i];

		cyc_page_cell(page, budget->verdict == CYC_VERDICT_MET ? CYC_STYLE_GOOD : CYC_STYLE_BAD, "%s",
			      cyc_verdict_name(budget->verdict));
		cyc_page_cell(page, CYC_STYLE_PLAIN, "%s", budget->text);
		cyc_page_cell(page, CYC_STYLE_PLAIN, "%s", budget->finding.text);
	}
	cyc_page_table_end(page);
}

static void write_foot(struct cyc_page *page, const struct cyc_result *result)
{
	const struct cyc_progress_event *sums = &result->progress;

	cyc_page_gap(page);
	for (size_t i = 0; i < result->notes.count; i++)
		cyc_page_line(page, CYC_STYLE_PLAIN, "Note: %s", result->notes.items[i]);
	if (sums->resets)
		cyc_page_line(page, CYC_STYLE_WARNING, "The target reset %s.",
			      sums->resets == 1 ? "once" : cyc_phrase_count(sums->resets, "time").text);
	for (size_t i = 0; i < result->incomplete.count; i++)
		cyc_page_line(page, CYC_STYLE_WARNING, "Incomplete: %s", result->incomplete.items[i]);
	if (sums->ns)
		cyc_page_line(page, CYC_STYLE_PLAIN, "Measured for %s. Cost: %s.",
			      cyc_format_seconds(cyc_seconds(sums->ns)).text, cyc_phrase_cost(result).text);
	else
		cyc_page_line(page, CYC_STYLE_PLAIN, "Cost: %s.", cyc_phrase_cost(result).text);
}

static int write_page(struct cyc_page *page, const struct cyc_report *report, struct cyc_error *err)
{
	const struct cyc_result *result = report->result;
	int status = 0;

	write_head(page, result);
	if (report->board)
		cyc_page_line(page, CYC_STYLE_FAINT, "From %s to %s",
			      cyc_format_date(result->started_ns).text,
			      cyc_format_date(report->ended_ns).text);
	if (cyc_result_has_places(result))
		status = cyc_masked_text(page, result, report->limit, err);
	for (size_t i = 0; !status && !cyc_result_has_places(result) && i < result->timings.count; i++) {
		cyc_tree_text(page, &result->timings.items[i], report->limit);
		status = cyc_text_timing(page, report, i, err);
	}
	for (size_t i = 0; i < result->irqs.count; i++)
		cyc_text_irq(page, result, &result->irqs.items[i]);
	cyc_variables_text(page, &result->values);
	if (report->annotate)
		cyc_text_listing(page, report);
	else if (!status)
		status = cyc_text_profile(page, report, err);
	if (!result->timings.count && !result->irqs.count && !cyc_result_has_figures(result))
		cyc_page_line(page, CYC_STYLE_WARNING, "Nothing was measured.");
	if (report->budgets && report->budgets->count)
		write_budgets(page, report->budgets);
	write_foot(page, result);

	const int finished = cyc_page_finish(page, err);

	return status ? status : finished;
}

static int write_text(const struct cyc_report *report, FILE *out, struct cyc_error *err)
{
	return write_page(
		&(struct cyc_page){ .out = out, .colour = report->colour, .unicode = report->unicode },
		report, err);
}

static int write_markdown(const struct cyc_report *report, FILE *out, struct cyc_error *err)
{
	return write_page(&(struct cyc_page){ .out = out, .markdown = true }, report, err);
}

const struct cyc_format cyc_format_text = {
	.name = "text",
	.endings = (const char *const[]){ ".txt", NULL },
	.media_type = "text/plain; charset=utf-8",
	.write = write_text,
};

const struct cyc_format cyc_format_markdown = {
	.name = "markdown",
	.endings = (const char *const[]){ ".md", ".markdown", NULL },
	.media_type = "text/markdown; charset=utf-8",
	.write = write_markdown,
};
