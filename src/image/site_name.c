/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the function that a name means. */
#include "image/resolve.h"

#include "base/text.h"
#include "image/debug.h"
#include "image/source.h"

#include <stdlib.h>
#include <string.h>

struct query {
	struct cyc_image *image;
	const char *what;
	const char *name;           /* what, without its file */
	char *file;                 /* or NULL */
	struct cyc_site_list *more; /* or NULL */
};

/* How well a symbol answers a query. The best wins if it stands alone. */
enum fit {
	FIT_NONE,
	FIT_PARTLY,
	FIT_PIECE, /* a .part that the compiler split off */
	FIT_COPY,  /* a clone for some of the callers */
	FIT_FULLY,
	FIT_EXACTLY, /* the unique name that reports show */
};

static const struct cyc_function *function_of(const struct query *query, const struct cyc_symbol *symbol)
{
	return cyc_image_function(query->image, symbol->function);
}

static bool is_in_file(const struct query *query, const struct cyc_symbol *symbol)
{
	struct cyc_source source;

	if (!query->file || (symbol->file && !strcmp(symbol->file, query->file)) ||
	    !strcmp(symbol->elf->file.name, cyc_path_base(query->file)))
		return true;
	return cyc_source_at(query->image, symbol->address, &source, 1) && source.file &&
	       cyc_path_matches(source.file, query->file);
}

static enum fit fit_of(const struct query *query, const struct cyc_symbol *symbol)
{
	if (symbol->kind != CYC_SYMBOL_FUNCTION)
		return FIT_NONE;

	const struct cyc_function *function = function_of(query, symbol);
	const char *suffix = symbol->name.suffix;

	if (symbol->text == function->symbol && !strcmp(function->name, query->what))
		return FIT_EXACTLY;
	if (!strcmp(symbol->text, query->name))
		return is_in_file(query, symbol) ? FIT_FULLY : FIT_NONE;

	const enum cyc_name_match match = cyc_name_match(&symbol->name, query->name);

	if (match == CYC_MATCH_NONE || strstr(suffix, ".cold") || !is_in_file(query, symbol))
		return FIT_NONE;
	if (match == CYC_MATCH_PARTLY)
		return FIT_PARTLY;
	if (cyc_name_is_piece(&symbol->name))
		return FIT_PIECE;
	return strstr(suffix, ".constprop") || strstr(suffix, ".specialized") ? FIT_COPY : FIT_FULLY;
}

static int fail_ambiguous(const struct query *query, enum fit least, struct cyc_error *err)
{
	const struct cyc_function *previous = NULL;
	size_t count = 0;

	cyc_error_set(err, CYC_INVALID,
		      "'%s' is ambiguous; name one of these, or give its address:", query->what);
	for (size_t i = 0; i < query->image->symbols.count; i++) {
		const struct cyc_symbol *symbol = &query->image->symbols.items[i];

		if (fit_of(query, symbol) < least || function_of(query, symbol) == previous)
			continue;
		previous = function_of(query, symbol);
		if (++count <= CYC_MAX_LISTED)
			cyc_error_append(err, "\n  0x%08x  %s", previous->address, previous->name);
	}
	if (count > CYC_MAX_LISTED)
		cyc_error_append(err, "\n  and %zu more", count - CYC_MAX_LISTED);
	return CYC_INVALID;
}

static const char *nearest_name(const struct query *query)
{
	const struct cyc_debug *debug = cyc_debug_scopes(query->image);
	struct cyc_nearest nearest = { .typed = query->name };

	for (size_t i = 0; i < query->image->symbols.count; i++) {
		const struct cyc_symbol *symbol = &query->image->symbols.items[i];

		if (symbol->kind != CYC_SYMBOL_FUNCTION)
			continue;
		cyc_nearest_offer(&nearest, symbol->name.base);
		if (symbol->name.signature != symbol->name.base)
			cyc_nearest_offer(&nearest, symbol->name.signature);
		for (const char *scope = symbol->name.base; (scope = strstr(scope, "::"));)
			cyc_nearest_offer(&nearest, scope += 2);
	}
	for (size_t i = 0; debug && i < debug->names.count; i++)
		if (debug->names.items[i].name && debug->names.items[i].name->base)
			cyc_nearest_offer(&nearest, debug->names.items[i].name->base);
	return nearest.best;
}

static int fail_unknown(const struct query *query, struct cyc_error *err)
{
	const struct cyc_image *image = query->image;

	if (cyc_site_code_symbol(image, query->name) && !query->file)
		return cyc_fail(err, CYC_INVALID,
				"'%s' is a label, not a function; it can be one end of a region FROM..TO",
				query->name);
	if (cyc_image_variable(image, query->name, NULL, NULL))
		return cyc_fail(err, CYC_INVALID, "'%s' is a variable, not a function", query->name);

	const char *nearest = nearest_name(query);

	cyc_error_set(err, CYC_INVALID, "%s has no function '%s'", image->info.name, query->name);
	if (query->file)
		cyc_error_append(err, " in %s", query->file);
	if (nearest)
		cyc_error_append(err, "; did you mean '%s'?", nearest);
	else
		cyc_error_append(err, "; if nothing calls it, the linker may have dropped it");
	if (!image->info.has_lines)
		cyc_error_append(err, "\nIt may also have been inlined, which a build with -g would show.");
	return CYC_INVALID;
}

static bool are_of_one_file(const struct cyc_symbol *a, const struct cyc_symbol *b)
{
	return a->elf == b->elf && (!a->file || !b->file || !strcmp(a->file, b->file));
}

/* Clones join the copies, where there is a list for them. Inlined copies bring the calls of a piece. */
static int add_namesakes(const struct query *query, const struct cyc_symbol *chosen, struct cyc_site *site,
			 struct cyc_error *err)
{
	struct cyc_site_list *copies = query->more;
	const bool has_inlined = copies && copies->count;

	for (size_t i = 0; i < query->image->symbols.count; i++) {
		const struct cyc_symbol *symbol = &query->image->symbols.items[i];
		const enum fit fit = fit_of(query, symbol);

		if (symbol->address == chosen->address || fit < FIT_PIECE ||
		    (fit == FIT_PIECE && has_inlined) || !are_of_one_file(symbol, chosen))
			continue;

		const struct cyc_function *function = function_of(query, symbol);

		if (!copies || fit != FIT_COPY ||
		    strcmp(symbol->name.signature, chosen->name.signature) != 0 ||
		    copies->count == CYC_SITE_MAX_INLINED) {
			cyc_site_note(site, "calls that go straight to %s are not timed", function->name);
			site->misses_copies |= fit <= FIT_COPY;
			continue;
		}

		struct cyc_site *clone = cyc_array_push(copies);

		if (!clone)
			return cyc_fail_memory(err);
		*clone = (struct cyc_site){ .from = function->address,
					    .starts = { { function->address }, 1 } };
		cyc_text_copy(clone->name, sizeof(clone->name), site->name);
		cyc_site_note(site, "calls of its clone %s are timed too", function->name);
	}
	return 0;
}

static int choose(const struct query *query, const struct cyc_symbol *symbol, bool has_twins,
		  struct cyc_site *site, struct cyc_error *err)
{
	const struct cyc_inlined_query inlined = { .image = query->image, .kept = symbol };
	const struct cyc_function *function = function_of(query, symbol);
	const struct cyc_name *primary = &query->image->functions.items[function->index].symbol->name;
	const bool is_alias = strcmp(primary->base, symbol->name.base) != 0;

	site->from = function->address;
	cyc_text_copy(site->name, sizeof(site->name),
		      is_alias || has_twins ? symbol->name.base : function->name);
	if (is_alias)
		cyc_site_note(site, "%s is another name for %s; calls by any of its names are timed",
			      site->name, function->name);
	if (cyc_name_is_piece(&symbol->name))
		cyc_site_note(site, "%s is only a part that the compiler split off %s", site->name,
			      symbol->name.base);

	/* A clone or a piece that was asked for by its own name stands alone. */
	if (strchr(query->name, '.'))
		return 0;
	if (!query->more)
		cyc_inlined_note_missed(&inlined, site);

	const int status = query->more ? cyc_inlined_collect(&inlined, site, query->more, err) : 0;

	return status ? status : add_namesakes(query, symbol, site, err);
}

static int choose_inlined(const struct cyc_inlined_query *inlined, struct cyc_site *site,
			  struct cyc_site_list *more, struct cyc_error *err)
{
	if (!more)
		return cyc_inlined_refuse(inlined, "so only `cyccnt measure` with halts can time it by name",
					  err);

	int status = cyc_inlined_name(inlined, site, err);

	if (!status)
		status = cyc_inlined_collect(inlined, site, more, err);
	if (status)
		return status;
	cyc_text_copy(more->items->note, sizeof(site->note), site->note);
	more->items->misses_copies = site->misses_copies;
	*site = more->items[0];
	memmove(more->items, more->items + 1, --more->count * sizeof(*site));
	return 0;
}

static int answer(const struct query *query, struct cyc_site *site, struct cyc_error *err)
{
	const struct cyc_symbol *best = NULL;
	enum fit best_fit = FIT_NONE;
	bool is_tied = false, has_twins = false; /* twins are clones of one function */

	for (size_t i = 0; i < query->image->symbols.count; i++) {
		const struct cyc_symbol *symbol = &query->image->symbols.items[i];
		const enum fit fit = fit_of(query, symbol);

		if (fit > best_fit) {
			best = symbol;
			best_fit = fit;
			is_tied = has_twins = false;
		} else if (best && fit == best_fit && symbol->address != best->address) {
			const bool is_twin = fit == FIT_COPY && query->more &&
					     are_of_one_file(symbol, best) &&
					     !strcmp(symbol->name.signature, best->name.signature);

			*(is_twin ? &has_twins : &is_tied) = true;
		}
	}

	const struct cyc_inlined_query inlined = { .image = query->image,
						   .name = query->name,
						   .file = query->file };

	/* Where only a piece is kept, the rest was inlined, and calls it. */
	if ((!best || (best_fit == FIT_PIECE && query->more)) && cyc_inlined_exists(&inlined))
		return choose_inlined(&inlined, site, query->more, err);
	if (!best)
		return fail_unknown(query, err);
	if (is_tied)
		return fail_ambiguous(query, CYC_MIN(best_fit, FIT_COPY), err);
	return choose(query, best, has_twins, site, err);
}

/* The colon after a file's name: one that is neither half of "::", a drive's, nor an ABI tag's. */
static const char *file_colon(const char *what)
{
	const size_t length = strcspn(what, "<[");

	for (const char *colon = what + 1; colon < what + length; colon++)
		if (*colon == ':' && colon[-1] != ':' && !strchr(":/\\", colon[1]))
			return colon;
	return NULL;
}

int cyc_site_resolve_name(struct cyc_image *image, const char *what, struct cyc_site *site,
			  struct cyc_site_list *more, struct cyc_error *err)
{
	const char *colon = cyc_site_code_symbol(image, what) ? NULL : file_colon(what);
	struct query query = { .image = image, .what = what, .name = colon ? colon + 1 : what, .more = more };

	if (colon && !(query.file = strndup(what, (size_t)(colon - what))))
		return cyc_fail_memory(err);

	const int status = answer(&query, site, err);

	free(query.file);
	return status;
}
