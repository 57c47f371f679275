/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/output/file.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_special(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode);
}

/* NULL, with errno set, on failure. */
static FILE *open_file(const char *path, struct cyc_output_file *file)
{
	struct stat old;
	const bool exists = stat(path, &old) == 0;
	const bool special = is_special(path);
	char *temporary;

	if (exists && S_ISDIR(old.st_mode)) {
		errno = EISDIR;
		return NULL;
	}
	if (exists && access(path, W_OK) != 0)
		return NULL;
	file->path = exists && !special ? realpath(path, NULL) : strdup(path);
	if (!file->path)
		return NULL;
	if (special)
		return fopen(path, "we");
	if (asprintf(&temporary, "%s.%ld.part", file->path, (long)getpid()) < 0)
		return NULL;
	file->temporary = temporary;

	FILE *out = fopen(temporary, "wxe");

	if (out && exists)
		fchmod(fileno(out), old.st_mode & 0777);
	return out;
}

int cyc_output_file_open(const char *path, struct cyc_output_file *file, struct cyc_error *err)
{
	*file = (struct cyc_output_file){ 0 };
	file->out = open_file(path, file);
	if (file->out)
		return 0;
	cyc_error_set(err, CYC_SYSTEM, "cannot write %s: %s", path, strerror(errno));
	free(file->path);
	free(file->temporary);
	return CYC_SYSTEM;
}

int cyc_output_file_close(struct cyc_output_file *file, int status, struct cyc_error *err)
{
	const bool written = !ferror(file->out);
	const bool closed = fclose(file->out) == 0 && written;

	if (!status && (!closed || (file->temporary && rename(file->temporary, file->path) != 0)))
		status = cyc_fail(err, CYC_SYSTEM, "cannot write %s: %s", file->path, strerror(errno));
	if (status && file->temporary)
		unlink(file->temporary);
	free(file->path);
	free(file->temporary);
	return status;
}

int cyc_output_file_check(const char *path, struct cyc_error *err)
{
	struct cyc_output_file file;

	/* Opening a pipe would wait for its reader, and closing it would end the reader. */
	if (is_special(path))
		return 0;

	const int status = cyc_output_file_open(path, &file, err);

	if (!status)
		cyc_output_file_close(&file, CYC_INVALID, err);
	return status;
}

int cyc_output_file_spare(const char *path, const char *input, struct cyc_error *err)
{
	struct stat a;
	struct stat b;

	if (stat(path, &a) == 0 && stat(input, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino)
		return cyc_fail(err, CYC_INVALID, "-o %s would overwrite the input; choose another name",
				path);
	return 0;
}
