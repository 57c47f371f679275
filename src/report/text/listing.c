/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One function, instruction by instruction, with its samples and its source lines. */
#include "report/text/text.h"

#include "image/code/disasm.h"
#include "image/source.h"
#include "report/html/quotes.h"

#include <inttypes.h>
#include <string.h>

#define SOURCE_WIDTH 34
#define HOT_SHARE 0.05

/* Empty if it cannot be had. */
static struct cyc_phrase source_line(struct cyc_quotes *quotes, const struct cyc_image *image,
				     const struct cyc_source *source)
{
	const struct cyc_phrase line = cyc_quotes_line(quotes, image, source->file, source->line);
	const char *text = line.text + strspn(line.text, " ");

	return cyc_phrase("%.*s%s", SOURCE_WIDTH, text, strlen(text) > SOURCE_WIDTH ? "..." : "");
}

static void source_row(struct cyc_page *page, const struct cyc_image *image, const struct cyc_source *source,
		       bool inlined, struct cyc_quotes *quotes)
{
	const struct cyc_phrase text = quotes ? source_line(quotes, image, source) : cyc_phrase("%s", "");

	for (int i = 0; i < 3; i++)
		cyc_page_cell(page, CYC_STYLE_PLAIN, "%s", "");
	cyc_page_cell(page, CYC_STYLE_BAR, "%s:%" PRIu32 "%s%s%s%s", cyc_path_tail(source->file),
		      source->line, inlined && !*text.text ? " in " : "",
		      inlined && !*text.text ? source->function : "", *text.text ? "  " : "", text.text);
}

static void instruction_row(struct cyc_page *page, uint32_t address, const char *text, uint64_t samples,
			    uint64_t total)
{
	const double share = samples && total ? (double)samples / (double)total : 0;
	const enum cyc_style style = share >= HOT_SHARE ? CYC_STYLE_STRONG : CYC_STYLE_PLAIN;

	cyc_page_cell(page, style, "%s", samples ? cyc_format_share(share).text : "");
	cyc_page_cell(page, style, "%s", samples ? cyc_format_count(samples).text : "");
	cyc_page_cell(page, CYC_STYLE_FAINT, "%08" PRIx32, address);
	cyc_page_cell(page, style, "  %s", text);
}

void cyc_text_listing(struct cyc_page *page, const struct cyc_report *report)
{
	const struct cyc_result *result = report->result;
	const struct cyc_function *function = report->annotate;
	const struct cyc_share whole = cyc_shares_get(&result->functions, function->address);
	struct cyc_instruction instruction = { 0 };
	struct cyc_quotes quotes = { 0 };
	struct cyc_source last = { 0 };

	cyc_page_heading(page, function->name, "%s, %s %s%.2f of all; shares below are of these",
			 cyc_phrase_count(whole.samples, "sample").text, cyc_format_share(whole.share).text,
			 cyc_page_plus_minus(page), whole.error * 100);
	cyc_page_table(page, "rrrl", "share|samples|address|");
	for (uint32_t offset = 0; offset < function->size; offset += instruction.size) {
		const uint32_t address = function->address + offset;
		struct cyc_source chain[CYC_SOURCE_MAX_DEPTH] = { 0 };

		if (!cyc_disasm_at(result->image, address, &instruction))
			break;

		const size_t depth = cyc_source_at(result->image, address, chain, CYC_COUNT(chain));

		if (!instruction.is_data && chain->file && chain->line &&
		    (chain->line != last.line || chain->file != last.file))
			source_row(page, result->image, chain, depth > 1,
				   report->reads_sources ? &quotes : NULL);
		last = *chain;
		instruction_row(page, address, instruction.text,
				cyc_result_samples_in(result, address, instruction.size), whole.samples);
	}
	cyc_page_table_end(page);
	cyc_quotes_release(&quotes);
}
