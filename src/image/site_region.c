/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the two addresses of a region. */
#include "image/resolve.h"

#include "base/text.h"
#include "base/units.h"
#include "image/debug.h"
#include "image/disasm.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Where a line starts in one function. */
struct place {
	const struct cyc_function *function; /* or NULL */
	uint32_t address;
	uint32_t last_address;
	size_t count; /* of addresses at which the line starts there */
};

struct end {
	char text[1100];
	char file[1024]; /* "" unless it is a line */
	uint32_t line;
	CYC_ARRAY(struct place) places;
	const char *path;       /* of the file that matched */
	const char *other_path; /* of a second one that has code on the line */
	uint32_t line_before, line_after;
};

static bool add_place(const struct cyc_image *image, struct end *end, uint32_t address)
{
	const struct cyc_function *function = image ? cyc_image_function_at(image, address) : NULL;
	struct place *place = end->places.count ? &end->places.items[end->places.count - 1] : NULL;

	if (place && place->function == function) {
		place->count += address != place->last_address;
		place->last_address = address;
		return true;
	}
	if ((place = cyc_array_push(&end->places)))
		*place = (struct place){ function, address, address, 1 };
	return place;
}

/* Units reach one header by different relative paths, so only what follows the last ".." counts. */
static bool same_file(const char *a, const char *b)
{
	for (const char *up; (up = strstr(b, "../"));)
		b = up + 3;
	return !strcmp(a, b) || cyc_path_matches(a, b);
}

static bool offer_line(struct cyc_image *image, struct end *end, const struct cyc_line *line,
		       const char *path)
{
	if (!end->places.count)
		end->path = path;
	if (!line->is_statement || !line->line || !cyc_disasm_is_start(image, line->address))
		return true;
	if (line->line < end->line)
		end->line_before = CYC_MAX(end->line_before, line->line);
	if (line->line > end->line && (!end->line_after || line->line < end->line_after))
		end->line_after = line->line;
	if (line->line != end->line)
		return true;
	if (!same_file(path, end->path) && !same_file(end->path, path))
		end->other_path = path;
	return add_place(image, end, line->address);
}

static bool scan_lines(struct cyc_image *image, const struct cyc_debug *debug, struct end *end)
{
	for (size_t i = 0; i < debug->sequences.count; i++) {
		const struct cyc_sequence *sequence = &debug->sequences.items[i];

		for (size_t j = 0; j < sequence->line_count; j++) {
			const struct cyc_line *line = &debug->lines.items[sequence->first_line + j];
			const char *path = cyc_debug_path(image, sequence->unit, line->file);

			if (path && line->address < sequence->end && cyc_path_matches(path, end->file) &&
			    !offer_line(image, end, line, path))
				return false;
		}
	}
	return true;
}

static int fail_no_file(const struct cyc_image *image, const struct end *end, struct cyc_error *err)
{
	struct cyc_nearest nearest = { .typed = cyc_path_base(end->file) };

	for (size_t i = 0; i < image->debug->paths.count; i++)
		if (image->debug->paths.items[i])
			cyc_nearest_offer(&nearest, cyc_path_base(image->debug->paths.items[i]));
	cyc_error_set(err, CYC_INVALID, "%s has no code from a file %s", image->info.name, end->file);
	if (nearest.best)
		cyc_error_append(err, "; did you mean %s?", nearest.best);
	else
		cyc_error_append(err, "; was it built with -g?");
	return CYC_INVALID;
}

static int find_line(struct cyc_image *image, struct end *end, struct cyc_error *err)
{
	const struct cyc_debug *debug = cyc_debug_lines(image);

	if (!debug || !debug->sequences.count)
		return cyc_fail(err, CYC_INVALID,
				"%s has no line numbers for %s; build with -g, or give addresses",
				image->info.name, end->text);
	if (!scan_lines(image, debug, end))
		return cyc_fail_memory(err);
	if (!end->path)
		return fail_no_file(image, end, err);
	if (end->other_path)
		return cyc_fail(err, CYC_INVALID, "%s is ambiguous; give more of the path:\n  %s\n  %s",
				end->file, end->path, end->other_path);
	if (end->places.count)
		return 0;
	cyc_error_set(err, CYC_INVALID,
		      "no code starts at %s: the line has none, or the optimiser removed it", end->text);
	if (end->line_before && end->line_after)
		cyc_error_append(err, "; the nearest usable lines are %u and %u", end->line_before,
				 end->line_after);
	else if (end->line_before || end->line_after)
		cyc_error_append(err, "; the nearest usable line is %u", end->line_before + end->line_after);
	return CYC_INVALID;
}

static int find_symbol(const struct cyc_image *image, struct end *end, struct cyc_error *err)
{
	for (size_t i = 0; i < image->symbols.count; i++) {
		const struct cyc_symbol *symbol = &image->symbols.items[i];

		if (symbol->kind != CYC_SYMBOL_DATA && !strcmp(symbol->text, end->text) &&
		    cyc_disasm_is_start(image, symbol->address) && !add_place(image, end, symbol->address))
			return cyc_fail_memory(err);
	}
	if (end->places.count)
		return 0;
	return cyc_fail(err, CYC_INVALID,
			"'%s' is no end of a region; give file.c:LINE, an address or a label", end->text);
}

static int find_end(struct cyc_image *image, struct end *end, struct cyc_error *err)
{
	const char *colon = cyc_site_line_colon(end->text);
	uint32_t address;
	uint64_t line;

	if (!*end->text)
		return cyc_fail(err, CYC_INVALID, "a region needs both ends, as in main.c:10..main.c:20");
	if (!colon && isdigit((unsigned char)end->text[0])) {
		if (cyc_site_parse_address(image, end->text, &address, err))
			return CYC_INVALID;
		return add_place(image, end, address) ? 0 : cyc_fail_memory(err);
	}
	if (!image)
		return cyc_fail(err, CYC_INVALID,
				"finding '%s' needs the firmware's ELF; give it with -e FILE", end->text);
	if (!colon)
		return find_symbol(image, end, err);
	if (cyc_parse_integer(colon + 1, 1, UINT32_MAX, &line, err))
		return cyc_fail(err, CYC_INVALID, "'%s' is not a line number", colon + 1);
	end->line = (uint32_t)line;
	cyc_text_copy(end->file, CYC_MIN(sizeof(end->file), (size_t)(colon - end->text) + 1), end->text);
	return find_line(image, end, err);
}

static void list_places(const struct end *end, struct cyc_error *err)
{
	for (size_t i = 0; i < CYC_MIN(end->places.count, CYC_MAX_LISTED); i++)
		cyc_error_append(err, "\n  %s is 0x%08x in %s", end->text, end->places.items[i].address,
				 end->places.items[i].function ? end->places.items[i].function->name
							       : "no function");
}

/* Inlining and cloning copy a line into several functions. A single one that has both ends decides. */
static int pair_places(const struct end *from, const struct end *to, const struct place *chosen[2],
		       struct cyc_error *err)
{
	size_t pairs = 0;

	chosen[0] = from->places.items;
	chosen[1] = to->places.items;
	if (from->places.count == 1 && to->places.count == 1)
		return 0;
	cyc_error_set(err, CYC_INVALID,
		      "the compiler copied this code into several functions; give addresses:");
	for (size_t i = 0; i < from->places.count; i++) {
		for (size_t j = 0; j < to->places.count; j++) {
			const struct place *a = &from->places.items[i], *b = &to->places.items[j];

			if (!a->function || a->function != b->function)
				continue;
			chosen[0] = a;
			chosen[1] = b;
			if (++pairs <= CYC_MAX_LISTED)
				cyc_error_append(err, "\n  0x%08x..0x%08x in %s", a->address, b->address,
						 a->function->name);
		}
	}
	if (!pairs) {
		list_places(from, err);
		list_places(to, err);
	}
	return pairs == 1 ? 0 : CYC_INVALID;
}

static void note_choice(const struct end *end, const struct place *place, struct cyc_site *site)
{
	char several[64] = "";

	if (place->count > 1)
		snprintf(several, sizeof(several), ", the first of its %zu addresses there", place->count);
	if (*end->file)
		cyc_site_note(site, "%s:%u is 0x%08x in %s%s", cyc_path_base(end->file), end->line,
			      place->address, place->function->name, several);
}

static int choose(const struct end *from, const struct end *to, struct cyc_site *site, struct cyc_error *err)
{
	const struct place *chosen[2];

	if (pair_places(from, to, chosen, err))
		return CYC_INVALID;
	site->from = chosen[0]->address;
	site->to = chosen[1]->address;
	if (site->from == site->to)
		return cyc_fail(err, CYC_INVALID,
				"%s and %s are both at 0x%08x, with no code between; widen the region",
				from->text, to->text, site->from);
	note_choice(from, chosen[0], site);
	note_choice(to, chosen[1], site);
	if (chosen[0]->function && chosen[0]->function == chosen[1]->function && site->to < site->from)
		cyc_site_note(
			site,
			"the end lies before the start, so the region may span a loop's turn or two calls");
	return 0;
}

int cyc_site_resolve_region(struct cyc_image *image, const char *from_text, const char *to_text,
			    struct cyc_site *site, struct cyc_error *err)
{
	struct end from = { 0 }, to = { 0 };

	cyc_text_copy(from.text, sizeof(from.text), from_text);
	cyc_text_copy(to.text, sizeof(to.text), to_text);

	int status = find_end(image, &from, err);

	/* main.c:10..20 */
	if (*from.file && *to_text && !to_text[strspn(to_text, "0123456789")])
		snprintf(to.text, sizeof(to.text), "%s:%.20s", from.file, to_text);
	if (!status)
		status = find_end(image, &to, err);
	if (!status)
		status = choose(&from, &to, site, err);
	free(from.places.items);
	free(to.places.items);
	return status;
}
