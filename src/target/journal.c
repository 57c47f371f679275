/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/journal.h"

#include "target/registers.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "CYCJRNL"
#define VERSION_1 1

static void make_folders(char *path)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	mkdir(path, 0700);
}

/* Someone else's folder could hold a forged journal, which would have us write to the target. */
static int open_in(const char *base, const char *folder, const char *name)
{
	char path[PATH_MAX];
	struct stat info;

	if (!base || base[0] != '/' ||
	    snprintf(path, sizeof(path), "%s%s", base, folder) >= (int)sizeof(path))
		return -1;
	make_folders(path);

	const int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int fd = -1;

	if (directory < 0)
		return -1;
	if (fstat(directory, &info) == 0 && info.st_uid == geteuid())
		fd = openat(directory, name, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
	close(directory);
	/* With its blocks in hand, a full disk cannot turn a store to the mapping into SIGBUS. */
	if (fd >= 0 && posix_fallocate(fd, 0, sizeof(struct cyc_journal_file))) {
		close(fd);
		return -1;
	}
	return fd;
}

static int open_file(const char *probe, uint32_t core)
{
	char name[NAME_MAX];
	char fallback[32];

	snprintf(name, sizeof(name), "%.200s.%u.journal", probe, core);
	for (char *c = name; *c; c++) {
		if (!isalnum((unsigned char)*c) && !strchr(".-@", *c))
			*c = '_';
	}
	snprintf(fallback, sizeof(fallback), "/cyccnt-%u", (uint32_t)geteuid());

	int fd = open_in(getenv("XDG_STATE_HOME"), "/cyccnt", name);

	if (fd < 0)
		fd = open_in(getenv("HOME"), "/.local/state/cyccnt", name);
	return fd < 0 ? open_in("/tmp", fallback, name) : fd;
}

/* Its entries get written to the target. Debug registers lie in the Peripheral and System regions only. */
static bool is_sound(const struct cyc_journal_file *file)
{
	bool sound = memcmp(file->magic, MAGIC, sizeof(MAGIC)) == 0 && file->version == VERSION_1 &&
		     file->count <= CYC_JOURNAL_MAX_ENTRIES;

	for (uint32_t i = 0; sound && i < file->count; i++) {
		const uint32_t address = file->entries[i].address;

		sound = address % 4 == 0 &&
			((address >= 0x40000000U && address < 0x60000000U) || address >= 0xe0000000U);
	}
	return sound;
}

int cyc_journal_open(struct cyc_journal *journal, const char *probe, uint32_t core, struct cyc_error *err)
{
	*journal = (struct cyc_journal){ .fd = open_file(probe, core) };
	if (journal->fd >= 0 && flock(journal->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		close(journal->fd);
		return cyc_fail(err, CYC_NO_PROBE, "another cyccnt is using %s; wait until it has finished",
				probe);
	}

	struct cyc_journal_file *file =
		mmap(NULL, sizeof(*file), PROT_READ | PROT_WRITE,
		     journal->fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, journal->fd, 0);

	if (file == MAP_FAILED) {
		if (journal->fd >= 0)
			close(journal->fd);
		return cyc_fail(err, CYC_SYSTEM, "cannot map the journal of debug registers: %s",
				strerror(errno));
	}
	if (!is_sound(file))
		*file = (struct cyc_journal_file){ .magic = MAGIC, .version = VERSION_1 };
	journal->file = file;
	return 0;
}

void cyc_journal_close(struct cyc_journal *journal)
{
	if (!journal->file)
		return;
	munmap(journal->file, sizeof(*journal->file));
	if (journal->fd >= 0)
		close(journal->fd);
	journal->file = NULL;
}

struct cyc_journal_entry *cyc_journal_find(const struct cyc_journal *journal, uint32_t address)
{
	for (uint32_t i = 0; i < journal->file->count; i++) {
		if (journal->file->entries[i].address == address)
			return &journal->file->entries[i];
	}
	return NULL;
}

bool cyc_journal_record(struct cyc_journal *journal, uint32_t address, uint32_t mask, uint32_t current,
			uint32_t value)
{
	struct cyc_journal_file *file = journal->file;
	struct cyc_journal_entry *entry = cyc_journal_find(journal, address);

	if (!entry) {
		if (file->count == CYC_JOURNAL_MAX_ENTRIES)
			return false;
		file->entries[file->count] = (struct cyc_journal_entry){
			.address = address,
			.mask = mask,
			.original = current,
			.recent = { value, value, value, value },
		};
		/* The entry must be whole before it counts. */
		atomic_signal_fence(memory_order_release);
		file->count++;
		return true;
	}
	entry->original = (entry->original & entry->mask) | (current & ~entry->mask);
	entry->mask |= mask;
	memmove(entry->recent + 1, entry->recent, sizeof(entry->recent) - sizeof(entry->recent[0]));
	entry->recent[0] = (entry->recent[1] & ~mask) | (value & mask);
	return true;
}

bool cyc_journal_matches(const struct cyc_journal_entry *entry, uint32_t value)
{
	for (uint32_t i = 0; i < CYC_JOURNAL_RECENT; i++) {
		if (!((entry->recent[i] ^ value) & entry->mask))
			return true;
	}
	return false;
}

/* The entry stays, and claims no bit. */
static void forget(struct cyc_journal *journal, uint32_t address)
{
	struct cyc_journal_entry *entry = cyc_journal_find(journal, address);

	if (entry)
		entry->mask = 0;
}

/* A reset may have cleared the register, and our last write may not have landed. */
static bool is_foreign(const struct cyc_journal *journal, uint32_t address, uint32_t value)
{
	const struct cyc_journal_entry *entry = cyc_journal_find(journal, address);

	return entry && value & entry->mask && (value ^ entry->original) & entry->mask &&
	       !cyc_journal_matches(entry, value);
}

bool cyc_journal_yield_comparator(struct cyc_journal *journal, uint32_t index, const uint32_t *words)
{
	/* Without TRCENA, all of the DWT reads as the same junk. */
	if (words[0] == words[2] || !(is_foreign(journal, DWT_COMP(index), words[0]) ||
				      is_foreign(journal, DWT_FUNCTION(index), words[2])))
		return false;
	for (uint32_t address = DWT_COMP(index); address <= DWT_FUNCTION(index); address += 4)
		forget(journal, address);
	return true;
}

void cyc_journal_yield_systick(struct cyc_journal *journal, const uint32_t *words)
{
	const struct cyc_journal_entry *control = cyc_journal_find(journal, SYST_CSR);

	if (!control || (words && words[1] == SYST_MAX && cyc_journal_matches(control, words[0])))
		return;
	for (uint32_t address = SYST_CSR; address <= SYST_CVR; address += 4)
		forget(journal, address);
}
