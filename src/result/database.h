/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_RESULT_DATABASE_H
#define CYC_RESULT_DATABASE_H

#include "base/replace.h"
#include "result/codec.h"
#include "result/store.h"

#include <sqlite3.h>

/* What the store's own files share. */

#define CYC_STORE_PATIENCE_MS 5000

struct cyc_store {
	sqlite3 *db;
	char *name;
	struct cyc_replacement file; /* of a store that was moved into one */
};

/* Explains SQLite's last failure. */
int cyc_db_fail(struct cyc_store *store, struct cyc_error *err);

/* Binds ?1, ?2, ... by the letters of types: 'u' a uint64_t, 't' a string or NULL, 'b' a pointer to a struct
 * cyc_blob. They must outlive the statement. NULL on failure, which cyc_db_next() and cyc_db_end() accept. */
sqlite3_stmt *cyc_db_query(struct cyc_store *store, const char *sql, const char *types, ...);

/* True while there is a row. A failure is kept in status, and ends the rows, as an earlier one does. */
bool cyc_db_next(struct cyc_store *store, sqlite3_stmt *query, int *status, struct cyc_error *err);

/* Runs a statement to its end and frees it. */
int cyc_db_end(struct cyc_store *store, sqlite3_stmt *query, struct cyc_error *err);

int cyc_db_exec(struct cyc_store *store, const char *sql, struct cyc_error *err);

/* Runs a query for one number, which is 0 without a row. */
int cyc_db_ask(struct cyc_store *store, const char *sql, uint64_t *answer, struct cyc_error *err);

/* Commits if status is 0, else rolls back. Returns status or its own failure. */
int cyc_db_commit(struct cyc_store *store, int status, struct cyc_error *err);

static inline uint64_t cyc_db_number(sqlite3_stmt *query, int column)
{
	return (uint64_t)sqlite3_column_int64(query, column);
}

static inline const char *cyc_db_text(sqlite3_stmt *query, int column)
{
	return (const char *)sqlite3_column_text(query, column);
}

/* Adds the rows of a query for (data, started_ns) to a result, and frees the query. */
int cyc_db_decode(struct cyc_store *store, sqlite3_stmt *query, struct cyc_result *result,
		  struct cyc_error *err);

/* These work inside the caller's transaction. */
int cyc_db_add_run(struct cyc_store *store, const struct cyc_result *result, uint64_t *run,
		   struct cyc_error *err);
int cyc_db_add_slice(struct cyc_store *store, uint64_t run, struct cyc_range range, uint64_t width_ns,
		     const struct cyc_result *result, struct cyc_error *err);
int cyc_db_finish_run(struct cyc_store *store, uint64_t run, struct cyc_error *err);

/* Joins the slices of a run that begin in one window of time into one. */
int cyc_db_join(struct cyc_store *store, uint64_t run, uint64_t begin_ns, uint64_t width_ns,
		struct cyc_error *err);

#endif
