/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the forms of WHAT apart, and resolves addresses. */
#include "image/resolve.h"

#include "base/text.h"
#include "base/units.h"
#include "image/disasm.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MAX_WHAT_LENGTH 4096

void cyc_site_note(struct cyc_site *site, const char *format, ...)
{
	size_t length = strlen(site->note);
	va_list arguments;

	if (length + 3 > sizeof(site->note))
		return;
	if (length)
		length += (size_t)snprintf(site->note + length, 3, "; ");
	va_start(arguments, format);
	vsnprintf(site->note + length, sizeof(site->note) - length, format, arguments);
	va_end(arguments);
}

static bool is_separator(char letter)
{
	return letter == '/' || letter == '\\';
}

const char *cyc_path_base(const char *path)
{
	const char *base = path + strlen(path);

	while (base > path && !is_separator(base[-1]))
		base--;
	return base;
}

bool cyc_path_matches(const char *path, const char *typed)
{
	while (!strncmp(typed, "./", 2) || !strncmp(typed, "../", 3))
		typed = strchr(typed, '/') + 1;

	const char *a = path + strlen(path), *b = typed + strlen(typed);

	while (a > path && b > typed && (a[-1] == b[-1] || (is_separator(a[-1]) && is_separator(b[-1])))) {
		a--;
		b--;
	}
	return *typed && b == typed && (a == path || is_separator(a[-1]));
}

const char *cyc_site_line_colon(const char *text)
{
	const char *colon = strrchr(text, ':');

	return colon && colon > text && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")] ? colon
												: NULL;
}

const struct cyc_symbol *cyc_site_code_symbol(const struct cyc_image *image, const char *text)
{
	for (size_t i = 0; image && i < image->symbols.count; i++)
		if (image->symbols.items[i].kind != CYC_SYMBOL_DATA &&
		    !strcmp(image->symbols.items[i].text, text))
			return &image->symbols.items[i];
	return NULL;
}

int cyc_site_parse_address(const struct cyc_image *image, const char *text, uint32_t *address,
			   struct cyc_error *err)
{
	uint64_t value;

	if (cyc_parse_integer(text, 0, UINT32_MAX, &value, err))
		return cyc_fail(err, CYC_INVALID, "'%s' is not an address; write one as 0x08000400", text);
	*address = (uint32_t)value & ~1u;
	if (!image || !cyc_image_section_at(image, *address) || cyc_disasm_is_start(image, *address))
		return 0;
	if (cyc_image_code_at(image, *address))
		return cyc_fail(
			err, CYC_INVALID,
			"%s is in the middle of an instruction; the nearest start at 0x%08x and 0x%08x", text,
			*address - 2, *address + 2);
	if (!cyc_image_function_at(image, *address) && cyc_image_section_at(image, *address)->executable) {
		/* Code whose symbol was stripped: only the mapping symbols can speak against it. */
		const size_t count = cyc_count_up_to(&image->mappings, *address);

		if (!count || image->mappings.items[count - 1].is_code)
			return 0;
	}
	return cyc_fail(err, CYC_INVALID, "%s holds data, not an instruction", text);
}

static int resolve_address(const struct cyc_image *image, const char *what, struct cyc_site *site,
			   struct cyc_error *err)
{
	if (cyc_site_parse_address(image, what, &site->from, err))
		return CYC_INVALID;

	const struct cyc_function *function = image ? cyc_image_function_at(image, site->from) : NULL;

	if (function && function->address != site->from)
		return cyc_fail(err, CYC_INVALID,
				"%s is inside %s, which starts at 0x%08x; time the function, or give a "
				"region FROM..TO",
				what, function->name, function->address);
	if (function)
		cyc_text_copy(site->name, sizeof(site->name), function->name);
	else
		snprintf(site->name, sizeof(site->name), "0x%08x", site->from);
	if (image && !function)
		cyc_site_note(site, "the image has no function at %s; it is taken for the start of one",
			      site->name);
	return 0;
}

/* The ".." of a region, as against those of "../uart.c", "printf(char const*, ...)" and Rust's symbols. */
static char *find_dots(const struct cyc_image *image, char *text)
{
	if (cyc_site_code_symbol(image, text))
		return NULL;
	for (char *dots = strstr(text, ".."); dots; dots = strstr(dots + 1, "..")) {
		const bool in_path = (dots == text || is_separator(dots[-1])) && is_separator(dots[2]);
		const bool in_parameters = memchr(text, '(', (size_t)(dots - text)) && strchr(dots, ')') &&
					   !isdigit((unsigned char)dots[-1]);

		if (!in_path && !in_parameters)
			return dots;
	}
	return NULL;
}

static int resolve(struct cyc_image *image, char *what, struct cyc_site *site, struct cyc_error *err)
{
	char *dots = find_dots(image, what);

	if (!*what)
		return cyc_fail(err, CYC_INVALID,
				"an empty name; give a function, an address or a region FROM..TO");
	if (dots) {
		site->kind = CYC_SITE_REGION;
		cyc_text_copy(site->name, sizeof(site->name), what);
		*dots = '\0';
		return cyc_site_resolve_region(image, cyc_text_trim(what), cyc_text_trim(dots + 2), site,
					       err);
	}
	if (cyc_site_line_colon(what))
		return cyc_fail(err, CYC_INVALID, "%s is one line; give a region of two, as in %s..LINE",
				what, what);
	if (isdigit((unsigned char)what[0]) && !strchr(what, ':'))
		return resolve_address(image, what, site, err);
	if (!image)
		return cyc_fail(err, CYC_INVALID,
				"finding '%s' needs the firmware's symbols; give its ELF with -e FILE", what);
	return cyc_site_resolve_name(image, what, site, err);
}

int cyc_site_resolve(struct cyc_image *image, const char *what, struct cyc_site *site, struct cyc_error *err)
{
	char copy[MAX_WHAT_LENGTH + 1];

	*site = (struct cyc_site){ .kind = CYC_SITE_FUNCTION };
	if (strlen(what) > MAX_WHAT_LENGTH)
		return cyc_fail(err, CYC_INVALID, "a name may have at most %d bytes", MAX_WHAT_LENGTH);
	cyc_text_copy(copy, sizeof(copy), what);

	const int status = resolve(image, cyc_text_clean(cyc_text_trim(copy)), site, err);

	/* Cutting them to size may have split a character. */
	cyc_text_clean(site->name);
	cyc_text_clean(site->note);
	return status;
}
