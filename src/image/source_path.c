/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the source files of an image that was built in another folder, or on another machine. */
#include "image/source.h"

#include "image/internal.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void cyc_source_set_folder(struct cyc_image *image, const char *folder)
{
	image->source_folder = folder;
}

/* The path comes from an image, and a pipe or a device would never end. */
static bool is_file(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_size;
}

/* With slashes only, and without the . and .. that lead through folders which may no longer exist. */
static char *normalised(const char *path)
{
	char *clean = calloc(1, strlen(path) + 2), *end = clean;

	for (size_t length; clean && *(path += strspn(path, "/\\")); path += length) {
		length = strcspn(path, "/\\");
		if (length == 2 && !strncmp(path, "..", 2)) {
			while (end > clean && *--end != '/')
				continue;
		} else if (length > 1 || *path != '.') {
			*end++ = '/';
			end = mempcpy(end, path, length);
		}
		*end = '\0';
	}
	return clean;
}

/* The longest end of the path that names a file under one of the folders. */
static char *find_under(const char *const *folders, size_t count, const char *path)
{
	for (const char *tail = path; tail && *tail; tail = strchr(tail + 1, '/')) {
		for (size_t i = 0; i < count; i++) {
			char *found;

			if (!folders[i] || asprintf(&found, "%s%s", folders[i], tail) < 0)
				continue;
			if (is_file(found))
				return found;
			free(found);
		}
	}
	return NULL;
}

char *cyc_source_find(const struct cyc_image *image, const char *path)
{
	const int length = (int)(cyc_path_base(image->info.name) - image->info.name);
	char beside[PATH_MAX], above[PATH_MAX];
	/* The current folder, the ELF's, and the one above that, since an ELF often lies in build/. */
	const char *const usual[] = { ".", beside, above };
	char *clean = normalised(path);
	char *found = find_under(&image->source_folder, 1, clean);

	snprintf(beside, sizeof(beside), "%.*s.", length, image->info.name);
	snprintf(above, sizeof(above), "%.*s..", length, image->info.name);
	if (!found)
		found = is_file(path) ? strdup(path) : find_under(usual, CYC_COUNT(usual), clean);
	free(clean);
	return found;
}
