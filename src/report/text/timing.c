/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/text/text.h"

#include "report/histogram.h"
#include "report/origins.h"
#include "report/phrases.h"
#include "report/slowest.h"
#include "result/names.h"

#include <inttypes.h>
#include <stdlib.h>

#define BINS 8
#define BAR_LENGTH 32

static void begin_stats(struct cyc_page *page, const char *counted)
{
	cyc_page_table(page, "lrrrrrr", cyc_phrase("|%s|min|median|mean|p99|max", counted).text);
}

/* The count is left out where it is 0. */
static void cycles_row(struct cyc_page *page, enum cyc_style style, const char *name,
		       const struct cyc_stats *stats)
{
	const char *about = stats->approximate ? "~" : "";

	cyc_page_cell(page, style == CYC_STYLE_FAINT ? style : CYC_STYLE_PLAIN, "%s", name);
	cyc_page_cell(page, CYC_STYLE_PLAIN, "%s", stats->count ? cyc_format_count(stats->count).text : "");
	cyc_page_cell(page, style, "%s", cyc_format_count(stats->min).text);
	cyc_page_cell(page, style, "%s%s", about, cyc_format_count(stats->median).text);
	cyc_page_cell(page, style, "%s",
		      (stats->min == stats->max && (double)stats->min == stats->mean
			       ? cyc_format_count(stats->min)
			       : cyc_format_cycles(stats->mean))
			      .text);
	cyc_page_cell(page, style, "%s%s", about, cyc_format_count(stats->p99).text);
	cyc_page_cell(page, style, "%s", cyc_format_count(stats->max).text);
}

static void time_row(struct cyc_page *page, const struct cyc_result *result, const char *name,
		     const struct cyc_stats *stats)
{
	const double figures[] = { (double)stats->min, (double)stats->median, stats->mean, (double)stats->p99,
				   (double)stats->max };

	if (!result->clock.hz)
		return;
	cyc_page_cell(page, CYC_STYLE_PLAIN, "%s", name);
	cyc_page_cell(page, CYC_STYLE_PLAIN, "%s", "");
	for (size_t i = 0; i < CYC_COUNT(figures); i++)
		cyc_page_cell(page, CYC_STYLE_PLAIN, "%s", cyc_format_time(result, figures[i]).text);
}

static void bound_row(struct cyc_page *page, const char *name, const struct cyc_series *series,
		      enum cyc_side side)
{
	const struct cyc_extent extent = cyc_series_extent(series, CYC_GROUP_ALL, side);
	const struct cyc_stats stats = {
		.min = extent.min,
		.median = cyc_series_quantile(series, CYC_GROUP_ALL, side, 0.5),
		.mean = cyc_series_mean(series, CYC_GROUP_ALL, side),
		.p99 = cyc_series_quantile(series, CYC_GROUP_ALL, side, 0.99),
		.max = extent.max,
	};

	cycles_row(page, CYC_STYLE_FAINT, name, &stats);
}

static const char *group_name(const struct cyc_timing *timing, enum cyc_group group)
{
	if (timing->own)
		return group == CYC_GROUP_CLEAN ? "own" : "waited";
	return group == CYC_GROUP_CLEAN ? "clean" : "interrupted";
}

static void write_stats(struct cyc_page *page, const struct cyc_result *result,
			const struct cyc_timing *timing, struct cyc_stats all)
{
	const struct cyc_series *series = &timing->series;
	const struct cyc_stats own = cyc_series_stats(&timing->own_series, CYC_GROUP_ALL);
	const bool mixed =
		series->groups[CYC_GROUP_CLEAN].count && series->groups[CYC_GROUP_INTERRUPTED].count;

	if (!mixed)
		all.count = 0; /* the heading has it */
	begin_stats(page, "calls");
	cycles_row(page, CYC_STYLE_STRONG, "cycles", &all);
	time_row(page, result, "time", &all);
	if (!all.exact) {
		bound_row(page, "at least", series, CYC_SIDE_LOW);
		bound_row(page, "at most", series, CYC_SIDE_HIGH);
	}
	if (own.count && series->groups[CYC_GROUP_INTERRUPTED].count)
		cycles_row(page, CYC_STYLE_STRONG, "own", &own);
	for (enum cyc_group group = 0; mixed && group < CYC_GROUP_ALL; group++) {
		const struct cyc_stats stats = cyc_series_stats(series, group);

		cycles_row(page, CYC_STYLE_PLAIN, group_name(timing, group), &stats);
	}
	cyc_page_table_end(page);
}

static void write_histogram(struct cyc_page *page, const struct cyc_timing *timing)
{
	const struct cyc_series *series = &timing->series;
	const struct cyc_phrase legend =
		cyc_phrase("%s %s  %s %s", page->unicode ? "█" : "#", group_name(timing, CYC_GROUP_CLEAN),
			   page->unicode ? "░" : "+", group_name(timing, CYC_GROUP_INTERRUPTED));
	struct cyc_histogram histogram;
	const bool shaded = series->groups[CYC_GROUP_INTERRUPTED].count;

	cyc_histogram_build(series, BINS, &histogram);
	if (histogram.count < 2 || page->markdown)
		return;
	cyc_page_gap(page);
	cyc_page_table(page, "rrrl",
		       cyc_phrase("%s|calls|%s", histogram.scale == CYC_SCALE_VALUES ? "cycles|" : "from|to",
				  shaded ? legend.text : "")
			       .text);
	for (size_t i = 0; i < histogram.count; i++) {
		const struct cyc_bin *bin = &histogram.bins[i];
		const double unit = BAR_LENGTH / (double)histogram.fullest;
		const uint64_t clean = bin->counts[CYC_GROUP_CLEAN];
		const uint64_t interrupted = bin->counts[CYC_GROUP_INTERRUPTED];
		const enum cyc_style style = clean + interrupted ? CYC_STYLE_PLAIN : CYC_STYLE_FAINT;

		cyc_page_cell(page, style, "%s", cyc_format_count(bin->low).text);
		cyc_page_cell(page, style, "%s",
			      histogram.scale == CYC_SCALE_VALUES ? "" : cyc_format_count(bin->high).text);
		cyc_page_cell(page, style, "%s", cyc_format_count(clean + interrupted).text);
		cyc_page_bar(page, (double)clean * unit, (double)interrupted * unit);
	}
	cyc_page_table_end(page);
}

static void write_drops(struct cyc_page *page, const uint64_t *drops)
{
	for (enum cyc_drop_cause cause = 0; cause < CYC_DROP_CAUSE_COUNT; cause++)
		if (drops[cause])
			cyc_page_text(page, CYC_STYLE_WARNING, "%s dropped: %s.",
				      cyc_format_count(drops[cause]).text, cyc_drop_cause_text(cause));
}

static void write_approximation(struct cyc_page *page)
{
	cyc_page_text(page, CYC_STYLE_FAINT, "~ within %.1f%%, since not every call was kept.",
		      CYC_SERIES_PRECISION * 100);
}

/* A reader would take it for the worst case. */
static void write_maximum(struct cyc_page *page, uint64_t count, const char *noun)
{
	cyc_page_text(page, CYC_STYLE_FAINT, "max is the largest of %s seen; the worst case may be higher.",
		      cyc_phrase_count(count, noun).text);
}

/* It stands first, since the single runs of the table are only as good as one sample. */
static void write_estimate(struct cyc_page *page, const struct cyc_result *result, const char *name,
			   const struct cyc_series *series)
{
	const struct cyc_interval *mean = &series->estimate.mean;

	if (cyc_series_is_estimated(series))
		cyc_page_text(page, CYC_STYLE_STRONG, "Mean %s: %s, between %s and %s.", name,
			      cyc_phrase_cycles(result, (uint64_t)(mean->best + 0.5)).text,
			      cyc_format_count((uint64_t)mean->low).text,
			      cyc_format_count((uint64_t)mean->high + 1).text);
}

static void write_heading(struct cyc_page *page, const struct cyc_result *result,
			  const struct cyc_timing *timing, const struct cyc_stats *all)
{
	const bool readings = timing->method == CYC_METHOD_READINGS;
	const struct cyc_phrase count = cyc_phrase_count(all->count, readings ? "reading" : "call");
	const struct cyc_phrase how = readings
					      ? cyc_phrase("%s", "")
					      : cyc_phrase(" (%s, %s time)", cyc_method_name(timing->method),
							   cyc_timing_counts_own(timing) ? "own" : "elapsed");

	if (!all->count && cyc_series_is_estimated(&timing->series))
		cyc_page_heading(page, timing->name, "no call was seen whole%s", how.text);
	else if (!all->count)
		cyc_page_heading(page, timing->name, "no call was timed");
	else if (all->count == 1 && !all->exact)
		cyc_page_heading(page, timing->name, "%s to %s in %s%s", cyc_format_count(all->low).text,
				 cyc_phrase_cycles(result, all->high).text, count.text, how.text);
	else if (all->exact && all->min == all->max)
		cyc_page_heading(page, timing->name, "%s in %s%s, exact%s",
				 cyc_phrase_cycles(result, all->min).text, all->count > 1 ? "each of " : "",
				 count.text, how.text);
	else
		cyc_page_heading(page, timing->name, "%s, %s%s", count.text, cyc_phrase_accuracy(all).text,
				 how.text);
}

static int write_origins(struct cyc_page *page, const struct cyc_report *report,
			 const struct cyc_timing *timing, struct cyc_error *err)
{
	struct cyc_origins origins;
	const int status = cyc_origins_build(report->result, timing, report->by, &origins, err);

	if (!status && origins.count) {
		cyc_page_gap(page);
		cyc_page_table(
			page, "lrrrrrr",
			cyc_phrase("%s|calls|min|median|mean|p99|max", cyc_view_name(report->by)).text);
		for (size_t i = 0; i < origins.count; i++) {
			const struct cyc_stats stats =
				cyc_series_stats(&origins.items[i].series, CYC_GROUP_ALL);

			cycles_row(page, CYC_STYLE_PLAIN, cyc_origin_name(&origins.items[i]), &stats);
		}
		cyc_page_table_end(page);
	}
	cyc_origins_release(&origins);
	return status;
}

int cyc_text_timing(struct cyc_page *page, const struct cyc_report *report, size_t index,
		    struct cyc_error *err)
{
	const struct cyc_result *result = report->result;
	const struct cyc_timing *timing = &result->timings.items[index];
	const struct cyc_stats all = cyc_series_stats(&timing->series, CYC_GROUP_ALL);
	const bool varies = all.count > 1 && (!all.exact || all.min != all.max);
	struct cyc_cores cores;
	const int status = cyc_cores_build(result, index, &cores, err);

	if (status)
		return status;
	write_heading(page, result, timing, &all);
	write_estimate(page, result, "elapsed time", &timing->series);
	write_estimate(page, result, "own time", &timing->own_series);
	if (varies)
		write_stats(page, result, timing, all);
	if (varies && timing->method != CYC_METHOD_READINGS)
		write_maximum(page, all.count, "call");
	if (all.approximate)
		write_approximation(page);
	if (all.count && !timing->series.groups[CYC_GROUP_CLEAN].count)
		cyc_page_text(page, CYC_STYLE_WARNING,
			      timing->own ? "Every call waited, so the figures include the wait, with "
					    "handlers and other tasks."
					  : "Every call was interrupted, so the figures include handlers.");
	if ((varies || result->recorded.names.count) && cyc_timing_slowest(timing))
		cyc_slowest_write_text(page, result, &timing->slowest);
	write_drops(page, timing->drops);
	if (all.count && timing->calibrated && timing->overhead)
		cyc_page_text(page, CYC_STYLE_FAINT, "Halt overhead of %s a stop is subtracted.",
			      cyc_phrase_count(timing->overhead, "cycle").text);
	if (cores.count > 1)
		cyc_text_cores(page, report, &cores, all.count > cores.count);
	else
		write_histogram(page, timing);
	free(cores.items);
	return write_origins(page, report, timing, err);
}

static void write_irq_remarks(struct cyc_page *page, const struct cyc_result *result,
			      const struct cyc_stats *stats)
{
	const struct cyc_stats *period = &stats[CYC_IRQ_PERIOD];
	bool approximate = false;

	if (period->count > 1 && period->exact)
		cyc_page_text(page, CYC_STYLE_PLAIN, "Jitter: %s peak to peak, deviation %s.",
			      cyc_phrase_cycles(result, period->max - period->min).text,
			      cyc_format_cycles(period->stddev).text);
	for (enum cyc_irq_series series = 0; series < CYC_IRQ_SERIES_COUNT; series++) {
		approximate |= stats[series].approximate;
		if (stats[series].count && !stats[series].exact)
			cyc_page_text(page, CYC_STYLE_FAINT, "%s: %s; all within %s to %s.",
				      cyc_irq_series_name(series), cyc_phrase_accuracy(&stats[series]).text,
				      cyc_format_count(stats[series].low).text,
				      cyc_format_count(stats[series].high).text);
	}
	if (approximate)
		write_approximation(page);
}

void cyc_text_irq(struct cyc_page *page, const struct cyc_result *result, const struct cyc_irq *irq)
{
	const struct cyc_phrase number = irq->exception < 16
						 ? cyc_phrase("exception %" PRIu32, irq->exception)
						 : cyc_phrase("IRQ %" PRIu32, irq->exception - 16);
	const struct cyc_interval *runs = &irq->series[CYC_IRQ_DURATION].estimate.runs;
	struct cyc_stats stats[CYC_IRQ_SERIES_COUNT];
	bool exact = true;

	for (enum cyc_irq_series series = 0; series < CYC_IRQ_SERIES_COUNT; series++) {
		stats[series] = cyc_series_stats(&irq->series[series], CYC_GROUP_ALL);
		exact &= !stats[series].widest;
	}
	if (runs->best > 0)
		cyc_page_heading(page, irq->name, "%s, %s to %s times (%s)", number.text,
				 cyc_format_count((uint64_t)runs->low).text,
				 cyc_format_count((uint64_t)runs->high + 1).text,
				 cyc_method_name(irq->method));
	else if (cyc_irq_count(irq))
		cyc_page_heading(page, irq->name, "%s, %s, %s (%s)", number.text,
				 cyc_phrase_count(cyc_irq_count(irq), "time").text,
				 exact ? "exact" : "with bounds", cyc_method_name(irq->method));
	else
		cyc_page_heading(page, irq->name, "%s, never timed", number.text);
	for (enum cyc_irq_series series = 0; series < CYC_IRQ_SERIES_COUNT; series++)
		write_estimate(page, result, cyc_irq_series_name(series), &irq->series[series]);
	begin_stats(page, "count");
	for (enum cyc_irq_series series = 0; series < CYC_IRQ_SERIES_COUNT; series++) {
		if (!stats[series].count)
			continue;
		cycles_row(page, CYC_STYLE_STRONG, cyc_irq_series_name(series), &stats[series]);
		time_row(page, result, "", &stats[series]);
	}
	cyc_page_table_end(page);
	if (stats[CYC_IRQ_DURATION].count || stats[CYC_IRQ_LATENCY].count)
		write_maximum(page, runs->best > 0 ? stats[CYC_IRQ_DURATION].count : cyc_irq_count(irq),
			      "run");
	write_irq_remarks(page, result, stats);
	write_drops(page, irq->drops);
}
