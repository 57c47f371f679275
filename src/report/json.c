/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/report.h"

#include "base/clock.h"
#include "report/cores.h"
#include "report/json_writer.h"
#include "report/masked.h"
#include "report/origins.h"
#include "report/phrases.h"
#include "report/slowest.h"
#include "report/tree/write.h"
#include "report/variables.h"
#include "result/names.h"

#include <math.h>
#include <stdlib.h>

#define SCHEMA 1

static void write_texts(struct cyc_json *json, const char *key, const struct cyc_texts *texts)
{
	if (!texts->count)
		return;
	cyc_json_open(json, key, '[');
	for (size_t i = 0; i < texts->count; i++)
		cyc_json_string(json, NULL, texts->items[i]);
	cyc_json_close(json, ']');
}

static void write_head(struct cyc_json *json, const struct cyc_result *result)
{
	cyc_json_count(json, "schema", SCHEMA);
	cyc_json_string(json, "label", result->label);
	if (result->started_ns)
		cyc_json_string(json, "started", cyc_format_date(result->started_ns).text);
	if (result->image) {
		cyc_json_open_flat(json, "image", '{');
		cyc_json_string(json, "name", cyc_path_tail(cyc_image_info(result->image)->name));
		cyc_json_string(json, "hash", cyc_image_info(result->image)->hash);
		cyc_json_close(json, '}');
	}
	cyc_json_string(json, "probe", result->probe);
	cyc_json_string(json, "core", result->core);
	cyc_json_string(json, "chip", result->chip);
	if (result->clock.hz) {
		cyc_json_count(json, "clock_hz", result->clock.hz);
		cyc_json_string(json, "clock_source", cyc_clock_source_name(result->clock.source));
		cyc_json_number(json, "clock_error", result->clock.error);
	}
	cyc_json_number(json, "seconds", cyc_seconds(result->progress.ns));
	if (result->progress.cycles)
		cyc_json_count(json, "cycles", result->progress.cycles);
	cyc_json_count(json, "resets", result->progress.resets);
	cyc_json_open_flat(json, "disturbance", '{');
	cyc_json_count(json, "halts", result->progress.halts);
	cyc_json_number(json, "halted_seconds", cyc_seconds(result->progress.halted_ns));
	cyc_json_close(json, '}');
	write_texts(json, "notes", &result->notes);
	write_texts(json, "incomplete", &result->incomplete);
}

static void write_mean_bounds(struct cyc_json *json, const struct cyc_series *series, enum cyc_group group)
{
	cyc_json_number(json, "mean_low", cyc_series_mean(series, group, CYC_SIDE_LOW));
	cyc_json_number(json, "mean_high", cyc_series_mean(series, group, CYC_SIDE_HIGH));
}

static void write_stats(struct cyc_json *json, const struct cyc_series *series, enum cyc_group group)
{
	const struct cyc_stats stats = cyc_series_stats(series, group);

	cyc_json_count(json, "count", stats.count);
	if (!stats.count && stats.mean > 0) {
		cyc_json_number(json, "mean", stats.mean);
		write_mean_bounds(json, series, group);
	}
	if (!stats.count)
		return;
	cyc_json_count(json, "min", stats.min);
	cyc_json_count(json, "median", stats.median);
	if (stats.min == stats.max && !cyc_series_is_estimated(series))
		cyc_json_count(json, "mean", stats.min);
	else
		cyc_json_number(json, "mean", stats.mean);
	cyc_json_count(json, "p99", stats.p99);
	cyc_json_count(json, "max", stats.max);
	/* Its last digits depend on the order of the sums, which a recording changes. */
	cyc_json_number(json, "stddev", round(stats.stddev * 1000) / 1000);
	cyc_json_bool(json, "exact", stats.exact);
	cyc_json_count(json, "low", stats.low);
	cyc_json_count(json, "high", stats.high);
	if (!stats.exact)
		write_mean_bounds(json, series, group);
	if (stats.approximate) {
		cyc_json_open_flat(json, "approximate", '[');
		cyc_json_string(json, NULL, "median");
		cyc_json_string(json, NULL, "p99");
		cyc_json_close(json, ']');
	}
}

static void write_series(struct cyc_json *json, const struct cyc_report *report,
			 const struct cyc_series *series, bool is_timing)
{
	write_stats(json, series, CYC_GROUP_ALL);
	for (enum cyc_group group = 0; group < CYC_GROUP_ALL; group++) {
		cyc_json_open_flat(json, group == CYC_GROUP_CLEAN ? "clean" : "interrupted", '{');
		write_stats(json, series, group);
		cyc_json_close(json, '}');
	}
	if (report->without_calls)
		return;
	cyc_json_open(json, "calls", '[');
	for (size_t i = 0; i < series->kept.count; i++) {
		const struct cyc_call *call = &series->kept.items[i].call;

		cyc_json_open_flat(json, NULL, '{');
		cyc_json_count(json, "cycles", call->cycles);
		cyc_json_count(json, "low", call->low);
		cyc_json_count(json, "high", call->high);
		cyc_json_bool(json, "interrupted", call->interrupted);
		if (is_timing) {
			struct cyc_label spare;

			cyc_json_bool(json, "waited", call->waited);
			cyc_json_string(json, "caller", cyc_call_caller(report->result, call, &spare));
			cyc_json_string(json, "task", cyc_call_task(report->result, call));
			cyc_recorded_write_json(json, report->result, call);
		}
		cyc_json_close(json, '}');
	}
	cyc_json_close(json, ']');
}

static void write_drops(struct cyc_json *json, const uint64_t *drops)
{
	cyc_json_count(json, "dropped", cyc_drops_total(drops));
	cyc_json_open_flat(json, "drops", '{');
	for (enum cyc_drop_cause cause = 0; cause < CYC_DROP_CAUSE_COUNT; cause++)
		if (drops[cause])
			cyc_json_count(json, cyc_drop_cause_name(cause), drops[cause]);
	cyc_json_close(json, '}');
}

static int write_cores(struct cyc_json *json, const struct cyc_result *result, size_t timing,
		       struct cyc_error *err)
{
	struct cyc_cores cores;
	const int status = cyc_cores_build(result, timing, &cores, err);

	if (status || !cores.count)
		return status;
	cyc_json_string(json, "slowest_core", cores.items[cores.slowest].name);
	cyc_json_count(json, "spread", cores.spread);
	cyc_json_count(json, "start_skew", cores.skew);
	cyc_json_count(json, "span", cores.span);
	/* As text, since most readers of JSON round integers above 2^53. */
	cyc_json_string(json, "first_reading", cyc_phrase("%ju", (uintmax_t)cores.first).text);
	cyc_json_open(json, "cores", '[');
	for (size_t i = 0; i < cores.count; i++) {
		cyc_json_open_flat(json, NULL, '{');
		cyc_json_string(json, "core", cores.items[i].name);
		cyc_json_count(json, "count", cores.items[i].count);
		cyc_json_count(json, "start", cores.items[i].start);
		cyc_json_count(json, "cycles", cores.items[i].cycles);
		cyc_json_close(json, '}');
	}
	cyc_json_close(json, ']');
	free(cores.items);
	return 0;
}

static int write_origins(struct cyc_json *json, const struct cyc_report *report,
			 const struct cyc_timing *timing, struct cyc_error *err)
{
	struct cyc_origins origins;
	const int status = cyc_origins_build(report->result, timing, report->by, &origins, err);

	if (!status && origins.count) {
		cyc_json_open(json, report->by == CYC_VIEW_TASK ? "tasks" : "callers", '[');
		for (size_t i = 0; i < origins.count; i++) {
			cyc_json_open_flat(json, NULL, '{');
			cyc_json_string(json, "name", cyc_origin_name(&origins.items[i]));
			write_stats(json, &origins.items[i].series, CYC_GROUP_ALL);
			cyc_json_close(json, '}');
		}
		cyc_json_close(json, ']');
	}
	cyc_origins_release(&origins);
	return status;
}

static int write_timings(struct cyc_json *json, const struct cyc_report *report, struct cyc_error *err)
{
	const struct cyc_result *result = report->result;
	int status = 0;

	cyc_json_open(json, "timings", '[');
	for (size_t i = 0; !status && i < result->timings.count; i++) {
		const struct cyc_timing *timing = &result->timings.items[i];

		cyc_json_open(json, NULL, '{');
		cyc_json_string(json, "name", timing->name);
		cyc_json_string(json, "method", cyc_method_name(timing->method));
		if (timing->method != CYC_METHOD_READINGS) {
			cyc_json_count(json, "address", timing->address);
			cyc_json_bool(json, "masked", timing->masked);
			cyc_json_string(json, "counts", cyc_timing_counts_own(timing) ? "own" : "elapsed");
		}
		if (timing->end_address)
			cyc_json_count(json, "end_address", timing->end_address);
		if (timing->calibrated)
			cyc_json_count(json, "overhead", timing->overhead);
		write_drops(json, timing->drops);
		if (cyc_timing_slowest(timing))
			cyc_slowest_write_json(json, result, &timing->slowest);
		status = write_cores(json, result, i, err);
		if (!status)
			status = write_origins(json, report, timing, err);
		if (cyc_series_size(&timing->own_series, CYC_GROUP_ALL) ||
		    cyc_series_is_estimated(&timing->own_series)) {
			cyc_json_open(json, "own", '{');
			write_series(json, report, &timing->own_series, false);
			cyc_json_close(json, '}');
		}
		write_series(json, report, &timing->series, timing->method != CYC_METHOD_READINGS);
		cyc_json_close(json, '}');
	}
	cyc_json_close(json, ']');
	return status;
}

static int write_masked(struct cyc_json *json, const struct cyc_report *report, struct cyc_error *err)
{
	struct cyc_masked_rows rows;
	const int status = cyc_masked_rows_build(report->result, &rows, err);

	cyc_json_open(json, "masked", '[');
	for (size_t i = 0; i < rows.count; i++) {
		const struct cyc_masked_row *row = &rows.items[i];

		cyc_json_open(json, NULL, '{');
		cyc_json_string(json, "name", row->timing->name);
		cyc_json_string(json, "file", row->file);
		if (row->line)
			cyc_json_count(json, "line", row->line);
		cyc_json_count(json, "address", row->timing->address);
		cyc_json_string(json, "mask", row->mask);
		cyc_json_string(json, "helper", row->helper);
		cyc_json_count(json, "raised_at", row->timing->end_address);
		cyc_json_string(json, "state", cyc_place_name(row->timing->place));
		write_drops(json, row->timing->drops);
		write_series(json, report, &row->timing->series, false);
		cyc_json_close(json, '}');
	}
	cyc_json_close(json, ']');
	free(rows.items);
	return status;
}

static void write_irqs(struct cyc_json *json, const struct cyc_report *report)
{
	cyc_json_open(json, "irqs", '[');
	for (size_t i = 0; i < report->result->irqs.count; i++) {
		const struct cyc_irq *irq = &report->result->irqs.items[i];

		cyc_json_open(json, NULL, '{');
		cyc_json_count(json, "exception", irq->exception);
		cyc_json_number(json, "irq", (double)irq->exception - 16);
		cyc_json_string(json, "name", irq->name);
		cyc_json_string(json, "method", cyc_method_name(irq->method));
		cyc_json_count(json, "count", cyc_irq_count(irq));
		if (cyc_series_is_estimated(&irq->series[CYC_IRQ_DURATION])) {
			cyc_json_number(json, "count_low",
					floor(irq->series[CYC_IRQ_DURATION].estimate.runs.low));
			cyc_json_number(json, "count_high",
					ceil(irq->series[CYC_IRQ_DURATION].estimate.runs.high));
		}
		write_drops(json, irq->drops);
		for (enum cyc_irq_series series = 0; series < CYC_IRQ_SERIES_COUNT; series++) {
			if (!cyc_series_size(&irq->series[series], CYC_GROUP_ALL) &&
			    !cyc_series_is_estimated(&irq->series[series]))
				continue;
			cyc_json_open(json, cyc_irq_series_name(series), '{');
			write_series(json, report, &irq->series[series], false);
			cyc_json_close(json, '}');
		}
		cyc_json_close(json, '}');
	}
	cyc_json_close(json, ']');
}

static void write_share(struct cyc_json *json, struct cyc_share share)
{
	cyc_json_count(json, "samples", share.samples);
	cyc_json_number(json, "share", share.share);
	cyc_json_number(json, "error", ceil(share.error * 1e9) / 1e9);
}

static int write_view(struct cyc_json *json, const struct cyc_report *report, enum cyc_view view,
		      struct cyc_error *err)
{
	static const char *const keys[] = { "functions",    "inlined", "lines",
					    "instructions", "tasks",   "callers" };
	const struct cyc_rows_request request = { view, view == CYC_VIEW_FUNCTION ? NULL : report->annotate,
						  false };
	struct cyc_rows rows;
	const int status = cyc_rows_build(report->result, &request, &rows, err);

	cyc_json_open(json, keys[view], '[');
	for (size_t i = 0; i < rows.count; i++) {
		const struct cyc_row *row = &rows.items[i];

		cyc_json_open_flat(json, NULL, '{');
		cyc_json_string(json, "name", row->name);
		write_share(json, row->share);
		if (view == CYC_VIEW_TASK)
			cyc_json_bool(json, "handler", row->kind == CYC_ROW_HANDLER);
		else
			cyc_json_count(json, "address", row->address);
		if (view != CYC_VIEW_FUNCTION && row->function)
			cyc_json_string(json, view == CYC_VIEW_STACK ? "caller" : "function",
					row->function->name);
		cyc_json_string(json, "file", row->file);
		if (row->line)
			cyc_json_count(json, "line", row->line);
		cyc_json_close(json, '}');
	}
	cyc_json_close(json, ']');
	cyc_rows_release(&rows);
	return status;
}

static int write_profile(struct cyc_json *json, const struct cyc_report *report, struct cyc_error *err)
{
	const struct cyc_result *result = report->result;

	cyc_json_count(json, "samples", result->functions.total);
	cyc_json_open(json, "states", '{');
	for (enum cyc_sample_state state = 0; state < CYC_SAMPLE_STATE_COUNT; state++) {
		cyc_json_open_flat(json, cyc_sample_state_name(state), '{');
		write_share(json, cyc_shares_get(&result->functions, CYC_STATE_KEY(state)));
		cyc_json_close(json, '}');
	}
	cyc_json_close(json, '}');

	const int status = write_view(json, report, CYC_VIEW_FUNCTION, err);

	if (status || report->by == CYC_VIEW_FUNCTION || report->by >= CYC_VIEW_TASK)
		return status;
	return write_view(json, report, report->by, err);
}

static void write_budgets(struct cyc_json *json, const struct cyc_budgets *budgets)
{
	cyc_json_open(json, "budgets", '[');
	for (size_t i = 0; i < budgets->count; i++) {
		const struct cyc_budget *budget = &budgets->items[i];

		cyc_json_open_flat(json, NULL, '{');
		cyc_json_string(json, "budget", budget->text);
		cyc_json_string(json, "name", budget->name);
		cyc_json_string(json, "verdict", cyc_verdict_name(budget->verdict));
		cyc_json_string(json, "finding", budget->finding.text);
		cyc_json_close(json, '}');
	}
	cyc_json_close(json, ']');
}

static int write_json(const struct cyc_report *report, FILE *out, struct cyc_error *err)
{
	const struct cyc_result *result = report->result;
	struct cyc_json json = { .out = out };
	int status = 0;

	(report->one_line ? cyc_json_open_flat : cyc_json_open)(&json, NULL, '{');
	write_head(&json, result);
	if (report->board) {
		cyc_json_string(&json, "board", report->board);
		cyc_json_string(&json, "ended", cyc_format_date(report->ended_ns).text);
	}
	if (report->budgets && report->budgets->count)
		write_budgets(&json, report->budgets);
	if (cyc_result_has_places(result))
		status = write_masked(&json, report, err);
	else if (result->timings.count)
		status = write_timings(&json, report, err);
	if (!status)
		status = cyc_trees_json(&json, result, err);
	if (result->irqs.count)
		write_irqs(&json, report);
	cyc_variables_json(&json, &result->values);
	if (!status && result->functions.total)
		status = write_profile(&json, report, err);
	if (!status && result->task_shares.total)
		status = write_view(&json, report, CYC_VIEW_TASK, err);
	if (!status && result->stack_count) {
		cyc_json_count(&json, "stack_samples", result->stack_count);
		status = write_view(&json, report, CYC_VIEW_STACK, err);
	}
	cyc_json_close(&json, '}');
	return status;
}

const struct cyc_format cyc_format_json = {
	.name = "json",
	.endings = (const char *const[]){ ".json", NULL },
	.media_type = "application/json",
	.write = write_json,
};
