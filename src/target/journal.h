/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_JOURNAL_H
#define CYC_TARGET_JOURNAL_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

#define CYC_JOURNAL_MAX_ENTRIES 96
#define CYC_JOURNAL_RECENT 4

/* One debug register that we changed. Only the bits of mask are ours. */
struct cyc_journal_entry {
	uint32_t address;
	uint32_t mask;
	uint32_t original;
	/* Our last writes, newest first. Any of them may be what a killed run left: writes in flight may not
	 * have landed. */
	uint32_t recent[CYC_JOURNAL_RECENT];
};

/* The file, version 1, in the host's byte order. It is mapped, so an entry costs no system call and still
 * outlives kill -9. */
struct cyc_journal_file {
	char magic[8];
	uint32_t version;
	uint32_t count;
	struct cyc_journal_entry entries[CYC_JOURNAL_MAX_ENTRIES];
};

struct cyc_journal {
	struct cyc_journal_file *file;
	int fd; /* -1 if no folder was writable, and the journal lives in memory only */
};

/* Opens and locks the journal for a probe and core. Entries in it are a killed run's. */
int cyc_journal_open(struct cyc_journal *journal, const char *probe, uint32_t core, struct cyc_error *err);
void cyc_journal_close(struct cyc_journal *journal);

/* The entry for a register, or NULL. */
struct cyc_journal_entry *cyc_journal_find(const struct cyc_journal *journal, uint32_t address);

/* Call it before the write. current counts only for bits that are not yet in the journal. False if it is
 * full. */
bool cyc_journal_record(struct cyc_journal *journal, uint32_t address, uint32_t mask, uint32_t current,
			uint32_t value);

/* Whether a register that reads as value still holds what we wrote. */
bool cyc_journal_matches(const struct cyc_journal_entry *entry, uint32_t value);

/* words are a DWT comparator's COMP, MASK and FUNCTION. True if someone else has set it up since we did; its
 * entries are then forgotten. */
bool cyc_journal_yield_comparator(struct cyc_journal *journal, uint32_t index, const uint32_t *words);

/* The same for SysTick, by its CSR and RVR; with NULL it is forgotten in any case. */
void cyc_journal_yield_systick(struct cyc_journal *journal, const uint32_t *words);

#endif
