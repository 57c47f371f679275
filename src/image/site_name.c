/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the function that a name means. */
#include "image/resolve.h"

#include "base/text.h"
#include "image/debug.h"
#include "image/disasm.h"
#include "image/source.h"

#include <stdlib.h>
#include <string.h>

struct query {
	struct cyc_image *image;
	const char *what;
	const char *name; /* what, without its file */
	char *file;       /* or NULL */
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

static bool is_inlined_copy(const struct query *query, const struct cyc_scope *scope)
{
	const char *path = NULL;
	uint32_t line;

	if (!scope->name || cyc_name_match(scope->name, query->name) == CYC_MATCH_NONE)
		return false;
	if (!query->file)
		return true;
	cyc_debug_line_at(query->image, scope->low, &path, &line);
	return path && cyc_path_matches(path, query->file);
}

static void list_inlined_copy(struct cyc_image *image, const struct cyc_scope *scope, struct cyc_error *err)
{
	const struct cyc_function *caller = cyc_image_function_at(image, scope->low);
	const char *path = cyc_debug_path(image, scope->unit, scope->call_file);

	cyc_error_append(err, "\n  in %s", caller->name);
	if (path)
		cyc_error_append(err, " at %s:%u", cyc_path_base(path), scope->call_line);
	if (cyc_image_function_at(image, scope->high) == caller && cyc_disasm_is_start(image, scope->high))
		cyc_error_append(err, ": region 0x%08x..0x%08x", scope->low, scope->high);
}

/* False if it was inlined nowhere. */
static bool explain_inlined(const struct query *query, struct cyc_error *err)
{
	const struct cyc_debug *debug = cyc_debug_scopes(query->image);
	size_t count = 0;

	cyc_error_set(err, CYC_INVALID,
		      "'%s' was inlined everywhere, so there is no call to time:", query->what);
	for (size_t i = 0; debug && i < debug->scopes.count; i++)
		if (is_inlined_copy(query, &debug->scopes.items[i]) && ++count <= CYC_MAX_LISTED)
			list_inlined_copy(query->image, &debug->scopes.items[i], err);
	if (count > CYC_MAX_LISTED)
		cyc_error_append(err, "\n  and %zu more", count - CYC_MAX_LISTED);
	cyc_error_append(err,
			 "\nTime a caller or a region (which may hold some of the caller's instructions), "
			 "or mark the function __attribute__((noinline)).");
	return count;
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

	if (explain_inlined(query, err))
		return CYC_INVALID;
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

static void note_inlined_copies(const struct query *query, const struct cyc_symbol *symbol,
				struct cyc_site *site)
{
	const struct cyc_debug *debug = cyc_debug_scopes(query->image);
	const struct cyc_function *caller = NULL;
	size_t count = 0;

	for (size_t i = 0; debug && i < debug->scopes.count; i++) {
		const struct cyc_scope *scope = &debug->scopes.items[i];

		if (!is_inlined_copy(query, scope))
			continue;

		const struct cyc_function *holder = cyc_image_function_at(query->image, scope->low);
		const struct cyc_name *own = &query->image->functions.items[holder->index].symbol->name;
		/* DWARF has only the plain name of a C++ function that is local to its file. */
		const bool is_same = cyc_name_match(&symbol->name, scope->name->signature) != CYC_MATCH_NONE;

		/* A function's own pieces show as inlined into it. */
		if (is_same && strcmp(own->signature, symbol->name.signature) != 0 && !count++)
			caller = holder;
	}
	if (caller)
		cyc_site_note(site, "%s is also inlined in %zu place%s (%s%s), and those calls are missed",
			      site->name, count, count == 1 ? "" : "s", caller->name,
			      count == 1 ? "" : ", ...");
}

static void note_namesakes(const struct query *query, const struct cyc_symbol *chosen, struct cyc_site *site)
{
	for (size_t i = 0; i < query->image->symbols.count; i++) {
		const struct cyc_symbol *symbol = &query->image->symbols.items[i];

		if (symbol->address != chosen->address && fit_of(query, symbol) >= FIT_PIECE)
			cyc_site_note(site, "calls that go straight to %s are not timed",
				      function_of(query, symbol)->name);
	}
}

static void choose(const struct query *query, const struct cyc_symbol *symbol, struct cyc_site *site)
{
	const struct cyc_function *function = function_of(query, symbol);
	const struct cyc_name *primary = &query->image->functions.items[function->index].symbol->name;
	const bool is_alias = strcmp(primary->base, symbol->name.base) != 0;

	site->from = function->address;
	cyc_text_copy(site->name, sizeof(site->name), is_alias ? symbol->name.base : function->name);
	if (is_alias)
		cyc_site_note(site, "%s is another name for %s; calls by any of its names are timed",
			      site->name, function->name);
	if (cyc_name_is_piece(&symbol->name))
		cyc_site_note(site, "%s is only a part that the compiler split off %s", site->name,
			      symbol->name.base);
	note_inlined_copies(query, symbol, site);
	note_namesakes(query, symbol, site);
}

static int answer(const struct query *query, struct cyc_site *site, struct cyc_error *err)
{
	const struct cyc_symbol *best = NULL;
	enum fit best_fit = FIT_NONE;
	bool is_tied = false;

	for (size_t i = 0; i < query->image->symbols.count; i++) {
		const struct cyc_symbol *symbol = &query->image->symbols.items[i];
		const enum fit fit = fit_of(query, symbol);

		if (fit > best_fit) {
			best = symbol;
			best_fit = fit;
			is_tied = false;
		} else if (best && fit == best_fit && symbol->address != best->address) {
			is_tied = true;
		}
	}
	if (!best)
		return fail_unknown(query, err);
	if (is_tied)
		return fail_ambiguous(query, CYC_MIN(best_fit, FIT_COPY), err);
	choose(query, best, site);
	return 0;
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
			  struct cyc_error *err)
{
	const char *colon = cyc_site_code_symbol(image, what) ? NULL : file_colon(what);
	struct query query = { .image = image, .what = what, .name = colon ? colon + 1 : what };

	if (colon && !(query.file = strndup(what, (size_t)(colon - what))))
		return cyc_fail_memory(err);

	const int status = answer(&query, site, err);

	free(query.file);
	return status;
}
