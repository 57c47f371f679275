/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "result/database.h"

#include "base/clock.h"

#include <stdlib.h>

#define MINUTE_NS (60 * CYC_NS_PER_S)
#define HOUR_NS (60 * MINUTE_NS)
#define CALLS_KEPT_NS (15 * MINUTE_NS)
#define ROWS_A_STEP "256"

static int add_image(struct cyc_store *store, struct cyc_image *image, struct cyc_error *err)
{
	const struct cyc_image_info *info = cyc_image_info(image);
	sqlite3_stmt *query = cyc_db_query(store, "SELECT 1 FROM images WHERE hash = ?1", "t", info->hash);
	int status = 0;
	const bool known = cyc_db_next(store, query, &status, err);

	sqlite3_finalize(query);
	if (status || known)
		return status;

	size_t size = 0;
	const uint8_t *bytes = cyc_image_compressed(image, &size);

	if (!bytes)
		return cyc_fail_memory(err);
	query = cyc_db_query(store, "INSERT INTO images VALUES (?1, ?2, ?3)", "tu", info->hash,
			     (uint64_t)info->size);
	sqlite3_bind_blob64(query, 3, bytes, size, SQLITE_STATIC);
	return cyc_db_end(store, query, err);
}

int cyc_db_add_run(struct cyc_store *store, const struct cyc_result *result, uint64_t *run,
		   struct cyc_error *err)
{
	const struct cyc_image_info none = { 0 };
	const struct cyc_image_info *image = result->image ? cyc_image_info(result->image) : &none;
	int status = result->image ? add_image(store, result->image, err) : 0;

	if (status)
		return status;
	status = cyc_db_end(store,
			    cyc_db_query(store, "INSERT INTO runs VALUES (NULL, ?1, ?2, ?3, ?4, ?5, 0)",
					 "utttu", result->started_ns, result->label, image->hash, image->name,
					 (uint64_t)image->offset),
			    err);
	*run = (uint64_t)sqlite3_last_insert_rowid(store->db);
	return status;
}

int cyc_db_finish_run(struct cyc_store *store, uint64_t run, struct cyc_error *err)
{
	return cyc_db_end(store, cyc_db_query(store, "UPDATE runs SET finished = 1 WHERE id = ?1", "u", run),
			  err);
}

int cyc_db_add_slice(struct cyc_store *store, uint64_t run, struct cyc_range range, uint64_t width_ns,
		     const struct cyc_result *result, struct cyc_error *err)
{
	struct cyc_blob sums = { 0 };
	struct cyc_blob calls = { 0 };
	int status = cyc_result_encode(result, CYC_ENCODE_SUMS, &sums, err);

	if (!status)
		status = cyc_db_end(store,
				    cyc_db_query(store, "INSERT INTO slices VALUES (?1, ?2, ?3, ?4, ?5)",
						 "uuuub", run, range.since_ns, range.until_ns, width_ns,
						 &sums),
				    err);
	if (!status && (result->kept || result->readings.count || result->values.stamps.count))
		status = cyc_result_encode(result, CYC_ENCODE_CALLS, &calls, err);
	if (!status && calls.bytes)
		status = cyc_db_end(store,
				    cyc_db_query(store, "INSERT INTO calls VALUES (?1, ?2, ?3)", "uub", run,
						 range.since_ns, &calls),
				    err);
	free(sums.bytes);
	free(calls.bytes);
	return status;
}

int cyc_store_add(struct cyc_store *store, const struct cyc_result *result, struct cyc_error *err)
{
	const struct cyc_range range = { result->started_ns, result->started_ns + result->progress.ns + 1 };
	uint64_t run = 0;
	int status = cyc_db_exec(store, "BEGIN IMMEDIATE", err);

	if (!status)
		status = cyc_db_add_run(store, result, &run, err);
	if (!status)
		status = cyc_db_add_slice(store, run, range, 0, result, err);
	if (!status)
		status = cyc_db_finish_run(store, run, err);
	return cyc_db_commit(store, status, err);
}

int cyc_result_to_recording(const struct cyc_result *result, struct cyc_file *file, struct cyc_error *err)
{
	struct cyc_store *store = NULL;
	void *bytes = NULL;
	int status = cyc_store_new(&store, err);

	file->size = 0;
	if (!status)
		status = cyc_store_add(store, result, err);
	if (!status)
		status = cyc_store_to_bytes(store, &bytes, &file->size, err);
	cyc_store_close(store);
	file->bytes = bytes;
	return status;
}

#define IN_WINDOW " WHERE run = ?1 AND begin_ns >= ?2 AND begin_ns < ?2 + ?3"

int cyc_db_join(struct cyc_store *store, uint64_t run, uint64_t begin_ns, uint64_t width_ns,
		struct cyc_error *err)
{
	sqlite3_stmt *query =
		cyc_db_query(store,
			     "SELECT min(begin_ns), max(end_ns), "
			     "(SELECT started_ns FROM runs WHERE id = ?1) FROM slices" IN_WINDOW,
			     "uuu", run, begin_ns, width_ns);
	struct cyc_result *sum = NULL;
	struct cyc_range range = { 0 };
	int status = 0;

	if (cyc_db_next(store, query, &status, err) && cyc_db_number(query, 1)) {
		range = (struct cyc_range){ cyc_db_number(query, 0), cyc_db_number(query, 1) };
		status = cyc_result_new(NULL, NULL, cyc_db_number(query, 2), &sum, err);
	}
	sqlite3_finalize(query);
	if (!sum)
		return status;
	query = cyc_db_query(store, "SELECT data, ?4 FROM slices" IN_WINDOW " ORDER BY begin_ns", "uuuu", run,
			     begin_ns, width_ns, sum->started_ns);
	status = cyc_db_decode(store, query, sum, err);
	if (!status)
		status = cyc_db_end(
			store,
			cyc_db_query(store, "DELETE FROM slices" IN_WINDOW, "uuu", run, begin_ns, width_ns),
			err);
	if (!status)
		status = cyc_db_add_slice(store, run, range, width_ns, sum, err);
	cyc_result_free(sum);
	return status;
}

static int join_oldest(struct cyc_store *store, uint64_t before_ns, uint64_t width_ns, bool *done,
		       struct cyc_error *err)
{
	sqlite3_stmt *query = cyc_db_query(store,
					   "SELECT run, begin_ns, rowid FROM slices WHERE begin_ns < ?1 AND "
					   "width_ns < ?2 ORDER BY begin_ns LIMIT 1",
					   "uu", before_ns - before_ns % width_ns, width_ns);
	int status = 0;

	*done = cyc_db_next(store, query, &status, err);

	const uint64_t run = *done ? cyc_db_number(query, 0) : 0;
	const uint64_t begin_ns = *done ? cyc_db_number(query, 1) : 0;
	const uint64_t row = *done ? cyc_db_number(query, 2) : 0;
	const int changes = sqlite3_total_changes(store->db);

	sqlite3_finalize(query);
	if (*done)
		status = cyc_db_join(store, run, begin_ns - begin_ns % width_ns, width_ns, err);
	if (!*done || sqlite3_total_changes(store->db) != changes || (status && status != CYC_INVALID))
		return status;
	/* A damaged slice cannot be joined, and must not hold up all upkeep for ever. */
	return cyc_db_end(
		store,
		cyc_db_query(store, "UPDATE slices SET width_ns = ?1 WHERE rowid = ?2", "uu", width_ns, row),
		err);
}

static uint64_t ago(uint64_t now_ns, uint64_t age_ns)
{
	return now_ns - CYC_MIN(now_ns, age_ns);
}

static int drop_old(struct cyc_store *store, uint64_t now_ns, uint64_t retention_ns, bool *done,
		    struct cyc_error *err)
{
	/* The newest run stays even when empty: it may be live. */
	static const char *const steps[] = {
		"DELETE FROM calls WHERE rowid IN (SELECT rowid FROM calls WHERE begin_ns < ?1 "
		"LIMIT " ROWS_A_STEP ")",
		"DELETE FROM slices WHERE rowid IN "
		"(SELECT rowid FROM slices WHERE begin_ns < ?1 AND end_ns <= ?1 LIMIT " ROWS_A_STEP ")",
		"DELETE FROM runs WHERE started_ns < ?1 AND id < (SELECT max(id) FROM runs) "
		"AND id NOT IN (SELECT run FROM slices)",
	};
	int status = 0;

	for (size_t i = 0; !status && i < CYC_COUNT(steps); i++) {
		const uint64_t age_ns = i == 0 ? CYC_MIN(CALLS_KEPT_NS, retention_ns) : retention_ns;

		status = cyc_db_end(store, cyc_db_query(store, steps[i], "u", ago(now_ns, age_ns)), err);
		*done |= sqlite3_changes(store->db) > 0;
	}
	if (status || !*done)
		return status;
	return cyc_db_exec(store, "DELETE FROM images WHERE hash NOT IN (SELECT hash FROM runs)", err);
}

int cyc_store_thin(struct cyc_store *store, uint64_t now_ns, uint64_t retention_ns, bool *more,
		   struct cyc_error *err)
{
	/* The finest first, so that no step joins more than a minute's worth of slices. */
	static const struct {
		uint64_t age_ns;
		uint64_t width_ns;
	} tiers[] = { { CALLS_KEPT_NS, MINUTE_NS },
		      { 3 * HOUR_NS, 10 * MINUTE_NS },
		      { 24 * HOUR_NS, HOUR_NS } };
	bool dropped = false;
	bool joined = false;
	int status = cyc_db_exec(store, "BEGIN IMMEDIATE", err);

	if (!status)
		status = drop_old(store, now_ns, retention_ns, &dropped, err);
	for (size_t i = 0; !status && !joined && i < CYC_COUNT(tiers); i++)
		status = join_oldest(store, ago(now_ns, tiers[i].age_ns), tiers[i].width_ns, &joined, err);
	status = cyc_db_commit(store, status, err);
	*more = !status && (dropped || joined);
	return status;
}
