/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_RESULT_STORE_H
#define CYC_RESULT_STORE_H

#include "base/file.h"
#include "result/result.h"

/* A recording, or a daemon's history of one board: runs, each with one image, in slices of time, in one
 * SQLite file (docs/recordings.md). recorder.h writes a live run. One thread at a time uses a store; other
 * threads and programs open the file for themselves, and read beside its one writer.
 *
 * A file that is foreign, damaged or too new is CYC_INVALID. A full disk is CYC_SYSTEM: nothing of that
 * step was written, and it may be tried again. Times count nanoseconds since 1970. */
struct cyc_store;

enum cyc_store_mode {
	CYC_STORE_READ,
	CYC_STORE_APPEND, /* creates the file if need be; it has side files (-wal, -shm) while it is open */
};

int cyc_store_open(const char *path, enum cyc_store_mode mode, struct cyc_store **store,
		   struct cyc_error *err);

/* An empty one, in memory. */
int cyc_store_new(struct cyc_store **store, struct cyc_error *err);

/* Moves a store from memory into a file, which replaces any at path once it is whole. CYC_BUSY if another
 * store was moved there and is still open. */
int cyc_store_move(struct cyc_store *store, const char *path, struct cyc_error *err);

/* After a move: false if the file has since been removed or replaced. */
bool cyc_store_is_in_place(const struct cyc_store *store);

/* A store as the bytes of its file, to send; free() them. And back, where name is for messages. */
int cyc_store_to_bytes(struct cyc_store *store, void **bytes, size_t *size, struct cyc_error *err);
int cyc_store_from_bytes(const char *name, const void *bytes, size_t size, struct cyc_store **store,
			 struct cyc_error *err);

void cyc_store_close(struct cyc_store *store);

/* Adds a whole result as one finished run. */
int cyc_store_add(struct cyc_store *store, const struct cyc_result *result, struct cyc_error *err);

/* The bytes of a recording that holds just this result; free() them. */
int cyc_result_to_recording(const struct cyc_result *result, struct cyc_file *file, struct cyc_error *err);

/* A slice that overlaps a range belongs to it whole. */
struct cyc_range {
	uint64_t since_ns;
	uint64_t until_ns;
};

#define CYC_RANGE_ALL ((struct cyc_range){ 0, INT64_MAX })

/* What a range holds of one image. */
struct cyc_part {
	char hash[65]; /* empty for runs without an image */
	uint32_t offset;
	struct cyc_range range; /* what its slices really cover */
	bool finished;          /* false while a run is live, or if its writer was killed */
};

struct cyc_parts {
	struct cyc_part *items; /* the newest first; free() them, even after a failure */
	size_t count;
	size_t capacity;
};

int cyc_store_parts(struct cyc_store *store, struct cyc_range range, struct cyc_parts *parts,
		    struct cyc_error *err);

/* Its hash, or "none". */
const char *cyc_part_name(const struct cyc_part *part);

/* The newest whose name begins with prefix (which may be NULL), or NULL. */
const struct cyc_part *cyc_parts_choose(const struct cyc_parts *parts, const char *prefix);

/* Adds up one part of a range. The result has its own copy of the image, and begins where the part does. */
int cyc_store_replay(struct cyc_store *store, const struct cyc_part *part, struct cyc_result **result,
		     struct cyc_error *err);

/* For a recording: checks the whole file, and replays the newest part of a range whose hash begins with
 * hash_prefix (may be NULL). Notes tell of other images, and a run that was never finished is incomplete. */
int cyc_store_load(struct cyc_store *store, struct cyc_range range, const char *hash_prefix,
		   struct cyc_result **result, struct cyc_error *err);

/* Does one short step of upkeep, and sets more if it did anything. What is older than retention_ns is
 * dropped. After 15 minutes single calls are forgotten and slices joined into minutes, after 3 hours into
 * 10 minutes, after a day into hours. No count, extreme, mean or share changes. */
int cyc_store_thin(struct cyc_store *store, uint64_t now_ns, uint64_t retention_ns, bool *more,
		   struct cyc_error *err);

#endif
