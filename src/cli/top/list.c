/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/top/top.h"

#include "image/code/disasm.h"
#include "image/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Far more than anyone scrolls through; the filter reaches the rest. */
#define RANKED_MAX 2000
/* Lines without code are quoted too, where no more than these lie between two that have some. */
#define CONTEXT_LINES 8

/* A source line of the opened function. */
struct place {
	const char *file;
	uint32_t line;
	bool own; /* in the function's own file, which comes first */
	uint64_t samples;
};

struct places {
	struct place *items;
	size_t count;
	size_t capacity;
};

static void clear(struct cyc_top_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i].name);
	list->count = 0;
	list->largest = 0;
}

void cyc_top_list_release(struct cyc_top_list *list)
{
	clear(list);
	free(list->items);
	cyc_quotes_release(&list->quotes);
	*list = (struct cyc_top_list){ 0 };
}

/* This and the other builders return false when memory runs out. */
static bool add(struct cyc_top_list *list, const char *name, const struct cyc_top_item *item)
{
	char *copy = strdup(name);
	struct cyc_top_item *added = copy ? cyc_array_push(list) : NULL;

	if (!added) {
		free(copy);
		return false;
	}
	*added = *item;
	added->name = copy;

	const struct cyc_top_item *largest = &list->items[list->largest];

	if (item->kind != CYC_ROW_STATE &&
	    (largest->kind == CYC_ROW_STATE || item->share.samples > largest->share.samples))
		list->largest = list->count - 1;
	return true;
}

static bool add_row(struct cyc_top_list *list, const struct cyc_result *result, enum cyc_view view,
		    const struct cyc_row *row)
{
	struct cyc_top_item item = { .kind = row->kind, .function = row->function, .share = row->share };
	const struct cyc_phrase quote = cyc_quotes_line(&list->quotes, result->image, row->file, row->line);

	if (row->kind == CYC_ROW_HANDLER)
		item.aside = cyc_phrase("handler");
	else if (*quote.text)
		item.aside = cyc_phrase("%s", quote.text + strspn(quote.text, " "));
	else if (row->function && (view == CYC_VIEW_STACK || strcmp(row->function->name, row->name) != 0))
		item.aside =
			cyc_phrase("%s %.150s", view == CYC_VIEW_STACK ? "from" : "in", row->function->name);
	if (view == CYC_VIEW_STACK)
		item.function = cyc_result_function_at(result, row->address);
	return add(list, row->name, &item);
}

int cyc_top_list_rank(struct cyc_top_list *list, const struct cyc_result *result, enum cyc_view view,
		      const char *filter, struct cyc_error *err)
{
	struct cyc_rows rows;
	int status = cyc_rows_build(result, &(struct cyc_rows_request){ .view = view, .with_states = true },
				    &rows, err);

	clear(list);
	for (size_t i = 0; !status && i < rows.count && list->count < RANKED_MAX; i++)
		if (strcasestr(rows.items[i].name, filter) && !add_row(list, result, view, &rows.items[i]))
			status = cyc_fail_memory(err);
	cyc_rows_release(&rows);
	return status;
}

static bool add_part(struct cyc_top_list *list, const char *name, const char *text, uint64_t samples,
		     uint64_t total)
{
	return add(list, name,
		   &(struct cyc_top_item){ .aside = cyc_phrase("%s", text),
					   .share = cyc_share_binomial(samples, total) });
}

static bool add_instructions(struct cyc_top_list *list, const struct cyc_result *result,
			     const struct cyc_function *function, uint64_t total)
{
	struct cyc_instruction instruction;
	bool fine = true;

	for (uint32_t at = function->address;
	     fine && cyc_function_holds(function, at) && cyc_disasm_at(result->image, at, &instruction);
	     at += instruction.size)
		fine = add_part(list, cyc_phrase("%08" PRIx32, at).text, instruction.text,
				cyc_result_samples_in(result, at, instruction.size), total);
	return fine;
}

/* Every line with code, sampled or not, so that the listing stands still. */
static bool find_places(const struct cyc_result *result, const struct cyc_function *function,
			struct places *places)
{
	const char *own_file = NULL;

	for (uint32_t offset = 0; offset < function->size; offset += 2) {
		struct cyc_source chain[CYC_SOURCE_MAX_DEPTH] = { 0 };
		const size_t depth =
			cyc_source_at(result->image, function->address + offset, chain, CYC_COUNT(chain));
		const bool known = chain->file && chain->line;
		struct place *place = cyc_array_push(places);

		if (!place)
			return false;
		if (!own_file && depth)
			own_file = chain[depth - 1].file;
		*place = (struct place){ known ? chain->file : "", known ? chain->line : 0,
					 known && own_file && strcmp(chain->file, own_file) == 0,
					 cyc_result_samples_in(result, function->address + offset, 2) };
	}
	return true;
}

static int compare_places(const void *left, const void *right)
{
	const struct place *a = left;
	const struct place *b = right;
	const int by_file = a->own != b->own ? CYC_COMPARE(b->own, a->own) : strcmp(a->file, b->file);

	return by_file ? by_file : CYC_COMPARE(a->line, b->line);
}

static bool add_line(struct cyc_top_list *list, const struct cyc_image *image, const struct place *place,
		     uint32_t line, uint64_t total)
{
	const struct cyc_phrase name = cyc_phrase("%.150s:%" PRIu32, cyc_path_tail(place->file), line);
	const struct cyc_phrase text = cyc_quotes_line(&list->quotes, image, place->file, line);

	if (line != place->line)
		return !*text.text || add_part(list, name.text, text.text, 0, total);
	if (!line)
		return !place->samples || add_part(list, "[no line]", "", place->samples, total);
	return add_part(list, name.text, text.text, place->samples, total);
}

static bool add_lines(struct cyc_top_list *list, const struct cyc_result *result,
		      const struct cyc_function *function, uint64_t total)
{
	struct places places = { 0 };
	struct place last = { .file = "" };
	bool fine = find_places(result, function, &places);

	if (places.count)
		qsort(places.items, places.count, sizeof(*places.items), compare_places);
	for (size_t i = 0; fine && i < places.count;) {
		struct place place = places.items[i++];

		for (; i < places.count && compare_places(&place, &places.items[i]) == 0; i++)
			place.samples += places.items[i].samples;

		const bool near =
			strcmp(last.file, place.file) == 0 && place.line - last.line <= CONTEXT_LINES + 1;

		for (uint32_t back = near && place.line ? place.line - last.line : 1; fine && back-- > 0;)
			fine = add_line(list, result->image, &place, place.line - back, total);
		last = place;
	}
	free(places.items);
	return fine;
}

int cyc_top_list_function(struct cyc_top_list *list, const struct cyc_result *result,
			  const struct cyc_function *function, enum cyc_view view, struct cyc_error *err)
{
	const uint64_t total = cyc_map_get(&result->functions.counts, function->address);

	clear(list);
	return (view == CYC_VIEW_LINE ? add_lines : add_instructions)(list, result, function, total)
		       ? 0
		       : cyc_fail_memory(err);
}
