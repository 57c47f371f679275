/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A summary from a file: a recording, or a JSON result. */
#include "report/gate/summary.h"

#include "base/file.h"
#include "base/json_reader.h"
#include "result/names.h"
#include "result/store.h"

#include <math.h>
#include <stdio.h>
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

static int read_recording(const char *path, struct cyc_summary *summary, struct cyc_error *err)
{
	struct cyc_result *result = NULL;
	struct cyc_store *store;
	int status = cyc_store_open(path, CYC_STORE_READ, &store, err);

	if (!status)
		status = cyc_store_load(store, CYC_RANGE_ALL, NULL, &result, err);
	if (!status)
		status = cyc_summary_of_result(result, summary, err);
	cyc_result_free(result);
	cyc_store_close(store);
	return status;
}

/* Blanks a list up to its closing bracket, which it returns. Names inside it may hold brackets. */
static char *blank_list(char *at)
{
	size_t depth = 0;

	for (bool quoted = false, escaped = false; *at && (quoted || depth || *at != ']'); at++) {
		quoted ^= *at == '"' && !escaped;
		escaped = quoted && *at == '\\' && !escaped;
		if (!quoted)
			depth = depth + (*at == '[') - (*at == ']');
		*at = *at == '\n' ? '\n' : ' ';
	}
	return at;
}

/* Parsed, a million calls would take half a gigabyte. */
static void blank_calls(char *text)
{
	static const char key[] = "\"calls\"";

	for (char *at = text; (at = strstr(at, key));) {
		const bool quoted = at > text && at[-1] == '\\';

		at += strlen(key);
		at += strspn(at, SPACES);
		if (quoted || *at != ':' || at[1 + strspn(at + 1, SPACES)] != '[')
			continue;
		at = blank_list(strchr(at, '[') + 1);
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
	if (schema > 1)
		return cyc_fail(err, CYC_INVALID, "%s has schema %g, and needs a newer cyccnt", path, schema);
	return cyc_fail(err, CYC_INVALID, "%s is JSON, but not a result of '--format json'", path);
}

/* What is absent counts as 0, or as empty text. */

static double number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static const char *text_of(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

static struct cyc_summary_mean mean_of(const json_t *stats)
{
	if (number(stats, "count") <= 0 || !json_is_number(json_object_get(stats, "mean")))
		return (struct cyc_summary_mean){ 0 };
	return (struct cyc_summary_mean){ number(stats, "count"), number(stats, "mean"),
					  number(stats, "stddev"),
					  (number(stats, "mean_high") - number(stats, "mean_low")) / 2 };
}

static struct cyc_share share_of(const json_t *object)
{
	return (struct cyc_share){ .share = number(object, "share"), .error = number(object, "error") };
}

/* The functions below return NULL or false when memory runs out. */

static struct cyc_summary_row *add_series(struct cyc_summary_rows *rows, const char *name,
					  const json_t *stats)
{
	struct cyc_summary_row *row = cyc_summary_add_row(rows, name);

	if (!row)
		return NULL;
	row->groups[CYC_GROUP_ALL] = mean_of(stats);
	row->groups[CYC_GROUP_CLEAN] = mean_of(json_object_get(stats, "clean"));
	row->groups[CYC_GROUP_INTERRUPTED] = mean_of(json_object_get(stats, "interrupted"));
	return row;
}

static bool add_timing(struct cyc_summary *summary, const json_t *timing)
{
	struct cyc_summary_row *row = add_series(&summary->timings, text_of(timing, "name"), timing);
	const json_t *cores = json_object_get(timing, "cores");

	if (row && (json_is_true(json_object_get(timing, "masked")) ||
		    strcmp(text_of(timing, "counts"), "own") == 0))
		row->own = CYC_OWN_ALL;
	else if (row && strcmp(text_of(timing, "method"), cyc_method_name(CYC_METHOD_HALT)) == 0)
		row->own = CYC_OWN_CLEAN;
	if (row)
		row->untimed = row->groups[CYC_GROUP_ALL].count <= 0;
	for (enum cyc_drop_cause cause = 0; row && cause < CYC_DROP_CAUSE_COUNT; cause++)
		row->drops[cause] = (uint64_t)fmin(
			fmax(number(json_object_get(timing, "drops"), cyc_drop_cause_name(cause)), 0),
			0x1p63);
	for (size_t i = 0; row && i < json_array_size(cores); i++) {
		const json_t *core = json_array_get(cores, i);

		if (!cyc_summary_add_core(row, text_of(core, "core"), number(core, "count"),
					  number(core, "cycles")))
			return false;
	}
	return row;
}

/* They come longest first, and a function is compared by its longest. */
static bool add_place(struct cyc_summary *summary, const json_t *place)
{
	for (size_t i = 0; i < summary->timings.count; i++)
		if (strcmp(summary->timings.items[i].name, text_of(place, "name")) == 0)
			return true;
	if (number(place, "count") <= 0)
		return true;
	if (!add_timing(summary, place))
		return false;
	summary->timings.items[summary->timings.count - 1].own = CYC_OWN_ALL;
	return true;
}

static bool add_irq(struct cyc_summary *summary, const json_t *irq)
{
	for (enum cyc_irq_series series = 0; series < CYC_IRQ_SERIES_COUNT; series++) {
		const char *aspect = cyc_irq_series_name(series);
		struct cyc_summary_row *row =
			add_series(&summary->irqs, text_of(irq, "name"), json_object_get(irq, aspect));

		if (!row)
			return false;
		row->aspect = aspect;
		row->untimed = series == CYC_IRQ_DURATION && number(irq, "count") <= 0;
		row->has_drops = number(irq, "dropped") > 0;
	}
	return true;
}

static bool add_function(struct cyc_summary *summary, const json_t *function)
{
	struct cyc_summary_row *row = cyc_summary_add_row(&summary->functions, text_of(function, "name"));

	if (row)
		row->share = share_of(function);
	return row;
}

static bool add_node(struct cyc_tree *tree, uint32_t parent, const json_t *json)
{
	const json_t *children = json_object_get(json, "children");
	const struct cyc_tree_node like = { .name = text_of(json, "name"),
					    .file = json_string_value(json_object_get(json, "file")),
					    .line = (uint32_t)fmin(fmax(number(json, "line"), 0), UINT32_MAX),
					    .folded = json_is_true(json_object_get(json, "folded")),
					    .calls = number(json, "calls"),
					    .self = number(json, "self"),
					    .error = number(json, "error") };
	const uint32_t node = cyc_tree_add_node(tree, parent, &like);
	bool fine = node != CYC_NO_NODE;

	for (size_t i = 0; fine && i < json_array_size(children); i++)
		fine = add_node(tree, node, json_array_get(children, i));
	return fine;
}

/* It belongs to the timing of its name. */
static bool add_tree(struct cyc_summary *summary, const json_t *tree)
{
	for (size_t i = 0; i < summary->timings.count; i++)
		if (strcmp(summary->timings.items[i].name, text_of(tree, "name")) == 0)
			return add_node(&summary->timings.items[i].tree, CYC_NO_NODE,
					json_object_get(tree, "mean"));
	return true;
}

static bool add_each(struct cyc_summary *summary, const json_t *list,
		     bool (*add)(struct cyc_summary *, const json_t *))
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (*text_of(json_array_get(list, i), "name") && !add(summary, json_array_get(list, i)))
			return false;
	return true;
}

static bool summarise(const json_t *result, struct cyc_summary *summary)
{
	const char *label = json_string_value(json_object_get(result, "label"));

	summary->clock_hz = number(result, "clock_hz");
	summary->incomplete = json_array_size(json_object_get(result, "incomplete")) > 0;
	summary->has_profile = number(result, "samples") > 0;
	for (enum cyc_sample_state state = 0; state < CYC_SAMPLE_STATE_COUNT; state++)
		summary->states[state] = share_of(
			json_object_get(json_object_get(result, "states"), cyc_sample_state_name(state)));
	return (!label || (summary->label = strdup(label))) &&
	       add_each(summary, json_object_get(result, "timings"), add_timing) &&
	       add_each(summary, json_object_get(result, "masked"), add_place) &&
	       add_each(summary, json_object_get(result, "trees"), add_tree) &&
	       add_each(summary, json_object_get(result, "irqs"), add_irq) &&
	       add_each(summary, json_object_get(result, "functions"), add_function);
}

static int read_json(const char *path, struct cyc_summary *summary, struct cyc_error *err)
{
	struct cyc_file text = { 0 };
	json_t *result = NULL;
	int status = cyc_file_read(path, FILE_MAX, &text, err);

	if (!status)
		status = parse(path, &text, &result, err);
	free(text.bytes);
	if (!status && !summarise(result, summary))
		status = cyc_fail_memory(err);
	json_decref(result);
	return status;
}

int cyc_summary_read(const char *path, struct cyc_summary *summary, struct cyc_error *err)
{
	*summary = (struct cyc_summary){ 0 };
	return is_database(path) ? read_recording(path, summary, err) : read_json(path, summary, err);
}
