/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One function, instruction by instruction, with its samples and its source lines. */
#include "report/text.h"

#include "base/file.h"
#include "image/disasm.h"
#include "image/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SOURCE_MAX (8 << 20)
#define SOURCE_WIDTH 34
#define HOT_SHARE 0.05

/* The file that was read last. */
struct source_cache {
	const char *path;
	struct cyc_file file;
};

/* Empty if it cannot be had. */
static struct cyc_phrase source_line(struct source_cache *cache, const struct cyc_source *source)
{
	if (cache->path != source->file) {
		struct cyc_error ignored;
		struct stat info;

		free(cache->file.bytes);
		*cache = (struct source_cache){ .path = source->file };
		if (stat(source->file, &info) == 0 && S_ISREG(info.st_mode) &&
		    cyc_file_read(source->file, SOURCE_MAX, &cache->file, &ignored) == 0)
			cyc_file_as_text(&cache->file, &ignored);
	}

	const char *at = cache->file.bytes;

	for (uint32_t line = 1; at && line < source->line; line++)
		at = (at = strchr(at, '\n')) ? at + 1 : NULL;
	at = at ? at + strspn(at, " \t") : "";

	const size_t length = strcspn(at, "\n");
	struct cyc_phrase text = cyc_phrase("%.*s%s", (int)CYC_MIN(length, SOURCE_WIDTH), at,
					    length > SOURCE_WIDTH ? "..." : "");

	for (char *tab = text.text; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return text;
}

static void source_row(struct cyc_page *page, const struct cyc_source *source, bool inlined,
		       struct source_cache *cache)
{
	const struct cyc_phrase text = cache ? source_line(cache, source) : cyc_phrase("%s", "");

	for (int i = 0; i < 3; i++)
		cyc_page_cell(page, CYC_STYLE_PLAIN, "%s", "");
	cyc_page_cell(page, CYC_STYLE_BAR, "%s:%" PRIu32 "%s%s%s%s", cyc_path_tail(source->file),
		      source->line, inlined && !*text.text ? " in " : "",
		      inlined && !*text.text ? source->function : "", *text.text ? "  " : "", text.text);
}

static void instruction_row(struct cyc_page *page, uint32_t address, const char *text, uint64_t samples,
			    uint64_t total)
{
	const double share = samples ? (double)samples / (double)total : 0;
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
	struct source_cache cache = { 0 };
	struct cyc_source last = { 0 };

	cyc_page_heading(page, function->name, "%s, %s %s%.2f of all; shares below are of these",
			 cyc_phrase_count(whole.samples, "sample").text, cyc_format_share(whole.share).text,
			 cyc_page_plus_minus(page), whole.error * 100);
	cyc_page_table(page, "rrrl", "share|samples|address|");
	for (uint32_t offset = 0; offset < function->size; offset += instruction.size) {
		const uint32_t address = function->address + offset;
		struct cyc_source chain[CYC_SOURCE_MAX_DEPTH] = { 0 };
		uint64_t samples = 0;

		if (!cyc_disasm_at(result->image, address, &instruction))
			break;

		const size_t depth = cyc_source_at(result->image, address, chain, CYC_COUNT(chain));

		if (!instruction.is_data && chain->file && chain->line &&
		    (chain->line != last.line || chain->file != last.file))
			source_row(page, chain, depth > 1, report->reads_sources ? &cache : NULL);
		last = *chain;
		for (uint32_t byte = 0; byte < instruction.size; byte++)
			samples += cyc_map_get(&result->pcs, address + byte);
		instruction_row(page, address, instruction.text, samples, whole.samples);
	}
	cyc_page_table_end(page);
	free(cache.file.bytes);
}
