/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The data of the histograms, the time series and the load. web/charts.js draws them. */
#include "report/html/html.h"

#include "base/clock.h"
#include "report/histogram.h"
#include "result/names.h"

#define BINS 40
#define COLUMNS_MAX 240
#define COLUMNS_MIN 12
/* Over all series, so that a run with every interrupt of a chip stays small. */
#define COLUMNS_IN_ALL 12000

/* The calls of one group that fall into one column of a time series. */
struct mark {
	double at;
	uint64_t count;
	uint64_t min;
	uint64_t max;
	uint64_t low;
	uint64_t high;
};

static void write_counts(struct cyc_json *json, const uint64_t *counts, size_t size)
{
	for (size_t i = 0; i < size; i++)
		cyc_json_count(json, NULL, counts[i]);
}

/* Each bin is [low, high, clean, interrupted]. */
static void write_histogram(struct cyc_json *json, const struct cyc_series *series)
{
	static const char *const scales[] = { "values", "linear", "logarithmic" };
	struct cyc_histogram histogram;

	cyc_histogram_build(series, BINS, &histogram);
	cyc_json_string(json, "scale", scales[histogram.scale]);
	cyc_json_open(json, "bins", '[');
	for (const struct cyc_bin *bin = histogram.bins; bin < histogram.bins + histogram.count; bin++) {
		cyc_json_open(json, NULL, '[');
		write_counts(json, (const uint64_t[]){ bin->low, bin->high }, 2);
		write_counts(json, bin->counts, CYC_COUNT(bin->counts));
		cyc_json_close(json, ']');
	}
	cyc_json_close(json, ']');
}

static void add_to_mark(struct mark *mark, double at, const struct cyc_call *call)
{
	if (!mark->count++)
		*mark = (struct mark){ at, 1, call->cycles, call->cycles, call->low, call->high };
	/* At its slowest call, which is the one that a reader looks for. */
	if (call->cycles > mark->max)
		mark->at = at;
	mark->min = CYC_MIN(mark->min, call->cycles);
	mark->max = CYC_MAX(mark->max, call->cycles);
	mark->low = CYC_MIN(mark->low, call->low);
	mark->high = CYC_MAX(mark->high, call->high);
}

/* [at, count, min, max, low, high, interrupted] */
static void write_mark(struct cyc_json *json, const struct mark *mark, bool interrupted)
{
	const uint64_t counts[] = { mark->count, mark->min, mark->max, mark->low, mark->high, interrupted };

	if (!mark->count)
		return;
	cyc_json_open(json, NULL, '[');
	cyc_json_number(json, NULL, mark->at);
	write_counts(json, counts, CYC_COUNT(counts));
	cyc_json_close(json, ']');
}

/* Few calls get a mark each. Many share columns, which keep their extremes, so no outlier is lost. */
static void write_marks(struct cyc_json *json, const struct cyc_series *series, size_t columns)
{
	const struct cyc_kept_call *calls = series->kept.items;
	const size_t count = series->kept.count;
	struct mark marks[COLUMNS_MAX][CYC_GROUP_ALL] = { 0 };
	uint64_t first = UINT64_MAX;
	uint64_t last = 0;

	for (size_t i = 0; i < count; i++) {
		first = CYC_MIN(first, calls[i].at_ns);
		last = CYC_MAX(last, calls[i].at_ns);
	}

	const bool timed = first < last;

	cyc_json_count(json, "kept", count);
	cyc_json_bool(json, "timed", timed);
	cyc_json_open(json, "marks", '[');
	for (size_t i = 0; i < count; i++) {
		const double way = timed ? (double)(calls[i].at_ns - first) / (double)(last - first)
					 : (double)i / (double)count;
		const size_t column =
			count <= columns ? i : CYC_MIN((size_t)(way * (double)columns), columns - 1);

		add_to_mark(&marks[column][calls[i].call.interrupted],
			    timed ? cyc_seconds(calls[i].at_ns) : (double)(i + 1), &calls[i].call);
	}
	for (size_t column = 0; column < columns; column++)
		for (enum cyc_group group = 0; group < CYC_GROUP_ALL; group++)
			write_mark(json, &marks[column][group], group == CYC_GROUP_INTERRUPTED);
	cyc_json_close(json, ']');
}

static void write_bound(struct cyc_json *json, const char *key, const struct cyc_series *series,
			enum cyc_side side)
{
	const struct cyc_extent extent = cyc_series_extent(series, CYC_GROUP_ALL, side);

	cyc_json_open(json, key, '{');
	cyc_json_count(json, "min", extent.min);
	cyc_json_count(json, "median", cyc_series_quantile(series, CYC_GROUP_ALL, side, 0.5));
	cyc_json_number(json, "mean", cyc_series_mean(series, CYC_GROUP_ALL, side));
	cyc_json_count(json, "p99", cyc_series_quantile(series, CYC_GROUP_ALL, side, 0.99));
	cyc_json_count(json, "max", extent.max);
	cyc_json_close(json, '}');
}

static void write_series(struct cyc_json *json, const char *key, const struct cyc_series *series,
			 size_t columns)
{
	const uint64_t widest =
		CYC_MAX(series->groups[CYC_GROUP_CLEAN].widest, series->groups[CYC_GROUP_INTERRUPTED].widest);

	cyc_json_open(json, key, '{');
	if (cyc_series_size(series, CYC_GROUP_ALL)) {
		write_histogram(json, series);
		write_marks(json, series, columns);
	}
	if (widest) {
		cyc_json_count(json, "widest", widest);
		write_bound(json, "at_least", series, CYC_SIDE_LOW);
		write_bound(json, "at_most", series, CYC_SIDE_HIGH);
	}
	cyc_json_close(json, '}');
}

/* Each point is [at, seconds, samples, asleep, halted, unreadable]. */
static void write_load(struct cyc_json *json, const struct cyc_result *result)
{
	cyc_json_open(json, "load", '{');
	cyc_json_number(json, "step", cyc_seconds(result->load_step_ns));
	cyc_json_open(json, "points", '[');
	for (size_t i = 0; i < result->load.count; i++) {
		const struct cyc_load_point *point = &result->load.items[i];

		cyc_json_open(json, NULL, '[');
		cyc_json_number(json, NULL, cyc_seconds(point->at_ns));
		cyc_json_number(json, NULL, cyc_seconds(point->ns));
		cyc_json_count(json, NULL, point->samples);
		write_counts(json, point->states, CYC_COUNT(point->states));
		cyc_json_close(json, ']');
	}
	cyc_json_close(json, ']');
	cyc_json_close(json, '}');
}

void cyc_html_charts(struct cyc_json *json, const struct cyc_result *result)
{
	const size_t all = 1 + result->timings.count + result->irqs.count * CYC_IRQ_SERIES_COUNT;
	const size_t columns = CYC_MIN(COLUMNS_MAX, CYC_MAX(COLUMNS_MIN, COLUMNS_IN_ALL / all));

	write_load(json, result);
	cyc_json_open(json, "timings", '[');
	for (size_t i = 0; i < result->timings.count; i++)
		write_series(json, NULL, &result->timings.items[i].series, columns);
	cyc_json_close(json, ']');
	cyc_json_open(json, "irqs", '[');
	for (size_t i = 0; i < result->irqs.count; i++) {
		cyc_json_open(json, NULL, '{');
		for (enum cyc_irq_series series = 0; series < CYC_IRQ_SERIES_COUNT; series++)
			write_series(json, cyc_irq_series_name(series), &result->irqs.items[i].series[series],
				     columns);
		cyc_json_close(json, '}');
	}
	cyc_json_close(json, ']');
}
