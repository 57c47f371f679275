/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/internal.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEMANGLED_LENGTH 16384

/* Each step adds something to a name that is not yet unique. */
enum detail {
	DETAIL_SIGNATURE,
	DETAIL_SUFFIX,
	DETAIL_ELF,
	DETAIL_FILE,
	DETAIL_ADDRESS,
};

static const char *find_suffix(const char *symbol)
{
	static const char *const marks[] = { ".constprop",  ".isra",  ".part",        ".cold",   ".lto_priv",
					     ".localalias", ".llvm.", ".specialized", ".__uniq." };

	for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
		/* Rust's legacy mangling writes "::" as "..". */
		if (dot == symbol || dot[-1] == '.')
			continue;
		if (dot[1] && !dot[1 + strspn(dot + 1, "0123456789")])
			return dot;
		for (size_t i = 0; i < CYC_COUNT(marks); i++)
			if (!strncmp(dot, marks[i], strlen(marks[i])))
				return dot;
	}
	return symbol + strlen(symbol);
}

struct demangling {
	char text[MAX_DEMANGLED_LENGTH];
	size_t length;
	jmp_buf too_long;
};

/* A name can double with every few letters of its symbol, and libiberty has no other way to be stopped. */
static void take_piece(const char *piece, size_t length, void *context)
{
	struct demangling *name = context;

	if (length > sizeof(name->text) - name->length)
		longjmp(name->too_long, 1);
	memcpy(name->text + name->length, piece, length);
	name->length += length;
}

/* NULL if the symbol is not of that language, or its name is too long. */
static char *demangle(int (*language)(const char *, int, demangle_callbackref, void *), const char *symbol,
		      int options)
{
	struct demangling name;

	name.length = 0;
	if (setjmp(name.too_long))
		return NULL;
	return language(symbol, options, take_piece, &name) ? strndup(name.text, name.length) : NULL;
}

bool cyc_name_parse(struct cyc_image *image, const char *symbol, struct cyc_name *name)
{
	name->suffix = find_suffix(symbol);
	if (*name->suffix &&
	    !(symbol = cyc_image_keep(image, strndup(symbol, (size_t)(name->suffix - symbol)))))
		return false;
	name->base = name->signature = symbol;
	if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R') ||
	    image->text_bytes >> 20 >= cyc_image_names_mib(image))
		return true;

	char *base = demangle(rust_demangle_callback, symbol, DMGL_NO_OPTS);
	const bool is_rust = base;

	if (!base && !(base = demangle(cplus_demangle_v3_callback, symbol, DMGL_ANSI)))
		return true;
	if (!(name->base = cyc_image_keep(image, base)))
		return false;

	char *signature = is_rust ? demangle(rust_demangle_callback, symbol, DMGL_VERBOSE)
				  : demangle(cplus_demangle_v3_callback, symbol,
					     DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP);

	name->signature = signature ? cyc_image_keep(image, signature) : name->base;
	return name->signature;
}

bool cyc_name_is_piece(const struct cyc_name *name)
{
	return strstr(name->suffix, ".part") || strstr(name->suffix, ".cold");
}

static const char *skip_brackets(const char *text)
{
	int depth = 0;

	do {
		depth += (*text == '<' || *text == '[') - (*text == '>' || *text == ']');
	} while (*++text && depth > 0);
	return text;
}

/* Spaces never count. With loosely, typed may leave out template arguments and ABI tags. */
static bool same_name(const char *name, const char *typed, bool loosely)
{
	for (const char *start = name;;) {
		name += strspn(name, " ");
		typed += strspn(typed, " ");
		if (*name == *typed) {
			if (!*name)
				return true;
			name++;
			typed++;
		} else if (loosely && name > start && (*name == '<' || *name == '[') &&
			   !(name[-1] == '<' || (name - start >= 8 && !strncmp(name - 8, "operator", 8)))) {
			name = skip_brackets(name);
		} else {
			return false;
		}
	}
}

static bool ends_in_name(const char *name, const char *typed)
{
	while (*name) {
		if (same_name(name, typed, true))
			return true;
		while (*name && *name != '(' && strncmp(name, "::", 2) != 0)
			name = *name == '<' ? skip_brackets(name) : name + 1;
		if (!strncmp(name, "(anonymous namespace)", 21))
			name += 21;
		if (*name != ':')
			return false;
		name += 2;
	}
	return false;
}

enum cyc_name_match cyc_name_match(const struct cyc_name *name, const char *typed)
{
	if (same_name(name->base, typed, false) || same_name(name->signature, typed, false))
		return CYC_MATCH_FULLY;
	if (ends_in_name(name->base, typed) || (strchr(typed, '(') && ends_in_name(name->signature, typed)))
		return CYC_MATCH_PARTLY;
	return CYC_MATCH_NONE;
}

static const char *detailed_name(struct cyc_image *image, const struct cyc_function_entry *entry,
				 enum detail detail)
{
	const struct cyc_name *name = &entry->symbol->name;

	switch (detail) {
	case DETAIL_SIGNATURE:
		return cyc_image_format(image, "%s%s", name->signature,
					cyc_name_is_piece(name) ? name->suffix : "");
	case DETAIL_SUFFIX:
		return cyc_image_format(image, "%s%s", name->signature, name->suffix);
	case DETAIL_ELF:
		if (image->info.file_count == 1)
			return entry->function.name;
		return cyc_image_format(image, "%s:%s", entry->symbol->elf->file.name, entry->function.name);
	case DETAIL_FILE:
		if (!entry->symbol->file)
			return entry->function.name;
		if (image->info.file_count > 1)
			return cyc_image_format(image, "%s:%s:%s%s", entry->symbol->elf->file.name,
						entry->symbol->file, name->signature, name->suffix);
		return cyc_image_format(image, "%s:%s", entry->symbol->file, entry->function.name);
	default:
		return cyc_image_format(image, "%s@0x%08x", entry->function.name, entry->address);
	}
}

struct named {
	const char *name;
	struct cyc_function_entry *entry;
};

static int compare_named(const void *left, const void *right)
{
	return strcmp(((const struct named *)left)->name, ((const struct named *)right)->name);
}

/* Leaves only those in the list whose name another has too. */
static size_t keep_namesakes(struct named *list, size_t count)
{
	const char *previous = NULL;
	size_t kept = 0;

	qsort(list, count, sizeof(*list), compare_named);
	for (size_t i = 0; i < count; i++) {
		const char *name = list[i].name;

		if ((previous && !strcmp(previous, name)) ||
		    (i + 1 < count && !strcmp(name, list[i + 1].name)))
			list[kept++] = list[i];
		previous = name;
	}
	return kept;
}

bool cyc_names_make_unique(struct cyc_image *image)
{
	size_t count = image->functions.count;
	struct named *list = calloc(count, sizeof(*list));
	bool ok = list;

	for (size_t i = 0; ok && i < count; i++) {
		struct cyc_function_entry *entry = &image->functions.items[i];
		const struct cyc_name *name = &entry->symbol->name;

		/* A piece must never pass for the whole function. */
		entry->function.name = cyc_name_is_piece(name)
					       ? cyc_image_format(image, "%s%s", name->base, name->suffix)
					       : name->base;
		list[i] = (struct named){ entry->function.name, entry };
		ok = entry->function.name;
	}
	for (enum detail detail = DETAIL_SIGNATURE; ok && detail <= DETAIL_ADDRESS; detail++) {
		count = keep_namesakes(list, count);
		for (size_t i = 0; ok && i < count; i++) {
			list[i].name = list[i].entry->function.name =
				detailed_name(image, list[i].entry, detail);
			ok = list[i].name;
		}
	}
	free(list);
	return ok;
}
