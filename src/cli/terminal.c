/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/terminal.h"

#include "base/array.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool cyc_stream_is_terminal(FILE *stream)
{
	const char *term = getenv("TERM");

	return isatty(fileno(stream)) && !(term && strcmp(term, "dumb") == 0);
}

bool cyc_stream_has_colour(FILE *stream)
{
	const char *off = getenv("NO_COLOR");

	return cyc_stream_is_terminal(stream) && !(off && *off);
}

bool cyc_stream_has_unicode(FILE *stream)
{
	static const char *const names[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	for (size_t i = 0; cyc_stream_is_terminal(stream) && i < CYC_COUNT(names); i++) {
		const char *locale = getenv(names[i]);

		if (locale && *locale)
			return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
	}
	return false;
}
