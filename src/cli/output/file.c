/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/output/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_special(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode);
}

int cyc_output_file_open(const char *path, struct cyc_output_file *file, struct cyc_error *err)
{
	const bool special = is_special(path);

	*file = (struct cyc_output_file){ .path = path };
	if (!special && cyc_replacement_begin(path, 0666, &file->replacement, err))
		return err->status = CYC_SYSTEM;

	const int fd =
		special ? open(path, O_WRONLY | O_CLOEXEC) : fcntl(file->replacement.fd, F_DUPFD_CLOEXEC, 0);

	file->out = fd < 0 ? NULL : fdopen(fd, "w");
	if (file->out)
		return 0;
	cyc_error_set(err, CYC_SYSTEM, "cannot write %s: %s", path, strerror(errno));
	if (fd >= 0)
		close(fd);
	cyc_replacement_release(&file->replacement);
	return CYC_SYSTEM;
}

int cyc_output_file_close(struct cyc_output_file *file, int status, struct cyc_error *err)
{
	const bool written = !ferror(file->out);
	const bool closed = fclose(file->out) == 0 && written;

	if (!status && !closed)
		status = cyc_fail(err, CYC_SYSTEM, "cannot write %s: %s", file->path, strerror(errno));
	if (!status && file->replacement.path)
		status = cyc_replacement_commit(&file->replacement, false, err);
	cyc_replacement_release(&file->replacement);
	return status;
}

bool cyc_output_file_has_content(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_size > 0;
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
