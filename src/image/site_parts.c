/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the forms of WHAT have in common: line numbers, addresses and notes. */
#include "image/resolve.h"

#include "base/units.h"
#include "image/code/disasm.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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
