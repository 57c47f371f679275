/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Bencher Metric Format: benchmarks, their measures, and a value with bounds for each. */
#include "report/masked.h"
#include "report/report.h"

#include "report/json_writer.h"
#include "result/names.h"

#include <math.h>
#include <stdlib.h>

#define FUNCTIONS_SHOWN 20

static void put_metric(struct cyc_json *json, const char *measure, double value, double lower, double upper)
{
	cyc_json_open_flat(json, measure, '{');
	cyc_json_number(json, "value", value);
	cyc_json_number(json, "lower_value", lower);
	cyc_json_number(json, "upper_value", upper);
	cyc_json_close(json, '}');
}

static void put_series(struct cyc_json *json, const struct cyc_result *result, const char *name,
		       const struct cyc_series *series)
{
	const struct cyc_stats stats = cyc_series_stats(series, CYC_GROUP_ALL);
	const double ns = result->clock.hz ? cyc_result_seconds(result, 1e9) : 0;

	if (!stats.count)
		return;
	cyc_json_open(json, name, '{');
	put_metric(json, "cycles", stats.mean, (double)stats.low, (double)stats.high);
	if (ns > 0)
		put_metric(json, "latency", stats.mean * ns, (double)stats.low * ns, (double)stats.high * ns);
	cyc_json_close(json, '}');
}

static int put_irq(struct cyc_json *json, const struct cyc_result *result, const struct cyc_irq *irq,
		   struct cyc_error *err)
{
	for (enum cyc_irq_series series = 0; series < CYC_IRQ_SERIES_COUNT; series++) {
		char *name;

		if (asprintf(&name, "%s %s", irq->name, cyc_irq_series_name(series)) < 0)
			return cyc_fail_memory(err);
		put_series(json, result, name, &irq->series[series]);
		free(name);
	}
	return 0;
}

static int put_places(struct cyc_json *json, const struct cyc_result *result, struct cyc_error *err)
{
	struct cyc_masked_rows rows;
	const int status = cyc_masked_rows_build(result, &rows, err);

	for (size_t i = 0; i < rows.count; i++)
		if (rows.items[i].leads)
			put_series(json, result, rows.items[i].timing->name, &rows.items[i].timing->series);
	free(rows.items);
	return status;
}

static int put_shares(struct cyc_json *json, const struct cyc_report *report, struct cyc_error *err)
{
	struct cyc_rows rows;
	const int status =
		cyc_rows_build(report->result, &(struct cyc_rows_request){ .with_states = true }, &rows, err);

	for (size_t i = 0; i < CYC_MIN(rows.count, report->limit ? report->limit : FUNCTIONS_SHOWN); i++) {
		const struct cyc_share *share = &rows.items[i].share;

		cyc_json_open(json, rows.items[i].name, '{');
		put_metric(json, "share", 100 * share->share, 100 * fmax(0, share->share - share->error),
			   100 * fmin(1, share->share + share->error));
		cyc_json_close(json, '}');
	}
	cyc_rows_release(&rows);
	return status;
}

static int write_bencher(const struct cyc_report *report, FILE *out, struct cyc_error *err)
{
	const struct cyc_result *result = report->result;
	struct cyc_json json = { .out = out };
	int status = 0;

	cyc_json_open(&json, NULL, '{');
	if (cyc_result_has_places(result))
		status = put_places(&json, result, err);
	for (size_t i = 0; !cyc_result_has_places(result) && i < result->timings.count; i++)
		put_series(&json, result, result->timings.items[i].name, &result->timings.items[i].series);
	for (size_t i = 0; !status && i < result->irqs.count; i++)
		status = put_irq(&json, result, &result->irqs.items[i], err);
	for (size_t i = 0; i < result->values.variables.count; i++) {
		const struct cyc_watched *variable = &result->values.variables.items[i];

		if (!variable->sums.finite)
			continue;
		cyc_json_open(&json, variable->name, '{');
		put_metric(&json, "value", cyc_watched_mean(variable),
			   cyc_value_number(&variable->type, variable->sums.min),
			   cyc_value_number(&variable->type, variable->sums.max));
		cyc_json_close(&json, '}');
	}
	/* A name may stand only once. */
	if (!status && !result->timings.count)
		status = put_shares(&json, report, err);
	cyc_json_close(&json, '}');
	return status;
}

const struct cyc_format cyc_format_bencher = {
	.name = "bencher",
	.endings = (const char *const[]){ ".bmf.json", ".bencher.json", ".bencher", NULL },
	.media_type = "application/json",
	.write = write_bencher,
};
