/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "result/database.h"

#include <stdarg.h>
#include <string.h>

int cyc_db_fail(struct cyc_store *store, struct cyc_error *err)
{
	const int cause = sqlite3_system_errno(store->db);

	switch (sqlite3_errcode(store->db)) {
	case SQLITE_NOTADB:
		return cyc_fail(err, CYC_INVALID, "%s is not a cyccnt recording", store->name);
	case SQLITE_CORRUPT:
	case SQLITE_TOOBIG:
	case SQLITE_ERROR:
		return cyc_fail(err, CYC_INVALID, "%s is damaged or cut short (%s)", store->name,
				sqlite3_errmsg(store->db));
	case SQLITE_FULL:
		return cyc_fail(err, CYC_SYSTEM, "cannot write %s: the disk is full", store->name);
	case SQLITE_BUSY:
		return cyc_fail(err, CYC_SYSTEM, "%s is locked by another program", store->name);
	case SQLITE_CANTOPEN:
	case SQLITE_IOERR:
		return cyc_fail(err, CYC_SYSTEM, "cannot use %s: %s", store->name,
				cause ? strerror(cause) : sqlite3_errmsg(store->db));
	default:
		return cyc_fail(err, CYC_SYSTEM, "cannot use %s: %s", store->name, sqlite3_errmsg(store->db));
	}
}

static int bind_blob(sqlite3_stmt *query, int index, const struct cyc_blob *blob)
{
	return sqlite3_bind_blob64(query, index, blob->bytes, blob->size, SQLITE_STATIC);
}

static int bind_number(sqlite3_stmt *query, int index, uint64_t number)
{
	return sqlite3_bind_int64(query, index, (int64_t)CYC_MIN(number, INT64_MAX));
}

sqlite3_stmt *cyc_db_query(struct cyc_store *store, const char *sql, const char *types, ...)
{
	sqlite3_stmt *query = NULL;
	int code = sqlite3_prepare_v2(store->db, sql, -1, &query, NULL);
	va_list arguments;

	va_start(arguments, types);
	for (int i = 0; code == SQLITE_OK && types[i]; i++) {
		if (types[i] == 'u')
			code = bind_number(query, i + 1, va_arg(arguments, uint64_t));
		else if (types[i] == 't')
			code = sqlite3_bind_text(query, i + 1, va_arg(arguments, const char *), -1,
						 SQLITE_STATIC);
		else
			code = bind_blob(query, i + 1, va_arg(arguments, const struct cyc_blob *));
	}
	va_end(arguments);
	if (code == SQLITE_OK)
		return query;
	sqlite3_finalize(query);
	return NULL;
}

bool cyc_db_next(struct cyc_store *store, sqlite3_stmt *query, int *status, struct cyc_error *err)
{
	if (*status)
		return false;

	const int code = query ? sqlite3_step(query) : SQLITE_ERROR;

	if (code != SQLITE_ROW && code != SQLITE_DONE)
		*status = cyc_db_fail(store, err);
	return code == SQLITE_ROW;
}

int cyc_db_end(struct cyc_store *store, sqlite3_stmt *query, struct cyc_error *err)
{
	int status = 0;

	while (cyc_db_next(store, query, &status, err))
		continue;
	sqlite3_finalize(query);
	return status;
}

int cyc_db_exec(struct cyc_store *store, const char *sql, struct cyc_error *err)
{
	return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : cyc_db_fail(store, err);
}

int cyc_db_ask(struct cyc_store *store, const char *sql, uint64_t *answer, struct cyc_error *err)
{
	sqlite3_stmt *query = cyc_db_query(store, sql, "");
	int status = 0;

	*answer = cyc_db_next(store, query, &status, err) ? cyc_db_number(query, 0) : 0;
	sqlite3_finalize(query);
	return status;
}

int cyc_db_commit(struct cyc_store *store, int status, struct cyc_error *err)
{
	if (!status)
		status = cyc_db_exec(store, "COMMIT", err);
	if (status && !sqlite3_get_autocommit(store->db))
		sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
	return status;
}

int cyc_db_decode(struct cyc_store *store, sqlite3_stmt *query, struct cyc_result *result,
		  struct cyc_error *err)
{
	int status = 0;

	while (result->kept < CYC_RESULT_KEPT_MAX && cyc_db_next(store, query, &status, err)) {
		const uint8_t *bytes = sqlite3_column_blob(query, 0);

		status = cyc_result_decode(result, bytes, (size_t)sqlite3_column_bytes(query, 0),
					   cyc_db_number(query, 1), err);
		if (status == CYC_INVALID)
			cyc_error_prefix(err, "%s is damaged: ", store->name);
	}
	sqlite3_finalize(query);
	return status;
}
