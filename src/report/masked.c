/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/masked.h"

#include "image/code/masks.h"
#include "image/source.h"
#include "report/phrases.h"
#include "result/names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_ROWS 30

const char *cyc_place_name(enum cyc_place place)
{
	static const char *const names[CYC_PLACE_COUNT] = { "",          "ran",      "nested",
							    "never_ran", "not_seen", "unwatched" };

	return names[place];
}

static void locate(struct cyc_image *image, struct cyc_masked_row *row)
{
	const struct cyc_timing *timing = row->timing;
	const struct cyc_function *raiser = cyc_image_function_at(image, timing->end_address);
	struct cyc_source chain[CYC_SOURCE_MAX_DEPTH];
	const size_t length = cyc_source_at(image, timing->address, chain, CYC_COUNT(chain));

	for (size_t i = 0; i < length && !row->file; i++) {
		if (chain[i].line && strcmp(chain[i].function, timing->name) == 0) {
			row->file = chain[i].file;
			row->line = row->file ? chain[i].line : 0;
		}
	}
	row->mask = cyc_mask_register_at(image, timing->end_address);
	row->helper = raiser && timing->address != timing->end_address ? raiser->name : NULL;
}

static int compare_rows(const void *left, const void *right)
{
	const struct cyc_masked_row *a = left;
	const struct cyc_masked_row *b = right;

	if (a->stats.max != b->stats.max)
		return CYC_COMPARE(b->stats.max, a->stats.max);
	if (a->timing->place != b->timing->place)
		return CYC_COMPARE(a->timing->place, b->timing->place);
	return a->timing->address != b->timing->address
		       ? CYC_COMPARE(a->timing->address, b->timing->address)
		       : CYC_COMPARE(a->timing->end_address, b->timing->end_address);
}

int cyc_masked_rows_build(const struct cyc_result *result, struct cyc_masked_rows *rows,
			  struct cyc_error *err)
{
	*rows = (struct cyc_masked_rows){ .items = calloc(result->timings.count + 1, sizeof(*rows->items)) };
	if (!rows->items)
		return cyc_fail_memory(err);
	for (size_t i = 0; i < result->timings.count; i++) {
		const struct cyc_timing *timing = &result->timings.items[i];
		struct cyc_masked_row *row = &rows->items[rows->count];

		if (!timing->place)
			continue;
		row->timing = timing;
		row->stats = cyc_series_stats(&timing->series, CYC_GROUP_ALL);
		if (result->image)
			locate(result->image, row);
		rows->count++;
	}
	qsort(rows->items, rows->count, sizeof(*rows->items), compare_rows);
	for (size_t i = 0; i < rows->count; i++) {
		struct cyc_masked_row *row = &rows->items[i];

		row->leads = row->stats.count;
		for (size_t j = 0; j < i && row->leads; j++)
			row->leads = strcmp(rows->items[j].timing->name, row->timing->name) != 0;
		for (size_t j = 0; j < i && row->file; j++)
			if (rows->items[j].line == row->line && strcmp(rows->items[j].file, row->file) == 0)
				row->shares_line = rows->items[j].shares_line = true;
	}
	return 0;
}

struct cyc_phrase cyc_masked_where(const struct cyc_masked_row *row)
{
	if (row->shares_line)
		return cyc_phrase("%s:%" PRIu32 ", 0x%08" PRIx32, cyc_path_tail(row->file), row->line,
				  row->timing->address);
	return row->file ? cyc_phrase("%s:%" PRIu32, cyc_path_tail(row->file), row->line)
			 : cyc_phrase("0x%08" PRIx32, row->timing->address);
}

static void write_figures(struct cyc_page *page, const struct cyc_result *result,
			  const struct cyc_masked_row *row)
{
	const struct cyc_stats *stats = &row->stats;
	const uint64_t least = cyc_series_extent(&row->timing->series, CYC_GROUP_ALL, CYC_SIDE_LOW).max;

	if (least == stats->high)
		cyc_page_cell(page, CYC_STYLE_STRONG, "%s", cyc_format_count(stats->max).text);
	else
		cyc_page_cell(page, CYC_STYLE_STRONG, "%s to %s", cyc_format_count(least).text,
			      cyc_format_count(stats->high).text);
	cyc_page_cell(page, CYC_STYLE_PLAIN, "%s", cyc_format_time(result, (double)stats->max).text);
	cyc_page_cell(page, CYC_STYLE_PLAIN, "%s", cyc_format_count(stats->min).text);
	cyc_page_cell(page, CYC_STYLE_PLAIN, "%s", cyc_format_count(stats->count).text);
	cyc_page_cell(page, CYC_STYLE_FAINT, "%s", row->mask ? row->mask : "");
	cyc_page_cell(page, CYC_STYLE_PLAIN, "%s (%s)", row->timing->name, cyc_masked_where(row).text);
}

const char *cyc_masked_drop_text(enum cyc_drop_cause cause)
{
	switch (cause) {
	case CYC_DROP_NOT_RETURNED:
		return "interrupts were still off when cyccnt gave up";
	case CYC_DROP_UNWATCHED:
	case CYC_DROP_UNPAIRED:
		return "it could not be followed to its end";
	case CYC_DROP_INTERRUPTED:
		return "it may have waited for an interrupt that cyccnt held back";
	default:
		return cyc_drop_cause_text(cause);
	}
}

static void write_mishaps(struct cyc_page *page, const struct cyc_masked_row *row)
{
	const struct cyc_timing *timing = row->timing;
	const uint64_t interrupted = cyc_series_size(&timing->series, CYC_GROUP_INTERRUPTED);

	for (enum cyc_drop_cause cause = 0; cause < CYC_DROP_CAUSE_COUNT; cause++)
		if (timing->drops[cause])
			cyc_page_text(page, CYC_STYLE_WARNING, "%s (%s): %s dropped: %s.", timing->name,
				      cyc_masked_where(row).text, cyc_format_count(timing->drops[cause]).text,
				      cyc_masked_drop_text(cause));
	if (interrupted)
		cyc_page_text(page, CYC_STYLE_PLAIN,
			      "%s (%s): a handler that is not masked ran in %s of them.", timing->name,
			      cyc_masked_where(row).text, cyc_format_count(interrupted).text);
}

static void write_rest(struct cyc_page *page, size_t count, size_t limit)
{
	cyc_page_table_end(page);
	if (count > limit)
		cyc_page_text(page, CYC_STYLE_FAINT, "And %zu more; --limit shows them.", count - limit);
}

static void write_unseen(struct cyc_page *page, const struct cyc_masked_rows *rows, enum cyc_place place,
			 size_t limit)
{
	static const char *const headings[CYC_PLACE_COUNT][2] = {
		[CYC_PLACE_NESTED] = { "Nested", "ran only with interrupts off already" },
		[CYC_PLACE_NEVER_RAN] = { "Never ran", "watched all the time" },
		[CYC_PLACE_NOT_SEEN] = { "Not seen", "watched for a part of the time" },
		[CYC_PLACE_UNWATCHED] = { "Not watched", "without a breakpoint" },
	};
	size_t count = 0, shown = 0;

	for (size_t i = 0; i < rows->count; i++)
		count += rows->items[i].timing->place == place;
	if (!count)
		return;
	cyc_page_heading(page, headings[place][0], "%s, %s", cyc_phrase_count(count, "place").text,
			 headings[place][1]);
	cyc_page_table(page, "ll", page->markdown ? "mask|place" : "");
	for (const struct cyc_masked_row *row = rows->items; row < rows->items + rows->count; row++) {
		if (row->timing->place != place || shown++ >= limit)
			continue;
		cyc_page_cell(page, CYC_STYLE_FAINT, "%s", row->mask ? row->mask : "");
		cyc_page_cell(page, CYC_STYLE_PLAIN, "%s (%s)", row->timing->name,
			      cyc_masked_where(row).text);
	}
	write_rest(page, count, limit);
}

int cyc_masked_text(struct cyc_page *page, const struct cyc_result *result, size_t limit,
		    struct cyc_error *err)
{
	struct cyc_masked_rows rows;
	const int status = cyc_masked_rows_build(result, &rows, err);
	const size_t most = limit ? limit : USUAL_ROWS;
	size_t timed = 0;

	for (size_t i = 0; i < rows.count; i++)
		timed += rows.items[i].stats.count > 0;
	if (rows.count && rows.items[0].timing->place == CYC_PLACE_RAN)
		cyc_page_heading(page, "Interrupts off", "cycles in %s, longest first",
				 cyc_phrase_count(timed, "place").text);
	if (timed) {
		cyc_page_table(page, "rrrrll", "max|time|min|count|mask|place");
		for (size_t i = 0; i < CYC_MIN(timed, most); i++)
			write_figures(page, result, &rows.items[i]);
		write_rest(page, timed, most);
		cyc_page_text(page, CYC_STYLE_FAINT,
			      "Max is the largest seen; the worst case may be higher.");
	}
	for (size_t i = 0; i < rows.count; i++)
		write_mishaps(page, &rows.items[i]);
	for (enum cyc_place place = CYC_PLACE_NESTED; place < CYC_PLACE_COUNT; place++)
		write_unseen(page, &rows, place, most);
	free(rows.items);
	return status;
}
