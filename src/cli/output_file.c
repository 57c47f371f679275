/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/output_file.h"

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

/* Returns an errno. */
static int open_file(const char *path, struct cyc_output_file *file)
{
	struct stat old;
	const bool exists = stat(path, &old) == 0;

	if (exists && S_ISDIR(old.st_mode))
		return EISDIR;
	if (exists && access(path, W_OK) != 0)
		return errno;
	file->path = exists && !is_special(path) ? realpath(path, NULL) : strdup(path);
	if (!file->path)
		return errno;
	if (!is_special(path) && asprintf(&file->temporary, "%s.%ld.part", file->path, (long)getpid()) < 0) {
		file->temporary = NULL;
		return ENOMEM;
	}
	file->out = file->temporary ? fopen(file->temporary, "wxe") : fopen(path, "we");
	if (!file->out)
		return errno;
	if (exists && file->temporary)
		fchmod(fileno(file->out), old.st_mode & 0777);
	return 0;
}

int cyc_output_file_open(const char *path, struct cyc_output_file *file, struct cyc_error *err)
{
	*file = (struct cyc_output_file){ 0 };

	const int cause = open_file(path, file);

	if (file->out)
		return 0;
	free(file->path);
	free(file->temporary);
	return cyc_fail(err, CYC_SYSTEM, "cannot write %s: %s", path, strerror(cause));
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
