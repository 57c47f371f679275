/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The readings of one timing, core by core. */
#include "report/text/text.h"

#include "report/phrases.h"

#define CORES_SHOWN 128

static void write_core_table(struct cyc_page *page, const struct cyc_report *report,
			     const struct cyc_cores *cores, bool repeated)
{
	const size_t shown = CYC_MIN(cores->count, report->limit ? report->limit : CORES_SHOWN);
	const double longest = (double)CYC_MAX(cores->items[cores->slowest].cycles, 1);

	cyc_page_table(page, "lrrrrl", "core|readings|start|cycles|time|");
	for (size_t i = 0; i < shown; i++) {
		const struct cyc_core_time *core = &cores->items[i];
		const enum cyc_style style = i == cores->slowest ? CYC_STYLE_STRONG : CYC_STYLE_PLAIN;

		cyc_page_cell(page, style, "%s", core->name);
		cyc_page_cell(page, style, "%s", repeated ? cyc_format_count(core->count).text : "");
		cyc_page_cell(page, style, "+%s", cyc_format_count(core->start).text);
		cyc_page_cell(page, style, "%s", cyc_format_count(core->cycles).text);
		cyc_page_cell(page, style, "%s", cyc_format_time(report->result, (double)core->cycles).text);
		cyc_page_bar(page, 20 * (double)core->cycles / longest, 0);
	}
	cyc_page_table_end(page);
	if (shown < cores->count)
		cyc_page_text(page, CYC_STYLE_FAINT, "and %zu more; --limit all shows them",
			      cores->count - shown);
}

void cyc_text_cores(struct cyc_page *page, const struct cyc_report *report, const struct cyc_cores *cores,
		    bool repeated)
{
	const struct cyc_result *result = report->result;
	const struct cyc_core_time *slowest = &cores->items[cores->slowest];

	cyc_page_gap(page);
	write_core_table(page, report, cores, repeated);
	cyc_page_gap(page);
	cyc_page_text(page, CYC_STYLE_PLAIN, "Slowest core: %s, %s", slowest->name,
		      cyc_phrase_cycles(result, slowest->cycles).text);
	cyc_page_text(page, CYC_STYLE_PLAIN, "Spread: %s above the fastest, core %s",
		      cyc_phrase_cycles(result, cores->spread).text, cores->items[cores->fastest].name);
	cyc_page_text(page, CYC_STYLE_PLAIN, "Start skew: %s; core %s began last",
		      cyc_phrase_cycles(result, cores->skew).text, cores->items[cores->latest].name);
	cyc_page_text(page, CYC_STYLE_PLAIN, "First start to last end: %s",
		      cyc_phrase_cycles(result, cores->span).text);
}
