/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "result/database.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <zlib.h>

/* The most that deflate can shrink anything. */
#define RATIO_MAX 1032

int cyc_store_parts(struct cyc_store *store, struct cyc_range range, struct cyc_parts *parts,
		    struct cyc_error *err)
{
	sqlite3_stmt *query =
		cyc_db_query(store,
			     "SELECT hash, offset, min(begin_ns), max(end_ns), min(finished) "
			     "FROM slices JOIN runs ON runs.id = run WHERE end_ns > ?1 AND begin_ns < ?2 "
			     "GROUP BY hash, offset ORDER BY max(end_ns) DESC",
			     "uu", range.since_ns, range.until_ns);
	int status = 0;

	*parts = (struct cyc_parts){ 0 };
	while (cyc_db_next(store, query, &status, err)) {
		struct cyc_part *part = cyc_array_push(parts);
		const char *hash = cyc_db_text(query, 0);

		if (!part) {
			status = cyc_fail_memory(err);
			break;
		}
		cyc_text_copy(part->hash, sizeof(part->hash), hash ? hash : "");
		cyc_text_clean(part->hash);
		part->offset = (uint32_t)cyc_db_number(query, 1);
		part->range = (struct cyc_range){ cyc_db_number(query, 2), cyc_db_number(query, 3) };
		part->finished = cyc_db_number(query, 4);
	}
	sqlite3_finalize(query);
	return status;
}

const char *cyc_part_name(const struct cyc_part *part)
{
	return *part->hash ? part->hash : "none";
}

const struct cyc_part *cyc_parts_choose(const struct cyc_parts *parts, const char *prefix)
{
	for (size_t i = 0; i < parts->count; i++)
		if (!prefix || strncasecmp(cyc_part_name(&parts->items[i]), prefix, strlen(prefix)) == 0)
			return &parts->items[i];
	return NULL;
}

static int inflate_image(sqlite3_stmt *row, const char *name, const struct cyc_part *part,
			 struct cyc_image **image, struct cyc_error *err)
{
	const uint8_t *packed = sqlite3_column_blob(row, 1);
	const uint64_t packed_size = (uint64_t)sqlite3_column_bytes(row, 1);
	uLongf size = cyc_db_number(row, 0);

	if (!size || size > packed_size * RATIO_MAX)
		return cyc_fail(err, CYC_INVALID, "its image has an impossible size");
	if (size >> 20 >= CYC_IMAGE_LIMIT_MIB)
		return cyc_fail(err, CYC_INVALID, "its image is larger than the limit of %d MiB",
				CYC_IMAGE_LIMIT_MIB);

	uint8_t *bytes = malloc(size);

	if (!bytes)
		return cyc_fail_memory(err);

	const int status = uncompress(bytes, &size, packed, packed_size) == Z_OK
				   ? cyc_image_load(name, bytes, size, part->offset, image, err)
				   : cyc_fail(err, CYC_INVALID, "its image fails its checksum");

	free(bytes);
	return status;
}

static int load_image(struct cyc_store *store, const char *name, const struct cyc_part *part,
		      struct cyc_image **image, struct cyc_error *err)
{
	sqlite3_stmt *query =
		cyc_db_query(store, "SELECT size, data FROM images WHERE hash = ?1", "t", part->hash);
	int status = 0;
	const bool found = cyc_db_next(store, query, &status, err);

	if (!status) {
		status = found ? inflate_image(query, name ? name : "the image", part, image, err)
			       : cyc_fail(err, CYC_INVALID, "its image is missing");
		if (status == CYC_INVALID)
			cyc_error_prefix(err, "%s is damaged: ", store->name);
	}
	sqlite3_finalize(query);
	return status;
}

#define OF_PART " JOIN runs ON runs.id = run WHERE hash = ?1 AND offset = ?2 AND begin_ns < ?4 AND "

static sqlite3_stmt *query_part(struct cyc_store *store, const char *sql, const struct cyc_part *part)
{
	return cyc_db_query(store, sql, "tuuu", part->hash, (uint64_t)part->offset, part->range.since_ns,
			    part->range.until_ns);
}

/* With the label and the image's name of the part's newest run. */
static int begin_result(struct cyc_store *store, const struct cyc_part *part, struct cyc_result **result,
			struct cyc_error *err)
{
	sqlite3_stmt *query = query_part(
		store, "SELECT label, name FROM slices" OF_PART "end_ns > ?3 ORDER BY begin_ns DESC LIMIT 1",
		part);
	struct cyc_image *image = NULL;
	int status = 0;
	const bool found = cyc_db_next(store, query, &status, err);

	if (found && *part->hash)
		status = load_image(store, cyc_db_text(query, 1), part, &image, err);
	if (!status)
		status = cyc_result_new(image, found ? cyc_db_text(query, 0) : NULL, part->range.since_ns,
					result, err);
	cyc_image_unref(image);
	sqlite3_finalize(query);
	return status;
}

static int replay(struct cyc_store *store, const struct cyc_part *part, struct cyc_result **result,
		  struct cyc_error *err)
{
	static const char *const queries[] = {
		"SELECT data, started_ns FROM slices CROSS" OF_PART "end_ns > ?3 ORDER BY begin_ns",
		"SELECT data, started_ns FROM calls CROSS" OF_PART "begin_ns >= ?3 ORDER BY begin_ns",
	};
	int status = begin_result(store, part, result, err);

	for (size_t i = 0; !status && i < CYC_COUNT(queries); i++)
		status = cyc_db_decode(store, query_part(store, queries[i], part), *result, err);
	return status;
}

/* Reads happen inside one transaction, so that a writer cannot slip between them. */
static int end_reading(struct cyc_store *store, int status, struct cyc_result **result, struct cyc_error *err)
{
	status = cyc_db_commit(store, status, err);
	if (status) {
		cyc_result_free(*result);
		*result = NULL;
	}
	return status;
}

int cyc_store_replay(struct cyc_store *store, const struct cyc_part *part, struct cyc_result **result,
		     struct cyc_error *err)
{
	const int status = cyc_db_exec(store, "BEGIN", err);

	*result = NULL;
	return end_reading(store, status ? status : replay(store, part, result, err), result, err);
}

/* No stored value is longer than its file, but a foreign schema can compute one of any length. */
static int limit_values(struct cyc_store *store, struct cyc_error *err)
{
	uint64_t pages = 0;
	uint64_t page_size = 0;
	int status = cyc_db_ask(store, "PRAGMA page_count", &pages, err);

	if (!status)
		status = cyc_db_ask(store, "PRAGMA page_size", &page_size, err);
	if (!status)
		sqlite3_limit(store->db, SQLITE_LIMIT_LENGTH, (int)CYC_MIN(pages * page_size, INT32_MAX));
	return status;
}

/* Slices have checksums; this finds those that went missing. */
static int check_file(struct cyc_store *store, struct cyc_error *err)
{
	sqlite3_stmt *query = cyc_db_query(store, "PRAGMA integrity_check(1)", "");
	int status = 0;
	const char *verdict = cyc_db_next(store, query, &status, err) ? cyc_db_text(query, 0) : NULL;

	if (!status && (!verdict || strcmp(verdict, "ok") != 0))
		status = cyc_fail(err, CYC_INVALID, "%s is damaged: its tables do not fit together",
				  store->name);
	sqlite3_finalize(query);
	return status;
}

static int add_notice(struct cyc_result *result, enum cyc_notice_level level, const char *text,
		      struct cyc_error *err)
{
	return cyc_result_add(
		result, &(struct cyc_event){ .kind = CYC_EVENT_NOTICE, .notice = { level, text } }, err);
}

static int add_notes(const struct cyc_parts *parts, const struct cyc_part *shown, struct cyc_result *result,
		     struct cyc_error *err)
{
	int status = 0;

	if (!shown->finished)
		status = add_notice(
			result, CYC_NOTICE_INCOMPLETE,
			"the recording was never finished: it is still being written, or its writer "
			"was killed",
			err);
	for (size_t i = 0; !status && i < CYC_MIN(parts->count, 10); i++) {
		char text[120];

		snprintf(text, sizeof(text), "the recording also holds another image; --image %.12s shows it",
			 cyc_part_name(&parts->items[i]));
		if (&parts->items[i] != shown)
			status = add_notice(result, CYC_NOTICE_NOTE, text, err);
	}
	return status;
}

int cyc_store_load(struct cyc_store *store, struct cyc_range range, const char *hash_prefix,
		   struct cyc_result **result, struct cyc_error *err)
{
	struct cyc_parts parts = { 0 };
	int status = cyc_db_exec(store, "BEGIN", err);

	*result = NULL;
	if (!status)
		status = limit_values(store, err);
	if (!status)
		status = check_file(store, err);
	if (!status)
		status = cyc_store_parts(store, range, &parts, err);

	const struct cyc_part *part = cyc_parts_choose(&parts, hash_prefix);

	if (!status && !part && parts.count)
		status = cyc_fail(err, CYC_INVALID, "%s holds no image whose hash begins with '%s'",
				  store->name, hash_prefix);
	else if (!status && !part)
		status = cyc_fail(err, CYC_INVALID, "%s holds nothing%s", store->name,
				  range.since_ns || range.until_ns < INT64_MAX ? " in that range" : "");
	if (!status)
		status = replay(store, part, result, err);
	if (!status)
		status = add_notes(&parts, part, *result, err);
	free(parts.items);
	sqlite3_limit(store->db, SQLITE_LIMIT_LENGTH, INT32_MAX);
	return end_reading(store, status, result, err);
}
