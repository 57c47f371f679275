/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the inlined copies of a function. */
#include "image/resolve.h"

#include "base/text.h"
#include "image/code/passes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct declaration {
	const char *path;
	int line;
};

static struct declaration declaration_of(const struct cyc_scope *scope)
{
	Dwarf_Die die = scope->die;
	struct declaration declaration = { .path = dwarf_decl_file(&die) };

	dwarf_decl_line(&die, &declaration.line);
	if (!declaration.path)
		declaration.path = "";
	return declaration;
}

/* Static functions of two files can share a name. */
static bool share_source(const struct cyc_scope *a, const struct cyc_scope *b)
{
	const struct declaration first = declaration_of(a), second = declaration_of(b);

	return first.line == second.line && !strcmp(cyc_path_base(first.path), cyc_path_base(second.path));
}

static bool is_named(const struct cyc_inlined_query *query, const struct cyc_scope *scope)
{
	if (!scope->name)
		return false;
	if (!query->kept)
		return cyc_name_match(scope->name, query->name) != CYC_MATCH_NONE &&
		       (!query->file || cyc_path_matches(declaration_of(scope).path, query->file));
	/* DWARF has only the plain name of a C++ function that is local to its file. */
	if (cyc_name_match(&query->kept->name, scope->name->signature) == CYC_MATCH_NONE)
		return false;

	const struct cyc_scope *own = cyc_debug_function_scope(query->image, query->kept->address);

	return !own || share_source(own, scope);
}

/* A function's own pieces and recursive calls show as inlined into it. */
static bool is_copy(const struct cyc_inlined_query *query, const struct cyc_scope *scope)
{
	const struct cyc_scope *scopes = query->image->debug->scopes.items;

	if (!is_named(query, scope))
		return false;
	for (const struct cyc_scope *outer = scope; outer->parent != CYC_NO_SCOPE;) {
		outer = &scopes[outer->parent];
		if (outer->name ? is_named(query, outer) : share_source(outer, scope))
			return false;
	}
	return true;
}

static const struct cyc_scope *next_copy(const struct cyc_inlined_query *query, const struct cyc_scope *after)
{
	const struct cyc_debug *debug = cyc_debug_scopes(query->image);

	for (size_t i = after ? (size_t)(after - debug->scopes.items) + 1 : 0;
	     debug && i < debug->scopes.count; i++) {
		if (is_copy(query, &debug->scopes.items[i]))
			return &debug->scopes.items[i];
	}
	return NULL;
}

bool cyc_inlined_exists(const struct cyc_inlined_query *query)
{
	return next_copy(query, NULL);
}

static const char *caller_of(const struct cyc_inlined_query *query, const struct cyc_scope *scope)
{
	return cyc_image_function_at(query->image, scope->low)->name;
}

static void list_copy(const struct cyc_inlined_query *query, const struct cyc_scope *scope,
		      struct cyc_error *err)
{
	const char *path = cyc_debug_path(query->image, scope->unit, scope->call_file);
	struct cyc_site_list sites = { 0 };
	struct cyc_error why;

	cyc_error_append(err, "\n  in %s", caller_of(query, scope));
	if (path)
		cyc_error_append(err, " at %s:%u", cyc_path_base(path), scope->call_line);
	if (cyc_passes_find(query->image, scope, &sites, &(struct cyc_mixing){ 0 }, &why))
		cyc_error_append(err, ": %s", why.message);
	else if (sites.count == 1 && sites.items->ends.count == 1 && !sites.items->leaves_caller &&
		 !sites.items->starts_at_loop)
		cyc_error_append(err, ": region 0x%08x..0x%08x", sites.items->from, sites.items->to);
	free(sites.items);
}

int cyc_inlined_refuse(const struct cyc_inlined_query *query, const char *reason, struct cyc_error *err)
{
	size_t count = 0;

	cyc_error_set(err, CYC_INVALID, "'%s' was inlined everywhere, %s:", query->name, reason);
	for (const struct cyc_scope *scope = NULL; (scope = next_copy(query, scope));) {
		if (++count <= CYC_MAX_LISTED)
			list_copy(query, scope, err);
	}
	if (count > CYC_MAX_LISTED)
		cyc_error_append(err, "\n  and %zu more", count - CYC_MAX_LISTED);
	cyc_error_append(err, "\nTime a caller or a region, or mark the function __attribute__((noinline)). "
			      "The tree of a caller has its cycles too.");
	return CYC_INVALID;
}

void cyc_inlined_note_missed(const struct cyc_inlined_query *query, struct cyc_site *site)
{
	const struct cyc_scope *first = next_copy(query, NULL);
	size_t count = 0;

	for (const struct cyc_scope *scope = first; scope; scope = next_copy(query, scope))
		count++;
	site->misses_copies = first;
	if (first)
		cyc_site_note(site, "%s is also inlined in %zu place%s (%s%s), and those calls are missed",
			      site->name, count, count == 1 ? "" : "s", caller_of(query, first),
			      count == 1 ? "" : ", ...");
}

int cyc_inlined_name(const struct cyc_inlined_query *query, struct cyc_site *site, struct cyc_error *err)
{
	const struct cyc_scope *first = next_copy(query, NULL);

	for (const struct cyc_scope *scope = first; scope; scope = next_copy(query, scope)) {
		if (!share_source(first, scope) || strcmp(first->name->base, scope->name->base) != 0)
			return cyc_fail(err, CYC_INVALID,
					"'%s' is ambiguous; name one of these:\n  %s:%s\n  %s:%s",
					query->name, cyc_path_base(declaration_of(first).path),
					first->name->signature, cyc_path_base(declaration_of(scope).path),
					scope->name->signature);
	}
	snprintf(site->name, sizeof(site->name), "%s%s%s", query->file ? query->file : "",
		 query->file ? ":" : "",
		 strchr(query->name, '(') ? first->name->signature : first->name->base);
	return 0;
}

static void note_copies(struct cyc_site *site, const struct cyc_site_list *copies, size_t places,
			const struct cyc_mixing *mixing)
{
	bool has_loop = false;

	for (size_t i = 0; i < copies->count; i++) {
		cyc_text_copy(copies->items[i].name, sizeof(site->name), site->name);
		has_loop |= copies->items[i].starts_at_loop;
	}
	if (places)
		cyc_site_note(site, "%s is %sinlined in %zu place%s, and a pass through %s counts as a call",
			      site->name, site->from ? "also " : "", places, places == 1 ? "" : "s",
			      places == 1 ? "it" : "any");
	if (mixing->foreign)
		cyc_site_note(site,
			      "the compiler mixed it with its caller's code, so a figure includes up to %zu "
			      "of the caller's instructions",
			      mixing->foreign);
	if (mixing->moved)
		cyc_site_note(
			site,
			"the compiler moved up to %zu of its instructions into the caller's code, and the "
			"figures leave those out",
			mixing->moved);
	if (has_loop)
		cyc_site_note(site, "a copy begins with a loop, and a pass includes all of its turns");
}

int cyc_inlined_collect(const struct cyc_inlined_query *query, struct cyc_site *site,
			struct cyc_site_list *copies, struct cyc_error *err)
{
	const struct cyc_scope *first_missed = NULL;
	struct cyc_mixing mixing = { 0 };
	struct cyc_error why, first_why = { 0 };
	size_t places = 0, missed = 0;

	for (const struct cyc_scope *scope = NULL; (scope = next_copy(query, scope)); places++) {
		const int status = copies->count < CYC_SITE_MAX_INLINED
					   ? cyc_passes_find(query->image, scope, copies, &mixing, &why)
					   : cyc_fail(&why, CYC_UNSUPPORTED, "the limit is %d copies",
						      CYC_SITE_MAX_INLINED);

		if (status && status != CYC_UNSUPPORTED)
			return cyc_fail_memory(err);
		if (status && !missed++) {
			first_missed = scope;
			first_why = why;
		}
	}
	if (!copies->count && !query->kept)
		return cyc_inlined_refuse(query, "and no copy can be timed by itself", err);
	if (first_missed)
		cyc_site_note(site,
			      "%s: %zu of its %zu inlined copies cannot be timed, so those calls are missed "
			      "(in %s, %s)",
			      site->name, missed, places, caller_of(query, first_missed), first_why.message);
	site->misses_copies = missed;
	note_copies(site, copies, copies->count ? places : 0, &mixing);
	return 0;
}
