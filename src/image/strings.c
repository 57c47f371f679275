/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Text that lives as long as its image, and the paths in it. */
#include "image/internal.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *cyc_image_keep(struct cyc_image *image, char *text)
{
	char **slot = text ? cyc_array_push(&image->strings) : NULL;

	if (!slot) {
		free(text);
		return NULL;
	}
	*slot = text;
	image->text_bytes += strlen(text);
	return cyc_text_clean(text);
}

const char *cyc_image_format(struct cyc_image *image, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	const int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return length < 0 ? NULL : cyc_image_keep(image, text);
}

const char *cyc_path_base(const char *path)
{
	const char *base = path + strlen(path);

	while (base > path && !cyc_path_is_separator(base[-1]))
		base--;
	return base;
}

bool cyc_path_matches(const char *path, const char *typed)
{
	while (!strncmp(typed, "./", 2) || !strncmp(typed, "../", 3))
		typed = strchr(typed, '/') + 1;

	const char *a = path + strlen(path), *b = typed + strlen(typed);

	while (a > path && b > typed &&
	       (a[-1] == b[-1] || (cyc_path_is_separator(a[-1]) && cyc_path_is_separator(b[-1])))) {
		a--;
		b--;
	}
	return *typed && b == typed && (a == path || cyc_path_is_separator(a[-1]));
}
