/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/replace.h"

#include "base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ENDING ".part"
#define ACL_NAME "system.posix_acl_access"
#define ACL_MAX 4096
#define TRIES 100

/* Writers lock single bytes that hold no data and that SQLite does not lock; flock() would collide with
 * SQLite's locks on NFS. The kernel drops a lock when its writer dies. */
enum lock_byte {
	BYTE_WRITING = 0x7ffffff0,
	BYTE_HELD,
};

static int lock(int fd, short type, enum lock_byte byte)
{
	return fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = type, .l_start = byte, .l_len = 1 });
}

static bool is_held(const char *path)
{
	struct flock wanted = { .l_type = F_RDLCK, .l_start = BYTE_HELD, .l_len = 1 };
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return false;

	const bool held = fcntl(fd, F_OFD_GETLK, &wanted) == 0 && wanted.l_type != F_UNLCK;

	close(fd);
	return held;
}

static bool is_part_of(const char *name, const char *whole)
{
	const size_t length = strlen(whole);

	if (strncmp(name, whole, length) != 0 || name[length] != '.')
		return false;

	const char *number = name + length + 1;
	const size_t digits = strspn(number, "0123456789");

	return digits && strcmp(number + digits, ENDING) == 0;
}

static void remove_abandoned_parts(const char *path)
{
	const char *slash = strrchr(path, '/');
	char *copy = strdup(path);
	DIR *folder = copy ? opendir(dirname(copy)) : NULL;

	free(copy);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		const int fd = is_part_of(entry->d_name, slash ? slash + 1 : path)
				       ? openat(dirfd(folder), entry->d_name,
						O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW)
				       : -1;

		if (fd < 0)
			continue;
		if (lock(fd, F_RDLCK, BYTE_WRITING) == 0)
			unlinkat(dirfd(folder), entry->d_name, 0);
		close(fd);
	}
	closedir(folder);
}

/* Until it is locked, another writer may take a new file for an abandoned one. */
static bool claim(int fd)
{
	struct stat info;

	return (lock(fd, F_WRLCK, BYTE_WRITING) == 0 || errno != EAGAIN) && fstat(fd, &info) == 0 &&
	       info.st_nlink;
}

/* False, with errno set, on failure. */
static bool create_part(struct cyc_replacement *file, mode_t mode)
{
	for (int i = 0; i < TRIES; i++) {
		char *name;

		if (asprintf(&name, "%s.%u" ENDING, file->path, (unsigned)(cyc_clock_now() % 1000000)) < 0)
			return false;
		file->fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);

		const int cause = file->fd < 0 ? errno : EEXIST;

		if (file->fd >= 0 && claim(file->fd)) {
			file->temporary = name;
			return true;
		}
		if (file->fd >= 0)
			close(file->fd);
		file->fd = -1;
		free(name);
		errno = cause;
		if (cause != EEXIST)
			break;
	}
	return false;
}

static void copy_permissions(const struct cyc_replacement *file, const struct stat *old)
{
	char acl[ACL_MAX];
	const ssize_t size = getxattr(file->path, ACL_NAME, acl, sizeof(acl));
	/* Only root may keep another's ownership. What the old group could do is not for a different one. */
	const bool same_group = fchown(file->fd, old->st_uid, old->st_gid) == 0 ||
				fchown(file->fd, (uid_t)-1, old->st_gid) == 0;
	const mode_t mode = old->st_mode & 0777;

	if (size > 0)
		fsetxattr(file->fd, ACL_NAME, acl, (size_t)size, 0);
	else
		fremovexattr(file->fd, ACL_NAME);
	fchmod(file->fd, same_group ? mode : mode & (0707 | (mode & 7) << 3));
}

int cyc_replacement_begin(const char *path, mode_t mode, struct cyc_replacement *file, struct cyc_error *err)
{
	struct stat old;
	sigset_t ending;
	const bool exists = stat(path, &old) == 0;

	*file = (struct cyc_replacement){ .fd = -1 };
	if (exists && !S_ISREG(old.st_mode))
		return cyc_fail(err, CYC_SYSTEM, "cannot write %s: %s", path,
				S_ISDIR(old.st_mode) ? strerror(EISDIR) : "it is not a plain file");
	if (exists && is_held(path))
		return cyc_fail(err, CYC_BUSY, "another command is recording to %s; choose another name",
				path);
	if ((exists && access(path, W_OK) != 0) ||
	    !(file->path = exists ? realpath(path, NULL) : strdup(path)))
		return cyc_fail(err, CYC_SYSTEM, "cannot write %s: %s", path, strerror(errno));
	sigemptyset(&ending);
	sigaddset(&ending, SIGINT);
	sigaddset(&ending, SIGTERM);
	sigaddset(&ending, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &ending, &file->signals);
	remove_abandoned_parts(file->path);
	if (!create_part(file, exists ? 0600 : mode)) {
		cyc_error_set(err, CYC_SYSTEM, "cannot write %s: %s", path, strerror(errno));
		pthread_sigmask(SIG_SETMASK, &file->signals, NULL);
		cyc_replacement_release(file);
		return CYC_SYSTEM;
	}
	if (exists)
		copy_permissions(file, &old);
	return 0;
}

static void forget_part(struct cyc_replacement *file)
{
	free(file->temporary);
	file->temporary = NULL;
	pthread_sigmask(SIG_SETMASK, &file->signals, NULL);
}

int cyc_replacement_commit(struct cyc_replacement *file, bool hold, struct cyc_error *err)
{
	if (hold)
		lock(file->fd, F_WRLCK, BYTE_HELD);
	if (rename(file->temporary, file->path) != 0)
		return cyc_fail(err, CYC_SYSTEM, "cannot write %s: %s", file->path, strerror(errno));
	forget_part(file);
	return 0;
}

bool cyc_replacement_is_in_place(const struct cyc_replacement *file)
{
	struct stat ours;
	struct stat named;

	return file->path && fstat(file->fd, &ours) == 0 && stat(file->path, &named) == 0 &&
	       ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
}

void cyc_replacement_release(struct cyc_replacement *file)
{
	if (!file->path)
		return;
	if (file->temporary) {
		unlink(file->temporary);
		forget_part(file);
	}
	if (file->fd >= 0)
		close(file->fd);
	free(file->path);
	file->path = NULL;
}
