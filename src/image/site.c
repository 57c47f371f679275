/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the forms of WHAT apart, and resolves addresses. */
#include "image/resolve.h"

#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define MAX_WHAT_LENGTH 4096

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
		const bool in_path =
			(dots == text || cyc_path_is_separator(dots[-1])) && cyc_path_is_separator(dots[2]);
		const bool in_parameters = memchr(text, '(', (size_t)(dots - text)) && strchr(dots, ')') &&
					   !isdigit((unsigned char)dots[-1]);

		if (!in_path && !in_parameters)
			return dots;
	}
	return NULL;
}

static int resolve(struct cyc_image *image, char *what, struct cyc_site *site, struct cyc_site_list *more,
		   struct cyc_error *err)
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
	return cyc_site_resolve_name(image, what, site, more, err);
}

int cyc_site_resolve_copies(struct cyc_image *image, const char *what, struct cyc_site *site,
			    struct cyc_site_list *more, struct cyc_error *err)
{
	char copy[MAX_WHAT_LENGTH + 1];

	*site = (struct cyc_site){ .kind = CYC_SITE_FUNCTION };
	if (strlen(what) > MAX_WHAT_LENGTH)
		return cyc_fail(err, CYC_INVALID, "a name may have at most %d bytes", MAX_WHAT_LENGTH);
	cyc_text_copy(copy, sizeof(copy), what);

	const int status = resolve(image, cyc_text_clean(cyc_text_trim(copy)), site, more, err);

	if (site->kind == CYC_SITE_FUNCTION)
		site->starts = (struct cyc_copies){ .addresses = { site->from }, .count = 1 };
	/* Cutting them to size may have split a character. */
	cyc_text_clean(site->name);
	cyc_text_clean(site->note);
	return status;
}

int cyc_site_resolve(struct cyc_image *image, const char *what, struct cyc_site *site, struct cyc_error *err)
{
	return cyc_site_resolve_copies(image, what, site, NULL, err);
}
