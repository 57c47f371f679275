/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the two addresses of a region. */
#include "image/resolve.h"

#include "base/text.h"
#include "base/units.h"
#include "image/code/disasm.h"
#include "image/code/paths.h"
#include "image/debug.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_PIECES 64

/* Where a line starts in one function. */
struct place {
	const struct cyc_function *function; /* or NULL */
	uint32_t address;
	uint32_t copies[MAX_PIECES]; /* all addresses at which the line, or a piece of it, starts there */
	size_t count;                /* may be more than fit */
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
		if (place->count >= MAX_PIECES)
			place->count++;
		else if (address != place->copies[place->count - 1])
			place->copies[place->count++] = address;
		return true;
	}
	if ((place = cyc_array_push(&end->places)))
		*place = (struct place){ function, address, { address }, 1 };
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
	return cyc_fail(
		err, CYC_INVALID,
		"'%s' is not a valid start or end for a region; give file.c:LINE, an address or a label",
		end->text);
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

static void note_choice(const struct end *end, const struct place *place, const struct cyc_copies *copies,
			struct cyc_site *site)
{
	char several[64] = "";

	if (copies->count > 1)
		snprintf(several, sizeof(several), ", the first of its %zu addresses there", copies->count);
	if (*end->file)
		cyc_site_note(site, "%s:%u is 0x%08x in %s%s", cyc_path_base(end->file), end->line,
			      copies->addresses[0], place->function->name, several);
}

/* Keeps the pieces of a line that control can come to first: from the function's entry or from the region's
 * other end, and through no other piece. So a loop's header counts once, and a line that was copied onto two
 * paths twice. */
static int find_copies(const struct cyc_image *image, const struct end *end, const struct place *place,
		       const struct place *other, bool is_start, struct cyc_copies *copies,
		       struct cyc_error *err)
{
	const bool is_local = place->function && place->function == other->function;
	bool reached[MAX_PIECES] = { true };
	uint32_t sources[MAX_PIECES + 1];
	size_t source_count = 0;

	if (place->count > 1 && place->count <= MAX_PIECES && place->function) {
		for (size_t i = 0; is_local && i < CYC_MIN(other->count, MAX_PIECES); i++)
			sources[source_count++] = other->copies[i];
		if (is_start || !is_local)
			sources[source_count++] = place->function->address;
		if (!cyc_paths_reach(image, place->function, sources, source_count, place->copies,
				     place->count, reached))
			return cyc_fail_memory(err);
	}
	for (size_t i = 0; i < place->count; i++) {
		if (place->count > MAX_PIECES || (reached[i] && copies->count == CYC_SITE_MAX_COPIES))
			return cyc_fail(err, CYC_INVALID,
					"the compiler copied %s to more than %d places; choose another line",
					end->text, CYC_SITE_MAX_COPIES);
		if (reached[i])
			copies->addresses[copies->count++] = place->copies[i];
	}
	/* The region spans two calls of the function. */
	if (!copies->count)
		*copies = (struct cyc_copies){ .addresses = { place->address }, .count = 1 };
	return 0;
}

static int choose(const struct cyc_image *image, const struct end *from, const struct end *to,
		  struct cyc_site *site, struct cyc_error *err)
{
	const struct place *chosen[2];
	int status = pair_places(from, to, chosen, err);

	if (!status)
		status = find_copies(image, from, chosen[0], chosen[1], true, &site->starts, err);
	if (!status)
		status = find_copies(image, to, chosen[1], chosen[0], false, &site->ends, err);
	if (status)
		return status;
	site->from = site->starts.addresses[0];
	site->to = site->ends.addresses[0];
	for (size_t i = 0; i < site->starts.count; i++) {
		if (cyc_copies_hold(&site->ends, site->starts.addresses[i]))
			return cyc_fail(
				err, CYC_INVALID,
				"%s and %s are both at 0x%08x, with no code between; widen the region",
				from->text, to->text, site->starts.addresses[i]);
	}
	note_choice(from, chosen[0], &site->starts, site);
	note_choice(to, chosen[1], &site->ends, site);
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
		status = choose(image, &from, &to, site, err);
	free(from.places.items);
	free(to.places.items);
	return status;
}
