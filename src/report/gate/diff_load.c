/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/gate/diff.h"

#include "base/file.h"
#include "base/json_reader.h"
#include "report/report.h"
#include "result/store.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define FILE_MAX (512 << 20)
#define VALUES_MAX 10000000
#define SQLITE_MAGIC "SQLite format 3"
#define SPACES " \t\n"

static bool is_database(const char *path)
{
	char magic[sizeof(SQLITE_MAGIC)] = "";
	struct stat info;
	FILE *in = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "rbe") : NULL;
	const bool whole = in && fread(magic, sizeof(magic), 1, in) == 1;

	if (in)
		fclose(in);
	return whole && memcmp(magic, SQLITE_MAGIC, sizeof(magic)) == 0;
}

static int to_json(const struct cyc_result *result, struct cyc_file *text, struct cyc_error *err)
{
	const struct cyc_format *format;
	FILE *out = open_memstream(&text->bytes, &text->size);

	if (!out)
		return cyc_fail_memory(err);

	int status = cyc_format_find("json", &format, err);

	if (!status)
		status = cyc_report_write(&(struct cyc_report){ .result = result, .without_calls = true },
					  format, out, err);
	return fclose(out) == 0 || status ? status : cyc_fail_memory(err);
}

static int read_recording(const char *path, struct cyc_file *text, struct cyc_error *err)
{
	struct cyc_result *result = NULL;
	struct cyc_store *store;
	int status = cyc_store_open(path, CYC_STORE_READ, &store, err);

	if (!status)
		status = cyc_store_load(store, CYC_RANGE_ALL, NULL, &result, err);
	if (!status)
		status = to_json(result, text, err);
	cyc_result_free(result);
	cyc_store_close(store);
	return status;
}

/* As a tree, a million calls would take half a gigabyte. Their lists hold no brackets. */
static void blank_calls(char *text)
{
	static const char key[] = "\"calls\"";

	for (char *at = text; (at = strstr(at, key));) {
		const bool quoted = at > text && at[-1] == '\\';

		at += strlen(key);
		at += strspn(at, SPACES);
		if (quoted || *at != ':' || at[1 + strspn(at + 1, SPACES)] != '[')
			continue;
		for (at = strchr(at, '[') + 1; *at && *at != ']'; at++)
			*at = *at == '\n' ? '\n' : ' ';
	}
}

static int parse(const char *path, struct cyc_file *text, json_t **result, struct cyc_error *err)
{
	json_error_t failure;

	if (cyc_file_as_text(text, err) != 0 || text->bytes[strspn(text->bytes, SPACES)] != '{')
		return cyc_fail(err, CYC_INVALID, "%s is neither a recording nor a JSON result", path);
	blank_calls(text->bytes);
	*result = cyc_json_read(text->bytes, text->size, VALUES_MAX, JSON_DECODE_INT_AS_REAL, &failure);
	if (!*result)
		return cyc_fail(err, CYC_INVALID, "%s is not valid JSON: line %d: %s", path, failure.line,
				failure.text);

	const double schema = json_number_value(json_object_get(*result, "schema"));

	if (schema == 1)
		return 0;
	json_decref(*result);
	*result = NULL;
	if (schema > 1)
		return cyc_fail(err, CYC_INVALID, "%s has schema %g, and needs a newer cyccnt", path, schema);
	return cyc_fail(err, CYC_INVALID, "%s is JSON, but not a result of '--format json'", path);
}

int cyc_diff_load(const char *path, json_t **result, struct cyc_error *err)
{
	struct cyc_file text = { 0 };
	int status = is_database(path) ? read_recording(path, &text, err)
				       : cyc_file_read(path, FILE_MAX, &text, err);

	*result = NULL;
	if (!status)
		status = parse(path, &text, result, err);
	free(text.bytes);
	return status;
}
