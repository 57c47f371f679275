/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The store's file. store_write.c fills and thins it, and store_read.c replays it. */
#include "result/database.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION_ID 1129923393 /* "CYCA" */
#define FORMAT_VERSION 1
#define TEXT_OF(x) #x
#define TEXT(x) TEXT_OF(x)

/* clang-format off */
static const char schema[] =
	"BEGIN IMMEDIATE;"
	"PRAGMA application_id = " TEXT(APPLICATION_ID) ";"
	"PRAGMA user_version = " TEXT(FORMAT_VERSION) ";"
	"CREATE TABLE images (hash TEXT PRIMARY KEY, size INTEGER NOT NULL, data BLOB NOT NULL);"
	"CREATE TABLE runs (id INTEGER PRIMARY KEY, started_ns INTEGER NOT NULL, label TEXT,"
	" hash TEXT NOT NULL, name TEXT, offset INTEGER NOT NULL, finished INTEGER NOT NULL);"
	"CREATE TABLE slices (run INTEGER NOT NULL, begin_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL,"
	" width_ns INTEGER NOT NULL, data BLOB NOT NULL);"
	"CREATE INDEX slices_by_time ON slices (begin_ns, end_ns, run, width_ns);"
	"CREATE TABLE calls (run INTEGER NOT NULL, begin_ns INTEGER NOT NULL, data BLOB NOT NULL);"
	"CREATE INDEX calls_by_time ON calls (begin_ns);";
/* clang-format on */

void cyc_store_close(struct cyc_store *store)
{
	if (!store)
		return;
	sqlite3_close(store->db);
	cyc_replacement_release(&store->file);
	free(store->name);
	free(store);
}

/* path is NULL for memory. store is set even after a failure. */
static int connect(const char *name, const char *path, int flags, struct cyc_store **store,
		   struct cyc_error *err)
{
	char *plain = NULL;

	*store = calloc(1, sizeof(**store));
	if (!*store || !((*store)->name = strdup(name)))
		return cyc_fail_memory(err);
	/* SQLite gives a meaning of their own to names that begin with ':' or "file:". */
	if (path && asprintf(&plain, "%s%s", *path == '/' ? "" : "./", path) < 0)
		return cyc_fail_memory(err);

	const int code = sqlite3_open_v2(plain ? plain : ":memory:", &(*store)->db,
					 flags | SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);

	free(plain);
	if (code != SQLITE_OK)
		return cyc_db_fail(*store, err);
	/* Recordings are passed around, and must not bring code with them. */
	sqlite3_db_config((*store)->db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_db_config((*store)->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_db_config((*store)->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_busy_timeout((*store)->db, CYC_STORE_PATIENCE_MS);
	return 0;
}

static int keep_unless(int status, struct cyc_store **store)
{
	if (status) {
		cyc_store_close(*store);
		*store = NULL;
	}
	return status;
}

static int identify(struct cyc_store *store, struct cyc_error *err)
{
	uint64_t id = 0;
	uint64_t version = 0;
	int status = cyc_db_ask(store, "PRAGMA application_id", &id, err);

	if (!status)
		status = cyc_db_ask(store, "PRAGMA user_version", &version, err);
	if (status)
		return status;
	if (id != APPLICATION_ID || !version)
		return cyc_fail(err, CYC_INVALID, "%s is not a cyccnt recording", store->name);
	if (version > FORMAT_VERSION)
		return cyc_fail(err, CYC_INVALID,
				"%s has format version %" PRIu64 ", and this cyccnt reads up to version %d; "
				"it needs a newer cyccnt",
				store->name, version, FORMAT_VERSION);
	return 0;
}

static int create(struct cyc_store *store, struct cyc_error *err)
{
	return cyc_db_commit(store, cyc_db_exec(store, schema, err), err);
}

static int prepare_to_append(struct cyc_store *store, struct cyc_error *err)
{
	uint64_t tables = 0;
	int status = cyc_db_ask(store, "SELECT count(*) FROM sqlite_master", &tables, err);

	if (!status)
		status = tables ? identify(store, err) : create(store, err);
	if (status)
		return status;
	/* With a write-ahead log no reader holds up the writer, and a power cut costs only the last slices.
	 */
	return cyc_db_exec(store,
			   "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
			   "PRAGMA journal_size_limit = 8000000; PRAGMA cache_size = -64",
			   err);
}

int cyc_store_open(const char *path, enum cyc_store_mode mode, struct cyc_store **store,
		   struct cyc_error *err)
{
	struct stat info;

	*store = NULL;
	if (mode == CYC_STORE_READ && (stat(path, &info) != 0 || access(path, R_OK) != 0))
		return cyc_fail(err, CYC_INVALID, "cannot read %s: %s", path, strerror(errno));
	if (mode == CYC_STORE_READ && !S_ISREG(info.st_mode))
		return cyc_fail(err, CYC_INVALID, "%s is not a plain file", path);

	/* Even a reader asks for write access, which it needs to undo the last step of a killed writer. */
	int status = connect(path, path, mode == CYC_STORE_APPEND ? SQLITE_OPEN_CREATE : 0, store, err);

	if (!status)
		status = mode == CYC_STORE_APPEND ? prepare_to_append(*store, err) : identify(*store, err);
	return keep_unless(status, store);
}

int cyc_store_new(struct cyc_store **store, struct cyc_error *err)
{
	const int status = connect("the recording", NULL, 0, store, err);

	return keep_unless(status ? status : create(*store, err), store);
}

int cyc_store_to_bytes(struct cyc_store *store, void **bytes, size_t *size, struct cyc_error *err)
{
	sqlite3_int64 length = 0;
	unsigned char *theirs = sqlite3_serialize(store->db, "main", &length, 0);

	*size = (size_t)length;
	*bytes = theirs ? malloc(*size) : NULL;
	if (*bytes)
		memcpy(*bytes, theirs, *size);
	sqlite3_free(theirs);
	return *bytes ? 0 : cyc_fail_memory(err);
}

int cyc_store_from_bytes(const char *name, const void *bytes, size_t size, struct cyc_store **store,
			 struct cyc_error *err)
{
	int status = connect(name, NULL, 0, store, err);
	unsigned char *copy = status ? NULL : sqlite3_malloc64(size + 1);

	if (!copy)
		return keep_unless(status ? status : cyc_fail_memory(err), store);
	memcpy(copy, bytes, size);
	if (sqlite3_deserialize((*store)->db, "main", copy, (sqlite3_int64)size, (sqlite3_int64)size,
				SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_READONLY) != SQLITE_OK)
		status = cyc_db_fail(*store, err);
	return keep_unless(status ? status : identify(*store, err), store);
}

static int copy_to(struct cyc_store *store, const char *name, const char *path, struct cyc_error *err)
{
	struct cyc_store *copy;
	int status = connect(name, path, SQLITE_OPEN_CREATE, &copy, err);

	if (!status)
		status = cyc_db_exec(copy, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", err);
	if (!status) {
		sqlite3_backup *backup = sqlite3_backup_init(copy->db, "main", store->db, "main");
		const bool done = backup && sqlite3_backup_step(backup, -1) == SQLITE_DONE;

		if (sqlite3_backup_finish(backup) != SQLITE_OK || !done)
			status = cyc_db_fail(copy, err);
	}
	cyc_store_close(copy);
	return status;
}

/* What a killed writer left beside the old file would be applied to the new one. */
static int remove_side_files(const char *path, struct cyc_error *err)
{
	static const char *const endings[] = { "-journal", "-wal", "-shm" };

	for (size_t i = 0; i < CYC_COUNT(endings); i++) {
		char *side;

		if (asprintf(&side, "%s%s", path, endings[i]) < 0)
			return cyc_fail_memory(err);
		unlink(side);
		free(side);
	}
	return 0;
}

int cyc_store_move(struct cyc_store *store, const char *path, struct cyc_error *err)
{
	struct cyc_replacement file;
	struct cyc_store *moved = NULL;
	int status = cyc_replacement_begin(path, 0644, &file, err);

	if (status)
		return status;
	status = copy_to(store, path, file.temporary, err);
	if (!status)
		status = remove_side_files(file.path, err);
	if (!status)
		status = cyc_replacement_commit(&file, true, err);
	if (!status)
		status = connect(path, file.path, 0, &moved, err);
	/* A plain journal keeps it one file. Waiting for the disk would stall the measuring. */
	if (!status)
		status = cyc_db_exec(moved, "PRAGMA synchronous = OFF", err);
	if (status) {
		cyc_replacement_release(&file);
	} else {
		const struct cyc_store old = *store;

		*store = *moved;
		*moved = old;
		store->file = file;
	}
	cyc_store_close(moved);
	return status;
}

bool cyc_store_is_in_place(const struct cyc_store *store)
{
	return cyc_replacement_is_in_place(&store->file);
}
