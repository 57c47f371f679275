/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One table with the same columns for every job; the first tells what a row is. Watched variables
 * have a table of their own, with a row for each sample, and so have calls with recorded values. */
#include "report/export/csv.h"

#include "base/clock.h"
#include "report/cores.h"
#include "report/masked.h"
#include "report/origins.h"
#include "report/report.h"
#include "report/tree/compare.h"
#include "result/names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define TITLES                                                                                               \
	"kind,name,context,count,dropped,interrupted,min,median,mean,p99,max,stddev,low,high,start,"         \
	"samples,share,error,clock_hz,halts,halted_seconds\n"

/* With its comma in front. An apostrophe keeps a spreadsheet from running it as a formula. */
static void put_text(FILE *out, const char *text)
{
	const char first = text[strspn(text, " ")];
	const bool formula = first && strchr("=+-@", first);
	const bool quoted = formula || strpbrk(text, ",;\" ");

	fputs(quoted ? ",\"" : ",", out);
	if (formula)
		putc('\'', out);
	for (; *text; text++) {
		if (*text == '"')
			putc('"', out);
		putc(*text, out);
	}
	if (quoted)
		putc('"', out);
}

static void begin_row(FILE *out, const char *kind, const char *name, const char *context)
{
	fputs(kind, out);
	put_text(out, name);
	put_text(out, context);
}

static void end_row(FILE *out, const struct cyc_result *result)
{
	putc(',', out);
	if (result->clock.hz)
		fprintf(out, "%" PRIu64, result->clock.hz);
	fprintf(out, ",%" PRIu64 ",%.6f\n", result->progress.halts, cyc_seconds(result->progress.halted_ns));
}

static void put_series(FILE *out, const struct cyc_result *result, const struct cyc_series *series,
		       const uint64_t *drops)
{
	const struct cyc_stats stats = cyc_series_stats(series, CYC_GROUP_ALL);

	fprintf(out, ",%" PRIu64 ",%" PRIu64 ",%" PRIu64, stats.count, cyc_drops_total(drops),
		series->groups[CYC_GROUP_INTERRUPTED].count);
	if (stats.count)
		fprintf(out,
			",%" PRIu64 ",%" PRIu64 ",%.15g,%" PRIu64 ",%" PRIu64 ",%.3f,%" PRIu64 ",%" PRIu64,
			stats.min, stats.median, stats.mean, stats.p99, stats.max, stats.stddev, stats.low,
			stats.high);
	else
		fputs(",,,,,,,,", out);
	fputs(",,,,", out);
	end_row(out, result);
}

static int put_timing(FILE *out, const struct cyc_result *result, size_t index, struct cyc_error *err)
{
	const struct cyc_timing *timing = &result->timings.items[index];
	struct cyc_cores cores;
	const int status = cyc_cores_build(result, index, &cores, err);

	begin_row(out, "timing", timing->name, cyc_method_name(timing->method));
	put_series(out, result, &timing->series, timing->drops);
	for (size_t i = 0; i < cores.count; i++) {
		const struct cyc_core_time *core = &cores.items[i];

		begin_row(out, "core", core->name, timing->name);
		fprintf(out, ",%" PRIu64 ",,,,,,,,,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",,,", core->count,
			core->cycles, core->cycles, core->start);
		end_row(out, result);
	}
	free(cores.items);
	return status;
}

/* "decode;dispatch" */
static void put_path(FILE *out, const struct cyc_tree *tree, uint32_t index)
{
	const struct cyc_tree_node *node = &tree->nodes.items[index];

	if (index)
		put_path(out, tree, node->parent);
	fprintf(out, "%s%s", index ? ";" : "", node->name);
}

/* A node's context is its callers, its count its calls, and its mean its cycles. */
static bool put_node(FILE *out, const struct cyc_result *result, const struct cyc_trees *trees,
		     enum cyc_tree_view view, const struct cyc_tree_node *node)
{
	const bool is_sampled = cyc_trees_are_sampled(trees);
	char *callers = NULL;
	size_t size;
	FILE *text = open_memstream(&callers, &size);

	if (text && node->depth)
		put_path(text, &trees->views[view], node->parent);

	const bool fine = text && fclose(text) == 0;

	if (fine) {
		fputs("tree_", out);
		begin_row(out, cyc_tree_view_name(view), node->name, callers);
		if (is_sampled)
			fprintf(out, ",,,,,,%.15g,,,,,,,,,%.15g", node->cycles, node->error);
		else
			fprintf(out, ",%.15g,,,,,%.15g,,,,,,,,,", node->calls, node->cycles);
		end_row(out, result);
	}
	free(callers);
	return fine;
}

static int put_trees(FILE *out, const struct cyc_result *result, const struct cyc_trees *trees,
		     struct cyc_error *err)
{
	bool fine = true;

	for (enum cyc_tree_view view = 0; fine && view < CYC_TREE_VIEWS; view++) {
		struct cyc_tree_rows rows;

		fine = cyc_tree_rows_build(&(struct cyc_tree){ 0 }, &trees->views[view], &rows);
		for (size_t i = 0; fine && i < rows.count; i++)
			fine = put_node(out, result, trees, view, rows.items[i].node);
		free(rows.items);
	}
	return fine ? 0 : cyc_fail_memory(err);
}

static int put_masked(FILE *out, const struct cyc_result *result, struct cyc_error *err)
{
	struct cyc_masked_rows rows;
	const int status = cyc_masked_rows_build(result, &rows, err);

	for (size_t i = 0; i < rows.count; i++) {
		const struct cyc_timing *timing = rows.items[i].timing;

		begin_row(out, timing->place == CYC_PLACE_RAN ? "masked" : cyc_place_name(timing->place),
			  timing->name, cyc_masked_where(&rows.items[i]).text);
		put_series(out, result, &timing->series, timing->drops);
	}
	free(rows.items);
	return status;
}

static int put_origins(FILE *out, const struct cyc_report *report, const struct cyc_timing *timing,
		       struct cyc_error *err)
{
	static const uint64_t no_drops[CYC_DROP_CAUSE_COUNT];
	struct cyc_origins origins;
	const int status = cyc_origins_build(report->result, timing, report->by, &origins, err);

	for (size_t i = 0; !status && i < origins.count; i++) {
		begin_row(out, report->by == CYC_VIEW_TASK ? "in_task" : "caller",
			  cyc_origin_name(&origins.items[i]), timing->name);
		put_series(out, report->result, &origins.items[i].series, no_drops);
	}
	cyc_origins_release(&origins);
	return status;
}

static int put_view(FILE *out, const struct cyc_report *report, enum cyc_view view, struct cyc_error *err)
{
	static const char *const kinds[] = { NULL, "task", "handler", "state" };
	const struct cyc_rows_request request = { view, report->annotate, !report->annotate };
	struct cyc_rows rows;
	const int status = cyc_rows_build(report->result, &request, &rows, err);

	for (size_t i = 0; i < rows.count; i++) {
		const struct cyc_row *row = &rows.items[i];

		begin_row(out, row->kind == CYC_ROW_CODE ? cyc_view_name(view) : kinds[row->kind], row->name,
			  row->function && view != CYC_VIEW_FUNCTION ? row->function->name : "");
		fprintf(out, ",,,,,,,,,,,,,%" PRIu64 ",%.9f,%.9f", row->share.samples, row->share.share,
			row->share.error);
		end_row(out, report->result);
	}
	cyc_rows_release(&rows);
	return status;
}

void cyc_csv_sample_titles(FILE *out, const struct cyc_values *values)
{
	fputs("seconds,cycles", out);
	for (size_t i = 0; i < CYC_MIN(values->variables.count, CYC_MAX_VARIABLES); i++)
		put_text(out, values->variables.items[i].name);
	putc('\n', out);
}

void cyc_csv_sample(FILE *out, const struct cyc_values *values, const struct cyc_sample_stamp *stamp,
		    const union cyc_value *row)
{
	fprintf(out, "%.6f,", cyc_seconds(stamp->at_ns));
	if (values->has_cycles)
		fprintf(out, "%" PRIu64, stamp->cycles);
	for (size_t i = 0; i < CYC_MIN(values->variables.count, CYC_MAX_VARIABLES); i++) {
		putc(',', out);
		if (stamp->known >> i & 1)
			fputs(cyc_value_digits(&values->variables.items[i].type, row[i]).text, out);
	}
	putc('\n', out);
}

static int copy_rows(FILE *rows, FILE *out, struct cyc_error *err)
{
	char bytes[BUFSIZ];
	const bool is_whole = fseek(rows, 0, SEEK_SET) == 0;

	for (size_t size; is_whole && (size = fread(bytes, 1, sizeof(bytes), rows));)
		fwrite(bytes, 1, size, out);
	return is_whole && !ferror(rows) ? 0 : cyc_fail(err, CYC_SYSTEM, "the samples could not all be kept");
}

static void put_samples(FILE *out, const struct cyc_values *values)
{
	cyc_csv_sample_titles(out, values);
	for (size_t i = 0; i < values->stamps.count; i++) {
		const struct cyc_sample_stamp *stamp = &values->stamps.items[i];
		union cyc_value row[CYC_MAX_VARIABLES] = { 0 };

		for (size_t id = 0; id < CYC_MAX_VARIABLES; id++)
			if (stamp->known >> id & 1)
				row[id] = values->variables.items[id].samples[i];
		cyc_csv_sample(out, values, stamp, row);
	}
}

static void put_call(FILE *out, const struct cyc_result *result, const char *name,
		     const struct cyc_kept_call *kept)
{
	const struct cyc_call *call = &kept->call;
	struct cyc_recorded_value values[CYC_MAX_RECORDED];
	const size_t count = cyc_recorded_get(&result->recorded, call->values, values);
	struct cyc_label spare;
	const char *caller = cyc_call_caller(result, call, &spare), *task = cyc_call_task(result, call);

	fprintf(out, "%.6f", cyc_seconds(kept->at_ns));
	put_text(out, name);
	fprintf(out, ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%d,%d", call->cycles, call->low, call->high,
		call->interrupted, call->waited);
	put_text(out, caller ? caller : "");
	put_text(out, task ? task : "");
	for (size_t column = 0; column < result->recorded.names.count; column++) {
		size_t i = 0;

		while (i < count && values[i].name != result->recorded.names.items[column])
			i++;
		fprintf(out, ",%s",
			i < count && values[i].is_known
				? cyc_value_digits(&values[i].type, values[i].value).text
				: "");
	}
	putc('\n', out);
}

static void put_calls(FILE *out, const struct cyc_result *result)
{
	fputs("seconds,name,cycles,low,high,interrupted,waited,caller,task", out);
	for (size_t i = 0; i < result->recorded.names.count; i++)
		put_text(out, result->recorded.names.items[i]);
	putc('\n', out);
	for (size_t i = 0; i < result->timings.count; i++) {
		const struct cyc_timing *timing = &result->timings.items[i];

		for (size_t k = 0; k < timing->series.kept.count; k++)
			put_call(out, result, timing->name, &timing->series.kept.items[k]);
	}
}

static int write_csv(const struct cyc_report *report, FILE *out, struct cyc_error *err)
{
	const struct cyc_result *result = report->result;
	int status = 0;

	if (report->csv_rows)
		return copy_rows(report->csv_rows, out, err);
	if (result->values.variables.count) {
		put_samples(out, &result->values);
		return 0;
	}
	if (result->recorded.names.count) {
		put_calls(out, result);
		return 0;
	}
	fputs(TITLES, out);
	if (cyc_result_has_places(result))
		return put_masked(out, result, err);
	for (size_t i = 0; !status && i < result->timings.count; i++) {
		status = put_timing(out, result, i, err);
		if (!status)
			status = put_origins(out, report, &result->timings.items[i], err);
		if (!status)
			status = put_trees(out, result, &result->timings.items[i].trees, err);
	}
	for (size_t i = 0; i < result->irqs.count; i++) {
		const struct cyc_irq *irq = &result->irqs.items[i];

		for (enum cyc_irq_series series = 0; series < CYC_IRQ_SERIES_COUNT; series++) {
			if (series != CYC_IRQ_DURATION &&
			    !cyc_series_size(&irq->series[series], CYC_GROUP_ALL))
				continue;
			begin_row(out, cyc_irq_series_name(series), irq->name, cyc_method_name(irq->method));
			put_series(out, result, &irq->series[series], irq->drops);
		}
	}
	return status ? status : put_view(out, report, report->by, err);
}

const struct cyc_format cyc_format_csv = {
	.name = "csv",
	.endings = (const char *const[]){ ".csv", NULL },
	.media_type = "text/csv; charset=utf-8",
	.write = write_csv,
};
