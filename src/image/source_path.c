/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the source files of an image that was built in another folder, or on another machine. */
#include "image/source.h"

#include "image/internal.h"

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
static char *find_under(char *const *folders, size_t count, const char *path)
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
	const char *slash = strrchr(image->info.name, '/');
	char *clean = normalised(path), *given = image->source_folder ? strdup(image->source_folder) : NULL;
	char *found = find_under(&given, 1, clean);
	/* The current folder, the ELF's, and the one above that, since an ELF often lies in build/. */
	char *usual[] = { strdup("."),
			  slash ? strndup(image->info.name, (size_t)(slash - image->info.name)) : strdup("."),
			  NULL };

	if (usual[1] && asprintf(&usual[2], "%s/..", usual[1]) < 0)
		usual[2] = NULL;
	if (!found)
		found = is_file(path) ? strdup(path) : find_under(usual, CYC_COUNT(usual), clean);
	for (size_t i = 0; i < CYC_COUNT(usual); i++)
		free(usual[i]);
	free(given);
	free(clean);
	return found;
}
