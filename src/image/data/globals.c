/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/data/globals.h"

#include "base/text.h"
#include "image/resolve.h"

#include <dwarf.h>
#include <stdio.h>
#include <string.h>

#define MAX_DIE_DEPTH 64
#define MAX_NAME 512
/* Some linkers put what they drop at the top of memory, and the others at 0. */
#define TOMBSTONE 0xfffffff0U

/* Of two variables that a name fits equally well, the later kind is meant. */
enum storage {
	DECLARED,
	LOCAL,
	OPTIMISED_AWAY,
	THREAD_LOCAL,
	STORED,
};

struct candidate {
	struct cyc_global global;
	enum storage storage;
	int rank;
	const struct cyc_elf_file *elf;
	const char *file;
	const char *function; /* that it lies in, or NULL */
	char name[MAX_NAME];  /* with its scopes */
};

struct search {
	struct cyc_image *image;
	const char *file, *name;
	const char *last;                      /* the name without scopes */
	struct candidate best[CYC_MAX_LISTED]; /* different variables of one rank and storage */
	size_t count;
	bool is_declared;
	Dwarf_Die declaration;
};

/* Takes an address, and a constant that is added to it, from a DWARF expression. */
static bool take_address(Dwarf_Attribute *location, Dwarf_Op **at, const Dwarf_Op *end, uint32_t *address)
{
	Dwarf_Op *operation = *at;
	Dwarf_Addr value = operation->number;
	Dwarf_Attribute indexed;

	if (operation->atom != DW_OP_addr &&
	    ((operation->atom != DW_OP_addrx && operation->atom != DW_OP_GNU_addr_index) ||
	     dwarf_getlocation_attr(location, operation, &indexed) || dwarf_formaddr(&indexed, &value)))
		return false;
	if (++operation < end && operation->atom == DW_OP_plus_uconst)
		value += operation++->number;
	*address = (uint32_t)value;
	*at = operation;
	return true;
}

static bool was_dropped(const struct cyc_image *image, Dwarf_Die *die, uint32_t link_address)
{
	const char *there = link_address ? NULL : cyc_image_variable_at(image, 0);
	const char *symbol = cyc_debug_symbol(die);

	return link_address >= TOMBSTONE || (!link_address && !(there && symbol && strstr(there, symbol)));
}

bool cyc_global_address(const struct cyc_image *image, struct cyc_global *global, uint32_t offset,
			uint32_t size, uint32_t *address)
{
	Dwarf_Attribute location;
	Dwarf_Op *at;
	size_t count;

	*address = global->address + offset;
	if (!global->in_pieces)
		return true;
	if (dwarf_getlocation(dwarf_attr(&global->die, DW_AT_location, &location), &at, &count))
		return false;
	for (const Dwarf_Op *end = at + count; at < end; offset -= (uint32_t)at++->number) {
		const bool is_stored = take_address(&location, &at, end, address) && at < end &&
				       at->atom == DW_OP_piece && !was_dropped(image, &global->die, *address);

		while (at < end && at->atom != DW_OP_piece)
			at++;
		if (at == end)
			break;
		if (offset < at->number) {
			*address = cyc_image_to_run_time(
					   image, cyc_debug_file_of(image, &global->die)->source, *address) +
				   offset;
			return is_stored && size <= at->number - offset;
		}
	}
	return false;
}

static enum storage find_storage(const struct cyc_image *image, struct candidate *candidate)
{
	struct cyc_global *global = &candidate->global;
	const enum storage unplaced = candidate->function ? LOCAL : OPTIMISED_AWAY;
	Dwarf_Attribute location;
	Dwarf_Op *at;
	size_t count;

	if (dwarf_hasattr(&global->die, DW_AT_declaration) && !dwarf_hasattr(&global->die, DW_AT_const_value))
		return DECLARED;
	if (dwarf_tag(&global->die) != DW_TAG_variable ||
	    !dwarf_attr(&global->die, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &at, &count) || !count)
		return unplaced;

	const Dwarf_Op *end = at + count;

	if (end[-1].atom == DW_OP_form_tls_address || end[-1].atom == DW_OP_GNU_push_tls_address)
		return THREAD_LOCAL;
	for (const Dwarf_Op *piece = at; end[-1].atom == DW_OP_piece && piece + 1 < end; piece++)
		global->in_pieces |= (piece->atom == DW_OP_addr || piece->atom == DW_OP_addrx) &&
				     piece[1].atom != DW_OP_stack_value;
	if (global->in_pieces)
		return STORED;
	if (!take_address(&location, &at, end, &global->address) || at != end)
		return unplaced;
	if (was_dropped(image, &global->die, global->address))
		return OPTIMISED_AWAY;
	global->address =
		cyc_image_to_run_time(image, cyc_debug_file_of(image, &global->die)->source, global->address);
	return STORED;
}

static void prepend_scope(char name[MAX_NAME], const char *scope)
{
	const size_t length = strlen(name), added = scope ? strlen(scope) + 2 : 0;

	if (!scope || length + added >= MAX_NAME)
		return;
	memmove(name + added, name, length + 1);
	memcpy(name, scope, added - 2);
	memset(name + added - 2, ':', 2);
}

/* The DIE that has the name: C++ defines a variable outside the scope that declares it, and link-time
 * optimisation defines it in a unit of its own. */
static Dwarf_Die origin_of(Dwarf_Die *die)
{
	Dwarf_Die origin = *die;
	Dwarf_Attribute attribute;

	for (int i = 0; i < 4 && (dwarf_attr(&origin, DW_AT_abstract_origin, &attribute) ||
				  dwarf_attr(&origin, DW_AT_specification, &attribute));
	     i++)
		dwarf_formref_die(&attribute, &origin);
	return origin;
}

/* Puts the scopes of a DIE before the candidate's name, by walking down to it from its unit. */
static void qualify(struct candidate *candidate, Dwarf_Die *die, int depth)
{
	Dwarf_Die origin = origin_of(die), path[MAX_DIE_DEPTH], child, next;
	const Dwarf_Off offset = dwarf_dieoffset(&origin);
	size_t count = 1;

	if (!dwarf_diecu(&origin, &path[0], NULL, NULL))
		return;
	if (!depth)
		candidate->file = dwarf_diename(&path[0]);
	for (; count < MAX_DIE_DEPTH && !dwarf_child(&path[count - 1], &child); count++) {
		while (!dwarf_siblingof(&child, &next) && dwarf_dieoffset(&next) <= offset)
			child = next;
		if (dwarf_dieoffset(&child) >= offset)
			break;
		path[count] = child;
	}
	while (--count) {
		prepend_scope(candidate->name, dwarf_diename(&path[count]));
		if (dwarf_tag(&path[count]) != DW_TAG_subprogram || depth)
			continue;
		candidate->function = dwarf_diename(&path[count]);
		qualify(candidate, &path[count], depth + 1);
		return;
	}
}

/* As in C, a plain name means the global before a static of some file, and that before one of a function. */
static int rank_of(const struct search *search, struct candidate *candidate)
{
	const struct cyc_name name = { candidate->name, candidate->name, "" };
	const enum cyc_name_match match = cyc_name_match(&name, search->name);
	const char *header = search->file ? dwarf_decl_file(&candidate->global.die) : NULL;

	if (match == CYC_MATCH_NONE ||
	    (search->file && !cyc_path_matches(candidate->elf->file.name, search->file) &&
	     !(candidate->file && cyc_path_matches(candidate->file, search->file)) &&
	     !(header && cyc_path_matches(header, search->file))))
		return 0;
	if (match == CYC_MATCH_PARTLY || candidate->storage == LOCAL)
		return 1;
	return dwarf_hasattr_integrate(&candidate->global.die, DW_AT_external) ? 3 : 2;
}

static void consider(struct search *search, Dwarf_Die *die)
{
	struct candidate candidate = { .global = { .has_die = true, .die = *die },
				       .elf = cyc_debug_file_of(search->image, die)->source };
	const struct candidate *best = search->best;

	cyc_text_copy(candidate.name, sizeof(candidate.name), search->last);
	qualify(&candidate, die, 0);
	candidate.storage = find_storage(search->image, &candidate);
	if (!(candidate.rank = rank_of(search, &candidate)))
		return;
	if (candidate.storage == DECLARED) {
		search->is_declared = true;
		search->declaration = *die;
		return;
	}

	const int order = candidate.rank != best->rank ? candidate.rank - best->rank
						       : (int)candidate.storage - (int)best->storage;

	if (order > 0)
		search->count = 0;
	for (size_t i = 0; i < search->count; i++)
		if (!candidate.global.in_pieces && best[i].elf == candidate.elf &&
		    best[i].global.address == candidate.global.address)
			return;
	if (order >= 0 && search->count < CYC_COUNT(search->best))
		search->best[search->count++] = candidate;
}

static void walk(struct search *search, Dwarf_Die *parent, int depth)
{
	Dwarf_Die child;

	for (int end = depth >= MAX_DIE_DEPTH || dwarf_child(parent, &child); !end;
	     end = dwarf_siblingof(&child, &child)) {
		const int tag = dwarf_tag(&child);

		if (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) {
			walk(search, &child, depth + 1);
			continue;
		}

		const char *name = dwarf_diename(&child);

		if (name && !strcmp(name, search->last))
			consider(search, &child);
	}
}

static int fail_ambiguous(const struct search *search, struct cyc_error *err)
{
	cyc_error_set(err, CYC_INVALID,
		      "several variables are called '%s'; name one of these:", search->name);
	for (size_t i = 0; i < search->count; i++) {
		const struct candidate *candidate = &search->best[i];
		const char *file = candidate->file ? candidate->file : "";
		bool needs_folder = false, shares_elf = false;

		for (size_t k = 0; k < search->count; k++) {
			const char *other = search->best[k].file;

			shares_elf |= k != i && search->best[k].elf == candidate->elf;
			needs_folder |= other && strcmp(other, file) != 0 &&
					!strcmp(cyc_path_base(other), cyc_path_base(file));
		}
		if (!shares_elf)
			file = candidate->elf->file.name;
		cyc_error_append(err, "%s %s:%s", i ? "," : "", needs_folder ? file : cyc_path_base(file),
				 candidate->name);
	}
	return CYC_INVALID;
}

static int fail_unknown(struct search *search, struct cyc_error *err)
{
	const struct cyc_image *image = search->image;
	struct cyc_nearest nearest = { .typed = search->last };

	if (cyc_site_code_symbol(image, search->name))
		return cyc_fail(err, CYC_INVALID, "'%s' is a function, not a variable", search->name);
	for (size_t i = 0; i < image->symbols.count; i++)
		if (image->symbols.items[i].kind == CYC_SYMBOL_DATA && image->symbols.items[i].size)
			cyc_nearest_offer(&nearest, image->symbols.items[i].text);
	cyc_error_set(err, CYC_INVALID, "%s has no variable '%s'", image->info.name, search->name);
	if (search->file)
		cyc_error_append(err, " in %s", search->file);
	if (nearest.best)
		cyc_error_append(err, "; did you mean '%s'?", nearest.best);
	else if (!image->info.has_lines)
		cyc_error_append(err,
				 "; a build with -g would show whether it is a local or was optimised away");
	return CYC_INVALID;
}

/* For a variable from assembly, or from a file that was built without -g. */
static int find_symbol(struct search *search, struct cyc_global *global, struct cyc_error *err)
{
	const struct cyc_image *image = search->image;
	const char *text = search->is_declared ? cyc_debug_symbol(&search->declaration) : search->name;
	const struct cyc_symbol *found = NULL;
	bool has_rival = false;

	for (size_t i = 0; text && i < image->symbols.count; i++) {
		const struct cyc_symbol *symbol = &image->symbols.items[i];

		if (symbol->kind != CYC_SYMBOL_DATA || strcmp(symbol->text, text) != 0 ||
		    (search->file && !cyc_path_matches(symbol->elf->file.name, search->file) &&
		     !(symbol->file && cyc_path_matches(symbol->file, search->file))))
			continue;
		if (found && found->elf == symbol->elf &&
		    (found->binding == STB_LOCAL) != (symbol->binding == STB_LOCAL)) {
			found = found->binding == STB_LOCAL ? symbol : found;
			has_rival = has_rival && found != symbol;
		} else {
			has_rival = found;
			found = symbol;
		}
	}
	if (has_rival)
		return cyc_fail(err, CYC_INVALID,
				"several variables are called '%s'; name its file, as in %s:%s", text,
				found->file ? found->file : found->elf->file.name, text);
	if (!found)
		return fail_unknown(search, err);
	*global = (struct cyc_global){ .has_die = search->is_declared && found->binding != STB_LOCAL,
				       .die = search->declaration,
				       .address = found->address,
				       .size = found->size };
	return 0;
}

int cyc_global_find(struct cyc_image *image, const char *file, const char *name, struct cyc_global *global,
		    struct cyc_error *err)
{
	const char *colon = strrchr(name, ':');
	struct search search = {
		.image = image, .file = file, .name = name, .last = colon ? colon + 1 : name
	};
	struct cyc_debug *debug = cyc_debug_open(image);
	const struct candidate *best = search.best;
	struct cyc_error ignored;

	for (size_t i = 0; debug && i < debug->units.count; i++)
		walk(&search, &debug->units.items[i], 0);
	if (!search.count)
		return find_symbol(&search, global, err);
	if ((best->storage == LOCAL || (search.is_declared && best->rank < 3)) &&
	    !find_symbol(&search, global, &ignored) && (best->storage == LOCAL || global->has_die))
		return 0;
	*global = best->global;
	if (best->storage == LOCAL)
		return cyc_fail(err, CYC_INVALID,
				"'%s' is a local variable of %s, so it has no fixed address; only global and "
				"static variables can be read",
				name, best->function ? best->function : "a function");
	if (best->storage == THREAD_LOCAL)
		return cyc_fail(err, CYC_INVALID, "'%s' is thread-local, so it has no fixed address", name);
	if (best->storage == OPTIMISED_AWAY)
		return cyc_fail(
			err, CYC_INVALID,
			"'%s' was optimised away, so it is not in memory; to keep it, declare it volatile "
			"and use it",
			name);
	return search.count > 1 ? fail_ambiguous(&search, err) : 0;
}
